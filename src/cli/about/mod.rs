//! Commands that describe the tool itself.

mod generated;
mod targets;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Targets(targets::Args),
    Completions(generated::Completions),
    Man(generated::Man),
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Targets(args) => targets::run(&args)?,
            Self::Completions(args) => args.run()?,
            Self::Man(args) => args.run()?,
        }
        Ok(Outcome::AllWell)
    }
}
