//! Commands that build, convert and list handlers.

mod disasm;
pub mod input;
pub mod output;
mod pack;
mod report;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Pack(pack::Args),
    Disasm(disasm::Args),
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Pack(args) => pack::run(&args),
            Self::Disasm(args) => disasm::run(&args),
        }
    }
}
