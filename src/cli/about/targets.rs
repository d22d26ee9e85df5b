//! `cwsr targets`

use std::io::Write;

use anyhow::Result;
use cwsr_arch::{Family, Spec};
use cwsr_isa::Target;
use serde::Serialize;

use crate::cli::terminal::{self, STRONG};

const ASSEMBLER: &str = "llvm-mc 22";
const DEBUGGER: &str = "rocm-dbgapi";

/// List the GPU families, and what each job on them is checked against
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr targets
  cwsr targets --target gfx90a --json")]
pub struct Args {
    /// List only the family of this chip or name
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    families: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    family: &'static str,
    chips: &'static [&'static str],
    products: &'static str,
    size_limit: usize,
    witnesses: Witnesses,
}

/// What outside this project each job is checked against, if anything.
#[derive(Serialize)]
struct Witnesses {
    generate: Option<String>,
    verify: Option<String>,
    assemble: Option<String>,
    inspect: Option<String>,
}

impl Row {
    fn of(family: Family) -> Self {
        let spec = Spec::of(family);
        let releases = cwsr_blob::releases_with(family);
        let swapped = |newest| format!("records swapped with AMD's handler of Linux {newest}");
        let shipped = |_| format!("AMD's handlers of Linux {}", releases.join(", "));
        Self {
            family: spec.name,
            chips: spec.chips,
            products: spec.products,
            size_limit: spec.size_limit,
            witnesses: Witnesses {
                generate: releases.last().map(swapped),
                verify: releases.last().map(shipped),
                assemble: Some(assembler(family)),
                inspect: spec.area.witnessed.then(|| DEBUGGER.to_owned()),
            },
        }
    }

    fn print(&self, out: &mut impl Write) -> Result<()> {
        let Witnesses { generate, verify, assemble, inspect } = &self.witnesses;
        writeln!(out, "{STRONG}{}{STRONG:#}: {}", self.family, self.products)?;
        writeln!(out, "  chips     {}", self.chips.join(" "))?;
        writeln!(out, "  limit     {} bytes", self.size_limit)?;
        let jobs = [
            ("generate", generate),
            ("verify", verify),
            ("assemble", assemble),
            ("inspect", inspect),
        ];
        for (job, witness) in jobs {
            writeln!(out, "  {job:10}{}", witness.as_deref().unwrap_or("no outside witness"))?;
        }
        Ok(())
    }
}

fn assembler(family: Family) -> String {
    let unknown = family.targets().filter(|&chip| cwsr_isa::llvm_target(chip) != chip);
    match &unknown.map(Target::name).collect::<Vec<_>>()[..] {
        [] => ASSEMBLER.to_owned(),
        unknown => format!("{ASSEMBLER}, which lacks {}", unknown.join(", ")),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let chosen = |family: &Family| args.target.is_none_or(|chip| Family::of(chip) == *family);
    let report = Report { families: Family::all().filter(chosen).map(Row::of).collect() };
    if args.json {
        return terminal::print_json(&report);
    }
    let mut out = terminal::stdout();
    for row in &report.families {
        row.print(&mut out)?;
        writeln!(out)?;
    }
    writeln!(out, "Each job names what it is checked against. None is checked on hardware.")?;
    Ok(out.flush()?)
}
