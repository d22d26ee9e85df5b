//! Source lines and inlined calls.

use std::borrow::Cow;
use std::error::Error;

use addr2line::Context;
use addr2line::gimli::{DwarfSections, EndianSlice, LittleEndian, SectionId};
use goblin::elf::compression_header::{ELFCOMPRESS_ZLIB, compression_header64::SIZEOF_CHDR};
use goblin::elf::section_header::SHF_COMPRESSED;
use goblin::elf::{Elf, SectionHeader};

use super::container::Method;
use super::{Name, Place};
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

/// Fills in the frames of each place.
pub(super) fn add_frames<'a>(
    elf: &Elf,
    bytes: &[u8],
    places: impl Iterator<Item = &'a mut Place>,
) -> Result<()> {
    let sections = DwarfSections::load(|id| section(elf, bytes, id))?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));
    let context = Context::from_dwarf(dwarf)?;
    for place in places {
        let mut found = context.find_frames(place.elf_address).skip_all_loads()?;
        while let Some(addr2line::Frame { function, location, .. }) = found.next()? {
            let function = function.and_then(|name| Some(Name::new(&name.raw_name().ok()?)));
            let file = location.as_ref().and_then(|location| location.file);
            let line = location.map(|location| location.line.unwrap_or(0));
            let file = file.map(|path| path.trim_start_matches("./").to_owned());
            place.frames.push(Frame { function, file, line });
        }
    }
    Ok(())
}

pub(super) fn has_lines(elf: &Elf) -> bool {
    header_of(elf, SectionId::DebugLine).is_some()
}

fn header_of<'a>(elf: &'a Elf, id: SectionId) -> Option<&'a SectionHeader> {
    elf.section_headers.iter().find(|own| elf.shdr_strtab.get_at(own.sh_name) == Some(id.name()))
}

fn section<'a>(elf: &Elf, bytes: &'a [u8], id: SectionId) -> Result<Cow<'a, [u8]>> {
    let Some(header) = header_of(elf, id) else { return Ok(Cow::Borrowed(&[])) };
    let cut_short = || format!("{} is cut short", id.name());
    let content = range(bytes, header.sh_offset, header.sh_size).ok_or_else(cut_short)?;
    if header.sh_flags & u64::from(SHF_COMPRESSED) == 0 {
        return Ok(Cow::Borrowed(content));
    }
    let [kind, size, _alignment] = record_at::<[u64; 3]>(content, 0).ok_or_else(cut_short)?;
    let method = if kind as u32 == ELFCOMPRESS_ZLIB { Method::Zlib } else { Method::Zstd };
    Ok(method.unpack(&content[SIZEOF_CHDR..], size)?.into())
}
