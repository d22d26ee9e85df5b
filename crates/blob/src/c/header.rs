//! The arrays of `cwsr_trap_handler.h`: finding them, and replacing them in place.
//!
//! The Rust constants that we write are close enough to C to be read the same way.

use std::ops::Range;

use cwsr_arch::Family;
use cwsr_isa::Code;

use super::token::{Class, Token, Tokens, line_of};
use crate::array::{SYMBOL_PREFIX, family_of};
use crate::write::text::{GENERATED_MARK, GENERATED_WORDS, c_rows};
use crate::{Array, ReadError, limits};

/// The spellings of a 32-bit element type.
const WORD_TYPES: [&str; 5] = ["uint32_t", "u32", "__u32", "__le32", "int"];

/// A parsed header, which remembers where its arrays are.
#[derive(Debug)]
pub struct Header<'a> {
    text: &'a [u8],
    arrays: Vec<HeaderArray>,
}

/// One array of a [`Header`].
#[derive(Debug)]
pub struct HeaderArray {
    /// The name and the words.
    pub array: Array,
    /// Where the declaration starts.
    start: usize,
    /// The comment that marks the array as generated.
    mark: Option<Range<usize>>,
    /// The number of words, if the declaration states it.
    length: Option<Range<usize>>,
    /// What lies between the braces.
    body: Range<usize>,
}

/// What [`Header::splice`] says about the arrays that it replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// They do not come from the tree's sources: each gets a comment that says so.
    Generated,
    /// They come from the tree's sources: any such comment goes.
    FromSource,
}

impl HeaderArray {
    /// Whether a comment says that the array does not come from the tree's sources.
    pub fn is_generated(&self) -> bool {
        self.mark.is_some()
    }
}

impl<'a> Header<'a> {
    /// Finds the arrays in `text`, however it is laid out. There must be at least one.
    pub fn parse(text: &'a [u8]) -> Result<Self, ReadError> {
        let arrays = Parser { text, tokens: Tokens::new(text) }.arrays()?;
        if arrays.is_empty() {
            return Err(ReadError::NoArrays);
        }
        Ok(Self { text, arrays })
    }

    /// The arrays, in the header's order.
    pub fn arrays(&self) -> &[HeaderArray] {
        &self.arrays
    }

    /// The array of `family`.
    pub fn array(&self, family: Family) -> Option<&HeaderArray> {
        self.arrays.iter().find(|found| found.array.family() == Some(family))
    }

    /// The header's text with each of `handlers` in place of its family's array.
    ///
    /// A handler whose array the header lacks is left out. All other text stays as it is, and so
    /// does the layout of an array whose words do not change.
    pub fn splice(&self, handlers: &[Code], mark: Mark) -> Vec<u8> {
        let mut spliced = Vec::with_capacity(self.text.len());
        let mut copied = 0;
        for old in &self.arrays {
            let replaces = |new: &&Code| old.array.family() == Some(Family::of(new.target()));
            let Some(new) = handlers.iter().find(replaces) else { continue };
            for (span, replacement) in self.edits(old, new, mark) {
                spliced.extend_from_slice(&self.text[copied..span.start]);
                spliced.extend_from_slice(replacement.as_bytes());
                copied = span.end;
            }
        }
        spliced.extend_from_slice(&self.text[copied..]);
        spliced
    }

    /// The changes that turn `old` into `new`, in the order of the text.
    fn edits(&self, old: &HeaderArray, new: &Code, mark: Mark) -> Vec<(Range<usize>, String)> {
        let newline = if self.text[old.body.clone()].contains(&b'\r') { "\r\n" } else { "\n" };
        let mut edits = Vec::new();
        match (mark, &old.mark) {
            (Mark::Generated, None) => {
                edits.push((old.start..old.start, format!("{GENERATED_MARK}{newline}")));
            }
            (Mark::FromSource, Some(comment)) => {
                let ends_line = self.text[comment.end..].starts_with(newline.as_bytes());
                let end = comment.end + if ends_line { newline.len() } else { 0 };
                edits.push((comment.start..end, String::new()));
            }
            _ => {}
        }
        if old.array.words() != new.words() {
            edits.extend(old.length.clone().map(|span| (span, new.words().len().to_string())));
            let rows = format!("\n{}", c_rows(new.words()));
            edits.push((old.body.clone(), rows.replace('\n', newline)));
        }
        edits.sort_by_key(|(span, _)| span.start);
        edits
    }
}

/// Whether `text` declares something that is named like a handler's array.
pub(crate) fn declares_array(text: &[u8]) -> bool {
    let mut tokens = Tokens::new(text).filter(|token| token.class != Class::Comment).peekable();
    let mut typed = false;
    while let Some(token) = tokens.next() {
        let opens = |next: &Token| next.is("[") || next.is(":");
        if typed && is_handler_name(&token) && tokens.peek().is_some_and(opens) {
            return true;
        }
        typed |= token.is("const") || is_word_type(&token);
    }
    false
}

fn is_handler_name(token: &Token) -> bool {
    let head = token.text.get(..SYMBOL_PREFIX.len()).unwrap_or_default();
    head.eq_ignore_ascii_case(SYMBOL_PREFIX.as_bytes())
}

fn is_word_type(token: &Token) -> bool {
    WORD_TYPES.iter().any(|name| token.is(name))
}

/// What has been seen of a statement, ahead of its `=`.
#[derive(Default)]
struct Declaration<'a> {
    start: Option<usize>,
    previous: Option<Token<'a>>,
    name: Option<Token<'a>>,
    length: Option<Token<'a>>,
    mark: Option<Range<usize>>,
    holds_words: bool,
    in_brackets: bool,
}

impl<'a> Declaration<'a> {
    fn push(&mut self, token: Token<'a>) {
        self.start.get_or_insert(token.start);
        self.holds_words |= is_word_type(&token);
        if self.name.is_none() && (token.is("[") || token.is(":")) {
            self.name = self.previous.filter(|name| name.class == Class::Name);
        }
        if self.in_brackets && token.class == Class::Number {
            self.length = Some(token);
        }
        self.in_brackets = token.is("[") || self.in_brackets && !token.is("]");
        self.previous = Some(token);
    }

    /// The name, if this declares a handler or any other array of words.
    fn array_name(&self) -> Option<Token<'a>> {
        self.name.filter(|name| self.holds_words || is_handler_name(name))
    }
}

struct Parser<'a> {
    text: &'a [u8],
    tokens: Tokens<'a>,
}

impl<'a> Parser<'a> {
    fn arrays(mut self) -> Result<Vec<HeaderArray>, ReadError> {
        let mut arrays: Vec<HeaderArray> = Vec::new();
        let mut declaration = Declaration::default();
        while let Some(token) = self.tokens.next() {
            match token.class {
                Class::Comment if is_mark(&token) => declaration.mark = Some(token.span()),
                Class::Comment => {}
                Class::OpenComment => return Err(self.error(&token, "this comment has no end")),
                Class::Directive => self.directive(&token)?,
                _ if token.is("=") => {
                    let declaration = std::mem::take(&mut declaration);
                    let Some(name) = declaration.array_name() else { continue };
                    let Some(new) = self.array(&declaration, &name)? else { continue };
                    if arrays.iter().any(|old| old.array.name() == new.array.name()) {
                        let problem = format!("`{}` is defined twice", name.word());
                        return Err(self.error(&name, problem));
                    }
                    arrays.push(new);
                }
                _ if token.is(";") && !declaration.in_brackets => declaration = Default::default(),
                _ => declaration.push(token),
            }
            if arrays.len() > limits::ARRAYS {
                return Err(ReadError::TooManyArrays);
            }
        }
        match declaration.name.filter(is_handler_name) {
            Some(name) => Err(self.cut_short(&name)),
            None => Ok(arrays),
        }
    }

    /// Skips what `#if 0` hides. Other conditions depend on the build, so both sides are read.
    fn directive(&mut self, directive: &Token<'a>) -> Result<(), ReadError> {
        if !directive.parts().map(|part| part.text).eq([&b"if"[..], b"0"]) {
            return Ok(());
        }
        let mut depth = 0_usize;
        for token in self.tokens.by_ref().filter(|token| token.class == Class::Directive) {
            match token.parts().next().map(|keyword| keyword.word()) {
                Some("if" | "ifdef" | "ifndef") => depth += 1,
                Some("else" | "elif" | "endif") if depth == 0 => return Ok(()),
                Some("endif") => depth -= 1,
                _ => {}
            }
        }
        Err(self.error(directive, "this `#if 0` has no `#endif`"))
    }

    /// Reads what follows the `=`. It is `None` if that is no list and need not be one.
    fn array(
        &mut self,
        declaration: &Declaration<'a>,
        name: &Token<'a>,
    ) -> Result<Option<HeaderArray>, ReadError> {
        let open = self.next_in(name)?;
        let closer = match open.text {
            b"{" => "}",
            b"[" => "]",
            _ if family_of(name.word()).is_none() => return Ok(None),
            _ => return Err(self.unexpected(&open, "`{`", name)),
        };
        if !declaration.holds_words {
            let problem = format!("`{}` is not an array of `uint32_t`", name.word());
            return Err(self.error(name, problem));
        }
        let (words, end) = self.words(name, closer)?;
        if let Some(stated) = declaration.length
            && stated.value() != Some(words.len() as u64)
        {
            let (name, length, found) = (name.word(), stated.word(), words.len());
            let problem = format!("`{name}` is declared with {length} words but lists {found}");
            return Err(self.error(&stated, problem));
        }
        Ok(Some(HeaderArray {
            array: Array::named(name.word(), words),
            start: declaration.start.unwrap_or(name.start),
            mark: declaration.mark.clone(),
            length: declaration.length.map(|length| length.span()),
            body: open.span().end..end,
        }))
    }

    /// Reads a list of words, and says where its `closer` is.
    fn words(&mut self, name: &Token<'a>, closer: &str) -> Result<(Vec<u32>, usize), ReadError> {
        let mut words = Vec::new();
        loop {
            let token = self.next_in(name)?;
            if token.is(closer) {
                return Ok((words, token.start));
            }
            let word = token.value().and_then(|value| u32::try_from(value).ok());
            words.push(word.ok_or_else(|| self.unexpected(&token, "a 32-bit number", name))?);
            let separator = self.next_in(name)?;
            if separator.is(closer) {
                return Ok((words, separator.start));
            }
            if !separator.is(",") {
                return Err(self.unexpected(&separator, "`,`", name));
            }
        }
    }

    /// The next token of the array called `name`.
    fn next_in(&mut self, name: &Token<'a>) -> Result<Token<'a>, ReadError> {
        let token = self.tokens.find(|token| token.class != Class::Comment);
        token.ok_or_else(|| self.cut_short(name))
    }

    fn cut_short(&self, name: &Token) -> ReadError {
        self.error(name, format!("the file ends inside `{}`", name.word()))
    }

    fn unexpected(&self, token: &Token, wanted: &str, name: &Token) -> ReadError {
        const LONGEST_QUOTE: usize = 24;
        let name = name.word();
        let problem = match token.class {
            Class::Directive => format!("`{name}` has a preprocessor line inside it"),
            Class::OpenComment => "this comment has no end".to_owned(),
            _ if self.text[token.start..].starts_with(b"<<<<<<<") => {
                format!("`{name}` has an unresolved merge conflict")
            }
            _ => {
                let found = token.text[..token.text.len().min(LONGEST_QUOTE)].escape_ascii();
                format!("expected {wanted} in `{name}`, found `{found}`")
            }
        };
        self.error(token, problem)
    }

    fn error(&self, token: &Token, problem: impl Into<String>) -> ReadError {
        ReadError::Syntax { line: line_of(self.text, token.start), problem: problem.into() }
    }
}

fn is_mark(comment: &Token) -> bool {
    comment.text["/*".len()..].trim_ascii_start().starts_with(GENERATED_WORDS.as_bytes())
}
