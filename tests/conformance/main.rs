//! The tests that need an outside witness. `scripts/conformance` fetches those and runs this.

mod assemble;
mod build;
mod check;
mod decode;
mod ours;
mod package;
#[path = "../support/mod.rs"]
mod support;
mod witness;
