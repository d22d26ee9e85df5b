//! The second half of a trial: from the records back to running waves.

use cwsr_arch::{Errata, registers};
use cwsr_sim::{Cost, Exit, Thread};

use super::losses::{self, Fate, Wrong};
use super::{Handler, Saved, Trial, expected};
use crate::catalog::Dynamic;
use crate::piece::View;
use crate::record::documented;
use crate::{Phase, Severity};

/// The records that a restore reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// The bytes that the save left.
    AsSaved,
    /// What a debugger may make of them: each value in its documented slot, and garbage elsewhere.
    AsDocumented,
}

/// How a restore came out.
pub(crate) struct Restored {
    pub(super) wrong: Vec<Wrong>,
    /// What the first wave spent.
    pub cost: Cost,
}

impl Saved {
    /// A handler with a layout of its own is held to that. Any other reads the documented one, so
    /// that a fault of its save does not hide one of its restore, or show twice.
    pub fn source(&self) -> Source {
        let has_own_layout = self.wrong.iter().any(|wrong| wrong.check == Dynamic::WrongSlot);
        if has_own_layout { Source::AsSaved } else { Source::AsDocumented }
    }
}

impl Restored {
    /// The state that did not come back.
    pub fn losses(&self, saved: &Saved) -> Vec<super::Loss> {
        losses::gather(self.wrong.clone(), saved.wanted.view(0), "after the restore")
    }
}

impl Trial<'_> {
    pub fn restore_and_judge(&mut self, saved: &Saved) {
        let source = saved.source();
        // Such records are garbage, and the faults that they would cause are not the restore's.
        if source == Source::AsSaved
            && saved.wrong.iter().any(|wrong| wrong.check == Dynamic::StateLost)
        {
            return;
        }
        let Some(Restored { mut wrong, .. }) = self.restore(self.handler, saved, source) else {
            return;
        };
        if source == Source::AsDocumented
            && !wrong.is_empty()
            && saved.cost.is_some()
            && self
                .restore(self.handler, saved, Source::AsSaved)
                .is_some_and(|own| own.wrong.is_empty())
        {
            for wrong in &mut wrong {
                (wrong.check, wrong.fate) = (Dynamic::WrongSlot, Fate::ReadFromElsewhere);
            }
        }
        self.notes.add_losses(losses::gather(wrong, saved.wanted.view(0), "after the restore"));
    }

    /// Has `handler` restore the waves. It gives nothing if one of them does not resume.
    pub fn restore(
        &mut self,
        handler: &Handler<'_>,
        saved: &Saved,
        source: Source,
    ) -> Option<Restored> {
        let records = match source {
            Source::AsSaved => saved.records.clone(),
            Source::AsDocumented => self.documented_records(saved),
        };
        self.coverage
            .executed
            .resize(self.coverage.executed.len().max(handler.code.words().len()), false);
        let mut machine = self.setup.restore(handler, &saved.wanted, records);
        if !self.watch(&mut machine, Phase::Restore) {
            return None;
        }
        let mut wrong = Vec::new();
        for thread in &machine.threads {
            let wanted = saved.wanted.view(thread.index);
            let pc = self.check_exit(thread)?;
            self.check_pc(thread, pc, wanted.wave.pc(), wanted.wave.pc());
            let care = expected::restored(wanted.wave);
            let pieces = care.pieces(wanted, thread.index % self.scenario.waves == 0);
            wrong.extend(losses::in_wave(
                Dynamic::StateLost,
                pieces,
                wanted,
                thread,
                View::of(&machine, thread),
            ));
        }
        Some(Restored { wrong, cost: machine.threads[0].cost() })
    }

    fn documented_records(&mut self, saved: &Saved) -> Vec<Vec<u32>> {
        let record = |(index, as_saved): (usize, &Vec<u32>)| {
            let view = saved.wanted.view(index);
            let mut words = self.setup.noise.words(as_saved.len());
            for (cared, at) in documented(view, index % self.scenario.waves == 0) {
                for (word, wanted) in words[at..].iter_mut().zip(view.words(cared.piece).iter()) {
                    *word = *word & !cared.mask | wanted & cared.mask;
                }
            }
            words
        };
        saved.records.iter().enumerate().map(record).collect()
    }

    /// The PC at which the wave resumes, if it does so in the right way.
    fn check_exit(&mut self, thread: &Thread) -> Option<u64> {
        let stays_privileged = self.scenario.spec.has(Errata::SOFTWARE_SAVE_REQUESTS)
            && !thread.wave.is_set(registers::TRAP_EN);
        let fault = match (&thread.exit, stays_privileged) {
            (&Some(Exit::Returned(pc)), false) | (&Some(Exit::Jumped(pc)), true) => {
                return Some(pc);
            }
            (Some(Exit::Returned(_)), true) => {
                "s_rfe drops the privilege that a wave without TRAP_EN needs"
            }
            (Some(Exit::Jumped(_)), false) => {
                "the restored wave jumps out of the handler, still privileged"
            }
            _ => "the restored wave ends instead of resuming",
        };
        self.notes.add_at(Dynamic::WrongReturn, Severity::Error, "way out", thread.offset, || {
            fault.into()
        });
        None
    }
}
