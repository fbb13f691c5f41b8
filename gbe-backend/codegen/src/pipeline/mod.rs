//! Runs the passes. `phases.rs` lists them in order.

// Layer: what passes work on, and what is settled for them
mod attempt;
mod cost;
mod form;
mod strategy;
mod template;

// Layer: the passes by name, and the one way to run them
mod compiler;
mod masks;
mod passes;

// Layer: their order
mod phases;
mod variants;

// Layer: tests
#[cfg(test)]
mod filetests;

pub use compiler::{Compiler, Observer};
