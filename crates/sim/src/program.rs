//! Code, decoded once for all the runs that use it.

use cwsr_isa::{Code, Decoded, Target, Wait, decode};

/// These only fill space, and fault like a word that is no instruction.
const PADDING: [&str; 2] = ["s_code_end", "v_illegal"];

/// Code that is ready to run.
#[derive(Clone)]
pub struct Program {
    target: Target,
    /// One entry for each word, since a computed jump can land on any.
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub decoded: Decoded,
    pub wait: Option<Wait>,
}

impl Program {
    /// Decodes `code`.
    pub fn new(code: &Code) -> Self {
        let (target, words) = (code.target(), code.words());
        let step = |index: usize| {
            let mut decoded = decode(target, &words[index..]);
            decoded.name = decoded.name.filter(|name| !PADDING.contains(name));
            Step { decoded, wait: decoded.inst.and_then(|inst| Wait::of(&inst, target)) }
        };
        Self { target, steps: (0..words.len()).map(step).collect() }
    }

    /// The chip that the code is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The instruction that starts `offset` bytes in.
    pub(crate) fn step(&self, offset: u64) -> Option<&Step> {
        self.steps.get(usize::try_from(offset / 4).ok()?)
    }
}
