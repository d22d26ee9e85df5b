//! The names by which the kernel's sources tell the families apart.

use cwsr_arch::Family;
use cwsr_isa::{Target, did_you_mean};

use crate::diagnostic::{Fault, Result, bail};
use crate::lexer::{Kind, Token};
use crate::source::Span;
use crate::{Source, limits};

/// The macro that selects a family in a source that builds several.
const SELECTOR: &str = "ASIC_FAMILY";
const CHIP_PREFIX: &str = "CHIP_";

/// What AMD's sources call each family: a macro that they define, or the argument of `asic(...)`.
/// They are in the order of the driver's header.
const SOURCE_NAMES: [(&str, &str); 11] = [
    ("VI", "gfx8"),
    ("CHIP_VEGAM", "gfx9"),
    ("CHIP_NAVI10", "nv1x"),
    ("CHIP_ARCTURUS", "arcturus"),
    ("CHIP_ALDEBARAN", "aldebaran"),
    ("CHIP_SIENNA_CICHLID", "gfx10"),
    ("CHIP_PLUM_BONITO", "gfx11"),
    ("CHIP_GC_9_4_3", "gfx9_4_3"),
    ("CHIP_GFX12", "gfx12"),
    ("CHIP_GC_9_5_0", "gfx9_5_0"),
    ("CHIP_GC_12_0_3", "gfx12_1_0"),
];

fn family_named(name: &str) -> Option<Family> {
    SOURCE_NAMES.iter().find(|row| row.0 == name)?.1.parse().ok()
}

/// The `CHIP_` macros that a source defines, and the arguments of its `asic(...)` that we know.
fn names<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = Token<'a>> + 't {
    tokens.windows(3).filter_map(|window| {
        let name = window[2];
        let is_name = match (window[0].text, window[1].text) {
            ("#", "define") => name.text.starts_with(CHIP_PREFIX),
            ("asic", "(") => family_named(name.text).is_some(),
            _ => false,
        };
        (is_name && name.kind == Kind::Name).then_some(name)
    })
}

pub(crate) fn position_in_header(family: Family) -> Option<usize> {
    SOURCE_NAMES.iter().position(|row| row.1 == family.name())
}

/// What the user has defined the selector as.
fn selection(source: &Source) -> Option<&str> {
    source.defines().iter().rfind(|define| define.0 == SELECTOR).map(|define| define.1.trim())
}

/// The family that the user's macros select.
pub(crate) fn selected(source: &Source) -> Option<Family> {
    family_named(selection(source)?)
}

/// The families that `tokens` name, each once.
pub(crate) fn named(tokens: &[Token]) -> Vec<(Family, Span)> {
    let mut found: Vec<_> =
        names(tokens).filter_map(|name| Some((family_named(name.text)?, name.span))).collect();
    found.sort_by_key(|&(family, _)| family);
    found.dedup_by_key(|&mut (family, _)| family);
    found
}

/// What keeps a source from building all that it is meant to.
pub(crate) fn unknown_names(tokens: &[Token]) -> Vec<Fault> {
    if names(tokens).next().is_none() {
        let message =
            "the source names no family: it defines no `CHIP_` macro and lacks `asic(VI)`";
        return vec![Span::default().fault(message)];
    }
    let fault = |name: Token| {
        let hint = did_you_mean(name.text, SOURCE_NAMES.map(|row| row.0));
        name.span.fault(format!(
            "no family is known as `{}`, so its array is not built{hint}",
            name.text
        ))
    };
    let unknown = names(tokens).filter(|name| family_named(name.text).is_none());
    unknown.take(limits::WARNINGS).map(fault).collect()
}

/// The user's macros, and the one that selects the target's family unless that is among them.
pub(super) fn defines<'a>(
    source: &'a Source,
    tokens: &[Token<'a>],
    target: Target,
) -> Result<Vec<(&'a str, &'a str)>> {
    let mut defines: Vec<_> =
        source.defines().iter().map(|(name, value)| (&**name, &**value)).collect();
    let (family, named) = (Family::of(target), named(tokens));
    let macros: Vec<_> = names(tokens).filter(|name| name.text.starts_with(CHIP_PREFIX)).collect();
    let own = macros.iter().find(|name| family_named(name.text) == Some(family));
    match (selection(source), own, named.first()) {
        (Some(chosen), ..) => check_selection(chosen, &macros, target)?,
        (None, Some(own), _) => defines.push((SELECTOR, own.text)),
        (None, None, Some(&(_, span))) if named.iter().all(|row| row.0 != family) => {
            let names: Vec<_> = named.iter().map(|row| row.0.name()).collect();
            bail!(span, "the source is for {}, not for {target}", names.join(", "));
        }
        _ => {}
    }
    Ok(defines)
}

/// A name that is no macro would count as 0, and so select the oldest family's code.
fn check_selection(chosen: &str, macros: &[Token], target: Target) -> Result {
    let is_name = chosen.starts_with(char::is_alphabetic);
    match (macros.iter().find(|name| name.text == chosen), family_named(chosen), macros.first()) {
        (Some(name), Some(other), _) if other != Family::of(target) => {
            bail!(name.span, "`{chosen}` selects the code for {other}, but the target is {target}")
        }
        (None, _, Some(first)) if is_name => {
            let known: Vec<_> = macros.iter().map(|name| name.text).collect();
            bail!(first.span, "{SELECTOR} is `{chosen}`, which is none of {}", known.join(", "))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_family_has_a_name_in_the_sources() {
        let mut named: Vec<_> = SOURCE_NAMES.iter().filter_map(|row| family_named(row.0)).collect();
        named.sort();
        assert_eq!(named, Family::all().collect::<Vec<_>>());
    }
}
