//! `cwsr asm`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use cwsr_asm::Syntax;
use cwsr_blob::{Array, Identity, Provenance};
use cwsr_isa::Target;

use super::sources;
use crate::cli::generate::output::Output;
use crate::cli::generate::report;
use crate::cli::{Outcome, files};

/// Assemble a source in LLVM's syntax or in SP3
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr asm patched.s --target gfx90a -o handler.bin
  cwsr asm cwsr_trap_handler_gfx10.asm -D ASIC_FAMILY=CHIP_NAVI10 -o nv1x.elf")]
pub struct Args {
    /// A .s file in LLVM's syntax, an .asm file in SP3, or - for stdin
    input: PathBuf,
    /// The chip or family [default: what the source says]
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// Define a macro for SP3, or a symbol for LLVM's syntax; the value is 1 if left out
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = definition)]
    defines: Vec<(String, String)>,
    /// The language [default: from the suffix of INPUT; llvm for stdin]
    #[arg(long, ignore_case = true)]
    syntax: Option<SyntaxName>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    report: report::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum SyntaxName {
    Llvm,
    Sp3,
}

fn definition(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_plain || !name.starts_with(|c: char| !c.is_ascii_digit()) {
        return Err("the name must be a C identifier".into());
    }
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.output.format()?;
    args.report.check(args.output.is_stdout())?;
    let name = files::input_name(&args.input);
    let syntax = match args.syntax {
        Some(SyntaxName::Llvm) => Syntax::Llvm,
        Some(SyntaxName::Sp3) => Syntax::Sp3,
        None if files::is_standard(&args.input) => Syntax::Llvm,
        None => Syntax::of_path(&args.input).with_context(|| {
            format!("cannot tell the syntax of {name}: use the suffix .s or .asm, or give --syntax")
        })?,
    };
    let text = files::read_text(&args.input)?;
    let programs = sources::assemble(&name, &text, syntax, args.target, &args.defines)?;
    if programs.iter().any(|program| program.code().words().is_empty()) {
        bail!("{name} has no instructions");
    }
    let arrays: Vec<Array> = programs.iter().map(|program| program.code().clone().into()).collect();
    args.output.write(&arrays, Provenance::Assembled)?;
    if !args.output.is_stdout() {
        args.report
            .print(&arrays.iter().map(|array| Identity::new(array, None)).collect::<Vec<_>>())?;
    }
    Ok(Outcome::AllWell)
}
