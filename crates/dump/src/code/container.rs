//! Finds the code objects in a file.
//!
//! Offload bundles, HIP programs and libraries, and archives of them all keep each code object
//! whole, so a search for ELF headers reads every one of those formats. Only a compressed bundle
//! has to be understood.

use std::io::{self, Read};
use std::rc::Rc;

use cwsr_input::Compression;
use goblin::elf::section_header::{SHT_NOBITS, section_header64};
use goblin::elf::{SectionHeader, header::ELFMAG};
use memchr::memmem;

use super::file::{ElfFile, Headers, Held, Origin};
use crate::format::record_at;
use crate::limits;
use crate::read::{ELF64, Source};

const COMPRESSED_BUNDLE: &[u8] = b"CCOB";

/// The code objects in `source`. A compressed bundle is unpacked only when its turn comes.
pub(super) fn code_objects(source: &Rc<Source>) -> impl Iterator<Item = ElfFile<'static>> {
    let bundles = memmem::find_iter(source.bytes(), COMPRESSED_BUNDLE).filter_map(|start| {
        let bytes = unpack_bundle(&source.bytes()[start..])?;
        Some(Rc::new(Source::from_bytes(source.name(), bytes)))
    });
    plain(source.clone()).chain(bundles.flat_map(plain))
}

fn plain(source: Rc<Source>) -> impl Iterator<Item = ElfFile<'static>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let mut starts = memmem::find_iter(&source.bytes()[from..], ELFMAG).map(|at| from + at);
        let (start, file) = starts.find_map(|start| Some((start, at(&source, start)?)))?;
        from = start + file.bytes().len();
        Some(file)
    })
}

/// The code object that starts at `start`.
pub(super) fn at(source: &Rc<Source>, start: usize) -> Option<ElfFile<'static>> {
    let rest = source.bytes().get(start..)?;
    let len = file_size(rest, &Headers::of_file(rest)?).min(rest.len() as u64) as usize;
    let origin = Origin::File(source.name().to_owned());
    ElfFile::new(origin, Held::InFile(source.clone(), start..start + len))
}

fn file_size(bytes: &[u8], Headers { header, segments }: &Headers) -> u64 {
    let count = usize::from(header.e_shnum);
    let sections = SectionHeader::parse(bytes, header.e_shoff as usize, count, ELF64);
    let sections = sections.unwrap_or_default().into_iter().filter(|s| s.sh_type != SHT_NOBITS);
    let spans = (sections.map(|section| (section.sh_offset, section.sh_size)))
        .chain(segments.iter().map(|segment| (segment.p_offset, segment.p_filesz)))
        .chain([(header.e_shoff, (count * section_header64::SIZEOF_SHDR) as u64)]);
    spans.map(|(offset, size)| offset.saturating_add(size)).max().unwrap_or(0)
}

/// After the magic come a version and a method. Version 1 then has the unpacked size; 2 has the
/// packed size before it, and 3 makes both 64 bits wide. A 64-bit hash ends the header.
fn unpack_bundle(bundle: &[u8]) -> Option<Vec<u8>> {
    let [version, method] = record_at::<[u16; 2]>(bundle, 4)?;
    let (size, header_bytes) = match version {
        1 => (record_at::<u32>(bundle, 8)?.into(), 20),
        2 => (record_at::<u32>(bundle, 12)?.into(), 24),
        3 => (record_at::<u64>(bundle, 16)?, 32),
        _ => return None,
    };
    let method = *[Method::Zlib, Method::Zstd].get(usize::from(method))?;
    method.unpack(bundle.get(header_bytes..)?, size).ok()
}

/// How LLVM compresses bundles and debug sections.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Zlib,
    Zstd,
}

impl Method {
    /// The first `size` bytes that `packed` stands for. Other data may follow it.
    pub fn unpack(self, packed: &[u8], size: u64) -> io::Result<Vec<u8>> {
        if size > limits::CODE_BYTES {
            return Err(io::Error::other(format!("{size} bytes are more than can be unpacked")));
        }
        let decoder = match self {
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            Self::Zstd => Compression::Zstd.decoder(packed)?,
        };
        let mut bytes = Vec::new();
        decoder.take(size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
