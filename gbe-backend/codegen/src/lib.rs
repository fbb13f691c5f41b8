//! Gen IR, its optimiser and the code generator. `docs/compiler.md` describes the phases.
#![forbid(unsafe_code)]

// Layer: errors and Gen IR
mod error;
pub mod ir;

// Layer: facts about Gen IR
mod analysis;

// Layer: optimisations
mod opt;

// Layer: replacements for what Gen lacks
mod lower;

// Layer: the order of the blocks, and how lanes part and meet
mod layout;

// Layer: machine code, on virtual registers
mod machine;

// Layer: from Gen IR to machine code
mod select;

// Layer: passes over machine code
mod tune;

// Layer: register allocation
mod regalloc;

// Layer: hardware instructions, their errata and their encoding
mod native;

// Layer: from machine code to hardware instructions
mod emit;

// Layer: the list of passes
mod pipeline;

// Layer: tests
#[cfg(test)]
mod tests;

pub use error::Error;
pub use ir::walk;
pub use pipeline::{Compiler, Observer};
pub use select::{MAX_SAMPLERS, MAX_SURFACES};
