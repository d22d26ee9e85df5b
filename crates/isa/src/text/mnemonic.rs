//! From a spelling to an operation, or to the reason why a chip has none by that name.

use crate::format::Format;
use crate::signature::{Immediate, Type};
use crate::table::{Form, Table, chips_with, stem};
use crate::{Op, Target, did_you_mean};

/// An operation of one chip, as it was spelt.
#[derive(Clone, Copy)]
pub struct Mnemonic {
    pub(super) table: &'static Table,
    op: Op,
    /// Whether a suffix asks for the VOP3 form or for the other.
    is_long: Option<bool>,
}

impl Mnemonic {
    /// Looks up `spelling`, in either letter case. The error is a message for the user.
    pub fn find(target: Target, spelling: &str) -> Result<Self, String> {
        let table = Table::of(target);
        let spelling = spelling.to_ascii_lowercase();
        let name = stem(&spelling);
        let Some(&op) = table.spellings().get(name) else {
            return Err(why_unknown(table, name));
        };
        let is_long = (name != spelling).then(|| spelling.ends_with("_e64"));
        let mnemonic = Self { table, op, is_long };
        match mnemonic.forms().next() {
            Some(_) => Ok(mnemonic),
            None => Err(format!("`{name}` has no `{}` form on {target}", &spelling[name.len()..])),
        }
    }

    /// The operation.
    pub fn op(self) -> Op {
        self.op
    }

    /// The position of the operand that is a branch target.
    pub fn branch_position(self) -> Option<usize> {
        let slots = self.forms().next()?.signature.slots;
        slots.iter().position(|slot| slot.ty == Type::Imm(Immediate::Branch))
    }

    pub(super) fn forms(self) -> impl Iterator<Item = &'static Form> {
        let is_long = |form: &Form| matches!(form.format, Format::Vop3 | Format::Vop3p);
        let forms = self.table.forms(self.op);
        forms.filter(move |form| self.is_long.is_none_or(|wanted| is_long(form) == wanted))
    }
}

fn why_unknown(table: &Table, name: &str) -> String {
    let target = table.target;
    let plain = ["_e64_dpp", "_dpp", "_sdwa"].iter().find_map(|suffix| name.strip_suffix(suffix));
    if table.entries().iter().any(|entry| stem(entry.name) == plain.unwrap_or(name)) {
        return format!("`{name}` is known by name only and cannot be assembled");
    }
    let others: Vec<_> = chips_with(name).collect();
    let here =
        others.iter().find_map(|&other| Table::of(other).spellings().get(name)?.name(target));
    match (here, others.first(), others.last()) {
        (Some(here), ..) => format!("{target} has no `{name}`; there it is called `{here}`"),
        (_, Some(first), Some(last)) => {
            let range =
                if first == last { first.to_string() } else { format!("{first} to {last}") };
            format!("{target} has no `{name}`, which is an instruction of {range}")
        }
        _ => {
            let mut known: Vec<_> = table.spellings().keys().copied().collect();
            known.sort_unstable();
            format!("unknown instruction `{name}`{}", did_you_mean(name, known))
        }
    }
}
