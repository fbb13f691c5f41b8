//! Where a thread on a fused EU may be dragged through blocks that its lanes have passed by.
//!
//! The hardware tracks which of the two EUs is on, and fails to turn the last one off. That takes a
//! branch that parts the threads, and a second one within its reach (IGC, `findNestedDivergentBBs`).
//! Any thread may have any partner, so every branch counts as one that may part them.

use gen_isa::{Decoded, Opcode};

use crate::base::random::mix;

/// Offsets are from the instruction base.
#[derive(Default)]
pub struct Nesting {
    /// Where the branches so far have all rejoined.
    divergent_until: u32,
    /// The same for those that lie within another, or within a loop.
    nested_until: u32,
    noise: u64,
}

impl Nesting {
    pub fn new(noise: u64) -> Self {
        Self { noise, ..Self::default() }
    }

    /// Notes a branch that has led the thread to `target`, and tells whether it may be dragged
    /// through the code on the way.
    pub fn follow(&mut self, branch: &Decoded, target: u32) -> bool {
        let here = branch.offset as u32;
        let next = here + branch.length as u32;
        let rejoins_at = here.wrapping_add_signed(branch.instruction.uip);
        match branch.instruction.opcode {
            Opcode::Call | Opcode::Calla | Opcode::Ret => *self = Self::new(self.noise),
            _ if target <= here => {
                self.divergent_until = self.divergent_until.max(next);
                self.nested_until = 0;
            }
            opcode @ (Opcode::Goto | Opcode::If | Opcode::Break) if rejoins_at > here => {
                if here < self.divergent_until || opcode == Opcode::Break {
                    self.nested_until = self.nested_until.max(rejoins_at);
                }
                self.divergent_until = self.divergent_until.max(rejoins_at);
            }
            _ => {}
        }
        next < target && target <= self.nested_until
    }

    /// Whether its partner wants the next block, as the seed has it.
    pub fn is_dragged_on(&mut self) -> bool {
        self.noise = mix(self.noise, 0);
        !self.noise.is_multiple_of(4)
    }
}
