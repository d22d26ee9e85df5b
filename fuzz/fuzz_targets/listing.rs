//! Any words disassemble to a listing that assembles back to them.

#![no_main]

use cwsr_asm::{Source, Syntax};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let code = cwsr_fuzz::code(data);
    let text = cwsr_blob::listing::steady(&code).to_string();
    match Source::new("listing", &text, Syntax::Llvm).assemble(code.target()) {
        Ok(program) => assert_eq!(program.code().words(), code.words(), "{text}"),
        Err(error) => assert!(code.words().is_empty(), "{}: {error}\n{text}", code.target()),
    }
});
