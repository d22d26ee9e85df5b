//! Instructions, and which can follow which.

use cwsr_isa::Op;

use crate::step::Step;

pub struct Graph {
    pub steps: Vec<Step>,
    pub successors: Vec<Vec<usize>>,
    /// Where a trap enters, straight after the user's code.
    pub trap_entry: Option<usize>,
}

impl Graph {
    /// `steps` are in the order in which they lie in memory.
    pub fn new(steps: Vec<Step>, successors: Vec<Vec<usize>>) -> Self {
        let trap_entry = (!steps.is_empty()).then_some(0);
        let mut graph = Self { steps, successors, trap_entry };
        for (node, before) in graph.predecessors().iter().enumerate() {
            let earlier_nops = match before[..] {
                [only] => graph.steps[only].ds_nops,
                _ => 0,
            };
            let step = &mut graph.steps[node];
            step.ds_nops = if step.is(Op::ds_nop) { earlier_nops + 1 } else { 0 };
            step.leaves = graph.successors[node].is_empty() && !ends_wave(step.inst.op);
        }
        graph
    }

    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.steps.len()];
        for (node, successors) in self.successors.iter().enumerate() {
            for &next in successors {
                predecessors[next].push(node);
            }
        }
        predecessors
    }

    /// Puts `step` on every path to `node`, and returns the number that `node`'s own step now has.
    pub fn insert_before(&mut self, node: usize, step: Step) -> usize {
        let moved = self.steps.len();
        self.steps.push(step);
        self.successors.push(vec![moved]);
        self.steps.swap(node, moved);
        self.successors.swap(node, moved);
        moved
    }
}

fn ends_wave(op: Op) -> bool {
    matches!(op, Op::s_endpgm | Op::s_endpgm_saved | Op::s_endpgm_ordered_ps_done)
}

/// Whether the instruction behind `op` in memory can be the next to run.
pub fn falls_through(op: Op) -> bool {
    let jumps = matches!(
        op,
        Op::s_branch
            | Op::s_call_b64
            | Op::s_setpc_b64
            | Op::s_swappc_b64
            | Op::s_add_pc_i64
            | Op::s_rfe_b64
            | Op::s_rfe_restore_b64
    );
    !jumps && !ends_wave(op) && op != Op::s_code_end
}
