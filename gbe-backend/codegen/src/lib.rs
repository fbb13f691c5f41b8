//! Gen IR, its optimiser and the code generator.
#![forbid(unsafe_code)]

pub mod analysis;
pub mod ir;
