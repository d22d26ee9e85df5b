//! Commands that build, convert and list handlers.

mod build;
mod disasm;
pub mod input;
mod install;
pub mod output;
mod pack;
pub mod report;
mod sources;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Build(build::Args),
    Pack(pack::Args),
    Disasm(disasm::Args),
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Build(args) => build::run(&args),
            Self::Pack(args) => pack::run(&args),
            Self::Disasm(args) => disasm::run(&args),
        }
    }
}
