//! From a mnemonic, operands by position and modifiers to an [`Inst`].

use super::print::is_named_on;
use super::read_modifiers::Reader;
use super::{Mnemonic, Modifier, Symbolic, constant, immediate};
use crate::format::Format;
use crate::shape::Shape;
use crate::signature::{Immediate, Kinds, Place, Role, Slot, Type};
use crate::table::Form;
use crate::{File, Flags, Generation, Inst, Operand, Reg};

/// Whose conventions a statement follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// LLVM's.
    Llvm,
    /// SP3's: one register stands for a range, flags have values, and a buffer access names an
    /// address and data even where it uses none.
    Sp3,
}

/// An evaluated operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A register, or a read-only value such as `src_scc`.
    Operand(Operand),
    /// `off`
    Off,
    /// A whole number.
    Int(i64),
    /// A number with a decimal point.
    Float(f64),
    /// A number that is to be a literal even if it could be inline.
    Literal(i64),
    /// `lit64(...)`
    Literal64(i64),
    /// The result of `hwreg(...)` or another built-in function.
    Symbolic(Symbolic),
}

/// An operand, with the modifiers written around it.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// What it is.
    pub value: Value,
    /// `-x` or `neg(x)`
    pub neg: bool,
    /// `|x|` or `abs(x)`
    pub abs: bool,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self { value, neg: false, abs: false }
    }
}

/// One instruction, as an assembler has read it.
pub struct Statement<'a> {
    /// Whose conventions it follows.
    pub dialect: Dialect,
    /// The operation.
    pub mnemonic: Mnemonic,
    /// The operands, in order.
    pub arguments: &'a [Argument],
    /// The modifiers, in any order.
    pub modifiers: &'a [Modifier<'a>],
}

/// A piece of a [`Statement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The mnemonic, or the statement as a whole.
    Mnemonic,
    /// The operand at this position.
    Argument(usize),
    /// The modifier at this position.
    Modifier(usize),
}

/// Why a [`Statement`] is no instruction of its chip.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct StatementError {
    /// The piece at fault.
    pub part: Part,
    /// What is wrong with it.
    pub message: String,
}

/// An instruction that can be encoded, and what became of each operand.
#[derive(Clone, Debug)]
pub struct Built {
    /// The instruction.
    pub inst: Inst,
    /// For each argument, what it became, and its width in registers; `None` for an immediate and
    /// for a register that the instruction does not use.
    pub operands: Vec<Option<(Operand, u8)>>,
}

fn blame<T>(part: Part, result: Result<T, String>) -> Result<T, StatementError> {
    result.map_err(|message| StatementError { part, message })
}

impl Statement<'_> {
    /// Makes the instruction, in the shortest form that takes the operands as they are written.
    pub fn build(&self) -> Result<Built, StatementError> {
        let attempts = self.mnemonic.forms().map(|form| self.build_in(form));
        attempts.reduce(Result::or).expect("a mnemonic has a form")
    }

    fn shape<'a>(&self, form: &'a Form, inst: &'a Inst) -> Shape<'a> {
        Shape { table: self.mnemonic.table, form, inst }
    }

    fn build_in(&self, form: &'static Form) -> Result<Built, StatementError> {
        let mut inst = Inst::new(form.op);
        inst.flags.set(Flags::LONG, form.is_long());
        self.read_modifiers(form, &mut inst)?;
        let slots = blame(Part::Mnemonic, self.written_slots(form, &mut inst))?;
        let mut operands = vec![None; slots.len()];
        // Last to first, since the width of a vector address depends on the base that follows it.
        for (position, slot) in slots.iter().enumerate().rev() {
            let placed = self.place(form, slot, self.arguments[position], &mut inst);
            operands[position] = blame(Part::Argument(position), placed)?;
        }
        self.shape(form, &inst).check().map_err(|error| {
            let position = slots.iter().position(|slot| Some(slot.role) == error.role);
            StatementError {
                part: position.map_or(Part::Mnemonic, Part::Argument),
                message: error.to_string(),
            }
        })?;
        Ok(Built { inst, operands })
    }

    fn read_modifiers(&self, form: &'static Form, inst: &mut Inst) -> Result<(), StatementError> {
        let reader = Reader { table: self.mnemonic.table, form, dialect: self.dialect };
        let all = || self.modifiers.iter().enumerate();
        let is_hint = |(_, modifier): &(usize, &Modifier)| modifier.name == "th";
        for (position, modifier) in all().filter(|row| !is_hint(row)).chain(all().filter(is_hint)) {
            let earlier = &self.modifiers[..position];
            let applied = match earlier.iter().find(|other| other.subject() == modifier.subject()) {
                Some(other) => Err(format!("`{}` is already given", other.name)),
                None => reader.apply(modifier, inst),
            };
            blame(Part::Modifier(position), applied)?;
        }
        Ok(())
    }

    /// The slot of each argument. An implicit `vcc` that was left out is filled in.
    fn written_slots(
        &self,
        form: &'static Form,
        inst: &mut Inst,
    ) -> Result<Vec<&'static Slot>, String> {
        let given = self.arguments.len();
        let mut slots: Vec<_> = self.shape(form, inst).slots().collect();
        let wanted = slots.len();
        if self.dialect == Dialect::Sp3 && inst.flags.contains(Flags::LDS) && given > wanted {
            slots = form.signature.slots.iter().collect();
        }
        let may_be_left_out = |slot: &Slot| match (form.format, slot.role) {
            (Format::Smem, Role::Soffset) | (Format::Flat, Role::Base) => true,
            _ if slot.place == Place::Vcc => self.may_imply_vcc(form),
            _ => slot.ty == Type::Imm(Immediate::Optional),
        };
        if given < wanted {
            for slot in slots.extract_if(.., |slot| may_be_left_out(slot)) {
                if slot.place == Place::Vcc {
                    inst.set(slot.role, Reg::VCC.into());
                }
            }
        }
        if slots.len() == given {
            return Ok(slots);
        }
        let plural = if wanted == 1 { "" } else { "s" };
        let why =
            match (form.signature.is_atomic() && form.format.is_flat(), inst.returns_old_value()) {
                (true, true) => " when it returns the old value",
                (true, false) => " unless its cache policy asks for the old value",
                _ if inst.flags.contains(Flags::LDS) => " with `lds`",
                _ => "",
            };
        Err(format!("`{}` takes {wanted} operand{plural}{why}, not {given}", form.stem()))
    }

    /// As in LLVM. On gfx8, `v_add_u32 v0, v1, v2` would overwrite `vcc` where later chips do not.
    fn may_imply_vcc(&self, form: &Form) -> bool {
        match (form.signature.has(Role::Carry), self.mnemonic.table.traits.generation) {
            (true, Generation::Gfx8) => false,
            (true, Generation::Gfx9) => !form.signature.has(Role::Src2),
            _ => true,
        }
    }

    fn place(
        &self,
        form: &'static Form,
        slot: &Slot,
        argument: Argument,
        inst: &mut Inst,
    ) -> Result<Option<(Operand, u8)>, String> {
        let (name, what) = (form.stem(), slot.role.description());
        let bit = slot.role.source_bit();
        if (argument.neg || argument.abs) && bit == 0 {
            return Err(format!("the {what} of `{name}` takes no sign"));
        }
        inst.neg |= if argument.neg { bit } else { 0 };
        inst.abs |= if argument.abs { bit } else { 0 };
        let is_scalar_offset = form.format == Format::Smem && slot.role == Role::Soffset;
        match (slot.ty, argument.value) {
            (Type::Imm(kind), value) => inst.imm = immediate(kind, slot, value)?,
            (_, Value::Off) if matches!(slot.role, Role::Vaddr | Role::Base) => {}
            (_, Value::Int(offset)) if is_scalar_offset => {
                if self.has_offset() {
                    return Err("the offset is given twice".into());
                }
                inst.offset = offset
                    .try_into()
                    .map_err(|_| format!("the offset {offset} is out of range"))?;
            }
            (_, value) => {
                let shape = self.shape(form, inst);
                let Some(operand) = self.operand(shape, slot, value)? else { return Ok(None) };
                let width = shape.width(slot);
                let can_have_both = shape.allowed_flags().contains(Flags::BOTH_OFFSETS);
                if is_scalar_offset && can_have_both && self.has_offset() && inst.offset == 0 {
                    inst.flags |= Flags::BOTH_OFFSETS;
                }
                inst.set(slot.role, operand)
                    .ok_or_else(|| format!("the {what} of `{name}` must be a register"))?;
                return Ok(Some((operand, width)));
            }
        }
        Ok(None)
    }

    fn has_offset(&self) -> bool {
        self.modifiers.iter().any(|modifier| modifier.name == "offset")
    }

    /// `None` for a register that SP3 writes although the instruction does not use it.
    fn operand(&self, shape: Shape, slot: &Slot, value: Value) -> Result<Option<Operand>, String> {
        let (table, ty) = (shape.table, slot.ty);
        let takes_64 = table.traits.is_gfx125 && table.frames.of(shape.form.format).words == 1;
        let is_tail = slot.place == Place::Tail;
        if shape.form.compares_halves() {
            match value {
                Value::Int(value) | Value::Literal(value) => {
                    _ = constant::literal(Type::Half, value)?
                }
                Value::Float(value) => _ = constant::float_bits(Type::Half, value)?,
                _ => {}
            }
        }
        Ok(Some(match value {
            Value::Operand(operand) if !is_named_on(table, operand) => {
                return Err(format!("{} has no operand `{operand}`", table.target));
            }
            Value::Operand(Operand::Reg(reg)) if self.dialect == Dialect::Sp3 => {
                return Ok(widened(shape, slot, reg).map(Operand::Reg));
            }
            Value::Operand(operand) => operand,
            Value::Int(value) if !is_tail => constant::integer(ty, value, takes_64)?,
            Value::Float(value) if !is_tail => constant::float(ty, value, takes_64)?,
            Value::Literal(value) if table.traits.is_gfx125 && constant::is_wide(ty) => {
                Operand::Literal64(value as u64)
            }
            Value::Int(value) | Value::Literal(value) => constant::literal(ty, value)?,
            Value::Float(value) => constant::literal(ty, constant::float_bits(ty, value)?)?,
            Value::Literal64(value) => Operand::Literal64(value as u64),
            Value::Off | Value::Symbolic(_) => {
                let (name, what) = (shape.form.stem(), slot.role.description());
                return Err(format!("the {what} of `{name}` must be a register or a number"));
            }
        }))
    }
}

/// The range that a register stands for in SP3.
fn widened(shape: Shape, slot: &Slot, reg: Reg) -> Option<Reg> {
    let width = shape.width(slot);
    let is_unused = width == 0 || slot.role == Role::Dst && shape.has(Flags::LDS);
    let is_wave32_mask = slot.ty == Type::Mask && shape.table.traits.has_wave32();
    match reg.file {
        File::Vgpr if is_unused => None,
        File::Null | File::M0 => Some(reg),
        _ if reg.count > 1 || is_wave32_mask || is_unused => Some(reg),
        _ => Some(reg.resized(width)),
    }
}

fn immediate(kind: Immediate, slot: &Slot, value: Value) -> Result<u16, String> {
    use Immediate::{Branch, Delay, Depctr, Version, Waitcnt};
    let is_signed = slot.kinds.contains(Kinds::NEG)
        || matches!(kind, Branch | Waitcnt | Depctr | Delay | Version);
    let least = if is_signed { i16::MIN.into() } else { 0 };
    match value {
        Value::Symbolic(symbolic) if symbolic.kind == kind => Ok(symbolic.value),
        Value::Symbolic(_) => Err("this belongs to another instruction".into()),
        Value::Int(value) | Value::Literal(value) => {
            let fits = (least..=u16::MAX.into()).contains(&value);
            match fits && immediate::is_expressible(kind, value as u16) {
                true => Ok(value as u16),
                false => Err(format!("the immediate {value} is out of range")),
            }
        }
        _ => Err("expected a whole number".into()),
    }
}
