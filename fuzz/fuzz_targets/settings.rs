//! The small text formats: topology properties, waivers and baselines.

#![no_main]

use cwsr_dump::size::{BufferSizes, Driver};
use cwsr_verify::{Baseline, Waiver, layout_changes};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = cwsr_input::text(data);
    if let Ok(gpu) = text.parse() {
        let _ = BufferSizes::new(&gpu, 4096, Driver::default());
    }
    let _ = (text.parse::<Waiver>(), Waiver::parse_file(&text));
    if let Ok(baseline) = Baseline::from_json(&text) {
        assert_eq!(Baseline::from_json(&baseline.to_json()).unwrap(), baseline);
        for (code, layouts) in baseline.handlers() {
            layout_changes(code, layouts);
        }
    }
});
