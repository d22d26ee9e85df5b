//! Runs a handler on one scenario, and judges what it does.

mod expected;
mod losses;
mod notes;
mod restore;
mod setup;
mod trap;

use cwsr_arch::Family;
use cwsr_isa::Code;
use cwsr_sim::{Machine, Program};

pub(crate) use notes::{Loss, Notes};
pub(crate) use restore::Source;
pub(crate) use setup::Surroundings;

use crate::monitor::{Coverage, Monitor, Tap};
use crate::scenario::Scenario;
use crate::{Finding, Phase};
use setup::Setup;
use trap::Saved;

/// A handler that is ready to run.
pub(crate) struct Handler<'c> {
    pub code: &'c Code,
    pub family: Family,
    program: Program,
}

impl<'c> Handler<'c> {
    pub fn new(code: &'c Code) -> Self {
        Self { code, family: Family::of(code.target()), program: Program::new(code) }
    }
}

/// One handler in one scenario.
pub(crate) struct Trial<'a> {
    handler: &'a Handler<'a>,
    scenario: &'a Scenario,
    setup: Setup<'a>,
    notes: Notes<'a>,
    coverage: Coverage,
    tap: Option<&'a mut Tap<'a>>,
}

impl<'a> Trial<'a> {
    /// `number` is the scenario's place among those of its family.
    pub fn new(handler: &'a Handler<'a>, scenario: &'a Scenario, number: usize) -> Self {
        Self {
            handler,
            scenario,
            setup: Setup::new(scenario),
            notes: Notes::new(scenario, number),
            coverage: Coverage {
                executed: vec![false; handler.code.words().len()],
                jumps: Vec::new(),
            },
            tap: None,
        }
    }

    /// With each event shown to `tap` too.
    pub fn tapped(self, tap: &'a mut Tap<'a>) -> Self {
        Self { tap: Some(tap), ..self }
    }

    /// Traps the waves and, if they are to be saved, restores them.
    pub fn run(mut self) -> (Vec<Finding>, Coverage) {
        if let Some(saved) = self.trap() {
            self.restore_and_judge(&saved);
        }
        self.finish()
    }

    pub fn finish(self) -> (Vec<Finding>, Coverage) {
        (self.notes.into_findings(), self.coverage)
    }

    /// Runs `machine` under the monitor, and says whether every wave left the handler.
    fn watch(&mut self, machine: &mut Machine<'_>, phase: Phase) -> bool {
        self.notes.phase = phase;
        let (surroundings, tap) = (&self.setup.surroundings, self.tap.as_deref_mut());
        let mut monitor =
            Monitor::new(&mut self.notes, surroundings, &mut self.coverage, tap, &machine.threads);
        let Err((index, stop)) = machine.run(&mut monitor) else {
            monitor.finish(&machine.threads);
            return true;
        };
        self.notes.add_stop(&machine.threads[index], &stop);
        false
    }
}
