//! `cwsr pack`, `cwsr disasm`, and the commands that describe the tool.

mod about;
mod console;
mod disasm;
mod docs;
mod inputs;
mod pack;
pub mod scratch;
