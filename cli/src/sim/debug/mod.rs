//! `--debug`: a prompt with gdb's words, at which a kernel stands still.

// Layer: what the user types
mod command;
mod expression;

// Layer: a stopped kernel
mod breakpoints;
mod frames;
mod values;

// Layer: the conversation
mod prompt;

pub use prompt::{Debugger, Ending, Start};
