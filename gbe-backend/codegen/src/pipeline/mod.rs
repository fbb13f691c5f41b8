//! Runs the passes. `phases.rs` lists them in order.

// Layer: what passes work on, and what is settled for them
mod attempt;
mod form;

// Layer: the passes by name, and the one way to run them
mod compiler;
mod masks;
mod passes;

// Layer: their order
mod phases;

// Layer: tests
#[cfg(test)]
mod filetests;

pub use compiler::{Compiler, Observer};
