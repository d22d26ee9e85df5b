//! The SP3 language, and what it encodes in another way than LLVM.

use crate::{assert_refused, listed, llvm, shader, sp3, words};

/// The value of `expression`, as a 32-bit operand takes it.
#[track_caller]
fn value(expression: &str) -> i32 {
    let functions = "function twice(n)\nreturn n * 2\nend";
    let program = shader(&format!("s_setreg_imm32_b32 0, {expression}"), functions).unwrap();
    assert_eq!(program.warnings(), []);
    program.code().words()[1].cast_signed()
}

#[test]
fn every_operator_of_c_works() {
    for (expression, expected) in [
        ("7 * 3 - 1", 20),
        ("7 / 2 + (7 % 4)", 6),
        ("1 << 4 >> 2", 4),
        ("6 & 3 ^ 1 | 8", 11),
        ("(1 < 2) + (2 <= 2) + (1 > 2) + (2 >= 2) + (1 == 2) + (1 != 2)", 4),
        ("2 && 3", 1),
        ("0 || 0", 0),
        ("0 && undefined", 0),
        ("!7 + ~0xFF + -1", -257),
        ("0 ? undefined : 1 ? 2 : 3", 2),
        ("0xFFFFFFFF", -1),
        ("twice(twice(3)) + 1", 13),
        ("HW_REG_TRAPSTS", 3),
    ] {
        assert_eq!(value(expression), expected, "{expression}");
    }
}

#[test]
fn an_index_counts_from_the_register() {
    let body = "var base = ttmp8\nvar alias = base\n\
                s_mov_b32 alias[1], s[2 + 1]\n\
                s_mov_b64 [base[2], ttmp11], [exec_lo, exec_hi]\n\
                s_mov_b64 s[4:5], vcc[0:1]";
    let expected = "s_mov_b32 ttmp9, s3; s_mov_b64 ttmp[10:11], exec; s_mov_b64 s[4:5], vcc";
    assert_eq!(listed(shader(body, "")), expected);
}

#[test]
fn conditions_choose_one_block_and_leave_the_others_unchecked() {
    let function = "function pick(n)\n\
                    if n == 0\ns_nop 0\nelsif n == 1\ns_nop 1\nelse\ns_nop 2\nend\n\
                    if n > 9\ns_getreg_b32 1, hwreg(1, 0, 0)\nend\nend";
    assert_eq!(listed(shader("pick(2)\npick(0)\npick(1)", function)), "s_nop 2; s_nop 0; s_nop 1");
}

#[test]
fn loops_are_unrolled() {
    let body = "for var i = 0; i < 2; ++ i\ns_nop i\nend\n\
                for var i = 8; i > 2; i -= 4\ns_nop i\nend\n\
                var n = 1\nwhile n < 3\ns_sleep n\nn++\nend";
    assert_eq!(
        listed(shader(body, "")),
        "s_nop 0; s_nop 1; s_nop 8; s_nop 4; s_sleep 1; s_sleep 2"
    );
}

#[test]
fn parameters_hide_built_in_names_and_take_either_kind_of_value() {
    let functions = "function put(s, v)\ns_mov_b32 s[2], v\nend\nfunction none\ns_nop 0\nend";
    let listing = listed(shader("put(ttmp4, 7)\nput(s0, m0)\nnone()", functions));
    assert_eq!(listing, "s_mov_b32 ttmp6, 7; s_mov_b32 s2, m0; s_nop 0");
}

#[test]
fn each_call_has_its_own_labels() {
    let program = shader("L:\nspin()\nspin()\ns_branch L", "function spin\nL:\ns_branch L\nend");
    assert_eq!(listed(program), "s_branch L; s_branch spin.2.L; s_branch L");
}

#[test]
fn a_location_names_the_chain_of_calls() {
    let functions = "function outer\ninner()\nend\nfunction inner\ns_nop 1\nend";
    let program = shader("s_nop 0\nouter()", functions).unwrap();
    let place = |offset| program.location(offset).unwrap().to_string();
    assert_eq!(place(0), "test.asm:2");
    assert_eq!(place(4), "test.asm:9, in inner called at line 6, in outer called at line 3");
}

#[test]
fn operands_and_modifiers_have_their_own_spelling() {
    for (target, written, meant) in [
        ("gfx900", "s_mov_b64 s2, s4", "s_mov_b64 s[2:3], s[4:5]"),
        ("gfx900", "s_setpc_b64 [s0, s1]", "s_setpc_b64 s[0:1]"),
        ("gfx900", "s_load_dwordx4 s4, ttmp0, 8 glc:1", "s_load_dwordx4 s[4:7], ttmp[0:1], 8 glc"),
        (
            "gfx900",
            "buffer_load_dword v1, v0, s4, m0 slc:1 glc:0 offset:4*8",
            "buffer_load_dword v1, off, s[4:7], m0 offset:32 slc",
        ),
        (
            "gfx900",
            "buffer_load_dword v0, v0, s4, m0 lds:1",
            "buffer_load_dword off, s[4:7], m0 lds",
        ),
        (
            "gfx942",
            "buffer_store_dword v1, v2, s4, m0 offen:1 glc:1 slc:1",
            "buffer_store_dword v1, v2, s[4:7], m0 offen sc0 nt",
        ),
        ("gfx908", "v_accvgpr_read v0, acc[3]", "v_accvgpr_read_b32 v0, a3"),
        ("gfx900", "v_cmp_lt_u32 vcc, v0, s1", "v_cmp_lt_u32_e64 vcc, v0, s1"),
        ("gfx900", "s_waitcnt vmcnt(0) & lgkmcnt(1)", "s_waitcnt 0x170"),
        ("gfx900", "s_getreg_b32 s0, hwreg(HW_REG_SQ_SHADER_TMA_LO)", "s_getreg_b32 s0, hwreg(18)"),
        ("gfx1030", "s_getreg_b32 s0, hwreg(HW_REG_IB_STS2)", "s_getreg_b32 s0, hwreg(28)"),
        (
            "gfx1100",
            "global_store_dword_addtid v0, [s2, s3] inst_offset:8",
            "global_store_addtid_b32 v0, s[2:3] offset:8",
        ),
        ("gfx1200", "s_wait_kmcnt (0)", "s_wait_kmcnt 0"),
        ("gfx1200", "s_barrier_wait -2", "s_barrier_wait 0xfffe"),
        ("gfx1250", "s_rfe_b64 ttmp0", "s_rfe_i64 ttmp[0:1]"),
    ] {
        let program = sp3(target, &format!("shader main\n{written}\nend")).unwrap();
        let is_written = |(at, _): &(usize, &u32)| program.location(4 * at).is_some();
        let own = program.code().words().iter().enumerate().filter(is_written);
        let own: Vec<_> = own.map(|(_, &word)| word).collect();
        assert_eq!(own, words(llvm(target, meant)), "{written}");
    }
}

#[test]
fn from_gfx10_a_version_word_and_five_end_markers_are_added() {
    const END: u32 = 0xbf9f0000;
    let text = "shader main\nwave_size(32)\ns_branch A\ns_branch B\nA:\ns_nop 0\nB:\nend";
    for (target, version) in
        [("gfx1030", 0xb0804004), ("gfx1100", 0xb0804006), ("gfx1250", 0xb0804009)]
    {
        let words = words(sp3(target, text));
        assert_eq!((words[0] as u16, words[1] as u16), (1, 2), "the label is on the version word");
        assert_eq!(words[2..], [version, 0xbf800000, END, END, END, END, END, 0]);
    }
}

#[test]
fn gfx9_fills_an_unused_field_and_pads_to_an_even_length() {
    let words = words(shader("s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0\ns_endpgm", ""));
    assert_eq!(words, [0xba7ff801, 0, 0xbf810000, 0]);
}

#[test]
fn a_backslash_joins_lines_with_any_line_end() {
    for end in ["\n", "\r\n", "\r", " \t\n"] {
        let text = "\u{feff}shader main\ns_mov_b32 s0, \\\n 0XaB // one\n/* two\n*/\nend";
        assert_eq!(listed(sp3("gfx900", &text.replace('\n', end))), "s_mov_b32 s0, 0xab");
    }
}

#[test]
fn mistakes_are_named() {
    let functions = "function save(a)\nL_OWN:\ns_nop a\nend";
    for (body, message) in [
        ("var rows = 1\ns_nop rwos", "3:7: undefined name `rwos`; did you mean `rows`?"),
        ("s_mov_b32 EXEC_LO, 0", "registers are lower case: `exec_lo`"),
        ("s_mvo_b32 s0, 0", "did you mean `s_mov_b32`?"),
        ("svae(1)", "undefined function `svae`; did you mean `save`?"),
        ("save(1, 2)", "`save` takes 1 argument, not 2"),
        ("s_nop save", "`save` is a function; a call needs brackets"),
        ("s_nop save(1)", "`save` returns no value"),
        ("L_DONE:\ns_branch L_DOEN", "undefined label `L_DOEN`; did you mean `L_DONE`?"),
        ("save(1)\ns_branch L_OWN", "`L_OWN` belongs to a function"),
        ("L:\nL:", "the label `L` is placed twice"),
        ("s_mov_b32 s0 + 1, 0", "count from it with an index"),
        ("s_mov_b32 s0 s1", "expected `,` before `s1`"),
        ("s_mov_b64 [s0, s2], 0", "`s2` does not follow `s0`"),
        ("s_load_dword s0, s0, 0 gcl:1", "did you mean `glc`?"),
        ("s_load_dword s0, s0, 0 glc:2", "`glc` must be 0 or 1"),
        ("s_nop 0;", "but found `;`"),
        ("if 1\ns_nop 0", "1:1: this `shader` has no `end`"),
        ("if 1\nelse if 2\nend", "write `elsif`"),
        ("if 0\nelse\nelse\nend", "this `else` belongs to nothing"),
        ("return 1", "`return` belongs in a function"),
        ("wave_size(32)", "gfx900 has no waves of 32 lanes"),
        ("type(PS)", "only `type(CS)`"),
        ("", "the shader has no instructions"),
    ] {
        assert_refused(shader(body, functions), message);
    }
    assert_refused(sp3("gfx900", "s_nop 0"), "`s_nop` is outside `shader main`");
    assert_refused(sp3("gfx900", ""), "no `shader main`");
}
