//! `cwsr asm` and `cwsr rebuild`.

mod asm;
mod encodings;
mod rebuild;
mod recorded;
