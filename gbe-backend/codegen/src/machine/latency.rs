//! The clocks that the compiler takes an instruction to need.

use super::inst::{Inst, Kind, Ordering};
use crate::ir::Space;

// After IGC's `LatencyTable.h`.
pub const ALU_CLOCKS: u32 = 14;
const MATH_CLOCKS: u32 = 22;
const LOCAL_READ_CLOCKS: u32 = 60;
const REPLY_CLOCKS: u32 = 400;
const NO_REPLY_CLOCKS: u32 = 4;

const LANES_PER_CLOCK: u8 = 4;
const LEAST_ISSUE_CLOCKS: u32 = 2;

/// Until its result is ready.
pub fn of_result(inst: &Inst) -> u32 {
    match inst.kind {
        Kind::Send(..) if inst.dsts.is_empty() => NO_REPLY_CLOCKS,
        Kind::Send(_, Ordering::Reads(class)) if class == Space::Local.alias_class() => {
            LOCAL_READ_CLOCKS
        }
        Kind::Send(..) | Kind::Fill(_) => REPLY_CLOCKS,
        Kind::Math(_) => MATH_CLOCKS,
        _ => ALU_CLOCKS,
    }
}

/// Until the thread can issue the next instruction.
pub fn of_issue(inst: &Inst) -> u32 {
    u32::from(inst.lanes.count / LANES_PER_CLOCK).max(LEAST_ISSUE_CLOCKS)
}
