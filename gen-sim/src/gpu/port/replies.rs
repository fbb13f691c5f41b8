//! The replies that a thread has not waited for. Messages take effect as they are sent here, but on
//! hardware only an instruction that names a register of the reply shows that one has.

use std::ops::Range;

use gen_isa::{Instruction, Place, REGISTER_BYTES};

use super::texels::{Fetch, Texel};

/// A bit for each general register.
pub type RegisterSet = u128;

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

/// What a reply tells the thread.
pub enum Answer {
    /// Its global writes have arrived, and these texels have left L3.
    Fence(Vec<Texel>),
    LocalFence,
    RenderFence,
    /// The sampler's cache holds nothing from before this moment.
    SamplerFlush(u64),
    Fetch(Box<Fetch>),
}

#[derive(Default)]
pub struct Replies {
    outstanding: Vec<(RegisterSet, Answer)>,
    /// The registers that the thread has named since their last message was sent.
    pub named: RegisterSet,
}

impl Replies {
    pub fn clear(&mut self) {
        self.outstanding.clear();
    }

    #[inline(always)]
    pub fn are_outstanding(&self) -> bool {
        !self.outstanding.is_empty()
    }

    /// A message without a reply can never be waited for.
    pub fn expect(&mut self, registers: RegisterSet, answer: Answer) {
        if registers != 0 {
            self.named &= !registers;
            self.outstanding.push((registers, answer));
        }
    }

    /// Removes those that the thread has waited for by now.
    pub fn take_awaited(&mut self) -> impl Iterator<Item = Answer> {
        let named = self.named;
        let awaited =
            self.outstanding.extract_if(.., move |(registers, _)| *registers & named != 0);
        awaited.map(|(_, answer)| answer)
    }

    pub fn fetches(&self) -> impl Iterator<Item = &Fetch> {
        self.outstanding.iter().filter_map(|(_, answer)| match answer {
            Answer::Fetch(fetch) => Some(&**fetch),
            _ => None,
        })
    }
}
