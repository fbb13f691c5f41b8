//! The stretches of blocks that lanes may pass by, where even a uniform branch is a `goto`.

use crate::ir::{BlockId, Function};
use std::collections::BTreeSet;
use std::ops::Range;

pub struct Spans {
    /// Each ends at the block where the lanes wait. They are sorted by their starts.
    spans: Vec<Range<BlockId>>,
    /// Each from its header to its latch, and the last latch first.
    loops: Vec<(BlockId, BlockId)>,
}

impl Spans {
    pub fn of(function: &Function) -> Spans {
        let edges = function
            .block_ids()
            .flat_map(|from| function[from].successors().map(move |to| (to, from)));
        let (mut loops, mut forward): (Vec<_>, Vec<_>) = edges.partition(|(to, from)| to <= from);
        loops.reverse();
        forward.sort_unstable();
        forward.dedup_by_key(|(to, _)| *to);
        let mut found = Spans { spans: Vec::new(), loops };
        for (to, from) in forward {
            let start = found.earliest_after(from, to);
            found.spans.extend((start < to).then_some(start..to));
        }
        found.spans.sort_by_key(|span| span.start);
        found
    }

    /// The first block that the thread may run after `block`, while lanes wait at `end`.
    fn earliest_after(&self, block: BlockId, end: BlockId) -> BlockId {
        let mut earliest = BlockId(block.0 + 1);
        for &(header, latch) in &self.loops[self.loops.partition_point(|it| it.1 >= end)..] {
            if latch < earliest.min(block) {
                break;
            }
            earliest = earliest.min(header);
        }
        earliest
    }

    pub fn all(&self) -> &[Range<BlockId>] {
        &self.spans
    }

    /// For each block, the nearest later one at which lanes may wait.
    pub fn nearest_ends(&self, function: &Function) -> Vec<Option<BlockId>> {
        let mut spans = self.spans.iter().peekable();
        let mut ends = BTreeSet::new();
        let nearest = function.block_ids().map(|block| {
            while let Some(span) = spans.next_if(|span| span.start <= block) {
                ends.insert(span.end);
            }
            ends.remove(&block);
            ends.first().copied()
        });
        nearest.collect()
    }

    /// For each block, whether it follows a forward branch that lay within a span, before all lanes
    /// have met again (IGC, `findNestedDivergentBBs`).
    pub fn nested_blocks(&self, function: &Function) -> Vec<bool> {
        let nearest = self.nearest_ends(function);
        let mut is_nested = vec![false; nearest.len()];
        let mut marked_until = 0;
        for block in function.block_ids() {
            let skips = function[block].successors().any(|target| target.0 > block.0 + 1);
            if !skips || nearest[block.index()].is_none() || block.index() < marked_until {
                continue;
            }
            let later = nearest[block.index()..].iter().take_while(|end| end.is_some()).count();
            marked_until = block.index() + later;
            let start = self.earliest_after(block, BlockId(marked_until as u32));
            is_nested[start.index()..marked_until].fill(true);
        }
        is_nested
    }
}
