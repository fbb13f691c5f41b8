//! The replies that a thread has not waited for. Messages take effect as they are sent here, but on
//! hardware only an instruction that names a register of the reply, or on Gen12 its token, shows
//! that one has.

use gen_isa::{Instruction, Place, registers_of};

use crate::base::watch::RegisterSet;

/// What an instruction other than a send waits for. An indirect operand may be anywhere.
pub fn registers_named(instruction: &Instruction) -> RegisterSet {
    let operands = instruction.sources().iter().chain([&instruction.dst]);
    operands.fold(0, |named, operand| match operand.place {
        Place::Indirect { .. } => RegisterSet::MAX,
        _ => named | operand.grf_span(instruction.lanes).map_or(0, registers_of),
    })
}

#[derive(Default)]
pub struct Replies {
    /// The registers of those that it has not waited for.
    outstanding: RegisterSet,
    /// The registers that the thread has named since their last message was sent.
    pub named: RegisterSet,
}

impl Replies {
    pub fn expect(&mut self, registers: RegisterSet) {
        self.named &= !registers;
        self.outstanding |= registers;
    }

    /// The outstanding registers that the thread has named since the last call.
    #[inline(always)]
    pub fn take_awaited(&mut self) -> Option<RegisterSet> {
        if self.outstanding == 0 {
            return None;
        }
        let awaited = self.outstanding & self.named;
        self.outstanding ^= awaited;
        (awaited != 0).then_some(awaited)
    }
}
