//! Commands that assemble handlers from source.

mod asm;
mod diagnostic;
pub mod listing_diff;
mod rebuild;
pub mod sources;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Asm(asm::Args),
    Rebuild(rebuild::Args),
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Asm(args) => asm::run(&args),
            Self::Rebuild(args) => rebuild::run(&args),
        }
    }
}
