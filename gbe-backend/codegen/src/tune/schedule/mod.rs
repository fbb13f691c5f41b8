//! Orders each block's instructions to hide latency while registers last, and to free registers
//! when they do not. A thread owns its whole register file, so idle registers buy nothing.

mod advance;

use crate::ir::{BlockId, Space};
use crate::machine::{Inst, Kind, Ordering, Program, VReg, latency};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// How many ready instructions are weighed at each step, the earliest in the source first.
const WINDOW: usize = 48;

/// Tries to keep the live registers within `budget` bytes.
pub fn run(program: &mut Program, budget: u32) {
    let liveness = program.liveness();
    let needs = program.flow.frontiers.needs_of_parked_lanes(&liveness);
    for (id, parked) in (0..).map(BlockId).zip(needs) {
        let mut insts = std::mem::take(&mut program.blocks[id.index()]);
        let branch = insts.pop_if(|inst| inst.kind == Kind::Branch);
        let is_parked = |vreg: VReg| parked.binary_search(&vreg.0).is_ok();
        let size = |vreg: VReg| if is_parked(vreg) { 0 } else { program[vreg].bytes };
        let live_out = liveness.live_out(id).iter().map(|&number| VReg(number));
        let graph = Graph::new(&insts, live_out.chain(branch.iter().flat_map(Inst::reads)), size);
        let at_start = parked.iter().map(|&number| program[VReg(number)].bytes).sum::<u32>()
            + liveness.live_in(id).iter().map(|&number| size(VReg(number))).sum::<u32>();

        let source_order: Vec<usize> = (0..insts.len()).collect();
        let listed = graph.list(at_start, budget);
        let allowed = graph.peak(&source_order, at_start).max(budget);
        let mut order =
            if graph.peak(&listed, at_start) <= allowed { listed } else { source_order };
        advance::run(&graph, &mut order, at_start, budget);
        let mut insts: Vec<Option<Inst>> = insts.into_iter().map(Some).collect();
        let ordered = order.into_iter().filter_map(|index| insts[index].take());
        program.blocks[id.index()] = ordered.chain(branch).collect();
    }
}

#[derive(Default)]
struct Node {
    /// Later instructions, with the clocks that they must wait.
    followers: Vec<(usize, u32)>,
    leader_count: u32,
    /// The longest wait from here to the block's end.
    height: u32,
    issue_clocks: u32,
    /// How long its reply takes, if it is a message that has one.
    reply_clocks: Option<u32>,
    is_arithmetic: bool,
    reads: SmallVec<[usize; 3]>,
    creates: SmallVec<[usize; 1]>,
}

/// What one write puts in a register.
#[derive(Clone, Copy)]
struct Contents {
    bytes: u32,
    readers: u32,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    contents: Vec<Contents>,
}

/// The accesses to a register or a class of memory that a later one may have to follow.
#[derive(Default)]
struct History {
    writer: Option<usize>,
    readers: SmallVec<[usize; 4]>,
    contents: Option<usize>,
}

impl Graph {
    fn new(
        insts: &[Inst],
        live_out: impl Iterator<Item = VReg>,
        size: impl Fn(VReg) -> u32,
    ) -> Graph {
        let mut graph = Graph::default();
        let mut registers: FxHashMap<VReg, History> = FxHashMap::default();
        let mut memories: [History; Space::ALIAS_CLASSES] = Default::default();
        for (index, inst) in insts.iter().enumerate() {
            let has_reply = matches!(inst.kind, Kind::Send(..)) && !inst.dsts.is_empty();
            graph.nodes.push(Node {
                issue_clocks: latency::of_issue(inst),
                reply_clocks: has_reply.then(|| latency::of_result(inst)),
                is_arithmetic: inst.is_arithmetic(),
                ..Node::default()
            });
            for vreg in inst.reads() {
                let history = registers.entry(vreg).or_default();
                let wait = history.writer.map_or(0, |writer| latency::of_result(&insts[writer]));
                graph.read(history, index, wait);
                let contents = *history.contents.get_or_insert_with(|| graph.add(size(vreg)));
                if !graph.nodes[index].reads.contains(&contents) {
                    graph.nodes[index].reads.push(contents);
                    graph.contents[contents].readers += 1;
                }
            }
            for vreg in inst.writes() {
                let history = registers.entry(vreg).or_default();
                graph.write(history, index);
                let contents = *history.contents.insert(graph.add(size(vreg)));
                graph.nodes[index].creates.push(contents);
            }
            match inst.kind {
                Kind::Send(_, Ordering::Reads(class)) => graph.read(&mut memories[class], index, 0),
                Kind::Send(_, Ordering::Writes(class)) => graph.write(&mut memories[class], index),
                Kind::Fence(_) | Kind::Barrier | Kind::Call(_) | Kind::Enter | Kind::Return => {
                    memories.iter_mut().for_each(|memory| graph.write(memory, index));
                }
                _ => {}
            }
        }
        for contents in live_out.filter_map(|vreg| registers.get(&vreg)?.contents) {
            graph.contents[contents].readers += 1;
        }
        for index in (0..insts.len()).rev() {
            let waits = graph.nodes[index].followers.iter();
            let longest = waits.map(|&(next, clocks)| graph.nodes[next].height + clocks).max();
            graph.nodes[index].height =
                longest.unwrap_or_else(|| latency::of_result(&insts[index]));
        }
        graph
    }

    fn add(&mut self, bytes: u32) -> usize {
        self.contents.push(Contents { bytes, readers: 0 });
        self.contents.len() - 1
    }

    fn link(&mut self, leader: usize, follower: usize, clocks: u32) {
        if leader != follower {
            self.nodes[leader].followers.push((follower, clocks));
            self.nodes[follower].leader_count += 1;
        }
    }

    fn read(&mut self, history: &mut History, index: usize, clocks: u32) {
        if let Some(writer) = history.writer {
            self.link(writer, index, clocks);
        }
        history.readers.push(index);
    }

    fn write(&mut self, history: &mut History, index: usize) {
        for earlier in history.readers.drain(..).chain(history.writer.replace(index)) {
            self.link(earlier, index, 0);
        }
    }

    fn peak(&self, order: &[usize], at_start: u32) -> u32 {
        let mut pressure = Pressure { bytes: at_start, contents: self.contents.clone() };
        order.iter().map(|&index| pressure.issue(&self.nodes[index])).max().unwrap_or(0)
    }

    fn list(&self, at_start: u32, budget: u32) -> Vec<usize> {
        let mut pressure = Pressure { bytes: at_start, contents: self.contents.clone() };
        let mut leaders_left: Vec<u32> = self.nodes.iter().map(|node| node.leader_count).collect();
        let mut ready: BTreeSet<usize> =
            (0..self.nodes.len()).filter(|&index| leaders_left[index] == 0).collect();
        let mut earliest = vec![0; self.nodes.len()];
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut clock = 0;
        while let Some(&first) = ready.first() {
            // Running ahead must leave room for the source order to catch up.
            let is_tight = pressure.bytes > budget * 3 / 4;
            let candidates = ready.iter().copied().take(WINDOW);
            let chosen = if is_tight {
                let frees = |&index: &usize| pressure.frees_more_than_it_takes(&self.nodes[index]);
                candidates.filter(frees).find(|&index| earliest[index] <= clock)
            } else {
                let urgency = |&index: &usize| {
                    (earliest[index].max(clock), std::cmp::Reverse(self.nodes[index].height))
                };
                candidates.min_by_key(urgency)
            };
            let index = chosen.unwrap_or(first);
            let node = &self.nodes[index];
            ready.remove(&index);
            order.push(index);
            pressure.issue(node);
            clock = clock.max(earliest[index]) + node.issue_clocks;
            for &(follower, clocks) in &node.followers {
                earliest[follower] = earliest[follower].max(clock + clocks);
                leaders_left[follower] -= 1;
                if leaders_left[follower] == 0 {
                    ready.insert(follower);
                }
            }
        }
        order
    }
}

struct Pressure {
    bytes: u32,
    contents: Vec<Contents>,
}

impl Pressure {
    fn total(&self, list: &[usize], readers: impl Fn(u32) -> bool) -> u32 {
        let contents = list.iter().map(|&index| self.contents[index]);
        contents.filter(|c| readers(c.readers)).map(|c| c.bytes).sum()
    }

    fn frees_more_than_it_takes(&self, node: &Node) -> bool {
        self.total(&node.reads, |left| left == 1) >= self.total(&node.creates, |_| true)
    }

    /// Gives the bytes in use while the instruction runs.
    fn issue(&mut self, node: &Node) -> u32 {
        let during = self.bytes + self.total(&node.creates, |_| true);
        node.reads.iter().for_each(|&index| self.contents[index].readers -= 1);
        let freed = self.total(&node.reads, |left| left == 0);
        self.bytes = during - freed - self.total(&node.creates, |left| left == 0);
        during
    }
}
