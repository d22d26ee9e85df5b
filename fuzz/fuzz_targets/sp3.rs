//! SP3, with its preprocessor.

#![no_main]

use cwsr_asm::{Source, Syntax};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (target, text) = cwsr_fuzz::with_target(data);
    let source = Source::new("fuzz", &cwsr_input::text(text), Syntax::Sp3);
    if let Err(error) = source.assemble(target) {
        let excerpt = error.excerpt();
        assert!(excerpt.text.get(excerpt.marked.clone()).is_some(), "{error}");
    }
    let _ = cwsr_asm::rebuild(&[source], Some(cwsr_arch::Family::of(target)));
});
