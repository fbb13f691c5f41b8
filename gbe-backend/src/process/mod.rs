//! What the process as a whole uses: files, time and memory.

pub mod inputs;
pub mod limits;

use std::fmt::Display;
use std::time::Instant;

/// Runs one phase of the job, and logs how long it took.
pub fn phase<T>(name: impl Display, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = work();
    tracing::info!("{name} took {:.1?}", start.elapsed());
    outcome
}
