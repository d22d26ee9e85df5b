//! Decodes AMD GPU save areas and core files into wave state.
//!
//! Data flows one way: [`read`] turns files into a [`Process`], whose [`area`]s hold its
//! [`Wave`]s; [`code`] names the places they are at; [`report`] chooses and groups them; and
//! [`write`](mod@write) makes areas and cores. [`format`](mod@format) has the fixed records that
//! readers and writers share.

#[cfg(target_endian = "big")]
compile_error!("dumps are little-endian, and their records are read in place");

pub mod area;
pub mod code;
mod error;
pub mod format;
pub mod limits;
mod process;
pub mod read;
mod registers;
pub mod report;
pub mod size;
mod special;
mod stop;
mod wave;
pub mod write;

pub use error::{Damage, Error};
pub use process::{Device, Dispatch, LoadedObject, Process, Queue};
use registers::Saved;
pub use registers::{Record, Registers, Words};
pub use special::{Special, SpecialKind, is_saved};
pub use stop::{StopReason, StopReasons};
pub use wave::{Convention, Launch, Wave};

/// Reads a number in decimal, or in hex after `0x`.
pub fn parse_number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}
