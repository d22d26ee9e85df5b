//! Commands that check and compare handlers.

mod against;
mod cost;
mod diff;
mod explain;
mod layout;
mod picture;
mod text;
mod verdict;
mod verify;
mod waivers;

use std::path::Path;

use anyhow::Result;
use cwsr_isa::Target;

use super::Outcome;
use super::generate::input::{self, Handler};

#[derive(clap::Subcommand)]
pub enum Command {
    Verify(verify::Args),
    Diff(diff::Args),
    Layout(layout::Args),
    Explain(explain::Args),
}

impl Command {
    pub(super) fn run(self) -> Result<Outcome> {
        match self {
            Self::Verify(args) => verify::run(&args),
            Self::Diff(args) => diff::run(&args),
            Self::Layout(args) => layout::run(&args),
            Self::Explain(args) => explain::run(&args),
        }
    }
}

/// The handlers at `path`, or our own if there is none.
fn load_or_ours(path: Option<&Path>, target: Option<Target>) -> Result<Vec<Handler>> {
    path.map_or_else(|| input::ours(target), |path| input::load(path, target))
}
