//! Reading `hwreg(...)`, `sendmsg(...)`, the wait counters and the other built-in names.

use super::immediate::{
    DELAYS, HWREG, INDEX_MODES, VERSION_BITS, VERSIONS, counters, message_fields, no_wait,
};
use super::modifier::SCOPES;
use crate::bits::Field;
use crate::generated::names::{HARDWARE_REGISTERS, MESSAGES};
use crate::signature::Immediate;
use crate::table::Table;
use crate::wait::Counter;
use crate::{Generation, Target, did_you_mean};

/// An argument of a built-in function, or the value of a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    /// A number.
    Int(i64),
    /// A name that the program does not define, such as `HW_REG_MODE`.
    Name(&'a str),
}

/// What a built-in function gives: an immediate that fits only one kind of instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbolic {
    pub(super) kind: Immediate,
    pub(super) value: u16,
}

type Read<T> = Result<T, String>;

impl Symbolic {
    /// Calls a built-in function; `None` if there is none by that name.
    pub fn call(target: Target, name: &str, arguments: &[Word]) -> Option<Read<Self>> {
        let table = Table::of(target);
        let (kind, value) = match name {
            "hwreg" => (Immediate::Hwreg, hwreg(table, arguments)),
            "sendmsg" => (Immediate::Message, message(table, arguments)),
            "gpr_idx" => (Immediate::IndexMode, index_mode(arguments)),
            _ if name.starts_with("inst") => {
                let &(_, field, values) = DELAYS.iter().find(|row| row.0 == name)?;
                (Immediate::Delay, delay(name, field, values, arguments))
            }
            _ => {
                let is_depctr = name.starts_with("depctr_");
                let kind = if is_depctr { Immediate::Depctr } else { Immediate::Waitcnt };
                let all = counters(kind, table);
                let &counter = all.iter().find(|counter| counter.name == name)?;
                (kind, count(counter, no_wait(&all), target, arguments))
            }
        };
        Some(value.map(|value| Self { kind, value }))
    }

    /// The names of the built-in functions.
    pub fn names(target: Target) -> impl Iterator<Item = &'static str> {
        let waits =
            [Immediate::Waitcnt, Immediate::Depctr].map(|kind| counters(kind, Table::of(target)));
        let waits = waits.into_iter().flatten().map(|counter| counter.name);
        ["hwreg", "sendmsg", "gpr_idx"].into_iter().chain(DELAYS.map(|row| row.0)).chain(waits)
    }

    /// Whether it is a wait count, which others may follow.
    pub fn is_count(self) -> bool {
        matches!(self.kind, Immediate::Waitcnt | Immediate::Depctr)
    }

    /// Joins two wait counts with `&`, or two fields of a delay with `|`.
    pub fn join(self, operator: &str, other: Self) -> Option<Self> {
        let value = match operator {
            "&" if self.is_count() => self.value & other.value,
            "|" if self.kind == Immediate::Delay => self.value | other.value,
            _ => return None,
        };
        (self.kind == other.kind).then_some(Self { value, ..self })
    }
}

fn within(word: Word, what: &str, low: u32, high: u32) -> Read<u32> {
    match word {
        Word::Int(value) if (low.into()..=high.into()).contains(&value) => Ok(value as u32),
        Word::Int(value) => Err(format!("{what} is {value}, but must be {low} to {high}")),
        Word::Name(name) => Err(format!("undefined name `{name}`")),
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    format!("{what} `{name}`{}", did_you_mean(name, known))
}

fn hardware_register(table: &Table, name: &str) -> Option<u16> {
    // gfx10 split this register in two, and still takes the old name for the first.
    let is_split = name == "HW_REG_HW_ID" && table.traits.generation == Generation::Gfx10;
    let name = if is_split { "HW_REG_HW_ID1" } else { name };
    // gfx12 put `WAVE_` into the names, and still takes them without.
    let short = name.strip_prefix("HW_REG_")?;
    let fits = |known: &str| known == name || known.strip_prefix("HW_REG_WAVE_") == Some(short);
    table.names(HARDWARE_REGISTERS).find(|&(_, known)| fits(known)).map(|(id, _)| id)
}

fn hwreg(table: &Table, arguments: &[Word]) -> Read<u16> {
    let (id, first, size) = match *arguments {
        [id] => (id, Word::Int(0), Word::Int(u32::BITS.into())),
        [id, first, size] => (id, first, size),
        _ => return Err("`hwreg` takes a register, or a register, a first bit and a size".into()),
    };
    let id = match id {
        Word::Name(name) => hardware_register(table, name).map(u32::from).ok_or_else(|| {
            let known = table.names(HARDWARE_REGISTERS).map(|(_, name)| name);
            unknown(&format!("{} has no hardware register", table.target), name, known)
        })?,
        number => within(number, "the register's number", 0, HWREG[0].max())?,
    };
    let first = within(first, "the first bit", 0, u32::BITS - 1)?;
    let size = within(size, "the size of the field", 1, u32::BITS)?;
    Ok((HWREG[0].put(id) | HWREG[1].put(first) | HWREG[2].put(size - 1)) as u16)
}

/// The names that can stand at one position of `sendmsg(...)`, with their numbers.
fn message_names(table: &Table, position: usize) -> impl Iterator<Item = (u32, &'static str)> {
    let field = message_fields(table)[position];
    let name = move |text: &'static str| text.split(", ").nth(position);
    table.names(MESSAGES).filter_map(move |(value, text)| Some((field.get(value), name(text)?)))
}

fn message(table: &Table, arguments: &[Word]) -> Read<u16> {
    let fields = message_fields(table);
    if !(1..=fields.len()).contains(&arguments.len()) {
        return Err("`sendmsg` takes a message, and perhaps an operation and a stream".into());
    }
    let mut value = 0;
    for (position, (&word, field)) in arguments.iter().zip(fields).enumerate() {
        let what = ["message", "operation", "stream"][position];
        let number = match word {
            Word::Name(name) => {
                let found = message_names(table, position).find(|&(_, known)| known == name);
                found.map(|(number, _)| number).ok_or_else(|| {
                    let known = message_names(table, position).map(|(_, name)| name);
                    unknown(&format!("{} has no {what}", table.target), name, known)
                })?
            }
            number => within(number, &format!("the {what}"), 0, field.max())?,
        };
        value |= field.put(number) as u16;
    }
    match arguments[0] {
        Word::Name(name) if !table.names(MESSAGES).any(|(known, _)| known == value) => {
            Err(format!("`{name}` needs another operation or stream"))
        }
        _ => Ok(value),
    }
}

fn position_in(names: &[&str], word: Word, function: &str) -> Read<u32> {
    let Word::Name(name) = word else {
        return Err(format!("`{function}` takes names, such as `{}`", names[0]));
    };
    let found = names.iter().position(|&known| known == name).map(|position| position as u32);
    found.ok_or_else(|| unknown(&format!("`{function}` takes no"), name, names.iter().copied()))
}

fn index_mode(arguments: &[Word]) -> Read<u16> {
    arguments
        .iter()
        .try_fold(0, |all, &word| Ok(all | 1 << position_in(&INDEX_MODES, word, "gpr_idx")?))
}

fn only<'a>(function: &str, arguments: &[Word<'a>]) -> Read<Word<'a>> {
    match *arguments {
        [word] => Ok(word),
        _ => Err(format!("`{function}` takes one argument")),
    }
}

fn delay(name: &str, field: Field, values: &[&str], arguments: &[Word]) -> Read<u16> {
    Ok(field.put(position_in(values, only(name, arguments)?, name)?) as u16)
}

fn count(counter: Counter, no_wait: u16, target: Target, arguments: &[Word]) -> Read<u16> {
    let what = format!("on {target}, `{}`", counter.name);
    let count = within(only(counter.name, arguments)?, &what, 0, counter.max())?;
    Ok(no_wait & !counter.put(counter.max()) | counter.put(count))
}

fn constants(table: &Table) -> impl Iterator<Item = (u16, &'static str)> {
    let messages = message_names(table, 0).map(|(number, name)| (number as u16, name));
    let fixed = VERSIONS.into_iter().chain(VERSION_BITS).chain((0..).zip(SCOPES));
    table.names(HARDWARE_REGISTERS).chain(messages).chain(fixed)
}

/// The number behind a name such as `HW_REG_MODE`, `MSG_SAVEWAVE` or `SCOPE_SYS`.
pub fn constant(target: Target, name: &str) -> Option<u16> {
    let table = Table::of(target);
    let listed = || constants(table).find(|&(_, known)| known == name).map(|(value, _)| value);
    hardware_register(table, name).or_else(listed)
}

/// The names that [`constant`] knows.
pub fn constant_names(target: Target) -> impl Iterator<Item = &'static str> {
    constants(Table::of(target)).map(|(_, name)| name)
}

/// The immediate of `s_version` for code of this wave size; `None` before gfx10.
pub fn version(target: Target, is_wave32: bool) -> Option<u16> {
    let generation =
        constant(target, &format!("UC_VERSION_{:?}", Generation::of(target)).to_uppercase())?;
    Some(generation | VERSION_BITS[usize::from(is_wave32)].0)
}
