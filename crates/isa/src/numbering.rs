//! The codes that stand for registers and constants in an operand field.

use crate::Generation::{Gfx8, Gfx9, Gfx10};
use crate::chip::Traits;
use crate::generated::names::NAMED_SOURCES;
use crate::{File, Float, Operand, Reg};

pub(crate) const LITERAL: u32 = 255;
pub(crate) const LITERAL64: u32 = 254;
/// A source field of nine bits holds a VGPR from here on.
pub(crate) const FIRST_VECTOR: u32 = 256;
const VECTOR_REGISTERS: u32 = 256;
const ZERO: u32 = 128;
const LARGEST_INT: u32 = 192;
const SMALLEST_INT: u32 = 208;
const FIRST_FLOAT: u32 = 240;

/// The operand codes of one chip.
pub(crate) struct Numbering {
    /// Each scalar file that the chip has, its first code and its size.
    files: Vec<(File, u32, u32)>,
    /// What each code below [`FIRST_VECTOR`] stands for, as a single register.
    meanings: Vec<Option<Operand>>,
}

fn scalar_files(traits: Traits) -> Vec<(File, u32, u32)> {
    let mut files = vec![(File::Vcc, 106, 2), (File::Exec, 126, 2)];
    // The codes of `xnack_mask` are reserved on all of gfx8, and AMD's one handler uses them there.
    let gcn = [(File::Sgpr, 0, 102), (File::FlatScratch, 102, 2), (File::XnackMask, 104, 2)];
    let rdna = [(File::Sgpr, 0, 106), (File::Ttmp, 108, 16)];
    match traits.generation {
        Gfx8 => {
            files.extend(gcn);
            files.extend([(File::Tba, 108, 2), (File::Tma, 110, 2)]);
            files.extend([(File::Ttmp, 112, 12), (File::M0, 124, 1)]);
        }
        Gfx9 => files.extend(gcn.into_iter().chain([(File::Ttmp, 108, 16), (File::M0, 124, 1)])),
        Gfx10 => files.extend(rdna.into_iter().chain([(File::M0, 124, 1), (File::Null, 125, 1)])),
        _ => files.extend(rdna.into_iter().chain([(File::Null, 124, 1), (File::M0, 125, 1)])),
    }
    files
}

impl Numbering {
    pub fn new(traits: Traits, chip_bit: u64) -> Self {
        let files = scalar_files(traits);
        let mut meanings = vec![None; FIRST_VECTOR as usize];
        let mut define = |code: u32, operand| meanings[code as usize] = Some(operand);
        for &(file, first, size) in &files {
            for index in 0..size {
                define(first + index, Reg::new(file, index as u16, 1).into());
            }
        }
        for value in Operand::INLINE_INTS {
            define(int_code(value), Operand::Int(value));
        }
        for float in Float::all() {
            define(FIRST_FLOAT + u32::from(float.0), Operand::Float(float));
        }
        for &(code, _, chips) in NAMED_SOURCES {
            if u32::from(code) > SMALLEST_INT && chips.0 & chip_bit != 0 {
                define(code.into(), Operand::special(code as u8));
            }
        }
        Self { files, meanings }
    }

    /// What a code other than a literal's or a VGPR's stands for.
    pub fn meaning(&self, code: u32) -> Option<Operand> {
        *self.meanings.get(code as usize)?
    }

    /// How many registers of `file` can be named.
    pub fn size(&self, file: File) -> u32 {
        if file.is_vector() {
            return VECTOR_REGISTERS;
        }
        self.files.iter().find(|row| row.0 == file).map_or(0, |row| row.2)
    }

    /// The code of `operand` in a source field; `None` if the chip lacks it.
    pub fn code(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Reg(reg) if reg.file.is_vector() => Some(FIRST_VECTOR + u32::from(reg.index)),
            Operand::Reg(reg) => {
                let &(_, first, _) = self.files.iter().find(|row| row.0 == reg.file)?;
                Some(first + u32::from(reg.index))
            }
            Operand::Int(value) => Operand::INLINE_INTS.contains(&value).then(|| int_code(value)),
            Operand::Float(float) => Some(FIRST_FLOAT + u32::from(float.0)),
            Operand::Literal(_) => Some(LITERAL),
            Operand::Literal64(_) => Some(LITERAL64),
            _ => {
                let code = operand.special_code()?.into();
                (self.meaning(code) == Some(operand)).then_some(code)
            }
        }
    }
}

fn int_code(value: i32) -> u32 {
    value.unsigned_abs() + if value < 0 { LARGEST_INT } else { ZERO }
}
