//! Gen instructions on virtual registers: what lies between selection and emission.
//!
//! The blocks are those of the laid-out function. An instruction covers all its lanes, however many
//! registers that takes, and carries the comparisons that predicate it, so flags need no allocator.

// Layer: the parts of a program
mod flow;
mod habits;
mod inst;
pub mod reserved;
mod storage;

// Layer: programs
mod program;

// Layer: their timing, their text form and their rules
pub mod latency;
mod text;
mod verify;

pub use flow::Flow;
pub use gen_binary::REGISTER_BYTES;
pub use habits::Habits;
pub use inst::{Guard, HALF, Inst, Kind, Lanes, Ordering, Ref, Test};
pub use program::Program;
pub use storage::{Storage, VReg};
pub use text::FileByte;
