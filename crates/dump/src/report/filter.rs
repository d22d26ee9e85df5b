//! The user's choice of waves.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use super::Subject;
use crate::Device;
use crate::code::{Name, Program};

/// A wave is chosen if it meets every condition. An empty list is no condition.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Wave numbers.
    pub waves: Vec<RangeInclusive<usize>>,
    /// `gpu_id`s, PCI addresses or chips.
    pub devices: Vec<String>,
    /// Queue ids.
    pub queues: Vec<u32>,
    /// Parts of kernels' names, mangled or not.
    pub kernels: Vec<String>,
    /// Only the waves that the runtime or a debugger stopped.
    pub stopped: bool,
}

/// A condition that names something the dump does not have.
#[derive(Debug, thiserror::Error)]
#[error("the dump has no {wanted}; it has {known}")]
pub struct NoMatch {
    wanted: String,
    known: String,
}

impl NoMatch {
    fn new(wanted: String, known: impl Iterator<Item = String>) -> Self {
        const SHOWN: usize = 12;
        let known: BTreeSet<_> = known.collect();
        let more = (known.len() > SHOWN).then(|| "...".to_owned());
        let known: Vec<_> = known.into_iter().take(SHOWN).chain(more).collect();
        let known =
            if known.is_empty() { "none that it can name".into() } else { known.join(", ") };
        Self { wanted, known }
    }
}

impl Filter {
    /// Whether it leaves out nothing.
    pub fn is_empty(&self) -> bool {
        let lists = [self.waves.len(), self.devices.len(), self.queues.len(), self.kernels.len()];
        !self.stopped && lists == [0; 4]
    }

    /// The chosen waves, in order.
    pub fn choose<'a>(&self, programs: &'a [Program<'a>]) -> Result<Vec<Subject<'a>>, NoMatch> {
        self.check(programs)?;
        // Demangling takes longer than all else that is done for a wave.
        let mut verdicts = HashMap::new();
        let mut is_wanted = |kernel: &'a Name| {
            let any = || self.kernels.iter().any(|part| has_part(kernel, part));
            *verdicts.entry(kernel).or_insert_with(any)
        };
        let chosen = Subject::all(programs).filter(|subject| {
            let on_device =
                |name: &String| subject.device().is_some_and(|own| is_called(own, name));
            (!self.stopped || subject.wave.stopped)
                && none_or_any(&self.waves, |range| range.contains(&subject.number))
                && none_or_any(&self.queues, |&id| subject.queue().is_some_and(|own| own.id == id))
                && none_or_any(&self.devices, on_device)
                && (self.kernels.is_empty() || subject.kernel().is_some_and(&mut is_wanted))
        });
        Ok(chosen.collect())
    }

    fn check(&self, programs: &[Program]) -> Result<(), NoMatch> {
        let processes = || programs.iter().map(|program| program.process);
        let count: usize = processes().map(|process| process.waves.len()).sum();
        if let Some(range) = self.waves.iter().find(|range| *range.start() >= count) {
            let known = count.checked_sub(1).map(|last| format!("0 to {last}"));
            return Err(NoMatch::new(format!("wave {}", range.start()), known.into_iter()));
        }
        let devices = || processes().flat_map(|process| &process.devices);
        if let Some(name) = self.devices.iter().find(|name| !devices().any(|d| is_called(d, name)))
        {
            let known =
                devices().map(|own| format!("{} at {}", own.entry.gpu_id, own.pci_address()));
            return Err(NoMatch::new(format!("device {name}"), known));
        }
        let queues = || processes().flat_map(|process| &process.queues).map(|queue| queue.entry.id);
        if let Some(id) = self.queues.iter().find(|&&id| !queues().any(|own| own == id)) {
            return Err(NoMatch::new(format!("queue {id}"), queues().map(|id| id.to_string())));
        }
        for part in &self.kernels {
            let kernels: BTreeSet<_> = Subject::all(programs).filter_map(|s| s.kernel()).collect();
            if !kernels.iter().any(|kernel| has_part(kernel, part)) {
                let known = kernels.iter().map(|kernel| kernel.short());
                return Err(NoMatch::new(format!("kernel with `{part}` in its name"), known));
            }
        }
        Ok(())
    }
}

fn none_or_any<T>(conditions: &[T], holds: impl FnMut(&T) -> bool) -> bool {
    conditions.is_empty() || conditions.iter().any(holds)
}

fn has_part(kernel: &Name, part: &str) -> bool {
    kernel.symbol().contains(part) || kernel.demangled().contains(part)
}

/// The kernel's log puts the PCI domain before the address, which a core does not record.
fn is_called(device: &Device, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    crate::parse_number(&name) == Some(device.entry.gpu_id.into())
        || name.ends_with(&device.pci_address())
        || device.target.is_some_and(|target| target.name() == name)
}
