//! Gets recorded batches to the GPU, and waits for them.

// Layer: the buffers of a batch.
mod residency;

// Layer: a batch in the kernel's hands.
mod execute;
mod submission;

// Layer: a context's stream of batches.
mod engine;

pub use engine::Engine;
pub use submission::{Submission, TIMESTAMP_BITS, Timestamp};
