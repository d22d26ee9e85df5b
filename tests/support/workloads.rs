//! The costs that our handlers are held to.

use cwsr::{Code, Family, Shape};
use cwsr_arch::Spec;
use cwsr_verify::{Workload, costs, costs_of_shape};

/// Instructions, round trips, capped round trips and LDS waits.
pub type Counts = [u32; 4];

pub struct Row {
    pub lanes: u32,
    pub workload: Workload,
    pub save: Counts,
    pub restore: Counts,
}

macro_rules! counts {
    ($cost:expr) => {
        [$cost.instructions, $cost.round_trips, $cost.capped_round_trips, $cost.lds_waits]
    };
}

/// The rows of `cwsr verify --cost`, and the same again in wave64 where there are two wave sizes.
pub fn rows(code: &Code) -> Vec<Row> {
    let sizes = Spec::of(Family::of(code.target())).allocation.lanes;
    let mut rows = Vec::from_iter(costs(code).into_iter().map(|costs| Row {
        lanes: sizes[0],
        workload: costs.workload,
        save: counts!(costs.save),
        restore: counts!(costs.restore),
    }));
    for &lanes in &sizes[1..] {
        for (workload, vgprs, lds_bytes) in [
            (Workload::Small, 8, 1),
            (Workload::Typical, 128, 16 << 10),
            (Workload::Largest, 256, 64 << 10),
        ] {
            let shape = Shape { lanes, vgprs, acc_vgprs: 0, shared_vgprs: 0, sgprs: 0, lds_bytes };
            let [save, restore] = costs_of_shape(code, shape).unwrap().map(|cost| counts!(cost));
            rows.push(Row { lanes, workload, save, restore });
        }
    }
    assert_eq!(rows.len(), 3 * sizes.len());
    rows
}
