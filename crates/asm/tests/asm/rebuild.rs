//! Which arrays a set of sources builds.

use cwsr_asm::{Rebuilt, Source, Syntax, rebuild};

use crate::{assert_refused, chip, listed};

const GFX8: &str = "shader main\nasic(VI)\ns_nop 8\nend";
const GFX9: &str = "#define CHIP_ALDEBARAN 2\n#define CHIP_VEGAM 1\n\
                    shader main\nasic(DEFAULT)\ns_nop ASIC_FAMILY\nend";

fn source(text: &str) -> Source {
    Source::new("test.asm", text, Syntax::Sp3)
}

fn built(rebuilt: Rebuilt) -> Vec<String> {
    let programs = rebuilt.programs.into_iter();
    programs.map(|it| format!("{}: {}", it.code().target(), listed(Ok(it.clone())))).collect()
}

#[test]
fn each_named_family_is_built_in_the_order_of_the_header() {
    let sources = [source(GFX9), source(GFX8)];
    let all = ["gfx801: s_nop 8", "gfx900: s_nop 1", "gfx90a: s_nop 2"];
    assert_eq!(built(rebuild(&sources, None).unwrap()), all);
    assert_eq!(built(rebuild(&sources, "aldebaran".parse().ok()).unwrap()), all[2..]);
}

#[test]
fn what_is_not_built_is_reported() {
    let sources = [source(&GFX9.replace("VEGAM", "VEGMA")), source("shader main\nend")];
    let rebuilt = rebuild(&sources, None).unwrap();
    let [misspelt, nameless] = &rebuilt.left_out[..] else { panic!("{:?}", rebuilt.left_out) };
    assert!(misspelt.message().ends_with("did you mean `CHIP_VEGAM`?"));
    assert!(nameless.message().starts_with("the source names no family"));
    assert_eq!(rebuilt.programs.len(), 1);
}

#[test]
fn two_sources_for_one_family_are_refused() {
    let error = rebuild(&[source(GFX8), source(GFX8)], None).unwrap_err();
    assert_eq!(error.message(), "test.asm builds gfx8 too");
}

#[test]
fn the_selector_and_the_target_must_agree() {
    let select = |name| source(GFX9).define("ASIC_FAMILY", name).assemble(chip("gfx90a"));
    assert_eq!(listed(select("CHIP_ALDEBARAN")), "s_nop 2");
    assert_refused(select("CHIP_VEGAM"), "selects the code for gfx9, but the target is gfx90a");
    assert_refused(select("ALDEBARAN"), "`ALDEBARAN`");
    assert_refused(source(GFX9).assemble(chip("gfx1030")), "for gfx9, aldebaran, not for gfx1030");
}
