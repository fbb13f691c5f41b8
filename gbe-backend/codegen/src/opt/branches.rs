//! Simplifies the control-flow graph. Afterwards every block is reachable, and a branch's two
//! edges have different targets. Parameters that it removes become copies.

use super::dead::retain_params;
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Edge, Function, Inst, Op, Operand, Terminator};
use std::mem::take;

pub fn run(function: &mut Function) {
    loop {
        let mut changed = skip_empty_blocks(function) | fold_branches(function);
        function.reorder(&Cfg::new(function).order);
        changed |= remove_needless_params(function);
        changed |= join_blocks(function);
        if !changed {
            return;
        }
    }
}

fn skip_empty_blocks(function: &mut Function) -> bool {
    let mut changed = false;
    // Going backwards, a chain of empty blocks has been shortened before its start is met.
    for id in function.block_ids().rev() {
        for index in 0..function[id].terminator.edges().len() {
            let target = function[id].terminator.edges()[index].target;
            let block = &function[target];
            if let ([], [], Terminator::Jump(onward)) =
                (&block.params[..], &block.insts[..], &block.terminator)
                && onward.target > target
            {
                function[id].terminator.edges_mut()[index] = onward.clone();
                changed = true;
            }
        }
    }
    changed
}

fn fold_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for id in function.block_ids() {
        let Terminator::Branch(condition, edges) = &function[id].terminator else { continue };
        let edge = match condition.bits() {
            Some(bit) => edges[1 - bit as usize].clone(),
            None if edges[0].target == edges[1].target => {
                let condition = *condition;
                let edges = edges.clone();
                merge_edges(function, id, condition, &edges)
            }
            None => continue,
        };
        function[id].terminator = Terminator::Jump(edge);
        changed = true;
    }
    changed
}

/// Makes one edge of two with the same target, selecting between their arguments in `block`.
pub(super) fn merge_edges(
    function: &mut Function,
    block: BlockId,
    condition: Operand,
    [yes, no]: &[Edge; 2],
) -> Edge {
    let select = |(&a, &b): (&Operand, &Operand)| match a == b {
        true => a,
        false => function.append(block, Op::Select, function.type_of(a), &[condition, a, b]),
    };
    Edge { target: yes.target, args: yes.args.iter().zip(&no.args).map(select).collect() }
}

/// Removes the parameters that receive just one value, apart from themselves.
fn remove_needless_params(function: &mut Function) -> bool {
    let mut received: Vec<Option<Operand>> = vec![None; function.value_count()];
    let mut needed = vec![false; function.value_count()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        for (&arg, &param) in edge.args.iter().zip(&function[edge.target].params) {
            if arg != param.into() {
                needed[param.index()] |= *received[param.index()].get_or_insert(arg) != arg;
            }
        }
    }
    let mut changed = false;
    for block in &mut function.blocks {
        let needless = block.params.iter().filter(|param| !needed[param.index()]);
        let copies: Vec<Inst> = needless
            .filter_map(|&param| Some(Inst::new(Op::Copy, &[received[param.index()]?], &[param])))
            .collect();
        changed |= !copies.is_empty();
        block.insts.splice(..0, copies);
    }
    retain_params(function, |param| needed[param.index()]);
    changed
}

/// Appends each block to its only predecessor, if that has no other successor.
fn join_blocks(function: &mut Function) -> bool {
    let mut edges_into = vec![0; function.blocks.len()];
    for target in function.blocks.iter().flat_map(|block| block.successors()) {
        edges_into[target.index()] += 1;
    }
    let mut changed = false;
    for id in function.block_ids() {
        while let Terminator::Jump(Edge { target, .. }) = function[id].terminator
            && edges_into[target.index()] == 1
        {
            let next = take(&mut function[target]);
            function[id].insts.extend(next.insts);
            function[id].terminator = next.terminator;
            changed = true;
        }
    }
    changed
}
