//! The difference between two handlers by instruction, as text and as JSON.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use cwsr_asm::diff::{Diff, Row};
use serde::Serialize;

use crate::cli::terminal::{GOOD, Printable, STRONG};

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 3;
/// SP3 ends an odd number of words with a zero, whose name as an instruction would mislead.
const ZERO_WORD: &str = ".long 0x00000000";
const PADDING: &str = ".long 0x00000000 // padding";
const REMOVED: Style = AnsiColor::Red.on_default();

/// Changes that lie close together.
#[derive(Serialize)]
pub struct Hunk {
    /// The bytes that it covers on each side.
    old: Range<usize>,
    new: Range<usize>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    change: Change,
    old_offset: Option<usize>,
    new_offset: Option<usize>,
    labels: Vec<String>,
    text: String,
    /// Where it stands in the sources of its side.
    source: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    None,
    Removed,
    Added,
}

/// The hunks of `diff`. The two functions tell the source line of a byte offset on each side.
pub fn hunks(
    diff: &Diff,
    old_source: impl Fn(usize) -> Option<String>,
    new_source: impl Fn(usize) -> Option<String>,
) -> Vec<Hunk> {
    let line = |&row: &Row| {
        let (change, old, new) = match row {
            Row::Same { old, new } => (Change::None, Some(old), Some(new)),
            Row::Removed(old) => (Change::Removed, Some(old), None),
            Row::Added(new) => (Change::Added, None, Some(new)),
        };
        let old_offset = old.map(|index| diff.old_listing().lines()[index].offset);
        let new_offset = new.map(|index| diff.new_listing().lines()[index].offset);
        let source = new_offset.map_or_else(|| old_offset.and_then(&old_source), &new_source);
        let line = diff.line(row);
        // Two changed lines may differ only in bits that no operand shows.
        let text = if change == Change::None { &line.text } else { line.source() };
        let is_last = row == diff.rows()[diff.rows().len() - 1];
        let text =
            if is_last && text.starts_with(ZERO_WORD) && line.len == 1 { PADDING } else { text };
        Line {
            change,
            old_offset,
            new_offset,
            labels: line.labels.clone(),
            text: text.to_owned(),
            source,
        }
    };
    let hunks = diff.hunks(CONTEXT).into_iter();
    hunks
        .map(|hunk| Hunk {
            lines: hunk.rows.iter().map(line).collect(),
            old: hunk.old,
            new: hunk.new,
        })
        .collect()
}

/// Prints hunks as a unified diff, with byte offsets in place of line numbers.
///
/// A hunk that only removes lines names the source of the line that they would come before.
pub fn write(out: &mut impl Write, hunks: &[Hunk]) -> io::Result<()> {
    for Hunk { old, new, lines } in hunks {
        let mut from_change = lines.iter().skip_while(|line| line.change == Change::None);
        let place = from_change.find_map(|line| line.source.as_ref());
        let place = place.or_else(|| lines.iter().rev().find_map(|line| line.source.as_ref()));
        let place = place.map(|place| format!(" {}", Printable(place))).unwrap_or_default();
        let (old, new) =
            (format!("{:#x},{}", old.start, old.len()), format!("{:#x},{}", new.start, new.len()));
        writeln!(out, "{STRONG}@@ -{old} +{new} @@{STRONG:#}{place}")?;
        lines.iter().try_for_each(|line| write_line(out, line))?;
    }
    Ok(())
}

fn write_line(out: &mut impl Write, line: &Line) -> io::Result<()> {
    let (sign, style) = match line.change {
        Change::None => (' ', Style::new()),
        Change::Removed => ('-', REMOVED),
        Change::Added => ('+', GOOD),
    };
    for label in &line.labels {
        writeln!(out, " {label}:")?;
    }
    let offset = line.new_offset.or(line.old_offset).unwrap_or_default();
    write!(out, "{style}{sign} {offset:#06x}  {}{style:#}", line.text)?;
    match line.source.as_ref().filter(|_| line.change != Change::None) {
        Some(source) => writeln!(out, "  // {}", Printable(without_folders(source))),
        None => writeln!(out),
    }
}

/// The hunk's heading has the whole path.
fn without_folders(source: &str) -> &str {
    source.rsplit(std::path::is_separator).next().unwrap_or(source)
}
