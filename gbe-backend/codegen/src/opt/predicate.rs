//! Runs short conditional bodies unconditionally, with their memory accesses guarded.

use super::branches::{self, merge_edges};
use crate::analysis::uniformity::Uniformity;
use crate::ir::cfg::Cfg;
use crate::ir::{Alu, BlockId, Edge, Function, Inst, Op, Operand, Terminator, Type};

/// What both sides may cost together. A divergent thread usually runs both anyway, and saves
/// the `goto` and `join`; a uniform one saves only a jump.
const DIVERGENT_BUDGET: usize = 14;
const UNIFORM_BUDGET: usize = 2;
const TOO_COSTLY: usize = DIVERGENT_BUDGET + 1;
/// Each round takes one more level of nesting.
const ROUNDS: usize = 3;

pub fn run(function: &mut Function) {
    for _ in 0..ROUNDS {
        let cfg = Cfg::new(function);
        let uniformity = Uniformity::estimate(function);
        let flat: Vec<BlockId> = (function.block_ids())
            .filter(|&block| is_worth_flattening(function, &cfg, &uniformity, block))
            .collect();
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

fn is_worth_flattening(
    function: &Function,
    cfg: &Cfg,
    uniformity: &Uniformity,
    block: BlockId,
) -> bool {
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
    let total: usize = insts.filter(|inst| !is_free(inst)).map(|inst| cost(function, inst)).sum();
    yes.target == no.target
        && total + selects <= if is_uniform { UNIFORM_BUDGET } else { DIVERGENT_BUDGET }
}

fn cost(function: &Function, inst: &Inst) -> usize {
    let is_wide = inst.args.iter().any(|&arg| function.type_of(arg).bits() == 64);
    match inst.op {
        Op::Copy => 0,
        // None of these can be guarded.
        Op::Fence { .. } | Op::Barrier { .. } | Op::Image(..) => TOO_COSTLY,
        Op::Reduce(_) | Op::Ballot => TOO_COSTLY,
        Op::Call { .. } | Op::Results => TOO_COSTLY,
        Op::Alu(alu) if alu.is_division() => DIVERGENT_BUDGET,
        Op::Alu(alu) if alu.is_single_precision() => 3,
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
