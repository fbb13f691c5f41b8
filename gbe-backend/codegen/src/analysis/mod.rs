//! Facts about a function that passes rely on.

pub mod closure;
pub mod frontier;
pub mod liveness;
pub mod loops;
pub mod pressure;
pub mod teamwork;
pub mod uniformity;
