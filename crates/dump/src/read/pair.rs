//! Finds the host core that belongs to each GPU core.
//!
//! A GPU core does not record its process. It does name places in the host's memory, which
//! settles the matter when addresses are randomised. The ranks of one job can have the same
//! addresses, though, and then the process ids and the files' names must decide.

use std::path::Path;

use super::Core;
use super::note::GpuState;
use crate::format::{DebugRoot, QueueDescriptor, QueueEntry, record_at};

/// No runtime has a later ABI, so a larger number is not one.
const PLAUSIBLE_ABIS: std::ops::RangeInclusive<u32> = 1..=255;

/// What was found for one GPU core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Partner {
    /// It has the host's memory itself.
    NotNeeded,
    /// An index into the host cores.
    Host(usize),
    Ambiguous,
    None,
}

/// How well two files' names agree; the larger the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Affinity {
    same_process: bool,
    same_folder: bool,
    same_stem: bool,
    shared_numbers: usize,
}

/// A GPU core and a host core are paired if each is the other's one best fit.
pub(super) fn partners(gpus: &[(Core, GpuState)], hosts: &[Core]) -> Vec<Partner> {
    let needs_host = |(gpu, state): &(Core, GpuState)| {
        gpu.is_gpu_only && peek::<DebugRoot>(gpu, state.runtime.r_debug).is_none()
    };
    let fits: Vec<Vec<_>> = gpus
        .iter()
        .map(|entry| {
            let (gpu, state) = entry;
            let fits = |host| needs_host(entry) && content_fits(gpu, state, host);
            hosts.iter().map(|host| affinity(gpu, host).filter(|_| fits(host))).collect()
        })
        .collect();
    let partner = |(index, row): (usize, &Vec<_>)| match only_best(row.iter().copied()) {
        _ if !needs_host(&gpus[index]) => Partner::NotNeeded,
        Some(host) if only_best(fits.iter().map(|row| row[host])) == Some(index) => {
            Partner::Host(host)
        }
        _ if row.iter().any(Option::is_some) => Partner::Ambiguous,
        _ => Partner::None,
    };
    fits.iter().enumerate().map(partner).collect()
}

fn only_best(fits: impl Iterator<Item = Option<Affinity>> + Clone) -> Option<usize> {
    let best = fits.clone().max()??;
    let mut equals = fits.enumerate().filter(|&(_, fit)| fit == Some(best));
    let (first, _) = equals.next()?;
    equals.next().is_none().then_some(first)
}

/// Whether most of what the GPU core says of the host's memory is true of `host`. What a host
/// core maps but has lost counts as true.
fn content_fits(gpu: &Core, state: &GpuState, host: &Core) -> bool {
    let maps = |address| host.mappings.iter().any(|map| (map.start..map.end).contains(&address));
    let root = state.runtime.r_debug;
    let has_root = peek::<DebugRoot>(host, root)
        .map_or_else(|| maps(root), |root| PLAUSIBLE_ABIS.contains(&root.version));
    let queues = state.queues.iter().map(|queue| &queue.entry).filter(|queue| {
        queue.kind == QueueEntry::AQL && peek::<QueueDescriptor>(gpu, queue.descriptor()).is_none()
    });
    let has_queues = queues.map(|queue| match peek::<QueueDescriptor>(host, queue.descriptor()) {
        Some(descriptor) => descriptor.ring == queue.ring,
        None => maps(queue.descriptor()) || maps(queue.save_area),
    });
    has_queues.chain([has_root]).map(|holds| if holds { 1 } else { -1 }).sum::<i32>() > 0
}

fn peek<T: bytemuck::Pod>(core: &Core, address: u64) -> Option<T> {
    core.segments.iter().find_map(|segment| {
        let skipped = address.checked_sub(segment.address).filter(|&at| at < segment.len)?;
        record_at(core.source.bytes(), segment.offset.checked_add(skipped)?)
    })
}

/// `None` if the names say that the two are of different processes.
fn affinity(gpu: &Core, host: &Core) -> Option<Affinity> {
    let (gpu_name, host_name) = (Name::of(gpu), Name::of(host));
    let pid = pid_in_name(gpu);
    let same_process = pid.is_some_and(|pid| host.pid == Some(pid) || host_name.has(pid));
    let names_its_process =
        host_name.number_after("core.").is_some() || host.pid.is_some_and(|pid| host_name.has(pid));
    if pid.is_some() && !same_process && names_its_process {
        return None;
    }
    Some(Affinity {
        same_process,
        same_folder: gpu_name.folder == host_name.folder,
        same_stem: gpu_name.stem() == host_name.stem(),
        shared_numbers: gpu_name.numbers().filter(|&number| host_name.has(number)).count(),
    })
}

/// The runtime calls its core `gpucore.PID`, or by the system's pattern with `.gpu` added.
pub(super) fn pid_in_name(gpu: &Core) -> Option<u32> {
    let name = Name::of(gpu);
    name.number_after("gpucore.").or_else(|| name.number_after("core."))
}

struct Name<'a> {
    folder: Option<&'a Path>,
    file: &'a str,
}

impl<'a> Name<'a> {
    fn of(core: &'a Core) -> Self {
        let path = Path::new(core.source.name());
        let file = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        Self { folder: path.parent(), file }
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.file.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
    }

    fn has(&self, number: u32) -> bool {
        self.numbers().any(|own| own == number)
    }

    /// The number in a name that is `prefix`, a number, and nothing else of note.
    fn number_after(&self, prefix: &str) -> Option<u32> {
        match self.stem()[..] {
            [number] if self.file.starts_with(prefix) => number.parse().ok(),
            _ => None,
        }
    }

    /// The parts between dots that do not only say what kind of file it is.
    fn stem(&self) -> Vec<&'a str> {
        const KINDS: [&str; 8] = ["core", "gpucore", "hostcore", "gpu", "host", "zst", "xz", "gz"];
        self.file.split('.').filter(|part| !KINDS.contains(part)).collect()
    }
}
