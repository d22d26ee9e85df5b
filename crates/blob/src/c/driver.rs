//! The size limits that one kernel tree puts on its handlers.

use std::collections::HashMap;

use super::token::{Class, Token, Tokens};

/// The smallest page of any host, and the GPU's page.
const PAGE_BYTES: u64 = 4096;
/// The page sizes, which are defined outside the amdkfd folder.
const PAGE_MACROS: [&str; 2] = ["PAGE_SIZE", "AMDGPU_GPU_PAGE_SIZE"];
/// Where the driver puts its own data, behind the handler.
const DATA_OFFSET_MACRO: &str = "KFD_CWSR_TMA_OFFSET";
/// The most tokens that one limit may expand to, which also stops a macro that names itself.
const LONGEST_EXPRESSION: usize = 256;
/// The most assertions that are worked out.
const MOST_ASSERTIONS: usize = 1024;

/// The most bytes that a tree's driver takes for each array, on a host with 4 KiB pages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DriverLimits {
    asserted: HashMap<String, Option<usize>>,
    data_offset: Option<usize>,
}

impl DriverLimits {
    /// The files of the amdkfd folder that [`DriverLimits::parse`] needs.
    pub const FILES: [&str; 2] = ["kfd_priv.h", "kfd_device.c"];

    /// Reads the assertions `BUILD_BUG_ON(sizeof(array) > limit)` and the macros that they use.
    pub fn parse(text: &str) -> Self {
        let tokens: Vec<_> =
            Tokens::new(text.as_bytes()).filter(|token| token.class != Class::Comment).collect();
        let macros = Macros::defined_in(&tokens);
        let assertions = (0..tokens.len()).filter_map(|at| assertion(&tokens[at..]));
        let asserted = assertions
            .take(MOST_ASSERTIONS)
            .map(|(array, limit)| (array.to_owned(), macros.evaluate(limit)))
            .collect();
        let data_offset = macros.0.get(DATA_OFFSET_MACRO).and_then(|body| macros.evaluate(body));
        Self { asserted, data_offset }
    }

    /// The limit of the array called `name`, or `None` if the tree's files do not tell.
    pub fn of(&self, name: &str) -> Option<usize> {
        self.asserted.get(name).copied().unwrap_or(self.data_offset)
    }
}

/// The array and the limit, if `tokens` start with an assertion on an array's size.
fn assertion<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'a str, &'t [Token<'a>])> {
    let [check, open, size_of, _, array, _, comparison, rest @ ..] = tokens else { return None };
    if !(check.is("BUILD_BUG_ON") && open.is("(") && size_of.is("sizeof") && comparison.is(">")) {
        return None;
    }
    let end = rest.iter().take(LONGEST_EXPRESSION).position(|token| token.is(";"))?;
    let (_closing, limit) = rest[..end].split_last()?;
    Some((array.word(), limit))
}

struct Macros<'a>(HashMap<&'a str, Vec<Token<'a>>>);

impl<'a> Macros<'a> {
    fn defined_in(tokens: &[Token<'a>]) -> Self {
        let directives = tokens.iter().filter(|token| token.class == Class::Directive);
        let definitions = directives.filter_map(|directive| {
            let mut parts = directive.parts();
            parts.next().filter(|keyword| keyword.is("define"))?;
            Some((parts.next()?.word(), parts.take(LONGEST_EXPRESSION + 1).collect()))
        });
        Self(definitions.collect())
    }

    fn evaluate(&self, tokens: &[Token<'a>]) -> Option<usize> {
        let mut pending: Vec<_> = tokens.iter().rev().copied().collect();
        let mut expanded = Vec::new();
        for _ in 0..LONGEST_EXPRESSION {
            let Some(token) = pending.pop() else {
                let mut expression = Expression(&expanded);
                let value = expression.shift().filter(|_| expression.0.is_empty())?;
                return u32::try_from(value).ok().map(|value| value as usize);
            };
            match self.0.get(token.word()) {
                Some(body) => pending.extend(body.iter().rev()),
                None => expanded.push(token),
            }
        }
        None
    }
}

/// The unread part of a constant expression with `<<`, `+`, `-`, `*`, `/` and parentheses.
struct Expression<'t, 'a>(&'t [Token<'a>]);

impl Expression<'_, '_> {
    fn eat(&mut self, text: &str) -> bool {
        let found = self.0.first().is_some_and(|token| token.is(text));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    fn shift(&mut self) -> Option<u64> {
        let mut value = self.sum()?;
        while self.eat("<") {
            let bits = if self.eat("<") { self.sum()? } else { return None };
            value = value.checked_mul(2_u64.checked_pow(bits.try_into().ok()?)?)?;
        }
        Some(value)
    }

    fn sum(&mut self) -> Option<u64> {
        self.chain(Self::product, [("+", u64::checked_add), ("-", u64::checked_sub)])
    }

    fn product(&mut self) -> Option<u64> {
        self.chain(Self::atom, [("*", u64::checked_mul), ("/", u64::checked_div)])
    }

    fn chain(
        &mut self,
        operand: fn(&mut Self) -> Option<u64>,
        operators: [(&str, Operator); 2],
    ) -> Option<u64> {
        let mut value = operand(self)?;
        while let Some((_, apply)) = operators.iter().find(|(sign, _)| self.eat(sign)) {
            value = apply(value, operand(self)?)?;
        }
        Some(value)
    }

    fn atom(&mut self) -> Option<u64> {
        if self.eat("(") {
            return self.shift().filter(|_| self.eat(")"));
        }
        let token = self.0.split_off_first()?;
        if PAGE_MACROS.contains(&token.word()) { Some(PAGE_BYTES) } else { token.value() }
    }
}

type Operator = fn(u64, u64) -> Option<u64>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_outranks_the_data_offset() {
        let limits = DriverLimits::parse(
            "#define KFD_CWSR_TMA_OFFSET (AMDGPU_GPU_PAGE_SIZE + \\\r\n 2048) /* 1.5 pages */
             BUILD_BUG_ON(sizeof(a)
                          > KFD_CWSR_TMA_OFFSET);
             /* BUILD_BUG_ON(sizeof(c) > 1); */
             BUILD_BUG_ON(sizeof(b) > PAGE_SIZE);
             BUILD_BUG_ON(sizeof(d) > (1 << 10) + PAGE_SIZE / 2 * 3 - 0x8u);",
        );
        let found = ["a", "b", "c", "d"].map(|name| limits.of(name));
        assert_eq!(found, [Some(6144), Some(4096), Some(6144), Some(7160)]);
    }

    #[test]
    fn a_limit_that_cannot_be_worked_out_is_not_guessed() {
        for limit in ["SZ_4K", "LOOP", "1 / 0", "4096 4096", "(4096", "1 << 99", "= 4096"] {
            let limits = DriverLimits::parse(&format!(
                "#define KFD_CWSR_TMA_OFFSET 6144\n#define LOOP (LOOP + LOOP)\n\
                 BUILD_BUG_ON(sizeof(a) > {limit});"
            ));
            assert_eq!(limits.of("a"), None, "{limit}");
        }
    }
}
