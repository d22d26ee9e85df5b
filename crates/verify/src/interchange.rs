//! Whether one handler can restore what another has saved.

use cwsr_isa::Code;
use rayon::prelude::*;

use crate::scenario::{self, Expect, Scenario};
use crate::trial::{Handler, Source, Trial};

/// How two handlers of one family work together.
#[derive(Clone, Debug)]
pub struct Interchange {
    /// The scenarios in which each handler restores its own records without loss.
    pub compared: usize,
    /// What went wrong in those, when one restored the other's.
    pub failures: Vec<String>,
}

/// Saves with `saver`, and restores those very bytes with `restorer`.
pub fn interchange(saver: &Code, restorer: &Code) -> Interchange {
    let (saver, restorer) = (Handler::new(saver), Handler::new(restorer));
    let failures: Vec<_> = (scenario::all(saver.family).par_iter())
        .filter(|scenario| scenario.expect == Expect::Save)
        .filter(|scenario| [&saver, &restorer].iter().all(|h| round_trip(h, h, scenario).is_ok()))
        .map(|scenario| {
            round_trip(&saver, &restorer, scenario).err().map(|why| format!("{why} ({scenario})"))
        })
        .collect();
    Interchange { compared: failures.len(), failures: failures.into_iter().flatten().collect() }
}

fn round_trip(
    saver: &Handler<'_>,
    restorer: &Handler<'_>,
    scenario: &Scenario,
) -> Result<(), String> {
    let mut trial = Trial::new(saver, scenario, 0);
    let saved = trial.trap().filter(|saved| saved.cost.is_some()).ok_or("the wave is not saved")?;
    let restored =
        trial.restore(restorer, &saved, Source::AsSaved).ok_or("the wave does not resume")?;
    if let Some(losses) = restored.losses(&saved) {
        return Err(losses);
    }
    let wrong_pc = crate::Check::dynamic(crate::catalog::Dynamic::WrongReturn);
    let findings = trial.finish().0;
    findings
        .into_iter()
        .find(|finding| finding.check == wrong_pc)
        .map_or(Ok(()), |finding| Err(finding.message))
}
