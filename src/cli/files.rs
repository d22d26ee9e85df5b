//! Reading and writing the user's files. `-` is stdin or stdout.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// The largest text file that a command reads.
pub const TEXT_LIMIT: u64 = 16 << 20;

/// Whether `path` stands for stdin or stdout.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Reads a whole input of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let bytes = if is_standard(path) {
        cwsr_input::read_bounded(io::stdin(), limit)
    } else {
        File::open(path).and_then(|file| cwsr_input::read_bounded(file, limit))
    };
    bytes.with_context(|| format!("cannot read {}", input_name(path)))
}

/// Reads a whole text input.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(cwsr_input::text(&read(path, TEXT_LIMIT)?).into_owned())
}

/// Writes `bytes` to `path`, whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| Ok(out.write_all(bytes)?))
}

/// Writes what `fill` produces to `path`, whole or not at all.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let written = if is_standard(path) {
        stream(io::stdout().lock(), fill)
    } else if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        // A device or a pipe cannot be replaced by a rename.
        File::create(path).map_err(Into::into).and_then(|file| stream(file, fill))
    } else {
        replace(path, fill)
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn stream(sink: impl Write, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(sink);
    fill(&mut out)?;
    Ok(out.flush()?)
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // Resolve a link, so that the rename replaces its target and not the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().context("it is not a file name")?;
    // `File::create_new` gives the usual permissions; tempfile's own would be 0600.
    let file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    stream(file.as_file(), fill)?;
    file.persist(&path).map_err(|failed| failed.error)?;
    Ok(())
}
