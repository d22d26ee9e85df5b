//! From the words of a control stack to the places of the records.

use cwsr_arch::area::{StackFormat, StackWord};
use cwsr_arch::{Layout, Spec};

use crate::Words;
use crate::wave::Placement;

/// One word of a control stack, in its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackEntry {
    /// One of the PM4 words at the start.
    Leading,
    /// The rest of a state.
    MoreState,
    /// A word that speaks for itself.
    Word(StackWord),
}

/// Each word of a control stack with its meaning.
pub fn classify<'a>(
    spec: &'static Spec,
    stack: &'a [u8],
) -> impl Iterator<Item = (u32, StackEntry)> + 'a {
    let mut state_words_left = 0;
    Words::new(stack).iter().enumerate().map_while(move |(index, word)| {
        let format = spec.area.stack.as_ref()?;
        let entry = if index < StackFormat::LEADING_WORDS {
            StackEntry::Leading
        } else if state_words_left > 0 {
            state_words_left -= 1;
            StackEntry::MoreState
        } else {
            let meaning = format.read(&spec.allocation, word);
            if let StackWord::State(_) = meaning {
                state_words_left = format.state_words - 1;
            }
            StackEntry::Word(meaning)
        };
        Some((word, entry))
    })
}

/// What a control stack says.
#[derive(Default)]
pub(super) struct Plan {
    /// The waves, highest record first. Each `address` is a distance below the top of the records.
    pub waves: Vec<Placement>,
    /// The size of all the records and their gaps.
    pub bytes: u64,
    /// The index of the first word that cannot be right, and why.
    pub flaw: Option<(u32, &'static str)>,
}

impl Plan {
    pub fn new(spec: &'static Spec, stack: &[u8]) -> Self {
        let mut plan = Self::default();
        let (mut state, mut open_group) = (None, None);
        for (index, (_, entry)) in (0..).zip(classify(spec, stack)) {
            let (first, last) = match entry {
                StackEntry::Word(StackWord::Wave { first, last }) => (first, last),
                StackEntry::Word(StackWord::State(shape)) => {
                    state = shape.map(|shape| (shape, index));
                    continue;
                }
                _ => continue,
            };
            let Some((shape, state_word)) = state else {
                plan.flaw.get_or_insert((index, "a wave has no valid state word before it"));
                continue;
            };
            if first == open_group.is_some() {
                plan.flaw.get_or_insert((
                    index,
                    "the first and last waves of workgroups do not pair up",
                ));
            }
            let group_word = open_group.filter(|_| !first).unwrap_or(index);
            open_group = (!last).then_some(group_word);
            let size = Layout::new(&spec.record, shape).size(first);
            plan.bytes += u64::from(spec.area.record_gap + size);
            let (address, wave_word) = (plan.bytes, index);
            plan.waves.push(Placement { address, shape, first, state_word, wave_word, group_word });
        }
        if let Some(index) = open_group {
            plan.flaw.get_or_insert((index, "a workgroup has no last wave"));
        }
        plan
    }
}

#[cfg(test)]
mod tests {
    use cwsr_arch::Shape;

    use super::*;

    /// Two readings of real headers are public: fe2o3's notes on KFD checkpoints give 20 and 2304
    /// bytes for one small wave on gfx942, and the notes of a Rust HSA runtime 52 and 13312 bytes
    /// for eight on gfx1201.
    #[test]
    fn the_smallest_waves_have_the_sizes_that_real_gpus_reported() {
        const EVENT: u32 = 1 << 30;
        for (target, lanes, sgprs, waves, stack_bytes, record_bytes) in
            [("gfx942", 64, 16, 1, 20, 2304), ("gfx1201", 32, 128, 8, 52, 13312)]
        {
            let spec = Spec::of(target.parse().unwrap());
            let format = spec.area.stack.as_ref().unwrap();
            let shape =
                Shape { lanes, vgprs: 8, acc_vgprs: 0, shared_vgprs: 0, sgprs, lds_bytes: 0 };
            let mut words = vec![0, 0, EVENT, format.state_word(&spec.allocation, shape)];
            words.resize(words.len() + format.state_words - 1, 0);
            words.extend((1..=waves).map(|n| format.wave_word(0, n == 1, n == waves)));
            let plan = Plan::new(spec, bytemuck::cast_slice(&words));
            assert_eq!((words.len() * 4, plan.bytes, plan.flaw), (stack_bytes, record_bytes, None));
        }
    }
}
