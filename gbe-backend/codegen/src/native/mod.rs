//! Native code: the hardware's own instructions, between emission and encoding.

// Layer: the form
mod code;

// Layer: making, printing and checking it
mod builder;
mod text;
mod verify;

// Layer: passes
mod early_tests;
pub mod errata;
mod scoreboard;

// Layer: the binary form
mod encode;

// Layer: tests
#[cfg(test)]
mod tests;

pub use builder::Builder;
pub use code::{Code, Label, Targets, branch_reach};
pub use encode::encode;

use gen_binary::controls::Controls;
use gen_device::Family;

/// A change to native code that some GPUs need.
pub struct Pass {
    pub name: &'static str,
    pub is_needed: fn(&Family, &Controls) -> bool,
    pub run: fn(&mut Code, &Family),
}

/// In the order in which they run. The last four depend on which instructions are neighbours and on
/// how many there are, so they follow all others that add any.
pub const PASSES: &[Pass] = &[
    early_tests::EARLY_TESTS,
    errata::LOCAL_OFFSET,
    errata::NULL_COMPARE,
    errata::SWITCH_AFTER_CALL,
    errata::NOTIFICATION_RESET,
    errata::FINAL_FENCE,
    errata::UNREAD_FLAGS,
    errata::IDLE_CSEL,
    errata::FINAL_NOP,
    errata::POW_GAP,
    errata::FAR_JUMPS,
    scoreboard::SCOREBOARD,
    scoreboard::SERIALIZE,
];
