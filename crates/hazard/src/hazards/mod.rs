//! The sequences of instructions that break each rule.

pub mod counters;
pub mod gfx10;
pub mod gfx11;
pub mod gfx12;
pub mod gfx9;

use cwsr_arch::Spec;
use cwsr_isa::{Inst, Op, Target};

pub use gfx10::FAULTY_BRANCH_DISTANCE;
pub use gfx12::HISTORY_NOPS;

/// The instruction that waits for the ALU work in `fields`, which come from `depctr`.
fn settle(fields: u16) -> [Inst; 1] {
    [Inst { imm: !fields, ..Inst::new(Op::s_waitcnt_depctr) }]
}

/// A chip whose wait instructions are those of `spec`'s family.
fn target_of(spec: &Spec) -> Target {
    spec.chips[0].parse().expect("the table lists known chips")
}
