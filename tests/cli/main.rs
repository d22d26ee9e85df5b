//! The real command, end to end, with nothing but Rust.

mod assemble;
mod build;
mod check;
mod closed_pipe;
mod decode;
mod limits;
mod package;
#[path = "../support/mod.rs"]
mod support;
