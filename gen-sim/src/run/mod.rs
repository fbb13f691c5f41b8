//! Runs walkers.

mod machine;
mod workers;

pub use machine::Machine;
pub use workers::Workers;
