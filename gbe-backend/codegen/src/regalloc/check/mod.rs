//! Proves that an allocated program reads the values that the program before allocation did.
//!
//! Each read needs a value at a place, in the register file or in scratch space. The need is
//! followed backwards along every edge that a lane can take. A move that the allocator added sends
//! it to the move's source, and a write of that value at that place meets it. Any other write
//! there is a fault, and so is a write of the value elsewhere, which leaves the place out of date.
//!
//! The thread also runs blocks that a lane skips. So each block is followed again with the needs
//! of the lanes that may be waiting meanwhile. Masked writes of whole lanes pass those by, and the
//! block as a whole must leave them where they were.
//!
//! Flags need no proof of their own: an instruction carries its comparisons, and so reads their
//! operands. Nothing here uses the allocator's liveness or ranges, and the cost follows the number
//! of instructions and of the values that are live into each block.

// Layer: places, values and faults
mod fault;
mod values;

// Layer: what each instruction does, and what that does to the needs
mod effects;
mod needs;

// Layer: tests
#[cfg(test)]
mod tests;

use super::allocation::Allocation;
use super::calls::Window;
use crate::ir::BlockId;
use crate::machine::{Inst, Program};
use effects::{Effect, Translator};
use fault::{Fault, Holding, Problem};
use needs::{Needs, Whose};
use std::collections::{BTreeMap, BTreeSet};
use values::Values;

/// `windows` are those of the subroutines that it may call. Both programs have been verified.
pub fn check(before: &Program, allocation: &Allocation, windows: &[Window]) -> Result<(), Fault> {
    let values = Values::new(before, allocation.window.as_ref());
    let translator = Translator { values: &values, allocation, windows };
    let blocks = before.numbered_blocks().map(|(id, block)| translator.block(id, block));
    let mut checker = Checker {
        program: before,
        effects: blocks.collect::<Result<_, _>>()?,
        needs: Needs::new(&values),
        needed_at: vec![Vec::new(); before.blocks.len()],
    };
    checker.follow_running_lanes()?;
    if let Some(&lost) = checker.needed_at[0].iter().find(|&&need| !values.arrives(need)) {
        return Err(Fault::at_start(BlockId::ENTRY, Problem::NeverWritten(lost)));
    }
    checker.follow_waiting_lanes()
}

struct Checker<'a> {
    program: &'a Program,
    /// Of each block's allocated instructions, the last first.
    effects: Vec<Vec<(&'a Inst, Effect)>>,
    needs: Needs<'a>,
    /// What a lane needs at the start of each block, in order.
    needed_at: Vec<Vec<Holding>>,
}

impl Checker<'_> {
    fn follow_running_lanes(&mut self) -> Result<(), Fault> {
        let flow = &self.program.flow;
        let mut pending: BTreeSet<_> = self.program.numbered_blocks().map(|(id, _)| id).collect();
        while let Some(block) = pending.pop_last() {
            let onward = flow.successors(block).iter().flat_map(|to| &self.needed_at[to.index()]);
            let at_start = self.follow(block, onward.copied().collect(), Whose::Running)?;
            if at_start != self.needed_at[block.index()] {
                self.needed_at[block.index()] = at_start;
                pending.extend(flow.predecessors(block));
            }
        }
        Ok(())
    }

    fn follow_waiting_lanes(&mut self) -> Result<(), Fault> {
        let frontiers = &self.program.flow.frontiers;
        // With how many of the waiting places have each. Few of those change from block to block.
        let mut wanted: BTreeMap<Holding, i32> = BTreeMap::new();
        self.count(&mut wanted, frontiers.resumptions(), &[], 1);
        let mut before: &[BlockId] = &[];
        for (block, _) in self.program.numbered_blocks().skip(1) {
            let waiting = frontiers.waiting(block);
            self.count(&mut wanted, waiting, before, 1);
            self.count(&mut wanted, before, waiting, -1);
            before = waiting;
            let at_start = self.follow(block, wanted.keys().copied().collect(), Whose::Waiting)?;
            if !at_start.iter().eq(wanted.keys())
                && let Some(&lost) = at_start.iter().find(|need| !wanted.contains_key(need))
            {
                return Err(Fault::at_start(block, Problem::NotKept(lost)));
            }
        }
        Ok(())
    }

    /// Adds `change` to the count of each need of those `blocks` that are not among `except`.
    fn count(
        &self,
        counts: &mut BTreeMap<Holding, i32>,
        blocks: &[BlockId],
        except: &[BlockId],
        change: i32,
    ) {
        for block in blocks.iter().filter(|block| except.binary_search(block).is_err()) {
            for &need in &self.needed_at[block.index()] {
                let count = counts.entry(need).or_default();
                *count += change;
                if *count == 0 {
                    counts.remove(&need);
                }
            }
        }
    }

    /// Gives what is needed at the start of a block, for the sake of what is needed at its end.
    fn follow(
        &mut self,
        block: BlockId,
        at_end: Vec<Holding>,
        whose: Whose,
    ) -> Result<Vec<Holding>, Fault> {
        self.needs.start(at_end).map_err(|problem| Fault::at_end(block, problem))?;
        for (inst, effect) in &self.effects[block.index()] {
            self.needs.undo(effect, whose).map_err(|problem| Fault::at(block, inst, problem))?;
        }
        Ok(self.needs.finish())
    }
}
