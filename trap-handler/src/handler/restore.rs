//! The restore, which loads the registers that it works with last: the window, then the SGPRs.

use cwsr_arch::{Barriers, Errata};

use super::window::{Direction, Window};
use super::{barriers, lds, leave, parked, scalars, vectors};
use crate::{Asm, Counter, EXEC, LabelId, gcn};

pub fn restore(a: &mut Asm, resume: LabelId) {
    let spec = a.spec();
    parked::reset_new_wave(a);

    let mut window = Window::open(a, Direction::Restore, EXEC);
    vectors::transfer(a, &mut window);
    let scalar_state = a.temp::<1>("offset of the scalar state");
    gcn! { a; s_mov_b32 scalar_state, window.offset; }
    lds::transfer(a, &mut window);
    a.here("restore_window");
    window.use_own_wave_size(a);
    window.transfer_own_registers(a);

    // The hardware block shares its round trip with the window, and with any loads into LDS.
    a.here("restore_hardware_state");
    let base = scalars::load_hardware_block(a, scalar_state);
    gcn! { a; wait_for &[Counter::Loads, Counter::Lds, Counter::Scalar]; }

    // No wave may resume before the first one has put the LDS back. Split barriers meet on the way
    // out. The single one comes last too, unless the user's MODE could make it trap.
    let has_single_barrier = spec.protocol.barriers == Barriers::Single;
    let precedes_mode = spec.has(Errata::BARRIER_SINGLE_STEPS);
    if has_single_barrier && precedes_mode {
        gcn! { a; s_barrier; }
    }
    scalars::apply_hardware_block(a);
    barriers::rebuild(a, window.record_flags);
    a.here("restore_sgprs");
    scalars::load_registers(a, base);
    if has_single_barrier && !precedes_mode {
        gcn! { a; s_barrier; }
    }
    leave::after_restore(a, resume);
    window.place_subroutines(a);
}
