//! Fixes the one order in which a thread runs the blocks, and decides which barriers need soft
//! masks.

use super::facts::Layout;
use crate::analysis::{loops::Loops, uniformity::Uniformity};
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Edge, Function, Inst, Op, Operand, Terminator, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

/// Gives each loop a block to hoist into, and one back edge, at which its lanes meet again.
pub fn shape_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    for the_loop in &loops.loops {
        let header = the_loop.header;
        let (inside, outside): (Vec<BlockId>, Vec<BlockId>) =
            cfg.predecessors(header).iter().partition(|&&block| loops.contains(the_loop, block));
        let has_latch = matches!(inside[..], [b] if loops.depth(b) == loops.depth(header));
        let has_preheader = matches!(outside[..], [b] if function[b].successors().count() == 1);
        for (sources, has_block) in [(inside, has_latch), (outside, has_preheader)] {
            if !has_block {
                let forwarder = function.add_forwarder(header);
                for source in sources {
                    redirect(function, source, header, forwarder);
                }
            }
        }
    }
}

fn redirect(function: &mut Function, source: BlockId, from: BlockId, to: BlockId) {
    let edges = function[source].terminator.edges_mut().iter_mut();
    edges.filter(|edge| edge.target == from).for_each(|edge| edge.target = to);
}

/// Afterwards the last block is the only one that returns, and no block has two backward edges.
pub fn run(function: &mut Function) -> Layout {
    order_blocks(function);
    copy_loop_results(function);
    let cfg = Cfg::new(function);
    let layout = analyse(function, &cfg, &[]);
    if !lanes_can_miss_a_barrier(function, &cfg, &layout) {
        return layout;
    }
    let resumptions = split_at_barriers(function);
    analyse(function, &Cfg::new(function), &resumptions)
}

fn analyse(function: &Function, cfg: &Cfg, resumptions: &[BlockId]) -> Layout {
    let loops = Loops::new(function, cfg);
    let loop_depths = function.block_ids().map(|block| loops.depth(block)).collect();
    let (uniformity, frontiers) = Uniformity::new(function, cfg, resumptions);
    Layout { loop_depths, uniformity, frontiers }
}

fn order_blocks(function: &mut Function) {
    let loops = Loops::new(function, &Cfg::new(function));
    let mut placed = vec![false; function.blocks.len()];
    let exit = function.add_block();
    let mut order = Vec::new();
    for block in loops.order {
        placed[block.index()] = true;
        order.push(block);
        let targets: Vec<BlockId> = function[block].successors().collect();
        match targets[..] {
            [] => function[block].terminator = Terminator::Jump(Edge::to(exit)),
            [first, second] if placed[first.index()] && placed[second.index()] => {
                let forwarder = function.add_forwarder(second);
                redirect(function, block, second, forwarder);
                order.push(forwarder);
            }
            _ => {}
        }
    }
    order.push(exit);
    function.reorder(&order);
}

/// Lets code after a loop use a copy of each uniform value from inside it. If lanes leave the loop
/// at different times the copy varies, and the original can stay uniform.
fn copy_loop_results(function: &mut Function) {
    let loops = Loops::new(function, &Cfg::new(function));
    let uniformity = Uniformity::estimate(function);
    let homes = function.homes();
    let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
    for id in function.block_ids() {
        let mut block = take(&mut function[id]);
        for operand in block.operands_mut() {
            if let Operand::Value(value) = *operand
                && uniformity.is_uniform(value)
                && loops.innermost(homes[value.index()]).is_some_and(|l| !loops.contains(l, id))
            {
                let ty = function.type_of(value);
                *operand = (*copies.entry(value).or_insert_with(|| function.add_value(ty))).into();
            }
        }
        function[id] = block;
    }
    for block in &mut function.blocks {
        let copy =
            |value: Value| Some(Inst::new(Op::Copy, &[value.into()], &[*copies.get(&value)?]));
        let added: Vec<Inst> = block.definitions().filter_map(copy).collect();
        block.insts.extend(added);
    }
}

fn is_barrier(inst: &Inst) -> bool {
    matches!(inst.op, Op::Barrier { .. })
}

/// Whether a thread can meet a barrier while lanes that have a barrier ahead of them wait
/// elsewhere. It would then signal once for each set of lanes.
fn lanes_can_miss_a_barrier(function: &Function, cfg: &Cfg, layout: &Layout) -> bool {
    let with_barrier: Vec<BlockId> =
        function.block_ids().filter(|&id| function[id].insts.iter().any(is_barrier)).collect();
    let mut leads_to_barrier = vec![false; function.blocks.len()];
    let mut pending = with_barrier.clone();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut leads_to_barrier[block.index()], true) {
            pending.extend(cfg.predecessors(block));
        }
    }
    let mut waiting = with_barrier.iter().flat_map(|&block| layout.frontiers.waiting(block));
    waiting.any(|block| leads_to_barrier[block.index()])
}

/// Ends a block at each barrier, of which only a fence on either side remains. Gives the blocks
/// that follow.
fn split_at_barriers(function: &mut Function) -> Vec<BlockId> {
    let mut order = Vec::new();
    let mut resumptions = Vec::new();
    for mut block in function.block_ids() {
        order.push(block);
        let terminator = take(&mut function[block].terminator);
        for inst in take(&mut function[block].insts) {
            let Op::Barrier { global } = inst.op else {
                function[block].insts.push(inst);
                continue;
            };
            let rest = function.add_block();
            function.append_effect(block, Op::Fence { global }, &[]);
            function.append_effect(rest, Op::Fence { global }, &[]);
            function[block].terminator = Terminator::Jump(Edge::to(rest));
            resumptions.push(BlockId(order.len() as u32));
            order.push(rest);
            block = rest;
        }
        function[block].terminator = terminator;
    }
    function.reorder(&order);
    resumptions
}
