//! Where each format keeps its operands and modifiers. Encoding and decoding both follow this.

use crate::Flags;
use crate::Generation::{Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use crate::bits::{Bits, Field, bit, bits};
use crate::chip::Traits;
use crate::format::Format;
use crate::signature::Place;

/// The fields of one format on one chip. Those that it lacks are empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub dst: Field,
    pub carry: Field,
    pub src: [Field; 3],
    pub imm: Field,
    pub vaddr: Field,
    pub base: Field,
    /// The low bits of the base's number that its field leaves out.
    pub base_shift: u8,
    /// What the base's field holds for `off`.
    pub base_off: u32,
    pub soffset: Field,
    pub offset: Field,
    /// The offset of a plain address is signed. That into a buffer never is.
    pub has_signed_offset: bool,
    pub offset_pair: [Field; 2],
    /// Scalar memory before gfx10: the offset field holds a number, not a register.
    pub is_immediate: Field,
    /// Scratch: the vector address is used.
    pub has_vaddr: Field,
    /// The data is in AccVGPRs.
    pub is_acc: Field,
    pub flags: Vec<(Flags, Field)>,
    pub scope: Field,
    pub hint: Field,
    pub neg: Field,
    pub abs: Field,
    pub omod: Field,
    pub dmask: Field,
    /// Bits that are always set.
    pub fixed: Bits,
}

/// The flags whose condition holds, with their bits.
fn flags<const N: usize>(rows: [(Flags, u8, bool); N]) -> Vec<(Flags, Field)> {
    rows.into_iter().filter(|row| row.2).map(|(flag, at, _)| (flag, bit(at))).collect()
}

fn only_if(condition: bool, field: Field) -> Field {
    if condition { field } else { Field::NONE }
}

impl Layout {
    pub fn new(format: Format, traits: Traits) -> Self {
        let none = Self::default();
        let scalar_sources = [bits(7, 0), bits(15, 8), Field::NONE];
        let short_sources = [bits(8, 0), bits(16, 9), Field::NONE];
        let long_sources = [bits(40, 32), bits(49, 41), bits(58, 50)];
        match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => {
                Self { dst: bits(22, 16), src: scalar_sources, imm: bits(15, 0), ..none }
            }
            Format::Vop1 | Format::Vop2 | Format::Vopc => {
                Self { dst: bits(24, 17), src: short_sources, ..none }
            }
            Format::Vop3 => Self {
                dst: bits(7, 0),
                carry: bits(14, 8),
                src: long_sources,
                abs: bits(10, 8),
                omod: bits(60, 59),
                neg: bits(63, 61),
                flags: flags([(Flags::CLAMP, 15, true)]),
                ..none
            },
            // Only the accumulator moves are encoded, and they select each source's high half.
            Format::Vop3p => {
                Self { dst: bits(7, 0), src: long_sources, fixed: 1 << 14 | 0b11 << 59, ..none }
            }
            Format::Smem => Self::scalar_memory(traits),
            Format::Ds => Self::lds(traits),
            Format::Mubuf if traits.generation == Gfx12 => Self::gfx12_buffer(traits),
            Format::Mubuf => Self::buffer(traits),
            Format::Mimg => Self::image(traits),
            _ if format.is_flat() && traits.generation == Gfx12 => Self::gfx12_flat(format, traits),
            _ if format.is_flat() => Self::flat(format, traits),
            _ => none,
        }
    }

    fn scalar_memory(traits: Traits) -> Self {
        let generation = traits.generation;
        let is_gfx12 = generation == Gfx12;
        Self {
            dst: bits(12, 6),
            base: bits(5, 0),
            base_shift: 1,
            soffset: only_if(generation > Gfx8, bits(63, 57)),
            offset: match generation {
                Gfx8 => bits(51, 32),
                Gfx12 => bits(55, 32),
                _ => bits(52, 32),
            },
            has_signed_offset: generation > Gfx8,
            is_immediate: only_if(generation <= Gfx9, bit(17)),
            flags: flags([
                (Flags::GLC, 16, generation <= Gfx10),
                (Flags::BOTH_OFFSETS, 14, generation == Gfx9),
                (Flags::DLC, 14, generation == Gfx10),
                (Flags::GLC, 14, generation == Gfx11),
                (Flags::DLC, 13, generation == Gfx11),
                (Flags::NV, 20, traits.is_gfx125),
                (Flags::SCALE_OFFSET, 56, traits.is_gfx125),
            ]),
            scope: only_if(is_gfx12, bits(22, 21)),
            hint: only_if(is_gfx12, bits(24, 23)),
            ..Self::default()
        }
    }

    fn lds(traits: Traits) -> Self {
        Self {
            dst: bits(63, 56),
            src: [bits(47, 40), bits(55, 48), Field::NONE],
            vaddr: bits(39, 32),
            offset: bits(15, 0),
            offset_pair: [bits(7, 0), bits(15, 8)],
            is_acc: only_if(traits.is_cdna2, bit(25)),
            flags: flags([(Flags::GDS, if traits.generation <= Gfx9 { 16 } else { 17 }, true)]),
            ..Self::default()
        }
    }

    fn buffer(traits: Traits) -> Self {
        let flags = match traits.generation {
            Gfx11 => flags([
                (Flags::SLC, 12, true),
                (Flags::DLC, 13, true),
                (Flags::GLC, 14, true),
                (Flags::TFE, 53, true),
                (Flags::OFFEN, 54, true),
                (Flags::IDXEN, 55, true),
            ]),
            generation => flags([
                (Flags::OFFEN, 12, true),
                (Flags::IDXEN, 13, true),
                (Flags::GLC, 14, true),
                (Flags::DLC, 15, generation == Gfx10),
                (Flags::SCC, 15, traits.is_cdna2),
                (Flags::LDS, 16, true),
                (Flags::SLC, if generation == Gfx10 { 54 } else { 17 }, true),
                (Flags::TFE, 55, !traits.is_cdna2),
            ]),
        };
        Self {
            dst: bits(47, 40),
            vaddr: bits(39, 32),
            base: bits(52, 48),
            base_shift: 2,
            soffset: bits(63, 56),
            offset: bits(11, 0),
            is_acc: only_if(traits.is_cdna2, bit(55)),
            flags,
            ..Self::default()
        }
    }

    fn gfx12_buffer(traits: Traits) -> Self {
        const FORMAT: Field = bits(61, 55);
        Self {
            dst: bits(39, 32),
            vaddr: bits(71, 64),
            base: bits(47, 41),
            soffset: bits(6, 0),
            offset: bits(94, 72),
            flags: flags([
                (Flags::NV, 7, traits.is_gfx125),
                (Flags::TFE, 22, true),
                (Flags::OFFEN, 62, true),
                (Flags::IDXEN, 63, true),
            ]),
            scope: bits(51, 50),
            hint: bits(54, 52),
            fixed: FORMAT.put(1u8),
            ..Self::default()
        }
    }

    fn flat(format: Format, traits: Traits) -> Self {
        let generation = traits.generation;
        let is_segment = format != Format::Flat;
        let is_scratch = format == Format::Scratch;
        // A flat address lacks the sign bit of the other two.
        let offset_top = if generation == Gfx10 { 10 } else { 11 } + u8::from(is_segment);
        let flags = match generation {
            Gfx11 => {
                flags([(Flags::DLC, 13, true), (Flags::GLC, 14, true), (Flags::SLC, 15, true)])
            }
            _ => flags([
                (Flags::DLC, 12, generation == Gfx10),
                (Flags::LDS, 13, is_segment && !traits.is_cdna3),
                (Flags::GLC, 16, true),
                (Flags::SLC, 17, true),
                (Flags::SCC, 25, traits.is_cdna2),
            ]),
        };
        Self {
            dst: bits(63, 56),
            src: [bits(47, 40), Field::NONE, Field::NONE],
            vaddr: bits(39, 32),
            base: bits(54, 48),
            base_off: match generation {
                Gfx10 => 0x7d,
                Gfx11 => 0x7c,
                _ if is_segment => 0x7f,
                _ => 0,
            },
            offset: only_if(generation > Gfx8, bits(offset_top, 0)),
            has_signed_offset: is_segment,
            has_vaddr: match generation {
                Gfx11 => only_if(is_scratch, bit(55)),
                _ => only_if(is_scratch && traits.is_cdna3, bit(13)),
            },
            is_acc: only_if(traits.is_cdna2, bit(55)),
            flags,
            ..Self::default()
        }
    }

    fn gfx12_flat(format: Format, traits: Traits) -> Self {
        Self {
            dst: bits(39, 32),
            src: [bits(62, 55), Field::NONE, Field::NONE],
            vaddr: bits(71, 64),
            base: bits(6, 0),
            base_off: 0x7c,
            offset: bits(95, 72),
            has_signed_offset: true,
            has_vaddr: only_if(format == Format::Scratch, bit(49)),
            flags: flags([
                (Flags::NV, 7, traits.is_gfx125),
                (Flags::SCALE_OFFSET, 48, traits.is_gfx125),
            ]),
            scope: bits(51, 50),
            hint: bits(54, 52),
            ..Self::default()
        }
    }

    /// The layout of gfx8 and gfx9. Later image instructions are known by name only.
    fn image(traits: Traits) -> Self {
        Self {
            dst: bits(47, 40),
            vaddr: bits(39, 32),
            base: bits(52, 48),
            base_shift: 2,
            dmask: bits(11, 8),
            is_acc: only_if(traits.is_cdna2, bit(16)),
            flags: flags([
                (Flags::SCC, 7, traits.is_cdna2),
                (Flags::UNORM, 12, true),
                (Flags::GLC, 13, true),
                (Flags::DA, 14, true),
                (if traits.generation == Gfx8 { Flags::R128 } else { Flags::A16 }, 15, true),
                (Flags::TFE, 16, !traits.is_cdna2),
                (Flags::LWE, 17, true),
                (Flags::SLC, 25, true),
                (Flags::D16, 63, true),
            ]),
            ..Self::default()
        }
    }

    pub fn field(&self, place: Place) -> Field {
        match place {
            Place::Dst => self.dst,
            Place::Carry => self.carry,
            Place::Src0 => self.src[0],
            Place::Src1 => self.src[1],
            Place::Src2 => self.src[2],
            Place::Vaddr => self.vaddr,
            Place::Base => self.base,
            Place::Soffset => self.soffset,
            Place::Imm => self.imm,
            Place::Vcc | Place::Tail => Field::NONE,
        }
    }
}
