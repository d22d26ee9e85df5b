//! Registers and constants, independent of how a chip numbers them.

use std::fmt;
use std::ops::RangeInclusive;

use crate::generated::names::NAMED_SOURCES;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum File {
    /// `s0` ...
    Sgpr,
    /// `ttmp0` ..., which only a trap handler may write.
    Ttmp,
    /// `vcc_lo` and `vcc_hi`.
    Vcc,
    /// `exec_lo` and `exec_hi`.
    Exec,
    /// `m0`.
    M0,
    /// Reads as zero and ignores writes, at any width.
    Null,
    /// `flat_scratch_lo` and `flat_scratch_hi`.
    FlatScratch,
    /// `xnack_mask_lo` and `xnack_mask_hi`.
    XnackMask,
    /// `tba_lo` and `tba_hi`.
    Tba,
    /// `tma_lo` and `tma_hi`.
    Tma,
    /// `v0` ...
    Vgpr,
    /// `a0` ...
    Acc,
}

/// How the registers of a file are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Numbered,
    Halves,
    Single,
}

const FILES: [(File, &str, Naming); 12] = [
    (File::Sgpr, "s", Naming::Numbered),
    (File::Ttmp, "ttmp", Naming::Numbered),
    (File::Vcc, "vcc", Naming::Halves),
    (File::Exec, "exec", Naming::Halves),
    (File::M0, "m0", Naming::Single),
    (File::Null, "null", Naming::Single),
    (File::FlatScratch, "flat_scratch", Naming::Halves),
    (File::XnackMask, "xnack_mask", Naming::Halves),
    (File::Tba, "tba", Naming::Halves),
    (File::Tma, "tma", Naming::Halves),
    (File::Vgpr, "v", Naming::Numbered),
    (File::Acc, "a", Naming::Numbered),
];

impl File {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        FILES.iter().map(|&(file, ..)| file)
    }

    pub(crate) fn name(self) -> &'static str {
        FILES[self as usize].1
    }

    pub(crate) fn naming(self) -> Naming {
        FILES[self as usize].2
    }

    /// The file that `name[...]` indexes: `s`, `ttmp`, `v`, and `a` or `acc`.
    pub fn indexed(name: &str) -> Option<Self> {
        let name = if name == "acc" { "a" } else { name };
        Self::all().find(|file| file.naming() == Naming::Numbered && file.name() == name)
    }

    /// Whether its registers have a value for each lane.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vgpr | Self::Acc)
    }
}

/// `count` adjacent registers from `index`: `exec_hi` is {Exec, 1, 1}, `ttmp[2:3]` {Ttmp, 2, 2}.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg {
    /// Where the registers are.
    pub file: File,
    /// The first of them.
    pub index: u16,
    /// How many there are.
    pub count: u8,
}

impl Reg {
    /// Both halves of `vcc`.
    pub const VCC: Self = Self::new(File::Vcc, 0, 2);
    /// Both halves of `exec`.
    pub const EXEC: Self = Self::new(File::Exec, 0, 2);
    /// `m0`.
    pub const M0: Self = Self::new(File::M0, 0, 1);
    /// `null`.
    pub const NULL: Self = Self::new(File::Null, 0, 1);

    /// `count` registers from `index`.
    pub const fn new(file: File, index: u16, count: u8) -> Self {
        Self { file, index, count }
    }

    /// Whether the two have a register in common. `null` holds nothing, so it overlaps nothing.
    pub fn overlaps(self, other: Self) -> bool {
        self.file == other.file
            && self.file != File::Null
            && u32::from(self.index) < other.end()
            && u32::from(other.index) < self.end()
    }

    /// The index after the last register.
    pub(crate) fn end(self) -> u32 {
        u32::from(self.index) + u32::from(self.count)
    }

    pub(crate) fn resized(self, count: u8) -> Self {
        Self { count, ..self }
    }

    /// The register that one word names, such as `s4`, `exec` or `vcc_hi`, on any chip.
    pub fn named(name: &str) -> Option<Self> {
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(file) = File::indexed(prefix) {
            return Some(Self::new(file, name[prefix.len()..].parse().ok()?, 1));
        }
        File::all().find_map(|file| match (file.naming(), name.strip_prefix(file.name())?) {
            (Naming::Single, "") | (Naming::Halves, "_lo") => Some(Self::new(file, 0, 1)),
            (Naming::Halves, "_hi") => Some(Self::new(file, 1, 1)),
            (Naming::Halves, "") => Some(Self::new(file, 0, 2)),
            _ => None,
        })
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.file.name();
        match (self.file.naming(), self.index, self.count) {
            (Naming::Numbered, index, 1) => write!(f, "{name}{index}"),
            (Naming::Halves, 0, 1) => write!(f, "{name}_lo"),
            (Naming::Halves, 1, 1) => write!(f, "{name}_hi"),
            (Naming::Halves, 0, 2) | (Naming::Single, 0, 1) => f.write_str(name),
            _ if self.file == File::Null => f.write_str(name),
            _ => write!(f, "{name}[{}:{}]", self.index, i64::from(self.end()) - 1),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One of the nine floating-point values that need no literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float(pub(crate) u8);

/// The text and the half, single and double bits of each, in the order of their operand codes.
const FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl Float {
    pub(crate) const INVERSE_TWO_PI: Self = Self(8);

    /// All nine.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FLOATS.len() as u8).map(Self)
    }

    pub(crate) fn text(self) -> &'static str {
        FLOATS[usize::from(self.0)].0
    }

    pub(crate) fn bits16(self) -> u16 {
        FLOATS[usize::from(self.0)].1
    }

    /// What a 32-bit operand reads.
    pub fn bits(self) -> u32 {
        FLOATS[usize::from(self.0)].2
    }

    /// What a 64-bit operand reads.
    pub fn bits64(self) -> u64 {
        FLOATS[usize::from(self.0)].3
    }
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// One or more registers.
    Reg(Reg),
    /// An inline constant, -16 to 64.
    Int(i32),
    /// An inline floating-point constant.
    Float(Float),
    /// The word that follows the instruction.
    Literal(u32),
    /// The two words that follow the instruction, on gfx1250.
    Literal64(u64),
    /// `src_scc`
    Scc,
    /// `src_vccz`
    Vccz,
    /// `src_execz`
    Execz,
    /// Another read-only value, such as `src_shared_base`, by its operand code.
    Special(u8),
}

impl Operand {
    pub(crate) const INLINE_INTS: RangeInclusive<i32> = -16..=64;
    const VCCZ: u8 = 251;
    const EXECZ: u8 = 252;
    const SCC: u8 = 253;

    /// An inline integer if `value` is one, else a literal.
    pub fn number(value: u32) -> Self {
        let signed = value.cast_signed();
        if Self::INLINE_INTS.contains(&signed) { Self::Int(signed) } else { Self::Literal(value) }
    }

    /// The register, if it is one.
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// The register or read-only value that one word names. The prefix `src_` is optional.
    pub fn named(name: &str) -> Option<Self> {
        Reg::named(name).map(Self::Reg).or_else(|| {
            let wanted = Some(name.strip_prefix("src_").unwrap_or(name));
            let found = NAMED_SOURCES.iter().find(|row| row.1.strip_prefix("src_") == wanted)?;
            Some(Self::special(found.0 as u8))
        })
    }

    pub(crate) fn special(code: u8) -> Self {
        match code {
            Self::VCCZ => Self::Vccz,
            Self::EXECZ => Self::Execz,
            Self::SCC => Self::Scc,
            _ => Self::Special(code),
        }
    }

    pub(crate) fn special_code(self) -> Option<u8> {
        match self {
            Self::Vccz => Some(Self::VCCZ),
            Self::Execz => Some(Self::EXECZ),
            Self::Scc => Some(Self::SCC),
            Self::Special(code) => Some(code),
            _ => None,
        }
    }

    pub(crate) fn is_literal(self) -> bool {
        matches!(self, Self::Literal(_) | Self::Literal64(_))
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Reg(reg) => reg.fmt(f),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => f.write_str(value.text()),
            Self::Literal(value) => write!(f, "{value:#x}"),
            Self::Literal64(value) => write!(f, "{value:#x}"),
            Self::Scc | Self::Vccz | Self::Execz | Self::Special(_) => {
                let code = self.special_code().map(u16::from);
                let found = NAMED_SOURCES.iter().find(|row| Some(row.0) == code);
                f.write_str(found.map_or("src_unknown", |row| row.1))
            }
        }
    }
}
