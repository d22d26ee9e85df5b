//! The one screen that says what went wrong and where.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use cwsr_dump::code::Frame;
use cwsr_dump::report::{self, Group, State, Subject};

use super::phrases::{self, count, joined};
use super::{Report, devices};
use crate::cli::terminal::{BAD, DOUBTFUL, Printable, STRONG};

/// What fits on a screen: groups in full, groups of one line, and the lines of a listing.
const FULL_GROUPS: usize = 3;
const BRIEF_GROUPS: usize = 6;
const INSTRUCTIONS_BEFORE: usize = 2;
const INSTRUCTIONS_BEFORE_NEAR: usize = 4;
const INSTRUCTIONS_AFTER: usize = 1;
const INLINED_FRAMES: usize = 4;
const NAMED_PROCESSES: usize = 3;
const LINE_WIDTH: usize = 100;

pub fn print(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    headline(out, report)?;
    let groups = report::groups(report.chosen);
    let notable = groups.iter().take_while(|group| group.state != State::Running).count();
    let in_full = match notable {
        _ if report.show.all || groups.len() <= FULL_GROUPS => groups.len(),
        0 => FULL_GROUPS - 1,
        _ => notable.min(FULL_GROUPS),
    };
    let (full, rest) = groups.split_at(in_full);
    for group in full {
        print_group(out, report, group)?;
    }
    print_rest(out, rest)?;
    devices::print(out, report)
}

/// How many waves there are, and how many of them faulted.
pub fn headline(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let processes = &report.job.processes;
    let name = match &processes[..] {
        [only] => Printable(joined(only.memory.file_names(), " + ")).to_string(),
        _ => count(processes.len(), "process"),
    };
    let targets = processes.iter().flat_map(|process| process.targets()).flatten();
    let targets = joined(targets.collect::<BTreeSet<_>>(), ", ");
    let (total, chosen) = (report.total_waves(), report.chosen.len());
    let states = || report.chosen.iter().map(|subject| State::of(subject.wave));
    let faults = states().filter(|state| state.is_fault()).count();
    let flagged = states().filter(|state| matches!(state, State::Flagged(_))).count();

    write!(out, "{STRONG}{name}{STRONG:#}: {}", count(total, "wave"))?;
    if !targets.is_empty() {
        write!(out, " on {targets}")?;
    }
    if chosen != total {
        write!(out, ", {chosen} chosen")?;
    }
    match faults {
        0 if chosen == 0 && (total != 0 || report.job.damage().next().is_some()) => writeln!(out)?,
        0 if flagged != 0 => {
            writeln!(out, "; none is stopped for a fault, but {flagged} flagged one")?
        }
        0 if chosen == total => writeln!(out, "; no wave shows a fault")?,
        0 => writeln!(out, "; no chosen wave shows a fault")?,
        _ => writeln!(out, "; {BAD}{faults} faulted{BAD:#}")?,
    }
    caveats(out, report)
}

fn caveats(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let damage = report.job.damage().count();
    if damage != 0 {
        let warnings = count(damage, "warning");
        writeln!(
            out,
            "{DOUBTFUL}The dump is incomplete or damaged{DOUBTFUL:#} ({warnings}), so waves may be missing."
        )?;
    }
    if report.job.processes.iter().any(|process| process.redacted) {
        writeln!(out, "This core is redacted: its general registers, LDS and arguments are zero.")?;
    }
    let could_have_ids = |own: &&Subject| own.wave.spec().area.ttmps.is_some();
    if report.chosen.iter().filter(could_have_ids).any(|own| own.wave.launch.is_none()) {
        writeln!(
            out,
            "Workgroups and dispatches are unknown for some waves; HSA_ENABLE_DEBUG=1 records them."
        )?;
    }
    Ok(())
}

fn print_group(out: &mut dyn Write, report: &Report, group: &Group) -> io::Result<()> {
    let sample = &group.sample;
    write!(out, "\n{}: {}", heading(sample), count(group.waves, "wave"))?;
    if report.has_ranks() {
        let names = group.ranks.iter().map(|&rank| Printable(report.programs[rank].process.name()));
        match (group.ranks.len(), phrases::some_of(names, NAMED_PROCESSES)) {
            (1, name) => write!(out, " in {name}")?,
            (ranks, names) => write!(out, " in {ranks} processes ({names})")?,
        }
    }
    writeln!(out)?;
    place(out, report, sample)?;
    let lead = if group.waves == 1 { "wave" } else { "for example wave" };
    writeln!(out, "  {lead} {}: {}", sample.number, phrases::identity(sample, report.has_ranks()))
}

/// What introduces one wave's registers.
pub fn wave(out: &mut dyn Write, report: &Report, subject: &Subject) -> io::Result<()> {
    writeln!(out, "\n{STRONG}Wave {}{STRONG:#}: {}", subject.number, heading(subject))?;
    writeln!(out, "  {}", phrases::identity(subject, report.has_ranks()))?;
    writeln!(out, "  {}", subject.wave.shape)?;
    place(out, report, subject)
}

fn heading(subject: &Subject) -> String {
    let state = State::of(subject.wave);
    let style = match state {
        _ if state.is_fault() => BAD,
        State::Stopped(_) | State::Flagged(_) => DOUBTFUL,
        State::Halted | State::Running => STRONG,
    };
    let kernel = phrases::kernel(subject, phrases::full_name);
    let kernel = kernel.map_or(String::new(), |kernel| format!(" in {kernel}"));
    format!("{style}{}{style:#}{kernel}", phrases::state(state))
}

/// The source lines and instructions of a wave's site.
fn place(out: &mut dyn Write, report: &Report, subject: &Subject) -> io::Result<()> {
    let (wave, position) = (subject.wave, phrases::position(subject));
    print_frames(out, report, subject.site().map_or(&[], |place| &place.frames))?;
    let is_near = !wave.trapped && State::of(wave) != State::Running && wave.flagged.is_imprecise();
    let pc = format!("{:#x}", wave.pc);
    let mut line = match wave.trapped {
        true => format!("s_trap at {position}, just before pc {pc}"),
        false if position == pc => format!("pc {pc}"),
        false => format!("pc {pc} = {position}"),
    };
    if is_near {
        line += " (only near the culprit, which ran a little earlier)";
    }
    writeln!(out, "  {line}")?;
    let before = if is_near { INSTRUCTIONS_BEFORE_NEAR } else { INSTRUCTIONS_BEFORE };
    for instruction in subject.program.listing(wave, before, INSTRUCTIONS_AFTER) {
        let (address, text) = (instruction.address, instruction.text);
        match address == wave.site() {
            true => writeln!(out, "  {STRONG}=> {address:#x}  {text}{STRONG:#}")?,
            false => writeln!(out, "     {address:#x}  {text}")?,
        }
    }
    Ok(())
}

fn print_frames(out: &mut dyn Write, report: &Report, frames: &[Frame]) -> io::Result<()> {
    let most = if report.show.all { usize::MAX } else { INLINED_FRAMES };
    // The innermost frames tell what went wrong, and the outermost where in the user's own code.
    let skipped = most / 2..frames.len().saturating_sub(most / 2);
    for (depth, frame) in frames.iter().enumerate() {
        let Some(source) = phrases::source(frame) else { continue };
        if skipped.len() > 1 && skipped.contains(&depth) {
            if depth == skipped.start {
                writeln!(out, "  ... {} more inlined calls", skipped.len())?;
            }
            continue;
        }
        let lead = if depth == 0 { "at" } else { "inlined at" };
        let function = frame.function.as_ref().map(phrases::short_name);
        let function = function.map_or(String::new(), |name| format!(" in {name}"));
        write!(out, "  {lead} {STRONG}{source}{STRONG:#}{function}")?;
        let text = frame.file.as_ref().zip(frame.line);
        match text.and_then(|(file, line)| report.search.source_line(Path::new(file), line)) {
            Some(text) => writeln!(out, ":  {}", phrases::shortened(&text, LINE_WIDTH))?,
            None => writeln!(out)?,
        }
    }
    Ok(())
}

/// The innermost source line, without its folder.
fn brief_source(subject: &Subject) -> String {
    let source = subject.site().and_then(|place| phrases::source(place.frames.first()?));
    source.unwrap_or_default().rsplit('/').next().unwrap_or_default().to_owned()
}

fn print_rest(out: &mut dyn Write, groups: &[Group]) -> io::Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    let (shown, hidden) = groups.split_at(groups.len().min(BRIEF_GROUPS));
    let mut rows = vec![
        ["waves", "state", "kernel", "at", "source", "instruction", "sample"].map(String::from),
    ];
    for Group { state, sample, waves, .. } in shown {
        let instruction = sample.program.listing(sample.wave, 0, 0).pop();
        let position = phrases::position(sample);
        let kernel = phrases::kernel(sample, phrases::short_name).unwrap_or_default();
        let name = sample.kernel().map_or(phrases::UNNAMED.into(), phrases::short_name);
        let offset = position.strip_prefix(&name).filter(|rest| rest.starts_with(['+', '-']));
        rows.push([
            waves.to_string(),
            phrases::state(*state),
            phrases::shortened(&kernel, LINE_WIDTH / 3),
            phrases::shortened(offset.unwrap_or(&position), LINE_WIDTH / 3),
            brief_source(sample),
            instruction.map_or(String::new(), |own| phrases::shortened(&own.text, LINE_WIDTH / 2)),
            format!("wave {}", sample.number),
        ]);
    }
    writeln!(out, "\n{STRONG}Other waves{STRONG:#}")?;
    phrases::table(out, &rows)?;
    if !hidden.is_empty() {
        let waves =
            |is_wanted: fn(&&Group) -> bool| hidden.iter().filter(is_wanted).map(|g| g.waves).sum();
        let faults = match waves(|group| group.state.is_fault()) {
            0 => String::new(),
            faults => format!(", {faults} of them faulted"),
        };
        let (waves, places) = (count(waves(|_| true), "wave"), count(hidden.len(), "more group"));
        writeln!(out, "  and {places} with {waves}{faults}; --all shows every group in full")?;
    }
    Ok(())
}

/// One line for each chosen wave.
pub fn list(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let row = |subject: &Subject| {
        let (wave, position) = (subject.wave, phrases::position(subject));
        let pc = format!("{:#x}", wave.pc);
        let known = |value: Option<String>| value.unwrap_or_default();
        [
            subject.number.to_string(),
            known(report.has_ranks().then(|| Printable(subject.process().name()).to_string())),
            known(subject.queue().map(|queue| queue.id.to_string())),
            known(wave.spec().area.several_xccs.then(|| wave.xcc.to_string())),
            known(
                wave.launch
                    .map(|own| format!("({}) {}", joined(own.workgroup, ","), own.wave_in_group)),
            ),
            phrases::state(State::of(wave)),
            format!("{:#x}", wave.exec),
            pc.clone(),
            known((position != pc).then_some(position)),
            brief_source(subject),
        ]
    };
    let heading =
        ["wave", "process", "queue", "XCC", "workgroup", "state", "exec", "pc", "at", "source"];
    let rows = [heading.map(String::from)].into_iter().chain(report.chosen.iter().map(row));
    writeln!(out)?;
    phrases::table(out, &rows.collect::<Vec<_>>())
}
