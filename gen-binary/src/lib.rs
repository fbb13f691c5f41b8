//! The program container: the contract between compiler and runtime.
#![forbid(unsafe_code)]

mod code;
mod program;

pub use code::*;
pub use program::*;
