//! Control flow with `goto` and `join`, and plain jumps where no lane is left behind or passed by.
//!
//! A `goto` parks lanes at their target. When none is left running, the thread goes to the nearest
//! block at which lanes may wait, whose `join` wakes them or sends the thread on again.
//!
//! Fused EUs have no plain jump: it would take the other EU's thread along (IGC, `CISABuilder.cpp`).

use super::flags::Predicate;
use super::spans::Spans;
use super::{Emitter, jmpi};
use crate::error::Error;
use crate::ir::BlockId;
use crate::machine::{Inst, Lanes};
use crate::native::Targets;
use gen_isa::{Instruction, Opcode};

impl Emitter<'_> {
    pub(super) fn blocks_with_hardware_masks(&mut self) -> Result<(), Error> {
        let (is_waited_at, nearest_waits) = self.waits();
        for (block, nearest) in self.function.block_ids().zip(nearest_waits) {
            self.place(block);
            if is_waited_at[block.index()] {
                self.rejoin(Opcode::Join, nearest.map(|next| self.label(next)));
            }
            let branch = self.body(block)?;
            let targets: Vec<BlockId> = self.function[block].successors().collect();
            match (branch, &targets[..]) {
                (Some(branch), &[yes, no]) => self.branch(block, branch, [yes, no], nearest),
                (_, &[target]) => self.leave(block, target, nearest),
                _ => {}
            }
        }
        Ok(())
    }

    /// For each block, whether lanes may wait at it, and the nearest later one at which they may.
    fn waits(&self) -> (Vec<bool>, Vec<Option<BlockId>>) {
        let mut is_waited_at = vec![false; self.function.blocks.len()];
        if self.family.flow.has_fused_eus {
            let spans = Spans::of(self.function);
            spans.all().iter().for_each(|span| is_waited_at[span.end.index()] = true);
            return (is_waited_at, spans.nearest_ends(self.function));
        }
        let waiting = || self.function.block_ids().map(|it| self.layout.frontiers.waiting(it));
        waiting().flatten().for_each(|block| is_waited_at[block.index()] = true);
        (is_waited_at, waiting().map(|blocks| blocks.first().copied()).collect())
    }

    /// Sends all running lanes to `target`. Others may wait at `nearest`.
    fn leave(&mut self, block: BlockId, target: BlockId, nearest: Option<BlockId>) {
        let next = BlockId(block.0 + 1);
        match nearest.filter(|&nearest| nearest < target) {
            _ if target == next => {}
            nearest if self.family.flow.has_fused_eus => {
                let stop = if target < next { next } else { nearest.unwrap_or(target) };
                let goto = Instruction::branch(Opcode::Goto, self.all_lanes().count);
                self.out.jump(goto, Targets { jip: self.label(stop), uip: self.label(target) });
            }
            Some(nearest) => {
                let everyone = Predicate { flag: self.clear_flag(), inverted: true };
                self.park(everyone, target, nearest);
            }
            None => self.out.jump(jmpi(), self.label(target)),
        }
    }

    /// Parks the `chosen` lanes at `target`, which lies ahead.
    fn park(&mut self, chosen: Predicate, target: BlockId, nearest: BlockId) {
        let predicate = if self.family.forward_goto_inverts { !chosen } else { chosen };
        self.goto(predicate, Targets { jip: self.label(nearest), uip: self.label(target) });
    }

    fn goto(&mut self, predicate: Predicate, targets: Targets) {
        let goto = Instruction::branch(Opcode::Goto, self.all_lanes().count);
        self.out.jump(predicate.on(goto), targets);
    }

    fn branch(
        &mut self,
        block: BlockId,
        branch: &Inst,
        targets: [BlockId; 2],
        nearest: Option<BlockId>,
    ) {
        let next = BlockId(block.0 + 1);
        let lower = targets[0].min(targets[1]);
        let higher = targets[0].max(targets[1]);
        let (taken, other) = if higher == next { (lower, higher) } else { (higher, lower) };
        let passes_lanes = nearest.is_some_and(|nearest| nearest < taken);
        let is_plain = !branch.lanes.masked && !passes_lanes && !self.family.flow.has_fused_eus;
        let lanes = if is_plain { Lanes::SCALAR } else { self.all_lanes() };
        let on_first_edge = self.set_branch_flag(branch, lanes);
        let chosen = if taken == targets[0] { on_first_edge } else { !on_first_edge };
        if is_plain {
            self.out.jump(chosen.on(jmpi()), self.label(taken));
        } else if taken <= block {
            // The lanes that stay behind wait at the next instruction, which is `other`'s join.
            self.goto(chosen, Targets { jip: self.label(other), uip: self.label(taken) });
        } else {
            self.park(chosen, taken, nearest.map_or(taken, |nearest| nearest.min(taken)));
        }
        self.leave(block, other, nearest);
    }
}
