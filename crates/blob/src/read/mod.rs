//! Finds the handlers in a file, whatever its format.

mod elf;

use std::io::{self, BufReader, Cursor, Read};

use cwsr_arch::Family;
use cwsr_input::Compression;
use cwsr_isa::{Code, Target};
use goblin::elf::header::ELFMAG;
use goblin::elf::header::header64::SIZEOF_EHDR;

use crate::c::header::Header;
use crate::c::parse::declares_array;
use crate::{Array, limits};

/// The handlers of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contents {
    /// The handlers, in the file's order. There is at least one.
    pub arrays: Vec<Array>,
    /// What the user should be told about the file.
    pub warnings: Vec<String>,
}

/// Why a file gives no handlers.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// Reading or decompressing failed, or the file is past the size limit.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file, or an array in it, has no words.
    #[error("{0} is empty")]
    Empty(String),
    /// The file, or an array in it, is no whole number of words.
    #[error("{what} has {bytes} bytes, which is not a whole number of 32-bit words")]
    PartialWord {
        /// The file or the array.
        what: String,
        /// Its size.
        bytes: usize,
    },
    /// A handler is past the size limit.
    #[error("{0} is larger than the limit of {limit} KiB for a handler", limit = limits::HANDLER_BYTES >> 10)]
    TooLarge(String),
    /// The file has more arrays than the limit.
    #[error("there are more than {} arrays", limits::ARRAYS)]
    TooManyArrays,
    /// A text file with no array.
    #[error("there is no array named `cwsr_trap_<family>_hex` in this text")]
    NoArrays,
    /// A host's ELF file with no array.
    #[error("there is no symbol named `cwsr_trap_<family>_hex`; is it stripped, or not amdgpu?")]
    NoSymbols,
    /// An array of a header is malformed.
    #[error("line {line}: {problem}")]
    Syntax {
        /// The line, counting from 1.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
    /// An ELF file is damaged, or holds no handler.
    #[error("{0}")]
    Elf(String),
    /// The file does not say which chip its words are for, and no target was given.
    #[error("the file does not say which GPU it is for")]
    NeedsTarget,
    /// The file has no handler for the chosen target.
    #[error("there is no handler for {wanted}, only {found}")]
    NoSuchFamily {
        /// The target's family.
        wanted: Family,
        /// The names of those that there are.
        found: String,
    },
}

/// What a file is, going by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An AMDGPU ELF file, or a host's object, module or kernel.
    Elf,
    /// C arrays or Rust constants.
    Header,
    /// Other text, such as assembly.
    Text,
    /// Raw words.
    Raw,
}

impl Kind {
    /// The kind of the decompressed file `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        /// Text can have a stray byte or two. In machine code, about every other one is odd.
        const TEXT_PER_ODD: usize = 8;
        if bytes.starts_with(ELFMAG) {
            return Self::Elf;
        }
        let text = cwsr_input::text(bytes);
        let is_odd =
            |&c: &char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
        let is_binary = text.chars().filter(is_odd).count() * TEXT_PER_ODD > text.chars().count();
        if declares_array(text.as_bytes()) {
            Self::Header
        } else if text.is_empty() || is_binary {
            Self::Raw
        } else {
            Self::Text
        }
    }
}

/// Reads the handlers in a header, an ELF file, a host object, a kernel module or raw words.
///
/// The format is told from the content, which may be compressed with zstd, xz or gzip. A `target`
/// picks its family's handler. Raw words need one, and it also names a lone array of unknown name.
pub fn read(file: impl Read, target: Option<Target>) -> Result<Contents, ReadError> {
    let bytes = decompress(file)?;
    read_as(Kind::of(&bytes), &bytes, target)
}

/// Like [`read`], for decompressed bytes whose kind is known.
pub fn read_as(kind: Kind, bytes: &[u8], target: Option<Target>) -> Result<Contents, ReadError> {
    let contents = match kind {
        Kind::Elf => elf::read(bytes)?,
        Kind::Header | Kind::Text => {
            let text = cwsr_input::text(bytes);
            let header = Header::parse(text.as_bytes())?;
            Contents::of(header.arrays().iter().map(|found| found.array.clone()).collect())
        }
        Kind::Raw => {
            let words = words("the file", bytes, u32::from_le_bytes)?;
            Contents::of(vec![Code::new(target.ok_or(ReadError::NeedsTarget)?, words).into()])
        }
    };
    contents.checked(target)
}

/// Treats handlers that were assembled as [`read`] treats those of a file.
pub fn choose(arrays: Vec<Array>, target: Option<Target>) -> Result<Contents, ReadError> {
    Contents::of(arrays).checked(target)
}

/// Reads a whole file, decompressed if need be, up to the limit for its kind.
pub fn decompress<'a>(file: impl Read + 'a) -> io::Result<Vec<u8>> {
    let (mut head, mut stream) = peek(file)?;
    if let Some(compression) = Compression::of(&head) {
        (head, stream) = peek(compression.decoder(BufReader::new(stream))?)?;
    }
    let limit = if head.starts_with(ELFMAG) { elf::size_limit(&head)? } else { limits::FILE_BYTES };
    cwsr_input::read_bounded(stream, limit)
}

/// The start of `stream`, enough for a magic number or an ELF header, and the whole stream again.
fn peek<'a>(mut stream: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut head = Vec::new();
    stream.by_ref().take(SIZEOF_EHDR as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

impl Contents {
    fn of(arrays: Vec<Array>) -> Self {
        Self { arrays, warnings: Vec::new() }
    }

    fn checked(mut self, target: Option<Target>) -> Result<Self, ReadError> {
        if let Some(target) = target {
            self.pick(target)?;
        }
        for array in &self.arrays {
            check_size(&format!("`{}`", array.name()), size_of_val(array.words()))?;
        }
        Ok(self)
    }

    /// Keeps only the handler for `target`.
    fn pick(&mut self, target: Target) -> Result<(), ReadError> {
        let wanted = Family::of(target);
        if let [lone] = &mut self.arrays[..]
            && lone.code().is_none()
        {
            self.warnings.push(format!("taking `{}` as the handler for {wanted}", lone.name()));
            *lone = lone.for_target(target);
        }
        let Some(array) = self.arrays.iter().find(|array| array.family() == Some(wanted)) else {
            let name = |array: &Array| array.family().map_or(array.name(), |f| f.to_string());
            let found = self.arrays.iter().map(name).collect::<Vec<_>>().join(", ");
            return Err(ReadError::NoSuchFamily { wanted, found });
        };
        // A family's name stands for its first chip, which says less than a file's own chip does.
        let array =
            if target == wanted.target() { array.clone() } else { array.for_target(target) };
        let unknown = self.arrays.iter().filter(|array| array.code().is_none());
        let skipped = |array: &Array| format!("skipping `{}`, whose name is unknown", array.name());
        self.warnings.extend(unknown.map(skipped));
        self.arrays = vec![array];
        Ok(())
    }
}

fn check_size(what: &str, bytes: usize) -> Result<(), ReadError> {
    let what = what.to_owned();
    match bytes {
        0 => Err(ReadError::Empty(what)),
        _ if bytes > limits::HANDLER_BYTES => Err(ReadError::TooLarge(what)),
        _ if !bytes.is_multiple_of(size_of::<u32>()) => Err(ReadError::PartialWord { what, bytes }),
        _ => Ok(()),
    }
}

fn words(what: &str, bytes: &[u8], word: fn([u8; 4]) -> u32) -> Result<Vec<u32>, ReadError> {
    check_size(what, bytes.len())?;
    Ok(bytes.as_chunks().0.iter().copied().map(word).collect())
}
