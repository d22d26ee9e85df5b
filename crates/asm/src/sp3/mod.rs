//! The front end for SP3: preprocess, parse, and then run the program, which emits the code.

mod doubts;
mod emit;
mod expand;
mod machine;
mod names;
mod parse;
mod preprocess;
mod scope;

use cwsr_arch::Family;
use cwsr_isa::Target;

use self::machine::Machine;
use crate::diagnostic::{Result, bail};
use crate::lexer::{self, Token};
use crate::rebuild::{SELECTOR, chip_macro, family_named, named_families};
use crate::{Diagnostic, Program, Source, Syntax};

pub(crate) fn assemble(
    source: &Source,
    target: Target,
) -> std::result::Result<Program, Diagnostic> {
    let report = |fault| Diagnostic::new(source, fault, []);
    let tokens = lexer::tokens(source.text(), Syntax::Sp3).map_err(report)?;
    let defines = defines(source, &tokens, target).map_err(report)?;
    let (tokens, warnings) = preprocess::run(&tokens, &defines).map_err(report)?;
    let file = parse::file(&tokens).map_err(report)?;
    Machine::new(source, target, &file).run(warnings)
}

/// The user's macros, and the one that selects the target's family unless that is among them.
fn defines<'a>(
    source: &'a Source,
    tokens: &[Token<'a>],
    target: Target,
) -> Result<Vec<(&'a str, &'a str)>> {
    let family = Family::of(target);
    let mut defines: Vec<_> =
        source.defines().iter().map(|(name, value)| (&**name, &**value)).collect();
    let named = named_families(tokens);
    let chosen = defines.iter().rfind(|define| define.0 == SELECTOR).map(|define| define.1.trim());
    match (chosen, chip_macro(tokens, family), named.first()) {
        (None, Some(name), _) => defines.push((SELECTOR, name)),
        (None, None, Some(&(_, span))) if named.iter().all(|row| row.0 != family) => {
            let names: Vec<_> = named.iter().map(|row| row.0.name()).collect();
            bail!(span, "the source is for {}, not for {target}", names.join(", "));
        }
        (Some(name), ..) => {
            let other =
                named.iter().find(|row| row.0 != family && Some(row.0) == family_named(name));
            if let Some((other, span)) = other {
                bail!(span, "`{name}` selects the code for {other}, but the target is {target}");
            }
        }
        _ => {}
    }
    Ok(defines)
}
