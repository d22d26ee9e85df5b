//! Labels and `.set` symbols, and LLVM's rules for expressions.

use std::collections::HashMap;

use cwsr_isa::text::{self, Symbolic};
use cwsr_isa::{File, Target, did_you_mean};

use crate::diagnostic::{Result, bail};
use crate::evaluate::{Evaluate, Precedence, at};
use crate::expression::Expression;
use crate::lexer::{Kind, Token};
use crate::source::Span;
use crate::value::{Late, Value, suggestion};

#[derive(Clone, Copy)]
struct Symbol {
    value: Value,
    /// What a use ahead of its definition sees.
    first_value: Value,
    is_label: bool,
}

pub(super) struct Symbols<'a> {
    target: Target,
    /// The offset that `.` stands for.
    pub here: usize,
    defined: HashMap<&'a str, Symbol>,
    /// All that the last pass defined; `None` in the first.
    later: Option<HashMap<&'a str, Symbol>>,
    passes: usize,
    /// The first name whose value this pass could not tell.
    unsettled: Option<Token<'a>>,
}

impl<'a> Symbols<'a> {
    pub fn new(target: Target) -> Self {
        Self { target, here: 0, defined: HashMap::new(), later: None, passes: 1, unsettled: None }
    }

    pub fn next_pass(self) -> Self {
        Self { later: Some(self.defined), passes: self.passes + 1, ..Self::new(self.target) }
    }

    pub fn passes(&self) -> usize {
        self.passes
    }

    pub fn unsettled(&self) -> Option<Token<'a>> {
        self.unsettled
    }

    fn address(&self) -> Value {
        Value::Late(Late { value: Some(self.here as i64), labels: 1 })
    }

    pub fn label(&mut self, name: Token<'a>) -> Result {
        self.define(name, self.address(), true)
    }

    pub fn set(&mut self, name: Token<'a>, value: Value) -> Result {
        self.define(name, value, false)
    }

    fn define(&mut self, name: Token<'a>, value: Value, is_label: bool) -> Result {
        if matches!(Value::built_in(name.text), Some(Value::Operand(_) | Value::Off))
            || name.text == "."
        {
            bail!(name.span, "`{}` is reserved, and cannot be a label or a symbol", name.text);
        }
        match self.defined.get_mut(name.text) {
            Some(old) if old.is_label || is_label => {
                bail!(name.span, "`{}` is already defined", name.text)
            }
            Some(old) => old.value = value,
            None => {
                self.defined.insert(name.text, Symbol { value, first_value: value, is_label });
            }
        }
        Ok(())
    }

    /// The value of a name that no line so far has defined.
    fn ahead(&mut self, name: &'a str, span: Span) -> Result<Value> {
        let late = match self.later.as_ref().map(|later| (later, later.get(name))) {
            Some((_, Some(Symbol { first_value: Value::Int(value), .. }))) => {
                Late { value: Some(*value), labels: 0 }
            }
            Some((_, Some(Symbol { first_value: Value::Late(late), .. }))) => *late,
            Some((later, _)) => {
                let mut known: Vec<_> = later.keys().copied().collect();
                known.sort_unstable();
                bail!(span, "undefined name `{name}`{}", suggestion(name, known));
            }
            None => Late { value: None, labels: 0 },
        };
        if late.value.is_none() {
            self.unsettled.get_or_insert(Token { kind: Kind::Name, text: name, span });
        }
        Ok(Value::Late(late))
    }
}

impl<'a> Evaluate<'a> for Symbols<'a> {
    /// As in the GNU assembler, and unlike C.
    const PRECEDENCE: Precedence = &[
        &["||"],
        &["&&"],
        &["==", "!=", "<", "<=", ">", ">="],
        &["+", "-"],
        &["|", "^", "&"],
        &["*", "/", "%", "<<", ">>"],
    ];

    fn name(&mut self, name: &'a str, span: Span) -> Result<Value> {
        if name == "." {
            return Ok(self.address());
        }
        // `s`, `v` and `a` are files only before an index, and so may be symbols too.
        let built_in = Value::built_in(name).filter(|value| !matches!(value, Value::File(_)));
        let version =
            || text::constant(self.target, name).filter(|_| name.starts_with("UC_VERSION_"));
        let known = built_in
            .or_else(|| self.defined.get(name).map(|symbol| symbol.value))
            .or_else(|| version().map(|value| Value::Int(value.into())));
        known.map_or_else(|| self.ahead(name, span), Ok)
    }

    fn indexed(&mut self, base: Token<'a>) -> Result<Value> {
        let file = File::indexed(base.text).map(Value::File);
        file.ok_or_else(|| base.unexpected("`s`, `v`, `a` or `ttmp` before an index"))
    }

    fn call(
        &mut self,
        function: Token<'a>,
        arguments: &[Expression<'a>],
        span: Span,
    ) -> Result<Value> {
        let name = function.text;
        self.built_in(self.target, name, arguments, span)?.ok_or_else(|| {
            let hint = did_you_mean(name, Symbolic::names(self.target));
            function.span.fault(format!("{} has no function `{name}`{hint}", self.target))
        })
    }

    fn binary(&mut self, left: Value, operator: Token<'a>, right: Value) -> Result<Value> {
        // LLVM shifts in zeros, and a comparison that holds gives -1.
        if let (Value::Int(value), ">>", Value::Int(by @ 0..64)) = (left, operator.text, right) {
            return Ok(Value::Int((value.cast_unsigned() >> by).cast_signed()));
        }
        at(operator.span, left.binary(operator.text, right, -1))
    }

    fn defines(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }
}
