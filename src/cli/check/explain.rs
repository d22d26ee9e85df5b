//! `cwsr explain`

use std::io::Write;

use anyhow::Result;
use cwsr_verify::Check;
use serde::Serialize;

use crate::cli::Outcome;
use crate::cli::terminal::{self, STRONG};

const WIDTH: usize = 96;

/// Say what a check of `verify` is about, or list the checks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr explain
  cwsr explain missing-wait")]
pub struct Args {
    /// The check, as a finding names it
    check: Option<Check>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    checks: Vec<Explanation>,
}

#[derive(Serialize)]
struct Explanation {
    name: &'static str,
    summary: &'static str,
    explanation: &'static str,
    remedy: &'static str,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let chosen = Check::all().filter(|&check| args.check.is_none_or(|only| only == check));
    let explain = |check: Check| Explanation {
        name: check.name(),
        summary: check.summary(),
        explanation: check.explanation(),
        remedy: check.remedy(),
    };
    let report = Report { checks: chosen.map(explain).collect() };
    if args.json {
        terminal::print_json(&report)?;
        return Ok(Outcome::AllWell);
    }
    let mut out = terminal::stdout();
    let width = report.checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    for Explanation { name, summary, explanation, remedy } in report.checks {
        writeln!(out, "{STRONG}{name:<width$}{STRONG:#}  {summary}")?;
        if args.check.is_some() {
            writeln!(out, "\n{}", textwrap::fill(&format!("On hardware: {explanation}"), WIDTH))?;
            writeln!(out, "\n{}", textwrap::fill(&format!("To mend it: {remedy}"), WIDTH))?;
        }
    }
    out.flush()?;
    Ok(Outcome::AllWell)
}
