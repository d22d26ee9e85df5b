//! The built-in names of SP3, where they are not LLVM's.

use cwsr_isa::{Generation, Target, text};

use crate::value::Value;

const REGISTER_PREFIX: &str = "HW_REG_";
/// SP3's start of a hardware register's name, and LLVM's.
const RESPELT: [(&str, &str); 4] =
    [("SHADER_FLAT_SCRATCH_", "FLAT_SCR_"), ("SQ_SHADER_", ""), ("SHADER_", ""), ("WAVE_", "")];
/// LLVM names this register only from gfx1250.
const IB_STS2: (&str, u16) = ("HW_REG_IB_STS2", 28);

pub(super) fn built_in(target: Target, name: &str) -> Option<Value> {
    Value::built_in(name).or_else(|| constant(target, name).map(|value| Value::Int(value.into())))
}

pub(super) fn constant(target: Target, name: &str) -> Option<u16> {
    text::constant(target, name).or_else(|| {
        if name == IB_STS2.0 {
            return (Generation::of(target) >= Generation::Gfx10).then_some(IB_STS2.1);
        }
        let short = name.strip_prefix(REGISTER_PREFIX)?;
        let (rest, start) =
            RESPELT.iter().find_map(|(own, llvm)| Some((short.strip_prefix(own)?, llvm)))?;
        text::constant(target, &format!("{REGISTER_PREFIX}{start}{rest}"))
    })
}
