//! Whether an instruction can be encoded in a given form, and if not, why.

use crate::format::Format;
use crate::shape::Shape;
use crate::signature::{Kinds, Modifiers, Place, Role, Slot, Type};
use crate::text::modifier::flag_name;
use crate::{File, Flags, Implicit, Op, Operand, Reg};

/// Why an instruction cannot be encoded for a chip.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct EncodeError {
    message: String,
    /// The operand at fault, if it is one.
    pub(crate) role: Option<Role>,
}

impl EncodeError {
    pub(crate) fn new(message: String) -> Self {
        Self { message, role: None }
    }
}

type Checked = Result<(), EncodeError>;

/// Returns the error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(EncodeError::new(format!($($message)*)));
        }
    };
}

/// The most registers in an image's address, whose width is not encoded.
const IMAGE_ADDRESS_WIDTH: u8 = 4;

fn kind(operand: Operand) -> Kinds {
    match operand {
        Operand::Reg(reg) => match reg.file {
            File::Exec => Kinds::EXEC,
            File::M0 => Kinds::M0,
            File::Null => Kinds::NULL,
            File::Vgpr => Kinds::VGPR,
            File::Acc => Kinds::ACC,
            _ => Kinds::SGPR,
        },
        Operand::Int(_) | Operand::Float(_) => Kinds::INLINE,
        Operand::Literal(_) | Operand::Literal64(_) => Kinds::LITERAL,
        Operand::Scc | Operand::Vccz | Operand::Execz | Operand::Special(_) => Kinds::NAMED,
    }
}

fn describe(kinds: Kinds) -> String {
    let names = [
        (Kinds::SGPR, "a scalar register"),
        (Kinds::VGPR, "a VGPR"),
        (Kinds::ACC, "an AccVGPR"),
        (Kinds::INLINE, "an inline constant (-16 to 64)"),
        (Kinds::LITERAL, "a literal"),
    ];
    let lone = [(Kinds::M0, "`m0`"), (Kinds::NULL, "`null`")];
    let lone = lone.into_iter().filter(|_| !kinds.contains(Kinds::SGPR));
    let taken = lone.chain(names).filter(|&(kind, _)| kinds.contains(kind));
    let mut text = taken.map(|(_, name)| name).collect::<Vec<_>>().join(" or ");
    if kinds.contains(Kinds::SGPR) && !kinds.contains(Kinds::EXEC) {
        text += ", but not `exec` or `m0`";
    }
    text
}

impl Shape<'_> {
    pub fn check(self) -> Checked {
        self.check_modifiers()?;
        for role in Role::OPERANDS {
            let slot = self.slots().find(|slot| slot.role == role);
            let checked = self.check_role(role, slot);
            checked.map_err(|error| EncodeError { role: Some(role), ..error })?;
        }
        self.check_immediates()?;
        self.check_literals()?;
        match self.form.format {
            format if format.is_valu() => self.check_constant_bus(),
            format if format.is_vector_memory() => self.check_vector_memory(),
            Format::Smem => self.check_scalar_memory(),
            _ => Ok(()),
        }
    }

    fn check_modifiers(self) -> Checked {
        let (inst, name, target) = (self.inst, self.form.stem(), self.table.target);
        if let Some(flag) = (inst.flags - self.allowed_flags() - Flags::LONG).iter().next() {
            let flag = flag_name(flag, self.form.format, self.table.traits);
            return Err(EncodeError::new(format!("`{name}` takes no `{flag}` on {target}")));
        }
        let layout = self.layout();
        let limit = |modifier, max: u32| if self.takes(modifier) { max } else { 0 };
        let sources = |kind| {
            let slots = self.form.signature.slots.iter().filter(|slot| slot.kinds.contains(kind));
            slots.map(|slot| u32::from(slot.role.source_bit())).sum()
        };
        // A carry takes the place of the bits for absolute values.
        let has_carry = self.form.signature.has(Role::Carry);
        let fields = [
            ("scope", inst.scope, limit(Modifiers::CACHE, layout.scope.max())),
            ("temporal hint", inst.hint, limit(Modifiers::CACHE, layout.hint.max())),
            ("output multiplier", inst.omod, limit(Modifiers::OMOD, layout.omod.max())),
            ("`dmask`", inst.dmask, layout.dmask.max()),
            ("`offset1`", inst.offset1, limit(Modifiers::OFFSET_PAIR, u8::MAX.into())),
            ("negated source", inst.neg, sources(Kinds::NEG)),
            ("absolute value", inst.abs, if has_carry { 0 } else { sources(Kinds::ABS) }),
        ];
        for (what, value, mask) in fields {
            require!(u32::from(value) & !mask == 0, "`{name}` takes no such {what} on {target}");
        }
        if self.form.signature.is_atomic() {
            let returns = inst.returns_old_value();
            let (needed, can) = match returns {
                true => (Modifiers::RETURN, "cannot"),
                false => (Modifiers::NO_RETURN, "must"),
            };
            require!(self.takes(needed), "`{name}` {can} return the old value on {target}");
        }
        Ok(())
    }

    fn check_role(self, role: Role, slot: Option<&Slot>) -> Checked {
        let (name, what) = (self.form.stem(), role.description());
        match (slot, self.inst.get(role)) {
            (Some(slot), Some(operand)) => return self.check_operand(slot, operand),
            (Some(_), None) => {
                require!(self.is_optional(role), "`{name}` needs a {what}");
            }
            (None, operand) => {
                require!(
                    operand.is_none(),
                    "`{name}` takes no {what} here on {}",
                    self.table.target
                );
            }
        }
        Ok(())
    }

    fn check_operand(self, slot: &Slot, operand: Operand) -> Checked {
        let (name, what, target) = (self.form.stem(), slot.role.description(), self.table.target);
        require!(
            self.table.numbering.code(operand).is_some(),
            "{target} has no operand `{operand}`"
        );
        if slot.place == Place::Vcc {
            let is_vcc = operand.reg().is_some_and(|reg| reg.resized(2) == Reg::VCC);
            require!(is_vcc, "the {what} of `{}` must be `vcc`", self.form.name);
        }
        let kinds = self.kinds(slot);
        require!(
            kinds.contains(kind(operand)),
            "the {what} of `{name}` cannot be `{operand}` on {target}: it takes {}",
            describe(kinds)
        );
        match operand {
            Operand::Reg(reg) if reg.file != File::Null => self.check_register(slot, reg),
            Operand::Reg(reg) => {
                require!(reg.index == 0, "there is only one `null`");
                Ok(())
            }
            Operand::Literal64(_) => {
                let has_room = self.table.frames.of(self.form.format).words == 1;
                let fits = self.table.traits.is_gfx125 && has_room && self.width(slot) == 2;
                require!(fits, "the {what} of `{name}` takes no 64-bit literal on {target}");
                Ok(())
            }
            _ if kind(operand) == Kinds::NAMED => {
                // LLVM takes these where the field is too narrow, and encodes a register instead.
                let fits = self.layout().field(slot.place).width >= 8;
                require!(fits, "the {what} of `{name}` cannot be `{operand}`");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_register(self, slot: &Slot, reg: Reg) -> Checked {
        let (name, what, target) = (self.form.stem(), slot.role.description(), self.table.target);
        let traits = self.table.traits;
        let width = self.width(slot);
        require!(width > 0, "a {what} needs `offen` or `idxen`; without them it is `off`");
        let fits = match (self.form.format, slot.role, slot.ty) {
            (Format::Mimg, Role::Vaddr, _) => (1..=IMAGE_ADDRESS_WIDTH).contains(&reg.count),
            (_, _, Type::Mask) if traits.has_wave32() => (1..=width).contains(&reg.count),
            _ => reg.count == width,
        };
        let registers = if width == 1 { "register" } else { "registers" };
        require!(
            fits,
            "the {what} of `{name}` is {width} {registers} wide, but `{reg}` is {}",
            reg.count
        );
        require!(reg.file != File::Ttmp || reg.count != 3, "there are no triples of ttmps");
        let size = self.table.numbering.size(reg.file);
        require!(reg.end() <= size, "`{reg}` is out of range on {target}");
        let alignment = match reg.file.is_vector() {
            true if traits.aligns_vgprs() && (reg.count > 1 || self.is_global_sync()) => 2,
            true => 1,
            false => reg.count.next_power_of_two().min(4),
        };
        require!(
            reg.index.is_multiple_of(alignment.into()),
            "`{reg}` must start at a multiple of {alignment} on {target}"
        );
        Ok(())
    }

    fn check_immediates(self) -> Checked {
        let (inst, name, target) = (self.inst, self.form.stem(), self.table.target);
        let offsets = self.offsets();
        let (low, high) = (offsets.start(), offsets.end());
        require!(inst.offset == 0 || low != high, "`{name}` takes no offset on {target}");
        require!(
            offsets.contains(&inst.offset),
            "the offset {} is out of range: `{name}` takes {low} to {high} on {target}",
            inst.offset
        );
        let slot = self.form.signature.slot(Role::Imm);
        let max = slot.map_or(0, |slot| self.layout().field(slot.place).max());
        require!(u32::from(inst.imm) <= max, "`{name}` takes no immediate above {max}");
        Ok(())
    }

    fn check_literals(self) -> Checked {
        let mut literals = self.inst.src.into_iter().flatten().filter(|source| source.is_literal());
        if let Some(first) = literals.next() {
            require!(
                literals.all(|other| other == first),
                "an instruction has room for one literal"
            );
        }
        Ok(())
    }

    /// The vector ALU gets scalar values over a bus that carries one or, from gfx10, two.
    fn check_constant_bus(self) -> Checked {
        let (inst, traits) = (self.inst, self.table.traits);
        let is_wide_shift =
            matches!(inst.op, Op::v_lshlrev_b64 | Op::v_lshrrev_b64 | Op::v_ashrrev_i64);
        let limit = if traits.has_wave32() && !is_wide_shift { 2 } else { 1 };
        let mut values = [None; 4];
        for (value, slot) in
            values.iter_mut().zip(self.slots().filter(|slot| slot.role.source_bit() != 0))
        {
            *value = match inst.get(slot.role) {
                // The lane of `v_writelane_b32` has its own way in from `m0`.
                Some(Operand::Reg(Reg::M0))
                    if inst.op == Op::v_writelane_b32 && slot.role == Role::Src1 =>
                {
                    None
                }
                Some(Operand::Reg(reg)) if slot.ty == Type::Mask && traits.has_wave32() => {
                    Some((reg.resized(1).into(), 1))
                }
                Some(named) if kind(named) == Kinds::NAMED => Some((named, 1)),
                source => source.map(|source| (source, self.width(slot))),
            };
        }
        if inst.op.implicit().contains(Implicit::READS_M0) {
            values[3] = Some((Reg::M0.into(), 1));
        }
        let free = Kinds::VGPR | Kinds::ACC | Kinds::INLINE | Kinds::NULL;
        let is_new_on_bus = |&at: &usize| {
            values[at].is_some_and(|(value, _)| !free.contains(kind(value)))
                && !values[..at].contains(&values[at])
        };
        require!(
            (0..values.len()).filter(is_new_on_bus).count() <= limit,
            "`{}` can read only {limit} of scalar registers and literals on {}",
            self.form.stem(),
            self.table.target
        );
        Ok(())
    }

    fn check_scalar_memory(self) -> Checked {
        let (inst, target) = (self.inst, self.table.target);
        let has_both = inst.soffset.is_some() && inst.offset != 0;
        require!(
            !has_both || self.layout().soffset.exists(),
            "{target} takes an offset in a register or an immediate one, not both"
        );
        require!(
            inst.soffset.is_some() || !self.has(Flags::BOTH_OFFSETS),
            "there is no register to add the offset to"
        );
        let is_buffer = inst.base.is_some_and(|base| base.count > 2);
        require!(!(is_buffer && self.has(Flags::SCALE_OFFSET)), "a buffer takes no `scale_offset`");
        Ok(())
    }

    fn check_vector_memory(self) -> Checked {
        let (inst, name, target) = (self.inst, self.form.stem(), self.table.target);
        let data = [inst.dst.map(Operand::Reg), inst.src[0], inst.src[1]];
        let kinds: Kinds = data.into_iter().flatten().map(kind).collect();
        require!(
            !kinds.contains(Kinds::VGPR | Kinds::ACC),
            "the data must be all VGPRs or all AccVGPRs"
        );
        require!(!self.has(Flags::LDS | Flags::TFE), "`lds` and `tfe` exclude each other");
        match self.form.format {
            Format::Ds => {
                require!(
                    self.has(Flags::GDS) || self.takes(Modifiers::NO_GDS),
                    "`{name}` needs `gds`"
                );
            }
            Format::Mubuf if inst.op == Op::buffer_store_lds_dword => {
                require!(self.has(Flags::LDS), "`{name}` needs `lds`");
            }
            Format::Scratch if !self.layout().has_vaddr.exists() => {
                let given = (inst.vaddr.is_some(), inst.base.is_some());
                require!(
                    given != (true, true),
                    "{target} takes a vector or a scalar address, not both"
                );
                let takes_neither = self.table.traits.is_rdna2;
                require!(given != (false, false) || takes_neither, "{target} needs an address");
            }
            _ => {}
        }
        if let (true, Some(base)) = (self.form.format.is_flat(), inst.base) {
            let code = self.table.numbering.code(base.into());
            require!(
                base != Reg::new(File::Exec, 1, 1) && code != Some(self.layout().base_off),
                "the scalar base cannot be `{base}`"
            );
        }
        if self.has(Flags::SCALE_OFFSET) {
            let has_index = inst.vaddr.is_some_and(|address| address.count == 1);
            require!(has_index, "`scale_offset` needs an offset in one VGPR");
        }
        Ok(())
    }
}
