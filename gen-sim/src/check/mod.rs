//! The rules about the order of accesses.

pub mod hazards;
