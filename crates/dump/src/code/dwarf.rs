//! Source lines and inlined calls.

use std::borrow::Cow;
use std::error::Error;

use addr2line::Context;
use addr2line::gimli::{DwarfSections, EndianSlice, LittleEndian, SectionId};
use goblin::elf::Elf;
use goblin::elf::compression_header::{ELFCOMPRESS_ZLIB, compression_header64::SIZEOF_CHDR};
use goblin::elf::section_header::SHF_COMPRESSED;

use super::container::Method;
use super::{Function, Name};
use crate::format::{range, record_at};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// One function that an address is in, inlined or not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// The function.
    pub function: Option<Name>,
    /// The source file, as the compiler was told it.
    pub file: Option<String>,
    /// The line; 0 for code that has none.
    pub line: Option<u32>,
}

/// The frames of each address, innermost first.
pub(super) fn frames(elf: &Elf, bytes: &[u8], addresses: &[u64]) -> Result<Vec<Vec<Frame>>> {
    let sections = DwarfSections::load(|id| section(elf, bytes, id))?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));
    let context = Context::from_dwarf(dwarf)?;
    let frames_at = |&address: &u64| {
        let mut found = context.find_frames(address).skip_all_loads()?;
        let mut frames = Vec::new();
        while let Some(addr2line::Frame { function, location, .. }) = found.next()? {
            let function = function.and_then(|name| Some(Name::new(&name.raw_name().ok()?)));
            let file = location.as_ref().and_then(|location| location.file);
            let line = location.map(|location| location.line.unwrap_or(0));
            let file = file.map(|path| path.trim_start_matches("./").to_owned());
            frames.push(Frame { function, file, line });
        }
        Ok(frames)
    };
    addresses.iter().map(frames_at).collect()
}

/// Takes the outermost function's name from the symbol table, which has it in full even where
/// the debug information is only line tables, or missing.
pub(super) fn completed(mut frames: Vec<Frame>, function: Option<&Function>) -> Vec<Frame> {
    if let Some(function) = function {
        let outermost = frames.pop().unwrap_or_default();
        frames.push(Frame { function: Some(function.name.clone()), ..outermost });
    }
    frames
}

fn section<'a>(elf: &Elf, bytes: &'a [u8], id: SectionId) -> Result<Cow<'a, [u8]>> {
    let mut headers = elf.section_headers.iter();
    let Some(header) = headers.find(|h| elf.shdr_strtab.get_at(h.sh_name) == Some(id.name()))
    else {
        return Ok(Cow::Borrowed(&[]));
    };
    let cut_short = || format!("{} is cut short", id.name());
    let content = range(bytes, header.sh_offset, header.sh_size).ok_or_else(cut_short)?;
    if header.sh_flags & u64::from(SHF_COMPRESSED) == 0 {
        return Ok(Cow::Borrowed(content));
    }
    let [kind, size, _alignment] = record_at::<[u64; 3]>(content, 0).ok_or_else(cut_short)?;
    let method = if kind as u32 == ELFCOMPRESS_ZLIB { Method::Zlib } else { Method::Zstd };
    Ok(method.unpack(&content[SIZEOF_CHDR..], size)?.into())
}
