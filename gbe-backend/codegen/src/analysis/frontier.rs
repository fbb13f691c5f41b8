//! Where a thread's other lanes may be waiting while it runs a block.
//!
//! Blocks are numbered in layout order, and a thread always runs the lowest block that has lanes
//! waiting at it. The sets are the thread frontiers of Diamos and others, "SIMD Re-Convergence at
//! Thread Frontiers". They give the thread's edges, as opposed to a lane's.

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
        if !resumptions.is_empty() {
            // Lanes are released together, while those that have finished wait at the exit.
            flow.run_lowest(resumptions.iter().copied().chain(function.block_ids().next_back()));
        }
        while let Some(block) = flow.pending.pop_first() {
            let waiting = flow.waiting[block.index()].clone();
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

    /// Those, and the blocks at which lanes may be held by a barrier.
    pub fn parked(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let held = if block == BlockId::ENTRY { &[] } else { self.resumptions.as_slice() };
        self.waiting(block).iter().chain(held).copied()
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
