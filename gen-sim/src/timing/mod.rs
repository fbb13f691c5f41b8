//! Modelled time, and what follows it: the timestamp counter and i915's time limits.

// Layer: time outside a walker
pub mod clock;
pub mod timeouts;

// Layer: what instructions and messages cost
mod cost;
mod hierarchy;
mod parameters;
mod traffic;

// Layer: a walker's cycles
mod model;
mod profiler;

pub use model::run;
pub use profiler::Profiler;
