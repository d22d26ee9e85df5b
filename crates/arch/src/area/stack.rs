//! The words of the control stack, which the command processor writes as it saves waves.

use crate::{AccVgprs, Allocation, Shape};

/// Adjacent bits of a control stack word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bits {
    high: u32,
    low: u32,
}

pub(super) const fn bits(high: u32, low: u32) -> Bits {
    Bits { high, low }
}

pub(super) const fn bit(bit: u32) -> Bits {
    bits(bit, bit)
}

impl Bits {
    fn get(self, word: u32) -> u32 {
        word << (31 - self.high) >> (31 - self.high + self.low)
    }

    fn place(self, value: u32) -> u32 {
        self.get(value << self.low) << self.low
    }
}

const EVENT: Bits = bit(30);
const STATE: Bits = bit(31);
/// A file that VGPRs and AccVGPRs share grows in steps of this many registers.
const SHARED_FILE_STEP: u32 = 8;
const SHARED_VGPR_STEP: u32 = 8;
const SGPR_STEP: u32 = 16;
/// The LDS of a workgroup that has a whole workgroup processor to itself.
const TAKEOVER_LDS: u32 = 128 << 10;

/// What one word of the control stack is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackWord {
    /// Says nothing about waves.
    Event,
    /// Gives the shape of the waves that follow; `None` if no wave can have what it says.
    State(Option<Shape>),
    /// Stands for one wave and its record.
    Wave {
        /// The first saved wave of its workgroup, whose record holds the LDS.
        first: bool,
        /// The last saved wave of its workgroup.
        last: bool,
    },
}

/// One family's control stack. Counts are in the steps of its [`Allocation`].
#[derive(Debug)]
pub struct StackFormat {
    /// How many words a state takes. Only the first is understood; the rest can look like anything.
    pub state_words: usize,
    /// Whether the hardware writes the stack to the driver's memory, which copies it on request.
    pub in_driver_memory: bool,
    pub(super) wave32: Option<Bits>,
    pub(super) vgprs: Bits,
    pub(super) shared_file: Option<Bits>,
    pub(super) shared_vgprs: Option<Bits>,
    pub(super) sgprs: Option<Bits>,
    pub(super) lds: Bits,
    pub(super) takeover: Option<Bits>,
    pub(super) first: Bits,
    pub(super) last: Bits,
}

impl StackFormat {
    /// The PM4 packet words that a stack starts with.
    pub const LEADING_WORDS: usize = 2;

    /// What `word` is.
    pub fn read(&self, allocation: &Allocation, word: u32) -> StackWord {
        if EVENT.get(word) == 1 {
            StackWord::Event
        } else if STATE.get(word) == 1 {
            StackWord::State(self.shape(allocation, word))
        } else {
            StackWord::Wave { first: self.first.get(word) == 1, last: self.last.get(word) == 1 }
        }
    }

    fn shape(&self, allocation: &Allocation, word: u32) -> Option<Shape> {
        let is_set = |flag: Option<Bits>| flag.is_some_and(|flag| flag.get(word) == 1);
        let lanes = match allocation.lanes {
            [only] => *only,
            _ if is_set(self.wave32) => 32,
            _ => 64,
        };
        let vgprs = (self.vgprs.get(word) + 1) * allocation.vgpr_step(lanes);
        let acc_vgprs = match self.shared_file {
            Some(file) => ((file.get(word) + 1) * SHARED_FILE_STEP).checked_sub(vgprs)?,
            None if allocation.acc_vgprs == AccVgprs::SameAsVgprs => vgprs,
            None => 0,
        };
        let shared_vgprs = self.shared_vgprs.map_or(0, |count| count.get(word) * SHARED_VGPR_STEP);
        let sgprs = self.sgprs.map_or(Allocation::FIXED_SGPRS, |count| count.get(word) * SGPR_STEP);
        let lds_bytes = match is_set(self.takeover) {
            true => TAKEOVER_LDS,
            false => self.lds.get(word) * allocation.lds_step,
        };
        (sgprs != 0).then_some(Shape { lanes, vgprs, acc_vgprs, shared_vgprs, sgprs, lds_bytes })
    }

    /// The first word of the state for waves of `shape`.
    pub fn state_word(&self, allocation: &Allocation, shape: Shape) -> u32 {
        let takeover = self.takeover.is_some() && shape.lds_bytes == TAKEOVER_LDS;
        let file_steps = (shape.vgprs + shape.acc_vgprs).div_ceil(SHARED_FILE_STEP);
        let fields = [
            (Some(STATE), 1),
            (self.wave32, u32::from(shape.lanes == 32)),
            (Some(self.vgprs), shape.vgprs / allocation.vgpr_step(shape.lanes) - 1),
            (self.shared_file, file_steps - 1),
            (self.shared_vgprs, shape.shared_vgprs / SHARED_VGPR_STEP),
            (self.sgprs, shape.sgprs / SGPR_STEP),
            (Some(self.lds), if takeover { 0 } else { shape.lds_bytes / allocation.lds_step }),
            (self.takeover, u32::from(takeover)),
        ];
        fields.into_iter().filter_map(|(field, value)| Some(field?.place(value))).sum()
    }

    /// The wave word `word` with another place in its workgroup.
    pub fn wave_word(&self, word: u32, first: bool, last: bool) -> u32 {
        let rest = word & !self.first.place(1) & !self.last.place(1);
        rest | self.first.place(first.into()) | self.last.place(last.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Family, Spec};

    fn read(family: &str, word: u32) -> StackWord {
        let spec = Spec::of(family.parse().unwrap());
        spec.area.stack.as_ref().unwrap().read(&spec.allocation, word)
    }

    #[test]
    fn the_smallest_and_largest_shapes_survive_a_state_word() {
        for spec in Family::all().map(Spec::of) {
            let Some(stack) = &spec.area.stack else { continue };
            for (lanes, n) in [(32, 0), (64, 0), (32, 1 << 20), (64, 1 << 20)] {
                let wanted = Shape {
                    lanes,
                    vgprs: n,
                    acc_vgprs: n,
                    shared_vgprs: n,
                    sgprs: n,
                    lds_bytes: n,
                };
                let shape = spec.allocation.fit(wanted);
                let word = stack.state_word(&spec.allocation, shape);
                assert_eq!(stack.read(&spec.allocation, word), StackWord::State(Some(shape)));
            }
        }
    }

    #[test]
    fn the_newest_families_count_in_larger_steps() {
        let StackWord::State(Some(cdna4)) = read("gfx950", 0x8100_0643) else { panic!() };
        assert_eq!((cdna4.vgprs, cdna4.acc_vgprs, cdna4.sgprs, cdna4.lds_bytes), (8, 24, 16, 3840));
        let StackWord::State(Some(wide)) = read("gfx1250", 0x8005_003f) else { panic!() };
        assert_eq!((wide.lanes, wide.vgprs, wide.lds_bytes), (32, 1024, 320 << 10));
        assert_eq!(read("gfx1250", 1 << 13), StackWord::Wave { first: false, last: true });
    }

    #[test]
    fn a_state_with_more_vgprs_than_its_file_has_no_shape() {
        assert_eq!(read("gfx90a", 0x8800_0040), StackWord::State(None));
    }
}
