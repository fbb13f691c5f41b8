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
mod description;
pub mod enqueue;
pub mod lines;
pub mod pipe;
pub mod printf;
pub mod probes;
mod program;
pub mod symbols;

// Layer: how a program is stored and sent
mod container;
pub mod debug_info;
pub mod protocol;
mod record;

pub use code::*;
pub use container::*;
pub use dependency::*;
pub use description::*;
pub use identity::*;
pub use program::*;
pub use record::*;
