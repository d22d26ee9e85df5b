//! The ELF container of a core. It is read leniently, since real cores are often cut short.

use std::ops::Range;

use bytemuck::Pod;
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{self, ELFCLASS64, ELFDATA2LSB, ELFMAG, EM_AMDGPU, ET_CORE};
use goblin::elf::note::NT_PRPSINFO;
use goblin::elf::program_header::{PT_LOAD, PT_NOTE};
use goblin::elf::{Elf, Header, ProgramHeader};

use super::{Mapping, MappingKind, Segment, Source};
use crate::format::{STATE_NOTE_NAME, STATE_NOTE_TYPE, range, record_at};
use crate::write::extras;
use crate::{Damage, Error, limits};

pub(crate) const ELF64: Ctx = Ctx { container: Container::Big, le: Endian::Little };
/// In `e_phnum`, this says that the first section header has the real count.
pub(crate) const PN_XNUM: u16 = 0xffff;
const SH_INFO_AT: u64 = 44;
const NT_PRSTATUS: u32 = 1;
/// Where the two notes of a 64-bit Linux core have the process id.
const PRSTATUS_PID_AT: u64 = 32;
const PRPSINFO_PID_AT: u64 = 24;

pub(super) fn is_core(head: &[u8]) -> bool {
    head.starts_with(ELFMAG)
        && record_at(head, header::EI_CLASS as u64) == Some([ELFCLASS64, ELFDATA2LSB])
        && record_at(head, header::SIZEOF_IDENT as u64) == Some(ET_CORE)
}

/// Where the last segment of the core that starts with `head` ends, if `head` has all its headers.
pub(super) fn extent(head: &[u8]) -> Option<u64> {
    let header = Elf::parse_header(head).ok().filter(|h| is_core(head) && h.e_phnum != PN_XNUM)?;
    let table = head.get(usize::try_from(header.e_phoff).ok()?..)?;
    let headers = ProgramHeader::parse(table, 0, header.e_phnum.into(), ELF64).ok()?;
    Some(headers.iter().map(file_end).max().unwrap_or(0))
}

fn file_end(header: &ProgramHeader) -> u64 {
    header.p_offset.saturating_add(header.p_filesz)
}

/// One core file, taken apart.
pub(crate) struct Core {
    pub source: Source,
    /// Whether the runtime wrote it, and not the kernel or a merger.
    pub is_gpu_only: bool,
    /// By address, as are the mappings.
    pub segments: Vec<Segment>,
    pub mappings: Vec<Mapping>,
    /// Where the body of the note about the GPUs is.
    pub state: Option<Range<usize>>,
    /// Where the body of the note of an extracted core is.
    pub extras: Option<Range<usize>>,
    pub pid: Option<u32>,
    pub damage: Vec<Damage>,
}

impl Core {
    pub fn parse(source: Source) -> Result<Self, Error> {
        if !source.is_core() {
            return Err(Error::NotACore { file: source.name().to_owned() });
        }
        let header = Elf::parse_header(source.bytes())
            .map_err(|_| Error::unsuitable(source.name(), "it ends within its ELF header"))?;
        let mut core = Self {
            is_gpu_only: header.e_machine == EM_AMDGPU,
            segments: Vec::new(),
            mappings: Vec::new(),
            state: None,
            extras: None,
            pid: None,
            damage: source.damage().into_iter().collect(),
            source,
        };
        let headers = core.program_headers(&header);
        core.read_notes(&headers);
        core.read_segments(&headers);
        core.check_extent(header.e_phoff, &headers);
        Ok(core)
    }

    /// Whether it is, or was meant to be, the core that describes the GPUs.
    pub fn has_gpu_state(&self) -> bool {
        self.state.is_some() || self.is_gpu_only
    }

    /// Whether the process had `address` mapped.
    pub fn maps(&self, address: u64) -> bool {
        let after = self.mappings.partition_point(|mapping| mapping.start <= address);
        self.mappings[..after].last().is_some_and(|mapping| address < mapping.end)
    }

    /// The record at `address`, if this file has it.
    pub fn get<T: Pod>(&self, address: u64) -> Option<T> {
        record_at(self.source.bytes(), Segment::find(&self.segments, address)?.0)
    }

    pub fn report(&mut self, offset: u64, message: String) {
        self.damage.push(Damage::new(self.source.name(), Some(offset), message));
    }

    fn program_headers(&mut self, header: &Header) -> Vec<ProgramHeader> {
        let bytes = self.source.bytes();
        let extended: Option<u32> = record_at(bytes, header.e_shoff.saturating_add(SH_INFO_AT))
            .filter(|_| header.e_phnum == PN_XNUM && header.e_shoff != 0);
        let claimed = extended.unwrap_or(header.e_phnum.into()) as usize;
        let table = bytes.get(header.e_phoff as usize..).unwrap_or_default();
        let count = claimed.min(table.len() / ProgramHeader::size(ELF64)).min(limits::SEGMENTS);
        let headers = ProgramHeader::parse(table, 0, count, ELF64).unwrap_or_default();
        if count < claimed {
            let message = format!("only {count} of the {claimed} program headers can be read");
            self.report(header.e_phoff, message);
        }
        headers
    }

    fn read_segments(&mut self, headers: &[ProgramHeader]) {
        let kind = match (self.is_gpu_only, &self.state) {
            (true, _) => MappingKind::Gpu,
            (false, None) => MappingKind::Host,
            (false, Some(_)) => MappingKind::Either,
        };
        let mut loads: Vec<_> = headers.iter().filter(|header| header.p_type == PT_LOAD).collect();
        loads.sort_by_key(|load| load.p_vaddr);
        for load in loads {
            let (address, len, offset) = (load.p_vaddr, load.p_filesz, load.p_offset);
            let end = address.saturating_add(load.p_memsz.max(len));
            self.mappings.push(Mapping { start: address, end, kind });
            self.segments.push(Segment { address, len, offset });
        }
    }

    /// Looks for the two marks that a limit on the size of cores leaves.
    fn check_extent(&mut self, table: u64, headers: &[ProgramHeader]) {
        let size = self.source.bytes().len() as u64;
        let stored = headers.iter().filter(|header| header.p_filesz != 0);
        let lost: Vec<_> = stored.map(file_end).filter(|&end| end > size).collect();
        if let Some(end) = lost.iter().max() {
            let (lost, all) = (lost.len(), headers.len());
            let message = format!(
                "the file is cut short: it should have {end} bytes, and {lost} of its {all} \
                 segments are incomplete"
            );
            self.report(size, message);
        }
        let is_blank = |header: &ProgramHeader| header.p_type == 0 && header.p_filesz == 0;
        if let Some(first) = headers.iter().position(is_blank) {
            let blank = headers.iter().filter(|header| is_blank(header)).count();
            let all = headers.len();
            let message = format!("{blank} of the {all} program headers are blank: memory is lost");
            self.report(table + (first * ProgramHeader::size(ELF64)) as u64, message);
        }
    }

    fn read_notes(&mut self, headers: &[ProgramHeader]) {
        let bytes = self.source.bytes();
        let mut tables: Vec<_> = headers.iter().filter(|header| header.p_type == PT_NOTE).collect();
        tables.sort_by_key(|table| table.p_offset);
        let mut at = 0;
        for table in tables {
            let end = file_end(table).min(bytes.len() as u64);
            // Never going back keeps the work linear, however the tables overlap.
            at = table.p_offset.max(at);
            while let Some(note) = Note::at(&bytes[..end as usize], at) {
                let pid_at = |offset| record_at(&bytes[note.body.clone()], offset);
                match (note.name, note.kind) {
                    (STATE_NOTE_NAME, STATE_NOTE_TYPE) => self.state = Some(note.body),
                    (extras::NOTE_NAME, extras::NOTE_TYPE) => self.extras = Some(note.body),
                    (b"CORE", NT_PRPSINFO) => self.pid = pid_at(PRPSINFO_PID_AT),
                    (b"CORE", NT_PRSTATUS) => self.pid = self.pid.or(pid_at(PRSTATUS_PID_AT)),
                    _ => {}
                }
                at = note.next;
            }
        }
    }
}

struct Note<'a> {
    name: &'a [u8],
    kind: u32,
    /// As much of the body as the file has.
    body: Range<usize>,
    next: u64,
}

impl<'a> Note<'a> {
    fn at(bytes: &'a [u8], offset: u64) -> Option<Self> {
        let header: [u32; 3] = record_at(bytes, offset).filter(|&header| header != [0; 3])?;
        let [name_len, body_len, kind] = header;
        let padded = |len: u32| u64::from(len).next_multiple_of(4);
        let name_at = offset + size_of_val(&header) as u64;
        let name = range(bytes, name_at, name_len.into())?;
        let body_at = name_at + padded(name_len);
        let clip = |offset: u64| offset.min(bytes.len() as u64) as usize;
        Some(Self {
            name: name.strip_suffix(b"\0").unwrap_or(name),
            kind,
            body: clip(body_at)..clip(body_at + u64::from(body_len)),
            next: body_at + padded(body_len),
        })
    }
}
