//! Gets recorded batches to the GPU, and waits for them.

// Layer: the rank and the buffers of a batch.
mod priority;
mod residency;

// Layer: a batch in the kernel's hands.
mod execute;
mod submission;

// Layer: a context's stream of batches.
mod engine;

pub use engine::Engine;
pub use priority::Priority;
pub use submission::{Submission, TIMESTAMP_BITS, Timestamp};
