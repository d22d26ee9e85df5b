//! The place that an error points to.

use cwsr_asm::Diagnostic;

use crate::{llvm, shader};

fn marked(error: &Diagnostic) -> &str {
    &error.excerpt().text[error.excerpt().marked.clone()]
}

fn calls(error: &Diagnostic) -> Vec<(&str, usize)> {
    error.calls().iter().map(|(function, call)| (function.as_str(), call.line)).collect()
}

#[test]
fn the_part_at_fault_is_marked() {
    for (text, part) in [
        ("s_mov_b32 s0, v[1 + 1]", "v[1 + 1]"),
        ("s_mov_b32 s0", "s_mov_b32"),
        ("ds_read_b32 v0, v1 offset0:4", "offset0:4"),
        ("s_nop 4 + (1 % 0)", "%"),
        ("s_nop \u{2212}1", "\u{2212}"),
    ] {
        assert_eq!(marked(&llvm("gfx900", text).unwrap_err()), part);
    }
}

#[test]
fn columns_count_characters() {
    let error = llvm("gfx900", "\r\n/* \u{e9} */ s_nop x").unwrap_err();
    assert_eq!((error.file(), error.excerpt().line, error.excerpt().column), ("test.s", 2, 15));
}

#[test]
fn an_error_in_a_function_names_each_call() {
    let functions = |line| format!("function outer\ninner()\nend\nfunction inner\n{line}\nend");
    for line in ["s_nop missing", "s_branch missing"] {
        let error = shader("outer()", &functions(line)).unwrap_err();
        assert_eq!((error.excerpt().line, marked(&error)), (8, "missing"));
        assert_eq!(calls(&error), [("inner", 5), ("outer", 2)], "{line}");
    }
}
