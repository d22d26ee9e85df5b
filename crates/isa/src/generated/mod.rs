//! The numbers that LLVM knows: opcodes, operand shapes and names. `scripts/isa_tables` writes them.

#[rustfmt::skip]
pub(crate) mod chips;
#[rustfmt::skip]
pub(crate) mod names;
#[rustfmt::skip]
pub(crate) mod opcodes;
#[rustfmt::skip]
pub(crate) mod ops;
#[rustfmt::skip]
pub(crate) mod signatures;
