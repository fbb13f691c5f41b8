//! Where a thread's other lanes may be waiting while it runs a block.
//!
//! Blocks are numbered in layout order, and a thread always runs the lowest block that has lanes
//! waiting at it. The sets are the thread frontiers of Diamos and others, "SIMD Re-Convergence at
//! Thread Frontiers". They give the thread's edges, as opposed to a lane's.

use super::liveness::Liveness;
use crate::ir::{BlockId, Function};
use std::collections::BTreeSet;

pub struct Frontiers {
    /// Sorted, and all later than the block itself.
    waiting: Vec<Vec<BlockId>>,
    /// The blocks after soft-masked barriers.
    resumptions: Vec<BlockId>,
}

impl Frontiers {
    pub fn new(
        function: &Function,
        resumptions: &[BlockId],
        diverges: impl Fn(BlockId) -> bool,
    ) -> Frontiers {
        let mut flow = Flow {
            waiting: vec![Vec::new(); function.blocks.len()],
            pending: function.block_ids().collect(),
        };
        while let Some(block) = flow.pending.pop_first() {
            let mut waiting = flow.waiting[block.index()].clone();
            // A barrier may have released lanes into any later block that follows one.
            if block != BlockId::ENTRY {
                waiting
                    .extend(resumptions.get(resumptions.partition_point(|&after| after <= block)));
            }
            let others = || waiting.iter().copied();
            flow.run_lowest(others());
            for target in function[block].successors() {
                flow.run_lowest(others().chain([target]));
            }
            if diverges(block) {
                flow.run_lowest(others().chain(function[block].successors()));
            }
        }
        Frontiers { waiting: flow.waiting, resumptions: resumptions.to_vec() }
    }

    /// The later blocks at which lanes may be waiting their turn.
    pub fn waiting(&self, block: BlockId) -> &[BlockId] {
        &self.waiting[block.index()]
    }

    /// Whether lanes may already be at `target` while the thread runs `block`.
    pub fn is_occupied(&self, target: BlockId, block: BlockId) -> bool {
        let is_held = block != BlockId::ENTRY && self.resumptions.binary_search(&target).is_ok();
        is_held || self.waiting(block).binary_search(&target).is_ok()
    }

    /// For each block, the sorted variables that the lanes which are not running it still need.
    pub fn needs_of_parked_lanes(&self, liveness: &Liveness) -> Vec<Vec<u32>> {
        let needs = |blocks: &[BlockId], more: &[u32]| {
            let live = blocks.iter().flat_map(|&block| liveness.live_in(block));
            let mut variables: Vec<u32> = live.chain(more).copied().collect();
            variables.sort();
            variables.dedup();
            variables
        };
        let held = needs(&self.resumptions, &[]);
        let after_entry = self.waiting[1..].iter().map(|waiting| needs(waiting, &held));
        [Vec::new()].into_iter().chain(after_entry).collect()
    }

    pub fn resumptions(&self) -> &[BlockId] {
        &self.resumptions
    }
}

struct Flow {
    waiting: Vec<Vec<BlockId>>,
    pending: BTreeSet<BlockId>,
}

impl Flow {
    /// Records that the thread may run the lowest of `blocks` while lanes wait at the rest.
    fn run_lowest(&mut self, blocks: impl Iterator<Item = BlockId> + Clone) {
        let Some(lowest) = blocks.clone().min() else { return };
        let waiting = &mut self.waiting[lowest.index()];
        let before = waiting.len();
        waiting.extend(blocks.filter(|&block| block != lowest));
        waiting.sort();
        waiting.dedup();
        if waiting.len() > before {
            self.pending.insert(lowest);
        }
    }
}
