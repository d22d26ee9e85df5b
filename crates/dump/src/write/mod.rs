//! Makes save areas and cores.

mod area;
mod elf;
mod extract;
pub(crate) mod extras;
mod marks;
mod synthetic;

pub use elf::CoreImage;
pub use extract::extract;
pub use marks::Marks;
pub use synthetic::{PlannedWave, Scenario, Synthetic};
