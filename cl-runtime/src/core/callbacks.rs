//! The thread on which a context calls the application back: one call at a time, in the order in
//! which they fell due, with no lock held. The scheduler never waits for it, so a callback may
//! block.

use crate::core::error::{Result, error};
use crate::core::lock;
use crate::os;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// How long [`Callbacks::catch_up`] waits at first.
const PATIENCE: Duration = Duration::from_millis(100);

/// A call into the application.
pub type Job = Box<dyn FnOnce() + Send>;

/// The `pfn_notify` of `clCreateContext`.
pub type ErrorCallback = Arc<dyn Fn(&str) + Send + Sync>;

thread_local! {
    static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) };
    static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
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
    /// How many callbacks have outlasted a wait for them.
    overdue: u32,
    /// The value of `returned` when the last one did.
    stuck_at: Option<u64>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    posted: Condvar,
    returned: Condvar,
}

/// Dropping this ends the thread, after the callbacks that are due.
pub struct Callbacks {
    shared: Arc<Shared>,
    on_error: Option<ErrorCallback>,
}

impl Callbacks {
    pub fn new(on_error: Option<ErrorCallback>) -> Result<Arc<Callbacks>> {
        let callbacks = Callbacks { shared: Arc::default(), on_error };
        if callbacks.on_error.is_some() {
            callbacks.prepare()?;
        }
        Ok(Arc::new(callbacks))
    }

    /// Posts a message to the error callback, and tells whether there is one. Its own failed calls
    /// are kept from it, or it might never come to rest.
    pub fn report(&self, message: impl Display) -> bool {
        let Some(on_error) = self.on_error.clone().filter(|_| !IS_REPORTING.get()) else {
            return false;
        };
        let message = message.to_string();
        self.post(Box::new(move || {
            IS_REPORTING.set(true);
            on_error(&message);
            IS_REPORTING.set(false);
        }));
        true
    }

    /// Starts the thread. This must succeed before a callback is accepted from the application.
    pub fn prepare(&self) -> Result {
        let mut state = lock(&self.shared.state);
        if !state.has_thread {
            let shared = self.shared.clone();
            os::spawn_thread("cruller", move || shared.serve()).map_err(|why| {
                error!(CL_OUT_OF_HOST_MEMORY, "no thread for callbacks can start: {why}")
            })?;
            state.has_thread = true;
        }
        Ok(())
    }

    pub fn post(&self, callback: Job) {
        let mut state = lock(&self.shared.state);
        state.due.push_back(callback);
        state.posted += 1;
        self.shared.posted.notify_one();
    }

    fn post_destructors(&self, callbacks: impl Iterator<Item = Job>) {
        callbacks.for_each(|callback| self.post(callback));
        if IS_RELEASING.get() {
            self.catch_up();
        }
    }

    /// Waits a little for the callbacks that are due. Intel's driver runs them inside the call that
    /// waits or releases, and programs count on that. But the caller may hold a lock that a callback
    /// wants, so each callback that outlasts the wait halves all later ones.
    pub fn catch_up(&self) {
        let state = lock(&self.shared.state);
        let awaited = state.posted;
        let is_stuck = state.stuck_at == Some(state.returned);
        if state.returned == awaited || is_stuck || is_callback_thread() {
            return;
        }
        let patience = PATIENCE / 2u32.saturating_pow(state.overdue);
        let is_behind = |state: &mut State| state.returned < awaited;
        let waited = self.shared.returned.wait_timeout_while(state, patience, is_behind);
        let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            state.overdue = state.overdue.saturating_add(1);
            state.stuck_at = Some(state.returned);
        }
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        lock(&self.shared.state).closing = true;
        self.shared.posted.notify_one();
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

/// Callbacks that fall due when this is dropped, the newest first.
#[derive(Default)]
pub struct Destructors(Mutex<Option<(Arc<Callbacks>, Vec<Job>)>>);

impl Destructors {
    pub fn push(&self, thread: &Arc<Callbacks>, callback: Job) -> Result {
        thread.prepare()?;
        lock(&self.0).get_or_insert_with(|| (thread.clone(), Vec::new())).1.push(callback);
        Ok(())
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let taken = lock(&self.0).take();
        if let Some((thread, callbacks)) = taken {
            thread.post_destructors(callbacks.into_iter().rev());
        }
    }
}
