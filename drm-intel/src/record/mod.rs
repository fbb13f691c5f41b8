//! Records work into a batch: which commands and state, in what order, and with what values.
//! `gen-commands` knows where their bits go.

// Layer: single commands and pieces of state
mod control;
mod sampled;
mod sampler;
mod surface;

// Layer: a batch's memory
mod batch;

// Layer: sequences
mod l3;
mod walker;

// Layer: the state that outlasts a launch
mod pipeline;

pub use batch::{Batch, MARK};
pub use pipeline::Pipeline;
pub use sampled::Sampled;
pub use walker::record_walker;
