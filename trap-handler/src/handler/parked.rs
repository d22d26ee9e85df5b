//! Settings of the user's that would disturb the handler, and are put aside while it runs.

use cwsr_arch::registers::MODE;
use cwsr_arch::{Errata, Field, Parked, Spec, TtmpBits, XnackMask};

use super::frame::*;
use crate::{Asm, S, gcn};

/// The operand of `s_waitcnt_depctr` that waits for all ALU work.
pub const ALU_IDLE: u16 = 0;

/// Whether the replay state has a place that the second level knows. If not, it is parked above
/// the PC, and only for a save.
pub fn is_parked_on_every_trap(spec: &Spec) -> bool {
    spec.protocol.replay.iter().all(|parked| holder(parked.place) != PC.hi())
}

/// The user may have turned dependency checks off, so this comes first and relies on none.
pub fn park_dependency_mode(a: &mut Asm) {
    let Some(mode) = a.spec().protocol.dependency_mode else { return };
    gcn! { a;
        s_getreg_b32 WORK.hi(), mode.field;
        s_waitcnt_depctr ALU_IDLE;
        s_setreg_imm32_b32 mode.field, 0;
    }
}

/// Files what [`park_dependency_mode`] left in [`WORK`], once SCC may be changed.
pub fn file_dependency_mode(a: &mut Asm) {
    let Some(mode) = a.spec().protocol.dependency_mode else { return };
    gcn! { a; s_mov_b32 WORK.lo(), WORK.hi(); }
    insert_bits(a, mode.place, WORK.lo());
    // The second level looks for it above the PC.
    insert_bits(a, TtmpBits { ttmp: 1, ..mode.place }, WORK.hi());
}

/// An XNACK replay that the trap interrupted would be applied to the handler's first access.
pub fn park_replay(a: &mut Asm) {
    for parked in a.spec().protocol.replay {
        gcn! { a; s_getreg_b32 WORK.lo(), parked.field; }
        insert_bits(a, parked.place, WORK.lo());
        gcn! { a; s_setreg_imm32_b32 parked.field, 0; }
    }
}

/// Puts the replay state back. No access may be in flight or follow.
pub fn unpark_replay(a: &mut Asm) {
    for &parked in a.spec().protocol.replay {
        fetch(a, parked, WORK.lo());
        gcn! { a; s_setreg_b32 parked.field, WORK.lo(); }
    }
}

/// Puts the user's value of `parked` in `dst`.
pub fn fetch(a: &mut Asm, parked: Parked, dst: S<1>) {
    let place = parked.place;
    gcn! { a; s_bfe_u32 dst, holder(place), bit_field(place.offset, place.width); }
}

/// Makes vector instructions do what they say. MODE and the XNACK mask must have been saved.
pub fn reset_vector_unit(a: &mut Asm, temp: S<1>) {
    let spec = a.spec();
    let registers = &spec.registers;
    let redirections = [registers.vskip, registers.index_mode, registers.vgpr_banks];
    let mask = redirections.into_iter().flatten().map(Field::mask).sum();
    for field in fields_of(MODE, mask) {
        if spec.has(Errata::SETREG_IMM_WRITES_BANKS) {
            gcn! { a;
                s_mov_b32 temp, 0;
                s_setreg_b32 field, temp;
            }
        } else {
            gcn! { a; s_setreg_imm32_b32 field, 0; }
        }
    }
    clear_xnack_mask(a);
    if spec.has(Errata::VALU_EXCEPTION_LINGERS) {
        gcn! { a; v_clrexcp; }
    }
}

/// Clears everything that is parked or reset on a save. A new wave can have any of it set.
pub fn reset_new_wave(a: &mut Asm) {
    for parked in a.spec().protocol.parked() {
        gcn! { a; s_setreg_imm32_b32 parked.field, 0; }
    }
    // This also keeps single step off until the barrier is past.
    gcn! { a; s_setreg_imm32_b32 MODE, 0; }
    clear_xnack_mask(a);
}

fn clear_xnack_mask(a: &mut Asm) {
    match a.spec().registers.xnack_mask {
        XnackMask::None => {}
        XnackMask::SgprPair => gcn! { a; s_mov_b64 XNACK_MASK, 0; },
        XnackMask::Register(mask) => gcn! { a; s_setreg_imm32_b32 mask, 0; },
    }
}
