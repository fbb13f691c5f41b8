//! Threads that the application's settings do not reach.

use std::ffi::{c_int, c_void};

use nix::sys::signal::{SigSet, SigmaskHow};

use super::reply::{Reply, errno_of};

unsafe extern "C" {
    fn fesetenv(environment: *const c_void) -> c_int;
}

/// C's `FE_DFL_ENV`.
const DEFAULT_FLOAT_ENVIRONMENT: *const c_void = usize::MAX as _;

/// Starts a thread that takes neither the application's signals nor its floating-point modes.
pub fn spawn_isolated(work: impl FnOnce() + Send + 'static) -> Reply {
    let isolated = || {
        // SAFETY: libc knows this pointer by its value, and the thread has done no arithmetic yet.
        unsafe { fesetenv(DEFAULT_FLOAT_ENVIRONMENT) };
        work();
    };
    let previous = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let thread = std::thread::Builder::new().name("cruller-sim".to_owned()).spawn(isolated);
    previous.thread_set_mask()?;
    thread.map(drop).map_err(errno_of)
}
