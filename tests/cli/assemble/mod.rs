//! `cwsr asm` and `cwsr rebuild`.

mod asm;
mod encodings;
pub mod rebuild;
mod recorded;
