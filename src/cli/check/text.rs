//! Verdicts as text.

use std::io::{self, Write};

use anstyle::Style;
use cwsr_verify::Severity;

use super::verdict::{Entry, TraceStep, Verdict};
use crate::cli::terminal::{BAD, DOUBTFUL, GOOD, Printable, STRONG, count};

/// How many failures of one check are shown in full. One fault in an unrolled run has dozens.
const SHOWN_IN_FULL: usize = 4;
/// How many offsets one line lists.
const LISTED_OFFSETS: usize = 6;

pub fn print_verdict(out: &mut impl Write, verdict: &Verdict, verbose: bool) -> io::Result<()> {
    let name = Printable(verdict.name());
    writeln!(out, "{STRONG}{name}{STRONG:#}: {}", verdict.identity)?;
    let mut entries: Vec<_> = verdict.findings.iter().collect();
    entries.sort_by_key(|entry| !entry.fails());
    let mut shown: Vec<&Entry> = Vec::new();
    for alike in entries.chunk_by(|a, b| (a.check, label(a)) == (b.check, label(b))) {
        let mut room = match alike[0] {
            _ if verbose => alike.len(),
            first if first.fails() => SHOWN_IN_FULL,
            _ => 0,
        };
        let mut listed = Vec::new();
        for &entry in alike {
            // One bad store can lose several kinds of state, and its code is shown once.
            let is_repeat =
                entry.fails() && shown.iter().any(|other| is_at_same_place(entry, other));
            if is_repeat && entry.trace.is_none() {
                print_in_brief(out, label(entry), &[entry])?;
            } else if room > 0 || entry.trace.is_some() {
                print_in_full(out, verdict.name(), entry)?;
                room = room.saturating_sub(1);
                shown.push(entry);
            } else {
                listed.push(entry);
            }
        }
        // What both handlers have is only counted, so that what changed stands out.
        if !alike[0].known {
            print_in_brief(out, label(alike[0]), &listed)?;
        }
    }
    let mended: Vec<_> =
        verdict.mended.iter().filter(|entry| verbose || entry.is_fault()).collect();
    for alike in mended.chunk_by(|a, b| (a.check, &a.scenario) == (b.check, &b.scenario)) {
        print_in_brief(out, (GOOD, "mended"), alike)?;
        if let Some(scenario) = &alike[0].scenario {
            writeln!(out, "    scenario: {scenario}")?;
        }
    }
    print_tally(out, verdict)
}

fn is_at_same_place(a: &Entry, b: &Entry) -> bool {
    a.scenario.is_some() && (a.offset, &a.scenario) == (b.offset, &b.scenario)
}

fn label(entry: &Entry) -> (Style, &'static str) {
    match entry.severity {
        _ if entry.waived => (Style::new(), "waived"),
        _ if entry.known => (Style::new(), "known"),
        Severity::Advice => (DOUBTFUL, "advice"),
        Severity::Unchecked => (BAD, "unchecked"),
        _ => (BAD, "error"),
    }
}

fn print_in_full(out: &mut impl Write, name: &str, entry: &Entry) -> io::Result<()> {
    let (style, label) = label(entry);
    writeln!(out, "  {style}{label}[{}]{style:#}: {}", entry.check, Printable(&entry.message))?;
    if let Some(offset) = entry.offset {
        let source = entry.source.as_ref().map(|source| format!(", {}", Printable(source)));
        writeln!(out, "    at {} {offset:#x}{}", Printable(name), source.unwrap_or_default())?;
    }
    for instruction in &entry.instructions {
        let (style, mark) = if Some(instruction.offset) == entry.offset {
            (STRONG, '>')
        } else {
            (Style::new(), ' ')
        };
        writeln!(
            out,
            "    {style}{mark} {:#06x}  {}{style:#}",
            instruction.offset, instruction.text
        )?;
    }
    if let Some(scenario) = &entry.scenario {
        writeln!(out, "    scenario: {scenario}")?;
    }
    if let Some(reason) = &entry.waiver_reason {
        writeln!(out, "    reason: {}", Printable(reason))?;
    }
    entry.trace.as_ref().map_or(Ok(()), |steps| print_trace(out, steps, entry.offset))
}

/// One line for findings of one check: the first one's message, and where they are.
fn print_in_brief(
    out: &mut impl Write,
    (style, label): (Style, &str),
    entries: &[&Entry],
) -> io::Result<()> {
    let Some(first) = entries.first() else { return Ok(()) };
    write!(out, "  {style}{label}[{}]{style:#}: {}", first.check, Printable(&first.message))?;
    let offsets: Vec<_> = entries.iter().filter_map(|entry| entry.offset).collect();
    if !offsets.is_empty() {
        write!(out, " (at {})", list(&offsets))?;
    }
    match &first.waiver_reason {
        Some(reason) => writeln!(out, "; reason: {}", Printable(reason)),
        None => writeln!(out),
    }
}

fn list(offsets: &[usize]) -> String {
    let listed: Vec<_> =
        offsets.iter().take(LISTED_OFFSETS).map(|offset| format!("{offset:#x}")).collect();
    match offsets.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

fn print_trace(
    out: &mut impl Write,
    steps: &[TraceStep],
    at_fault: Option<usize>,
) -> io::Result<()> {
    for phase in steps.chunk_by(|a, b| a.step.restoring == b.step.restoring) {
        writeln!(
            out,
            "    trace of the {}:",
            if phase[0].step.restoring { "restore" } else { "trap" }
        )?;
        for TraceStep { step, text } in phase {
            let mark = if Some(step.offset) == at_fault { '>' } else { ' ' };
            let line = format!(
                "{mark} wave {} {:#06x}  {text:<52} {}",
                step.wave,
                step.offset,
                step.effects.join(" ")
            );
            writeln!(out, "    {}", line.trim_end())?;
        }
    }
    Ok(())
}

fn print_tally(out: &mut impl Write, verdict: &Verdict) -> io::Result<()> {
    // Advice that is old or gone is no news, and one cause can give dozens of it.
    let tally = |wanted: &str| {
        let labelled = verdict.findings.iter().filter(|entry| label(entry).1 == wanted);
        labelled.filter(|entry| entry.is_fault() || !entry.known).count()
    };
    let error = if verdict.compared { "new error" } else { "error" };
    let mut parts = vec![count(tally("error"), error)];
    let others = ["unchecked", "advice", "known", "waived"].map(|label| (tally(label), label));
    let mended = verdict.mended.iter().filter(|entry| entry.is_fault()).count();
    let others = others.into_iter().chain([(mended, "mended")]);
    parts.extend(
        others.filter(|&(count, _)| count > 0).map(|(count, label)| format!("{count} {label}")),
    );

    let (style, word) = match verdict.passed {
        true => (GOOD, "passed"),
        false if tally("error") == 0 => (BAD, "not checked, which is no pass"),
        false => (BAD, "FAILED"),
    };
    write!(
        out,
        "  {style}{word}{style:#}: {} in {}",
        parts.join(", "),
        count(verdict.scenarios, "scenario")
    )?;
    match verdict.unexercised.first() {
        Some(first) if verdict.passed => {
            let instructions = count(verdict.unexercised.len(), "instruction");
            writeln!(out, "; {instructions} never ran, the first at {first:#x}")
        }
        _ => writeln!(out),
    }
}

pub fn print_total(out: &mut impl Write, verdicts: &[Verdict]) -> io::Result<()> {
    let failed: Vec<_> = verdicts.iter().filter(|verdict| !verdict.passed).collect();
    let handlers = count(verdicts.len(), "handler");
    let Some(example) =
        failed.iter().flat_map(|verdict| &verdict.findings).find(|entry| entry.fails())
    else {
        return writeln!(out, "{GOOD}{handlers} passed{GOOD:#}, in a model and not on a GPU.");
    };
    let names: Vec<_> = failed.iter().map(|verdict| verdict.name()).collect();
    writeln!(
        out,
        "{BAD}{} of {handlers} did not pass{BAD:#}: {}.",
        failed.len(),
        Printable(names.join(", "))
    )?;
    writeln!(
        out,
        "Findings are made in a model. `cwsr explain {}` says more, and --trace replays one.",
        example.check
    )
}
