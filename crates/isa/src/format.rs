//! How an instruction's first word tells its format, opcode and least length.

use crate::Generation::{Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use crate::bits::{Bits, Field, bit, bits};
use crate::chip::Traits;

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// An encoding, as the manuals call it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Format { $($(#[$doc])* $name,)* }

        impl Format {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

formats! {
    Sop1, Sop2, Sopc, Sopk, Sopp, Smem,
    Vop1, Vop2, Vopc, Vop3, Vop3p, Vopd, Vopd3, Vintrp, Vinterp, Ldsdir,
    /// A matrix multiply whose first two words load its scales.
    Scaled,
    Scaled16,
    Ds,
    /// From gfx12, typed accesses too.
    Mubuf,
    Mtbuf, Flat, Global, Scratch, Mimg, Vsample, Exp,
}

impl Format {
    pub fn is_flat(self) -> bool {
        matches!(self, Self::Flat | Self::Global | Self::Scratch)
    }

    pub fn is_valu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p)
    }

    pub fn is_vector_memory(self) -> bool {
        self.is_flat() || matches!(self, Self::Ds | Self::Mubuf | Self::Mimg)
    }
}

/// What all instructions of a format share on one chip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub format: Format,
    mask: u32,
    prefix: u32,
    opcode: Field,
    /// The top bit of the opcode, where it lies apart.
    opcode_top: Field,
    pub words: usize,
}

/// A frame whose first word starts with the `width` bits of `prefix`.
fn frame(format: Format, prefix: u32, width: u32, opcode: Field, words: usize) -> Frame {
    let (mask, prefix) = (u32::MAX << (32 - width), prefix << (32 - width));
    Frame { format, mask, prefix, opcode, opcode_top: Field::NONE, words }
}

impl Frame {
    /// Also asks for `value` in `field`.
    fn with(self, field: Field, value: u32) -> Self {
        let mask = self.mask | field.put(u32::MAX) as u32;
        Self { mask, prefix: self.prefix | field.put(value) as u32, ..self }
    }

    pub fn opcode(&self, bits: Bits) -> u32 {
        self.opcode.get(bits) | self.opcode_top.get(bits) << self.opcode.width
    }

    pub fn bits(&self, opcode: u16) -> Bits {
        let top = self.opcode_top.put(opcode >> self.opcode.width);
        Bits::from(self.prefix) | self.opcode.put(opcode) | top
    }
}

/// The frames of one chip.
pub(crate) struct Frames {
    /// For each value of the top bits of a word, the frames that it may start, longest prefix first.
    by_top: Vec<Vec<Frame>>,
    by_format: Vec<Option<Frame>>,
}

impl Frames {
    const TOP: Field = bits(31, 26);

    pub fn new(traits: Traits) -> Self {
        let mut frames = [scalar(traits), vector_alu(traits), memory(traits)].concat();
        frames.sort_by_key(|frame| frame.mask.count_zeros());
        let starting_with = |top: u32| {
            let fits = |frame: &&Frame| {
                (top ^ Self::TOP.get(frame.prefix)) & Self::TOP.get(frame.mask) == 0
            };
            frames.iter().filter(fits).copied().collect()
        };
        let find = |format: &Format| frames.iter().find(|frame| frame.format == *format).copied();
        Self {
            by_top: (0..=Self::TOP.max()).map(starting_with).collect(),
            by_format: Format::ALL.iter().map(find).collect(),
        }
    }

    /// The frames that `word` fits, the most specific first.
    pub fn matching(&self, word: u32) -> impl Iterator<Item = &Frame> {
        let candidates = &self.by_top[Self::TOP.get(word) as usize];
        candidates.iter().filter(move |frame| word & frame.mask == frame.prefix)
    }

    pub fn of(&self, format: Format) -> &Frame {
        self.by_format[format as usize].as_ref().expect("a chip has the formats of its opcodes")
    }
}

fn scalar(traits: Traits) -> Vec<Frame> {
    let smem = match traits.generation {
        Gfx8 | Gfx9 => frame(Format::Smem, 0b110000, 6, bits(25, 18), 2),
        Gfx10 | Gfx11 => frame(Format::Smem, 0b111101, 6, bits(25, 18), 2),
        Gfx12 => frame(Format::Smem, 0b111101, 6, bits(18, 13), 2),
    };
    vec![
        frame(Format::Sop2, 0b10, 2, bits(29, 23), 1),
        frame(Format::Sopk, 0b1011, 4, bits(27, 23), 1),
        frame(Format::Sop1, 0b1_0111_1101, 9, bits(15, 8), 1),
        frame(Format::Sopc, 0b1_0111_1110, 9, bits(22, 16), 1),
        frame(Format::Sopp, 0b1_0111_1111, 9, bits(22, 16), 1),
        smem,
    ]
}

fn vector_alu(traits: Traits) -> Vec<Frame> {
    let mut frames = vec![
        frame(Format::Vop2, 0, 1, bits(30, 25), 1),
        frame(Format::Vop1, 0b011_1111, 7, bits(16, 9), 1),
        frame(Format::Vopc, 0b011_1110, 7, bits(24, 17), 1),
    ];
    let generation = traits.generation;
    frames.extend(match generation {
        Gfx8 | Gfx9 => [
            frame(Format::Vop3, 0b110100, 6, bits(25, 16), 2),
            frame(Format::Vop3p, 0b1_1010_0111, 9, bits(22, 16), 2),
        ],
        _ => [
            frame(Format::Vop3, 0b110101, 6, bits(25, 16), 2),
            frame(Format::Vop3p, 0xcc, 8, bits(23, 16), 2),
        ],
    });
    match generation {
        Gfx8 | Gfx9 => frames.push(frame(Format::Vintrp, 0b110101, 6, bits(17, 16), 1)),
        Gfx10 => frames.push(frame(Format::Vintrp, 0b110010, 6, bits(17, 16), 1)),
        Gfx11 | Gfx12 => frames.extend([
            frame(Format::Vopd, 0b110010, 6, bits(25, 22), 2),
            frame(Format::Vinterp, 0xcd, 8, bits(22, 16), 2),
            frame(Format::Ldsdir, 0xce, 8, bits(21, 20), 1),
        ]),
    }
    if traits.is_cdna3 {
        frames.push(frame(Format::Scaled, 0xd3ac, 16, bits(86, 80), 4));
    }
    if traits.is_gfx125 {
        frames.extend([
            frame(Format::Vopd3, 0xcf, 8, bits(23, 18), 3),
            frame(Format::Scaled, 0xcc35, 16, bits(87, 80), 4),
            frame(Format::Scaled16, 0xcc3a, 16, bits(87, 80), 4),
        ]);
    }
    frames
}

fn memory(traits: Traits) -> Vec<Frame> {
    let generation = traits.generation;
    let is_gcn = generation <= Gfx9;
    let mut frames = vec![
        frame(Format::Ds, 0b110110, 6, if is_gcn { bits(24, 17) } else { bits(25, 18) }, 2),
        frame(Format::Exp, if is_gcn { 0b110001 } else { 0b111110 }, 6, Field::NONE, 2),
    ];
    if generation == Gfx12 {
        let opcode = bits(21, 14);
        frames.extend([
            frame(Format::Mubuf, 0b110001, 6, opcode, 3),
            frame(Format::Flat, 0xec, 8, opcode, 3),
            frame(Format::Scratch, 0xed, 8, opcode, 3),
            frame(Format::Global, 0xee, 8, opcode, 3),
            frame(Format::Mimg, 0b110100, 6, opcode, 3),
            frame(Format::Vsample, 0b111001, 6, opcode, 3),
        ]);
        return frames;
    }
    let (narrow, wide) = (bits(24, 18), bits(25, 18));
    let typed = |opcode| frame(Format::Mtbuf, 0b111010, 6, opcode, 2);
    let image = |opcode| frame(Format::Mimg, 0b111100, 6, opcode, 2);
    frames.extend([
        frame(Format::Mubuf, 0b111000, 6, if is_gcn { narrow } else { wide }, 2),
        match generation {
            Gfx10 => Frame { opcode_top: bit(53), ..typed(bits(18, 16)) },
            _ => typed(bits(18, 15)),
        },
        match generation {
            Gfx11 => image(wide),
            _ => Frame { opcode_top: bit(0), ..image(narrow) },
        },
    ]);
    let segment = if generation == Gfx11 { bits(17, 16) } else { bits(15, 14) };
    let segments = [Format::Flat, Format::Scratch, Format::Global].into_iter().zip(0..);
    frames
        .extend(segments.map(|(format, n)| frame(format, 0b110111, 6, narrow, 2).with(segment, n)));
    frames
}
