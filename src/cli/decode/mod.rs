//! Commands for save areas and cores.

mod hex;
mod inspect;
mod shape;
mod size;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Inspect(Box<inspect::Args>),
    Size(size::Args),
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Inspect(args) => args.run(),
            Self::Size(args) => args.run(),
        }
    }
}

/// Reads an argument in decimal, or in hex after `0x`.
fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let value = cwsr_dump::parse_number(text).ok_or("not a decimal number, nor hex after 0x")?;
    value.try_into().map_err(|_| "too large".into())
}
