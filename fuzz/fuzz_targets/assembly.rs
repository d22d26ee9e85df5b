//! LLVM's syntax.

#![no_main]

use cwsr_asm::{Source, Syntax};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (target, text) = cwsr_fuzz::with_target(data);
    if let Err(error) = Source::new("fuzz", &cwsr_input::text(text), Syntax::Llvm).assemble(target)
    {
        let excerpt = error.excerpt();
        assert!(excerpt.text.get(excerpt.marked.clone()).is_some(), "{error}");
    }
});
