//! `cwsr layout`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use cwsr_arch::{Family, Shape, Spec};
use cwsr_isa::{Code, Target};
use cwsr_verify::{Baseline, Layout, LayoutError};
use serde::Serialize;

use super::picture;
use crate::cli::generate::input::{self, Handler};
use crate::cli::shape::ShapeArgs;
use crate::cli::terminal::{self, BAD, STRONG};
use crate::cli::{Outcome, files};

/// Small, with some of everything that the family has.
const USUAL: Shape =
    Shape { lanes: 32, vgprs: 16, acc_vgprs: 8, shared_vgprs: 0, sgprs: 32, lds_bytes: 1024 };

/// Show where a handler puts each piece of a wave's state, or store that as a baseline
///
/// The layout is observed: the handler saves a wave whose values are all distinct, and each is
/// looked for in the record. With no INPUT, it shows cwsr's own handlers.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr layout --target gfx90a --vgprs 20 --acc-vgprs 12
  cwsr layout ~/linux -o baseline.json
  cwsr layout --target gfx1030 -o record.svg")]
pub struct Args {
    #[arg(help = input::HELP)]
    input: Option<PathBuf>,
    /// Only the handler for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// Write a baseline (.json) for `verify --against`, or a picture (.svg); - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The kind of file to write, if its suffix does not say
    #[arg(long, requires = "output", ignore_case = true)]
    format: Option<Format>,
    /// Print JSON
    #[arg(long, conflicts_with = "output")]
    json: bool,
    #[command(flatten)]
    shape: ShapeArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A baseline, with a small shape and the largest for each wave size
    Json,
    /// A picture of the save area and the record, to scale
    Svg,
}

#[derive(Serialize)]
struct Report {
    handlers: Vec<Observed>,
}

#[derive(Serialize)]
struct Observed {
    family: &'static str,
    layouts: Vec<Layout>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let format = args
        .output
        .as_deref()
        .map(|path| args.format.map_or_else(|| format_of(path), Ok))
        .transpose()?;
    let handlers = super::load_or_ours(args.input.as_deref(), args.target)?;
    input::warn_of_unknown(&handlers, "its layout is not known");
    let codes: Vec<_> = handlers.iter().filter_map(Handler::code).collect();
    let mut report = Report { handlers: Vec::new() };
    for code in &codes {
        let family = Family::of(code.target());
        match observe(code, &shapes(args, family)?) {
            Ok(layouts) => report.handlers.push(Observed { family: family.name(), layouts }),
            Err(error) => terminal::error(format_args!("{family}: {error}")),
        }
    }
    let is_whole =
        |observed: &Observed| observed.layouts.iter().all(|layout| layout.missing.is_empty());
    let all_observed = report.handlers.len() == handlers.len();
    let outcome = Outcome::problem_if(!all_observed || !report.handlers.iter().all(is_whole));
    outcome.after(match args.output.as_deref().zip(format) {
        Some(_) if report.handlers.len() < codes.len().max(1) => Ok(()),
        Some((path, format)) => write(path, format, &codes, &report, args),
        None if args.json => terminal::print_json(&report),
        None => print(&report),
    })
}

fn format_of(path: &Path) -> Result<Format> {
    let suffix = path.extension().unwrap_or_default().to_string_lossy();
    let format = if files::is_standard(path) {
        Some(Format::Json)
    } else {
        Format::from_str(&suffix, true).ok()
    };
    format.with_context(|| {
        format!("{} ends in neither .json nor .svg; give --format", path.display())
    })
}

/// The shape that the flags give; with none, the usual one in each wave size.
fn shapes(args: &Args, family: Family) -> Result<Vec<Shape>> {
    if args.shape.any() {
        return Ok(vec![args.shape.resolve(family, USUAL)?]);
    }
    let allocation = &Spec::of(family).allocation;
    let usual = |&lanes| Shape { lanes, shared_vgprs: if lanes == 64 { 8 } else { 0 }, ..USUAL };
    Ok(allocation.lanes.iter().map(|lanes| allocation.fit(usual(lanes))).collect())
}

fn observe(code: &Code, shapes: &[Shape]) -> Result<Vec<Layout>, LayoutError> {
    shapes.iter().map(|&shape| cwsr_verify::layout(code, shape)).collect()
}

fn write(path: &Path, format: Format, codes: &[&Code], report: &Report, args: &Args) -> Result<()> {
    for Observed { family, layouts } in &report.handlers {
        if let Some(layout) = layouts.iter().find(|layout| !layout.missing.is_empty()) {
            terminal::warning(format_args!(
                "{family}: not in the record: {}",
                layout.missing.join(", ")
            ));
        }
    }
    let text = match (format, codes) {
        (Format::Json, _) if args.shape.any() => {
            bail!("a baseline has shapes of its own; leave out the shape flags")
        }
        (Format::Json, _) => Baseline::observe(codes.iter().copied())?.to_json(),
        (Format::Svg, [code]) => {
            picture::draw(Family::of(code.target()), &report.handlers[0].layouts[0])
        }
        (Format::Svg, _) => bail!("a picture shows one handler; pick it with --target"),
    };
    files::write(path, text.as_bytes())
}

fn print(report: &Report) -> Result<()> {
    let mut out = terminal::stdout();
    let layouts = report
        .handlers
        .iter()
        .flat_map(|observed| observed.layouts.iter().map(|layout| (observed.family, layout)));
    for (index, (family, layout)) in layouts.enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        writeln!(
            out,
            "{STRONG}{family}{STRONG:#}: {}; the first wave's record has {} bytes",
            layout.shape, layout.bytes
        )?;
        writeln!(out, "   offset   bytes  state")?;
        for span in &layout.slots {
            writeln!(
                out,
                "  {:#07x} {:7}  {}",
                span.offset,
                span.count * span.stride,
                span.name()
            )?;
        }
        if !layout.missing.is_empty() {
            writeln!(out, "  {BAD}not in the record{BAD:#}: {}", layout.missing.join(", "))?;
        }
    }
    Ok(out.flush()?)
}
