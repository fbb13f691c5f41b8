//! Where registers are short the list keeps to the source's order, and waits for each read in turn.
//! This sends such a read, with what computes its address, as early as the registers still allow.

use super::{Graph, Node, Pressure};
use crate::machine::latency::ALU_CLOCKS;
use std::ops::Range;

/// The most instructions that move with a read, and that it moves past.
const MAX_FEEDERS: usize = 6;
const MAX_DISTANCE: usize = 160;

pub fn run(graph: &Graph, order: &mut [usize], at_start: u32, budget: u32) {
    let mut pressure = Pressure { bytes: at_start, contents: graph.contents.clone() };
    let bytes = order.iter().map(|&index| pressure.issue(&graph.nodes[index])).collect();
    let mut block = Block { graph, order, bytes, budget };
    for place in 0..block.order.len() {
        let Some(reply_clocks) = block.node(place).reply_clocks else { continue };
        let missing = reply_clocks.saturating_sub(block.clocks_until_use(place));
        // Replies of one kind keep their order.
        let moved =
            block.lift(place..place + 1, missing, |it| it.reply_clocks != Some(reply_clocks));
        if moved.len() > 1 {
            block.lift(moved.start..moved.end - 1, ALU_CLOCKS, |_| true);
        }
    }
}

struct Block<'a> {
    graph: &'a Graph,
    order: &'a mut [usize],
    /// At least what is in use at each place.
    bytes: Vec<u32>,
    budget: u32,
}

impl<'a> Block<'a> {
    fn node(&self, place: usize) -> &'a Node {
        &self.graph.nodes[self.order[place]]
    }

    fn clocks_until_use(&self, place: usize) -> u32 {
        let created = &self.node(place).creates;
        let later = (place + 1..self.order.len()).take(MAX_DISTANCE).map(|it| self.node(it));
        let between = later.take_while(|node| !node.reads.iter().any(|it| created.contains(it)));
        between.map(|node| node.issue_clocks).sum()
    }

    /// Moves the instructions up by `clocks`, with the arithmetic that they need. Gives their places.
    fn lift(
        &mut self,
        mut moving: Range<usize>,
        mut clocks: u32,
        may_pass: impl Fn(&Node) -> bool,
    ) -> Range<usize> {
        let highest = moving.start.saturating_sub(MAX_DISTANCE);
        let mut held = self.held_by(moving.clone());
        while moving.start > highest && clocks > 0 {
            let above = moving.start - 1;
            let node = self.node(above);
            if node.followers.len() > MAX_DISTANCE || !may_pass(node) {
                break;
            }
            if node.followers.iter().any(|(next, _)| self.order[moving.clone()].contains(next)) {
                if !node.is_arithmetic || moving.len() > MAX_FEEDERS {
                    break;
                }
                moving.start = above;
                held = self.held_by(moving.clone());
                continue;
            }
            let during = self.bytes[above] + held;
            if during > self.budget {
                break;
            }
            self.order[above..moving.end].rotate_left(1);
            self.bytes[above..moving.end].fill(during);
            moving = above..moving.end - 1;
            clocks = clocks.saturating_sub(node.issue_clocks);
        }
        moving
    }

    /// The bytes that these instructions write, and are not the last to read.
    fn held_by(&self, places: Range<usize>) -> u32 {
        let nodes = || places.clone().map(|place| self.node(place));
        let held = |&index: &usize| {
            let contents = self.graph.contents[index];
            let readers = nodes().filter(|node| node.reads.contains(&index)).count() as u32;
            if readers > 0 && readers == contents.readers { 0 } else { contents.bytes }
        };
        nodes().flat_map(|node| &node.creates).map(held).sum()
    }
}
