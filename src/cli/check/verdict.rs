//! What `verify` has to say of one handler. Its text and its JSON are both made from this.

use cwsr_arch::Family;
use cwsr_blob::Identity;
use cwsr_isa::{Code, Listing};
use cwsr_verify::{Check, Comparison, Costs, Finding, Severity, Step};
use serde::Serialize;

use super::against::Old;
use super::waivers::Waivers;
use crate::cli::generate::input::Handler;

/// How many instructions are shown before and after the one at fault.
const BEFORE: usize = 3;
const AFTER: usize = 2;

/// What the user asks for besides the findings.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub trace: Option<Option<Check>>,
    pub cost: bool,
}

#[derive(Serialize)]
pub struct Verdict {
    #[serde(flatten)]
    pub identity: Identity,
    pub passed: bool,
    /// Whether there was an old handler to compare with.
    pub compared: bool,
    pub scenarios: usize,
    /// The offsets of the instructions that no scenario reached.
    pub unexercised: Vec<usize>,
    pub findings: Vec<Entry>,
    pub mended: Vec<Entry>,
    pub cost: Option<Spending>,
    pub old_cost: Option<Spending>,
}

#[derive(Serialize)]
pub struct Spending {
    pub size: usize,
    pub workloads: Vec<Costs>,
}

/// One finding.
#[derive(Serialize)]
pub struct Entry {
    pub check: &'static str,
    pub severity: Severity,
    /// Whether the old handler has it too.
    pub known: bool,
    pub waived: bool,
    pub waiver_reason: Option<String>,
    pub message: String,
    pub offset: Option<usize>,
    /// The file and line of the instruction, and the calls that lead there.
    pub source: Option<String>,
    pub instructions: Vec<Instruction>,
    pub scenario: Option<String>,
    pub trace: Option<Vec<TraceStep>>,
}

#[derive(Serialize)]
pub struct Instruction {
    pub offset: usize,
    pub text: String,
}

#[derive(Serialize)]
pub struct TraceStep {
    #[serde(flatten)]
    pub step: Step,
    pub text: String,
}

impl Spending {
    pub fn of(code: &Code) -> Self {
        Self { size: 4 * code.words().len(), workloads: cwsr_verify::costs(code) }
    }
}

impl Entry {
    fn new(finding: &Finding, listing: Option<&Listing>) -> Self {
        let around = listing.zip(finding.offset()).and_then(|(listing, offset)| {
            let (lines, index) = (listing.lines(), listing.index_at(offset)?);
            Some(&lines[index.saturating_sub(BEFORE)..lines.len().min(index + AFTER + 1)])
        });
        let instructions = around.unwrap_or_default().iter();
        Self {
            check: finding.check().name(),
            severity: finding.severity(),
            known: false,
            waived: false,
            waiver_reason: None,
            message: finding.message().to_owned(),
            offset: finding.offset(),
            source: None,
            instructions: instructions
                .map(|line| Instruction { offset: line.offset, text: line.text.clone() })
                .collect(),
            scenario: finding.scenario().map(str::to_owned),
            trace: None,
        }
    }

    fn judged(
        finding: &Finding,
        listing: Option<&Listing>,
        family: Option<Family>,
        waivers: &Waivers,
    ) -> Self {
        let waiver = waivers.find(family, finding);
        let waiver_reason = waiver.and_then(|waiver| waiver.reason()).map(str::to_owned);
        Self { waived: waiver.is_some(), waiver_reason, ..Self::new(finding, listing) }
    }

    /// Whether it is more than advice.
    pub fn is_fault(&self) -> bool {
        self.severity != Severity::Advice
    }

    pub fn fails(&self) -> bool {
        self.is_fault() && !self.known && !self.waived
    }
}

impl Verdict {
    pub fn new(handler: &Handler, old: Option<&Old>, waivers: &Waivers, extras: Extras) -> Self {
        let (Some(code), Some(family)) = (handler.code(), handler.family()) else {
            let entry = Entry::judged(&cwsr_verify::unknown_family(), None, None, waivers);
            return Self::of_entries(handler.identity(), vec![entry]);
        };
        let report =
            cwsr_verify::verify_with_limit(code, handler.tree_limit.unwrap_or(family.size_limit()));
        let comparison = old.and_then(|old| old.compare(family, &report));
        let (new, known, mended) = match &comparison {
            Some(Comparison { new, known, mended, .. }) => (&new[..], &known[..], &mended[..]),
            None => (report.findings(), &[][..], &[][..]),
        };

        let listing = (report.scenarios() > 0).then(|| Listing::new(code));
        let findings: Vec<_> = new.iter().chain(known).collect();
        let entry = |(index, finding): (usize, &&Finding)| Entry {
            known: index >= new.len(),
            source: finding
                .offset()
                .and_then(|offset| handler.place(offset))
                .map(|at| at.to_string()),
            ..Entry::judged(finding, listing.as_ref(), Some(family), waivers)
        };
        let mut entries: Vec<_> = findings.iter().enumerate().map(entry).collect();
        if let Some((check, listing)) = extras.trace.zip(listing.as_ref()) {
            let wanted =
                |entry: &Entry| check.map_or(entry.fails(), |check| check.name() == entry.check);
            if let Some(index) =
                entries.iter().position(|entry| wanted(entry) && entry.scenario.is_some())
            {
                entries[index].trace = Some(trace(code, findings[index], listing));
            }
        }
        Self {
            compared: comparison.is_some(),
            scenarios: report.scenarios(),
            unexercised: report.unexercised().to_vec(),
            mended: mended.iter().map(|finding| Entry::new(finding, None)).collect(),
            cost: extras.cost.then(|| Spending::of(code)),
            old_cost: old
                .and_then(|old| old.code(family))
                .filter(|_| extras.cost)
                .map(Spending::of),
            ..Self::of_entries(handler.identity(), entries)
        }
    }

    /// For an old handler that has no successor.
    pub fn of_removed(old: &Code, waivers: &Waivers) -> Self {
        let entry = Entry::judged(
            &cwsr_verify::handler_removed(),
            None,
            Some(Family::of(old.target())),
            waivers,
        );
        Self {
            compared: true,
            ..Self::of_entries(Identity::new(&old.clone().into(), None), vec![entry])
        }
    }

    fn of_entries(identity: Identity, findings: Vec<Entry>) -> Self {
        Self {
            identity,
            passed: !findings.iter().any(Entry::fails),
            compared: false,
            scenarios: 0,
            unexercised: Vec::new(),
            findings,
            mended: Vec::new(),
            cost: None,
            old_cost: None,
        }
    }

    /// The family's name, or else the array's.
    pub fn name(&self) -> &str {
        self.identity.family.unwrap_or(&self.identity.name)
    }
}

fn trace(code: &Code, finding: &Finding, listing: &Listing) -> Vec<TraceStep> {
    let text = |offset| listing.index_at(offset).map(|index| listing.lines()[index].text.clone());
    let steps = cwsr_verify::trace(code, finding).into_iter();
    steps.map(|step| TraceStep { text: text(step.offset).unwrap_or_default(), step }).collect()
}
