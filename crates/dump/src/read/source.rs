//! The bytes of one input, however they arrive.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use cwsr_input::Compression;
use memmap2::Mmap;

use super::elf;
use crate::{Damage, Error, limits};

/// Zero blocks of this size become holes in a temporary file.
const BLOCK: usize = 4096;
const CHUNK: u64 = 256 * BLOCK as u64;
/// Enough to tell any compressed format, and an ELF core.
const HEAD: u64 = 64;

/// Hears how far the unpacking of an input has come: its name, the bytes of it that have been
/// consumed, and its size where that is known.
pub type Progress<'a> = &'a mut dyn FnMut(&str, u64, Option<u64>);

/// What an input has to be. Anything else is refused before it is unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// An ELF core.
    Core,
    /// Any bytes.
    Anything,
}

enum Bytes {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

/// The file behind a map. Reading a little of each page from it keeps the pages out of our memory.
enum Backing {
    /// It is not kept open, since a job can have thousands.
    Named(PathBuf),
    Temporary(File),
}

/// One input, with random access.
pub struct Source {
    name: String,
    bytes: Bytes,
    backing: Option<Backing>,
    /// Why the decompression ended early.
    cut_short: Option<String>,
}

impl Source {
    /// Bytes that are already in memory.
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.to_owned(), bytes: Bytes::Owned(bytes), backing: None, cut_short: None }
    }

    /// Maps a regular file as it is. It never opens a pipe or a device, which could block.
    pub fn map(path: &Path) -> io::Result<Self> {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (name, bytes) = (path.display().to_string(), map(&File::open(path)?)?);
        Ok(Self { name, bytes, backing: Some(Backing::Named(path.to_owned())), cut_short: None })
    }

    /// Opens a file, a pipe or `-`. What is compressed or cannot be mapped goes to a sparse
    /// temporary file first.
    pub fn open(path: &Path, wanted: Wanted, progress: Progress) -> Result<Self, Error> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let mut open = || -> io::Result<Option<Self>> {
            if is_stdin {
                return Self::unpack(&name, io::stdin().lock(), None, wanted, progress);
            }
            let file = File::open(path)?;
            let size = Some(file.metadata()?).filter(|found| found.is_file()).map(|f| f.len());
            if size.is_some() {
                let mapped = Self::map(path)?;
                if Compression::of(mapped.bytes()).is_none() {
                    return Ok((wanted == Wanted::Anything || mapped.is_core()).then_some(mapped));
                }
            }
            Self::unpack(&name, file, size, wanted, progress)
        };
        match open() {
            Ok(Some(source)) => Ok(source),
            Ok(None) => Err(Error::NotACore { file: name }),
            Err(source) => Err(Error::Io { file: name, source }),
        }
    }

    fn unpack(
        name: &str,
        input: impl Read,
        size: Option<u64>,
        wanted: Wanted,
        progress: Progress,
    ) -> io::Result<Option<Self>> {
        let counted = Counted { input, consumed: 0, report: |done| progress(name, done, size) };
        let (head, packed) = peek(counted)?;
        let (head, plain) = peek(match Compression::of(&head) {
            Some(format) => format.decoder(packed)?,
            None => Box::new(packed),
        })?;
        let limit = match wanted {
            _ if elf::is_core(&head) => limits::SPOOLED_CORE_BYTES,
            Wanted::Anything => limits::SPOOLED_BYTES,
            Wanted::Core => return Ok(None),
        };
        let mut file = temporary_file()?;
        let cut_short = spool(plain, &mut file, limit)?.map(|error| error.to_string());
        let (bytes, backing) = (map(&file)?, Some(Backing::Temporary(file)));
        Ok(Some(Self { name: name.to_owned(), bytes, backing, cut_short }))
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its content.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Mapped(map) => map,
            Bytes::Owned(bytes) => bytes,
        }
    }

    /// Whether it starts as an ELF core does.
    pub fn is_core(&self) -> bool {
        elf::is_core(self.bytes())
    }

    pub(crate) fn reopen(&self) -> Option<File> {
        match self.backing.as_ref()? {
            Backing::Named(path) => File::open(path).ok(),
            Backing::Temporary(file) => file.try_clone().ok(),
        }
    }

    /// Gives up the descriptor of a temporary file. Its content stays mapped.
    pub(crate) fn close(&mut self) {
        self.backing.take_if(|backing| matches!(backing, Backing::Temporary(_)));
    }

    pub(crate) fn damage(&self) -> Option<Damage> {
        let message = format!("the compressed stream breaks off: {}", self.cut_short.as_ref()?);
        Some(Damage::new(&self.name, Some(self.bytes().len() as u64), message))
    }
}

#[expect(unsafe_code, reason = "cores are too large to read, and nobody rewrites one in place")]
fn map(file: &File) -> io::Result<Bytes> {
    if file.metadata()?.len() == 0 {
        return Ok(Bytes::Owned(Vec::new()));
    }
    // SAFETY: the map is read-only, and every byte of it is treated as untrusted input.
    unsafe { Mmap::map(file) }.map(Bytes::Mapped).map_err(|error| {
        let why = "mapping it takes as much address space as its size, which `ulimit -v` limits";
        io::Error::new(error.kind(), format!("{why}: {error}"))
    })
}

/// The first bytes of `input`, and a reader that still has them.
fn peek(mut input: impl Read) -> io::Result<(Vec<u8>, impl BufRead)> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD).read_to_end(&mut head)?;
    Ok((head.clone(), BufReader::with_capacity(16 * BLOCK, Cursor::new(head).chain(input))))
}

/// `/tmp` is often held in memory, so without `TMPDIR` the folder for large files comes first.
fn temporary_file() -> io::Result<File> {
    let on_disk = std::env::var_os("TMPDIR").is_none().then(|| tempfile::tempfile_in("/var/tmp"));
    on_disk.and_then(Result::ok).map_or_else(tempfile::tempfile, Ok).map_err(spool_failed)
}

fn spool_failed(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot write its temporary copy (TMPDIR says where): {error}"))
}

/// Copies as much of `input` as can be read, and returns the error that ended it early. What
/// follows a core's last segment is read only far enough to reach a compressed stream's checksum.
fn spool(mut input: impl Read, file: &mut File, limit: u64) -> io::Result<Option<io::Error>> {
    let (mut chunk, mut len, mut extent) = (Vec::with_capacity(CHUNK as usize), 0, None);
    loop {
        chunk.clear();
        let failure = input.by_ref().take(CHUNK).read_to_end(&mut chunk).err();
        write_sparsely(file, len, &chunk).map_err(spool_failed)?;
        if len == 0 {
            extent = elf::extent(&chunk);
        }
        let is_past_core = extent.is_some_and(|end| len > end);
        len += chunk.len() as u64;
        if len > limit {
            return Err(io::Error::other(format!("larger than the limit of {} GiB", limit >> 30)));
        }
        if failure.is_some() || chunk.is_empty() || is_past_core {
            file.set_len(len).map_err(spool_failed)?;
            return Ok(failure);
        }
    }
}

fn write_sparsely(file: &mut File, offset: u64, chunk: &[u8]) -> io::Result<()> {
    let is_zero: Vec<_> = chunk.chunks(BLOCK).map(|block| block == [0; BLOCK]).collect();
    let mut start = 0;
    for run in is_zero.chunk_by(|a, b| a == b) {
        let end = chunk.len().min(start + run.len() * BLOCK);
        if !run[0] {
            file.seek(SeekFrom::Start(offset + start as u64))?;
            file.write_all(&chunk[start..end])?;
        }
        start = end;
    }
    Ok(())
}

struct Counted<R, F> {
    input: R,
    consumed: u64,
    report: F,
}

impl<R: Read, F: FnMut(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.consumed += len as u64;
        (self.report)(self.consumed);
        Ok(len)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn zeros_take_no_room_in_the_temporary_file() {
        let input = b"head".chain(io::repeat(0).take(64 << 20)).chain(&b"tail"[..]);
        let mut file = tempfile::tempfile().unwrap();
        assert!(spool(input, &mut file, u64::MAX).unwrap().is_none());
        assert!(file.metadata().unwrap().blocks() * 512 < 1 << 20);
        let Bytes::Mapped(bytes) = map(&file).unwrap() else { panic!("not empty") };
        assert_eq!((&bytes[..5], &bytes[(64 << 20) + 3..]), (&b"head\0"[..], &b"\0tail"[..]));
    }

    #[test]
    fn what_follows_a_core_is_not_read_to_its_end() {
        let core = include_bytes!("../../../../fixtures/dumps/gfx1100-code.core");
        let mut file = tempfile::tempfile().unwrap();
        assert!(spool(core.chain(io::repeat(0)), &mut file, 3 * CHUNK).unwrap().is_none());
    }

    #[test]
    fn an_endless_input_stops_at_the_limit() {
        let error = spool(io::repeat(0), &mut tempfile::tempfile().unwrap(), CHUNK).unwrap_err();
        assert!(error.to_string().starts_with("larger than the limit"));
    }
}
