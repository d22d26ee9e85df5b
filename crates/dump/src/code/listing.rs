//! The instructions around a wave's PC, and the accesses that may have made it fault.

use std::ops::Range;

use cwsr_isa::{Decoded, Target};

use super::Program;
use crate::{StopReason, Wave, Words};

/// How many instructions a listing has before and after the site.
const BEFORE: usize = 2;
/// For a late error with no suspects to show.
const BEFORE_IMPRECISE: usize = 4;
const AFTER: usize = 1;
/// How many of the memory accesses before a fault are shown, and from how far back.
const SUSPECTS: usize = 3;
const SUSPECT_BYTES: u64 = 384;
/// How far back decoding begins in a long function. It falls into step within a few instructions.
const RUN_UP_BYTES: u64 = SUSPECT_BYTES + 128;
/// Enough for the instruction at the site and those after it.
const AHEAD_BYTES: u64 = 64;

/// One disassembled instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its addresses.
    pub range: Range<u64>,
    /// As LLVM prints it, or only its name where we do not decode its operands.
    pub text: String,
    /// Whether it is one of the last memory accesses before a memory fault.
    pub is_suspect: bool,
}

/// An instruction in its place.
struct Step<'a> {
    address: u64,
    decoded: Decoded,
    words: &'a [u32],
}

impl Program<'_> {
    /// The instruction at `wave`'s [`Wave::site`] with its neighbours, and before them the suspects
    /// of a memory fault. It is empty if neither the dump nor a file has the code.
    pub fn listing(&self, wave: &Wave) -> Vec<Instruction> {
        let (start, words) = self.words(self.window(wave), wave.site()).unwrap_or_default();
        let steps = steps(wave, start, &words).unwrap_or_default();
        let at_site = steps.partition_point(|step| step.address < wave.site());
        let suspects = suspects(wave, &steps[..at_site]);
        let before =
            if wave.is_imprecise() && suspects.is_empty() { BEFORE_IMPRECISE } else { BEFORE };
        let neighbours = at_site.saturating_sub(before)..=at_site + AFTER;
        let is_suspect =
            |index| steps.get(index).is_some_and(|own: &Step| suspects.contains(&own.address));
        let is_wanted = |index: usize| is_suspect(index) || neighbours.contains(&index);
        // A gap of one instruction takes as much room as the instruction.
        let is_between = |index: usize| index > 0 && is_wanted(index - 1) && is_wanted(index + 1);
        let shown =
            steps.iter().enumerate().filter(|&(index, _)| is_wanted(index) || is_between(index));
        let instruction = |(index, step): (usize, &Step)| Instruction {
            range: step.address..step.address.saturating_add(size_of_val(step.words) as u64),
            text: step.text(wave.target),
            is_suspect: is_suspect(index),
        };
        shown.map(instruction).collect()
    }

    /// The addresses that [`Self::listing`] reads.
    pub(crate) fn window(&self, wave: &Wave) -> Range<u64> {
        let site = wave.site();
        let function = self.place(site).and_then(|place| place.function.as_ref());
        let entry = self.process.dispatch_of(wave).and_then(|dispatch| dispatch.entry());
        let start = (function.map(|function| function.start).or(entry))
            .filter(|&start| start <= site && start.is_multiple_of(4));
        start.unwrap_or(0).max(site.saturating_sub(RUN_UP_BYTES))..site.saturating_add(AHEAD_BYTES)
    }

    /// The words of `window` that the dump or the ELF file has without a hole up to `site`, and
    /// the address of the first.
    fn words(&self, window: Range<u64>, site: u64) -> Option<(u64, Vec<u32>)> {
        // A bare area has no memory but itself.
        self.process.runtime?;
        let memory = &self.process.memory;
        let in_dump = |start: u64| {
            Some(memory.pieces(start, window.end - start).collect::<Vec<_>>().concat())
        };
        let in_file = |start: u64| {
            let object = self.object_at(start)?;
            let rest = object.file.as_ref()?.loaded_from(start - object.load_address)?;
            Some(rest[..rest.len().min((window.end - start) as usize)].to_vec())
        };
        let from = |start: u64| {
            let has_site = |bytes: &Vec<u8>| bytes.len() as u64 >= site - start + 4;
            let bytes = in_dump(start).filter(has_site).or_else(|| in_file(start));
            Some((start, Words::new(&bytes.filter(has_site)?).iter().collect()))
        };
        from(site).and_then(|_| (window.start..=site).step_by(4).find_map(from))
    }
}

/// The instructions in the `words` at `start`, in step with `wave`'s site.
fn steps<'a>(wave: &Wave, start: u64, words: &'a [u32]) -> Option<Vec<Step<'a>>> {
    let at_site = ((wave.site() - start) / 4) as usize;
    // Memory that was never written is no code.
    words.get(at_site..)?.iter().find(|&&word| word != 0)?;
    let decode_from = |first: usize| -> Vec<_> {
        let step = |(at, decoded): (usize, Decoded)| Step {
            address: start + (first + at) as u64 * 4,
            decoded,
            words: &words[first + at..][..decoded.len],
        };
        cwsr_isa::decode_all(wave.target, &words[first..]).map(step).collect()
    };
    // Instructions differ in length, so only a run that meets the site is in step.
    let meets_site = |run: &Vec<Step>| run.iter().any(|step| step.address == wave.site());
    (0..=at_site).map(decode_from).find(meets_site)
}

/// The addresses of the last accesses that run straight into the site of a memory fault.
fn suspects(wave: &Wave, earlier: &[Step]) -> Vec<u64> {
    const LEAVES: [&str; 6] =
        ["s_branch", "s_endpgm", "s_setpc", "s_set_pc", "s_swappc", "s_swap_pc"];
    const ACCESSES: [&str; 5] = ["load", "store", "atomic", "sample", "gather4"];
    if !wave.has_memory_fault() {
        return Vec::new();
    }
    let is_access = |name: &str| match name.starts_with("ds_") {
        // LDS has no pages.
        true => wave.flagged.contains(StopReason::AddressError),
        false => name.split('_').any(|word| ACCESSES.contains(&word)),
    };
    (earlier.iter().rev())
        .take_while(|step| wave.site() - step.address <= SUSPECT_BYTES)
        .map_while(|step| Some((step.address, step.decoded.name?)))
        .take_while(|(_, name)| !LEAVES.iter().any(|jump| name.starts_with(jump)))
        .filter_map(|(address, name)| is_access(name).then_some(address))
        .take(SUSPECTS)
        .collect()
}

impl Step<'_> {
    fn text(&self, target: Target) -> String {
        let Decoded { len, name, partner, inst } = self.decoded;
        if let Some(inst) = inst {
            let text = inst.display(target);
            let Some(distance) = inst.branch() else { return text.to_string() };
            let bytes = (i64::from(distance) + len as i64) * 4;
            return format!("{text} (to {:#x})", self.address.wrapping_add_signed(bytes));
        }
        let words: Vec<_> = self.words.iter().map(|word| format!("{word:#010x}")).collect();
        let words = words.join(", ");
        match (name, partner) {
            (Some(name), Some(partner)) => format!("{name} :: {partner} ({words})"),
            (Some(name), None) => format!("{name} ({words})"),
            (None, _) => format!(".long {words}"),
        }
    }
}
