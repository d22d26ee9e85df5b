//! The difference between two programs, by instruction.

use cwsr_asm::diff::{Diff, Row};

use crate::llvm;

const LOOP: &str = "top: s_cbranch_scc0 out\ns_nop 1\nmiddle: s_nop 2\ns_branch top\nout: s_endpgm";

fn diff(new: &str) -> Diff {
    Diff::new(llvm("gfx900", LOOP).unwrap().code(), llvm("gfx900", new).unwrap().code())
}

fn changes(diff: &Diff) -> Vec<String> {
    let change = |&row: &Row| match row {
        Row::Same { .. } => None,
        Row::Removed(_) => Some(format!("-{}", diff.line(row).text)),
        Row::Added(_) => Some(format!("+{}", diff.line(row).text)),
    };
    diff.rows().iter().filter_map(change).collect()
}

#[test]
fn the_same_code_has_no_hunks() {
    assert!(diff(LOOP).is_empty());
    assert_eq!(diff(LOOP).hunks(3), []);
}

#[test]
fn branches_over_an_insertion_are_unchanged() {
    let diff = diff(&LOOP.replace("s_nop 1", "s_nop 1\ns_mov_b32 s0, 99"));
    assert_eq!(changes(&diff), ["+s_mov_b32 s0, 0x63"]);
    assert_eq!((diff.new_offset(4), diff.new_offset(12)), (Some(4), Some(20)));
    let [hunk] = &diff.hunks(1)[..] else { panic!("one hunk") };
    assert_eq!((hunk.old.clone(), hunk.new.clone()), (4..12, 4..20));
}

#[test]
fn a_branch_to_another_place_is_a_change() {
    let diff = diff(&LOOP.replace("s_branch top", "s_branch middle"));
    assert_eq!(changes(&diff), ["-s_branch top", "+s_branch middle"]);
}

#[test]
fn a_changed_branch_target_does_not_change_the_branch() {
    let diff = diff(&LOOP.replace("s_endpgm", "s_trap 2"));
    assert_eq!(changes(&diff), ["-s_endpgm", "+s_trap 2"]);
    assert_eq!((diff.counts(), diff.new_offset(16)), ((1, 1), None));
}
