//! The LDS, which the first wave of a workgroup moves.
//!
//! It is cut into rows as wide as the family's widest wave, so that one run serves both wave sizes.
//! A wave32 goes through twice: for the first half of each row, and for the second.

use cwsr_arch::{Barriers, Errata};

use super::frame::*;
use super::record::{self, WORD_BYTES};
use super::window::{Direction, PAGE_BYTES, Window};
use crate::{Asm, EXEC, M0, S, gcn};

pub fn transfer(a: &mut Asm, window: &mut Window) {
    let spec = a.spec();
    let done = a.label(&window.direction.name("lds_done"));
    a.here(&window.direction.name("lds"));
    test_field(a, spec.allocation.lds, window.left);
    gcn! { a; s_cbranch_scc0 done; }
    if window.direction == Direction::Save && spec.protocol.barriers == Barriers::Single {
        // Peers can write LDS until they are in the handler too. Split barriers have met already.
        gcn! { a; s_barrier; }
    }
    gcn! { a;
        s_bitcmp1_b32 window.record_flags, FIRST_WAVE_BIT;
        s_cbranch_scc0 done;
    }
    a.scope(|a| transfer_all_lanes(a, window));
    a.bind(done);
}

fn transfer_all_lanes(a: &mut Asm, window: &mut Window) {
    let Some(wide) = window.wide else { return transfer_rows(a, window, None) };
    let column = a.temp::<1>("offset within a row of LDS");
    window.use_own_wave_size(a);
    gcn! { a;
        s_mov_b32 wide, 1;
        s_mov_b32 column, 0;
    }
    let next_pass = a.here(&window.direction.name("lds_pass"));
    gcn! { a; s_getreg_b32 window.left, a.spec().allocation.lds; }
    transfer_rows(a, window, Some(column));
    gcn! { a;
        s_bcnt1_i32_b64 window.temp, EXEC;
        s_mul_i32 window.temp, window.temp, WORD_BYTES;
        s_add_u32 column, column, window.temp;
        s_cmp_lt_u32 column, record::largest_row_bytes(a.spec());
        s_cbranch_scc1 next_pass;
    }
}

/// Moves one word for each lane out of every row, `column` bytes in. `left` is the LDS size field.
fn transfer_rows(a: &mut Asm, window: &mut Window, column: Option<S<1>>) {
    let spec = a.spec();
    let (direction, next, temp) = (window.direction, window.next, window.temp);
    let row_bytes = record::largest_row_bytes(spec);
    if spec.allocation.lds_unit != row_bytes {
        gcn! { a; s_mul_i32 window.left, window.left, spec.allocation.lds_unit / row_bytes; }
    }
    let image = record::find_scalar_state(a, window.offset, temp) + spec.record.hardware_bytes;
    gcn! { a;
        s_add_u32 window.offset, window.offset, image;
        s_mov_b32 next, 0;
    }
    if let Some(column) = column {
        gcn! { a; s_add_u32 window.offset, window.offset, column; }
    }
    let locate_batch = |a: &mut Asm, dst: S<1>| {
        gcn! { a; s_lshl_b32 dst, next, row_bytes.ilog2(); }
        if let Some(column) = column {
            gcn! { a; s_add_u32 dst, dst, column; }
        }
    };

    if direction == Direction::Restore && spec.memory.load_to_lds_bits.is_some() {
        // These loads need no registers, so nothing waits for them until the end of the restore.
        let size = (PAGE_BYTES / row_bytes) as u16;
        let loads = a.run("restore_lds_loads", size, |a, row| {
            gcn! { a; buffer_load_to_lds RECORD, window.offset => offset(u32::from(row) * row_bytes); }
        });
        return window.bypass(a, "lds", size, loads, |a| locate_batch(a, M0));
    }

    if spec.memory.m0_limits_lds {
        gcn! { a; s_mov_b32 M0, spec.allocation.max_lds; }
    }
    // Where v0 is in the window, its row comes last, so it can hold the addresses until then.
    let accesses = a.run(&direction.name("lds_accesses"), window.size, |a, row| {
        let (data, at) = (window.register(row), u32::from(row) * row_bytes);
        match direction {
            Direction::Save => gcn! { a; ds_load_b32 data, V0 => offset(at); },
            Direction::Restore => gcn! { a; ds_store_b32 V0, data => offset(at); },
        }
    });
    // VALU can read M0 without spoiling its later writes.
    let start = if spec.has(Errata::VALU_READ_THEN_SGPR_WRITE) { M0 } else { temp };
    window.stage(a, "lds", accesses, |a| {
        locate_batch(a, start);
        address_lanes(a, start);
    });
}

/// Gives each lane of v0 the address of its word in the row at `start`, which is used up.
fn address_lanes(a: &mut Asm, start: S<1>) {
    let word_shift = WORD_BYTES.ilog2();
    gcn! { a;
        s_lshr_b32 start, start, word_shift;
        v_mbcnt_lo_u32_b32 V0, u32::MAX, start;
    }
    if a.spec().allocation.lanes.contains(&64) {
        gcn! { a; v_mbcnt_hi_u32_b32 V0, u32::MAX, V0; }
    }
    gcn! { a; v_lshlrev_b32 V0, word_shift, V0; }
}
