//! A simulated Intel GPU behind Linux's i915 interface. `docs/simulator.md` says what it checks and
//! what it models.
//!
//! A [`Session`] runs programs with `libcruller_sim.so` preloaded, which passes their system calls
//! to a [`Device`]. From there a batch goes to the command streamer, its walkers to the execution
//! units, and their messages to the shared functions.

mod dispatch;
mod engine;
mod eu;
mod hazards;
mod i915;
mod memory;
mod part;
mod port;
mod random;
mod report;
mod session;
mod settings;
mod source;
mod streamer;
mod timeouts;
mod timing;
mod waiver;
mod walker;

pub use i915::{Descriptor, Device, Errno, MapRequest};
pub use report::{Ignored, Launch, LineCount, Report, Violation};
pub use session::{FOREIGN_NODE, Folder, NODE_MAJOR, NODE_MINOR, Session};
pub use settings::{Fault, KernelVersion, Settings};
pub use waiver::IgnoredRule;

/// A step of the GPU, which fails by breaking a rule.
type Outcome<T = ()> = Result<T, Box<Violation>>;

/// Fails with a rule's number and a formatted message, unless the condition holds or the rule is
/// ignored. So what follows must be safe either way.
macro_rules! require {
    ($holds:expr, $rule:expr, $($message:tt)+) => {
        if !$holds {
            $crate::waiver::break_rule($rule, format_args!($($message)+))?;
        }
    };
}
use require;

/// Bits `high` down to `low` of a dword.
const fn field(dword: u32, high: u32, low: u32) -> u32 {
    dword >> low & u32::MAX >> (31 - high + low)
}

const fn bit(dword: u32, position: u32) -> bool {
    dword >> position & 1 != 0
}

/// The positions of a mask's set bits, lowest first.
fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A mask of the first `lanes` lanes, for 1 to 32.
const fn first_lanes(lanes: u32) -> u32 {
    u32::MAX >> (32 - lanes)
}

/// Locks a mutex, even if a thread panicked while holding it.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
