//! The ELF file of a code object, and the headers that it shares with the loaded image.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use goblin::elf::header::{EM_AMDGPU, ET_DYN, header64};
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD};
use goblin::elf::{Elf, Header, ProgramHeader};

use crate::format::range;
use crate::read::{ELF64, Memory, Source};

/// The headers of an AMDGPU shared object.
#[derive(Clone)]
pub(super) struct Headers {
    pub header: Header,
    pub segments: Vec<ProgramHeader>,
}

impl Headers {
    /// `read` gives the bytes at an offset from the start of the file or of the loaded image.
    fn read<'a>(read: impl Fn(u64, u64) -> Option<Cow<'a, [u8]>>) -> Option<Self> {
        const MOST_SEGMENTS: u16 = 64;
        let header = Elf::parse_header(&read(0, header64::SIZEOF_EHDR as u64)?).ok()?;
        if (header.e_machine, header.e_type) != (EM_AMDGPU, ET_DYN) {
            return None;
        }
        let count = usize::from(header.e_phnum.min(MOST_SEGMENTS));
        let table = read(header.e_phoff, (count * ProgramHeader::size(ELF64)) as u64)?;
        Some(Self { header, segments: ProgramHeader::parse(&table, 0, count, ELF64).ok()? })
    }

    pub fn of_file(bytes: &[u8]) -> Option<Self> {
        Self::read(|offset, len| range(bytes, offset, len).map(Cow::Borrowed))
    }

    pub fn of_image(memory: &Memory, address: u64) -> Option<Self> {
        Self::read(|offset, len| memory.read(address.checked_add(offset)?, len))
    }

    pub fn loads(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    pub fn code(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.loads().filter(|segment| segment.is_executable())
    }

    /// The first segment, which has the headers, symbols and metadata, and the dynamic section.
    pub fn tables(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|own| match own.p_type {
            PT_LOAD => own.p_offset == 0 && !own.is_write(),
            other => other == PT_DYNAMIC,
        })
    }

    pub fn image_size(&self) -> u64 {
        self.loads().map(|load| load.p_vaddr.saturating_add(load.p_memsz)).max().unwrap_or(0)
    }
}

/// Where an ELF file was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// In the process's memory, at this address.
    Memory(u64),
    /// In the note of an extracted core.
    Extract,
    /// In the file with this name.
    File(String),
}

#[derive(Clone)]
pub(super) enum Held<'a> {
    InDump(Cow<'a, [u8]>),
    InFile(Rc<Source>, Range<usize>),
}

/// The ELF file of a code object.
#[derive(Clone)]
pub struct ElfFile<'a> {
    /// Where it was found.
    pub origin: Origin,
    held: Held<'a>,
    pub(super) headers: Headers,
}

impl<'a> ElfFile<'a> {
    pub(super) fn new(origin: Origin, held: Held<'a>) -> Option<Self> {
        let headers = Headers::of_file(held.bytes())?;
        Some(Self { origin, held, headers })
    }

    /// Its content.
    pub fn bytes(&self) -> &[u8] {
        self.held.bytes()
    }

    /// What the loader puts at this address of the file and after it, in one segment.
    pub(super) fn loaded_from(&self, elf_address: u64) -> Option<&[u8]> {
        self.headers.loads().find_map(|load| {
            let skipped = elf_address.checked_sub(load.p_vaddr).filter(|&n| n < load.p_filesz)?;
            range(self.bytes(), load.p_offset.checked_add(skipped)?, load.p_filesz - skipped)
        })
    }
}

impl Held<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::InDump(bytes) => bytes,
            Self::InFile(source, range) => &source.bytes()[range.clone()],
        }
    }
}
