//! `cwsr disasm`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cwsr_asm::Location;
use cwsr_blob::{Identity, listing};
use cwsr_isa::{Code, Line, Target};
use serde::Serialize;

use super::input::{self, Handler};
use crate::cli::terminal::Printable;
use crate::cli::{Outcome, files};

/// The column of the comments that `--offsets` adds, not counting the indent.
const COMMENT_COLUMN: usize = 56;

/// List a handler's instructions, in a form that assembles to the same words
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cwsr disasm ~/linux --target gfx90a --offsets
  cwsr disasm handler.bin --target gfx1030 -o handler.s

To make `git log -p` show instructions for the driver's header:
  echo 'cwsr_trap_handler.h diff=cwsr' >> .git/info/attributes
  git config diff.cwsr.textconv 'cwsr disasm'")]
pub struct Args {
    #[arg(help = input::HELP)]
    input: PathBuf,
    /// List only the handler for this chip or family
    #[arg(short, long, value_parser = cwsr_arch::parse_target)]
    target: Option<Target>,
    /// The file to write, or - for stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add each instruction's offset and words as a comment
    #[arg(long, conflicts_with = "json")]
    offsets: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let handlers = input::load(&args.input, args.target)?;
    input::warn_of_unknown(&handlers, "its words are not decoded");
    files::write_with(&args.output, |out| {
        if args.json {
            let report = Report { arrays: handlers.iter().map(Disassembly::of).collect() };
            serde_json::to_writer_pretty(&mut *out, &report)?;
            return Ok(writeln!(out)?);
        }
        for (index, handler) in handlers.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            print(out, handler, args.offsets)?;
        }
        Ok(())
    })?;
    Ok(Outcome::AllWell)
}

fn print(out: &mut dyn Write, handler: &Handler, offsets: bool) -> io::Result<()> {
    let Some(code) = handler.code() else {
        return write!(out, "{}", listing::unknown_section(&handler.array));
    };
    writeln!(out, "{}", listing::heading(code))?;
    if offsets {
        writeln!(out, "// {}", handler.identity())?;
    }
    let listing = listing::steady(code);
    for line in listing.lines() {
        for label in &line.labels {
            writeln!(out, "{label}:")?;
        }
        let mut remarks = Vec::new();
        if offsets {
            remarks.push(format!("{:#06x}: {}", line.offset, words_of(code, line).join(" ")));
        }
        remarks.extend(handler.place(line.offset).map(without_folder));
        match Printable(remarks.join("  ")) {
            _ if remarks.is_empty() => writeln!(out, "    {}", line.source())?,
            remarks => writeln!(out, "    {:COMMENT_COLUMN$} // {remarks}", line.source())?,
        }
    }
    listing.end_labels().iter().try_for_each(|label| writeln!(out, "{label}:"))
}

/// The folder would be the same on every line.
fn without_folder(mut place: Location) -> String {
    if let Some(name) = Path::new(&place.file).file_name() {
        place.file = name.to_string_lossy().into_owned();
    }
    place.to_string()
}

fn words_of(code: &Code, line: &Line) -> Vec<String> {
    let words = &code.words()[line.offset / size_of::<u32>()..][..line.len];
    words.iter().map(|word| format!("{word:08x}")).collect()
}

#[derive(Serialize)]
struct Report {
    arrays: Vec<Disassembly>,
}

#[derive(Serialize)]
struct Disassembly {
    #[serde(flatten)]
    identity: Identity,
    target: Option<&'static str>,
    instructions: Option<Vec<Instruction>>,
}

#[derive(Serialize)]
struct Instruction {
    offset: usize,
    words: Vec<String>,
    labels: Vec<String>,
    text: String,
    branch_to: Option<usize>,
    source: Option<String>,
}

impl Disassembly {
    fn of(handler: &Handler) -> Self {
        let instructions = handler.code().map(|code| {
            let instruction = |line: &Line| Instruction {
                offset: line.offset,
                words: words_of(code, line),
                labels: line.labels.clone(),
                text: line.text.clone(),
                branch_to: line.branch_to,
                source: handler.place(line.offset).map(|place| place.to_string()),
            };
            listing::steady(code).lines().iter().map(instruction).collect()
        });
        let target = handler.code().map(|code| code.target().name());
        Self { identity: handler.identity(), target, instructions }
    }
}
