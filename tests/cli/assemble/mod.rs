//! `asm` and `rebuild`.
