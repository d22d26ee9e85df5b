//! The functions and kernels that a code object's symbol tables name.

use std::collections::{HashMap, HashSet};

use goblin::elf::Elf;
use goblin::elf::sym::STT_FUNC;

use super::{Function, Name};

/// What follows a kernel's name in the symbol of its descriptor.
pub(super) const DESCRIPTOR_SUFFIX: &str = ".kd";

pub(super) struct Symbols<'a> {
    pub elf: Elf<'a>,
    /// Address, size and name, by address.
    functions: Vec<(u64, u64, &'a str)>,
    descriptors: HashMap<u64, &'a str>,
    kernels: HashSet<&'a str>,
}

impl<'a> Symbols<'a> {
    pub fn new(bytes: &'a [u8], load_address: u64) -> goblin::error::Result<Self> {
        let elf = Elf::parse(bytes)?;
        let (mut functions, mut descriptors) = (Vec::new(), HashMap::new());
        for (table, names) in [(&elf.syms, &elf.strtab), (&elf.dynsyms, &elf.dynstrtab)] {
            for symbol in table.iter().filter(|symbol| !symbol.is_import()) {
                let Some(name) = names.get_at(symbol.st_name) else { continue };
                let address = load_address.wrapping_add(symbol.st_value);
                if symbol.st_type() == STT_FUNC {
                    functions.push((address, symbol.st_size, name));
                } else if let Some(kernel) = name.strip_suffix(DESCRIPTOR_SUFFIX) {
                    descriptors.insert(address, kernel);
                }
            }
        }
        functions.sort_unstable();
        let kernels = descriptors.values().copied().collect();
        Ok(Self { elf, functions, descriptors, kernels })
    }

    /// The kernel whose descriptor is at `address`.
    pub fn kernel(&self, address: u64) -> Option<Name> {
        self.descriptors.get(&address).copied().map(Name::new)
    }

    /// The function around `address`. One written in assembly often has no size.
    pub fn function(&self, address: u64) -> Option<Function> {
        let after = self.functions.partition_point(|&(start, ..)| start <= address);
        let &(start, size, name) = self.functions[..after].last()?;
        let is_kernel = self.kernels.contains(name);
        (size == 0 || address - start < size).then(|| Function {
            name: Name::new(name),
            start,
            is_kernel,
        })
    }
}
