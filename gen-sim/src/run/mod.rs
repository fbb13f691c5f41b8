//! Runs walkers, with their watchers.

mod checks;
mod groups;
mod lines;
mod machine;
mod workers;

pub use checks::MakeWatcher;
pub use machine::Machine;
pub use workers::Workers;
