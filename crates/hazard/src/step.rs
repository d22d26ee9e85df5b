//! One instruction, with the facts that the rules ask about.

use cwsr_arch::Field;
use cwsr_isa::{Implicit, Inst, Op, Operand, Target, Unit, Wait};

use crate::set::Set;

/// The fields of `s_waitcnt_depctr` (`s_wait_alu`). One that is 0 waits for that kind of work.
pub mod depctr {
    /// Scalar ALU writes of SGPRs.
    pub const SA_SDST: u16 = 0x0001;
    /// VALU writes of VCC.
    pub const VA_VCC: u16 = 0x0002;
    /// Vector memory reads of their sources.
    pub const VM_VSRC: u16 = 0x001c;
    /// VALU writes of SGPRs.
    pub const VA_SDST: u16 = 0x0e00;
    /// VALU writes of VGPRs.
    pub const VA_VDST: u16 = 0xf000;
    pub const EVERYTHING: u16 = 0xffff;
}

/// What a wait counter counts. Before gfx12, some of these share a counter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traffic {
    Loads,
    Stores,
    Lds,
    Scalar,
}

impl Traffic {
    pub const ALL: [Self; 4] = [Self::Loads, Self::Stores, Self::Lds, Self::Scalar];

    /// The wait for all of this traffic and no other.
    pub fn drained(self) -> Wait {
        let zero_for = |traffic| (self == traffic).then_some(0);
        Wait {
            loads: zero_for(Self::Loads),
            stores: zero_for(Self::Stores),
            lds: zero_for(Self::Lds),
            scalar: zero_for(Self::Scalar),
        }
    }
}

pub struct Step {
    pub inst: Inst,
    pub unit: Unit,
    pub reads: Set,
    pub writes: Set,
    wait: Option<Wait>,
    /// How many `ds_nop` in a row end with this instruction.
    pub ds_nops: usize,
    /// Whether execution goes on outside the code after this instruction.
    pub leaves: bool,
}

impl Step {
    pub fn new(inst: Inst, target: Target) -> Self {
        Self {
            inst,
            unit: inst.op.unit(),
            reads: Set::of(inst.reads()),
            writes: Set::of(inst.writes()),
            wait: Wait::of(&inst, target),
            ds_nops: 0,
            leaves: false,
        }
    }

    pub fn is(&self, op: Op) -> bool {
        self.inst.op == op
    }

    pub fn is_valu(&self) -> bool {
        self.unit == Unit::Valu
    }

    pub fn is_salu(&self) -> bool {
        self.unit == Unit::Salu
    }

    pub fn is_scalar_memory(&self) -> bool {
        self.unit == Unit::Smem
    }

    pub fn is_vector_memory(&self) -> bool {
        matches!(self.unit, Unit::Buffer | Unit::Flat | Unit::Global | Unit::Scratch | Unit::Image)
    }

    pub fn is_lds(&self) -> bool {
        self.unit == Unit::Lds
    }

    pub fn is_vector(&self) -> bool {
        self.is_valu() || self.is_vector_memory() || self.is_lds()
    }

    pub fn is_jump(&self) -> bool {
        self.inst.branch().is_some() || self.is(Op::s_setpc_b64) || self.is(Op::s_swappc_b64)
    }

    pub fn loads(&self) -> bool {
        self.inst.op.implicit().contains(Implicit::LOADS)
    }

    pub fn stores(&self) -> bool {
        self.inst.op.implicit().contains(Implicit::STORES)
    }

    /// The counted traffic that this instruction starts.
    pub fn traffic(&self) -> Option<Traffic> {
        let answered_later = matches!(
            self.inst.op,
            Op::s_sendmsg_rtn_b32 | Op::s_sendmsg_rtn_b64 | Op::s_get_barrier_state
        );
        if self.is_scalar_memory() || answered_later {
            Some(Traffic::Scalar)
        } else if self.is_vector_memory() {
            Some(if self.stores() && self.inst.dst.is_none() {
                Traffic::Stores
            } else {
                Traffic::Loads
            })
        } else {
            (self.is_lds() && !self.is(Op::ds_nop)).then_some(Traffic::Lds)
        }
    }

    /// Whether this waits until none of `traffic` is left.
    pub fn drains(&self, traffic: Traffic) -> bool {
        let left = self.wait.and_then(|wait| match traffic {
            Traffic::Loads => wait.loads,
            Traffic::Stores => wait.stores,
            Traffic::Lds => wait.lds,
            Traffic::Scalar => wait.scalar,
        });
        left == Some(0)
    }

    /// Whether this waits for all the ALU work in `fields`, which come from [`depctr`].
    pub fn settles(&self, fields: u16) -> bool {
        self.is(Op::s_waitcnt_depctr) && self.inst.imm & fields == 0
    }

    /// The wait states that this instruction provides.
    pub fn wait_states(&self) -> usize {
        const NOP_COUNT: u16 = 0xf;
        if self.is(Op::s_nop) { usize::from(self.inst.imm & NOP_COUNT) + 1 } else { 1 }
    }

    /// The register in source position `index`, if that is one.
    pub fn source(&self, index: usize) -> Set {
        match self.inst.src[index] {
            Some(Operand::Reg(reg)) => Set::of([reg]),
            _ => Set::EMPTY,
        }
    }

    /// The hardware register field that this reads.
    pub fn gets(&self) -> Option<Field> {
        self.is(Op::s_getreg_b32).then(|| Field::decode(self.inst.imm))
    }

    /// The hardware register field that this writes.
    pub fn sets(&self) -> Option<Field> {
        let sets = self.is(Op::s_setreg_b32) || self.is(Op::s_setreg_imm32_b32);
        sets.then(|| Field::decode(self.inst.imm))
    }

    pub fn valu_reads(&self) -> Set {
        self.reads.when(self.is_valu())
    }

    pub fn valu_writes(&self) -> Set {
        self.writes.when(self.is_valu())
    }

    pub fn salu_writes(&self) -> Set {
        self.writes.when(self.is_salu())
    }

    pub fn alu_reads(&self) -> Set {
        self.reads.when(self.is_valu() || self.is_salu())
    }
}
