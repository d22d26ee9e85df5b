//! Numbers as operands: which are inline, and how literals are written.

use std::fmt;

use crate::chip::Traits;
use crate::signature::{Place, Role, Slot, Type};
use crate::{Float, Operand};

fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::Words(2) | Type::Double)
}

/// The inline constant that an operand of type `ty` reads as `value`.
pub(super) fn inline(ty: Type, value: i64) -> Option<Operand> {
    let (value, float) = match ty {
        _ if is_wide(ty) => (value, Float::all().find(|float| float.bits64() == value as u64)),
        Type::Half => {
            (i64::from(value as i16), Float::all().find(|float| float.bits16() == value as u16))
        }
        _ => (i64::from(value as i32), Float::all().find(|float| float.bits() == value as u32)),
    };
    let int = i32::try_from(value).ok().filter(|value| Operand::INLINE_INTS.contains(value));
    int.map(Operand::Int).or(float.map(Operand::Float))
}

/// Whether the literal's number would be read back as an inline constant.
fn could_be_inline(ty: Type, word: u32) -> bool {
    match ty {
        Type::Double => inline(ty, i64::from(word) << 32).or(inline(ty, word.into())).is_some(),
        _ => inline(ty, word.into()).is_some(),
    }
}

/// Whether there is a way to write `operand` that LLVM reads back as the same.
pub(super) fn is_expressible(slot: &Slot, operand: Operand, traits: Traits) -> bool {
    match (operand, slot.ty) {
        (Operand::Literal(word), Type::Half) => word <= u16::MAX.into(),
        // With 64-bit literals at hand, LLVM picks one for these.
        (Operand::Literal(word), ty) if traits.is_gfx125 && is_wide(ty) => {
            !could_be_inline(ty, word) && (ty == Type::Double || word.cast_signed() >= 0)
        }
        (Operand::Literal64(words), Type::Double) => words as u32 != 0 && words >> 32 != 0,
        _ => true,
    }
}

pub(super) fn write(f: &mut fmt::Formatter<'_>, slot: &Slot, operand: Operand) -> fmt::Result {
    match operand {
        Operand::Float(Float::INVERSE_TWO_PI) if is_wide(slot.ty) => {
            f.write_str("0.15915494309189532")
        }
        // The value of `s_setreg_imm32_b32` is always a literal, so it needs no marking.
        Operand::Literal(word) if slot.place == Place::Tail => {
            let is_register_value = slot.role == Role::Src0;
            let short = inline(slot.ty, word.into()).filter(|_| is_register_value);
            write!(f, "{}", short.unwrap_or(operand))
        }
        Operand::Literal(word) if could_be_inline(slot.ty, word) => write!(f, "lit({word:#x})"),
        Operand::Literal64(words)
            if words >> 32 == 0 || inline(slot.ty, words as i64).is_some() =>
        {
            write!(f, "lit64({words:#x})")
        }
        _ => write!(f, "{operand}"),
    }
}
