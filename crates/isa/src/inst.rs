//! One instruction, with its operands by role.

use crate::signature::Role;
use crate::{Implicit, Op, Operand, Reg, Unit};

bitflags::bitflags! {
    /// The one-bit modifiers of an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// `glc`, which gfx94x and gfx950 call `sc0`.
        const GLC = 1 << 0;
        /// `slc`, which gfx94x and gfx950 call `nt`.
        const SLC = 1 << 1;
        /// `dlc`
        const DLC = 1 << 2;
        /// `scc`, which gfx94x and gfx950 call `sc1`.
        const SCC = 1 << 3;
        /// A buffer's address holds an offset.
        const OFFEN = 1 << 4;
        /// A buffer's address holds an index.
        const IDXEN = 1 << 5;
        /// The data moves between memory and LDS, not registers.
        const LDS = 1 << 6;
        /// One more register receives the fault status.
        const TFE = 1 << 7;
        /// The global data share in place of LDS.
        const GDS = 1 << 8;
        /// The VOP3 form of an operation that also has a 32-bit one.
        const LONG = 1 << 9;
        /// A gfx9 scalar access has both a register and an immediate offset, even if that is zero.
        const BOTH_OFFSETS = 1 << 10;
        /// `nv`
        const NV = 1 << 11;
        /// `scale_offset`
        const SCALE_OFFSET = 1 << 12;
        /// `clamp`
        const CLAMP = 1 << 13;
        /// `unorm`
        const UNORM = 1 << 14;
        /// `da`
        const DA = 1 << 15;
        /// `r128`
        const R128 = 1 << 16;
        /// `a16`
        const A16 = 1 << 17;
        /// `lwe`
        const LWE = 1 << 18;
        /// `d16`
        const D16 = 1 << 19;
    }
}

/// An instruction for no chip in particular.
///
/// Start from [`Inst::new`]: `Inst { dst: Some(reg), ..Inst::new(op) }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// What is written: an ALU result, loaded data, or a compare's mask, `vcc` included. Lane masks
    /// are decoded as pairs where the register allows it; wave32 uses the low half.
    pub dst: Option<Reg>,
    /// The vector ALU's carry out, `vcc` included.
    pub carry: Option<Reg>,
    /// What is read as data, in LLVM's order: ALU sources (a carry in or a selecting mask is the
    /// third), stored data, the value of `s_setreg`, the register of `s_cmpk`.
    pub src: [Option<Operand>; 3],
    /// The VGPRs of an address; `None` for `off`.
    pub vaddr: Option<Reg>,
    /// The scalar base or descriptor of an address; `None` for `off`.
    pub base: Option<Reg>,
    /// The scalar offset of an address.
    pub soffset: Option<Operand>,
    /// The immediate offset of an address; the unscaled `offset0` of a two-address LDS access.
    pub offset: i32,
    /// The unscaled `offset1` of a two-address LDS access.
    pub offset1: u8,
    /// A branch distance, register field, wait count, message, barrier or index mode.
    pub imm: u16,
    /// The one-bit modifiers.
    pub flags: Flags,
    /// The gfx12 cache scope, 0 (CU) to 3 (system).
    pub scope: u8,
    /// The gfx12 temporal hint.
    pub hint: u8,
    /// A bit for each source that is negated.
    pub neg: u8,
    /// A bit for each source whose sign is dropped.
    pub abs: u8,
    /// The result is multiplied by 1, 2, 4 or 0.5.
    pub omod: u8,
    /// The channels of an image access.
    pub dmask: u8,
    /// The bits in which the words differ from the usual encoding of the other fields, so that
    /// decoding and then encoding is exact.
    pub stray: [u32; 3],
}

impl Inst {
    /// `op` with no operands and no modifiers.
    pub const fn new(op: Op) -> Self {
        Self {
            op,
            dst: None,
            carry: None,
            src: [None; 3],
            vaddr: None,
            base: None,
            soffset: None,
            offset: 0,
            offset1: 0,
            imm: 0,
            flags: Flags::empty(),
            scope: 0,
            hint: 0,
            neg: 0,
            abs: 0,
            omod: 0,
            dmask: 0,
            stray: [0; 3],
        }
    }

    /// The registers that it reads, with the implicit `m0`, `exec` and `vcc` but not SCC.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + use<> {
        let implicit = self.op.implicit();
        let uses_m0 = self.flags.intersects(Flags::LDS | Flags::GDS);
        let [a, b, c] = self.src.map(|source| source?.reg());
        let regs = [
            a,
            b,
            c,
            self.vaddr,
            self.base,
            self.soffset.and_then(Operand::reg),
            self.dst.filter(|_| implicit.contains(Implicit::READS_DST)),
            (uses_m0 || implicit.contains(Implicit::READS_M0)).then_some(Reg::M0),
            implicit.contains(Implicit::READS_EXEC).then_some(Reg::EXEC),
            implicit.contains(Implicit::READS_VCC).then_some(Reg::VCC),
        ];
        regs.into_iter().flatten()
    }

    /// The registers that it writes, with the implicit `m0` and `exec` but not SCC.
    pub fn writes(&self) -> impl Iterator<Item = Reg> + use<> {
        let implicit = self.op.implicit();
        // These atomics return the old value in the registers of their data.
        let returns_in_place = matches!(self.op.unit(), Unit::Buffer | Unit::Smem)
            && implicit.contains(Implicit::LOADS | Implicit::STORES)
            && self.returns_old_value();
        let regs = [
            self.dst,
            self.carry,
            self.src[0].and_then(Operand::reg).filter(|_| returns_in_place),
            implicit.contains(Implicit::WRITES_M0).then_some(Reg::M0),
            implicit.contains(Implicit::WRITES_EXEC).then_some(Reg::EXEC),
        ];
        regs.into_iter().flatten()
    }

    /// For a branch or a call, the distance to its target in words from the next instruction.
    pub fn branch(&self) -> Option<i32> {
        self.op.implicit().contains(Implicit::BRANCH).then_some(self.imm.cast_signed().into())
    }

    /// Whether the cache policy tells an atomic to return what was in memory.
    pub(crate) fn returns_old_value(&self) -> bool {
        self.flags.contains(Flags::GLC) || self.hint & 1 == 1
    }

    pub(crate) fn get(&self, role: Role) -> Option<Operand> {
        match role {
            Role::Dst => self.dst.map(Operand::Reg),
            Role::Carry => self.carry.map(Operand::Reg),
            Role::Src0 => self.src[0],
            Role::Src1 => self.src[1],
            Role::Src2 => self.src[2],
            Role::Vaddr => self.vaddr.map(Operand::Reg),
            Role::Base => self.base.map(Operand::Reg),
            Role::Soffset => self.soffset,
            Role::Imm => None,
        }
    }

    /// Returns `None` if only a register can have `role` and `operand` is none.
    pub(crate) fn set(&mut self, role: Role, operand: Operand) -> Option<()> {
        match role {
            Role::Dst => self.dst = Some(operand.reg()?),
            Role::Carry => self.carry = Some(operand.reg()?),
            Role::Src0 => self.src[0] = Some(operand),
            Role::Src1 => self.src[1] = Some(operand),
            Role::Src2 => self.src[2] = Some(operand),
            Role::Vaddr => self.vaddr = Some(operand.reg()?),
            Role::Base => self.base = Some(operand.reg()?),
            Role::Soffset => self.soffset = Some(operand),
            Role::Imm => return None,
        }
        Some(())
    }
}
