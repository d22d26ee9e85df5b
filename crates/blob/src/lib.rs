//! Trap handlers in and out of files: raw words, the driver's header, AMDGPU ELF files, host
//! objects and kernel modules.
//!
//! Everything here works on bytes and streams; opening files is the caller's job.

mod array;
mod c;
mod identity;
pub mod limits;
pub mod listing;
mod note;
mod read;
mod releases;
mod write;

pub use array::Array;
pub use c::driver::DriverLimits;
pub use c::header::{Header, HeaderArray, Mark};
pub use identity::Identity;
pub use read::{Contents, Kind, ReadError, choose, decompress, read, read_as};
pub use releases::releases_with;
pub use write::{Format, Host, Provenance, WriteError, write};
