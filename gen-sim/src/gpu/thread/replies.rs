//! The replies that a thread has not waited for. Messages take effect as they are sent here, but on
//! hardware only an instruction that names a register of the reply shows that one has.

use std::ops::Range;

use gen_isa::{Instruction, Place, REGISTER_BYTES};

use crate::base::watch::RegisterSet;

/// The registers that hold these bytes of the file.
pub fn registers_of(bytes: Range<usize>) -> RegisterSet {
    let below = |register: usize| 1u128.unbounded_shl(register as u32).wrapping_sub(1);
    below(bytes.end.div_ceil(REGISTER_BYTES)) & !below(bytes.start / REGISTER_BYTES)
}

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
