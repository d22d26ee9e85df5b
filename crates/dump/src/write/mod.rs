//! Makes save areas and cores.

mod area;
mod elf;
mod extract;
pub(crate) mod extras;

pub use elf::CoreImage;
pub use extract::extract;
