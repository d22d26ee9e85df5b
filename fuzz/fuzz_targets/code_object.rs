//! Code objects and offload bundles, offered for a core that lacks its own.

#![no_main]

use std::rc::Rc;

use cwsr_dump::code::Search;
use cwsr_dump::read::{self, Overrides, Source};

const CORE: &[u8] = include_bytes!("../../fixtures/dumps/gfx90a-hip.core");

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let core = Source::from_bytes("core", CORE.to_vec());
    let job = read::cores(vec![core], Overrides::default()).unwrap();
    let files = vec![Rc::new(Source::from_bytes("fuzz", data.to_vec()))];
    cwsr_fuzz::inspect(&job.processes, &Search { files, ..Search::default() });
});
