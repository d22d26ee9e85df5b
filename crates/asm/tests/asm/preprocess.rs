//! The C preprocessor's part of an SP3 source.

use cwsr_asm::{Source, Syntax};

use crate::{assert_refused, chip, listed, shader};

#[test]
fn a_macro_stands_for_a_value_some_modifiers_or_a_whole_instruction() {
    let body = "#define N (1 + 1)\n#define POLICY glc:1 slc:1\n#define REST s_sleep N\n\
                REST\nflat_load_dword v0, v[2:3] POLICY";
    assert_eq!(listed(shader(body, "")), "s_sleep 2; flat_load_dword v0, v[2:3] glc slc");
}

#[test]
fn a_macro_takes_arguments_and_does_not_expand_itself() {
    let body = "var n = 3\n#define n (n + 1)\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n\
                s_nop MAX(MAX(1, n), 2)\n#undef n\ns_nop n";
    assert_eq!(listed(shader(body, "")), "s_nop 4; s_nop 3");
}

#[test]
fn conditions_keep_one_branch() {
    let text = "shader main\n\
                #ifndef MODE\ns_nop 0\n\
                #elif MODE == 1 || !defined(MODE)\ns_nop 1\n\
                #elif MODE >= 2 && defined MODE\n# ifdef OTHER\n# error no\n# else\ns_nop 2\n# endif\n\
                #else\ns_nop 3\n#endif\nend";
    let source = Source::new("test.asm", text, Syntax::Sp3);
    assert_eq!(listed(source.assemble(chip("gfx900"))), "s_nop 0");
    for (mode, expected) in [("1", "s_nop 1"), ("1 + 1", "s_nop 2"), ("-1", "s_nop 3")] {
        assert_eq!(listed(source.clone().define("MODE", mode).assemble(chip("gfx900"))), expected);
    }
}

#[test]
fn a_mistake_in_a_macro_is_reported_where_it_is_used() {
    assert_refused(shader("#define BAD nothing\ns_nop BAD", ""), "3:7: undefined name `nothing`");
}

#[test]
fn mistakes_are_named() {
    for (body, message) in [
        ("#if 1", "2:2: this condition has no `#endif`"),
        ("#endif", "`#endif` has no `#if`"),
        ("#if 1\n#else\n#elif 1\n#endif", "`#elif` follows `#else`"),
        ("#if\n#endif", "expected a value"),
        ("#defien A", "did you mean `define`?"),
        ("#error not for this chip", "#error not for this chip"),
        ("#include \"other.asm\"", "`#include` is not supported"),
        ("#define JOIN(a, b) a ## b", "`##` are not supported"),
        ("#define F(a, b) a\ns_nop F(1)", "takes 2 arguments, not 1"),
    ] {
        assert_refused(shader(body, ""), message);
    }
}
