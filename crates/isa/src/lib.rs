//! AMDGPU instructions as words, values and text.
//!
//! This crate knows nothing of trap handlers, and does no I/O.

mod code;
mod suggest;
mod target;

pub use code::{Code, Label};
pub use suggest::did_you_mean;
pub use target::{Generation, Target, UnknownTarget};
