//! `cwsr build`

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;
use cwsr_arch::Family;
use cwsr_blob::{Array, Identity, Provenance};
use cwsr_isa::{Code, Target};
use rayon::prelude::*;
use serde::Serialize;

use super::output::Output;
use super::{input, install, report};
use crate::cli::{Outcome, files, terminal};

/// Generate our trap handler, verify it in a model, and write it
#[derive(clap::Args)]
#[command(group(ArgGroup::new("families").required(true)))]
#[command(mut_arg("output", |output| output.required(false).required_unless_present("into")))]
#[command(after_help = "Examples:
  cwsr build --target gfx1030 -o handler.elf
  cwsr build --all -o cwsr_trap_handler.h
  cwsr build --all --into ~/linux")]
pub struct Args {
    /// Build the handler for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target, group = "families")]
    target: Option<Target>,
    /// Build the handlers of all families
    #[arg(long, group = "families")]
    all: bool,
    /// Replace the arrays that the header of this kernel tree or amdkfd folder already has
    #[arg(long, value_name = "TREE", conflicts_with_all = ["output", "format", "host"])]
    into: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    report: report::Options,
}

/// What was written, and what was not.
#[derive(Default, Serialize)]
pub struct Built {
    pub arrays: Vec<Identity>,
    pub refused: Vec<Refusal>,
}

#[derive(Serialize)]
pub struct Refusal {
    family: &'static str,
    reason: String,
    details: Vec<String>,
}

impl Refusal {
    pub fn new(code: &Code, reason: String, details: Vec<String>) -> Self {
        Self { family: Family::of(code.target()).name(), reason, details }
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.report.check(args.output.is_stdout())?;
    let built = match &args.into {
        Some(tree) => install::run(tree, args.target)?,
        None => write(&args.output, args.target)?,
    };
    for Refusal { family, reason, details } in &built.refused {
        let details: String = details.iter().map(|detail| format!("\n  {detail}")).collect();
        terminal::error(format_args!("refusing {family}: {reason}{details}"));
    }
    let printed = match args.report.json {
        true => terminal::print_json(&built),
        false if args.output.is_stdout() => Ok(()),
        false => args.report.print(&built.arrays),
    };
    if !built.arrays.is_empty() {
        terminal::note("verified in a model only; this handler has not run on a GPU");
    }
    Outcome::problem_if(!built.refused.is_empty()).after(printed)
}

fn write(output: &Output, target: Option<Target>) -> Result<Built> {
    output.format()?;
    let codes = generate(target)?;
    let arrays: Vec<Array> = codes.iter().cloned().map(Array::from).collect();
    // Encoding comes first so that a format that cannot hold the arrays is refused at once.
    let bytes = output.encode(&arrays, Provenance::Generated)?;
    let refused: Vec<_> = codes.par_iter().filter_map(|code| verify(code).err()).collect();
    if !refused.is_empty() {
        return Ok(Built { refused, ..Built::default() });
    }
    files::write(output.path()?, &bytes)?;
    Ok(Built { arrays: arrays.iter().map(|array| Identity::new(array, None)).collect(), refused })
}

/// Our handler for `target`, as code for that very chip, or those of all families.
pub fn generate(target: Option<Target>) -> Result<Vec<Code>> {
    let arrays = input::ours(target)?.into_iter().map(|handler| handler.array).collect();
    let chosen = cwsr_blob::choose(arrays, target)?.arrays;
    Ok(chosen.iter().filter_map(Array::code).cloned().collect())
}

pub fn verify(code: &Code) -> Result<(), Refusal> {
    let report = cwsr_verify::verify(code);
    if report.passed() {
        return Ok(());
    }
    let failures = report.findings().iter().filter(|finding| finding.fails());
    let details = failures.map(ToString::to_string).collect();
    Err(Refusal::new(code, "it fails verification".to_owned(), details))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handler_that_only_ends_the_wave_is_refused() {
        const S_ENDPGM: u32 = 0xbf81_0000;
        let code = Code::new("gfx1030".parse().unwrap(), vec![S_ENDPGM; 2]);
        let refusal = verify(&code).unwrap_err();
        assert_eq!((refusal.family, &*refusal.reason), ("gfx10", "it fails verification"));
        assert!(!refusal.details.is_empty());
    }
}
