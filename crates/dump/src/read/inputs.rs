//! From the files and folders that the user names to the processes that they hold.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::note::GpuState;
use super::pair::{self, Partner};
use super::{Core, Overrides, Progress, Source, Wanted, process};
use crate::{Damage, Error, Process, limits};

/// Well below the descriptors that any system gives a process.
const MOST_OPEN_FILES: usize = 128;

/// The processes of one job.
#[derive(Default)]
pub struct Job {
    /// In the order of their GPU cores.
    pub processes: Vec<Process>,
    /// The host cores that belong to none of them.
    pub unpaired: Vec<String>,
    /// The files of a folder that could not be read at all.
    pub unreadable: Vec<Damage>,
}

impl Job {
    /// Its one process.
    pub fn into_only_process(self) -> Result<Process, Error> {
        let names = self.processes.iter().map(Process::name).collect::<Vec<_>>().join(", ");
        let why = format!("these are the cores of {} processes, not one", self.processes.len());
        let [mut only] = self.processes.try_into().map_err(|_| Error::unsuitable(names, why))?;
        only.damage.extend(self.unreadable);
        Ok(only)
    }

    /// What is wrong with all the files.
    pub fn damage(&self) -> impl Iterator<Item = &Damage> {
        self.unreadable.iter().chain(self.processes.iter().flat_map(|process| &process.damage))
    }
}

/// Reads core files, and the cores in folders. The other files in a folder are passed over.
pub fn open_cores(
    paths: &[impl AsRef<Path>],
    overrides: Overrides,
    progress: Progress,
) -> Result<Job, Error> {
    let (mut found, mut unreadable, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut is_new = |path: &Path| seen.insert(fs::canonicalize(path).unwrap_or(path.to_owned()));
    let mut opened = 0;
    let mut open = |path: &Path| {
        let mut source = Source::open(path, Wanted::Core, progress)?;
        opened += 1;
        if opened > MOST_OPEN_FILES {
            source.close();
        }
        Core::parse(source)
    };
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            found.extend(is_new(path).then(|| open(path)).transpose()?);
            continue;
        }
        let unlisted = |source| Error::Io { file: path.display().to_string(), source };
        for file in files_below(path, limits::FOLDER_DEPTH).map_err(unlisted)? {
            match is_new(&file).then(|| open(&file)) {
                Some(Ok(core)) => found.push(core),
                Some(Err(Error::NotACore { file })) if pair::pid_in_name(&file).is_some() => {
                    let why = "it has the name of a core, but is empty or something else";
                    unreadable.push(Damage::new(&file, None, why));
                }
                None | Some(Err(Error::NotACore { .. })) => {}
                Some(Err(Error::Io { file, source })) => {
                    unreadable.push(Damage::new(&file, None, format!("cannot be read: {source}")));
                }
                Some(Err(Error::Unsuitable { input, why })) => {
                    unreadable.push(Damage::new(&input, None, why));
                }
            }
        }
    }
    if found.is_empty() && unreadable.is_empty() {
        let names: Vec<_> = paths.iter().map(|path| path.as_ref().display().to_string()).collect();
        return Err(Error::unsuitable(names.join(", "), "there are no core files in it"));
    }
    Ok(Job { unreadable, ..assemble(found, overrides)? })
}

/// Reads cores that are already open.
pub fn cores(sources: Vec<Source>, overrides: Overrides) -> Result<Job, Error> {
    assemble(sources.into_iter().map(Core::parse).collect::<Result<_, _>>()?, overrides)
}

fn files_below(folder: &Path, depth: usize) -> io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    // Shorter names first puts rank 2 before rank 10.
    entries.sort_by_cached_key(|entry| (entry.file_name().len(), entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        if entry.path().is_file() {
            files.push(entry.path());
        } else if depth > 0 && entry.file_type()?.is_dir() {
            // A folder such as `lost+found` must not hide the cores beside it.
            files.extend(files_below(&entry.path(), depth - 1).unwrap_or_default());
        }
    }
    Ok(files)
}

fn assemble(cores: Vec<Core>, overrides: Overrides) -> Result<Job, Error> {
    let (gpus, hosts): (Vec<_>, Vec<_>) = cores.into_iter().partition(Core::has_gpu_state);
    if let ([], [host, ..]) = (&gpus[..], &hosts[..]) {
        return Err(only_a_host_core(host));
    }
    let with_state = |mut gpu| {
        let state = GpuState::of(&mut gpu);
        (gpu, state)
    };
    let gpus: Vec<_> = gpus.into_iter().map(with_state).collect();
    let partners = pair::partners(&gpus, &hosts);
    let mut hosts: Vec<_> = hosts.into_iter().map(Some).collect();
    let mut processes = Vec::new();
    for ((mut gpu, state), partner) in gpus.into_iter().zip(partners) {
        gpu.pid = gpu.pid.or(pair::pid_in_name(gpu.source.name()));
        let host = match partner {
            Partner::Host(index) => hosts[index].take(),
            Partner::NotNeeded => None,
            Partner::Ambiguous | Partner::None => {
                if gpu.state.is_some() {
                    gpu.damage.push(lacks_host_core(&gpu, partner));
                }
                None
            }
        };
        let expects_host_memory = host.is_some() || partner == Partner::NotNeeded;
        processes.push(process::read(gpu, state, host, expects_host_memory, overrides));
    }
    let unpaired = hosts.iter().flatten().map(|host| host.source.name().to_owned()).collect();
    Ok(Job { processes, unpaired, unreadable: Vec::new() })
}

fn only_a_host_core(host: &Core) -> Error {
    let pid = host.pid.map_or("PID".to_owned(), |pid| pid.to_string());
    let mut why = format!(
        "this core has no GPU state; also give the runtime's GPU core of that process \
         (gpucore.{pid}, or a name that ends in .gpu)"
    );
    if let Some(damage) = host.damage.first() {
        why += &format!(", unless this is a merged core that has lost it: {}", damage.message);
    }
    Error::unsuitable(host.source.name(), why)
}

fn lacks_host_core(gpu: &Core, partner: Partner) -> Damage {
    let pid = gpu.pid.map_or("PID".to_owned(), |pid| pid.to_string());
    let advice = match partner {
        Partner::Ambiguous => {
            "and nothing tells which host core is this process's; give just the two that belong \
             together"
                .to_owned()
        }
        _ => format!("so also give the host core of the same process (usually core.{pid})"),
    };
    let message = format!(
        "this GPU core lacks the host's memory (the list of code objects, and often the save \
         areas), {advice}"
    );
    Damage::new(gpu.source.name(), None, message)
}
