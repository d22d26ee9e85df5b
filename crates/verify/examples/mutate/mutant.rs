//! The changes that are tried.

use cwsr_arch::Field;
use cwsr_isa::{Code, File, Flags, Inst, Op, Operand, Reg, Unit, decode_all};

/// What is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Drop,
    Destination,
    Source,
    Offset,
    Constant,
    CacheBit,
    Branch,
}

/// One instruction, replaced or dropped.
pub struct Mutant {
    pub kind: Kind,
    /// The instruction's first word.
    pub index: usize,
    pub len: usize,
    pub old: Inst,
    pub new: Option<Inst>,
    words: Vec<u32>,
}

/// Every change of one instruction that can be encoded.
pub fn all(code: &Code) -> Vec<Mutant> {
    let decoded: Vec<_> = decode_all(code.target(), code.words()).collect();
    let len_at =
        |index: usize| decoded.iter().find(|row| row.0 == index).map_or(1, |row| row.1.len);
    let mut mutants = Vec::new();
    for &(index, decoded) in &decoded {
        let Some(old) = decoded.inst else { continue };
        let len = decoded.len;
        mutants.push(Mutant { kind: Kind::Drop, index, len, old, new: None, words: Vec::new() });
        let mut changes: Vec<_> = registers(old).chain(constants(old)).chain(memory(old)).collect();
        if let Some(distance) = old.branch() {
            let skipped = len_at((index + len).wrapping_add_signed(distance as isize));
            changes.push((Kind::Branch, Inst { imm: old.imm.wrapping_add(skipped as u16), ..old }));
            changes.extend(opposite(old.op).map(|op| (Kind::Branch, Inst { op, ..old })));
        }
        changes.dedup();
        for (kind, new) in changes {
            let mut words = Vec::new();
            if new != old && new.encode(code.target(), &mut words).is_ok() {
                mutants.push(Mutant { kind, index, len, old, new: Some(new), words });
            }
        }
    }
    mutants
}

impl Mutant {
    /// The changed code. Branches keep their targets if its length changes.
    pub fn apply(&self, code: &Code) -> Code {
        let growth = self.words.len() as isize - self.len as isize;
        let moved = |index: isize| if index > self.index as isize { index + growth } else { index };
        let mut words = code.words().to_vec();
        for (index, decoded) in decode_all(code.target(), code.words()).filter(|_| growth != 0) {
            if let Some(distance) = decoded.inst.and_then(|inst| inst.branch()) {
                let target = index as isize + 1 + distance as isize;
                let distance = moved(target) - moved(index as isize) - 1;
                words[index] = words[index] & !0xffff | u32::from(distance as u16);
            }
        }
        words.splice(self.index..self.index + self.len, self.words.iter().copied());
        Code::new(code.target(), words)
    }

    pub fn describe(&self, code: &Code) -> String {
        let new = self.new.map_or("nothing".into(), |new| new.display(code.target()).to_string());
        format!("{:#06x} {} => {new}", 4 * self.index, self.old.display(code.target()))
    }
}

fn opposite(op: Op) -> Option<Op> {
    let pairs = [
        (Op::s_cbranch_scc0, Op::s_cbranch_scc1),
        (Op::s_cbranch_vccz, Op::s_cbranch_vccnz),
        (Op::s_cbranch_execz, Op::s_cbranch_execnz),
    ];
    pairs.into_iter().find_map(|(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

/// The neighbour of a numbered register; for a named one, a trap temporary.
fn another(reg: Reg) -> Reg {
    match reg.file {
        File::Sgpr | File::Ttmp | File::Vgpr | File::Acc => {
            Reg { index: reg.index ^ u16::from(reg.count), ..reg }
        }
        _ => Reg::new(File::Ttmp, 2, reg.count),
    }
}

fn registers(old: Inst) -> impl Iterator<Item = (Kind, Inst)> {
    let other = |operand: Option<Operand>| {
        operand.map(|it| it.reg().map_or(it, |reg| Operand::Reg(another(reg))))
    };
    let sources = (0..old.src.len()).map(move |index| {
        let mut new = old;
        new.src[index] = other(old.src[index]);
        new
    });
    let addresses = [
        Inst { base: old.base.map(another), ..old },
        Inst { vaddr: old.vaddr.map(another), ..old },
        Inst { soffset: other(old.soffset), ..old },
    ];
    let destination = (Kind::Destination, Inst { dst: old.dst.map(another), ..old });
    sources.chain(addresses).map(|new| (Kind::Source, new)).chain([destination])
}

/// A number with its lowest set bit flipped, and with its highest.
fn flipped(value: u32) -> [u32; 2] {
    [value ^ 1 << (value.trailing_zeros() % 32), value ^ 1 << value.checked_ilog2().unwrap_or(0)]
}

fn constants(old: Inst) -> impl Iterator<Item = (Kind, Inst)> {
    let mut changed = Vec::new();
    for (index, source) in old.src.into_iter().enumerate() {
        let (value, make): (_, fn(u32) -> Operand) = match source {
            Some(Operand::Int(value)) => (value as u32, Operand::number),
            Some(Operand::Literal(value)) => (value, Operand::Literal),
            _ => continue,
        };
        for value in flipped(value) {
            let mut new = old;
            new.src[index] = Some(make(value));
            changed.push(new);
        }
    }
    let immediates = match old.op {
        Op::s_getreg_b32 | Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => {
            let field = Field::decode(old.imm);
            let narrower = Field { width: (field.width - 1).max(1), ..field };
            vec![narrower.encode(), Field { offset: (field.offset + 1) % 32, ..narrower }.encode()]
        }
        _ if old.branch().is_some() || old.imm == 0 => Vec::new(),
        _ => flipped(old.imm.into()).map(|value| value as u16).into(),
    };
    changed.extend(immediates.into_iter().map(|imm| Inst { imm, ..old }));
    changed.into_iter().map(|new| (Kind::Constant, new))
}

fn memory(old: Inst) -> impl Iterator<Item = (Kind, Inst)> {
    let is_access = matches!(old.op.unit(), Unit::Smem | Unit::Buffer | Unit::Global | Unit::Lds);
    let toggled =
        [Flags::GLC, Flags::SLC, Flags::DLC].map(|flag| Inst { flags: old.flags ^ flag, ..old });
    let policies = toggled
        .into_iter()
        .chain([Inst { scope: old.scope ^ 1, ..old }])
        .map(|new| (Kind::CacheBit, new));
    policies
        .chain([(Kind::Offset, Inst { offset: old.offset + 4, ..old })])
        .filter(move |_| is_access)
}
