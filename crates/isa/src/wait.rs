//! What the wait instructions of each generation wait for.

use crate::Generation::{self, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use crate::bits::{Field, bits};
use crate::{Inst, Op, Reg, Target};

/// A count in the immediate of `s_waitcnt`. It may lie in two pieces.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub name: &'static str,
    low: Field,
    high: Field,
}

impl Counter {
    /// `vmcnt`, `expcnt` and `lgkmcnt`.
    pub fn all(generation: Generation) -> [Self; 3] {
        let counter = |name, low| Self { name, low, high: Field::NONE };
        match generation {
            Gfx8 | Gfx9 | Gfx10 => [
                Self {
                    high: if generation == Gfx8 { Field::NONE } else { bits(15, 14) },
                    ..counter("vmcnt", bits(3, 0))
                },
                counter("expcnt", bits(6, 4)),
                counter("lgkmcnt", bits(if generation == Gfx10 { 13 } else { 11 }, 8)),
            ],
            Gfx11 | Gfx12 => [
                counter("vmcnt", bits(15, 10)),
                counter("expcnt", bits(2, 0)),
                counter("lgkmcnt", bits(9, 4)),
            ],
        }
    }

    pub const fn new(name: &'static str, field: Field) -> Self {
        Self { name, low: field, high: Field::NONE }
    }

    /// The count that waits for nothing.
    pub fn max(self) -> u32 {
        (1 << (self.low.width + self.high.width)) - 1
    }

    pub fn get(self, imm: u16) -> u32 {
        self.low.get(imm) | self.high.get(imm) << self.low.width
    }

    pub fn put(self, count: u32) -> u16 {
        (self.low.put(count) | self.high.put(count >> self.low.width)) as u16
    }

    fn waited(self, imm: u16) -> Option<u8> {
        Some(self.get(imm)).filter(|&count| count < self.max()).map(|count| count as u8)
    }

    fn waiting(self, count: Option<u8>) -> u16 {
        self.put(count.map_or(u32::MAX, u32::from).min(self.max()))
    }
}

/// The count of an instruction that waits on one counter, and the second of a combined wait.
const LONE: Counter = Counter::new("", bits(5, 0));
/// The first count of a combined wait.
const COMBINED: Counter = Counter::new("", bits(13, 8));
const KMCNT: Counter = Counter::new("", bits(4, 0));

/// How many accesses of each kind a wait leaves outstanding; `None` if it does not wait for them.
///
/// Before gfx12 `lds` and `scalar` share `lgkmcnt`; before gfx10 `loads` and `stores` share `vmcnt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wait {
    /// Vector loads.
    pub loads: Option<u8>,
    /// Vector stores.
    pub stores: Option<u8>,
    /// LDS accesses.
    pub lds: Option<u8>,
    /// Scalar accesses and messages.
    pub scalar: Option<u8>,
}

impl Wait {
    /// Waits until nothing is outstanding.
    pub const ALL: Self = Self { loads: Some(0), stores: Some(0), lds: Some(0), scalar: Some(0) };

    /// What `inst` waits for, if it is a wait on these counters.
    ///
    /// The register of `s_waitcnt_vscnt` and its like is taken to hold zero.
    pub fn of(inst: &Inst, target: Target) -> Option<Self> {
        let none = Self::default();
        let lone = LONE.waited(inst.imm);
        Some(match inst.op {
            Op::s_waitcnt => match Generation::of(target) {
                // gfx12 keeps the opcode, and runs it as `s_wait_idle`.
                Gfx12 => Self::ALL,
                generation => {
                    let [loads, _, lds] =
                        Counter::all(generation).map(|count| count.waited(inst.imm));
                    Self { loads, stores: loads.filter(|_| generation < Gfx10), lds, scalar: lds }
                }
            },
            Op::s_wait_idle => Self::ALL,
            Op::s_waitcnt_vmcnt | Op::s_wait_loadcnt => Self { loads: lone, ..none },
            Op::s_waitcnt_vscnt | Op::s_wait_storecnt => Self { stores: lone, ..none },
            Op::s_waitcnt_lgkmcnt => Self { lds: lone, scalar: lone, ..none },
            Op::s_wait_dscnt => Self { lds: lone, ..none },
            Op::s_wait_kmcnt => Self { scalar: KMCNT.waited(inst.imm), ..none },
            Op::s_wait_loadcnt_dscnt => {
                Self { loads: COMBINED.waited(inst.imm), lds: lone, ..none }
            }
            Op::s_wait_storecnt_dscnt => {
                Self { stores: COMBINED.waited(inst.imm), lds: lone, ..none }
            }
            _ => return None,
        })
    }

    /// The fewest instructions that wait for at least this much.
    pub fn to_insts(self, target: Target) -> Vec<Inst> {
        match Generation::of(target) {
            Gfx12 => self.to_split_waits(),
            generation => self.to_waitcnt(generation),
        }
    }

    fn to_waitcnt(self, generation: Generation) -> Vec<Inst> {
        let least = |a: Option<u8>, b| a.into_iter().chain(b).min();
        let (vector, stores) = match generation < Gfx10 {
            true => (least(self.loads, self.stores), None),
            false => (self.loads, self.stores),
        };
        let others = least(self.lds, self.scalar);
        let [vmcnt, expcnt, lgkmcnt] = Counter::all(generation);
        let imm = vmcnt.waiting(vector) | expcnt.waiting(None) | lgkmcnt.waiting(others);
        let waitcnt = vector.or(others).map(|_| wait(Op::s_waitcnt, imm));
        let vscnt = stores.map(|_| Inst {
            src: [Some(Reg::NULL.into()), None, None],
            ..wait(Op::s_waitcnt_vscnt, LONE.waiting(stores))
        });
        waitcnt.into_iter().chain(vscnt).collect()
    }

    fn to_split_waits(self) -> Vec<Inst> {
        let mut lds = self.lds;
        let mut insts = Vec::new();
        let vector = [
            (self.loads, Op::s_wait_loadcnt, Op::s_wait_loadcnt_dscnt),
            (self.stores, Op::s_wait_storecnt, Op::s_wait_storecnt_dscnt),
        ];
        for (count, alone, with_lds) in vector.into_iter().filter(|row| row.0.is_some()) {
            insts.push(match lds.take() {
                None => wait(alone, LONE.waiting(count)),
                lds => wait(with_lds, COMBINED.waiting(count) | LONE.waiting(lds)),
            });
        }
        insts.extend(lds.map(|_| wait(Op::s_wait_dscnt, LONE.waiting(lds))));
        insts.extend(self.scalar.map(|_| wait(Op::s_wait_kmcnt, KMCNT.waiting(self.scalar))));
        insts
    }
}

fn wait(op: Op, imm: u16) -> Inst {
    Inst { imm, ..Inst::new(op) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(wait: Wait, chip: &str) -> String {
        let target = chip.parse().unwrap();
        let lines: Vec<_> =
            wait.to_insts(target).iter().map(|inst| inst.display(target).to_string()).collect();
        lines.join("; ")
    }

    #[test]
    fn each_generation_has_its_own_waits() {
        assert_eq!(text(Wait::ALL, "gfx900"), "s_waitcnt vmcnt(0) lgkmcnt(0)");
        assert_eq!(
            text(Wait::ALL, "gfx1100"),
            "s_waitcnt vmcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0x0"
        );
        assert_eq!(
            text(Wait::ALL, "gfx1200"),
            "s_wait_loadcnt_dscnt 0x0; s_wait_storecnt 0x0; s_wait_kmcnt 0x0"
        );
        let stores = Wait { stores: Some(20), ..Wait::default() };
        assert_eq!(text(stores, "gfx900"), "s_waitcnt vmcnt(20)");
        assert_eq!(text(Wait::default(), "gfx1030"), "");
    }

    #[test]
    fn shared_counters_wait_for_both_kinds() {
        let of =
            |imm, chip: &str| Wait::of(&wait(Op::s_waitcnt, imm), chip.parse().unwrap()).unwrap();
        let none = Wait::default();
        assert_eq!(of(0xc07f, "gfx900"), Wait { lds: Some(0), scalar: Some(0), ..none });
        assert_eq!(of(0x0f72, "gfx900"), Wait { loads: Some(2), stores: Some(2), ..none });
        assert_eq!(of(0x3f72, "gfx1030"), Wait { loads: Some(2), ..none });
    }
}
