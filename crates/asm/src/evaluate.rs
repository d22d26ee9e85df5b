//! The walk over an expression. Each language supplies its names, calls and operators.

use cwsr_isa::Target;
use cwsr_isa::text::{Symbolic, Word};

use crate::diagnostic::{Result, bail};
use crate::expression::{Expression, Form};
use crate::lexer::Token;
use crate::source::Span;
use crate::value::{self, Value};

/// Binary operators, from those that bind least to those that bind most.
pub(crate) type Precedence = &'static [&'static [&'static str]];

pub(crate) const C_PRECEDENCE: Precedence = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Gives the errors of a place-less operation a place.
pub(crate) fn at<T>(span: Span, outcome: std::result::Result<T, String>) -> Result<T> {
    outcome.map_err(|message| span.fault(message))
}

/// The operands of a chain of binary operators, and their values as far as they are known.
pub(crate) struct Chain<'e, 'a> {
    operands: &'e [Expression<'a>],
    pub operators: &'e [Token<'a>],
    /// `None` for an operand that `&&` or `||` skipped.
    pub values: Vec<Option<Value>>,
}

pub(crate) trait Evaluate<'a> {
    const PRECEDENCE: Precedence;

    fn name(&mut self, name: &'a str, span: Span) -> Result<Value>;

    fn call(
        &mut self,
        function: Token<'a>,
        arguments: &[Expression<'a>],
        span: Span,
    ) -> Result<Value>;

    fn number(&mut self, text: &str, span: Span) -> Result<Value> {
        at(span, value::number(text))
    }

    fn binary(&mut self, left: Value, operator: Token<'a>, right: Value) -> Result<Value> {
        at(operator.span, left.binary(operator.text, right, 1))
    }

    /// Whether a condition holds.
    fn holds(&mut self, value: Value, span: Span) -> Result<bool> {
        Ok(at(span, value.int())? != 0)
    }

    /// Sees each chain with its result.
    fn review(&mut self, _chain: &Chain<'_, 'a>, _result: Value, _span: Span) {}

    /// Whether the program itself has given `name` a meaning.
    fn defines(&self, name: &str) -> bool;

    fn evaluate(&mut self, expression: &Expression<'a>) -> Result<Value> {
        self.walk(expression)
    }

    fn integer(&mut self, expression: &Expression<'a>) -> Result<i64> {
        at(expression.span, self.evaluate(expression)?.int())
    }

    fn condition(&mut self, expression: &Expression<'a>) -> Result<bool> {
        let value = self.evaluate(expression)?;
        self.holds(value, expression.span)
    }

    /// An argument of a built-in function, or a modifier's value. Those have names of their own.
    fn word(&mut self, expression: &Expression<'a>) -> Result<Word<'a>> {
        match expression.form {
            Form::Name(name) if !self.defines(name) => Ok(Word::Name(name)),
            _ => self.integer(expression).map(Word::Int),
        }
    }

    /// Calls `hwreg`, `vmcnt` or the like; `None` if `function` is not one of them.
    fn built_in(
        &mut self,
        target: Target,
        function: &str,
        arguments: &[Expression<'a>],
        span: Span,
    ) -> Result<Option<Value>> {
        if !Symbolic::names(target).any(|name| name == function) {
            return Ok(None);
        }
        let words: Vec<_> =
            arguments.iter().map(|argument| self.word(argument)).collect::<Result<_>>()?;
        at(span, Symbolic::call(target, function, &words).transpose())
            .map(|found| found.map(Value::Symbolic))
    }

    fn walk(&mut self, expression: &Expression<'a>) -> Result<Value> {
        let span = expression.span;
        match &expression.form {
            Form::Number(text) => self.number(text, span),
            Form::Name(name) => self.name(name, span),
            Form::Unary(operator, operand) => at(span, self.evaluate(operand)?.unary(operator)),
            Form::Chain(operands, operators) => {
                let mut chain = Chain { operands, operators, values: Vec::new() };
                let result = self.climb(&mut chain, 0)?;
                self.review(&chain, result, span);
                Ok(result)
            }
            Form::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.condition(condition)? { then } else { otherwise };
                self.evaluate(chosen)
            }
            Form::Call(function, arguments) => self.call(*function, arguments, span),
            Form::Index(base, first, last) => self.index(*base, first, last.as_deref(), span),
            Form::List(items) => self.list(items, span),
        }
    }

    fn index(
        &mut self,
        base: Token<'a>,
        first: &Expression<'a>,
        last: Option<&Expression<'a>>,
        span: Span,
    ) -> Result<Value> {
        let base = self.indexed(base)?;
        let first = self.integer(first)?;
        let last = last.map_or(Ok(first), |last| self.integer(last))?;
        at(span, base.index(first, last))
    }

    /// What stands before an index.
    fn indexed(&mut self, base: Token<'a>) -> Result<Value> {
        self.name(base.text, base.span)
    }

    fn list(&mut self, items: &[Expression<'a>], span: Span) -> Result<Value> {
        let Some((first, rest)) = items.split_first() else {
            bail!(span, "the list of registers is empty")
        };
        let first = self.evaluate(first)?;
        rest.iter().try_fold(first, |run, item| at(item.span, run.join(self.evaluate(item)?)))
    }

    /// Evaluates the next operand of `chain`, and all that binds to it at `least` or tighter.
    fn climb(&mut self, chain: &mut Chain<'_, 'a>, least: usize) -> Result<Value> {
        let level =
            |operator: &Token| Self::PRECEDENCE.iter().position(|row| row.contains(&operator.text));
        let next = |chain: &Chain<'_, 'a>, least| {
            let operator = chain.operators.get(chain.values.len() - 1)?;
            level(operator).filter(|&level| level >= least).map(|level| (*operator, level))
        };
        let mut left = self.evaluate(&chain.operands[chain.values.len()])?;
        chain.values.push(Some(left));
        while let Some((operator, level)) = next(chain, least) {
            let settled = match (operator.text, left) {
                ("&&", Value::Int(0)) => Some(0),
                ("||", Value::Int(value)) if value != 0 => Some(1),
                _ => None,
            };
            if let Some(result) = settled {
                chain.values.push(None);
                while next(chain, level + 1).is_some() {
                    chain.values.push(None);
                }
                left = Value::Int(result);
            } else {
                let right = self.climb(chain, level + 1)?;
                left = self.binary(left, operator, right)?;
            }
        }
        Ok(left)
    }
}
