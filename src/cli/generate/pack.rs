//! `cwsr pack`

use std::path::PathBuf;

use anyhow::Result;
use cwsr_blob::Provenance;
use cwsr_isa::Target;

use super::input::{self, Handler};
use super::output::Output;
use super::report;
use crate::cli::Outcome;

/// Convert handlers from one file format to another
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr pack amdgpu.ko.zst --target gfx90a -o handler.bin
  cwsr pack ~/linux -o handlers.o")]
pub struct Args {
    #[arg(help = input::HELP)]
    input: PathBuf,
    /// Take only the handler for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    report: report::Options,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.output.format()?;
    args.report.check(args.output.is_stdout())?;
    let handlers = input::load_words(&args.input, args.target)?;
    let arrays: Vec<_> = handlers.iter().map(|handler| handler.array.clone()).collect();
    args.output.write(&arrays, Provenance::Converted)?;
    input::warn_of_unknown(&handlers, "it is copied as it is");
    if !args.output.is_stdout() {
        args.report.print(&handlers.iter().map(Handler::identity).collect::<Vec<_>>())?;
    }
    Ok(Outcome::AllWell)
}
