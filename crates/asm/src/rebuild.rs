//! Which of the driver's arrays the kernel's sources build.

use cwsr_arch::Family;
use cwsr_isa::did_you_mean;

use crate::diagnostic::Fault;
use crate::lexer::{self, Kind, Token};
use crate::source::Span;
use crate::{Diagnostic, Program, Source, Syntax, limits};

/// The macro that selects a family in a source that builds several.
pub(crate) const SELECTOR: &str = "ASIC_FAMILY";
const CHIP_PREFIX: &str = "CHIP_";

/// What AMD's sources call each family: a macro that they define, or the argument of `asic(...)`.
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

pub(crate) fn family_named(name: &str) -> Option<Family> {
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

/// The family that the user's macros select.
fn selected(source: &Source) -> Option<Family> {
    family_named(source.defines().iter().rfind(|define| define.0 == SELECTOR)?.1.trim())
}

/// The macro of `family`, if the source defines it.
pub(crate) fn chip_macro<'a>(tokens: &[Token<'a>], family: Family) -> Option<&'a str> {
    let mut macros =
        names(tokens).map(|name| name.text).filter(|name| name.starts_with(CHIP_PREFIX));
    macros.find(|name| family_named(name) == Some(family))
}

/// The families that `tokens` name, each once.
pub(crate) fn named_families(tokens: &[Token]) -> Vec<(Family, Span)> {
    let mut found: Vec<_> =
        names(tokens).filter_map(|name| Some((family_named(name.text)?, name.span))).collect();
    found.sort_by_key(|&(family, _)| family);
    found.dedup_by_key(|&mut (family, _)| family);
    found
}

/// What keeps a source from building all that it is meant to.
fn unknown_names(tokens: &[Token]) -> Vec<Fault> {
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

/// What [`rebuild`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rebuilt {
    /// One for each family, in the order of the driver's header.
    pub programs: Vec<Program>,
    /// The sources that name no family, and the `CHIP_` names that are no known family's.
    pub left_out: Vec<Diagnostic>,
}

/// Assembles each of the kernel's SP3 sources for each family that it names, or for `only` that one.
pub fn rebuild(sources: &[Source], only: Option<Family>) -> Result<Rebuilt, Diagnostic> {
    let mut jobs: Vec<(Family, &Source)> = Vec::new();
    let mut left_out = Vec::new();
    for source in sources {
        let report = |fault| Diagnostic::new(source, fault, []);
        let tokens = lexer::tokens(source.text(), Syntax::Sp3).map_err(report)?;
        if only.is_none() {
            left_out.extend(unknown_names(&tokens).into_iter().map(report));
        }
        let named = named_families(&tokens).into_iter();
        let only = only.or_else(|| selected(source));
        for (family, span) in named.filter(|&(family, _)| only.is_none_or(|only| only == family)) {
            if let Some((_, other)) = jobs.iter().find(|job| job.0 == family) {
                return Err(report(span.fault(format!("{} builds {family} too", other.name()))));
            }
            jobs.push((family, source));
        }
    }
    jobs.sort_by_key(|&(family, _)| SOURCE_NAMES.iter().position(|row| row.1 == family.name()));
    let programs = jobs.into_iter().map(|(family, source)| source.assemble(family.target()));
    Ok(Rebuilt { programs: programs.collect::<Result<_, _>>()?, left_out })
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
