//! From addresses to kernels, functions, source lines and instructions.

mod arguments;
mod container;
mod dwarf;
mod listing;
mod name;
mod object;
mod search;
mod symbols;
mod uri;

use std::collections::HashMap;

pub use arguments::{Argument, Arguments};
pub use dwarf::Frame;
pub use listing::Instruction;
pub use name::Name;
pub use object::{CodeObject, ElfFile, Origin};
pub use search::{Findings, Search};

use crate::{Dispatch, Process, Wave};

/// What is known about one address in a code object.
#[derive(Debug)]
pub struct Place {
    /// An index into [`Program::objects`].
    pub object: usize,
    /// The address in the object's ELF file.
    pub elf_address: u64,
    /// The function that it is in.
    pub function: Option<Function>,
    /// The source lines, from the innermost inlined function outward.
    pub frames: Vec<Frame>,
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
        for (index, object) in self.objects.iter().enumerate() {
            let Some(bytes) = object.elf() else { continue };
            let symbols = match symbols::Symbols::new(bytes, object.load_address) {
                Ok(symbols) => symbols,
                Err(error) => {
                    findings.note(format!("{} is not valid ELF: {error}", object.title()));
                    continue;
                }
            };
            let inside = || object.wanted.iter().copied().filter(|&at| object.contains(at));
            let elf_addresses: Vec<_> = inside().map(|at| at - object.load_address).collect();
            let lines = dwarf::frames(&symbols.elf, bytes, &elf_addresses).unwrap_or_else(|why| {
                findings.note(format!("{} has unusable source lines: {why}", object.title()));
                vec![Vec::new(); elf_addresses.len()]
            });
            for ((address, elf_address), frames) in inside().zip(elf_addresses).zip(lines) {
                self.kernels.extend(symbols.kernel(address).map(|name| (address, name)));
                let function = symbols.function(address);
                let frames = dwarf::completed(frames, function.as_ref());
                self.places.insert(address, Place { object: index, elf_address, function, frames });
            }
        }
    }

    /// What is at the PC or the [`Wave::site`] of one of the process's waves.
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
