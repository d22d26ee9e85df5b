//! Reading the modifiers that follow an instruction's operands.

use super::modifier::{CDNA3_FLAGS, FLAGS, OUTPUT_MULTIPLIERS, SCOPES, flag_name, hint_name};
use super::{Dialect, Word};
use crate::shape::Shape;
use crate::signature::Modifiers;
use crate::table::{Form, Table};
use crate::{Flags, Inst, did_you_mean};

const VALUED: [&str; 9] =
    ["offset", "inst_offset", "offset0", "offset1", "dmask", "scope", "th", "mul", "div"];

/// `name` or `name:value`.
#[derive(Clone, Copy, Debug)]
pub struct Modifier<'a> {
    /// What stands before the colon.
    pub name: &'a str,
    /// What follows it.
    pub value: Option<Word<'a>>,
}

fn flag(name: &str) -> Option<Flags> {
    FLAGS.iter().chain(&CDNA3_FLAGS).find(|row| row.1 == name).map(|row| row.0)
}

/// Whether `name` is a modifier that needs no value, such as `glc`.
pub fn is_flag(name: &str) -> bool {
    flag(name.strip_prefix("no").unwrap_or(name)).is_some()
}

pub(super) struct Reader {
    pub table: &'static Table,
    pub form: &'static Form,
    pub dialect: Dialect,
}

type Read<T = ()> = Result<T, String>;

impl Modifier<'_> {
    /// What it sets. Two modifiers may not set the same.
    pub(super) fn subject(&self) -> &str {
        match self.name {
            "inst_offset" => "offset",
            "div" => "mul",
            name => {
                let flag = flag(name.strip_prefix("no").unwrap_or(name));
                FLAGS.iter().find(|row| Some(row.0) == flag).map_or(name, |row| row.1)
            }
        }
    }

    fn number<T: TryFrom<i64>>(&self) -> Read<T> {
        let name = self.name;
        match self.value {
            Some(Word::Int(value)) => {
                T::try_from(value).map_err(|_| format!("`{name}` cannot be {value}"))
            }
            Some(Word::Name(value)) => Err(format!("undefined name `{value}`")),
            None => Err(format!("`{name}` needs a value, as in `{name}:1`")),
        }
    }
}

impl Reader {
    /// Applies `modifier`. The name of a hint depends on the scope, so `th` has to come last.
    pub fn apply(&self, modifier: &Modifier, inst: &mut Inst) -> Read {
        let blank = *inst;
        let shape = Shape { table: self.table, form: self.form, inst: &blank };
        let (layout, is_pair) = (shape.layout(), shape.takes(Modifiers::OFFSET_PAIR));
        let is_cached = shape.takes(Modifiers::CACHE);
        match modifier.name {
            "offset" if !is_pair && layout.offset.exists() => inst.offset = modifier.number()?,
            "inst_offset" if self.form.format.is_flat() => inst.offset = modifier.number()?,
            "offset0" if is_pair => inst.offset = modifier.number()?,
            "offset1" if is_pair => inst.offset1 = modifier.number()?,
            "dmask" if layout.dmask.exists() => inst.dmask = modifier.number()?,
            "scope" if is_cached && layout.scope.exists() => inst.scope = scope(modifier)?,
            "th" if is_cached && layout.hint.exists() => inst.hint = hint(modifier, shape)?,
            "mul" | "div" if shape.takes(Modifiers::OMOD) => {
                let wanted = (modifier.name, modifier.number()?);
                let found = OUTPUT_MULTIPLIERS.iter().position(|&known| known == wanted);
                inst.omod = found.ok_or("the choice is `mul:2`, `mul:4` or `div:2`")? as u8;
            }
            // gfx8 has no field for it, but zero needs none.
            "offset" if self.form.format.is_flat() => inst.offset = modifier.number()?,
            name if VALUED.contains(&name) => return Err(self.refusal(name)),
            _ => self.apply_flag(modifier, shape, inst)?,
        }
        Ok(())
    }

    fn refusal(&self, name: &str) -> String {
        format!("`{}` takes no `{name}` on {}", self.form.stem(), self.table.target)
    }

    fn apply_flag(&self, modifier: &Modifier, shape: Shape, inst: &mut Inst) -> Read {
        let name = modifier.name.strip_prefix("no").unwrap_or(modifier.name);
        let Some(flag) = flag(name) else {
            let known = FLAGS.iter().chain(&CDNA3_FLAGS).map(|row| row.1).chain(VALUED);
            return Err(format!(
                "unknown modifier `{}`{}",
                modifier.name,
                did_you_mean(modifier.name, known)
            ));
        };
        if !shape.allowed_flags().contains(flag) {
            return Err(self.refusal(name));
        }
        let proper = flag_name(flag, self.form.format, self.table.traits);
        let is_old_name = self.dialect == Dialect::Sp3 && matches!(name, "glc" | "slc");
        if name != proper && !is_old_name {
            return Err(format!("{}; there it is called `{proper}`", self.refusal(name)));
        }
        let is_set = match (modifier.value, self.dialect) {
            (None, _) => name == modifier.name,
            (Some(Word::Int(value @ (0 | 1))), Dialect::Sp3) if name == modifier.name => value == 1,
            (_, Dialect::Sp3) => return Err(format!("`{name}` must be 0 or 1")),
            (_, Dialect::Llvm) => return Err(format!("`{name}` takes no value in LLVM's syntax")),
        };
        inst.flags.set(flag, is_set);
        Ok(())
    }
}

fn scope(modifier: &Modifier) -> Read<u8> {
    let Some(Word::Name(name)) = modifier.value else { return modifier.number() };
    let found = SCOPES.iter().position(|&known| known == name).map(|scope| scope as u8);
    found.ok_or_else(|| format!("unknown scope `{name}`{}", did_you_mean(name, SCOPES)))
}

fn hint(modifier: &Modifier, shape: Shape) -> Read<u8> {
    let Some(Word::Name(name)) = modifier.value else { return modifier.number() };
    let hints = 0..=shape.layout().hint.max() as u8;
    let known: Vec<_> =
        hints.filter_map(|hint| Some((hint, hint_name(shape, hint, shape.inst.scope)?))).collect();
    let found = known.iter().find(|row| row.1 == name).map(|row| row.0);
    found.or((name == "TH_DEFAULT").then_some(0)).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|row| row.1.as_str()).collect();
        format!(
            "`{}` takes no `{name}` at this scope; it takes {}",
            shape.form.stem(),
            names.join(", ")
        )
    })
}
