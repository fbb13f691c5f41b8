//! How lanes pass between a program's blocks, and where they wait meanwhile.

use crate::analysis::frontier::Frontiers;
use crate::ir::BlockId;
use smallvec::SmallVec;

/// How often a loop is taken to repeat, and the depth beyond which that no longer counts.
const LIKELY_ROUNDS: u64 = 8;
const DEEPEST_WEIGHED_LOOP: u32 = 6;

pub struct Flow {
    successors: Vec<SmallVec<[BlockId; 2]>>,
    predecessors: Vec<SmallVec<[BlockId; 2]>>,
    loop_depths: Vec<u32>,
    pub frontiers: Frontiers,
}

impl Flow {
    pub fn new(
        successors: Vec<SmallVec<[BlockId; 2]>>,
        loop_depths: Vec<u32>,
        frontiers: Frontiers,
    ) -> Flow {
        let mut predecessors = vec![SmallVec::new(); successors.len()];
        for (block, targets) in (0..).map(BlockId).zip(&successors) {
            targets.iter().for_each(|target| predecessors[target.index()].push(block));
        }
        Flow { successors, predecessors, loop_depths, frontiers }
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.index()]
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    pub fn loop_depth(&self, block: BlockId) -> u32 {
        self.loop_depths[block.index()]
    }

    /// How often a block is taken to run.
    pub fn weight(&self, block: BlockId) -> u64 {
        LIKELY_ROUNDS.pow(self.loop_depth(block).min(DEEPEST_WEIGHED_LOOP))
    }
}
