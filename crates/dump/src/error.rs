//! What stops a dump from being read, and what only spoils a part of it.

use std::{fmt, io};

/// Why nothing could be decoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {file}")]
    Io {
        /// The file.
        file: String,
        /// What the system said.
        source: io::Error,
    },
    /// A file should be a core and is not.
    #[error("{file} is not a 64-bit ELF core file")]
    NotACore {
        /// The file.
        file: String,
    },
    /// An input is not what the job needs.
    #[error("{input}: {why}")]
    Unsuitable {
        /// The file, folder or target.
        input: String,
        /// What is wrong with it.
        why: String,
    },
}

impl Error {
    pub(crate) fn unsuitable(input: impl fmt::Display, why: impl fmt::Display) -> Self {
        Self::Unsuitable { input: input.to_string(), why: why.to_string() }
    }
}

/// A part of a dump that is missing or cannot be right. The rest of the dump is still decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The file that has, or should have, the part.
    pub file: String,
    /// Where in the (decompressed) file, unless the file never had a place for it.
    pub offset: Option<u64>,
    /// What is wrong, and what is lost by it.
    pub message: String,
}

impl Damage {
    pub(crate) fn new(file: &str, offset: Option<u64>, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), offset, message: message.into() }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "{}: offset {offset:#x}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}
