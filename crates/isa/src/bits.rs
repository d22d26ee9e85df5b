//! Bit fields of an instruction of up to four words.

/// The words of an instruction as one number, the first word lowest.
pub(crate) type Bits = u128;

/// Joins the first four words. Missing ones are zero.
pub(crate) fn join(words: &[u32]) -> Bits {
    words.iter().take(4).rev().fold(0, |bits, &word| bits << 32 | Bits::from(word))
}

pub(crate) fn word(bits: Bits, index: usize) -> u32 {
    (bits >> (32 * index)) as u32
}

/// A run of bits. The default has none: it reads as zero and holds nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Field {
    low: u8,
    pub width: u8,
}

/// Bits `high` down to `low`, as the manuals write them.
pub(crate) const fn bits(high: u8, low: u8) -> Field {
    Field { low, width: high - low + 1 }
}

pub(crate) const fn bit(at: u8) -> Field {
    bits(at, at)
}

impl Field {
    pub const NONE: Self = Self { low: 0, width: 0 };

    pub fn exists(self) -> bool {
        self.width > 0
    }

    pub fn max(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    pub fn get(self, bits: impl Into<Bits>) -> u32 {
        (bits.into() >> self.low) as u32 & self.max()
    }

    pub fn get_signed(self, bits: Bits) -> i32 {
        let unused = 32 - u32::from(self.width);
        self.get(bits).cast_signed().unbounded_shl(unused).unbounded_shr(unused)
    }

    /// The low bits of `value`, in place.
    pub fn put(self, value: impl Into<u32>) -> Bits {
        Bits::from(value.into() & self.max()) << self.low
    }
}
