//! The common ALU instructions, on all their lanes at once.
//!
//! When a block is decoded, each becomes a few [`Micro`] operations on packed arrays of lanes: one
//! for each source that is not packed, one that computes, and one for such a destination. Each is
//! a call of a short function with no choices left in it, which the host's compiler vectorises.
//! [`super::general`] defines what they mean, and executes whatever does not fit here.

// Layer: what a micro-operation has to work with
mod input;
mod micro;

// Layer: what it can do
mod operation;
mod transfer;

// Layer: choosing them
mod choice;
mod translate;

pub use micro::Micro;
pub use translate::translate;
