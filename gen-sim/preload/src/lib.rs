//! Replaces the libc functions through which drivers find and use a GPU.
//!
//! Each has the contract of its C namesake, and passes on whatever does not concern the simulator.

// Layer: what replacements are made of
mod process;
mod replace;

// Layer: the replacements
mod descriptors;
mod paths;
mod status;
