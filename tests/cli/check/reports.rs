//! The JSON of each command, and the parts of a report that have to be asked for.

use super::{NO_GLC, assert_has, plant, with_handler};
use crate::package::scratch::Scratch;

/// Too short to be a handler, and so its reports are short. It does not change when ours does.
const SHORT: &str = "s_branch trap\ns_endpgm\ntrap:\ns_sleep 1\ns_endpgm\n";

#[test]
fn verify_json() {
    let scratch = Scratch::new();
    scratch.write("short.s", SHORT);
    let run =
        scratch.cwsr("verify short.s -t gfx8 --trace --cost --allow wrong-return,hang --json");
    insta::assert_json_snapshot!(run.exits(1).json());
}

#[test]
fn diff_json() {
    let scratch = Scratch::new();
    scratch.write("old.s", SHORT);
    scratch.write("new.s", SHORT.replace("s_sleep 1", "s_sleep 2"));
    insta::assert_json_snapshot!(scratch.cwsr("diff old.s new.s -t gfx8 --json").exits(0).json());
}

#[test]
fn layout_json() {
    insta::assert_json_snapshot!(Scratch::new().cwsr("layout -t gfx8 --json").exits(0).json());
}

#[test]
fn explain_json() {
    insta::assert_json_snapshot!(Scratch::new().cwsr("explain hang --json").exits(0).json());
}

#[test]
fn cost_json_has_each_count_of_each_shape() {
    let report = Scratch::new().cwsr("verify -t gfx10 --cost --json").exits(0).json();
    let workloads = report["handlers"][0]["cost"]["workloads"].as_array().unwrap();
    let names: Vec<_> = workloads.iter().map(|costs| &costs["workload"]).collect();
    assert_eq!(names, ["small", "typical", "largest"]);
    let keys: Vec<_> = workloads[0]["restore"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["capped_round_trips", "instructions", "lds_waits", "round_trips"]);
}

#[test]
fn a_trace_replays_the_scenario_and_marks_the_fault() {
    let scratch = with_handler();
    plant(&scratch, "bad.s", &[NO_GLC]);
    let text = scratch.cwsr("verify bad.s --trace").exits(1).stdout;
    assert_has(&text, &["trace of the trap:", "asks for the record"]);
    let marked = text.lines().find(|line| line.contains("> wave 0")).unwrap();
    assert_has(marked, &["global_store_dword_addtid v0", "stores 128 bytes at record+0x0"]);
}

#[test]
fn explain_says_what_goes_wrong_and_how_to_mend_it() {
    let scratch = Scratch::new();
    assert_has(
        &scratch.cwsr("explain missing-wait").exits(0).stdout,
        &["On hardware:", "To mend it:"],
    );
    scratch.refuses("explain missing-wiat", "did you mean `missing-wait`?");
}

#[test]
fn the_docs_list_every_check() {
    let docs = std::fs::read_to_string(crate::support::repository("docs/checks.md")).unwrap();
    for check in cwsr::verify::Check::all() {
        assert!(docs.contains(&format!("| `{check}` |")), "docs/checks.md lacks {check}");
    }
}
