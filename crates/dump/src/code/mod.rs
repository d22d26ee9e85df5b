//! From addresses to kernels, functions, source lines and instructions.

mod arguments;
mod container;
mod dwarf;
mod file;
mod listing;
mod name;
mod object;
mod search;
mod symbols;
mod uri;

use std::collections::{BTreeMap, HashMap};

pub use arguments::{Argument, Arguments};
pub use dwarf::Frame;
pub use file::{ElfFile, Origin};
pub use listing::Instruction;
pub use name::Name;
pub use object::CodeObject;
pub use search::{Findings, Search};

use crate::{Dispatch, Process, Wave};

/// What is known about one address in a code object.
#[derive(Debug)]
pub struct Place {
    /// The address in the object's ELF file.
    pub elf_address: u64,
    /// The function that it is in.
    pub function: Option<Function>,
    /// The source lines, from the innermost inlined function outward.
    pub frames: Vec<Frame>,
}

impl Place {
    /// The symbol table has the name in full even where the debug information is only line tables,
    /// or missing.
    fn name_outermost_frame(&mut self) {
        if let Some(function) = &self.function {
            let outermost = self.frames.pop().unwrap_or_default();
            self.frames.push(Frame { function: Some(function.name.clone()), ..outermost });
        }
    }
}

/// A function's symbol.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Name,
    /// The address of its first instruction in the process.
    pub start: u64,
    /// Whether it is a kernel, which nothing calls.
    pub is_kernel: bool,
}

/// A process, with names for the places that its waves are at.
pub struct Program<'a> {
    /// The process.
    pub process: &'a Process,
    /// Its code objects, by load address.
    pub objects: Vec<CodeObject<'a>>,
    places: HashMap<u64, Place>,
    /// By the address of their descriptors.
    kernels: HashMap<u64, Name>,
}

impl<'a> Program<'a> {
    /// Finds the code objects of each process, and looks up all its waves in them.
    pub fn load(processes: &'a [Process], search: &Search) -> (Vec<Self>, Findings) {
        let mut programs: Vec<_> = processes.iter().map(Self::without_files).collect();
        let mut findings = search.run(&mut programs);
        for program in &mut programs {
            program.look_up(&mut findings);
        }
        (programs, findings)
    }

    fn without_files(process: &'a Process) -> Self {
        let objects = object::list(process, &wanted_addresses(process));
        Self { process, objects, places: HashMap::new(), kernels: HashMap::new() }
    }

    fn look_up(&mut self, findings: &mut Findings) {
        let faulted = self.process.waves.iter().filter(|wave| wave.has_memory_fault());
        let faults: BTreeMap<_, _> = faulted.map(|wave| (wave.site(), wave)).collect();
        for object in &self.objects {
            let Some(bytes) = object.elf() else { continue };
            let symbols = match symbols::Symbols::new(bytes, object.load_address) {
                Ok(symbols) => symbols,
                Err(error) => {
                    findings.note(format!("{} is not valid ELF: {error}", object.title()));
                    continue;
                }
            };
            let place = |address: u64| {
                let (elf_address, function) =
                    (address - object.load_address, symbols.function(address));
                (address, Place { elf_address, function, frames: Vec::new() })
            };
            let mut addresses = object.wanted.clone();
            addresses.retain(|&address| object.contains(address));
            self.kernels.extend(addresses.iter().filter_map(|&at| Some((at, symbols.kernel(at)?))));
            // A listing starts from the function of its site, so those come first.
            self.places.extend(addresses.iter().copied().map(place));
            let listings = faults.range(object.extent()).flat_map(|(_, wave)| self.listing(wave));
            let suspects = listings.filter(|own| own.is_suspect).map(|own| own.range.start);
            addresses.extend(suspects.filter(|&address| object.contains(address)));

            let mut places: Vec<_> = addresses.into_iter().map(place).collect();
            let unlined = places.iter_mut().map(|(_, place)| place);
            if let Err(why) = dwarf::add_frames(&symbols.elf, bytes, unlined) {
                findings.note(format!("{} has unusable source lines: {why}", object.title()));
            } else if object.file.is_some() && !dwarf::has_lines(&symbols.elf) {
                let advice = "compile it with -g or -gline-tables-only";
                findings.note(format!("{} has no source lines; {advice}", object.title()));
            }
            places.iter_mut().for_each(|(_, place)| place.name_outermost_frame());
            self.places.extend(places);
        }
    }

    /// What is at the PC or the [`Wave::site`] of one of the process's waves, or at a suspect in
    /// its [listing](Self::listing).
    pub fn place(&self, address: u64) -> Option<&Place> {
        self.places.get(&address)
    }

    /// The kernel that `dispatch` launched.
    pub fn kernel(&self, dispatch: &Dispatch) -> Option<&Name> {
        self.kernels.get(&dispatch.packet.kernel_descriptor)
    }

    /// The kernel that `wave` runs: its dispatch's, or else the one that its PC is in.
    pub fn kernel_of(&self, wave: &Wave) -> Option<&Name> {
        let launched = self.process.dispatch_of(wave).and_then(|dispatch| self.kernel(dispatch));
        launched.or_else(|| {
            let function = self.place(wave.site())?.function.as_ref()?;
            function.is_kernel.then_some(&function.name)
        })
    }

    /// The object that `address` is in.
    pub fn object_at(&self, address: u64) -> Option<&CodeObject<'a>> {
        let after = self.objects.partition_point(|object| object.load_address <= address);
        self.objects[..after].last().filter(|object| object.contains(address))
    }
}

/// The addresses that a report can ask about, in order.
fn wanted_addresses(process: &Process) -> Vec<u64> {
    let descriptors = process.dispatches.iter().map(|dispatch| dispatch.packet.kernel_descriptor);
    let traps = process.waves.iter().filter(|wave| wave.trapped).map(Wave::site);
    let pcs = process.waves.iter().map(|wave| wave.pc);
    let mut addresses: Vec<_> = pcs.chain(traps).chain(descriptors).collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}
