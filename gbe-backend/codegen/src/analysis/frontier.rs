//! Where a thread's other lanes may be waiting while it runs a block.
//!
//! Blocks are numbered in layout order, and a thread always runs the lowest block that has lanes
//! waiting at it. The sets are the thread frontiers of Diamos and others, "SIMD Re-Convergence at
//! Thread Frontiers". They give the thread's edges, as opposed to a lane's.

use super::liveness::Liveness;
use crate::ir::BlockId;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Frontiers {
    /// Sorted, and all later than the block itself.
    waiting: Vec<Vec<BlockId>>,
    /// The blocks after soft-masked barriers.
    resumptions: Vec<BlockId>,
}

impl Frontiers {
    pub fn new<Targets: Iterator<Item = BlockId> + Clone>(
        block_count: usize,
        successors: impl Fn(BlockId) -> Targets,
        resumptions: &[BlockId],
        diverges: impl Fn(BlockId) -> bool,
    ) -> Frontiers {
        let mut search = Search {
            waiting: vec![Vec::new(); block_count],
            pending: (0..block_count as u32).map(BlockId).collect(),
        };
        while let Some(block) = search.pending.pop_first() {
            let mut waiting = search.waiting[block.index()].clone();
            // A barrier may have released lanes into any later block that follows one.
            if block != BlockId::ENTRY {
                waiting
                    .extend(resumptions.get(resumptions.partition_point(|&after| after <= block)));
            }
            let others = || waiting.iter().copied();
            search.run_lowest(others());
            for target in successors(block) {
                search.run_lowest(others().chain([target]));
            }
            if diverges(block) {
                search.run_lowest(others().chain(successors(block)));
            }
        }
        Frontiers { waiting: search.waiting, resumptions: resumptions.to_vec() }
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
        let held = self.resumptions.iter().map(|&block| liveness.live_in(block));
        let mut unions = vec![held.fold(Vec::new(), |variables, live| union(&variables, live))];
        // Nearby blocks differ only in where the nearest lanes wait, so they share the other unions.
        let mut known: FxHashMap<(usize, BlockId), usize> = FxHashMap::default();
        let after_entry = self.waiting[1..].iter().map(|waiting| {
            let all = waiting.iter().rfold(0, |rest, &block| {
                *known.entry((rest, block)).or_insert_with(|| {
                    unions.push(union(&unions[rest], liveness.live_in(block)));
                    unions.len() - 1
                })
            });
            unions[all].clone()
        });
        [Vec::new()].into_iter().chain(after_entry).collect()
    }

    pub fn resumptions(&self) -> &[BlockId] {
        &self.resumptions
    }
}

/// Of two sorted lists.
fn union(a: &[u32], b: &[u32]) -> Vec<u32> {
    let mut both = Vec::with_capacity(a.len().max(b.len()));
    let mut i = 0;
    let mut j = 0;
    while let Some((&x, &y)) = a.get(i).zip(b.get(j)) {
        both.push(x.min(y));
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    both.extend(a[i..].iter().chain(&b[j..]));
    both
}

struct Search {
    waiting: Vec<Vec<BlockId>>,
    pending: BTreeSet<BlockId>,
}

impl Search {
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
