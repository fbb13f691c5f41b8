//! Unrolls the loops whose counts have become known since LLVM saw them.

use super::rounds::{self, Counted};
use super::{branches, builder};
use crate::analysis::loops::{Loop, Loops};
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function, Operand, Terminator, Value};
use rustc_hash::FxHashMap;

/// Each takes one more level of nesting.
const LEVELS: usize = 3;
/// A whole function may grow by this many times what one loop may.
const GROWTH: u32 = 3;
/// A loop that stays is repeated at most this often, within this share of the budget.
const MAX_PARTIAL_COPIES: u32 = 8;
const PARTIAL_SHARE: u32 = 4;

/// A loop may grow to `budget` instructions.
pub fn run(function: &mut Function, budget: u32) {
    let mut room = GROWTH * budget;
    for _ in 0..LEVELS {
        let cfg = Cfg::new(function);
        let loops = Loops::new(function, &cfg);
        let counts = rounds::count(function, &cfg, &loops);
        let room_before = room;
        let mut touched: Vec<BlockId> = Vec::new();
        for (the_loop, counted) in loops.loops.iter().zip(counts) {
            // The loop before this one may have gained other ways into it.
            let Some(counted) = counted.filter(|it| !touched.contains(&it.entry)) else { continue };
            if !is_simple(function, &cfg, &loops, the_loop, counted.latch) {
                continue;
            }
            let blocks = loops.blocks(the_loop);
            let size = blocks.iter().map(|&block| function[block].insts.len() as u32 + 1).sum();
            let copies = copies(counted.rounds, size, budget);
            if copies > 1 && copies * size <= room || counted.rounds == 1 {
                room = room.saturating_sub(copies * size);
                repeat(function, blocks, counted, copies);
                touched.push(counted.latch);
            }
        }
        if room == room_before {
            return;
        }
        for _ in 0..2 {
            branches::run(function);
            builder::simplify(function);
        }
    }
}

/// Whether it holds no other loop, is entered only at its header, and is left only at its latch.
fn is_simple(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    the_loop: &Loop,
    latch: BlockId,
) -> bool {
    let header = the_loop.header;
    let blocks = loops.blocks(the_loop);
    let stays =
        |block: BlockId| function[block].successors().all(|to| loops.contains(the_loop, to));
    blocks.iter().all(|&block| loops.depth(block) == loops.depth(header))
        && blocks.iter().all(|&block| cfg.dominates(header, block))
        && blocks.iter().all(|&block| block == latch || stays(block))
}

fn copies(rounds: u32, size: u32, budget: u32) -> u32 {
    if rounds.saturating_mul(size) <= budget {
        return rounds;
    }
    let most = MAX_PARTIAL_COPIES.min(budget / PARTIAL_SHARE / size);
    (2..=most).rfind(|&copies| rounds.is_multiple_of(copies)).unwrap_or(1)
}

/// The original comes last, so that what follows the loop keeps its values.
fn repeat(function: &mut Function, blocks: &[BlockId], counted: Counted, copies: u32) {
    let header = blocks[0];
    let edges = function[counted.latch].terminator.edges();
    let back = usize::from(edges[1].target == header);
    let exit = edges[1 - back].clone();
    let mut first = header;
    for _ in 1..copies {
        let twins = duplicate(function, blocks);
        let terminator = &mut function[twins[&counted.latch]].terminator;
        let mut onward = terminator.edges()[back].clone();
        onward.target = first;
        *terminator = Terminator::Jump(onward);
        first = twins[&header];
    }
    for source in [counted.entry, counted.latch] {
        let edges = function[source].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = first);
    }
    if copies == counted.rounds {
        function[counted.latch].terminator = Terminator::Jump(exit);
    }
}

fn duplicate(function: &mut Function, blocks: &[BlockId]) -> FxHashMap<BlockId, BlockId> {
    let twins = FxHashMap::from_iter(blocks.iter().map(|&block| (block, function.add_block())));
    let defined: Vec<Value> = blocks.iter().flat_map(|&b| function[b].definitions()).collect();
    let twin = |value: Value| (value, function.add_value(function.type_of(value)));
    let values: FxHashMap<Value, Value> = defined.into_iter().map(twin).collect();
    for original in blocks {
        let mut block = function[*original].clone();
        let results = block.insts.iter_mut().flat_map(|inst| &mut inst.results);
        block.params.iter_mut().chain(results).for_each(|value| *value = values[value]);
        for operand in block.operands_mut() {
            if let Some(&twin) = operand.as_value().and_then(|value| values.get(&value)) {
                *operand = Operand::Value(twin);
            }
        }
        for edge in block.terminator.edges_mut() {
            edge.target = *twins.get(&edge.target).unwrap_or(&edge.target);
        }
        function[twins[original]] = block;
    }
    twins
}
