//! Which of the driver's arrays the kernel's sources build.

use cwsr_arch::Family;

use crate::sp3::{self, families};
use crate::{Diagnostic, Program, Source};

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
        let tokens = sp3::tokens(source).map_err(report)?;
        if only.is_none() {
            left_out.extend(families::unknown_names(&tokens).into_iter().map(report));
        }
        let named = families::named(&tokens).into_iter();
        let only = only.or_else(|| families::selected(source));
        for (family, span) in named.filter(|&(family, _)| only.is_none_or(|only| only == family)) {
            if let Some((_, other)) = jobs.iter().find(|job| job.0 == family) {
                return Err(report(span.fault(format!("{} builds {family} too", other.name()))));
            }
            jobs.push((family, source));
        }
    }
    jobs.sort_by_key(|&(family, _)| families::position_in_header(family));
    let programs = jobs.into_iter().map(|(family, source)| source.assemble(family.target()));
    Ok(Rebuilt { programs: programs.collect::<Result<_, _>>()?, left_out })
}
