//! Assembly as a handler input: a source file, a folder of them, or the sources beside a header.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cwsr_arch::Family;
use cwsr_asm::{Program, Syntax};
use cwsr_blob::listing::{self, Section};
use cwsr_blob::{Array, Header, Kind};
use cwsr_isa::{Code, Target};

use super::input::{HEADER, Handler, handlers_of};
use crate::cli::assemble::sources::{assemble, files_in, print_warnings, rebuild};
use crate::cli::{files, terminal};

/// Assembles the file `name`, if it is assembly.
pub fn load_file(
    name: &str,
    kind: Kind,
    bytes: &[u8],
    target: Option<Target>,
) -> Result<Option<Vec<Handler>>> {
    let named = Syntax::of_path(Path::new(name));
    if !(kind == Kind::Text || kind == Kind::Header && named.is_some()) {
        return Ok(None);
    }
    let text = cwsr_input::text(bytes);
    let sections = listing::sections(&text).context(name.to_owned())?;
    let assembled = if !sections.is_empty() {
        sections.iter().map(|section| assemble_section(name, section)).collect::<Result<_>>()?
    } else if named == Some(Syntax::Llvm) {
        with_arrays(assemble(name, &text, Syntax::Llvm, target, &[])?)
    } else if named == Some(Syntax::Sp3) || opens_shader(&text) {
        // The kernel's sources are written for the first chip of each family.
        let first_chip = target.map(|target| Family::of(target).target());
        with_arrays(assemble(name, &text, Syntax::Sp3, first_chip, &[])?)
    } else {
        return Ok(None);
    };
    choose(name, assembled, target).map(Some)
}

fn opens_shader(text: &str) -> bool {
    text.lines().any(|line| line.split_whitespace().take(2).eq(["shader", "main"]))
}

fn assemble_section(name: &str, section: &Section) -> Result<(Array, Program)> {
    // The words of an unknown GPU are listed as data, which every chip assembles alike.
    let target = section.target.or(Target::all().next());
    let program = assemble(name, &section.text, Syntax::Llvm, target, &[])?.remove(0);
    Ok((section.array(program.code()), program))
}

/// Assembles the sources of a folder that has no header.
pub fn load_folder(folder: &Path, target: Option<Target>) -> Result<Vec<Handler>> {
    let (name, paths) = (files::input_name(folder), files_in(folder)?);
    if paths.is_empty() {
        bail!("{name} has no {HEADER} and no .asm files, so it is no kernel tree or amdkfd folder");
    }
    let rebuilt = rebuild(&paths, target.map(Family::of))?;
    print_warnings(&rebuilt.programs, &rebuilt.left_out);
    if rebuilt.programs.is_empty() {
        let family = target.map_or("any family", |target| Family::of(target).name());
        bail!("no source in {name} builds a handler for {family}");
    }
    choose(&name, with_arrays(rebuilt.programs), target)
}

fn with_arrays(programs: Vec<Program>) -> Vec<(Array, Program)> {
    programs.into_iter().map(|program| (program.code().clone().into(), program)).collect()
}

fn choose(
    name: &str,
    assembled: Vec<(Array, Program)>,
    target: Option<Target>,
) -> Result<Vec<Handler>> {
    let (arrays, programs): (Vec<_>, Vec<_>) = assembled.into_iter().unzip();
    let mut handlers = handlers_of(name, cwsr_blob::choose(arrays, target))?;
    for handler in &mut handlers {
        handler.source = program_for(&programs, handler).cloned();
    }
    Ok(handlers)
}

fn program_for<'a>(programs: &'a [Program], handler: &Handler) -> Option<&'a Program> {
    programs.iter().find(|program| Some(Family::of(program.code().target())) == handler.family())
}

/// Gives each of a `header`'s handlers the labels and lines of its source in `tree`, if that
/// assembles to the same words. Otherwise it warns: the header is what ships.
pub fn attach(tree: &Path, header: &Path, handlers: &mut [Handler]) -> Result<()> {
    let only = if let [only] = handlers { only.family() } else { None };
    let programs = match rebuild(&files_in(tree)?, only) {
        Ok(rebuilt) => rebuilt.programs,
        Err(error) => {
            terminal::warning(format_args!("using the header without its sources: {error:#}"));
            return Ok(());
        }
    };
    let generated = generated_families(header);
    let mut drifted = Vec::new();
    for handler in handlers {
        let Some((program, code)) = program_for(&programs, handler).zip(handler.code()) else {
            continue;
        };
        if program.code().words() == code.words() {
            let labels = program.code().labels().to_vec();
            handler.array = Code::clone(code).with_labels(labels).into();
            handler.source = Some(program.clone());
        } else if !generated.contains(&Family::of(code.target())) {
            drifted.push(handler.name());
        }
    }
    if !drifted.is_empty() {
        terminal::warning(format_args!(
            "{}: the sources do not match the header for {}; using the header, with no source \
             lines. `cwsr rebuild --check` shows the difference",
            tree.display(),
            drifted.join(", ")
        ));
    }
    Ok(())
}

/// The families whose arrays are marked as not coming from the sources.
fn generated_families(header: &Path) -> Vec<Family> {
    let text = files::read_text(header).unwrap_or_default();
    let Ok(header) = Header::parse(text.as_bytes()) else { return Vec::new() };
    Family::all().filter(|&family| header.array(family).is_some_and(|a| a.is_generated())).collect()
}
