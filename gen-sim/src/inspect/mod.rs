//! Follows a kernel's probes, to find the bugs of its source and to stop it for a debugger.
//! `docs/probes.md` describes them.

// Layer: what is known of a launch
mod group;
mod objects;
mod races;
mod unset;

// Layer: what is made of it
mod findings;
mod stub;

// Layer: the watcher
mod access;
mod barriers;
mod inspector;
mod statements;

pub use inspector::{Inspection, Inspector};
