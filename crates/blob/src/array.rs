//! One handler, under the name that a file gives it.

use cwsr_arch::Family;
use cwsr_isa::{Code, Target};

const SYMBOL_PREFIX: &str = "cwsr_trap_";
const SYMBOL_SUFFIX: &str = "_hex";

/// One handler of a file, such as the array `cwsr_trap_gfx10_hex` of the driver's header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array(Content);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Content {
    Known(Code),
    Unknown { symbol: String, words: Vec<u32> },
}

impl Array {
    pub(crate) fn named(symbol: &str, words: Vec<u32>) -> Self {
        match family_of(symbol) {
            Some(family) => Code::new(family.target(), words).into(),
            None => Self(Content::Unknown { symbol: symbol.to_owned(), words }),
        }
    }

    /// The array's name in C, such as `cwsr_trap_gfx10_hex`.
    pub fn name(&self) -> String {
        match &self.0 {
            Content::Known(code) => symbol_of(Family::of(code.target())),
            Content::Unknown { symbol, .. } => symbol.clone(),
        }
    }

    /// The handler, or `None` if the array's name is no known family's.
    pub fn code(&self) -> Option<&Code> {
        match &self.0 {
            Content::Known(code) => Some(code),
            Content::Unknown { .. } => None,
        }
    }

    /// The instruction words.
    pub fn words(&self) -> &[u32] {
        match &self.0 {
            Content::Known(code) => code.words(),
            Content::Unknown { words, .. } => words,
        }
    }

    pub(crate) fn family(&self) -> Option<Family> {
        self.code().map(|code| Family::of(code.target()))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.words().iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The same words and labels, as code for `target`.
    pub(crate) fn for_target(&self, target: Target) -> Self {
        let labels = self.code().map(|code| code.labels().to_vec()).unwrap_or_default();
        Code::new(target, self.words().to_vec()).with_labels(labels).into()
    }
}

impl From<Code> for Array {
    fn from(code: Code) -> Self {
        Self(Content::Known(code))
    }
}

/// The name of a family's array.
pub(crate) fn symbol_of(family: Family) -> String {
    format!("{SYMBOL_PREFIX}{family}{SYMBOL_SUFFIX}")
}

/// Whether `name` starts as a handler's does, in any letter case and whatever its family.
pub(crate) fn has_symbol_prefix(name: &[u8]) -> bool {
    let head = name.get(..SYMBOL_PREFIX.len()).unwrap_or_default();
    head.eq_ignore_ascii_case(SYMBOL_PREFIX.as_bytes())
}

/// The family whose array is called `symbol`; Rust constants spell it in capitals.
pub(crate) fn family_of(symbol: &str) -> Option<Family> {
    Family::all().find(|&family| symbol_of(family).eq_ignore_ascii_case(symbol))
}
