//! Expressions, as both syntaxes and the preprocessor write them.

use crate::diagnostic::{Result, bail};
use crate::lexer::{Cursor, Kind, Token};
use crate::limits;
use crate::source::Span;

pub(crate) const BINARY: [&str; 18] = [
    "*", "/", "%", "+", "-", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "^", "|", "&&",
    "||",
];

#[derive(Debug)]
pub(crate) struct Expression<'a> {
    pub form: Form<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Form<'a> {
    Number(&'a str),
    Name(&'a str),
    Unary(&'a str, Box<Expression<'a>>),
    /// Operands and the binary operators between them. Precedence is left to the evaluator.
    Chain(Vec<Expression<'a>>, Vec<Token<'a>>),
    /// `a ? b : c`
    Choice(Box<[Expression<'a>; 3]>),
    Call(Token<'a>, Vec<Expression<'a>>),
    /// `base[first]` or `base[first:last]`
    Index(Token<'a>, Box<Expression<'a>>, Option<Box<Expression<'a>>>),
    /// `[a, b]`
    List(Vec<Expression<'a>>),
}

impl<'a> Cursor<'_, 'a> {
    pub fn expression(&mut self) -> Result<Expression<'a>> {
        self.choice(0)
    }

    /// An expression with no binary operator outside brackets.
    pub fn term(&mut self) -> Result<Expression<'a>> {
        self.unary(0)
    }

    /// Items with commas between, up to and with `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.peek().unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn choice(&mut self, depth: usize) -> Result<Expression<'a>> {
        let condition = self.chain(depth)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.choice(depth + 1)?;
        self.expect(":")?;
        let otherwise = self.choice(depth + 1)?;
        let span = condition.span.to(otherwise.span);
        Ok(Expression { form: Form::Choice(Box::new([condition, then, otherwise])), span })
    }

    fn chain(&mut self, depth: usize) -> Result<Expression<'a>> {
        let first = self.unary(depth)?;
        let continues = |next: Token| next.kind == Kind::Mark && BINARY.contains(&next.text);
        if !continues(self.peek()) {
            return Ok(first);
        }
        let start = first.span;
        let (mut operands, mut operators) = (vec![first], Vec::new());
        while continues(self.peek()) {
            operators.push(self.take());
            operands.push(self.unary(depth)?);
        }
        Ok(Expression { form: Form::Chain(operands, operators), span: start.to(self.last()) })
    }

    fn unary(&mut self, depth: usize) -> Result<Expression<'a>> {
        let first = self.peek();
        if depth > limits::NESTING {
            bail!(first.span, "the expression nests deeper than the limit of {}", limits::NESTING);
        }
        let inner = |cursor: &mut Self| cursor.choice(depth + 1);
        self.take();
        let form = match (first.kind, first.text) {
            (Kind::Number, text) => Form::Number(text),
            (Kind::Name, _) if self.eat("(") => Form::Call(first, self.list(")", inner)?),
            (Kind::Name, _) if self.eat("[") => {
                let low = inner(self)?;
                let high = self.eat(":").then(|| inner(self)).transpose()?;
                self.expect("]")?;
                Form::Index(first, Box::new(low), high.map(Box::new))
            }
            (Kind::Name, name) => Form::Name(name),
            (_, "-" | "+" | "~" | "!") => Form::Unary(first.text, Box::new(self.unary(depth + 1)?)),
            (_, "[") => Form::List(self.list("]", inner)?),
            (_, "(") => {
                let form = inner(self)?.form;
                self.expect(")")?;
                form
            }
            _ => return Err(first.unexpected("a value")),
        };
        Ok(Expression { form, span: first.span.to(self.last()) })
    }
}
