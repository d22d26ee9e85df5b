//! Instructions as text. Splitting a line into values is left to the assemblers, which then hand
//! over a [`Statement`].

mod constant;
mod immediate;
mod mnemonic;
pub(crate) mod modifier;
mod print;
mod read_modifiers;
mod statement;
mod symbolic;

pub use mnemonic::Mnemonic;
pub use read_modifiers::{Modifier, is_flag};
pub use statement::{Argument, Built, Dialect, Part, Statement, StatementError, Value};
pub use symbolic::{Symbolic, Word, constant, constant_names, version};
