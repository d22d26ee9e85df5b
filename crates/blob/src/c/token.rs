//! Splits C text into tokens. It works on bytes, so that a file can be edited in any encoding.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Name,
    Number,
    Comment,
    /// A `/*` with no end.
    OpenComment,
    /// A preprocessor line, up to any comment on it.
    Directive,
    /// A string, or one byte of punctuation.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a [u8],
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The text of a name or a number, which are ASCII.
    pub fn word(&self) -> &'a str {
        str::from_utf8(self.text).unwrap_or_default()
    }

    /// The tokens of a directive, after its `#`.
    pub fn parts(&self) -> Tokens<'a> {
        Tokens::new(&self.text[1..])
    }

    /// The value of an integer constant, in any base and with any suffix.
    pub fn value(&self) -> Option<u64> {
        let text = self.word().to_ascii_lowercase().replace('_', "");
        let text = text.trim_end_matches(['u', 'l']);
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x', ..] => (&text[2..], 16),
            [b'0', b'b', ..] => (&text[2..], 2),
            [b'0', ..] => (text, 8),
            _ => (text, 10),
        };
        u64::from_str_radix(digits, radix).ok().filter(|_| self.class == Class::Number)
    }
}

pub(super) struct Tokens<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Self { text, at }
    }

    fn skip_space(&mut self) {
        const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                [b'\\', b'\r' | b'\n', ..] => 2,
                _ if rest.starts_with(NO_BREAK_SPACE) => NO_BREAK_SPACE.len(),
                _ => return,
            };
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_space();
        let start = self.at;
        let rest = &self.text[start..];
        let word = || rest.iter().take_while(|&&byte| is_word(byte)).count();
        let (class, length) = match rest {
            [] => return None,
            [b'/', b'*', body @ ..] => match body.windows(2).position(|pair| pair == b"*/") {
                Some(end) => (Class::Comment, end + "/**/".len()),
                None => (Class::OpenComment, rest.len()),
            },
            [b'/', b'/', ..] => (Class::Comment, line_length(rest, |_| false)),
            [b'#', ..] => (Class::Directive, line_length(rest, opens_comment)),
            [b'"', ..] => (Class::Other, string_length(rest)),
            [b'0'..=b'9', ..] => (Class::Number, word()),
            [byte, ..] if is_word(*byte) => (Class::Name, word()),
            _ => (Class::Other, 1),
        };
        self.at += length;
        Some(Token { class, text: &rest[..length], start })
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn opens_comment(text: &[u8]) -> bool {
    text.starts_with(b"/*") || text.starts_with(b"//")
}

/// The length of the line that `text` starts, joined to the next by any final backslash.
fn line_length(text: &[u8], stops: impl Fn(&[u8]) -> bool) -> usize {
    let mut length = 0;
    loop {
        length += match &text[length..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', b'\n' | b'\r', ..] => 2,
            [] | [b'\n' | b'\r', ..] => return length,
            rest if stops(rest) => return length,
            _ => 1,
        };
    }
}

fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match &text[length..] {
            [b'\\', _, ..] => 2,
            [b'"', ..] => return length + 1,
            [] | [b'\n', ..] => return length,
            _ => 1,
        };
    }
}

/// The line that holds byte `offset`, counting from 1.
pub(super) fn line_of(text: &[u8], offset: usize) -> usize {
    1 + text[..offset].iter().filter(|&&byte| byte == b'\n').count()
}
