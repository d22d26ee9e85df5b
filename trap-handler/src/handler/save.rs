//! The save: scalar state first, which frees the registers that the rest works with.

use cwsr_arch::{Barriers, Errata, Handshake, message};

use super::frame::*;
use super::window::{Direction, Window};
use super::{barriers, lanes, lds, parked, scalars, valu_trap, vectors};
use crate::{Asm, Counter, EXEC, gcn};

/// With shorter sleeps, the waves that poll on one SIMD starve the others.
const POLL_SLEEP: u16 = 2;
/// At this priority, polling leaves instruction fetch to the waves that have yet to arrive.
const POLL_PRIORITY: u32 = 2;

pub fn save(a: &mut Asm) {
    let spec = a.spec();
    end_if_finished(a);
    valu_trap::repair(a);
    if parked::is_parked_on_every_trap(spec) {
        gcn! { a; s_and_b32 PC.hi(), PC.hi(), address_high_mask(spec); }
    } else {
        parked::park_replay(a);
    }
    ask_for_record(a);

    let record_word = if spec.memory.has_scalar_stores {
        scalars::store_all(a);
        parked::reset_vector_unit(a, WORK.lo());
        EXEC
    } else {
        lanes::store_all(a)
    };

    let mut window = Window::open(a, Direction::Save, record_word);
    a.here("save_window");
    window.transfer_own_registers(a);
    vectors::transfer(a, &mut window);
    lds::transfer(a, &mut window);

    a.here("saved");
    if spec.protocol.barriers != Barriers::Single {
        // A wave that ends changes the barrier state that its peers may still be reading.
        barriers::rendezvous(a, window.temp);
    }
    // Ending the wave drains its stores.
    if spec.protocol.has_endpgm_saved {
        gcn! { a; s_endpgm_saved; }
    } else {
        gcn! { a; s_endpgm; }
    }
    window.place_subroutines(a);
}

/// A wave that has given back its VGPRs has nothing left to run, and cannot be saved.
fn end_if_finished(a: &mut Asm) {
    let Some(no_vgprs) = a.spec().registers.no_vgprs else { return };
    let unfinished = a.label("has_vgprs");
    test_field(a, no_vgprs, WORK.lo());
    gcn! { a;
        s_cbranch_scc0 unfinished;
        s_endpgm;
        bind unfinished;
    }
}

/// Leaves the record word in EXEC, and the user's EXEC in [`WORK`].
fn ask_for_record(a: &mut Asm) {
    let spec = a.spec();
    gcn! { a;
        s_setreg_imm32_b32 spec.registers.save_request, 0;
        s_mov_b64 WORK, EXEC;
        s_mov_b64 EXEC, 0;
    }
    match spec.protocol.handshake {
        Handshake::Returned => gcn! { a; s_sendmsg_rtn_b64 EXEC, message::RETURN_SAVE_WAVE; },
        Handshake::Counted | Handshake::Polled => gcn! { a; s_sendmsg message::SAVE_WAVE; },
    }
    if spec.protocol.handshake != Handshake::Polled {
        gcn! { a; wait_for &[Counter::Scalar]; }
        return;
    }
    if spec.has(Errata::POLL_STARVES_FETCH) {
        gcn! { a; s_setreg_imm32_b32 spec.registers.priority, POLL_PRIORITY; }
    }
    let poll = a.here("await_record");
    gcn! { a; s_sleep POLL_SLEEP; }
    if spec.registers.wave64.is_some() {
        // In wave32 EXECZ covers only the low half, which an address can leave at zero.
        gcn! { a;
            s_cmp_eq_u64 EXEC, 0;
            s_cbranch_scc1 poll;
        }
    } else {
        gcn! { a; s_cbranch_execz poll; }
    }
}
