//! A dispatch's arguments, by the metadata of its code object.

use std::borrow::Cow;

use goblin::elf::Elf;
use serde::Deserialize;

use super::Program;
use super::symbols::DESCRIPTOR_SUFFIX;
use crate::{Dispatch, limits};

const NT_AMDGPU_METADATA: u32 = 32;

/// One argument of a kernel.
#[derive(Clone, Debug, Deserialize)]
pub struct Argument {
    /// Its name, which only some compilers record.
    #[serde(rename = ".name")]
    pub name: Option<String>,
    /// Its type, likewise.
    #[serde(rename = ".type_name")]
    pub type_name: Option<String>,
    /// Such as `global_buffer`, `by_value` or `hidden_block_count_x`.
    #[serde(rename = ".value_kind")]
    pub kind: String,
    /// Where it is among the arguments' bytes.
    #[serde(rename = ".offset")]
    pub offset: u32,
    /// Its size.
    #[serde(rename = ".size")]
    pub size: u32,
}

#[derive(Debug, Deserialize)]
struct Kernel {
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".kernarg_segment_size")]
    size: u32,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

impl Metadata {
    /// An object that was linked from several has a note for each.
    fn of(bytes: &[u8]) -> Self {
        let notes = Elf::parse(bytes).ok().and_then(|elf| elf.iter_note_headers(bytes));
        let kernels = (notes.into_iter().flatten().map_while(Result::ok))
            .filter(|note| note.name == "AMDGPU" && note.n_type == NT_AMDGPU_METADATA)
            .filter_map(|note| rmp_serde::from_slice::<Self>(note.desc).ok())
            .flat_map(|metadata| metadata.kernels);
        Self { kernels: kernels.collect() }
    }
}

/// What one dispatch was given.
pub struct Arguments<'a> {
    /// What the bytes mean, if the code object says.
    pub list: Option<&'a [Argument]>,
    /// The number of bytes; 0 if nothing tells.
    pub size: u32,
    /// The bytes, if the dump has them.
    pub bytes: Option<Cow<'a, [u8]>>,
}

impl Arguments<'_> {
    /// The bytes of one argument.
    pub fn value(&self, argument: &Argument) -> Option<&[u8]> {
        crate::format::range(self.bytes.as_ref()?, argument.offset.into(), argument.size.into())
    }

    /// An argument of up to 8 bytes as an unsigned number.
    pub fn number(&self, argument: &Argument) -> Option<u64> {
        self.value(argument).filter(|bytes| bytes.len() <= 8).map(crate::format::zero_extended)
    }
}

impl Argument {
    /// Whether it points to memory.
    pub fn is_pointer(&self) -> bool {
        self.kind == "global_buffer"
    }

    /// Whether the runtime adds it, unseen in the source.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

impl Program<'_> {
    /// The arguments of one of the process's dispatches.
    pub fn arguments(&self, dispatch: &Dispatch) -> Arguments<'_> {
        let kernel = self.kernel(dispatch).and_then(|name| {
            let object = self.object_at(dispatch.packet.kernel_descriptor)?;
            let read = || object.elf().map(Metadata::of).unwrap_or_default();
            let mut kernels = object.metadata.get_or_init(read).kernels.iter();
            kernels
                .find(|own| own.descriptor.strip_suffix(DESCRIPTOR_SUFFIX) == Some(name.symbol()))
        });
        let described = dispatch.descriptor.map(|descriptor| descriptor.kernarg_size);
        let size = kernel.map(|kernel| kernel.size).or(described).unwrap_or(0);
        let size = size.min(limits::KERNARG_BYTES);
        let bytes = self.process.memory.read(dispatch.packet.kernarg, size.into());
        Arguments { list: kernel.map(|kernel| &kernel.arguments[..]), size, bytes }
    }
}
