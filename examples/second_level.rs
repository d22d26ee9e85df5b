//! A small second-level trap handler, written with the macros and run behind ours in the model.
//!
//! It counts each `s_trap` in the first word of its TMA, notes the trap id in the second, and
//! resumes the wave behind the trap. The fields below are those of gfx10.3.

use std::error::Error;

use cwsr::generate::{Asm, Counter, EXEC, HwField, S, V, gcn, handler, hwreg, ttmp, v};
use cwsr::verify::run_trap;
use cwsr::{Code, Target};

// What the first level hands over.
const PC: S<2> = ttmp(0);
const ENTRY_STATUS: S<1> = ttmp(12);
const TMA: S<2> = ttmp(14);

const STATUS: HwField = hwreg(2, 0, 32);
/// Bits 23:16 of the PC's high half, as `s_bfe_u32` takes them.
const TRAP_ID: u32 = 8 << 16 | 16;
const PC_HIGH_MASK: u32 = 0xffff;
const V0: V<1> = v(0);

fn second_level(target: Target) -> Result<Code, cwsr::generate::Error> {
    let mut a = Asm::new(target);
    // ttmp2 and ttmp3 are free. ttmp4 to ttmp7 are the runtime's, and here that is us.
    a.set_temporaries((2..8).map(ttmp));
    let user_exec = a.temp::<2>("user's EXEC");
    let [user_lane, value] = ["user's lane of v0", "value to store"].map(|name| a.temp::<1>(name));

    // This chip has no scalar stores, so lane 0 of v0 is borrowed.
    gcn! { a;
        s_mov_b64 user_exec, EXEC;
        s_mov_b64 EXEC, 1;
        v_readlane_b32 user_lane, V0, 0;

        s_load_b32 value, TMA => coherent;
        s_add_u32 value, value, 1;
        v_mov_b32 V0, value;
        global_store_addtid_b32 V0, TMA => coherent;

        s_bfe_u32 value, PC.hi(), TRAP_ID;
        v_mov_b32 V0, value;
        global_store_addtid_b32 V0, TMA => offset(4), coherent;
        wait_for &[Counter::Stores];

        v_writelane_b32 V0, user_lane, 0;
        s_mov_b64 EXEC, user_exec;
    }
    // The second level returns to the user itself. Writing STATUS brings back the user's SCC.
    gcn! { a;
        s_add_u32 PC.lo(), PC.lo(), 4;
        s_addc_u32 PC.hi(), PC.hi(), 0;
        s_and_b32 PC.hi(), PC.hi(), PC_HIGH_MASK;
        s_setreg_b32 STATUS, ENTRY_STATUS;
        s_rfe_b64 PC;
    }
    a.finish()
}

fn main() -> Result<(), Box<dyn Error>> {
    let first = handler("gfx1030".parse()?)?;
    let second = second_level(first.target())?;

    let (trap_id, earlier_traps) = (7, 41);
    let run = run_trap(&first, &second, trap_id, &[earlier_traps, 0])?;
    let step = run.resume_pc - run.trap_pc;
    println!("trap number {} had id {}; the wave resumes {step} bytes on", run.tma[0], run.tma[1]);
    assert_eq!((run.tma, step), (vec![42, 7], 4));
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
