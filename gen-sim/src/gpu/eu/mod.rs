//! The execution units: they run a group's threads, block by block.

// Layer: arithmetic, operands and lanes
mod float;
mod gate;
mod host;
mod integer;
mod math;
mod operands;

// Layer: executing one instruction
mod flow;
mod general;
mod vector;
mod wide;

// Layer: decoded code
mod block;
mod passages;
mod program;
mod reader;

// Layer: running threads
mod executor;
mod steps;
mod trace;

pub use executor::{Executor, Group};
pub use program::Program;
