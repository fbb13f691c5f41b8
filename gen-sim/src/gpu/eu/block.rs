//! Straight-line code, decoded and checked.

use std::cell::OnceCell;

use gen_isa::Decoded;

use super::gate::Gate;
use super::passages::Passages;
use super::vector::Micro;
use super::wide::Wide;
use crate::base::Violation;
use crate::base::watch::RegisterSet;
use crate::gpu::port::Send;

pub enum Action {
    /// An ALU instruction.
    General,
    /// One that breaks [`gen_isa::WORDS_IN_SRC1`] or not, depending on its lanes.
    NeedsLowLanes,
    Send(Send),
    /// A send whose descriptors are in a0, with the registers named since the send before it.
    IndirectSend(RegisterSet),
    Nothing,
}

pub struct Step {
    pub gate: Gate,
    pub action: Action,
    /// Where its micro-operations end among the block's.
    pub micros_end: usize,
    /// For an ALU instruction, the way to take when those decline. It is made at the first need.
    pub wide: OnceCell<Option<Box<Wide>>>,
}

/// What a block's last instruction does.
pub enum Exit {
    Branch(Gate),
    Wait,
    /// It is the last step.
    EndOfThread,
    /// The instruction after the steps breaks a rule.
    Fault(Box<Violation>),
}

/// Straight-line code. Offsets are from the instruction base.
pub struct Block {
    pub offset: u32,
    /// One for each step, and then that of a branch or a `wait`.
    pub instructions: Vec<Decoded>,
    pub steps: Vec<Step>,
    /// At least one for each step.
    pub micros: Vec<Micro>,
    pub exit: Exit,
    /// The registers that it names after its last send.
    pub named_last: RegisterSet,
    /// The flag registers, as bits, that may still be pending after it.
    pub unsettled_flags: u8,
    pub passages: Passages,
    /// How often this walker has run it.
    pub runs: u64,
    pub(super) code: Vec<u8>,
    /// The last walker for which `code` was compared with memory.
    pub(super) generation: u64,
    /// The offsets and blocks that it most recently led to.
    pub(super) successors: [(u32, usize); 2],
}
