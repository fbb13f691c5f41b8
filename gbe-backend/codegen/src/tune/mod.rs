//! Passes over machine code, before its registers are allocated.

pub mod accumulator;
pub mod schedule;
pub mod widen;
