//! The first half of a trial: from the trap to a save, the second level or the user.

use std::cmp::Ordering;

use cwsr_sim::{Cost, Exit, Machine, Place, Thread};

use super::losses::{self, Wrong};
use super::{Trial, expected};
use crate::catalog::Dynamic;
use crate::piece::{Snapshot, View};
use crate::scenario::Expect;
use crate::{Phase, Severity};

/// What a save left behind.
pub(crate) struct Saved {
    /// The state that the records should hold.
    pub wanted: Snapshot,
    /// What they do hold.
    pub records: Vec<Vec<u32>>,
    /// What the first wave spent, if every wave was saved.
    pub cost: Option<Cost>,
    pub(super) wrong: Vec<Wrong>,
}

impl Trial<'_> {
    /// Traps the waves. If they are to be saved, it gives the records, however they came out.
    pub fn trap(&mut self) -> Option<Saved> {
        let mut machine = self.setup.trap(self.handler);
        let before = Snapshot::of(&machine);
        let went_right = self.watch(&mut machine, Phase::Trap)
            && machine.threads.iter().all(|thread| self.check_dispatch(thread));
        match self.scenario.expect {
            Expect::Save => return Some(self.check_records(before, &machine, went_right)),
            Expect::SecondLevel | Expect::Return { .. } if went_right => {
                self.check_live_state(before, &machine)
            }
            _ => {}
        }
        if went_right && self.scenario.then_save {
            self.check_later_save(&machine.threads[0]);
        }
        None
    }

    fn check_dispatch(&mut self, thread: &Thread) -> bool {
        let mask = self.scenario.spec.address_mask();
        let (found, did) = match (&thread.exit, thread.has_asked()) {
            (Some(Exit::Ended), true) => (Some(Expect::Save), "is saved"),
            (_, true) => (None, "asks for its record and runs on"),
            (Some(Exit::Ended), false) => (Some(Expect::End), "ends with nothing saved"),
            (Some(Exit::Returned(_)), false) => {
                (Some(Expect::Return { step: 0, halt: false }), "returns to the user")
            }
            (Some(Exit::Jumped(to)), false)
                if self.scenario.has_second_level
                    && to & mask == self.scenario.second_level_tba =>
            {
                (Some(Expect::SecondLevel), "goes to the second level")
            }
            _ => (None, "jumps to where there is no code"),
        };
        let expect = self.scenario.expect;
        let is_right = found
            .is_some_and(|found| std::mem::discriminant(&found) == std::mem::discriminant(&expect));
        if !is_right {
            let should = match expect {
                Expect::Save => "be saved",
                Expect::End => "just end",
                Expect::SecondLevel => "go to the second level",
                Expect::Return { .. } => "return to the user",
            };
            let fault = format!("the wave {did}, but it should {should}");
            if !self.notes.follows_from(Dynamic::StrayLoad, &fault) {
                self.notes.add_at(
                    Dynamic::WrongDispatch,
                    Severity::Error,
                    should,
                    thread.offset,
                    || fault,
                );
            }
        }
        is_right
    }

    fn check_records(&mut self, before: Snapshot, machine: &Machine<'_>, was_saved: bool) -> Saved {
        let wanted = expected::saved(self.scenario, before);
        let (mut records, mut wrong) = (Vec::new(), Vec::new());
        for (thread, range) in machine.threads.iter().zip(&self.setup.surroundings.records) {
            let record = machine.memory.region(range.start).expect("the records are mapped");
            if was_saved {
                let (first, after) =
                    (thread.index % self.scenario.waves == 0, View::of(machine, thread));
                wrong.extend(losses::in_record(
                    wanted.view(thread.index),
                    first,
                    thread,
                    after,
                    record,
                ));
            }
            records.push(record.words.clone());
        }
        self.notes.add_losses(losses::gather(wrong.clone(), wanted.view(0), "in the record"));
        Saved { wanted, records, cost: was_saved.then(|| machine.threads[0].cost()), wrong }
    }

    fn check_live_state(&mut self, mut wanted: Snapshot, machine: &Machine<'_>) {
        let scenario = self.scenario;
        let (check, when) = match scenario.expect {
            Expect::SecondLevel => (Dynamic::SecondLevelState, "for the second level"),
            _ => (Dynamic::StateLost, "after the return"),
        };
        let mut wrong = Vec::new();
        for thread in &machine.threads {
            let wave = &mut wanted.waves[thread.index].0;
            let trap_pc = wave.pc();
            let care = match scenario.expect {
                Expect::Return { step, halt } => expected::returned(scenario, wave, step, halt),
                _ => expected::at_second_level(scenario, wave),
            };
            if let Some(Exit::Returned(pc)) = thread.exit {
                self.check_pc(thread, pc, wave.pc(), trap_pc);
            }
            let view = wanted.view(thread.index);
            let pieces = care.pieces(view, thread.index % scenario.waves == 0);
            wrong.extend(losses::in_wave(check, pieces, view, thread, View::of(machine, thread)));
        }
        self.notes.add_losses(losses::gather(wrong, wanted.view(0), when));
    }

    /// Checks the PC at which a wave resumes. `origin` is the one that it came in with.
    pub(super) fn check_pc(&mut self, thread: &Thread, found: u64, wanted: u64, origin: u64) {
        if found == wanted {
            return;
        }
        let place = |pc: u64| match pc.wrapping_sub(origin) as i64 {
            0 => "its PC".to_owned(),
            step @ -64..=64 => {
                format!("its PC {} {}", if step < 0 { '-' } else { '+' }, step.abs())
            }
            _ => format!("{pc:#x}"),
        };
        let subject = match (thread.start.restore, wanted.cmp(&origin)) {
            (true, _) => "restore",
            (false, Ordering::Less) => "back",
            (false, Ordering::Equal) => "in place",
            (false, Ordering::Greater) => "forward",
        };
        let moved_at = thread.touch(Place::Scalar(thread.wave.ttmp_slot(0)));
        let offset = moved_at.map_or(thread.offset, |touch| touch.last);
        self.notes.add_at(Dynamic::WrongReturn, Severity::Error, subject, offset, || {
            match found.abs_diff(origin) {
                0..=64 => {
                    format!("the wave resumes at {}, and not at {}", place(found), place(wanted))
                }
                _ => format!("the wave resumes at {found:#x}, and not at {wanted:#x}"),
            }
        });
    }

    /// Sends a save request to a wave with the flags that `returned` was left with.
    fn check_later_save(&mut self, returned: &Thread) {
        let regs = &self.scenario.spec.registers;
        let mut machine = self.setup.trap(self.handler);
        for thread in &mut machine.threads {
            let wave = &mut thread.wave;
            wave.set_pc(wave.pc());
            wave.set(
                regs.flags.whole(),
                returned.wave.hwreg(regs.flags) | regs.save_request.mask(),
            );
        }
        let is_pending = returned.wave.is_set(regs.host_trap);
        if is_pending && machine.run(&mut ()).is_ok() && !machine.threads[0].has_asked() {
            self.notes.add(Dynamic::HostTrapStarvesSave, Severity::Advice, returned, || {
                "HOST_TRAP stays set, and wins over the next save request".into()
            });
        }
    }
}
