//! One call from the application: it never unwinds, and its failure is explained once.

use crate::core::error::{Error, Result, catch_panic};
use crate::core::objects::{Context, Ref};
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_SUCCESS, cl_int};
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Until some context has an error callback, calls are spared the cost of holding their context.
static ANY_LISTENER: AtomicBool = AtomicBool::new(false);

/// Must precede the making of a context with an error callback.
pub fn expect_listener() {
    ANY_LISTENER.store(true, Relaxed);
}

/// Remembers which context is to hear of a failure. The handles cannot tell afterwards, because a
/// callback may release them during the call.
#[derive(Default)]
pub struct Call {
    listener: OnceCell<Ref<Context>>,
}

impl Call {
    /// Runs the body of the entry point of that name, and gives its status.
    #[inline]
    pub fn run(entry_point: &str, body: impl FnOnce(&Call) -> Result) -> cl_int {
        let run = || {
            let call = Call::default();
            match catch_panic(|| body(&call)) {
                Ok(()) => CL_SUCCESS,
                Err(error) => call.fail(entry_point, error),
            }
        };
        // Explaining a failure and letting go of the context must not unwind into C either.
        catch_unwind(AssertUnwindSafe(run)).unwrap_or(CL_OUT_OF_HOST_MEMORY)
    }

    /// Notes that an argument belongs to `context`. The first argument's hears of a failure.
    #[inline]
    pub fn concerns(&self, context: &Ref<Context>) {
        if ANY_LISTENER.load(Relaxed) {
            self.listener.get_or_init(|| context.clone());
        }
    }

    /// The body has returned, so no lock is held.
    #[cold]
    fn fail(&self, entry_point: &str, error: Error) -> cl_int {
        let message = explain(entry_point, &error);
        tracing::warn!("{message}");
        tracing::debug!("that error was made at {}", error.place());
        if let Some(context) = self.listener.get() {
            context.report(message);
        }
        error.status()
    }
}

/// What the log and the application's callback are told of a failed call.
pub fn explain(entry_point: &str, error: &Error) -> String {
    format!("{entry_point}: {error}")
}
