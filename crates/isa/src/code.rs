//! A run of machine code with names for places in it.

use crate::Target;

/// Machine code for one chip, such as a trap handler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    target: Target,
    words: Vec<u32>,
    labels: Vec<Label>,
}

/// A name for a place in [`Code`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The name, as a listing or a symbol table shows it.
    pub name: String,
    /// Bytes from the start of the code.
    pub offset: usize,
}

impl Code {
    /// Code with no labels.
    pub fn new(target: Target, words: Vec<u32>) -> Self {
        Self { target, words, labels: Vec::new() }
    }

    /// The same code with these labels in place of its own.
    #[must_use]
    pub fn with_labels(mut self, mut labels: Vec<Label>) -> Self {
        labels.sort_by_key(|label| label.offset);
        self.labels = labels;
        self
    }

    /// The chip whose encoding the words are in.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The instruction words.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The words as the GPU reads them from memory.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The labels, in order of offset.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }
}
