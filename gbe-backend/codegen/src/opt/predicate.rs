//! Runs short conditional bodies unconditionally, with their memory accesses guarded.

use super::branches::{self, merge_edges};
use crate::analysis::uniformity::Uniformity;
use crate::ir::cfg::Cfg;
use crate::ir::{Alu, BlockId, Edge, Function, Inst, Op, Operand, Space, Terminator, Type};
use gen_device::Messages;
use rustc_hash::FxHashMap;

/// What both sides of a divergent branch may usually cost together. Its thread tends to run both
/// anyway, and saves the `goto` and `join`; a uniform branch saves only a jump.
pub const USUAL_BUDGET: usize = 14;
const UNIFORM_BUDGET: usize = 2;
/// The lanes of a `switch` scatter over its cases, so the thread skips few.
const SWITCH_FACTOR: usize = 3;
const TOO_COSTLY: usize = 1 << 16;
/// Each round takes one more level of nesting.
const ROUNDS: usize = 5;

struct Survey<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    uniformity: Uniformity,
    /// What each comparison with a constant is about.
    subjects: FxHashMap<Operand, Operand>,
    budget: usize,
    drops_empty_sends: bool,
}

pub fn run(function: &mut Function, messages: &Messages, budget: usize) {
    for _ in 0..ROUNDS {
        let cfg = Cfg::new(function);
        let tests = function.insts().filter(|inst| {
            matches!(inst.op, Op::Cmp(cond) if !cond.is_float()) && inst.args[1].bits().is_some()
        });
        let subjects = tests.map(|test| (test.results[0].into(), test.args[0])).collect();
        let uniformity = Uniformity::estimate(function);
        let drops_empty_sends = messages.drops_empty_sends;
        let survey =
            Survey { function, cfg: &cfg, uniformity, subjects, budget, drops_empty_sends };
        let flat: Vec<BlockId> =
            function.block_ids().filter(|&block| is_worth_flattening(&survey, block)).collect();
        if flat.is_empty() {
            return;
        }
        for block in flat {
            flatten(function, &cfg, block);
        }
        branches::run(function);
    }
}

/// The edge onward from the block that `edge` alone leads to, if that block ends in a jump.
fn edge_after_body<'f>(function: &'f Function, cfg: &Cfg, edge: &Edge) -> Option<&'f Edge> {
    match &function[edge.target].terminator {
        Terminator::Jump(onward) if cfg.predecessors(edge.target).len() == 1 => Some(onward),
        _ => None,
    }
}

fn is_worth_flattening(survey: &Survey, block: BlockId) -> bool {
    let Survey { function, cfg, ref uniformity, ref subjects, budget, drops_empty_sends } = *survey;
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return false };
    let [yes, no] = edges.each_ref().map(|e| edge_after_body(function, cfg, e).unwrap_or(e));
    let bodies = edges.iter().filter(|edge| edge_after_body(function, cfg, edge).is_some());
    let insts = bodies.flat_map(|edge| &function[edge.target].insts);
    let selects = yes.args.iter().zip(&no.args).filter(|(a, b)| a != b).count();
    let is_uniform = uniformity.is_uniform(*condition);
    // Beside the lanes' own work, scalar arithmetic is next to free.
    let is_free = |inst: &&Inst| {
        !is_uniform && cost(function, inst) == 1 && uniformity.is_uniform(inst.results[0])
    };
    let is_case = |inst: &Inst| {
        let subject = inst.results.first().and_then(|&result| subjects.get(&result.into()));
        subject.is_some() && subject == subjects.get(condition)
    };
    let budget = match (is_uniform, insts.clone().any(is_case)) {
        (true, _) => UNIFORM_BUDGET,
        (false, true) => budget * SWITCH_FACTOR,
        (false, false) => budget,
    };
    // Whole threads tend to skip work on local memory, and each would still occupy its port. It
    // matters more that a load from afar overlaps with those that follow the branch.
    let is_local = |inst: &Inst| inst.op.space() == Some(Space::Local);
    let is_far_load = |inst: &Inst| matches!(inst.op, Op::Load(_)) && !is_local(inst);
    if !drops_empty_sends && insts.clone().any(is_local) && !insts.clone().any(is_far_load) {
        return false;
    }
    let total: usize = insts.filter(|inst| !is_free(inst)).map(|inst| cost(function, inst)).sum();
    yes.target == no.target && total + selects <= budget
}

fn cost(function: &Function, inst: &Inst) -> usize {
    let is_wide = inst.args.iter().any(|&arg| function.type_of(arg).bits() == 64);
    match inst.op {
        Op::Copy => 0,
        // None of these can be guarded.
        Op::Fence { .. } | Op::Barrier { .. } | Op::Image(..) => TOO_COSTLY,
        Op::Reduce(_) | Op::Ballot => TOO_COSTLY,
        Op::Call { .. } | Op::Results => TOO_COSTLY,
        Op::Alu(alu) if alu.is_division() => USUAL_BUDGET,
        Op::Alu(Alu::FDiv) => 8,
        Op::Alu(alu) if alu >= Alu::Reciprocal => 6,
        Op::Load(_) => 2,
        Op::Store(_) | Op::Atomic(..) => 3,
        _ if is_wide => 2,
        _ => 1,
    }
}

fn flatten(function: &mut Function, cfg: &Cfg, block: BlockId) {
    let Terminator::Branch(condition, mut edges) = function[block].terminator.clone() else {
        return;
    };
    let truth = Operand::constant(Type::Bool, 1);
    let opposite = function.append(block, Alu::Xor.into(), Type::Bool, &[condition, truth]);
    for (edge, taken) in edges.iter_mut().zip([condition, opposite]) {
        let Some(onward) = edge_after_body(function, cfg, edge).cloned() else { continue };
        for mut inst in std::mem::take(&mut function[edge.target].insts) {
            if inst.op.space().is_some() {
                let both = [inst.guard.unwrap_or(truth), taken];
                inst.guard = Some(function.append(block, Alu::And.into(), Type::Bool, &both));
            }
            function[block].insts.push(inst);
        }
        *edge = onward;
    }
    function[block].terminator = Terminator::Jump(merge_edges(function, block, condition, &edges));
}
