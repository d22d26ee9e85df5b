//! From preprocessed tokens to the statements and functions of an SP3 file.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Result, bail};
use crate::expression::{BINARY, Expression, Form};
use crate::instruction::Instruction;
use crate::lexer::{Cursor, Kind, Token};
use crate::limits;
use crate::source::Span;

pub(super) const KEYWORDS: [&str; 10] =
    ["shader", "function", "var", "if", "elsif", "else", "for", "while", "return", "end"];

pub(super) type Block<'a> = Vec<Statement<'a>>;

pub(super) struct File<'a> {
    pub body: Block<'a>,
    pub functions: HashMap<&'a str, Function<'a>>,
}

pub(super) struct Function<'a> {
    pub parameters: Vec<&'a str>,
    pub body: Block<'a>,
}

pub(super) struct Statement<'a> {
    pub action: Action<'a>,
    /// Its first token.
    pub span: Span,
}

pub(super) enum Action<'a> {
    Shader(Block<'a>),
    Declare(Token<'a>, Expression<'a>),
    /// `name = value`, with the binary operator of `name += value` and its like.
    Assign(Token<'a>, Option<Token<'a>>, Expression<'a>),
    /// Conditions with their blocks, and the block for `else`.
    If(Vec<(Expression<'a>, Block<'a>)>, Block<'a>),
    /// `for`, and `while`, which has no start or step.
    Loop(Box<Loop<'a>>),
    Return(Option<Expression<'a>>),
    Label(Token<'a>),
    /// A call of a function, or a setting such as `type(CS)`.
    Call(Token<'a>, Vec<Expression<'a>>),
    Instruction(Instruction<'a>),
}

pub(super) struct Loop<'a> {
    pub start: Option<Statement<'a>>,
    pub condition: Expression<'a>,
    pub step: Option<Statement<'a>>,
    pub body: Block<'a>,
}

pub(super) fn file<'a>(tokens: &[Token<'a>]) -> Result<File<'a>> {
    let definitions = tokens.windows(2).filter(|pair| pair[0].text == "function");
    let functions = definitions.map(|pair| pair[1].text).collect();
    Parser { cursor: Cursor::new(tokens), functions, depth: 0 }.file()
}

struct Parser<'t, 'a> {
    cursor: Cursor<'t, 'a>,
    /// The names of all functions, since calls come ahead of definitions.
    functions: HashSet<&'a str>,
    depth: usize,
}

impl<'a> Parser<'_, 'a> {
    fn file(mut self) -> Result<File<'a>> {
        let mut file = File { body: Vec::new(), functions: HashMap::new() };
        while self.skip_blank_lines() {
            let first = self.cursor.peek();
            if self.cursor.eat("function") {
                let name = self.new_name()?;
                if file.functions.insert(name.text, self.function(first)?).is_some() {
                    bail!(name.span, "the function `{}` is already defined", name.text);
                }
            } else if self.cursor.eat("shader") {
                self.new_name()?;
                file.body.push(Statement {
                    action: Action::Shader(self.body(first)?),
                    span: first.span,
                });
            } else {
                file.body.push(self.statement()?);
            }
        }
        Ok(file)
    }

    /// Returns whether anything is left.
    fn skip_blank_lines(&mut self) -> bool {
        while self.cursor.at_end() && !self.cursor.is_done() {
            self.cursor.take();
        }
        !self.cursor.is_done()
    }

    fn new_name(&mut self) -> Result<Token<'a>> {
        let name = self.cursor.name("a name")?;
        if KEYWORDS.contains(&name.text) {
            bail!(name.span, "`{}` is a keyword", name.text);
        }
        Ok(name)
    }

    fn function(&mut self, keyword: Token<'a>) -> Result<Function<'a>> {
        let mut parameters = Vec::new();
        if self.cursor.eat("(") {
            let mut seen = HashSet::new();
            parameters = self.cursor.list(")", |cursor| {
                let name = cursor.name("a parameter")?;
                if !seen.insert(name.text) {
                    bail!(name.span, "there is already a parameter `{}`", name.text);
                }
                Ok(name.text)
            })?;
        }
        Ok(Function { parameters, body: self.body(keyword)? })
    }

    /// The lines after the one that `keyword` opens, up to one that starts with one of `closers`.
    fn block(&mut self, keyword: Token<'a>, closers: &[&str]) -> Result<Block<'a>> {
        self.cursor.end_of_line()?;
        self.depth += 1;
        if self.depth > limits::NESTING {
            bail!(keyword.span, "blocks nest deeper than the limit of {}", limits::NESTING);
        }
        let mut block = Vec::new();
        while self.skip_blank_lines() && !self.cursor.at("function") && !self.cursor.at("shader") {
            if closers.contains(&self.cursor.peek().text) {
                self.depth -= 1;
                return Ok(block);
            }
            block.push(self.statement()?);
        }
        bail!(keyword.span, "this `{}` has no `end`", keyword.text)
    }

    fn body(&mut self, keyword: Token<'a>) -> Result<Block<'a>> {
        let block = self.block(keyword, &["end"])?;
        self.cursor.take();
        Ok(block)
    }

    fn statement(&mut self) -> Result<Statement<'a>> {
        let (first, second) = (self.cursor.peek(), self.cursor.ahead(1));
        if first.kind == Kind::Name && second.text == ":" {
            let name = self.new_name()?;
            self.cursor.take();
            return Ok(Statement { action: Action::Label(name), span: first.span });
        }
        let action = if first.text == "var" || is_assignment(first) || is_assignment(second) {
            self.assignment()?.action
        } else {
            let first = self.cursor.name("a statement")?;
            self.action(first)?
        };
        self.cursor.end_of_line()?;
        Ok(Statement { action, span: first.span })
    }

    fn action(&mut self, first: Token<'a>) -> Result<Action<'a>> {
        Ok(match first.text {
            "if" => self.conditional(first)?,
            "for" | "while" => Action::Loop(Box::new(self.repetition(first)?)),
            "return" => Action::Return(
                (!self.cursor.at_end()).then(|| self.cursor.expression()).transpose()?,
            ),
            "else" | "elsif" | "end" => {
                bail!(first.span, "this `{}` belongs to nothing", first.text)
            }
            name if self.is_call(name) => {
                self.cursor.expect("(")?;
                Action::Call(first, self.cursor.list(")", Cursor::expression)?)
            }
            _ => Action::Instruction(self.cursor.instruction(first)?),
        })
    }

    /// `s_wait_kmcnt (0)` is an instruction, so a bracket alone does not make a call.
    fn is_call(&self, name: &str) -> bool {
        let is_mnemonic = name.to_ascii_lowercase().starts_with("s_");
        self.functions.contains(name) || self.cursor.at("(") && !is_mnemonic
    }

    fn conditional(&mut self, keyword: Token<'a>) -> Result<Action<'a>> {
        let mut branches = Vec::new();
        loop {
            let condition = self.cursor.expression()?;
            branches.push((condition, self.block(keyword, &["elsif", "else", "end"])?));
            match self.cursor.take().text {
                "else" if self.cursor.at("if") => {
                    bail!(self.cursor.peek().span, "write `elsif`, or put the `if` on its own line")
                }
                "else" => return Ok(Action::If(branches, self.body(keyword)?)),
                "end" => return Ok(Action::If(branches, Vec::new())),
                _ => {}
            }
        }
    }

    fn repetition(&mut self, keyword: Token<'a>) -> Result<Loop<'a>> {
        if keyword.text == "while" {
            let condition = self.cursor.expression()?;
            return Ok(Loop { start: None, condition, step: None, body: self.body(keyword)? });
        }
        let start = Some(self.assignment()?);
        self.cursor.expect(";")?;
        let condition = self.cursor.expression()?;
        self.cursor.expect(";")?;
        let step = Some(self.assignment()?);
        Ok(Loop { start, condition, step, body: self.body(keyword)? })
    }

    /// `var a = 1`, `a = 1`, `a += 1`, `a++` or `++a`.
    fn assignment(&mut self) -> Result<Statement<'a>> {
        let span = self.cursor.peek().span;
        if self.cursor.eat("var") {
            let name = self.new_name()?;
            self.cursor.expect("=")?;
            return Ok(Statement {
                action: Action::Declare(name, self.cursor.expression()?),
                span,
            });
        }
        let prefix = (self.cursor.at("++") || self.cursor.at("--")).then(|| self.cursor.take());
        let name = self.new_name()?;
        let mark = prefix.unwrap_or_else(|| self.cursor.take());
        if !is_assignment(mark) {
            return Err(mark.unexpected("`=`, `+=`, `++` or the like"));
        }
        let operator = Token { text: &mark.text[..mark.text.len() - 1], ..mark };
        let value = match mark.text {
            "++" | "--" => Expression { form: Form::Number("1"), span: mark.span },
            _ => self.cursor.expression()?,
        };
        Ok(Statement {
            action: Action::Assign(name, (mark.text != "=").then_some(operator), value),
            span,
        })
    }
}

fn is_assignment(mark: Token) -> bool {
    let assigns = mark.text.ends_with('=') && !BINARY.contains(&mark.text);
    mark.kind == Kind::Mark && (assigns || matches!(mark.text, "++" | "--"))
}
