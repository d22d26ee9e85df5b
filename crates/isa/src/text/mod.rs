//! Instructions in LLVM's syntax. Splitting text into operands is left to the assemblers.

mod constant;
mod immediate;
pub(crate) mod modifier;
mod print;
