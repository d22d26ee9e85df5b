//! Watches a run for the rules that concern each step, and not the state at the end.

mod memory;
mod order;
mod protocol;

use cwsr_arch::Errata;
use cwsr_isa::File;
use cwsr_sim::{Event, Observer, Place, StoreFailure, Thread};

use crate::Severity;
use crate::catalog::Dynamic;
use crate::piece::place_name;
use crate::trial::{Notes, Surroundings};

/// Sees each event before the rules do.
pub(crate) type Tap<'a> = dyn FnMut(&Thread, Event<'_>) + 'a;

/// Which parts of the code have run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    /// For each word, whether an instruction that starts there has run.
    pub executed: Vec<bool>,
    /// The computed jumps, from and to.
    pub jumps: Vec<(usize, usize)>,
}

pub(crate) struct Monitor<'a, 's, 't> {
    notes: &'a mut Notes<'s>,
    surroundings: &'a Surroundings,
    coverage: &'a mut Coverage,
    tap: Option<&'a mut Tap<'t>>,
    protocol: Vec<protocol::Watch>,
    order: order::Order,
}

impl<'a, 's, 't> Monitor<'a, 's, 't> {
    pub fn new(
        notes: &'a mut Notes<'s>,
        surroundings: &'a Surroundings,
        coverage: &'a mut Coverage,
        tap: Option<&'a mut Tap<'t>>,
        threads: &[Thread],
    ) -> Self {
        let protocol = vec![protocol::Watch::default(); threads.len()];
        Self { notes, surroundings, coverage, tap, protocol, order: order::Order::new(threads) }
    }

    /// Applies the rules that need the whole run.
    pub fn finish(self, threads: &[Thread]) {
        self.order.finish(threads, self.notes);
    }

    /// Reports what the hardware itself would not do.
    fn hardware_fault(&mut self, thread: &Thread, event: Event<'_>) {
        let (wave, notes) = (&thread.wave, &mut *self.notes);
        let tolerated = |erratum| Severity::advice_if(wave.spec.tolerated.contains(erratum));
        match event {
            Event::Unwaited { place, load } => notes.error(Dynamic::MissingWait, thread, || {
                let place_name = place_name(wave, place);
                match place {
                    Place::Lds => format!("the write of LDS at {load:#x} is not waited for"),
                    _ => format!("{place_name} is needed here, and its result from {load:#x} is not waited for"),
                }
            }),
            Event::Unallocated(reg) => {
                let (severity, file) = match reg.file {
                    File::Vgpr => (tolerated(Errata::VGPR_OVERRUN), "v"),
                    File::Acc => (Severity::Error, "a"),
                    _ => (Severity::Error, "s"),
                };
                notes.add(Dynamic::StrayRegister, severity, thread, || {
                    format!("{file}{} is outside the wave's allocation", reg.index)
                });
            }
            Event::Skipped => {
                notes.add(Dynamic::VskipNotCleared, tolerated(Errata::VSKIP_APPLIES), thread, || {
                    "VSKIP is set, so this and other vector instructions are skipped".into()
                });
            }
            Event::StoreFailed(StoreFailure::XnackError) => {
                notes.error(Dynamic::XnackStoreFails, thread, || {
                    "XNACK_ERROR is set, so this and other vector stores fail".into()
                });
            }
            Event::StoreFailed(StoreFailure::EccError) => {
                notes.error(Dynamic::EccBlocksStore, thread, || {
                    "ECC_ERR is still set, so this and other scalar stores are blocked".into()
                });
            }
            Event::Lds(access) if let Some(address) = access.beyond => {
                notes.error(Dynamic::LdsOverrun, thread, || {
                    format!("LDS address {address:#x} is past the {} bytes of LDS", wave.shape.lds_bytes)
                });
            }
            _ => {}
        }
    }
}

impl Observer for Monitor<'_, '_, '_> {
    fn observe(&mut self, thread: &Thread, event: Event<'_>) {
        if let Some(tap) = &mut self.tap {
            tap(thread, event);
        }
        let watch = &mut self.protocol[thread.index];
        match event {
            // Most events are of these two kinds, and concern few rules.
            Event::Instruction(inst) => {
                self.coverage.executed[thread.offset / 4] = true;
                return watch.instruction(thread, inst, self.notes);
            }
            Event::Wrote(place) => return watch.wrote(thread, place, self.notes),
            Event::Access(access) => memory::check(thread, access, self.surroundings, self.notes),
            Event::Jumped(to) if !self.coverage.jumps.contains(&(thread.offset, to)) => {
                self.coverage.jumps.push((thread.offset, to));
            }
            _ => {}
        }
        watch.event(thread, event, self.notes);
        self.order.event(thread, event, self.notes);
        self.hardware_fault(thread, event);
    }
}
