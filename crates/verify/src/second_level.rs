//! Runs a second-level handler behind a first-level one.

use cwsr_arch::{Family, Spec, tma};
use cwsr_isa::Code;
use cwsr_sim::{Exit, Machine, Noise, Program, Start, Workgroup};

use crate::report::for_family;
use crate::scenario::LEAST;

const FIRST_TBA: u64 = 0x1000_0000;
const FIRST_TMA: u64 = 0x1100_0000;
const SECOND_TBA: u64 = 0x2000_0000;
const SECOND_TMA: u64 = 0x2100_0000;

/// What became of a wave that ran `s_trap`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TrapRun {
    /// The address of the `s_trap`.
    pub trap_pc: u64,
    /// Where the wave resumes.
    pub resume_pc: u64,
    /// Whether it is halted.
    pub halted: bool,
    /// The words at the second-level TMA.
    pub tma: Vec<u32>,
}

/// A trap from which the wave did not come back.
#[derive(Clone, Debug, thiserror::Error)]
#[error("at offset {offset:#x}, {cause}")]
pub struct TrapError {
    offset: usize,
    cause: String,
}

/// Has one synthetic wave run `s_trap trap_id`, with `second` installed behind `first` and `data`
/// at the second level's TMA.
pub fn run_trap(
    first: &Code,
    second: &Code,
    trap_id: u8,
    data: &[u32],
) -> Result<TrapRun, TrapError> {
    let family = Family::of(first.target());
    let spec = Spec::of(family);
    let mut workgroup =
        Workgroup::running(family, spec.allocation.fit(LEAST), 1, &mut Noise::new(0));
    workgroup.waves[0].set_ttmp_bits(spec.protocol.trap_id, trap_id.into());
    let trap_pc = workgroup.waves[0].pc();

    let (first, second) = (Program::new(&for_family(first)), Program::new(&for_family(second)));
    let mut machine = Machine::new(&first, FIRST_TBA, FIRST_TMA);
    machine.load(SECOND_TBA, &second);
    let mut first_tma = vec![0; tma::DEBUGGER_FLAG as usize / 4 + 2];
    first_tma[tma::SECOND_LEVEL_TBA as usize / 4] = SECOND_TBA as u32;
    first_tma[tma::SECOND_LEVEL_TMA as usize / 4] = SECOND_TMA as u32;
    machine.memory.map(FIRST_TMA, first_tma);
    machine.memory.map(SECOND_TMA, data.to_vec());
    machine.add(workgroup, [Start::default()]);

    let stop = machine.run(&mut ()).err().map(|(_, stop)| stop.to_string());
    let thread = &machine.threads[0];
    let Some(Exit::Returned(resume_pc)) = thread.exit else {
        let cause = stop.unwrap_or("the wave leaves the handlers without s_rfe".into());
        return Err(TrapError { offset: thread.offset, cause });
    };
    let tma =
        machine.memory.region(SECOND_TMA).map(|region| region.words.clone()).unwrap_or_default();
    Ok(TrapRun { trap_pc, resume_pc, halted: thread.wave.is_set(spec.registers.halt), tma })
}
