//! A simulated Intel GPU behind Linux's i915 interface. `docs/simulator.md` says what it checks and
//! what it models.
//!
//! A [`Session`] runs programs with `libcruller_sim.so` preloaded, which passes their system calls
//! to a [`Device`]. From there a batch goes to the command streamer, its walkers to the execution
//! units, and their messages to the shared functions.

// Layer: what all parts share
mod base;

// Layer: the execution units and the shared functions
mod gpu;

// Layer: what watches their accesses
mod check;
mod inspect;
mod timing;

// Layer: running a walker
mod run;

// Layer: running a batch
mod streamer;

// Layer: the kernel driver
mod i915;

// Layer: the machine that programs see
mod session;

pub use base::bug::{Bug, BugKind, Remark, WorkItem, name_of_item, printable};
pub use base::folder::Folder;
pub use base::report::{Launch, LineCount, Report, SourceLine};
pub use base::settings::{Fault, KernelVersion, Settings};
pub use base::waiver::{Ignored, IgnoredRule};
pub use base::{Outcome, Rule, Violation, profile, remote, watch};
pub use i915::{Descriptor, Device, MapRequest};
pub use nix::errno::Errno;
pub use run::MakeWatcher;
pub use session::{FOREIGN_NODE, NODE_MAJOR, NODE_MINOR, Session};
