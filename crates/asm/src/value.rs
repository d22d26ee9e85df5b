//! What expressions evaluate to, and the operators on that.

use cwsr_isa::text::Symbolic;
use cwsr_isa::{File, Operand, Reg};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Int(i64),
    Float(f64),
    Operand(Operand),
    /// `s`, `v` or another name that only an index makes a register.
    File(File),
    /// `off`
    Off,
    Symbolic(Symbolic),
    Late(Late),
}

/// A number that depends on a label or on a later line. As in LLVM it is never an inline constant,
/// so the length of an instruction does not depend on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Late {
    /// `None` in a pass that cannot tell yet.
    pub value: Option<i64>,
    /// The labels added less those subtracted: 1 for an address, 0 for a plain number.
    pub labels: i64,
}

type Outcome<T> = Result<T, String>;

impl Value {
    /// The register, file or read-only value that `name` stands for in both syntaxes.
    pub fn built_in(name: &str) -> Option<Self> {
        let file = || File::indexed(name).map(Self::File);
        Operand::named(name)
            .map(Self::Operand)
            .or_else(file)
            .or((name == "off").then_some(Self::Off))
    }

    pub fn description(self) -> String {
        match self {
            Self::Int(value) => format!("the number {value}"),
            Self::Float(value) => format!("the fraction {value:?}"),
            Self::Operand(operand) => format!("the register `{operand}`"),
            Self::File(_) => "a register file with no index".into(),
            Self::Off => "`off`".into(),
            Self::Symbolic(_) => "the result of a built-in function".into(),
            Self::Late(_) => "a value that depends on a label or a later line".into(),
        }
    }

    pub fn int(self) -> Outcome<i64> {
        match self {
            Self::Int(value) => Ok(value),
            other => Err(format!("expected a whole number, but this is {}", other.description())),
        }
    }

    fn reg(self) -> Outcome<Reg> {
        match self {
            Self::Operand(Operand::Reg(reg)) => Ok(reg),
            other => Err(format!("expected a register, but this is {}", other.description())),
        }
    }

    /// `self[first:last]`, where a register counts from itself.
    pub fn index(self, first: i64, last: i64) -> Outcome<Self> {
        let (file, base) = match self {
            Self::File(file) => (file, 0),
            other => other.reg().map(|reg| (reg.file, i64::from(reg.index)))?,
        };
        let index = u16::try_from(base.saturating_add(first));
        let index = index.map_err(|_| format!("the index {first} is out of range"))?;
        let count = u8::try_from(last.saturating_sub(first).saturating_add(1))
            .ok()
            .filter(|&count| count > 0);
        let count = count.ok_or_else(|| format!("{first} to {last} is no range of registers"))?;
        Ok(Self::Operand(Reg::new(file, index, count).into()))
    }

    /// `[self, next]`
    pub fn join(self, next: Self) -> Outcome<Self> {
        let (run, next) = (self.reg()?, next.reg()?);
        let follows =
            run.file == next.file && next.index.checked_sub(run.index) == Some(run.count.into());
        match run.count.checked_add(next.count).filter(|_| follows) {
            Some(count) => Ok(Self::Operand(Reg { count, ..run }.into())),
            None => Err(format!("`{next}` does not follow `{run}`")),
        }
    }

    pub fn unary(self, operator: &str) -> Outcome<Self> {
        Ok(match (operator, self) {
            ("+", Self::Int(_) | Self::Float(_) | Self::Late(_)) => self,
            ("-", Self::Float(value)) => Self::Float(-value),
            ("-", _) => Self::Int(0).binary("-", self, 1)?,
            ("~", _) => Self::Int(-1).binary("^", self, 1)?,
            _ => Self::Int(0).binary(if operator == "!" { "==" } else { "+" }, self, 1)?,
        })
    }

    /// `truth` is what a comparison that holds gives.
    pub fn binary(self, operator: &str, right: Self, truth: i64) -> Outcome<Self> {
        let late = |value| match value {
            Self::Late(late) => Ok(late),
            other => other.int().map(|value| Late { value: Some(value), labels: 0 }),
        };
        match (self, right) {
            (Self::Symbolic(a), Self::Symbolic(b)) => {
                a.join(operator, b).map(Self::Symbolic).ok_or_else(|| {
                    "only wait counts can be joined with `&`, and only delays with `|`".into()
                })
            }
            (Self::Late(_), _) | (_, Self::Late(_)) => {
                late(self)?.binary(operator, late(right)?, truth)
            }
            _ => arithmetic(self.int()?, operator, right.int()?, truth).map(Self::Int),
        }
    }
}

impl Late {
    fn binary(self, operator: &str, right: Self, truth: i64) -> Outcome<Value> {
        let (Some(a), Some(b)) = (self.value, right.value) else {
            return Ok(Value::Late(Self { value: None, labels: 0 }));
        };
        let labels = match operator {
            "+" => self.labels.wrapping_add(right.labels),
            "-" => self.labels.wrapping_sub(right.labels),
            _ if self.labels == 0 && right.labels == 0 => 0,
            _ => return Err("an address can only be added to or subtracted".into()),
        };
        Ok(Value::Late(Self { value: Some(arithmetic(a, operator, b, truth)?), labels }))
    }
}

/// A binary operator on 64-bit numbers, which wrap.
pub(crate) fn arithmetic(a: i64, operator: &str, b: i64, truth: i64) -> Outcome<i64> {
    let holds = |condition| if condition { truth } else { 0 };
    Ok(match operator {
        "/" | "%" if b == 0 => return Err("division by zero".into()),
        "<<" | ">>" if !(0..i64::BITS.into()).contains(&b) => {
            return Err(format!("cannot shift by {b}"));
        }
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "<<" => a << b,
        ">>" => a >> b,
        "&" => a & b,
        "^" => a ^ b,
        "|" => a | b,
        "<" => holds(a < b),
        "<=" => holds(a <= b),
        ">" => holds(a > b),
        ">=" => holds(a >= b),
        "==" => holds(a == b),
        "!=" => holds(a != b),
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        _ => return Err(format!("unknown operator `{operator}`")),
    })
}

/// Reads a decimal, hex, binary or octal number, or one with a decimal point.
pub(crate) fn number(text: &str) -> Outcome<Value> {
    let lower = text.to_ascii_lowercase();
    let (digits, radix) = match lower.as_bytes() {
        [b'0', b'x', ..] => (&lower[2..], 16),
        [b'0', b'b', ..] => (&lower[2..], 2),
        _ if lower.contains(['.', 'e']) => {
            return lower
                .parse()
                .map(Value::Float)
                .map_err(|_| format!("`{text}` is not a number"));
        }
        [b'0', ..] => (lower.as_str(), 8),
        _ => (lower.as_str(), 10),
    };
    match u64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix) {
        Ok(value) => Ok(Value::Int(value.cast_signed())),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(format!("`{text}` does not fit in 64 bits"))
        }
        Err(_) => Err(format!("`{text}` is not a number")),
    }
}

/// The end of the message for an undefined name.
pub(crate) fn suggestion<'a>(name: &str, defined: impl IntoIterator<Item = &'a str>) -> String {
    const REGISTERS: [&str; 9] =
        ["exec", "exec_lo", "exec_hi", "vcc", "vcc_lo", "vcc_hi", "m0", "null", "off"];
    let lower = name.to_ascii_lowercase();
    match Operand::named(&lower) {
        Some(_) => format!("; registers are lower case: `{lower}`"),
        None => cwsr_isa::did_you_mean(name, defined.into_iter().chain(REGISTERS)),
    }
}
