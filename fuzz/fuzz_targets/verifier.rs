//! Any words, through every scenario and check. It is slow, so it needs handlers as seeds.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let code = cwsr_fuzz::code(data);
    let report = cwsr_verify::verify(&code);
    if let Some(finding) = report.findings().first() {
        cwsr_verify::trace(&code, finding);
    }
    cwsr_verify::costs(&code);
    let comparison = cwsr_verify::compare(&report, &report);
    assert!(comparison.new.iter().all(|new| new.severity() == cwsr_verify::Severity::Unchecked));
});
