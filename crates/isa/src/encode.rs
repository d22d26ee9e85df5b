//! From [`Inst`] to words.

use crate::bits::{self, Bits};
use crate::format::Format;
use crate::shape::Shape;
use crate::signature::{Modifiers, Role};
use crate::table::{Form, Table};
use crate::{EncodeError, File, Flags, Generation, Inst, Operand, Reg, Target};

/// What the base's field holds when a gfx10.3 scratch access has no address at all.
pub(crate) const NO_SCRATCH_ADDRESS: u32 = 0x7f;

impl Inst {
    /// Appends the words, in the shortest form that the operands allow.
    pub fn encode(&self, target: Target, out: &mut Vec<u32>) -> Result<(), EncodeError> {
        let table = Table::of(target);
        let form = self.form(table)?;
        let packed = Shape { table, form, inst: self }.pack() ^ bits::join(&self.stray);
        out.extend((0..table.frames.of(form.format).words).map(|at| bits::word(packed, at)));
        match self.src.into_iter().flatten().find(|source| source.is_literal()) {
            Some(Operand::Literal(word)) => out.push(word),
            Some(Operand::Literal64(words)) => out.extend([words as u32, (words >> 32) as u32]),
            _ => {}
        }
        Ok(())
    }

    /// The shortest form that can hold the instruction.
    pub(crate) fn form(&self, table: &'static Table) -> Result<&'static Form, EncodeError> {
        let mut forms = table.forms(self.op);
        let Some(longest) = forms.next_back() else {
            let (target, name) = (table.target, self.op.canonical_name());
            return Err(EncodeError::new(format!("{target} has no `{name}`")));
        };
        let check = |form| Shape { table, form, inst: self }.check().map(|()| form);
        let shorter = forms.next().filter(|_| !self.flags.contains(Flags::LONG));
        shorter.and_then(|form| check(form).ok()).map_or_else(|| check(longest), Ok)
    }
}

impl Shape<'_> {
    /// The usual encoding of a checked instruction, without its literal.
    pub fn pack(self) -> Bits {
        let (inst, layout) = (self.inst, self.layout());
        let mut packed = self.table.frames.of(self.form.format).bits(self.form.opcode)
            | layout.fixed
            | layout.scope.put(inst.scope)
            | layout.hint.put(inst.hint)
            | layout.neg.put(inst.neg)
            | layout.abs.put(inst.abs)
            | layout.omod.put(inst.omod)
            | layout.dmask.put(inst.dmask);
        for &(flag, field) in &layout.flags {
            packed |= field.put(self.has(flag));
        }
        for slot in self.slots() {
            let field = layout.field(slot.place);
            match (slot.role, inst.get(slot.role)) {
                (Role::Imm, _) => packed |= field.put(inst.imm),
                (Role::Base | Role::Soffset, _) | (_, None) => {}
                (_, Some(operand)) => {
                    let is_acc = operand.reg().is_some_and(|reg| reg.file == File::Acc);
                    packed |= field.put(self.code(operand)) | layout.is_acc.put(is_acc);
                }
            }
        }
        packed | self.pack_base() | self.pack_offsets() | self.pack_unused()
    }

    fn code(self, operand: impl Into<Operand>) -> u32 {
        self.table.numbering.code(operand.into()).unwrap_or_default()
    }

    fn pack_base(self) -> Bits {
        let (inst, layout) = (self.inst, self.layout());
        let has_no_address = self.form.format == Format::Scratch
            && inst.vaddr.is_none()
            && !layout.has_vaddr.exists();
        let code = match inst.base {
            Some(base) => self.code(base) >> layout.base_shift,
            None if has_no_address => NO_SCRATCH_ADDRESS,
            None => layout.base_off,
        };
        layout.base.put(code) | layout.has_vaddr.put(inst.vaddr.is_some())
    }

    fn pack_offsets(self) -> Bits {
        let (inst, layout) = (self.inst, self.layout());
        let offset = inst.offset.cast_unsigned();
        if self.takes(Modifiers::OFFSET_PAIR) {
            return layout.offset_pair[0].put(offset) | layout.offset_pair[1].put(inst.offset1);
        }
        if !self.form.signature.has(Role::Soffset) {
            return layout.offset.put(offset);
        }
        if layout.is_immediate.exists() {
            return self.pack_gcn_scalar_offsets();
        }
        let takes_constant =
            self.form.format == Format::Mubuf && self.table.traits.generation < Generation::Gfx12;
        let nothing = if takes_constant { Operand::Int(0) } else { Reg::NULL.into() };
        layout.offset.put(offset) | layout.soffset.put(self.code(inst.soffset.unwrap_or(nothing)))
    }

    /// Before gfx10 a register on its own takes the place of the immediate offset.
    fn pack_gcn_scalar_offsets(self) -> Bits {
        let (inst, layout) = (self.inst, self.layout());
        let immediate =
            layout.is_immediate.put(true) | layout.offset.put(inst.offset.cast_unsigned());
        match inst.soffset {
            None => immediate,
            Some(reg) if inst.offset == 0 && !self.has(Flags::BOTH_OFFSETS) => {
                layout.offset.put(self.code(reg))
            }
            Some(reg) => {
                let both = layout.flags.iter().find(|&&(flag, _)| flag == Flags::BOTH_OFFSETS);
                immediate
                    | layout.soffset.put(self.code(reg))
                    | both.map_or(0, |row| row.1.put(true))
            }
        }
    }

    /// A compare that writes only `exec` still names it as its destination.
    fn pack_unused(self) -> Bits {
        let signature = self.form.signature;
        let is_compare = self.form.format == Format::Vop3 && signature.has(Role::Src0);
        match is_compare && !signature.has(Role::Dst) {
            true => self.layout().dst.put(self.code(Reg::EXEC)),
            false => 0,
        }
    }
}
