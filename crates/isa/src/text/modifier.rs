//! The names of modifiers, and the order in which they are printed.

use std::fmt;

use crate::chip::Traits;
use crate::format::Format;
use crate::shape::Shape;
use crate::signature::Modifiers;
use crate::{Flags, Implicit, Op};

pub(super) const FLAGS: [(Flags, &str); 18] = [
    (Flags::IDXEN, "idxen"),
    (Flags::OFFEN, "offen"),
    (Flags::UNORM, "unorm"),
    (Flags::GLC, "glc"),
    (Flags::SLC, "slc"),
    (Flags::DLC, "dlc"),
    (Flags::SCC, "scc"),
    (Flags::SCALE_OFFSET, "scale_offset"),
    (Flags::NV, "nv"),
    (Flags::R128, "r128"),
    (Flags::A16, "a16"),
    (Flags::LDS, "lds"),
    (Flags::TFE, "tfe"),
    (Flags::LWE, "lwe"),
    (Flags::DA, "da"),
    (Flags::D16, "d16"),
    (Flags::GDS, "gds"),
    (Flags::CLAMP, "clamp"),
];
/// What gfx94x and gfx950 call the cache bits of vector memory.
pub(super) const CDNA3_FLAGS: [(Flags, &str); 3] =
    [(Flags::GLC, "sc0"), (Flags::SLC, "nt"), (Flags::SCC, "sc1")];
pub(super) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
pub(super) const OUTPUT_MULTIPLIERS: [(&str, i64); 4] =
    [("mul", 1), ("mul", 2), ("mul", 4), ("div", 2)];
const DEVICE_SCOPE: u8 = 2;
const SYSTEM_SCOPE: u8 = 3;

pub(crate) fn flag_name(flag: Flags, format: Format, traits: Traits) -> &'static str {
    let renamed: &[_] = if traits.is_cdna3 && format != Format::Smem { &CDNA3_FLAGS } else { &[] };
    renamed.iter().chain(&FLAGS).find(|row| row.0 == flag).map_or("second offset", |row| row.1)
}

/// The name of a temporal hint, which depends on the kind of access and on its scope.
pub(super) fn hint_name(shape: Shape, hint: u8, scope: u8) -> Option<String> {
    const LOAD: [&str; 8] = ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""];
    const STORE: [&str; 8] = ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
    const ATOMIC: [&str; 8] =
        ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""];
    let stores = shape.form.op.implicit().contains(Implicit::STORES);
    let (kind, names) = match () {
        () if shape.form.signature.is_atomic() => ("ATOMIC", ATOMIC),
        () if stores => ("STORE", STORE),
        () => ("LOAD", LOAD),
    };
    match *names.get(usize::from(hint))? {
        "" => None,
        "LU" | "WB" if scope == SYSTEM_SCOPE => Some(format!("TH_{kind}_BYPASS")),
        "CASCADE_RT" | "CASCADE_NT" if scope < DEVICE_SCOPE => None,
        name => Some(format!("TH_{kind}_{name}")),
    }
}

pub(super) fn write(f: &mut fmt::Formatter<'_>, shape: Shape) -> fmt::Result {
    let inst = shape.inst;
    let flags = |f: &mut fmt::Formatter<'_>, wanted: Flags| {
        let mut set = FLAGS.iter().filter(|(flag, _)| (inst.flags & wanted).contains(*flag));
        set.try_for_each(|&(flag, _)| {
            write!(f, " {}", flag_name(flag, shape.form.format, shape.table.traits))
        })
    };
    let addressing = Flags::IDXEN | Flags::OFFEN;
    flags(f, addressing)?;
    if shape.takes(Modifiers::OFFSET_PAIR) {
        number(f, "offset0", inst.offset)?;
        number(f, "offset1", inst.offset1.into())?;
    } else if shape.form.format != Format::Smem {
        number(f, "offset", inst.offset)?;
    }
    if inst.dmask != 0 {
        write!(f, " dmask:{:#x}", inst.dmask)?;
    }
    let is_lds_store = inst.op == Op::buffer_store_lds_dword;
    let early = if is_lds_store { Flags::LDS } else { Flags::SCALE_OFFSET };
    flags(f, early)?;
    if inst.hint != 0 {
        let name = hint_name(shape, inst.hint, inst.scope);
        let kind = if shape.form.signature.is_atomic() { "TH_ATOMIC_" } else { "" };
        write!(f, " th:{}", name.unwrap_or_else(|| format!("{kind}{:#x}", inst.hint)))?;
    }
    if let Some(scope) = SCOPES.get(usize::from(inst.scope)).filter(|_| inst.scope != 0) {
        write!(f, " scope:{scope}")?;
    }
    flags(f, !(addressing | early))?;
    match OUTPUT_MULTIPLIERS.get(usize::from(inst.omod)) {
        Some((name, factor)) if inst.omod != 0 => write!(f, " {name}:{factor}"),
        _ => Ok(()),
    }
}

fn number(f: &mut fmt::Formatter<'_>, name: &str, value: i32) -> fmt::Result {
    if value == 0 { Ok(()) } else { write!(f, " {name}:{value}") }
}
