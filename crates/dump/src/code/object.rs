//! A code object as the loader left it in memory, and the file that it came from.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use goblin::elf::header::{EM_AMDGPU, ET_DYN, header64};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Elf, Header, ProgramHeader};

use super::arguments::Metadata;
use super::uri::Uri;
use crate::format::{PAGE, range};
use crate::read::{ELF64, Memory, Source};
use crate::{Process, limits};

/// How many pages of one process are searched for the start of a code object that is not listed.
const SEARCHED_PAGES: usize = 1 << 16;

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

    fn of_image(memory: &Memory, address: u64) -> Option<Self> {
        Self::read(|offset, len| memory.read(address.checked_add(offset)?, len))
    }

    pub fn loads(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    fn code(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.loads().filter(|segment| segment.is_executable())
    }

    fn image_size(&self) -> u64 {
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

    /// The addresses of its code and of the tables that describe it, without its variables.
    pub(crate) fn constant_parts(&self) -> impl Iterator<Item = Range<u64>> {
        let segments = self.headers().into_iter().flat_map(|headers| &headers.segments);
        segments.filter(|segment| is_constant(segment)).map(|segment| {
            let start = self.load_address.saturating_add(segment.p_vaddr);
            start..start.saturating_add(segment.p_filesz)
        })
    }

    /// Its ELF file, or else as much of one as the loaded image gives.
    pub(super) fn elf(&self) -> Option<&[u8]> {
        match &self.file {
            Some(file) => Some(file.bytes()),
            None if self.is_used() => self.rebuilt.get_or_init(|| self.rebuild()).as_deref(),
            None => None,
        }
    }

    /// Puts the image's tables back at their file offsets. That gives the dynamic symbols, which
    /// name the kernels, and the metadata.
    fn rebuild(&self) -> Option<Vec<u8>> {
        let tables = self.image.as_ref()?.segments.iter().filter(|s| is_constant(s));
        let tables: Vec<_> = tables
            .filter(|segment| !segment.is_executable() || segment.p_offset == 0)
            .filter(|segment| {
                segment.p_offset.saturating_add(segment.p_filesz) < limits::CODE_BYTES
            })
            .filter_map(|segment| {
                let address = self.load_address.checked_add(segment.p_vaddr)?;
                Some((segment.p_offset as usize, self.memory.read(address, segment.p_filesz)?))
            })
            .collect();
        let size = tables.iter().map(|(offset, bytes)| offset + bytes.len()).max()?;
        let mut file = vec![0; size];
        for (offset, bytes) in tables {
            file[offset..][..bytes.len()].copy_from_slice(&bytes);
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
            let Some(mut rest) = range(file.bytes(), code.p_offset, code.p_filesz) else {
                return Likeness::Differs;
            };
            let address = self.load_address.wrapping_add(code.p_vaddr);
            for loaded in self.memory.pieces(address, code.p_filesz) {
                let Some(after) = rest.strip_prefix(loaded) else { return Likeness::Differs };
                (rest, likeness) = (after, Likeness::Same);
            }
        }
        likeness
    }
}

const SECTION_TABLE_AT: usize = std::mem::offset_of!(header64::Header, e_shoff);
/// `e_shnum`, which `e_shstrndx` follows.
const SECTION_COUNT_AT: usize = std::mem::offset_of!(header64::Header, e_shnum);

fn is_constant(segment: &ProgramHeader) -> bool {
    use goblin::elf::program_header::PT_DYNAMIC;
    segment.p_type == PT_DYNAMIC || (segment.p_type == PT_LOAD && !segment.is_write())
}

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
    let (mut found, mut budget, mut searched) = (Vec::new(), SEARCHED_PAGES, 0);
    for page in wanted.iter().map(|address| address / u64::from(PAGE)) {
        let start = ((searched..=page).rev().take(budget))
            .map(|page| page * u64::from(PAGE))
            .take_while(|&address| memory.holds(address, 1))
            .inspect(|_| budget -= 1)
            .find(|&address| Headers::of_image(memory, address).is_some());
        let object = start.map(|address| CodeObject::new(memory, address, None));
        found.extend(object.map(|object| CodeObject { is_listed: false, ..object }));
        searched = page + 1;
    }
    found
}
