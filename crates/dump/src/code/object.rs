//! A code object as the loader left it in memory.

use std::cell::OnceCell;
use std::ops::Range;

use goblin::elf::ProgramHeader;
use goblin::elf::header::header64;
use goblin::elf::program_header::{PT_DYNAMIC, program_header64};

use super::arguments::Metadata;
use super::file::{ElfFile, Headers};
use super::uri::Uri;
use crate::Process;
use crate::format::{PAGE, range};
use crate::read::{ELF64, Memory};

/// How many pages of one process are searched for the start of a code object that is not listed.
const SEARCHED_PAGES: usize = 1 << 16;

/// How a file's code compares with what a process had loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    Differs,
    /// The dump lacks the code.
    Unknown,
}

/// One code object that a process had loaded.
pub struct CodeObject<'a> {
    /// What the loader added to the object's own addresses.
    pub load_address: u64,
    /// Where the runtime says it came from.
    pub uri: Option<&'a str>,
    /// Whether the runtime's list has it, or only a search of the memory found it.
    pub is_listed: bool,
    /// Its ELF file, if that was needed and found.
    pub file: Option<ElfFile<'a>>,
    /// The addresses to look up that are in it, if they are in any.
    pub(super) wanted: Vec<u64>,
    pub(super) metadata: OnceCell<Metadata>,
    memory: &'a Memory,
    image: Option<Headers>,
    rebuilt: OnceCell<Option<Vec<u8>>>,
}

impl<'a> CodeObject<'a> {
    fn new(memory: &'a Memory, load_address: u64, uri: Option<&'a str>) -> Self {
        Self {
            load_address,
            uri,
            is_listed: true,
            file: None,
            wanted: Vec::new(),
            metadata: OnceCell::new(),
            memory,
            image: Headers::of_image(memory, load_address),
            rebuilt: OnceCell::new(),
        }
    }

    /// What messages call it.
    pub fn title(&self) -> String {
        match self.uri {
            Some(uri) => format!("the code object {uri}"),
            None => format!("the code object at {:#x}", self.load_address),
        }
    }

    /// Whether a wave or a dispatch points into it.
    pub fn is_used(&self) -> bool {
        !self.wanted.is_empty()
    }

    pub(super) fn parsed_uri(&self) -> Option<Uri> {
        Uri::parse(self.uri?)
    }

    fn headers(&self) -> Option<&Headers> {
        self.image.as_ref().or(self.file.as_ref().map(|file| &file.headers))
    }

    /// The addresses that it takes; none if neither its image nor its file is there.
    pub fn extent(&self) -> Range<u64> {
        let size = self.headers().map_or(0, Headers::image_size);
        self.load_address..self.load_address.saturating_add(size)
    }

    pub(super) fn contains(&self, address: u64) -> bool {
        self.extent().contains(&address)
    }

    /// The addresses of its instructions.
    pub(crate) fn code(&self) -> impl Iterator<Item = Range<u64>> {
        self.headers().into_iter().flat_map(Headers::code).map(|code| self.addresses(code))
    }

    /// The addresses of its headers, symbols and metadata, without its variables.
    pub(crate) fn tables(&self) -> impl Iterator<Item = Range<u64>> {
        self.headers().into_iter().flat_map(Headers::tables).map(|table| self.addresses(table))
    }

    fn addresses(&self, segment: &ProgramHeader) -> Range<u64> {
        let start = self.load_address.saturating_add(segment.p_vaddr);
        start..start.saturating_add(segment.p_filesz)
    }

    /// Its ELF file, or else as much of one as the loaded image gives.
    pub(super) fn elf(&self) -> Option<&[u8]> {
        match &self.file {
            Some(file) => Some(file.bytes()),
            None if self.is_used() => self.rebuilt.get_or_init(|| self.rebuild()).as_deref(),
            None => None,
        }
    }

    /// The image's first segment and its dynamic section, as a file. That gives the dynamic symbols,
    /// which name the kernels, and the metadata.
    fn rebuild(&self) -> Option<Vec<u8>> {
        let image = self.image.as_ref()?;
        let content = |segment: &ProgramHeader| {
            self.memory.read(self.addresses(segment).start, segment.p_filesz)
        };
        let mut file = content(image.loads().find(|load| load.p_offset == 0)?)?.into_owned();
        let index = image.segments.iter().position(|segment| segment.p_type == PT_DYNAMIC);
        if let Some(index) = index {
            let (entry, end) = (index * ProgramHeader::size(ELF64), file.len() as u64);
            let at = (image.header.e_phoff as usize).checked_add(entry + SEGMENT_OFFSET_AT)?;
            file.get_mut(at..)?.first_chunk_mut().map(|offset| *offset = end.to_le_bytes())?;
            file.extend_from_slice(&content(&image.segments[index])?);
        }
        // The section headers were not loaded.
        for (offset, len) in [(SECTION_TABLE_AT, 8), (SECTION_COUNT_AT, 4)] {
            file.get_mut(offset..offset + len)?.fill(0);
        }
        Some(file)
    }

    pub(super) fn compare(&self, file: &ElfFile) -> Likeness {
        let spans = |headers: &Headers| -> Vec<_> {
            headers.code().map(|code| (code.p_vaddr, code.p_filesz)).collect()
        };
        if self.image.as_ref().is_some_and(|image| spans(image) != spans(&file.headers)) {
            return Likeness::Differs;
        }
        let mut likeness = Likeness::Unknown;
        for code in file.headers.code() {
            let Some(own) = range(file.bytes(), code.p_offset, code.p_filesz) else {
                return Likeness::Differs;
            };
            let addresses = self.addresses(code);
            for (address, loaded) in self.memory.held(addresses.clone()) {
                if !own[(address - addresses.start) as usize..].starts_with(loaded) {
                    return Likeness::Differs;
                }
                likeness = Likeness::Same;
            }
        }
        likeness
    }
}

const SEGMENT_OFFSET_AT: usize = std::mem::offset_of!(program_header64::ProgramHeader, p_offset);
const SECTION_TABLE_AT: usize = std::mem::offset_of!(header64::Header, e_shoff);
/// `e_shnum`, which `e_shstrndx` follows.
const SECTION_COUNT_AT: usize = std::mem::offset_of!(header64::Header, e_shnum);

/// The process's code objects by load address, each with its share of `wanted`.
pub(super) fn list<'a>(process: &'a Process, wanted: &[u64]) -> Vec<CodeObject<'a>> {
    let memory = &process.memory;
    let listed = process.loaded.iter();
    let mut objects: Vec<_> = listed
        .map(|entry| CodeObject::new(memory, entry.load_address, entry.uri.as_deref()))
        .collect();
    if !process.list_is_whole && process.runtime.is_some() {
        objects.extend(unlisted(memory, wanted));
    }
    objects.sort_by_key(|object| object.load_address);
    objects.dedup_by_key(|object| object.load_address);
    for &address in wanted {
        let after = objects.partition_point(|object| object.load_address <= address);
        if let Some(object) = objects[..after].last_mut()
            && (object.image.is_none() || object.contains(address))
        {
            object.wanted.push(address);
        }
    }
    objects
}

/// The list is host memory, but the images are the GPU's: each starts with its ELF header, on a
/// page below the wanted address.
fn unlisted<'a>(memory: &'a Memory, wanted: &[u64]) -> Vec<CodeObject<'a>> {
    const STEP: u64 = PAGE as u64;
    let (mut found, mut budget, mut searched) = (Vec::new(), SEARCHED_PAGES, 0);
    for &address in wanted.iter().filter(|&&address| memory.holds(address, 1)) {
        let below = address.saturating_sub(budget as u64 * STEP).max(searched)..address + 1;
        let pieces: Vec<_> = memory.held(below).collect();
        let pages = pieces.iter().rev().flat_map(|&(start, bytes)| {
            (start.div_ceil(STEP)..(start + bytes.len() as u64).div_ceil(STEP)).rev()
        });
        let start = (pages.take(budget).map(|page| page * STEP))
            .inspect(|_| budget -= 1)
            .find(|&start| Headers::of_image(memory, start).is_some());
        let object = start.map(|start| CodeObject::new(memory, start, None));
        found.extend(object.map(|object| CodeObject { is_listed: false, ..object }));
        searched = address + 1;
    }
    found
}
