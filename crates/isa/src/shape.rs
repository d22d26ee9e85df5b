//! Which operands an instruction has and how wide they are, where its modifiers decide that.

use std::ops::RangeInclusive;

use crate::format::Format;
use crate::layout::Layout;
use crate::signature::{Kinds, Modifiers, Place, Role, Slot, Type, kinds};
use crate::table::{Form, Table};
use crate::{Flags, Generation, Inst, Op};

/// An instruction together with the way in which it is to be encoded.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub table: &'a Table,
    pub form: &'a Form,
    pub inst: &'a Inst,
}

impl<'a> Shape<'a> {
    pub fn layout(self) -> &'a Layout {
        self.table.layout(self.form.format)
    }

    pub fn has(self, flags: Flags) -> bool {
        self.inst.flags.contains(flags)
    }

    pub fn takes(self, modifiers: Modifiers) -> bool {
        self.form.signature.modifiers.contains(modifiers)
    }

    /// The operands that the modifiers leave: a load into LDS has no destination, and nor has an
    /// atomic that returns nothing.
    pub fn slots(self) -> impl Iterator<Item = &'static Slot> + use<> {
        let signature = self.form.signature;
        let drops_dst =
            self.has(Flags::LDS) || signature.is_atomic() && !self.inst.returns_old_value();
        signature.slots.iter().filter(move |slot| !(drops_dst && slot.role == Role::Dst))
    }

    /// Whether the operand may be left out.
    pub fn is_optional(self, role: Role) -> bool {
        match (self.form.format, role) {
            (_, Role::Soffset) | (Format::Scratch, Role::Vaddr) => true,
            (Format::Mubuf, Role::Vaddr) => {
                !self.inst.flags.intersects(Flags::OFFEN | Flags::IDXEN)
            }
            (format, Role::Base) => {
                format.is_flat() && self.form.signature.has(Role::Vaddr) || format == Format::Global
            }
            _ => false,
        }
    }

    /// The number of registers in an operand; for a lane mask, in wave64.
    pub fn width(self, slot: &Slot) -> u8 {
        let words = match slot.ty {
            Type::Words(words) => words,
            Type::Double | Type::Mask => 2,
            Type::Half | Type::Imm(_) => 1,
        };
        let count = |flag| u8::from(self.has(flag));
        match (self.form.format, slot.place) {
            (Format::Mubuf, Place::Vaddr) => count(Flags::OFFEN) + count(Flags::IDXEN),
            (Format::Mubuf, Place::Dst) => words + count(Flags::TFE),
            (Format::Flat | Format::Global, Place::Vaddr) => 2 - u8::from(self.inst.base.is_some()),
            (Format::Mimg, Place::Dst) => {
                let channels = (self.inst.dmask.count_ones() as u8).max(1);
                let is_packed = self.has(Flags::D16) && self.table.traits.packs_d16;
                channels.div_ceil(if is_packed { 2 } else { 1 }) + count(Flags::TFE)
            }
            _ => words,
        }
    }

    /// These keep their data where other LDS accesses have the address.
    pub fn is_global_sync(self) -> bool {
        matches!(self.form.op, Op::ds_gws_init | Op::ds_gws_barrier | Op::ds_gws_sema_br)
    }

    /// The cache bits that this atomic lacks, although its format has them.
    fn lacking_for_atomic(self) -> Flags {
        let traits = self.table.traits;
        let is_float = ["_f16", "_f32", "_f64"].iter().any(|kind| self.form.name.ends_with(kind));
        match self.form.format {
            Format::Mubuf if traits.generation == Generation::Gfx10 => Flags::DLC,
            _ if is_float && !traits.is_cdna3 => Flags::SCC,
            _ => Flags::empty(),
        }
    }

    /// What an operand may be.
    pub fn kinds(self, slot: &Slot) -> Kinds {
        let traits = self.table.traits;
        let scalar = kinds!(SGPR EXEC M0 NULL);
        match (self.form.format, slot.role) {
            (_, Role::Vaddr) if !self.is_global_sync() => Kinds::VGPR,
            (Format::Smem, Role::Base) if slot.ty == Type::Words(2) => scalar,
            (Format::Scratch, Role::Base) => kinds!(SGPR EXEC M0),
            (_, Role::Base) => Kinds::SGPR,
            (Format::Mubuf, Role::Soffset) if traits.generation < Generation::Gfx12 => {
                scalar | kinds!(INLINE NAMED)
            }
            (_, Role::Soffset) => scalar,
            (format, _) if format.is_vector_memory() && traits.is_cdna2 => kinds!(VGPR ACC),
            (format, _) if format.is_vector_memory() => Kinds::VGPR,
            _ if slot.place == Place::Vcc => Kinds::SGPR,
            // LLVM takes `null` and `src_scc` as a barrier's number too, but encodes something else.
            _ if slot.kinds.contains(Kinds::M0) && !slot.kinds.intersects(kinds!(SGPR VGPR)) => {
                kinds!(M0 INLINE)
            }
            // Where only a register makes sense, LLVM takes some of the read-only values too.
            _ if !slot.kinds.contains(Kinds::INLINE) => slot.kinds - Kinds::NAMED,
            _ => slot.kinds,
        }
    }

    /// The flags that may be set.
    pub fn allowed_flags(self) -> Flags {
        let cache = Flags::GLC | Flags::SLC | Flags::DLC | Flags::SCC | Flags::NV;
        let gated = [
            (Modifiers::CACHE, cache | Flags::SCALE_OFFSET),
            (Modifiers::CLAMP, Flags::CLAMP),
            (Modifiers::LDS, Flags::LDS),
            (Modifiers::D16, Flags::D16),
            (Modifiers::GDS, Flags::GDS),
        ];
        let mut allowed: Flags = self.layout().flags.iter().map(|&(flag, _)| flag).collect();
        for (modifier, flags) in gated {
            if !self.takes(modifier) {
                allowed -= flags;
            }
        }
        let signature = self.form.signature;
        if self.form.format == Format::Mubuf && !self.takes(Modifiers::TFE) {
            allowed -= Flags::TFE;
        }
        if signature.is_atomic() {
            allowed -= self.lacking_for_atomic();
        }
        if signature.slots.is_empty() {
            allowed -= Flags::SLC;
        }
        if !signature.has(Role::Vaddr) {
            allowed -= Flags::OFFEN | Flags::IDXEN;
        }
        if !signature.has(Role::Soffset) {
            allowed -= Flags::BOTH_OFFSETS;
        }
        allowed
    }

    /// The values that the immediate offset may have.
    pub fn offsets(self) -> RangeInclusive<i32> {
        let layout = self.layout();
        let signature = self.form.signature;
        let max = layout.offset.max().cast_signed();
        let is_addressed = signature.has(Role::Base) || signature.has(Role::Vaddr);
        let is_buffer = signature.slot(Role::Base).is_some_and(|base| base.ty == Type::Words(4));
        match self.form.format {
            Format::Ds if self.takes(Modifiers::OFFSET_PAIR) => 0..=u8::MAX.into(),
            Format::Ds if self.takes(Modifiers::OFFSET) => 0..=max,
            _ if !is_addressed => 0..=0,
            _ if !layout.has_signed_offset => 0..=max,
            _ if is_buffer => 0..=max / 2,
            _ => -(max / 2) - 1..=max / 2,
        }
    }
}
