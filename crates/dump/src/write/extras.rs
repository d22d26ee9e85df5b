//! The note by which an extracted core keeps what its memory no longer tells.
//!
//! Its body is a 32-bit version, the 32-bit size of a MessagePack map, that map, and then the ELF
//! files that the map lists, one after another.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::format::{range, record_at};
use crate::read::Mapping;

pub(crate) const NOTE_NAME: &[u8] = b"CWSR";
pub(crate) const NOTE_TYPE: u32 = 2;
const VERSION: u32 = 1;

/// A code object's ELF file in the note.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EmbeddedFile {
    /// The object's load address.
    pub load_address: u64,
    /// Where the file is: as stored from the end of the map, and once read from the core's start.
    pub range: Range<usize>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Extras {
    pub redacted: bool,
    pub pid: Option<u32>,
    /// Those of the original process.
    pub mappings: Vec<Mapping>,
    pub files: Vec<EmbeddedFile>,
}

impl Extras {
    /// The note's body, with these files by their load addresses.
    pub fn into_body<'a>(mut self, files: &[(u64, &'a [u8])]) -> Vec<Cow<'a, [u8]>> {
        for &(load_address, bytes) in files {
            let start = self.files.last().map_or(0, |file| file.range.end);
            self.files.push(EmbeddedFile { load_address, range: start..start + bytes.len() });
        }
        let map = rmp_serde::to_vec_named(&self).expect("plain data can be encoded");
        let head = [bytemuck::bytes_of(&[VERSION, map.len() as u32]), &map].concat();
        [head.into()].into_iter().chain(files.iter().map(|&(_, bytes)| bytes.into())).collect()
    }

    /// Reads the note whose `body` is in `core`.
    pub fn parse(core: &[u8], body: Range<usize>) -> Result<Self, String> {
        let damaged = || "the note of this extracted core is damaged".to_owned();
        let bytes = &core[body.clone()];
        let head: [u32; 2] = record_at(bytes, 0).ok_or_else(damaged)?;
        let [version, map_len] = head;
        if version != VERSION {
            return Err(format!("this core was extracted in format {version}; we read {VERSION}"));
        }
        let map = range(bytes, size_of_val(&head) as u64, map_len.into()).ok_or_else(damaged)?;
        let mut extras: Self = rmp_serde::from_slice(map).map_err(|_| damaged())?;
        let first = body.start + size_of_val(&head) + map.len();
        for EmbeddedFile { range, .. } in &mut extras.files {
            *range = range.start.saturating_add(first)..range.end.saturating_add(first);
        }
        Ok(extras)
    }
}
