//! Immediates that have a syntax of their own, and how they are printed.

use std::fmt;

use crate::Generation;
use crate::bits::{Field, bit, bits};
use crate::generated::names::{HARDWARE_REGISTERS, MESSAGES};
use crate::signature::Immediate;
use crate::table::Table;
use crate::wait::Counter;

/// The register, the first bit and the size less one in `hwreg(...)`.
pub(super) const HWREG: [Field; 3] = [bits(5, 0), bits(10, 6), bits(15, 11)];
pub(super) const INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub(super) const VERSIONS: [(u16, &str); 4] = [
    (0, "UC_VERSION_GFX7"),
    (4, "UC_VERSION_GFX10"),
    (6, "UC_VERSION_GFX11"),
    (9, "UC_VERSION_GFX12"),
];
pub(super) const VERSION_BITS: [(u16, &str); 3] = [
    (0x2000, "UC_VERSION_W64_BIT"),
    (0x4000, "UC_VERSION_W32_BIT"),
    (0x8000, "UC_VERSION_MDP_BIT"),
];

const DEPENDENCIES: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
/// The fields of `s_delay_alu`, and the names of their values.
pub(super) const DELAYS: [(&str, Field, &[&str]); 3] = [
    ("instid0", bits(3, 0), DEPENDENCIES),
    ("instskip", bits(6, 4), SKIPS),
    ("instid1", bits(10, 7), DEPENDENCIES),
];

/// The message, the operation and the stream in `sendmsg(...)`.
pub(super) fn message_fields(table: &Table) -> [Field; 3] {
    match table.traits.generation < Generation::Gfx11 {
        true => [bits(3, 0), bits(6, 4), bits(9, 8)],
        false => [bits(7, 0), Field::NONE, Field::NONE],
    }
}

/// The counters that a wait of this kind names.
pub(super) fn counters(kind: Immediate, table: &Table) -> Vec<Counter> {
    if kind == Immediate::Waitcnt {
        return Counter::all(table.traits.generation).to_vec();
    }
    let hold = table.traits.is_rdna2.then_some(Counter::new("depctr_hold_cnt", bit(7)));
    let others = [
        Counter::new("depctr_sa_sdst", bit(0)),
        Counter::new("depctr_va_vdst", bits(15, 12)),
        Counter::new("depctr_va_sdst", bits(11, 9)),
        Counter::new("depctr_va_ssrc", bit(8)),
        Counter::new("depctr_va_vcc", bit(1)),
        Counter::new("depctr_vm_vsrc", bits(4, 2)),
    ];
    hold.into_iter().chain(others).collect()
}

/// The immediate that waits for none of `counters`.
pub(super) fn no_wait(counters: &[Counter]) -> u16 {
    counters.iter().map(|counter| counter.put(counter.max())).sum()
}

/// Whether LLVM's syntax can say `value`. Where its symbolic form would lose bits, we print a number.
pub(super) fn is_expressible(kind: Immediate, value: u16) -> bool {
    kind != Immediate::IndexMode || value < 1 << INDEX_MODES.len()
}

pub(super) fn write(
    f: &mut fmt::Formatter<'_>,
    kind: Immediate,
    value: u16,
    table: &Table,
) -> fmt::Result {
    const LARGEST_DECIMAL: u16 = 64;
    let symbolic = match kind {
        Immediate::Hwreg => Some(hwreg(value, table)),
        Immediate::Message => Some(message(value, table)),
        Immediate::Waitcnt | Immediate::Depctr => wait(value, &counters(kind, table)),
        Immediate::Delay => delay(value),
        Immediate::IndexMode => index_mode(value),
        Immediate::Version => version(value),
        Immediate::Small | Immediate::Hex | Immediate::Optional | Immediate::Branch => None,
    };
    match (symbolic, kind) {
        (Some(text), _) => f.write_str(&text),
        (_, Immediate::Optional | Immediate::Branch) => write!(f, "{value}"),
        (_, Immediate::Small | Immediate::Version) if value <= LARGEST_DECIMAL => {
            write!(f, "{value}")
        }
        _ => write!(f, "{value:#x}"),
    }
}

fn hwreg(value: u16, table: &Table) -> String {
    let [id, first, last] = HWREG.map(|field| field.get(value));
    let known = table.names(HARDWARE_REGISTERS).find(|&(number, _)| u32::from(number) == id);
    let name = known.map_or_else(|| id.to_string(), |(_, name)| name.to_owned());
    match (first, last + 1) {
        (0, u32::BITS) => format!("hwreg({name})"),
        (_, size) => format!("hwreg({name}, {first}, {size})"),
    }
}

fn message(value: u16, table: &Table) -> String {
    if let Some((_, text)) = table.names(MESSAGES).find(|&(number, _)| number == value) {
        return format!("sendmsg({text})");
    }
    let fields = message_fields(table);
    let [id, operation, stream] = fields.map(|field| field.get(value));
    match fields.iter().map(|field| field.put(field.get(value))).sum::<u128>() == value.into() {
        true => format!("sendmsg({id}, {operation}, {stream})"),
        false => value.to_string(),
    }
}

fn wait(value: u16, counters: &[Counter]) -> Option<String> {
    let nothing = no_wait(counters);
    let shown =
        counters.iter().filter(|counter| value == nothing || counter.get(value) < counter.max());
    let parts: Vec<_> =
        shown.map(|counter| format!("{}({})", counter.name, counter.get(value))).collect();
    (value & !nothing == 0).then(|| parts.join(" "))
}

fn delay(value: u16) -> Option<String> {
    let mut parts = Vec::new();
    let mut rest = u128::from(value);
    for (name, field, values) in DELAYS {
        let index = field.get(value);
        rest ^= field.put(index);
        if index != 0 {
            parts.push(format!("{name}({})", values.get(index as usize)?));
        }
    }
    (rest == 0).then(|| if parts.is_empty() { "0".to_owned() } else { parts.join(" | ") })
}

fn index_mode(value: u16) -> Option<String> {
    let set = INDEX_MODES.iter().enumerate().filter(|&(bit, _)| value >> bit & 1 == 1);
    let names: Vec<_> = set.map(|(_, &name)| name).collect();
    is_expressible(Immediate::IndexMode, value).then(|| format!("gpr_idx({})", names.join(",")))
}

fn version(value: u16) -> Option<String> {
    let code = VERSION_BITS.iter().fold(value, |rest, &(bit, _)| rest & !bit);
    if code > u8::MAX.into() {
        return None;
    }
    let known = VERSIONS.iter().find(|&&(number, _)| number == code);
    let mut text = known.map_or_else(|| code.to_string(), |&(_, name)| name.to_owned());
    for (_, name) in VERSION_BITS.iter().filter(|&&(bit, _)| value & bit != 0) {
        text =
            if text.contains('|') { format!("({text})|{name}") } else { format!("{text}|{name}") };
    }
    Some(text)
}
