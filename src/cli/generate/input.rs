//! Turns whatever the user names (a tree, a header, a module, our own files) into handlers.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use cwsr_arch::Family;
use cwsr_asm::{Location, Program};
use cwsr_blob::{Array, Contents, DriverLimits, Identity, Kind, ReadError};
use cwsr_isa::{Code, Target};
use rayon::prelude::*;

use super::sources;
use crate::cli::{files, terminal};

/// The help text of an argument that [`load`] reads.
pub const HELP: &str = "A kernel tree or its amdkfd folder, a header, kfd_device.o, amdgpu.ko \
    (also .zst, .xz or .gz), a .bin, .elf, .o, .rs, .s or .asm file, or - for stdin";
/// The header's name in the amdkfd folder.
pub const HEADER: &str = "cwsr_trap_handler.h";
/// Where that folder is in a kernel tree.
const AMDKFD: &str = "drivers/gpu/drm/amd/amdkfd";

/// One array of an input.
pub struct Handler {
    pub array: Array,
    /// What messages call the file that it came from.
    pub origin: String,
    /// The most bytes that the driver beside it takes, if it came from a tree.
    pub tree_limit: Option<usize>,
    /// The source that assembles to these words, if there is one.
    pub(super) source: Option<Program>,
}

impl Handler {
    pub(super) fn new(array: Array, origin: &str) -> Self {
        Self { array, origin: origin.to_owned(), tree_limit: None, source: None }
    }

    /// The file, line and calls that the instruction at `offset` came from.
    pub fn place(&self, offset: usize) -> Option<Location> {
        self.source.as_ref()?.location(offset)
    }

    /// The code, or `None` if the array's name is unknown. Report such an array; never drop it.
    pub fn code(&self) -> Option<&Code> {
        self.array.code()
    }

    pub fn family(&self) -> Option<Family> {
        self.code().map(|code| Family::of(code.target()))
    }

    /// The family's name, or else the array's. Print it through `Printable`.
    pub fn name(&self) -> String {
        self.family().map_or_else(|| self.array.name(), |family| family.to_string())
    }

    pub fn identity(&self) -> Identity {
        Identity::new(&self.array, self.tree_limit)
    }
}

/// Our own handler for `target`, or for every family.
pub fn ours(target: Option<Target>) -> Result<Vec<Handler>> {
    let wanted = |family: &Family| target.is_none_or(|target| Family::of(target) == *family);
    let families: Vec<_> = Family::all().filter(wanted).collect();
    let generate = |family| {
        let code = cwsr_trap_handler::handler(family)?;
        Ok(Handler::new(code.into(), "cwsr's own handler"))
    };
    families.into_par_iter().map(generate).collect()
}

/// Reads every handler at `path`, or only the one for `target`. There is at least one.
///
/// Of a tree it reads the header, and takes labels and lines from the sources that match it.
pub fn load(path: &Path, target: Option<Target>) -> Result<Vec<Handler>> {
    let mut handlers = load_words(path, target)?;
    if path.is_dir()
        && let Ok(header) = file_of(path)
    {
        sources::attach(path, &header, &mut handlers)?;
    }
    Ok(handlers)
}

/// Like [`load`], but it leaves a tree's sources alone.
pub fn load_words(path: &Path, target: Option<Target>) -> Result<Vec<Handler>> {
    if files::is_standard(path) {
        return load_from(&files::input_name(path), io::stdin(), target);
    }
    if path.is_dir() && file_of(path).is_err() {
        return sources::load_folder(path, target);
    }
    let path = file_of(path)?;
    let name = files::input_name(&path);
    let file = File::open(&path).with_context(|| format!("cannot read {name}"))?;
    let mut handlers = load_from(&name, file, target)?;
    if path.ends_with(HEADER) {
        let limits = limits_beside(&path)?;
        for handler in &mut handlers {
            handler.tree_limit = limits.of(&handler.array.name());
        }
    }
    Ok(handlers)
}

/// Like [`load`], for a command that works on a single handler.
pub fn load_one(path: &Path, target: Option<Target>) -> Result<Code> {
    match &load_words(path, target)?[..] {
        [handler] => handler.code().cloned().with_context(|| {
            let (origin, name) = (&handler.origin, handler.name());
            format!("{origin}: `{name}` is no known family's name; give the GPU with --target")
        }),
        handlers => {
            let names: Vec<_> = handlers.iter().map(Handler::name).collect();
            let (input, names) = (files::input_name(path), names.join(", "));
            bail!("{input} has several handlers; pick one with --target: {names}")
        }
    }
}

/// Like [`load`], for the content of a file that messages call `name`.
pub fn load_from(name: &str, file: impl Read, target: Option<Target>) -> Result<Vec<Handler>> {
    let bytes = cwsr_blob::decompress(file).with_context(|| format!("cannot read {name}"))?;
    let kind = match Kind::of(&bytes) {
        // A few words can look like text by chance.
        Kind::Text if name.ends_with(".bin") => Kind::Raw,
        kind => kind,
    };
    if let Some(handlers) = sources::load_file(name, kind, &bytes, target)? {
        return Ok(handlers);
    }
    handlers_of(name, cwsr_blob::read_as(kind, &bytes, target))
}

/// Prints the warnings of what was `read` from the file `name`.
pub(super) fn handlers_of(name: &str, read: Result<Contents, ReadError>) -> Result<Vec<Handler>> {
    let contents = read.map_err(|error| match error {
        ReadError::NeedsTarget => anyhow!("{name}: {error}; give it with --target"),
        error => anyhow!("{name}: {error}"),
    })?;
    for warning in &contents.warnings {
        terminal::warning(format_args!("{name}: {warning}"));
    }
    Ok(contents.arrays.into_iter().map(|array| Handler::new(array, name)).collect())
}

/// Names each array of no known family, and what becomes of it.
pub fn warn_of_unknown(handlers: &[Handler], outcome: &str) {
    for unknown in handlers.iter().filter(|handler| handler.code().is_none()) {
        let (origin, name) = (&unknown.origin, unknown.name());
        terminal::warning(format_args!("{origin}: `{name}` is no known family's name; {outcome}"));
    }
}

/// The file that `path` stands for: itself, or the header of a kernel tree or an amdkfd folder.
pub fn file_of(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let header = amdkfd_folder(path).join(HEADER);
    if !header.is_file() {
        bail!("{} has no {HEADER}, neither in itself nor in {AMDKFD}", path.display());
    }
    Ok(header)
}

/// The amdkfd folder of a kernel tree or of any folder on the way to it; else `folder` itself.
pub fn amdkfd_folder(folder: &Path) -> PathBuf {
    let steps: Vec<_> = Path::new(AMDKFD).iter().collect();
    let below = (0..steps.len()).map(|skipped| folder.join(PathBuf::from_iter(&steps[skipped..])));
    below.into_iter().find(|found| found.is_dir()).unwrap_or_else(|| folder.to_owned())
}

/// The size limits of the driver whose header is at `header`; none if its files are not there.
pub fn limits_beside(header: &Path) -> Result<DriverLimits> {
    let header = header.canonicalize().unwrap_or_else(|_| header.to_owned());
    let paths = DriverLimits::FILES.map(|name| header.with_file_name(name));
    let texts = paths.iter().filter(|path| path.is_file()).map(|path| files::read_text(path));
    Ok(DriverLimits::parse(&texts.collect::<Result<Vec<_>>>()?.join("\n")))
}
