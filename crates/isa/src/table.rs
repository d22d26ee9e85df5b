//! The generated rows, indexed for one chip.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::chip::{Traits, llvm_index};
use crate::format::{Format, Frames};
use crate::generated::names::ALIASES;
use crate::generated::opcodes::ROWS;
use crate::generated::ops::OPS;
use crate::generated::signatures::SIGNATURES;
use crate::layout::Layout;
use crate::numbering::Numbering;
use crate::signature::Signature;
use crate::{Op, Target};

/// A set of LLVM's chips.
#[derive(Clone, Copy)]
pub(crate) struct Chips(pub u64);

/// One spelling in one format.
pub(crate) struct Row {
    format: Format,
    name: &'static str,
    /// The operation and the number of its signature, unless it is known by name only.
    meaning: Option<(Op, u16)>,
    /// For those known by name only, the words of a constant that always follows.
    tail: u8,
    opcodes: &'static [(u16, Chips)],
}

type Opcodes = &'static [(u16, Chips)];

pub(crate) const fn full(
    format: Format,
    name: &'static str,
    op: Op,
    signature: u16,
    opcodes: Opcodes,
) -> Row {
    Row { format, name, meaning: Some((op, signature)), tail: 0, opcodes }
}

pub(crate) const fn named(format: Format, name: &'static str, tail: u8, opcodes: Opcodes) -> Row {
    Row { format, name, meaning: None, tail, opcodes }
}

/// An opcode of one chip.
pub(crate) struct Entry {
    pub name: &'static str,
    pub tail: u8,
    pub form: Option<Form>,
    /// The names of its SDWA and DPP variants, made on first use.
    pub variants: OnceLock<Box<[String; 2]>>,
}

/// One way to encode an operation on one chip.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub op: Op,
    pub name: &'static str,
    pub format: Format,
    pub opcode: u16,
    pub signature: &'static Signature,
}

impl Form {
    pub fn stem(&self) -> &'static str {
        stem(self.name)
    }

    /// LLVM encodes the constants of these as 32-bit ones, but takes only those that fit a half.
    pub fn compares_halves(&self) -> bool {
        self.format == Format::Sopc && self.name.ends_with("_f16")
    }

    /// Whether it is the VOP3 form of an operation that also has a 32-bit one.
    pub fn is_long(&self) -> bool {
        self.format == Format::Vop3 && self.name.ends_with("_e64")
    }
}

/// A name without its `_e32` or `_e64`.
pub(crate) fn stem(name: &str) -> &str {
    name.strip_suffix("_e32").or_else(|| name.strip_suffix("_e64")).unwrap_or(name)
}

/// Everything that encoding and decoding need to know of one chip.
pub(crate) struct Table {
    pub target: Target,
    pub traits: Traits,
    pub frames: Frames,
    pub numbering: Numbering,
    bit: u64,
    layouts: Vec<Layout>,
    entries: Vec<Entry>,
    /// For each format and opcode, a position in `entries`.
    by_opcode: Vec<Vec<Option<u16>>>,
    /// For each operation, the positions of its shorter and its longer form.
    by_op: Vec<[Option<u16>; 2]>,
    spellings: OnceLock<HashMap<&'static str, Op>>,
}

impl Table {
    pub fn of(target: Target) -> &'static Self {
        static TABLES: [OnceLock<Box<Table>>; Target::COUNT] =
            [const { OnceLock::new() }; Target::COUNT];
        TABLES[target.index()].get_or_init(|| Box::new(Self::new(target)))
    }

    fn new(target: Target) -> Self {
        let traits = Traits::of(target);
        let bit = 1 << llvm_index(target);
        let mut table = Self {
            target,
            traits,
            frames: Frames::new(traits),
            numbering: Numbering::new(traits, bit),
            bit,
            layouts: Format::ALL.iter().map(|&format| Layout::new(format, traits)).collect(),
            entries: Vec::new(),
            by_opcode: vec![Vec::new(); Format::ALL.len()],
            by_op: vec![[None; 2]; OPS.len()],
            spellings: OnceLock::new(),
        };
        for row in ROWS {
            for &(opcode, _) in row.opcodes.iter().filter(|(_, chips)| chips.0 & bit != 0) {
                table.add(row, opcode);
            }
        }
        table
    }

    fn add(&mut self, row: &Row, opcode: u16) {
        let &Row { format, name, tail, .. } = row;
        let position = Some(self.entries.len() as u16);
        let form = row.meaning.map(|(op, signature)| {
            let signature = &SIGNATURES[usize::from(signature)];
            Form { op, name, format, opcode, signature }
        });
        if let Some(form) = form {
            self.by_op[form.op as usize][usize::from(format == Format::Vop3)] = position;
        }
        let opcodes = &mut self.by_opcode[format as usize];
        opcodes.resize(opcodes.len().max(usize::from(opcode) + 1), None);
        opcodes[usize::from(opcode)] = position;
        self.entries.push(Entry { name, tail, form, variants: OnceLock::new() });
    }

    pub fn is_in(&self, chips: Chips) -> bool {
        chips.0 & self.bit != 0
    }

    /// The rows of a generated list of names that hold for this chip.
    pub fn names(
        &self,
        list: &'static [(u16, &'static str, Chips)],
    ) -> impl Iterator<Item = (u16, &'static str)> {
        list.iter().filter(|row| self.is_in(row.2)).map(|&(value, name, _)| (value, name))
    }

    pub fn layout(&self, format: Format) -> &Layout {
        &self.layouts[format as usize]
    }

    pub fn entry(&self, format: Format, opcode: u32) -> Option<&Entry> {
        let position = (*self.by_opcode[format as usize].get(opcode as usize)?)?;
        Some(&self.entries[usize::from(position)])
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The ways to encode `op`, shortest first.
    pub fn forms(&self, op: Op) -> impl DoubleEndedIterator<Item = &Form> {
        let positions = self.by_op[op as usize].into_iter().flatten();
        positions.filter_map(|position| self.entries[usize::from(position)].form.as_ref())
    }

    /// Every mnemonic that the chip takes, without `_e32` or `_e64`.
    pub fn spellings(&self) -> &HashMap<&'static str, Op> {
        self.spellings.get_or_init(|| {
            let aliases = ALIASES.iter().filter(|row| self.is_in(row.2)).map(|row| (row.0, row.1));
            let forms = self.entries.iter().filter_map(|entry| entry.form);
            aliases.chain(forms.map(|form| (form.stem(), form.op))).collect()
        })
    }
}

/// The chips that have an instruction called `name`.
pub(crate) fn chips_with(name: &str) -> impl Iterator<Item = Target> {
    let rows = ROWS.iter().filter(|row| stem(row.name) == name);
    let chips = rows.flat_map(|row| row.opcodes).fold(0, |all, (_, chips)| all | chips.0);
    Target::all().filter(move |&target| chips >> llvm_index(target) & 1 == 1)
}
