//! What several fuzz targets share.

use cwsr_dump::Process;
use cwsr_dump::code::{Program, Search};
use cwsr_dump::report::{self, Subject};
use cwsr_isa::{Code, Target};

/// The chip that the last byte picks, and the bytes before it. A real file is thus a good seed.
pub fn with_target(data: &[u8]) -> (Target, &[u8]) {
    let (&choice, rest) = data.split_last().unwrap_or((&0, &[]));
    let targets: Vec<_> = Target::all().collect();
    (targets[usize::from(choice) % targets.len()], rest)
}

/// `data` as words for the chip that its last byte picks.
pub fn code(data: &[u8]) -> Code {
    let (target, bytes) = with_target(data);
    Code::new(target, bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// Asks of `processes` what `cwsr inspect` can ask.
pub fn inspect(processes: &[Process], search: &Search) {
    let (programs, _) = Program::load(processes, search);
    let subjects: Vec<_> = Subject::all(&programs).collect();
    for group in report::groups(&subjects) {
        let Subject { program, wave, .. } = group.sample;
        program.listing(wave);
        program.process.record(wave).specials();
        program.process.lds(wave);
        report::holders(&group.sample, wave.pc);
    }
    for program in &programs {
        report::surroundings(program, 0x7f00_0000_0000);
        if let Ok(core) = cwsr_dump::write::extract(program, program.process.waves.iter(), true) {
            core.write(&mut std::io::sink()).expect("a sink takes anything");
        }
    }
}
