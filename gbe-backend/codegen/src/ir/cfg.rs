//! Predecessors, reverse postorder and dominators.

use super::walk::reverse_postorder;
use super::{BlockId, Function};

const UNREACHED: u32 = u32::MAX;

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    /// One entry per edge from a reachable block.
    predecessors: Vec<Vec<BlockId>>,
    rank: Vec<u32>,
    immediate_dominator: Vec<BlockId>,
    /// Each block's range in a preorder numbering of the dominator tree.
    subtree: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut cfg = Cfg {
            order: reverse_postorder(BlockId::ENTRY, |block| function[block].successors()),
            predecessors: vec![Vec::new(); count],
            rank: vec![UNREACHED; count],
            immediate_dominator: vec![BlockId::ENTRY; count],
            subtree: vec![(0, 1); count],
        };
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block.index()] = rank as u32;
            for successor in function[block].successors() {
                cfg.predecessors[successor.index()].push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_dominator_tree();
        cfg
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The block's place in [`Cfg::order`].
    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    pub fn immediate_dominator(&self, block: BlockId) -> BlockId {
        self.immediate_dominator[block.index()]
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (start, size) = self.subtree[above.index()];
        (start..start + size).contains(&self.subtree[below.index()].0)
    }

    /// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
    fn find_dominators(&mut self) {
        let mut first_round = true;
        loop {
            let mut changed = first_round;
            for rank in 1..self.order.len() {
                let block = self.order[rank];
                let known = |other: &BlockId| !first_round || self.rank(*other) < rank as u32;
                let dominator = (self.predecessors(block).iter().rev().copied().filter(known))
                    .reduce(|a, b| self.common_dominator(a, b))
                    .expect("a reachable block follows one of its predecessors");
                changed |= dominator != self.immediate_dominator(block);
                self.immediate_dominator[block.index()] = dominator;
            }
            if !changed {
                return;
            }
            first_round = false;
        }
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.immediate_dominator(*later);
        }
        a
    }

    fn number_dominator_tree(&mut self) {
        for &block in self.order[1..].iter().rev() {
            let parent = self.immediate_dominator(block);
            self.subtree[parent.index()].1 += self.subtree[block.index()].1;
        }
        let mut next_child = vec![1; self.subtree.len()];
        for &block in &self.order[1..] {
            let parent = self.immediate_dominator(block).index();
            let start = next_child[parent];
            next_child[parent] += self.subtree[block.index()].1;
            self.subtree[block.index()].0 = start;
            next_child[block.index()] = start + 1;
        }
    }
}
