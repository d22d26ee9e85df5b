//! A valid instruction for each way to encode each operation, for tests and fuzzers to vary.

use crate::format::Format;
use crate::shape::Shape;
use crate::signature::{Kinds, Modifiers, Place, Role, Slot};
use crate::table::{Form, Table};
use crate::{File, Flags, Inst, Op, Operand, Reg, Target};

/// One instruction for each form of each operation of `target`, and for an atomic one more that
/// returns the old value.
pub fn examples(target: Target) -> impl Iterator<Item = Inst> {
    let table = Table::of(target);
    let forms = Op::all().flat_map(move |op| table.forms(op));
    forms.flat_map(move |form| {
        let modifiers = form.signature.modifiers;
        let plain = !form.signature.is_atomic() || modifiers.contains(Modifiers::NO_RETURN);
        let choices = [(false, plain), (true, modifiers.contains(Modifiers::RETURN))];
        choices
            .into_iter()
            .filter(|choice| choice.1)
            .map(move |(returns, _)| example(table, form, returns))
    })
}

fn example(table: &Table, form: &Form, returns: bool) -> Inst {
    let mut inst = Inst::new(form.op);
    let has_hints = table.layout(form.format).hint.exists();
    let needs_gds =
        form.format == Format::Ds && !form.signature.modifiers.contains(Modifiers::NO_GDS);
    inst.hint = (returns && has_hints).into();
    inst.dmask = (form.format == Format::Mimg).into();
    inst.flags.set(Flags::GLC, returns && !has_hints);
    inst.flags.set(Flags::LONG, form.is_long());
    inst.flags.set(Flags::GDS, needs_gds);
    inst.flags.set(Flags::LDS, form.op == Op::buffer_store_lds_dword);
    inst.flags.set(Flags::OFFEN, form.format == Format::Mubuf && form.signature.has(Role::Vaddr));
    let slots: Vec<_> = Shape { table, form, inst: &inst }.slots().collect();
    // Last to first, since the width of a vector address depends on the base that follows it.
    for slot in slots.into_iter().rev() {
        let is_second_address = form.format == Format::Scratch && slot.role == Role::Vaddr;
        if let Some(operand) =
            operand(Shape { table, form, inst: &inst }, slot).filter(|_| !is_second_address)
        {
            inst.set(slot.role, operand);
        }
    }
    inst
}

fn operand(shape: Shape, slot: &Slot) -> Option<Operand> {
    /// Far enough apart, and aligned enough, for the widest scalar operand.
    const SPACING: u16 = 16;
    let kinds = shape.kinds(slot);
    let index = match slot.role {
        Role::Dst | Role::Carry => 0,
        Role::Src0 => SPACING,
        Role::Src1 | Role::Vaddr => 2 * SPACING,
        Role::Src2 | Role::Base => 3 * SPACING,
        Role::Soffset | Role::Imm => 4 * SPACING,
    };
    let reg = |file| Operand::Reg(Reg::new(file, index, shape.width(slot)));
    let is_lane = shape.form.op == Op::v_writelane_b32 && slot.role == Role::Src1;
    let choices = [
        (slot.place == Place::Vcc, Reg::VCC.into()),
        (kinds.contains(Kinds::VGPR), reg(File::Vgpr)),
        (kinds.contains(Kinds::ACC), reg(File::Acc)),
        (kinds.contains(Kinds::SGPR) && !is_lane, reg(File::Sgpr)),
        (kinds.contains(Kinds::M0), Reg::M0.into()),
        (kinds.contains(Kinds::NULL), Reg::NULL.into()),
        (kinds.contains(Kinds::LITERAL), Operand::Literal(0x1234)),
    ];
    choices.into_iter().find(|choice| choice.0).map(|choice| choice.1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::decode;

    #[test]
    fn every_operation_of_every_chip_survives_encoding_and_decoding() {
        for target in Target::all() {
            let mut seen = HashSet::new();
            for inst in examples(target) {
                let mut words = Vec::new();
                let text = inst.display(target);
                inst.encode(target, &mut words).unwrap_or_else(|error| panic!("{text}: {error}"));
                let decoded = decode(target, &words);
                assert_eq!(
                    (decoded.len, decoded.inst),
                    (words.len(), Some(inst)),
                    "{target}: {text}"
                );
                seen.insert(inst.op);
            }
            assert!(
                Op::all().all(|op| seen.contains(&op) == op.name(target).is_some()),
                "{target}"
            );
        }
    }
}
