//! `pack`, `disasm`, and what all commands share.
