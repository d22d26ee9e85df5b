//! The restore: the save in reverse, so that the registers it works with are loaded last.

use cwsr_arch::Barriers;

use super::window::{Direction, Window};
use super::{barriers, lds, leave, parked, scalars, vectors};
use crate::{Asm, Counter, EXEC, gcn};

pub fn restore(a: &mut Asm) {
    parked::reset_new_wave(a);

    let mut window = Window::open(a, Direction::Restore, EXEC);
    lds::transfer(a, &mut window);
    vectors::transfer(a, &mut window);
    a.here("restore_window");
    window.transfer_own_registers(a);

    // The hardware block shares its round trip with the window, and with any loads into LDS.
    a.here("restore_hardware_state");
    let base = scalars::load_hardware_block(a);
    gcn! { a; wait_for &[Counter::Loads, Counter::Lds, Counter::Scalar]; }
    if a.spec().protocol.barriers == Barriers::Single {
        // No wave may resume before the first one has put the LDS back.
        gcn! { a; s_barrier; }
        scalars::apply_hardware_block(a);
    } else {
        scalars::apply_hardware_block(a);
        barriers::rebuild(a, window.record_flags);
    }

    a.here("restore_sgprs");
    scalars::load_registers(a, base);
    leave::after_restore(a);
    window.place_subroutines(a);
}
