//! Runs the commands of all a context's queues.

// Layer: progress and time
mod budget;
mod clock;
mod progress;
mod signal;
// Layer: what runs where
mod batch;
mod descendants;
mod work;
// Layer: the GPU's batches
mod timeline;
// Layer: commands that wait for others
mod graph;
// Layer: the lock and the threads
mod scheduler;

pub use scheduler::Scheduler;
pub use signal::{Moment, Signal, Signals};
pub use work::{Work, is_idle};

#[cfg(test)]
mod tests;
