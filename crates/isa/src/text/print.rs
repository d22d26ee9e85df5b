//! From [`Inst`] to the text that LLVM's disassembler prints.

use std::fmt;

use super::{constant, immediate, modifier};
use crate::format::Format;
use crate::generated::names::NAMED_SOURCES;
use crate::shape::Shape;
use crate::signature::{Immediate, Role, Slot, Type};
use crate::table::Table;
use crate::{File, Flags, Generation, Inst, Op, Operand, Target};

impl Inst {
    /// The text that `llvm-mc` prints. From gfx10, lane masks are those of wave32.
    ///
    /// An instruction that `target` cannot encode is still shown, for the sake of error messages.
    pub fn display(&self, target: Target) -> impl fmt::Display + use<> {
        Printer { inst: *self, table: Table::of(target), label: None }
    }

    /// The same text, with `label` in place of a branch distance.
    pub fn display_with_label<'a>(
        &self,
        target: Target,
        label: &'a str,
    ) -> impl fmt::Display + use<'a> {
        Printer { inst: *self, table: Table::of(target), label: Some(label) }
    }

    /// Whether LLVM assembles the printed text to the same words.
    pub(crate) fn is_expressible(&self, target: Target) -> bool {
        let table = Table::of(target);
        let Ok(form) = self.form(table) else { return false };
        let shape = Shape { table, form, inst: self };
        let has_hint =
            self.hint == 0 || modifier::hint_name(shape, self.hint, self.scope).is_some();
        let can_say = |slot: &Slot| match (slot.ty, self.get(slot.role)) {
            (Type::Imm(kind), _) => immediate::is_expressible(kind, self.imm),
            (_, Some(operand)) => {
                let has_sign = (self.neg | self.abs) & slot.role.source_bit() != 0;
                // LLVM takes no sign on a double that is written in hex.
                !(has_sign && operand.is_literal() && slot.ty == Type::Double)
                    && is_named_on(table, operand)
                    && constant::is_expressible(slot, operand, table.traits)
            }
            _ => true,
        };
        self.stray == [0; 3] && has_hint && shape.slots().all(can_say) && !llvm_lacks(shape)
    }
}

/// The operands that fit the encoding, but that LLVM prints and then refuses.
fn llvm_lacks(Shape { inst, table, form }: Shape) -> bool {
    let exceeds_half = |source| matches!(source, Some(Operand::Literal(0x1_0000..)));
    match inst.op {
        _ if form.compares_halves() => inst.src.into_iter().any(exceeds_half),
        Op::v_alignbit_b32 | Op::v_alignbyte_b32 => exceeds_half(inst.src[2]),
        Op::global_atomic_add_f32 | Op::global_atomic_pk_add_f16 => {
            table.traits.is_cdna3 && inst.dst.is_some_and(|dst| dst.file == File::Acc)
        }
        _ => false,
    }
}

/// `xnack_mask` has operand codes even on the chips of gfx8 that lack XNACK, but no name.
pub(super) fn is_named_on(table: &Table, operand: Operand) -> bool {
    operand.reg().is_none_or(|reg| reg.file != File::XnackMask)
        || table.names(NAMED_SOURCES).any(|(_, name)| name.starts_with(File::XnackMask.name()))
}

struct Printer<'a> {
    inst: Inst,
    table: &'static Table,
    label: Option<&'a str>,
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (inst, table) = (&self.inst, self.table);
        let Some(form) = inst.form(table).ok().or_else(|| table.forms(inst.op).next_back()) else {
            f.write_str(inst.op.canonical_name())?;
            let mut operands =
                Role::OPERANDS.into_iter().filter_map(|role| inst.get(role)).enumerate();
            return operands.try_for_each(|(at, operand)| write!(f, "{}{operand}", separator(at)));
        };
        let shape = Shape { table, form, inst };
        f.write_str(form.name)?;
        let is_shown = |slot: &&Slot| match (slot.ty, form.format, slot.role) {
            (Type::Imm(Immediate::Optional), ..) => inst.imm != 0,
            (_, Format::Flat, Role::Base) => inst.base.is_some(),
            _ => true,
        };
        for (at, slot) in shape.slots().filter(is_shown).enumerate() {
            f.write_str(separator(at))?;
            self.operand(f, shape, slot)?;
        }
        modifier::write(f, shape)
    }
}

fn separator(position: usize) -> &'static str {
    if position == 0 { " " } else { ", " }
}

impl Printer<'_> {
    fn operand(&self, f: &mut fmt::Formatter<'_>, shape: Shape, slot: &Slot) -> fmt::Result {
        let (inst, traits) = (shape.inst, self.table.traits);
        match (slot.ty, inst.get(slot.role), self.label) {
            (Type::Imm(Immediate::Branch), _, Some(label)) => f.write_str(label),
            (Type::Imm(kind), ..) => immediate::write(f, kind, inst.imm, self.table),
            _ if slot.role == Role::Soffset && shape.form.format == Format::Smem => {
                self.scalar_offsets(f)
            }
            (_, None, _) if slot.role == Role::Soffset => {
                f.write_str(if traits.generation < Generation::Gfx12 { "0" } else { "null" })
            }
            (_, None, _) => f.write_str("off"),
            (Type::Mask, Some(Operand::Reg(reg)), _) if traits.has_wave32() => {
                write!(f, "{}", reg.resized(1))
            }
            (_, Some(operand), _) => self.source(f, slot, operand),
        }
    }

    fn source(&self, f: &mut fmt::Formatter<'_>, slot: &Slot, operand: Operand) -> fmt::Result {
        let bit = slot.role.source_bit();
        let is_number = operand.reg().is_none() && operand.special_code().is_none();
        let (open, close) = match (self.inst.neg & bit != 0, self.inst.abs & bit != 0) {
            (false, false) => ("", ""),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
            // A minus sign would be read as part of the number.
            (true, false) if is_number => ("neg(", ")"),
            (true, false) => ("-", ""),
        };
        f.write_str(open)?;
        constant::write(f, slot, operand)?;
        f.write_str(close)
    }

    fn scalar_offsets(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (inst, generation) = (&self.inst, self.table.traits.generation);
        let sign = if inst.offset < 0 { "-" } else { "" };
        let offset = format_args!("{sign}{:#x}", inst.offset.unsigned_abs());
        let is_gfx12 = generation == Generation::Gfx12;
        let shows_both = inst.offset != 0 || is_gfx12 || inst.flags.contains(Flags::BOTH_OFFSETS);
        match inst.soffset.filter(|soffset| soffset.reg().is_none_or(|reg| reg.file != File::Null))
        {
            Some(register) if shows_both => write!(f, "{register} offset:{offset}"),
            Some(register) => write!(f, "{register}"),
            None if !shows_both && generation >= Generation::Gfx10 => f.write_str("null"),
            None => write!(f, "{offset}"),
        }
    }
}
