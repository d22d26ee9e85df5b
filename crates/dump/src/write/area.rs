//! Builds a control stack, and places the records as the command processor would.

use cwsr_arch::area::StackFormat;
use cwsr_arch::{Layout, Shape, Spec};

use crate::format::Header;

/// One XCC's stack, growing by one wave at a time.
pub(super) struct StackBuilder {
    spec: &'static Spec,
    words: Vec<u32>,
    state: Vec<u32>,
    record_bytes: u32,
}

impl StackBuilder {
    pub fn new(spec: &'static Spec, leading: &[u32]) -> Self {
        let mut words = leading.to_vec();
        words.resize(StackFormat::LEADING_WORDS, 0);
        Self { spec, words, state: Vec::new(), record_bytes: 0 }
    }

    /// Adds a wave, and returns how far below the top of the records its own starts.
    pub fn push(&mut self, state: &[u32], wave_word: u32, shape: Shape, first: bool) -> u32 {
        if self.state != state {
            self.state = state.to_vec();
            self.words.extend(state);
        }
        self.words.push(wave_word);
        let size = Layout::new(&self.spec.record, shape).size(first);
        self.record_bytes += self.spec.area.record_gap + size;
        self.record_bytes
    }

    /// The stack's used part: nothing if there are no waves.
    pub fn bytes(&self) -> &[u8] {
        if self.record_bytes == 0 { &[] } else { bytemuck::cast_slice(&self.words) }
    }

    /// `header`, filled for this stack and for records that start at `boundary`.
    pub fn fill(&self, header: Header, boundary: u32) -> Header {
        header.filled(boundary, self.bytes().len() as u32, self.record_bytes)
    }
}
