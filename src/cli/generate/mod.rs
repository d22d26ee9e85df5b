//! Commands that build, convert and list handlers.

pub mod input;
pub mod output;
mod pack;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Pack(pack::Args),
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Pack(args) => pack::run(&args),
        }
    }
}
