//! The commands that describe the tool, and those in the docs.

mod about;
mod console;
mod docs;
pub mod scratch;
