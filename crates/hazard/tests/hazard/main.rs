//! The rules, on programs in LLVM's syntax.

mod mend;
mod paths;
mod rules;

use cwsr_asm::{Source, Syntax};
use cwsr_isa::Code;

/// Assembles `text`, in which ` | ` also ends a line.
fn assemble(chip: &str, text: &str) -> Code {
    let text = text.replace(" | ", "\n");
    let source = Source::new("test.s", &text, Syntax::Llvm);
    let program = source.assemble(chip.parse().unwrap());
    program.unwrap_or_else(|error| panic!("{text}: {error:?}")).code().clone()
}
