//! Core files.

#![no_main]

use cwsr_dump::code::Search;
use cwsr_dump::read::{self, Overrides, Source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let source = Source::from_bytes("fuzz", data.to_vec());
    if let Ok(job) = read::cores(vec![source], Overrides::default()) {
        cwsr_fuzz::inspect(&job.processes, &Search::default());
    }
});
