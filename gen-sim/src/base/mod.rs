//! What all parts of the simulator share.

// Layer: plain helpers
mod bits;
mod lock;
pub mod output;
pub mod part;
pub mod random;

// Layer: the rules, and breaking them
mod rule;
pub mod waiver;

// Layer: memory, and accesses to it
pub mod memory;
pub mod watch;

// Layer: what a session is given, and what it finds
pub mod bug;
pub mod folder;
pub mod profile;
pub mod remote;
pub mod report;
pub mod settings;

pub use bits::{bit, field, first_lanes, lanes_of};
pub use lock::lock;
pub use rule::{Outcome, Rule, Violation};
pub(crate) use waiver::require;
