//! Results that are still on their way.
//!
//! Only a wait for zero counts here. That is too strict for a report on someone else's code, so
//! these hazards are not a [`crate::Rule`]; a simulator can follow the counters exactly.

use cwsr_isa::{Op, Target};

use crate::pattern::{Hazard, after, until};
use crate::set::Set;
use crate::step::{Step, Traffic};

/// A register is touched, or the code is left, while a load of it is in flight.
pub fn pending_results(target: Target, uses_index_mode: bool) -> Vec<Hazard> {
    let pending = |traffic| {
        let loaded = move |step: &Step| step.writes.when(step.traffic() == Some(traffic));
        after(loaded, until(move |step| step.drains(traffic)))
            .then(move |step| may_touch(step, uses_index_mode))
            .cured_by(Traffic::drained(traffic).to_insts(target))
    };
    [Traffic::Loads, Traffic::Lds, Traffic::Scalar].map(pending).into()
}

fn may_touch(step: &Step, uses_index_mode: bool) -> Set {
    let indexed = match step.inst.op {
        _ if step.leaves => Set::ALL,
        Op::s_movrels_b32 | Op::s_movrels_b64 | Op::s_movreld_b32 | Op::s_movreld_b64 => {
            Set::SCALAR_FILE
        }
        Op::v_movrels_b32 | Op::v_movreld_b32 | Op::v_movrelsd_b32 => Set::VECTORS,
        _ => Set::VECTORS.when(uses_index_mode && step.is_valu()),
    };
    step.reads | step.writes | indexed
}
