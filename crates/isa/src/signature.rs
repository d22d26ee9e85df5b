//! The vocabulary in which the generated table describes an operation's operands.

/// The field of [`Inst`](crate::Inst) that holds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Dst,
    Carry,
    Src0,
    Src1,
    Src2,
    Vaddr,
    Base,
    Soffset,
    Imm,
}

impl Role {
    pub const OPERANDS: [Self; 8] = [
        Self::Dst,
        Self::Carry,
        Self::Src0,
        Self::Src1,
        Self::Src2,
        Self::Vaddr,
        Self::Base,
        Self::Soffset,
    ];

    /// The bit of a source in `Inst::neg` and `Inst::abs`, or zero.
    pub fn source_bit(self) -> u8 {
        match self {
            Self::Src0 => 1,
            Self::Src1 => 2,
            Self::Src2 => 4,
            _ => 0,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Dst => "destination",
            Self::Carry => "carry",
            Self::Src0 => "first source",
            Self::Src1 => "second source",
            Self::Src2 => "third source",
            Self::Vaddr => "vector address",
            Self::Base => "scalar base",
            Self::Soffset => "scalar offset",
            Self::Imm => "immediate",
        }
    }
}

/// The field of the words that holds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Dst,
    Carry,
    Src0,
    Src1,
    Src2,
    Vaddr,
    Base,
    Soffset,
    Imm,
    /// None: the operand is always `vcc`.
    Vcc,
    /// The word after the instruction.
    Tail,
}

/// What an operand's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// So many registers. Single floats and 32-bit integers take the same constants.
    Words(u8),
    Half,
    Double,
    /// A bit for each lane.
    Mask,
    Imm(Immediate),
}

/// How an immediate is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Immediate {
    /// In decimal up to 64, else in hex.
    Small,
    Hex,
    /// In decimal, and left out if it is zero.
    Optional,
    Branch,
    Hwreg,
    Message,
    Waitcnt,
    Depctr,
    Delay,
    IndexMode,
    Version,
}

bitflags::bitflags! {
    /// What an ALU or scalar operand may be.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Kinds: u16 {
        /// Any scalar register but the next three.
        const SGPR = 1 << 0;
        const EXEC = 1 << 1;
        const M0 = 1 << 2;
        const NULL = 1 << 3;
        const VGPR = 1 << 4;
        const ACC = 1 << 5;
        const INLINE = 1 << 6;
        const LITERAL = 1 << 7;
        /// `src_scc` and the other read-only values.
        const NAMED = 1 << 8;
        /// A source may be negated, or an immediate negative.
        const NEG = 1 << 9;
        const ABS = 1 << 10;
    }

    /// The modifiers that an operation takes, of those that its format has.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Modifiers: u16 {
        const CLAMP = 1 << 0;
        const OMOD = 1 << 1;
        const CACHE = 1 << 2;
        const LDS = 1 << 3;
        const TFE = 1 << 4;
        const D16 = 1 << 5;
        /// An LDS access takes `offset:`.
        const OFFSET = 1 << 6;
        /// An LDS access takes `offset0:` and `offset1:`.
        const OFFSET_PAIR = 1 << 7;
        const GDS = 1 << 8;
        /// An LDS access can do without `gds`.
        const NO_GDS = 1 << 9;
        /// An atomic can return the old value.
        const RETURN = 1 << 10;
        /// An atomic can do without returning it.
        const NO_RETURN = 1 << 11;
    }
}

/// One operand of an operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub role: Role,
    pub place: Place,
    pub ty: Type,
    /// Empty for the operands of vector memory, which are alike for all its operations.
    pub kinds: Kinds,
}

/// The operands of an operation, in the order in which they are written, and its modifiers.
#[derive(Debug)]
pub(crate) struct Signature {
    pub slots: &'static [Slot],
    pub modifiers: Modifiers,
}

impl Signature {
    pub fn slot(&self, role: Role) -> Option<&'static Slot> {
        self.slots.iter().find(|slot| slot.role == role)
    }

    pub fn has(&self, role: Role) -> bool {
        self.slot(role).is_some()
    }

    pub fn is_atomic(&self) -> bool {
        self.modifiers.intersects(Modifiers::RETURN | Modifiers::NO_RETURN)
    }
}

pub(crate) const fn slot(role: Role, place: Place, ty: Type, kinds: Kinds) -> Slot {
    Slot { role, place, ty, kinds }
}

pub(crate) const fn signature(slots: &'static [Slot], modifiers: Modifiers) -> Signature {
    Signature { slots, modifiers }
}

macro_rules! kinds {
    ($($name:ident)*) => { Kinds::empty()$(.union(Kinds::$name))* };
}

macro_rules! modifiers {
    ($($name:ident)*) => { Modifiers::empty()$(.union(Modifiers::$name))* };
}

pub(crate) use {kinds, modifiers};
