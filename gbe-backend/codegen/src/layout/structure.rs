//! Expresses the laid-out blocks with `if`, `else`, `while` and `break`, for GPUs without `goto`.
//!
//! The blocks keep their order, so the thread runs them just as it would with `goto` and `join`.
//! Uniform branches stay plain jumps, which may not enter or leave a construct.

use super::facts::Layout;
use crate::ir::{BlockId, Function};
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

/// Each level scans the blocks inside it.
const MAX_NESTING: u32 = 64;

/// A place in the code. The first ones are the starts of the blocks.
pub type Mark = usize;

/// The lanes that a step moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    All,
    Nobody,
    /// Those that take this edge of the last block.
    Edge(usize),
}

/// A `stop` is the next `else`, `endif` or `while`, to which a thread with no lanes left goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Block(BlockId),
    Place(Mark),
    Jump {
        who: Who,
        to: Mark,
    },
    If {
        who: Who,
        otherwise: Mark,
        end: Mark,
    },
    Else {
        end: Mark,
    },
    EndIf {
        stop: Option<Mark>,
    },
    Break {
        who: Who,
        stop: Mark,
        end: Mark,
    },
    /// It lies at `end`.
    While {
        who: Who,
        start: Mark,
        end: Mark,
    },
}

impl Display for Who {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Who::All => f.write_str("all"),
            Who::Nobody => f.write_str("nobody"),
            Who::Edge(edge) => write!(f, "edge {edge}"),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Step::Block(block) => write!(f, "m{}: {block}", block.index()),
            Step::Place(mark) => write!(f, "m{mark}:"),
            Step::Jump { who, to } => write!(f, "    jump {who} to m{to}"),
            Step::If { who, otherwise, end } => {
                write!(f, "    if {who}, otherwise m{otherwise}, end m{end}")
            }
            Step::Else { end } => write!(f, "    else, end m{end}"),
            Step::EndIf { stop: None } => f.write_str("    endif"),
            Step::EndIf { stop: Some(stop) } => write!(f, "    endif, stop m{stop}"),
            Step::Break { who, stop, end } => {
                write!(f, "    break {who}, stop m{stop}, end m{end}")
            }
            Step::While { who, start, end } => write!(f, "m{end}: while {who}, back to m{start}"),
        }
    }
}

pub struct Structure {
    pub steps: Vec<Step>,
    pub marks: usize,
}

impl Structure {
    /// Checks that the blocks keep their order, and that each `if` is closed.
    pub fn verify(&self, block_count: usize) -> Result<(), &'static str> {
        let mut blocks = 0..block_count;
        let mut open_ifs = 0u32;
        for step in &self.steps {
            match step {
                Step::Block(block) if blocks.next() != Some(block.index()) => {
                    return Err("a block is out of order");
                }
                Step::Else { .. } | Step::EndIf { .. } if open_ifs == 0 => {
                    return Err("no `if` is open");
                }
                Step::If { .. } => open_ifs += 1,
                Step::EndIf { .. } => open_ifs -= 1,
                _ => {}
            }
        }
        if blocks.is_empty() && open_ifs == 0 {
            Ok(())
        } else {
            Err("a block or an `endif` is missing")
        }
    }

    /// The longest way that a step other than a plain jump leads, given the size of each.
    pub fn longest_reach(&self, sizes: impl IntoIterator<Item = usize>) -> usize {
        let mut places = vec![0; self.marks];
        let mut spans = Vec::new();
        let mut here = 0;
        for (&step, size) in self.steps.iter().zip(sizes) {
            match step {
                Step::Block(block) => places[block.index()] = here,
                Step::Place(mark) => places[mark] = here,
                Step::Jump { .. } => {}
                Step::If { end, .. } | Step::Else { end } | Step::Break { end, .. } => {
                    spans.push((here, end));
                }
                Step::EndIf { stop } => spans.extend(stop.map(|stop| (here, stop))),
                Step::While { start, end, .. } => {
                    places[end] = here + size;
                    spans.push((here + size, start));
                }
            }
            here += size;
        }
        spans.into_iter().map(|(from, to)| from.abs_diff(places[to])).max().unwrap_or(0)
    }
}

/// The blocks that one part of a construct holds directly.
#[derive(Clone, Copy)]
struct Region {
    /// The first block past it.
    end: usize,
    /// The block that its lanes run next.
    follow: usize,
    /// Where its lanes gather, which also names it.
    gathering: Mark,
    stop: Option<Mark>,
    /// The block after the innermost loop, and the place of its `while`.
    way_out: Option<(usize, Mark)>,
    /// Its first block, if it is the body of a loop.
    header: Option<usize>,
    depth: u32,
}

struct Planner<'a> {
    function: &'a Function,
    layout: &'a Layout,
    /// The last block of each loop that lanes may leave at different times, by its header.
    latches: &'a [Option<usize>],
    structure: Structure,
    regions: Vec<Mark>,
    /// Each jump's target, and the region that it must be in.
    jumps: Vec<(usize, Mark)>,
}

/// Gives nothing if the graph has no such form.
pub fn find(function: &Function, layout: &Layout) -> Option<Structure> {
    let latches = divergent_loops(function, layout);
    [Frame::None, Frame::Loop].into_iter().find_map(|frame| {
        let count = function.blocks.len();
        let planner = Planner {
            function,
            layout,
            latches: &latches,
            structure: Structure { steps: Vec::new(), marks: count },
            regions: vec![0; count],
            jumps: Vec::new(),
        };
        planner.whole(frame)
    })
}

/// What stands around all the blocks but the last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frame {
    None,
    /// A loop that never repeats lets `break` stand for a return from within an `if`.
    Loop,
}

fn divergent_loops(function: &Function, layout: &Layout) -> Vec<Option<usize>> {
    let mut latches = vec![None; function.blocks.len()];
    for latch in function.block_ids() {
        let Some(header) = function[latch].successors().find(|&next| next <= latch) else {
            continue;
        };
        let leaves_others = |block: BlockId| {
            let others_stay = layout.frontiers.waiting(block).first().is_some_and(|&b| b <= latch);
            function[block].successors().any(|next| !(header..=latch).contains(&next))
                && (others_stay || layout.uniformity.diverges(&function[block].terminator))
        };
        if (header.0..=latch.0).map(BlockId).any(leaves_others) {
            latches[header.index()] = Some(latch.index());
        }
    }
    latches
}

impl Planner<'_> {
    fn whole(mut self, frame: Frame) -> Option<Structure> {
        let exit = self.function.blocks.len() - 1;
        let end = self.mark();
        let stop = (frame == Frame::Loop).then_some(end);
        let way_out = stop.map(|end| (exit, end));
        self.sequence(
            0,
            Region {
                end: exit,
                follow: exit,
                gathering: exit,
                stop,
                way_out,
                header: None,
                depth: 0,
            },
        )?;
        if frame == Frame::Loop {
            self.push(Step::While { who: Who::Nobody, start: 0, end });
        }
        self.push(Step::Block(BlockId(exit as u32)));
        let is_level = |&(target, region): &(usize, Mark)| self.regions[target] == region;
        self.jumps.iter().all(is_level).then_some(self.structure)
    }

    fn mark(&mut self) -> Mark {
        self.structure.marks += 1;
        self.structure.marks - 1
    }

    fn push(&mut self, step: Step) {
        self.structure.steps.push(step);
    }

    fn targets(&self, block: usize) -> Vec<usize> {
        self.function.blocks[block].successors().map(BlockId::index).collect()
    }

    /// Where the edges of `blocks` lead, other than among themselves.
    fn exits(&self, blocks: Range<usize>) -> BTreeSet<usize> {
        let targets = blocks.clone().flat_map(|block| self.targets(block));
        targets.filter(|target| !blocks.contains(target)).collect()
    }

    /// Plans the blocks of `region`, from `first` on.
    fn sequence(&mut self, first: usize, region: Region) -> Option<()> {
        (region.depth < MAX_NESTING).then_some(())?;
        let mut block = first;
        while block < region.end {
            let is_opened = region.header == Some(block);
            if !is_opened {
                self.regions[block] = region.gathering;
            }
            block = match self.latches[block].filter(|_| !is_opened) {
                Some(latch) => self.repeat(block, latch, region)?,
                None => self.block(block, region)?,
            };
        }
        Some(())
    }

    /// This and the next two give the block that follows what they planned.
    fn block(&mut self, block: usize, region: Region) -> Option<usize> {
        let id = BlockId(block as u32);
        let next = block + 1;
        self.push(Step::Block(id));
        let targets = self.targets(block);
        if let [only] = targets[..] {
            return self.send(Who::All, only, next, region).map(|()| next);
        }
        let is_way_out = |target| region.way_out.is_some_and(|way| way.0 == target);
        let falls = |target| position(target, next, region) == Some(next);
        let breaks = targets.iter().position(|&target| is_way_out(target));
        if breaks.is_none() && self.layout.uniformity.diverges(&self.function[id].terminator) {
            let inside = targets.iter().position(|&target| falls(target))?;
            return self.choice(next, Who::Edge(inside), targets[1 - inside], region);
        }
        let taken = breaks.unwrap_or(usize::from(falls(targets[0])));
        self.send(Who::Edge(taken), targets[taken], next, region)?;
        self.send(Who::All, targets[1 - taken], next, region).map(|()| next)
    }

    /// The lanes of `who` run from block `first`, and the rest go to `other`.
    fn choice(&mut self, first: usize, who: Who, other: usize, region: Region) -> Option<usize> {
        let middle = position(other, first, region)?;
        let mut exits = self.exits(first..middle);
        exits.retain(|&exit| region.way_out.is_none_or(|way| way.0 != exit));
        let follow = exits.pop_first().unwrap_or(other);
        let last = position(follow, middle, region).filter(|_| exits.is_empty())?;
        let turn = self.mark();
        let otherwise = self.mark();
        let end = self.mark();
        let part = |end, gathering| Region {
            end,
            follow,
            gathering,
            stop: Some(gathering),
            header: None,
            depth: region.depth + 1,
            ..region
        };
        if last == middle {
            self.push(Step::If { who, otherwise: end, end });
            self.sequence(first, part(last, end))?;
        } else {
            self.push(Step::If { who, otherwise, end });
            self.sequence(first, part(middle, turn))?;
            self.structure.steps.extend([
                Step::Place(turn),
                Step::Else { end },
                Step::Place(otherwise),
            ]);
            self.sequence(middle, part(last, end))?;
        }
        self.structure.steps.extend([Step::Place(end), Step::EndIf { stop: region.stop }]);
        Some(last)
    }

    fn repeat(&mut self, header: usize, latch: usize, region: Region) -> Option<usize> {
        let mut exits = self.exits(header..latch + 1);
        let exit = exits.pop_first().filter(|_| exits.is_empty() && latch < region.end)?;
        let end = self.mark();
        let body = Region {
            end: latch,
            follow: latch,
            gathering: latch,
            stop: Some(end),
            way_out: Some((exit, end)),
            header: Some(header),
            depth: region.depth + 1,
        };
        self.sequence(header, body)?;
        if latch != header {
            self.regions[latch] = latch;
        }
        self.push(Step::Block(BlockId(latch as u32)));
        let who = match self.targets(latch)[..] {
            [first, _] => Who::Edge(usize::from(first != header)),
            _ => Who::All,
        };
        self.push(Step::While { who, start: header, end });
        self.send(Who::All, exit, latch + 1, region).map(|()| latch + 1)
    }

    /// Moves lanes to `target` from just before block `next`. Only a `break` can move some alone.
    fn send(&mut self, who: Who, target: usize, next: usize, region: Region) -> Option<()> {
        if who == Who::All && position(target, next, region) == Some(next) {
            return Some(());
        }
        match region.way_out.zip(region.stop) {
            Some(((exit, end), stop)) if exit == target => {
                self.push(Step::Break { who, stop, end })
            }
            _ if target == region.follow => self.push(Step::Jump { who, to: region.gathering }),
            _ if target < region.end => {
                self.jumps.push((target, region.gathering));
                self.push(Step::Jump { who, to: target });
            }
            _ => return None,
        }
        Some(())
    }
}

/// Where in `region`, from block `next` on, the lanes that want `target` go.
fn position(target: usize, next: usize, region: Region) -> Option<usize> {
    match target == region.follow {
        true => Some(region.end),
        false => (next..region.end).contains(&target).then_some(target),
    }
}
