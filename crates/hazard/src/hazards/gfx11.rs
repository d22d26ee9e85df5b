//! The hazards of wave64 on gfx11. One handler serves both wave sizes, so they always apply.

use cwsr_arch::Spec;
use cwsr_isa::Op;

use super::settle;
use crate::pattern::{Hazard, after, any, counting, until};
use crate::set::Set;
use crate::step::{Step, depctr};

fn lane_mask(step: &Step) -> Set {
    let takes_mask = matches!(
        step.inst.op,
        Op::v_cndmask_b32 | Op::v_add_co_ci_u32 | Op::v_sub_co_ci_u32 | Op::v_subrev_co_ci_u32
    );
    (step.source(2) & Set::SCALAR_FILE).when(takes_mask)
}

pub fn lane_mask_then_rewrite(_: &Spec) -> Vec<Hazard> {
    let is_settled = |step: &Step| step.settles(depctr::SA_SDST);
    let reads_sgpr = |step: &Step| step.valu_reads().meets(Set::SCALAR_FILE);
    let hazard = after(lane_mask, until(is_settled).or_until(reads_sgpr))
        .and(Step::salu_writes, until(is_settled))
        .then(Step::alu_reads);
    vec![hazard.cured_by(settle(depctr::SA_SDST))]
}

pub fn partial_forwarding(_: &Spec) -> Vec<Hazard> {
    let valus = |count| counting(count, Step::is_valu).or_until(|s| s.settles(depctr::VA_VDST));
    let written = |step: &Step| step.valu_writes() & Set::VGPRS;
    // The sequence follows the first VGPR. Any second one that the victim reads is taken to be
    // the one that was written after EXEC.
    let two_vgprs = |step: &Step| {
        let vgprs = step.valu_reads() & Set::VGPRS;
        vgprs.when(vgprs.len() > 1)
    };
    let hazard = after(written, valus(3))
        .and(any(|step| step.salu_writes().meets(Set::EXEC)), valus(3))
        .and(move |step| (!written(step)).when(!written(step).is_empty()), valus(5))
        .then(two_vgprs);
    vec![hazard.cured_by(settle(depctr::VA_VDST))]
}
