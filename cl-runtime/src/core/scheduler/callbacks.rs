//! The thread on which a context calls the application back: one call at a time, in the order in
//! which they fell due, with no lock held. The scheduler never waits for it, so a callback may block.

use crate::core::object::Job;
use crate::core::{Result, lock};
use crate::os;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// How long [`Callbacks::catch_up`] waits at first.
const PATIENCE: Duration = Duration::from_millis(100);

thread_local! {
    static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) };
    static IS_RELEASING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread runs some context's callbacks.
pub fn is_callback_thread() -> bool {
    IS_CALLBACK_THREAD.get()
}

/// Gives up a reference of the application's, and catches up with the destructor callbacks that
/// this makes due.
pub fn releasing(release: impl FnOnce()) {
    IS_RELEASING.set(true);
    release();
    IS_RELEASING.set(false);
}

#[derive(Default)]
struct State {
    due: VecDeque<Job>,
    posted: u64,
    returned: u64,
    has_thread: bool,
    closing: bool,
    /// How many callbacks have outlasted a wait for them, and the value of `returned` at the last.
    overdue: (u32, Option<u64>),
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    posted: Condvar,
    returned: Condvar,
}

/// Dropping this ends the thread, after the callbacks that are due.
#[derive(Default)]
pub struct Callbacks(Arc<Shared>);

impl Callbacks {
    /// Starts the thread. This must succeed before a callback is accepted from the application.
    pub fn prepare(&self) -> Result {
        let mut state = lock(&self.0.state);
        if !state.has_thread {
            let shared = self.0.clone();
            os::spawn_thread("cruller", move || shared.serve())
                .map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
            state.has_thread = true;
        }
        Ok(())
    }

    pub fn post(&self, callback: Job) {
        let mut state = lock(&self.0.state);
        state.due.push_back(callback);
        state.posted += 1;
        self.0.posted.notify_one();
    }

    pub fn post_destructors(&self, callbacks: impl Iterator<Item = Job>) {
        callbacks.for_each(|callback| self.post(callback));
        if IS_RELEASING.get() {
            self.catch_up();
        }
    }

    /// Waits a little for the callbacks that are due. Intel's driver runs them inside the call that
    /// waits or releases, and programs count on that. But the caller may hold a lock that a callback
    /// wants, so each callback that outlasts the wait halves all later ones.
    pub fn catch_up(&self) {
        let state = lock(&self.0.state);
        let (awaited, (count, last)) = (state.posted, state.overdue);
        if state.returned == awaited || last == Some(state.returned) || is_callback_thread() {
            return;
        }
        let patience = PATIENCE / 2u32.saturating_pow(count);
        let (mut state, wait) = (self.0.returned)
            .wait_timeout_while(state, patience, |state| state.returned < awaited)
            .unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            state.overdue = (count.saturating_add(1), Some(state.returned));
        }
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        lock(&self.0.state).closing = true;
        self.0.posted.notify_one();
    }
}

impl Shared {
    fn serve(&self) {
        IS_CALLBACK_THREAD.set(true);
        let mut state = lock(&self.state);
        loop {
            if let Some(callback) = state.due.pop_front() {
                drop(state);
                callback();
                state = lock(&self.state);
                state.returned += 1;
                self.returned.notify_all();
            } else if state.closing {
                return;
            } else {
                state = self.posted.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }
}
