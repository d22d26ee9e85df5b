//! What it takes to measure the checks on many small changes to a handler.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use cwsr_isa::Code;
use cwsr_sim::{Event, Exit, Thread};

use crate::compare::{Outcomes, is_alike};
use crate::report::hazards;
use crate::trial::{Handler, Trial};
use crate::{Check, Finding, Report, scenario};

/// The first check that `code` fails and the handler of `old` does not, if the two have their
/// instructions at the same offsets. It stops there, so most changes take a single scenario.
pub fn first_regression(code: &Code, old: &Report) -> Option<Check> {
    let before = Outcomes::of(old);
    let is_new = |finding: &Finding| {
        let same = |old: &Finding| old.offset == finding.offset && is_alike(old, finding);
        finding.fails()
            && match finding.check.is_about_an_instruction() {
                true => !old.findings.iter().any(same),
                false => !before.include(finding),
            }
    };
    let handler = Handler::new(code);
    let mut jumps = Vec::new();
    for (number, scenario) in scenario::all(handler.family).iter().enumerate() {
        let (findings, coverage) = Trial::new(&handler, scenario, number).run();
        if let Some(finding) = findings.into_iter().find(is_new) {
            return Some(finding.check);
        }
        jumps.extend(coverage.jumps);
    }
    hazards(code, &jumps).find(is_new).map(|finding| finding.check)
}

/// Hashes of what a handler does in one scenario, whether the contract cares or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The messages of the errors.
    pub errors: u64,
    /// Every byte of the records.
    pub records: u64,
    /// The general registers of the waves that run on.
    pub registers: u64,
    /// The accesses to memory and LDS, and the barrier signals.
    pub accesses: u64,
}

/// The footprint of `code` in each scenario.
pub fn footprints(code: &Code) -> Vec<Footprint> {
    let handler = Handler::new(code);
    let run = |(number, scenario)| {
        let (mut seen, mut records) = (Footprint::default(), 0);
        let mut tap = |thread: &Thread, event: Event<'_>| match event {
            Event::Left if thread.exit != Some(Exit::Ended) => {
                add(&mut seen.registers, (thread.wave.scalars, &thread.wave.vectors));
            }
            Event::Access(access) => add(&mut seen.accesses, (access.start, access.end)),
            Event::Lds(access) => add(&mut seen.accesses, access.writes),
            Event::Signalled(id) => add(&mut seen.accesses, id),
            _ => {}
        };
        let mut trial = Trial::new(&handler, scenario, number).tapped(&mut tap);
        if let Some(saved) = trial.trap() {
            add(&mut records, &saved.records);
            trial.restore_and_judge(&saved);
        }
        for error in trial.finish().0.iter().filter(|finding| finding.fails()) {
            add(&mut seen.errors, &error.message);
        }
        Footprint { records, ..seen }
    };
    scenario::all(handler.family).iter().enumerate().map(run).collect()
}

/// A sum ignores order, which one dropped instruction changes for waves that take turns.
fn add(sum: &mut u64, value: impl Hash) {
    *sum = sum.wrapping_add(BuildHasherDefault::<DefaultHasher>::new().hash_one(value));
}
