//! The instructions around a wave's PC.

use std::ops::Range;

use cwsr_isa::Target;

use super::Program;
use crate::{Wave, Words};

/// How far back a function's start is still worth decoding from.
const REACH: u64 = 1 << 20;
/// Without a known start, how far back decoding begins. It soon falls into step.
const RUN_UP: u64 = 256;
/// Enough for the instruction at the PC and a few more.
const AHEAD: u64 = 64;

/// One disassembled instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its address.
    pub address: u64,
    /// As LLVM prints it, or only its name where we do not decode its operands.
    pub text: String,
}

impl Program<'_> {
    /// The instruction at `wave`'s [`Wave::site`], with up to `before` and `after` neighbours.
    pub fn listing(&self, wave: &Wave, before: usize, after: usize) -> Vec<Instruction> {
        let site = wave.site();
        let Some((start, words)) = self.words(self.window(wave), site) else { return Vec::new() };
        let at_site = ((site - start) / 4) as usize;
        if words.iter().all(|&word| word == 0) {
            return Vec::new();
        }
        // Instructions differ in length, so only a run that ends on the site is in step.
        let steps = |from| starts(wave.target, &words, from);
        let reaches_site = |&from: &usize| steps(from).find(|&at| at >= at_site) == Some(at_site);
        let from = (0..at_site).take(RUN_UP as usize / 4).find(reaches_site).unwrap_or(at_site);
        let earlier: Vec<_> = steps(from).take_while(|&at| at < at_site).collect();
        let shown = earlier[earlier.len().saturating_sub(before)..].iter().copied();
        let instruction = |at: usize| {
            let address = start + at as u64 * 4;
            Instruction { address, text: text(wave.target, address, &words[at..]) }
        };
        shown.chain(steps(at_site).take(after + 1)).map(instruction).collect()
    }

    /// The addresses that [`Self::listing`] reads.
    pub(crate) fn window(&self, wave: &Wave) -> Range<u64> {
        let site = wave.site();
        let function = self.place(site).and_then(|place| place.function.as_ref());
        let entry = self.process.dispatch_of(wave).and_then(|dispatch| dispatch.entry());
        let start = (function.map(|function| function.start).or(entry))
            .filter(|&start| start <= site && site - start <= REACH && start.is_multiple_of(4));
        start.unwrap_or(site.saturating_sub(RUN_UP))..site.saturating_add(AHEAD)
    }

    /// The words of `window` that the dump or the ELF file has without a hole up to `site`, and
    /// the address of the first.
    fn words(&self, window: Range<u64>, site: u64) -> Option<(u64, Vec<u32>)> {
        // A bare area has no memory but itself.
        self.process.runtime?;
        let in_dump = |start: u64| {
            self.process.memory.pieces(start, window.end - start).collect::<Vec<_>>().concat()
        };
        let in_file = |start: u64| {
            let object = self.object_at(start)?;
            let rest = object.file.as_ref()?.loaded_from(start - object.load_address)?;
            Some(rest[..rest.len().min((window.end - start) as usize)].to_vec())
        };
        let run_up = (site.saturating_sub(RUN_UP).max(window.start)..=site).step_by(4);
        [window.start].into_iter().chain(run_up).find_map(|start| {
            let has_site = |bytes: &Vec<u8>| bytes.len() as u64 >= (site - start).saturating_add(4);
            let bytes = Some(in_dump(start)).filter(has_site).or_else(|| in_file(start));
            Some((start, Words::new(&bytes.filter(has_site)?).iter().collect()))
        })
    }
}

/// The index of each instruction from `from` on.
fn starts(target: Target, words: &[u32], from: usize) -> impl Iterator<Item = usize> {
    let next = move |&at: &usize| Some(at + cwsr_isa::decode(target, &words[at..]).len);
    std::iter::successors(Some(from), move |at| next(at).filter(|&at| at < words.len()))
}

fn text(target: Target, address: u64, words: &[u32]) -> String {
    let decoded = cwsr_isa::decode(target, words);
    let raw = || {
        let own = words.iter().take(decoded.len).map(|word| format!("{word:#010x}"));
        own.collect::<Vec<_>>().join(", ")
    };
    match (decoded.inst, decoded.name) {
        (Some(inst), _) => match inst.branch() {
            Some(distance) => {
                let bytes = (i64::from(distance) + decoded.len as i64) * 4;
                format!("{} (to {:#x})", inst.display(target), address.wrapping_add_signed(bytes))
            }
            None => inst.display(target).to_string(),
        },
        (None, Some(name)) => format!("{name} ({})", raw()),
        (None, None) => format!(".long {}", raw()),
    }
}
