//! Finds and assembles the user's sources, for every command that takes them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use cwsr_arch::Family;
use cwsr_asm::{Diagnostic, Program, Rebuilt, Source, Syntax};
use cwsr_isa::Target;

use super::diagnostic;
use crate::cli::generate::input;
use crate::cli::{files, terminal};

/// How the kernel's sources are named. Other `.asm` files count only in a folder with none such.
const KERNEL_PREFIX: &str = "cwsr_trap_handler";

fn failure(diagnostic: Diagnostic) -> anyhow::Error {
    anyhow!("{}", diagnostic::render(&diagnostic))
}

/// Prints what was left out, and each warning once however many families share its line.
pub fn print_warnings(rebuilt: &[Program], left_out: &[Diagnostic]) {
    let mut seen = HashSet::new();
    for warning in left_out.iter().chain(rebuilt.iter().flat_map(Program::warnings)) {
        if seen.insert(warning.to_string()) {
            terminal::warning(diagnostic::render(warning));
        }
    }
}

/// Assembles one file, and prints its warnings.
///
/// With no `target`, a listing is for the chip in its heading, and an SP3 source gives a program for
/// each family that it names.
pub fn assemble(
    name: &str,
    text: &str,
    syntax: Syntax,
    target: Option<Target>,
    defines: &[(String, String)],
) -> Result<Vec<Program>> {
    if text.trim().is_empty() {
        bail!("{name} is empty");
    }
    let source = Source::new(name, text, syntax);
    let source = defines.iter().fold(source, |source, (name, value)| source.define(name, value));
    let headings: Vec<_> = text.lines().filter_map(cwsr_blob::listing::target_of_heading).collect();
    if headings.len() > 1 {
        bail!("{name} lists several handlers; disassemble one at a time with --target");
    }
    if let (Some(target), Some(&listed)) = (target, headings.first())
        && Family::of(target) != Family::of(listed)
    {
        terminal::warning(format_args!(
            "{name} was listed for {listed}, but is assembled for {target}"
        ));
    }
    let (programs, left_out) = match target.or(headings.first().copied()) {
        Some(target) => (vec![source.assemble(target).map_err(failure)?], Vec::new()),
        None if syntax == Syntax::Sp3 => {
            let rebuilt = cwsr_asm::rebuild(&[source], None).map_err(failure)?;
            (rebuilt.programs, rebuilt.left_out)
        }
        None => Default::default(),
    };
    if programs.is_empty() {
        bail!("{name} does not say which GPU it is for; give it with --target");
    }
    print_warnings(&programs, &left_out);
    Ok(programs)
}

/// The SP3 sources in a kernel tree, its amdkfd folder or any other folder; perhaps none.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = input::amdkfd_folder(folder);
    let entries = fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries =
        entries.with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut paths: Vec<_> = entries.iter().map(fs::DirEntry::path).collect();
    paths.retain(|path| {
        path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("asm")) && path.is_file()
    });
    let is_kernels = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(KERNEL_PREFIX))
    };
    if paths.iter().any(is_kernels) {
        paths.retain(is_kernels);
    }
    paths.sort();
    Ok(paths)
}

/// Assembles the sources at `paths` for each family that they name, or for `only` that one. It
/// prints nothing.
pub fn rebuild(paths: &[PathBuf], only: Option<Family>) -> Result<Rebuilt> {
    let read = |path: &PathBuf| {
        let name = files::input_name(path.strip_prefix(".").unwrap_or(path));
        Ok(Source::new(&name, &files::read_text(path)?, Syntax::Sp3))
    };
    let sources = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    cwsr_asm::rebuild(&sources, only).map_err(failure)
}
