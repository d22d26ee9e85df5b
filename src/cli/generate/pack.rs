//! `cwsr pack`

use std::path::PathBuf;

use anyhow::Result;
use cwsr_blob::Provenance;
use cwsr_isa::Target;

use super::input;
use super::output::Output;
use crate::cli::{Outcome, terminal};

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
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.output.format()?;
    let handlers = input::load(&args.input, args.target)?;
    let arrays: Vec<_> = handlers.iter().map(|handler| handler.array.clone()).collect();
    args.output.write(&arrays, Provenance::Converted)?;
    for unknown in handlers.iter().filter(|handler| handler.code().is_none()) {
        let (origin, name) = (&unknown.origin, unknown.name());
        terminal::warning(format_args!("{origin}: `{name}` is no known family's name; copied it"));
    }
    Ok(Outcome::AllWell)
}
