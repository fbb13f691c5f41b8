//! The program container: the contract between compiler and runtime.
#![forbid(unsafe_code)]

// Layer: what a build is asked for, and what it depends on
pub mod controls;
mod dependency;
pub mod features;
mod identity;
pub mod il;
pub mod logging;
pub mod options;
pub mod spirv_environment;

// Layer: what a build makes
mod code;
pub mod enqueue;
pub mod lines;
pub mod pipe;
pub mod printf;
mod program;

// Layer: how a program is stored and sent
mod container;
pub mod debug_info;
pub mod protocol;

pub use code::*;
pub use container::*;
pub use dependency::*;
pub use identity::*;
pub use program::*;
