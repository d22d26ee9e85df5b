//! The findings of one scenario.

use std::collections::HashSet;

use cwsr_sim::{Stop, Thread};

use crate::catalog::Dynamic;
use crate::finding::{Part, ShownBy, Way};
use crate::piece::Piece;
use crate::scenario::Scenario;
use crate::{Check, Finding, Phase, Severity};

/// Faults that lose state wholesale. What they lose is part of their finding, and no other.
const CAUSES_OF_LOSS: [Dynamic; 4] = [
    Dynamic::VskipNotCleared,
    Dynamic::XnackStoreFails,
    Dynamic::EccBlocksStore,
    Dynamic::StrayStore,
];

/// Pieces of one class that went wrong in one way.
pub(crate) struct Loss {
    pub check: Dynamic,
    pub class: &'static str,
    pub pieces: Vec<(Piece, Way)>,
    /// The pieces, in words.
    pub names: String,
    /// What happened to them, to follow `names`.
    pub fate: String,
    pub offset: usize,
}

pub(crate) struct Notes<'s> {
    pub scenario: &'s Scenario,
    pub phase: Phase,
    number: usize,
    findings: Vec<Finding>,
    seen: HashSet<(Dynamic, Severity, &'static str, Option<usize>)>,
}

impl<'s> Notes<'s> {
    pub fn new(scenario: &'s Scenario, number: usize) -> Self {
        Self { scenario, phase: Phase::Trap, number, findings: Vec::new(), seen: HashSet::new() }
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
    }

    /// Notes an error at the instruction that `thread` is running.
    pub fn error(&mut self, check: Dynamic, thread: &Thread, message: impl FnOnce() -> String) {
        self.add(check, Severity::Error, thread, message);
    }

    /// Notes a finding at the instruction that `thread` is running.
    pub fn add(
        &mut self,
        check: Dynamic,
        severity: Severity,
        thread: &Thread,
        message: impl FnOnce() -> String,
    ) {
        let subject = match self.phase {
            _ if check.is_about_an_instruction() => "",
            Phase::Trap => "trap",
            Phase::Restore => "restore",
        };
        self.add_at(check, severity, subject, thread.offset, message);
    }

    /// Notes a finding, unless this scenario has shown it already.
    pub fn add_at(
        &mut self,
        check: Dynamic,
        severity: Severity,
        subject: &'static str,
        offset: usize,
        message: impl FnOnce() -> String,
    ) {
        let place = check.is_about_an_instruction().then_some(offset);
        if self.seen.insert((check, severity, subject, place)) {
            let finding = self.finding(check, offset, message());
            self.findings.push(Finding { severity, subject, ..finding });
        }
    }

    /// Notes state that went wrong in the current phase.
    pub fn add_losses(&mut self, losses: Vec<Loss>) {
        let here = self.part();
        let extent = |loss: &Loss| {
            let part = |&(piece, way)| Part { piece: Some(piece), way, ..here };
            loss.pieces.iter().map(part).collect::<Vec<_>>()
        };
        if let Some(cause) = self.cause(&CAUSES_OF_LOSS).filter(|_| !losses.is_empty()) {
            let names: Vec<_> = losses.iter().map(|loss| loss.names.as_str()).collect();
            cause.aggravate(&format!("state is lost: {}", names.join(", ")));
            cause.extent.extend(losses.iter().flat_map(extent));
            return;
        }
        for loss in losses {
            let finding =
                self.finding(loss.check, loss.offset, format!("{} {}", loss.names, loss.fate));
            let extent = extent(&loss).into_iter().collect();
            self.findings.push(Finding { subject: loss.class, extent, ..finding });
        }
    }

    /// Notes that the run could not go on.
    pub fn add_stop(&mut self, thread: &Thread, stop: &Stop) {
        let (check, severity) = match stop {
            Stop::Unmodelled(_) => (Dynamic::Unchecked, Severity::Unchecked),
            Stop::Illegal | Stop::LeftCode => (Dynamic::BadInstruction, Severity::Error),
            Stop::StepLimit(_) | Stop::Deadlock => (Dynamic::Hang, Severity::Error),
        };
        // A loop whose vector instructions are skipped never ends.
        if check != Dynamic::Hang
            || !self.follows_from(Dynamic::VskipNotCleared, "the wave never leaves the handler")
        {
            self.add(check, severity, thread, || stop.to_string());
        }
    }

    /// If this phase has shown `cause`, adds `consequence` to its finding, which is no second fault.
    pub fn follows_from(&mut self, cause: Dynamic, consequence: &str) -> bool {
        self.cause(&[cause]).map(|cause| cause.aggravate(consequence)).is_some()
    }

    /// The first finding of this phase that is one of `causes`.
    fn cause(&mut self, causes: &[Dynamic]) -> Option<&mut Finding> {
        self.findings.iter_mut().find(|finding| {
            causes.iter().any(|&cause| finding.check == Check::dynamic(cause))
                && finding.shown_by.as_ref().is_some_and(|shown| shown.phase == self.phase)
        })
    }

    fn part(&self) -> Part {
        Part { scenario: self.number, phase: self.phase, piece: None, way: Way::Any }
    }

    fn finding(&self, check: Dynamic, offset: usize, message: String) -> Finding {
        let (number, description) = (self.number, self.scenario.to_string());
        Finding {
            shown_by: Some(ShownBy { number, description, phase: self.phase }),
            extent: [self.part()].into(),
            ..Finding::new(Check::dynamic(check), Some(offset), message)
        }
    }
}
