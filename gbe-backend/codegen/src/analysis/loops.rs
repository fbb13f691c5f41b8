//! The loop forest, and a block order in which every loop is contiguous.
//!
//! A loop is a strongly connected component, and its inner loops are the components that remain
//! without the edges to its header. Irreducible loops need no special case.

use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function};
use std::ops::Range;

pub struct Loop {
    pub header: BlockId,
    /// The loop's places in [`Loops::order`].
    pub span: Range<usize>,
}

pub struct Loops {
    /// Only edges to a loop's header lead backwards in this order.
    pub order: Vec<BlockId>,
    /// Outer loops come before the loops inside them.
    pub loops: Vec<Loop>,
    place: Vec<usize>,
    depth: Vec<u32>,
    innermost: Vec<Option<usize>>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Loops {
        let count = function.blocks.len();
        let mut found = Loops {
            order: Vec::with_capacity(count),
            loops: Vec::new(),
            place: vec![usize::MAX; count],
            depth: vec![0; count],
            innermost: vec![None; count],
        };
        let mut unclaimed = vec![false; count];
        let mut pending = components(cfg, &cfg.order, &mut unclaimed);
        pending.reverse();
        while let Some(component) = pending.pop() {
            let header = component[0];
            let start = found.order.len();
            found.place[header.index()] = start;
            found.order.push(header);
            if component.len() > 1 || cfg.predecessors(header).contains(&header) {
                for block in &component {
                    found.depth[block.index()] += 1;
                    found.innermost[block.index()] = Some(found.loops.len());
                }
                found.loops.push(Loop { header, span: start..start + component.len() });
                pending.extend(components(cfg, &component[1..], &mut unclaimed).into_iter().rev());
            }
        }
        found
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.depth[block.index()]
    }

    pub fn innermost(&self, block: BlockId) -> Option<&Loop> {
        self.innermost[block.index()].map(|index| &self.loops[index])
    }

    pub fn contains(&self, the_loop: &Loop, block: BlockId) -> bool {
        the_loop.span.contains(&self.place[block.index()])
    }

    pub fn blocks(&self, the_loop: &Loop) -> &[BlockId] {
        &self.order[the_loop.span.clone()]
    }
}

/// Kosaraju's second pass over `region`, which is in reverse postorder. The components come out
/// in topological order, each in reverse postorder too.
fn components(cfg: &Cfg, region: &[BlockId], unclaimed: &mut [bool]) -> Vec<Vec<BlockId>> {
    for block in region {
        unclaimed[block.index()] = true;
    }
    let mut components = Vec::new();
    for &root in region {
        if !std::mem::take(&mut unclaimed[root.index()]) {
            continue;
        }
        let mut members = vec![root];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let before = cfg.predecessors(member).iter();
            members.extend(before.filter(|block| std::mem::take(&mut unclaimed[block.index()])));
            next += 1;
        }
        members.sort_unstable_by_key(|&block| cfg.rank(block));
        components.push(members);
    }
    components
}
