//! `cwsr rebuild`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use cwsr_arch::Family;
use cwsr_asm::Program;
use cwsr_asm::diff::Diff;
use cwsr_blob::{Array, Header, Identity, Mark, Provenance};
use cwsr_isa::Target;
use serde::Serialize;

use super::{listing_diff, sources};
use crate::cli::generate::input;
use crate::cli::generate::output::Output;
use crate::cli::generate::report;
use crate::cli::terminal::{self, Printable};
use crate::cli::{Outcome, files};

/// Assemble the kernel's handler sources into the arrays that it ships
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(["output", "check", "into"]).required(true))]
#[command(mut_arg("output", |output| output.required(false)))]
#[command(after_help = "Examples:
  cwsr rebuild ~/linux --check
  cwsr rebuild ~/linux --into
  cwsr rebuild ~/linux --target gfx90a -o aldebaran.elf")]
pub struct Args {
    /// A kernel tree, its amdkfd folder, or a folder with only the .asm files
    folder: PathBuf,
    /// Rebuild only the handler for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// Compare with the tree's header, and exit 1 if they have drifted apart
    #[arg(long, conflicts_with_all = ["format", "host"])]
    check: bool,
    /// Rewrite the arrays in the tree's header, and nothing else in it
    #[arg(long, conflicts_with_all = ["format", "host"])]
    into: bool,
    /// Also check or rewrite the arrays that `cwsr build --into` put there
    #[arg(long, conflicts_with = "output")]
    force: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    report: report::Options,
}

/// How an array of the header stands to its source.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Same,
    Drifted,
    Rewritten,
    Generated,
    NotInHeader,
    NoSource,
}

#[derive(Serialize)]
struct Entry {
    /// The rebuilt array, or the header's if there is no source.
    #[serde(flatten)]
    identity: Identity,
    status: Status,
    removed: usize,
    added: usize,
    hunks: Vec<listing_diff::Hunk>,
}

#[derive(Serialize)]
struct Report {
    header: String,
    arrays: Vec<Entry>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let has_header = args.check || args.into;
    if !has_header {
        args.output.format()?;
        args.report.check(args.output.is_stdout())?;
    }
    let (paths, folder) = (sources::files_in(&args.folder)?, args.folder.display());
    if paths.is_empty() {
        bail!("{folder} has no .asm files, neither in itself nor in an amdkfd folder");
    }
    let family = args.target.map(Family::of);
    let rebuilt = sources::rebuild(&paths, family)?;
    sources::print_warnings(&rebuilt.programs, &rebuilt.left_out);
    if rebuilt.programs.is_empty() {
        bail!("no source in {folder} is for {}", family.map_or("a known family", Family::name));
    }
    let action = if has_header { compare } else { write };
    Ok(action(args, &rebuilt.programs)?.max(Outcome::problem_if(!rebuilt.left_out.is_empty())))
}

fn write(args: &Args, programs: &[Program]) -> Result<Outcome> {
    let arrays: Vec<Array> = programs.iter().map(|program| program.code().clone().into()).collect();
    args.output.write(&arrays, Provenance::Assembled)?;
    let limits = input::limits_beside(&input::amdkfd_folder(&args.folder).join(input::HEADER))?;
    let identities: Vec<_> =
        arrays.iter().map(|array| Identity::new(array, limits.of(&array.name()))).collect();
    let printed = if args.output.is_stdout() { Ok(()) } else { args.report.print(&identities) };
    Outcome::problem_if(warn_of_oversize(identities.iter())).after(printed)
}

/// Returns whether any array is larger than the driver takes.
fn warn_of_oversize<'a>(identities: impl Iterator<Item = &'a Identity>) -> bool {
    let oversize = identities
        .filter_map(|identity| Some((identity, identity.headroom.filter(|&room| room < 0)?)));
    let warn = |(identity, room): (&Identity, i64)| {
        terminal::warning(format_args!(
            "{} is {} bytes larger than the driver takes",
            identity.name, -room
        ));
    };
    oversize.map(warn).count() > 0
}

/// `--check` and `--into`.
fn compare(args: &Args, programs: &[Program]) -> Result<Outcome> {
    let path = input::file_of(&args.folder).context("there is no header to compare with")?;
    let text = files::read(&path, files::TEXT_LIMIT)?;
    let header = Header::parse(&text).map_err(|error| anyhow!("{}: {error}", path.display()))?;
    let limits = input::limits_beside(&path)?;
    let identity = |array: &Array| Identity::new(array, limits.of(&array.name()));
    let mut arrays: Vec<_> =
        programs.iter().map(|program| entry(args, &header, program, identity)).collect();
    if args.into {
        let is_taken = |entry: &Entry| matches!(entry.status, Status::Same | Status::Rewritten);
        let taken = programs.iter().zip(&arrays).filter(|(_, entry)| is_taken(entry));
        let codes: Vec<_> = taken.map(|(program, _)| program.code().clone()).collect();
        let spliced = header.splice(&codes, Mark::FromSource);
        if spliced != text {
            files::write(&path, &spliced)?;
        }
    }
    let is_oversize = warn_of_oversize(arrays.iter().map(|entry| &entry.identity));
    for shipped in header.arrays().iter().filter(|_| args.target.is_none()) {
        if arrays.iter().all(|entry| entry.identity.name != shipped.array.name()) {
            let status = if shipped.is_generated() { Status::Generated } else { Status::NoSource };
            arrays.push(Entry {
                identity: identity(&shipped.array),
                status,
                removed: 0,
                added: 0,
                hunks: Vec::new(),
            });
        }
    }
    let is_problem = |entry: &Entry| match entry.status {
        Status::Drifted | Status::NotInHeader => true,
        Status::NoSource => args.check,
        Status::Same | Status::Rewritten | Status::Generated => false,
    };
    let outcome = Outcome::problem_if(is_oversize || arrays.iter().any(is_problem));
    let report = Report { header: path.display().to_string(), arrays };
    outcome.after(if args.report.json { terminal::print_json(&report) } else { print(&report) })
}

fn entry(
    args: &Args,
    header: &Header,
    program: &Program,
    identity: impl Fn(&Array) -> Identity,
) -> Entry {
    let code = program.code();
    let shipped = header.array(Family::of(code.target()));
    let unchanged = |status| Entry {
        identity: identity(&code.clone().into()),
        status,
        removed: 0,
        added: 0,
        hunks: Vec::new(),
    };
    let old =
        match shipped.and_then(|shipped| Some((shipped.array.code()?, shipped.is_generated()))) {
            None => return unchanged(Status::NotInHeader),
            Some((_, true)) if !args.force => return unchanged(Status::Generated),
            Some((old, _)) if old.words() == code.words() => return unchanged(Status::Same),
            Some((old, _)) => old,
        };
    let diff = Diff::new(old, code);
    let (removed, added) = diff.counts();
    let hunks =
        listing_diff::hunks(&diff, |_| None, |offset| Some(program.location(offset)?.to_string()));
    Entry {
        removed,
        added,
        hunks,
        ..unchanged(if args.into { Status::Rewritten } else { Status::Drifted })
    }
}

fn print(report: &Report) -> Result<()> {
    let mut out = terminal::stdout();
    for Entry { identity, status, removed, added, hunks } in &report.arrays {
        let (name, size) = (Printable(identity.family.unwrap_or(&identity.name)), identity.size);
        let changes = format!("instructions: -{removed} +{added}");
        match status {
            Status::Same => writeln!(out, "{name}: {size} bytes, as in the header")?,
            Status::Rewritten => writeln!(out, "{name}: {size} bytes, rewritten ({changes})")?,
            Status::Drifted => {
                writeln!(
                    out,
                    "{name}: the header (-) has drifted from the source (+) ({changes})"
                )?;
                listing_diff::write(&mut out, hunks)?;
            }
            Status::Generated => {
                out.flush()?;
                terminal::note(format_args!(
                    "{name} is skipped: it is marked as generated; --force includes it"
                ));
            }
            Status::NotInHeader => writeln!(out, "{name}: the header has no {}", identity.name)?,
            Status::NoSource => writeln!(out, "{name}: in the header, but no source builds it")?,
        }
    }
    Ok(out.flush()?)
}
