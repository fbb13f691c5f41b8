//! Compute work on Intel GPUs through the i915 kernel interface.

pub mod uapi;
