//! `cwsr verify`

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use cwsr_isa::Target;
use cwsr_verify::Check;
use rayon::prelude::*;
use serde::Serialize;

use super::against::Old;
use super::verdict::{Extras, Verdict};
use super::waivers::WaiverArgs;
use super::{cost, text};
use crate::cli::generate::input;
use crate::cli::{Outcome, terminal};

/// Check handlers in a model of the hardware
///
/// Runs each handler on a few hundred scenarios (save and restore over many wave shapes, and every
/// cause of a trap) and looks for pipeline hazards. Errors, and what could not be checked, give
/// exit code 1; advice does not. With no INPUT, it checks cwsr's own handlers.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr verify /lib/modules/$(uname -r)/kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko.zst
  cwsr verify ~/linux --against HEAD~1
  cwsr verify handler.bin --target gfx90a --trace")]
pub struct Args {
    #[arg(help = input::HELP)]
    input: Option<PathBuf>,
    /// Check only the handler for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// Fail only on what is worse than in OLD: any handler input, a baseline, or a git revision of INPUT
    #[arg(long, value_name = "OLD")]
    against: Option<OsString>,
    #[command(flatten)]
    waivers: WaiverArgs,
    /// Replay, step by step, the scenario of each handler's first failure, or of its first finding of CHECK
    #[arg(long, value_name = "CHECK", require_equals = true)]
    trace: Option<Option<Check>>,
    /// Count the instructions and waits of a save and a restore
    #[arg(long)]
    cost: bool,
    /// Show every finding in full: also advice, and what is known or waived
    #[arg(short, long)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    passed: bool,
    handlers: Vec<Verdict>,
    unused_waivers: Vec<String>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let waivers = args.waivers.load()?;
    let handlers = super::load_or_ours(args.input.as_deref(), args.target)?;
    let old = args
        .against
        .as_ref()
        .map(|old| Old::load(old, args.input.as_deref(), &handlers, args.target));
    let old = old.transpose()?;

    let extras = Extras { trace: args.trace, cost: args.cost };
    let judge = |handler| Verdict::new(handler, old.as_ref(), &waivers, extras);
    let mut verdicts: Vec<_> = handlers.par_iter().map(judge).collect();
    for verdict in verdicts.iter().filter(|verdict| old.is_some() && !verdict.compared) {
        let name = verdict.name();
        terminal::note(format_args!("{name} has no old handler, so all its errors count"));
    }
    // One handler by itself says nothing of the others; a header that has lost an array does.
    if let Some(old) = old.as_ref().filter(|_| handlers.len() > 1) {
        verdicts.extend(old.removed(&handlers).map(|code| Verdict::of_removed(code, &waivers)));
    }

    let report = Report {
        passed: verdicts.iter().all(|verdict| verdict.passed),
        unused_waivers: waivers.unused().collect(),
        handlers: verdicts,
    };
    for waiver in &report.unused_waivers {
        terminal::warning(format_args!("the waiver `{waiver}` matches nothing"));
    }
    let outcome = Outcome::problem_if(!report.passed);
    outcome.after(if args.json { terminal::print_json(&report) } else { print(&report, args) })
}

fn print(report: &Report, args: &Args) -> Result<()> {
    let mut out = terminal::stdout();
    for verdict in &report.handlers {
        text::print_verdict(&mut out, verdict, args.verbose)?;
        writeln!(out)?;
    }
    if args.cost {
        cost::print_table(&mut out, &report.handlers)?;
        writeln!(out)?;
    }
    text::print_total(&mut out, &report.handlers)?;
    Ok(out.flush()?)
}
