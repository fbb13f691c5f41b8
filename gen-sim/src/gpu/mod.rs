//! The part of the GPU that runs a walker's threads.

// Layer: what a walker is given
pub mod dispatch;
pub mod image;
pub mod placement;
pub mod source;
pub mod state;
pub mod walker;

// Layer: what a thread holds
pub mod thread;

// Layer: the shared functions
pub mod port;

// Layer: the execution units
pub mod eu;
