//! What a command says about the arrays that it wrote.

use std::io::{self, Write};

use anyhow::{Result, bail};
use cwsr_blob::Identity;
use serde::Serialize;

use crate::cli::terminal::{self, Printable};

#[derive(clap::Args)]
pub struct Options {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    arrays: &'a [Identity],
}

impl Options {
    /// Refuses a report that would share stdout with the file.
    pub fn check(&self, file_is_stdout: bool) -> Result<()> {
        if self.json && file_is_stdout {
            bail!("--json and --output - cannot both have stdout");
        }
        Ok(())
    }

    pub fn print(&self, arrays: &[Identity]) -> Result<()> {
        if self.json {
            return terminal::print_json(&Report { arrays });
        }
        Ok(print_lines(arrays)?)
    }
}

pub fn print_lines(arrays: &[Identity]) -> io::Result<()> {
    let mut out = terminal::stdout();
    for identity in arrays {
        writeln!(out, "{}: {identity}", Printable(identity.family.unwrap_or(&identity.name)))?;
    }
    out.flush()
}
