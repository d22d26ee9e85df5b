//! The arguments that say where handlers are written, and in which format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use cwsr_blob::{Array, Format, Host, Provenance, WriteError};

use crate::cli::files;

#[derive(clap::Args)]
pub struct Output {
    /// The file to write, or - for stdout
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Option<PathBuf>,
    /// The format [default: from the suffix of FILE]
    #[arg(long, ignore_case = true)]
    format: Option<Suffix>,
    /// The processor that a .o file is for [default: this machine's]
    #[arg(long, ignore_case = true)]
    host: Option<HostName>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Suffix {
    /// The raw words of one handler
    Bin,
    /// C arrays, as the driver includes them
    H,
    /// An AMDGPU ELF file with one handler
    Elf,
    /// An object for the host's linker
    O,
    /// Rust constants
    Rs,
    /// A listing of one handler, for llvm-mc or `cwsr asm`
    S,
}

#[derive(Clone, Copy, ValueEnum)]
enum HostName {
    #[value(name = "x86-64", aliases = ["x86_64", "amd64"])]
    X86_64,
    #[value(alias = "arm64")]
    Aarch64,
}

impl Output {
    /// The file to write. It is required, unless a command says otherwise.
    pub fn path(&self) -> Result<&Path> {
        self.output.as_deref().context("give the file to write with --output")
    }

    pub fn is_stdout(&self) -> bool {
        self.output.as_deref().is_some_and(files::is_standard)
    }

    /// The chosen format. Ask early, so that a wrong suffix is refused before any slow work.
    pub fn format(&self) -> Result<Format> {
        let path = self.path()?;
        let of_path = || Suffix::from_str(path.extension()?.to_str()?, true).ok();
        let Some(suffix) = self.format.or_else(of_path) else {
            let name = if files::is_standard(path) { Path::new("stdout") } else { path };
            bail!(
                "cannot tell the format for {}: use the suffix .bin, .h, .elf, .o, .rs or .s, \
                 or give --format",
                name.display()
            );
        };
        if self.host.is_some() && suffix != Suffix::O {
            bail!("--host applies only to a .o file");
        }
        Ok(match suffix {
            Suffix::Bin => Format::Raw,
            Suffix::H => Format::Header,
            Suffix::Elf => Format::Elf,
            Suffix::O => Format::Object(self.host()),
            Suffix::Rs => Format::Rust,
            Suffix::S => Format::Listing,
        })
    }

    fn host(&self) -> Host {
        match self.host {
            Some(HostName::Aarch64) => Host::Aarch64,
            None if cfg!(target_arch = "aarch64") => Host::Aarch64,
            Some(HostName::X86_64) | None => Host::X86_64,
        }
    }

    /// The content of the file.
    pub fn encode(&self, arrays: &[Array], provenance: Provenance) -> Result<Vec<u8>> {
        let path = self.path()?.display();
        cwsr_blob::write(arrays, self.format()?, provenance).map_err(|error| match error {
            WriteError::HoldsOne(_) => anyhow!(
                "cannot write {path}: {error}; pick one with --target, or write a .h, .o or .rs file"
            ),
            WriteError::UnknownFamily(_) => {
                anyhow!("cannot write {path}: {error}; give the GPU with --target")
            }
            error => anyhow!("cannot write {path}: {error}"),
        })
    }

    /// Writes the file, whole or not at all.
    pub fn write(&self, arrays: &[Array], provenance: Provenance) -> Result<()> {
        files::write(self.path()?, &self.encode(arrays, provenance)?)
    }
}
