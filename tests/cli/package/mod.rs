//! The commands in the docs.

mod console;
mod docs;
