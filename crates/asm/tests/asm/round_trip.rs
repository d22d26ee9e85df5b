//! Seeded properties: a listing gives its words back, and no text makes the assembler panic.

use cwsr_asm::{Source, Syntax};
use cwsr_isa::{Code, Label, Listing, Target, examples};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// What sources are made of, in either syntax.
const PIECES: &str = "\n \n \n \n end if else for while var function return x f f( ( ) [ ] , : ; = ++ \
    - | ~ * << ? #if #else #endif #define . .set .long .fill .p2align /* */ \\ \" \u{e9} 0 1 64 1.5 \
    0x7fffffffffffffff s v s0 v255 ttmp exec off hwreg( vmcnt( lit( neg( glc offset: s_nop s_branch \
    s_mov_b64 s_getreg_b32 v_add_f32 s_load_dword buffer_load_dword";

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn target() -> impl Strategy<Value = Target> {
    select(Target::all().collect::<Vec<_>>())
}

#[track_caller]
fn assert_comes_back(code: &Code) {
    let listing = Listing::new(code).to_string();
    let program = Source::new("listing.s", &listing, Syntax::Llvm).assemble(code.target());
    let program = program.unwrap_or_else(|error| panic!("{error}\n{}", error.excerpt().text));
    assert_eq!(program.code().words(), code.words(), "{listing}");
}

#[test]
fn every_operation_of_every_chip_comes_back_as_an_instruction() {
    for target in Target::all() {
        let mut words = Vec::new();
        examples(target).for_each(|inst| inst.encode(target, &mut words).unwrap());
        let code = Code::new(target, words);
        assert!(!Listing::new(&code).to_string().contains(".long"), "{target}");
        assert_comes_back(&code);
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn any_words_come_back(target in target(), words in vec(any::<u32>(), 0..200)) {
        assert_comes_back(&Code::new(target, words));
    }

    #[test]
    fn instructions_with_flipped_bits_come_back(
        target in target(),
        picks in vec((any::<Index>(), vec(any::<Index>(), 1..4)), 200),
    ) {
        let examples: Vec<_> = examples(target).collect();
        let mut words = Vec::new();
        for (example, flips) in picks {
            let start = words.len();
            example.get(&examples).encode(target, &mut words).unwrap();
            for flip in flips {
                let bit = flip.index((words.len() - start) * 32);
                words[start + bit / 32] ^= 1 << (bit % 32);
            }
        }
        assert_comes_back(&Code::new(target, words));
    }

    #[test]
    fn labels_of_any_name_come_back(
        names in vec(prop_oneof![any::<String>(), select(PIECES.split(' ').map(String::from).collect::<Vec<_>>())], 4),
    ) {
        let labels = names.into_iter().zip([0, 0, 4, 8]).map(|(name, offset)| Label { name, offset });
        let branches = vec![0xbf82ffff, 0xbf82ffff, 0xbf82ffff];
        assert_comes_back(&Code::new(crate::chip("gfx900"), branches).with_labels(labels.collect()));
    }
}

proptest! {
    #![proptest_config(config(5000))]

    #[test]
    fn any_text_is_assembled_or_refused_at_one_of_its_lines(
        target in target(),
        pieces in vec(select(PIECES.split(' ').collect::<Vec<_>>()), 0..12),
    ) {
        let body = pieces.join(" ");
        for (text, syntax) in [(format!("shader main\n{body}\nend"), Syntax::Sp3), (body, Syntax::Llvm)] {
            if let Err(error) = Source::new("any", &text, syntax).assemble(target) {
                let excerpt = error.excerpt();
                prop_assert_eq!(text.split('\n').nth(excerpt.line - 1), Some(excerpt.text.as_str()));
                prop_assert!(excerpt.text.get(excerpt.marked.clone()).is_some());
            }
        }
    }
}
