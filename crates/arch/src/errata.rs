//! Hardware behaviour that a handler has to work round.

bitflags::bitflags! {
    /// A set of errata and pipeline hazards.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// Waves that poll for the handshake starve instruction fetch, unless their priority is 2.
        const POLL_STARVES_FETCH = 1 << 0;
        /// The scheduler's priority must survive every return.
        const PRIORITY_IS_SCHEDULERS = 1 << 1;
        /// Scalar stores do nothing while ECC_ERR is set.
        const ECC_BLOCKS_SCALAR_STORES = 1 << 2;
        /// A host trap can be raised while the flags are being restored.
        const HOST_TRAP_DURING_RESTORE = 1 << 3;
        /// The user's XNACK mask applies to the handler's vector accesses.
        const XNACK_MASK_GATES_VECTORS = 1 << 4;
        /// Vector stores fail while XNACK_ERROR is set and replay is not allowed.
        const XNACK_FAILS_VECTOR_STORES = 1 << 5;
        /// Two scalar stores in flight may write wrong data.
        const SERIAL_SCALAR_STORES = 1 << 6;
        /// The user's VSKIP skips the handler's vector instructions.
        const VSKIP_APPLIES = 1 << 7;
        /// A single-step trap that coincides with a save request can leave no trace.
        const SAVE_HIDES_SINGLE_STEP = 1 << 8;
        /// A privileged barrier with single step on raises a false debug exception.
        const BARRIER_SINGLE_STEPS = 1 << 9;
        /// A pending VALU exception disturbs later VALU instructions until `v_clrexcp`.
        const VALU_EXCEPTION_LINGERS = 1 << 10;
        /// Waves run privileged with traps off, and saves arrive as software traps.
        const SOFTWARE_SAVE_REQUESTS = 1 << 11;
        /// `s_setreg_imm32_b32` on MODE writes every VGPR bank bit, whatever field it names.
        const SETREG_IMM_WRITES_BANKS = 1 << 12;
        /// A trap can come after the next `s_set_vgpr_msb`, or inside a paired matrix instruction.
        const IMPRECISE_VALU_TRAPS = 1 << 13;
        /// The LDS image is loaded with the same cache policy as the rest of the record.
        const LDS_IMAGE_NEEDS_POLICY = 1 << 14;
        /// Going past the wave's last VGPR, in registers and in its record, reaches what is not its own.
        const VGPR_OVERRUN = 1 << 15;

        /// Hardware registers, M0 and VALU-written SGPRs need wait states before their next use.
        const MANUAL_WAIT_STATES = 1 << 16;
        /// M0 needs a wait state before `s_movrel*` and `ds_*_addtid`.
        const M0_THEN_INDEXED = 1 << 17;
        /// M0 needs a wait state before a load into LDS.
        const M0_THEN_LOAD_TO_LDS = 1 << 18;
        /// VALU results need wait states before a lane read or a VALU read of an SGPR.
        const VALU_FORWARDING = 1 << 19;
        /// AccVGPR moves need wait states on either side.
        const ACC_MOVE_WAIT_STATES = 1 << 20;
        /// Adjacent memory instructions may be replayed as a whole.
        const REPLAYED_CLAUSES = 1 << 21;
        /// A scalar write can overtake a vector memory or LDS read of the same register.
        const VECTOR_READ_THEN_SCALAR_WRITE = 1 << 22;
        /// LDS and vector memory accesses on either side of a branch can be reordered.
        const LDS_BRANCH_VECTOR_MEMORY = 1 << 23;
        /// A VALU write can overtake a scalar memory read of the same register.
        const SCALAR_READ_THEN_VALU_WRITE = 1 << 24;
        /// A branch offset of 0x3f, `s_inst_prefetch`, and a scalar load after a store misbehave.
        const FETCH_AND_SCALAR_CACHE_FAULTS = 1 << 25;
        /// In wave64, lane masks and partly forwarded VGPRs can be read stale.
        const WAVE64_FORWARDING = 1 << 26;
        /// An SGPR that VALU has read can be read stale after its next write.
        const VALU_READ_THEN_SGPR_WRITE = 1 << 27;
        /// LLVM drains all counters before a store at system scope.
        const SYSTEM_STORE_NEEDS_DRAIN = 1 << 28;
        /// LLVM waits before some reads and writes of hardware registers.
        const HWREG_NEEDS_IDLE_ALU = 1 << 29;
        /// With replay on, a source register must outlive address translation.
        const SOURCES_OUTLIVE_TRANSLATION = 1 << 30;
    }
}
