//! `cwsr diff`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use cwsr_asm::diff::Diff;
use cwsr_blob::Identity;
use cwsr_isa::{Code, Target};
use rayon::prelude::*;
use serde::Serialize;

use super::cost::COUNTS;
use super::verdict::Spending;
use crate::cli::Outcome;
use crate::cli::assemble::listing_diff::{self, Hunk};
use crate::cli::generate::input::{self, Handler};
use crate::cli::terminal::{self, Printable, STRONG};

/// Show how handlers changed, by instruction, and what that does to size, layout and cost
///
/// Branches are shown with labels, so code that only moved is no change. A difference is not a
/// problem, so the exit code is 0; `cwsr verify NEW --against OLD` judges it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr diff linux-6.12 linux-7.3 --target gfx90a
  cwsr diff amdgpu.ko.zst ~/linux --summary")]
pub struct Args {
    #[arg(help = input::HELP)]
    old: PathBuf,
    /// The same, for the new handlers
    new: PathBuf,
    /// Compare only the handlers for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// Leave out the instructions
    #[arg(long)]
    summary: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    handlers: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    /// The family's name, or else the array's.
    name: String,
    old: Option<Identity>,
    new: Option<Identity>,
    /// `None` unless both sides have a handler of a known family, and the two differ.
    changes: Option<Changes>,
}

#[derive(Serialize)]
struct Changes {
    removed: usize,
    added: usize,
    hunks: Vec<Hunk>,
    /// What moved or went, in words.
    layout: Vec<String>,
    old_cost: Spending,
    new_cost: Spending,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let (old, new) = (input::load(&args.old, args.target)?, input::load(&args.new, args.target)?);
    let named = |side: &[Handler], name: &str| side.iter().any(|handler| handler.name() == name);
    // One handler by itself is compared with its like, and says nothing of the others.
    let names = match (&old[..], &new[..]) {
        ([only], others) | (others, [only]) if named(others, &only.name()) => vec![only.name()],
        _ => {
            let gone = old.iter().map(Handler::name).filter(|name| !named(&new, name));
            new.iter().map(Handler::name).chain(gone).collect()
        }
    };
    let change = |name: String| {
        let [old, new] =
            [&old, &new].map(|side| side.iter().find(|handler| handler.name() == name));
        let changes = old.zip(new).and_then(|(old, new)| Changes::between(old, new, args.summary));
        Change { name, old: old.map(Handler::identity), new: new.map(Handler::identity), changes }
    };
    let report = Report { handlers: names.into_par_iter().map(change).collect() };
    Outcome::AllWell.after(if args.json { terminal::print_json(&report) } else { print(&report) })
}

impl Changes {
    fn between(old: &Handler, new: &Handler, summary: bool) -> Option<Self> {
        let (old_code, new_code) =
            old.code().zip(new.code()).filter(|(old, new)| old.words() != new.words())?;
        let diff = Diff::new(old_code, new_code);
        let (removed, added) = diff.counts();
        let place = |handler: &Handler, offset| handler.place(offset).map(|at| at.to_string());
        let hunks =
            || listing_diff::hunks(&diff, |offset| place(old, offset), |offset| place(new, offset));
        Some(Self {
            removed,
            added,
            hunks: if summary { Vec::new() } else { hunks() },
            layout: layout_changes(old_code, new_code),
            old_cost: Spending::of(old_code),
            new_cost: Spending::of(new_code),
        })
    }

    /// Each count that changed, with its old and new values in the shapes where it did.
    fn cost_changes(&self) -> Vec<String> {
        let (old, new) = (&self.old_cost.workloads, &self.new_cost.workloads);
        if old.len() != new.len() || new.is_empty() {
            return vec![
                "not comparable, since a handler does not get through a save and a restore".into(),
            ];
        }
        let changes = COUNTS.into_iter().filter_map(|(heading, count)| {
            let changed = old.iter().zip(new).filter(|(old, new)| count(old) != count(new));
            let changed: Vec<_> = changed
                .map(|(old, new)| format!("{} {} -> {}", new.workload, count(old), count(new)))
                .collect();
            let heading = heading.to_lowercase().replace(':', "").replace("lds", "LDS");
            (!changed.is_empty()).then(|| format!("{heading}: {}", changed.join(", ")))
        });
        changes.collect()
    }
}

fn layout_changes(old: &Code, new: &Code) -> Vec<String> {
    match cwsr_verify::layouts(old) {
        Ok(layouts) => cwsr_verify::layout_changes(new, &layouts)
            .iter()
            .map(|f| f.message().to_owned())
            .collect(),
        Err(error) => vec![format!("not comparable, since in the old one {error}")],
    }
}

fn print(report: &Report) -> Result<()> {
    let mut out = terminal::stdout();
    for Change { name, changes, .. } in &report.handlers {
        if let Some(Changes { hunks, .. }) =
            changes.as_ref().filter(|changes| !changes.hunks.is_empty())
        {
            let name = Printable(name);
            writeln!(out, "{STRONG}--- old {name}{STRONG:#}\n{STRONG}+++ new {name}{STRONG:#}")?;
            listing_diff::write(&mut out, hunks)?;
            writeln!(out)?;
        }
    }
    report.handlers.iter().try_for_each(|change| print_summary(&mut out, change))?;
    Ok(out.flush()?)
}

fn print_summary(out: &mut impl Write, change: &Change) -> std::io::Result<()> {
    write!(out, "{STRONG}{}{STRONG:#}: ", Printable(&change.name))?;
    let (old, new) = match (&change.old, &change.new) {
        (Some(old), Some(new)) if old.sha256 != new.sha256 => (old.size, new.size),
        (Some(_), Some(_)) => return writeln!(out, "identical"),
        (None, Some(new)) => return writeln!(out, "added, {} bytes", new.size),
        (_, None) => return writeln!(out, "removed"),
    };
    let Some(changes) = &change.changes else {
        return writeln!(
            out,
            "changed, {old} -> {new} bytes; no known family's name, so not decoded"
        );
    };
    writeln!(
        out,
        "{} added, {} removed",
        terminal::count(changes.added, "instruction"),
        changes.removed
    )?;
    writeln!(out, "  size: {old} -> {new} bytes ({:+})", new as i64 - old as i64)?;
    for (topic, lines) in [("layout", &changes.layout), ("cost", &changes.cost_changes())] {
        if lines.is_empty() {
            writeln!(out, "  {topic}: the same")?;
        }
        lines.iter().try_for_each(|line| writeln!(out, "  {topic}: {line}"))?;
    }
    Ok(())
}
