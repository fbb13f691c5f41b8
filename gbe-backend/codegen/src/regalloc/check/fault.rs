//! What can be wrong with an allocation.

use crate::ir::BlockId;
use crate::machine::{FileByte, Inst, REGISTER_BYTES, VReg};
use gen_isa::REGISTER_COUNT;
use std::fmt::{self, Display, Formatter};

/// Places count the bytes of the register file, and from here those of the scratch space.
pub const SCRATCH_START: u32 = REGISTER_COUNT as u32 * REGISTER_BYTES;

/// A register of the program before allocation, as a value that starts at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holding {
    pub place: u32,
    pub value: VReg,
}

impl Display for Holding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.place.checked_sub(SCRATCH_START) {
            Some(byte) => write!(f, "{} in scratch slot {}", self.value, byte / REGISTER_BYTES),
            None => write!(f, "{} in {}", self.value, FileByte(self.place)),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("it overwrites {0}, which is read later")]
    Overwritten(Holding),
    #[error("it overwrites {0}, which waiting lanes need")]
    OverwrittenWhileWaiting(Holding),
    #[error("{0} is read later, and this write does not reach it")]
    OutOfDate(Holding),
    #[error("{0} and {1} are needed at once")]
    Overlap(Holding, Holding),
    #[error("{0} is read, and nothing puts it there")]
    NeverWritten(Holding),
    #[error("waiting lanes are given {0}, which was not kept for them")]
    NotKept(Holding),
    /// The instruction is wrong whatever the registers hold.
    #[error("{0}")]
    Malformed(&'static str),
}

#[derive(Debug, thiserror::Error)]
#[error("{block}: {point}: {problem}")]
pub struct Fault {
    block: BlockId,
    point: String,
    problem: Problem,
}

impl Fault {
    pub fn at(block: BlockId, inst: &Inst, problem: Problem) -> Fault {
        Fault { block, point: format!("`{inst}`"), problem }
    }

    pub fn at_start(block: BlockId, problem: Problem) -> Fault {
        Fault { block, point: "at its start".into(), problem }
    }

    pub fn at_end(block: BlockId, problem: Problem) -> Fault {
        Fault { block, point: "at its end".into(), problem }
    }
}
