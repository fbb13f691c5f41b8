//! Runs the commands of all a context's queues.
//!
//! One lock guards the [`Graph`]. Whichever thread makes a command ready starts it, and whichever
//! thread waits for a batch retires it. The scheduler's own thread only keeps things moving while
//! the application is not looking. A second thread makes the [`Callbacks`].

mod budget;
mod clock;
mod graph;
mod signal;
mod timeline;

pub use signal::{Moment, Signal, Signals};

use crate::core::callbacks::{Callbacks, Job};
use crate::core::command::launch::Dispatch;
use crate::core::error::{Error, Result};
use crate::core::{callbacks, ensure, lock};
use crate::os;
use graph::{Chore, Graph};
use opencl_sys::{CL_INVALID_OPERATION, CL_OUT_OF_HOST_MEMORY, cl_int};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use timeline::Timeline;

/// How long a batch that nobody flushes stays open for more launches.
const LINGER: Duration = Duration::from_micros(500);
/// How often to look whether other contexts have left room in the GPU's budget.
const RETRY: Duration = Duration::from_millis(1);

/// Work for the CPU, which fails its command if it fails.
pub type Task = Box<dyn FnOnce() -> Result + Send>;
pub type StatusCallback = Box<dyn FnOnce(cl_int) + Send>;

#[expect(clippy::large_enum_variant, reason = "a box would allocate on every launch")]
pub enum Work {
    /// Only ordering: a marker, or a mapping that needs no copy.
    Nothing,
    Host(Task),
    /// A callback, for which [`Callbacks::prepare`] has succeeded.
    Call(Job),
    Kernel(Dispatch),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Worker {
    Busy,
    /// Asleep until the open batch is due, or held launches are to be tried again.
    Lingering,
    Idle,
}

struct State {
    graph: Graph,
    worker: Worker,
    /// Application threads asleep on `Scheduler::progress`.
    sleepers: usize,
    /// Threads that wait for memory to come free.
    allocators: usize,
    running_chores: usize,
    /// Launches with `printf` that had to be left waiting for the application.
    unprinted: VecDeque<Arc<Signal>>,
    closing: bool,
}

pub struct Scheduler {
    pub callbacks: Arc<Callbacks>,
    state: Mutex<State>,
    progress: Condvar,
    worker_needed: Condvar,
}

type Guard<'a> = MutexGuard<'a, State>;

/// The scheduler, locked so that a queue can add a command and note it in one step.
#[must_use]
pub struct Session<'a> {
    scheduler: &'a Scheduler,
    state: Guard<'a>,
}

impl Session<'_> {
    pub fn add(&mut self, work: Work, after: Signals, own: Option<Arc<Signal>>) -> Arc<Signal> {
        self.state.graph.add(work, after, own)
    }

    pub fn end(self) {
        drop(self.scheduler.settle(self.state));
    }
}

impl Scheduler {
    pub fn start(
        device: Arc<drm_intel::Device>,
        engine: drm_intel::Engine,
        callbacks: Arc<Callbacks>,
    ) -> Result<Arc<Scheduler>> {
        let scheduler = Arc::new_cyclic(|scheduler| {
            let timeline = Timeline::new(device, engine);
            let graph = Graph::new(scheduler.clone(), timeline, callbacks.clone());
            let (sleepers, unprinted, closing, progress, worker_needed) = Default::default();
            let (worker, allocators, running_chores) = (Worker::Busy, 0, 0);
            let state =
                State { graph, worker, sleepers, allocators, running_chores, unprinted, closing };
            Scheduler { callbacks, state: Mutex::new(state), progress, worker_needed }
        });
        let worker = scheduler.clone();
        os::spawn_thread("cruller", move || worker.work())
            .map_err(|_| Error::new(CL_OUT_OF_HOST_MEMORY, "a check failed"))?;
        Ok(scheduler)
    }

    /// Lets the scheduler's thread end once the GPU has finished.
    pub fn close(&self) {
        lock(&self.state).closing = true;
        self.worker_needed.notify_one();
    }

    /// Fails if the context is lost, but not before the GPU has let go of the application's memory.
    pub fn health(&self) -> Result {
        let mut state = lock(&self.state);
        let Some(error) = state.graph.lost.clone() else { return Ok(()) };
        while state.graph.timeline.in_flight() != 0 {
            state = self.retire_oldest(state);
        }
        Err(error)
    }

    /// Gets ready for `work`, so that what can fail does so in the call that enqueues it.
    pub fn admit(&self, work: &Work) -> Result<Session<'_>> {
        let mut state = lock(&self.state);
        loop {
            if state.graph.is_full() {
                state = self.retire_oldest(state);
                continue;
            } else if state.allocators != 0 {
                state = self.doze(state);
                continue;
            }
            state.graph.lost.clone().map_or(Ok(()), Err)?;
            let Work::Kernel(dispatch) = work else { break };
            let timeline = &mut state.graph.timeline;
            match dispatch.reserve(&mut timeline.engine) {
                Ok(_) => break,
                Err(error) if timeline.newest().is_none() => return Err(Error::from(error)),
                Err(_) => {
                    state.graph.flush();
                    state = self.retire_oldest(state);
                }
            }
        }
        Ok(Session { scheduler: self, state })
    }

    /// Repeats an allocation that lacks memory, until no command can go on without the
    /// application. Enqueuing pauses meanwhile, so that this comes to an end.
    pub fn retry_while_busy<T>(
        &self,
        allocate: impl Fn() -> drm_intel::Result<T>,
    ) -> drm_intel::Result<T> {
        let mut state = lock(&self.state);
        state.allocators += 1;
        loop {
            state.graph.flush();
            state = self.settle(state);
            let outcome = allocate();
            let is_busy = state.graph.timeline.newest().is_some()
                || state.graph.is_holding_launches()
                || state.running_chores != 0;
            if !is_busy || !outcome.as_ref().is_err_and(drm_intel::Error::is_out_of_memory) {
                state.allocators -= 1;
                self.progress.notify_all();
                return outcome;
            }
            let is_on_gpu = state.graph.timeline.in_flight() != 0;
            state = if is_on_gpu { self.retire_oldest(state) } else { self.doze(state) };
        }
    }

    /// Sleeps until something changes, or for a moment.
    fn doze<'a>(&self, mut state: Guard<'a>) -> Guard<'a> {
        state.sleepers += 1;
        state = self.progress.wait_timeout(state, RETRY).unwrap_or_else(PoisonError::into_inner).0;
        state.sleepers -= 1;
        state
    }

    pub fn flush(&self) {
        let mut state = lock(&self.state);
        state.graph.flush();
        drop(self.settle(state));
    }

    /// Sleeps until the signal has finished.
    pub fn wait(&self, signal: &Signal) {
        if !signal.is_finished() {
            drop(self.wait_unless(lock(&self.state), signal, |_| false));
        }
    }

    /// Sleeps until the kernel has the signal's work, unless that may need the application.
    pub fn wait_for_submission(&self, signal: &Signal) {
        let is_over = |graph: &Graph| signal.is_in_batch() || graph.may_need_application(signal);
        drop(self.wait_unless(lock(&self.state), signal, is_over));
    }

    /// Sleeps until a launch's `printf` output is out, as Intel's driver does, so that no way of
    /// ending the process loses it. If the launch may need a user event, setting that waits instead.
    pub fn wait_for_output(&self, signal: &Arc<Signal>) {
        let mut state = self.wait_unaided(lock(&self.state), signal);
        while state.unprinted.pop_front_if(|oldest| oldest.is_finished()).is_some() {}
        state.unprinted.extend((!signal.is_finished()).then(|| signal.clone()));
    }

    fn wait_unaided<'a>(&'a self, state: Guard<'a>, signal: &Signal) -> Guard<'a> {
        self.wait_unless(state, signal, |graph| graph.may_need_application(signal))
    }

    fn wait_unless<'a>(
        &'a self,
        mut state: Guard<'a>,
        signal: &Signal,
        gives_up: impl Fn(&Graph) -> bool,
    ) -> Guard<'a> {
        let is_over = |state: &State| signal.is_finished() || gives_up(&state.graph);
        while !is_over(&state) {
            state.graph.flush();
            if signal.is_in_batch() {
                state = self.retire_oldest(state);
                continue;
            }
            state = self.settle(state);
            if is_over(&state) || signal.is_in_batch() {
                continue;
            }
            // A callback that waited for another, or for itself, would wait for ever.
            if callbacks::is_callback_thread() && state.graph.end_calls_early() {
                state = self.settle(state);
                continue;
            }
            state.sleepers += 1;
            state = self.progress.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        state
    }

    /// Gives the callbacks of the commands that have finished a moment to run.
    pub fn catch_up(&self) {
        // A signal changes before its callbacks are posted, but under the same lock.
        drop(lock(&self.state));
        self.callbacks.catch_up();
    }

    pub fn watch(&self, signal: &Arc<Signal>, awaited: cl_int, callback: StatusCallback) -> Result {
        self.callbacks.prepare()?;
        lock(&self.state).graph.watch(signal, awaited, callback);
        Ok(())
    }

    fn end_call(&self, signal: &Arc<Signal>) {
        let mut state = lock(&self.state);
        state.graph.end_call(signal);
        drop(self.settle(state));
    }

    pub fn finish_user_event(&self, signal: &Arc<Signal>, status: cl_int) -> Result {
        let mut state = lock(&self.state);
        ensure(!signal.is_finished(), CL_INVALID_OPERATION)?;
        state.graph.set_status(signal, status);
        state = self.settle(state);
        while let Some(oldest) = state.unprinted.front().cloned() {
            state = self.wait_unaided(state, &oldest);
            if state.unprinted.pop_front_if(|oldest| oldest.is_finished()).is_none() {
                // Later launches may have overtaken it.
                if let Some(batch) = state.graph.timeline.last_output() {
                    drop(self.wait_unaided(state, &batch));
                }
                break;
            }
        }
        Ok(())
    }

    /// Does all that a change has made possible, and wakes whoever must know of it.
    fn settle<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        loop {
            // The application may have flushed while these commands were held up.
            while state.graph.advance() {
                state.graph.flush();
            }
            if state.sleepers != 0 {
                self.progress.notify_all();
            }
            let timeline = &state.graph.timeline;
            let needs_worker = match state.worker {
                Worker::Busy => false,
                Worker::Lingering => timeline.in_flight() != 0,
                Worker::Idle => {
                    timeline.in_flight() != 0
                        || timeline.open_since().is_some()
                        || state.graph.is_holding_launches()
                }
            };
            if needs_worker {
                state.worker = Worker::Busy;
                self.worker_needed.notify_one();
            }

            let Some(Chore { task, completes }) = state.graph.chores.pop_front() else {
                return state;
            };
            state.running_chores += 1;
            drop(state);
            let result = task();
            state = lock(&self.state);
            state.running_chores -= 1;
            if let Some(signal) = completes {
                state.graph.complete(&signal, result);
            }
        }
    }

    fn retire_oldest<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        if let Some(submission) = state.graph.timeline.oldest() {
            drop(state);
            let result = submission.wait();
            state = lock(&self.state);
            state.graph.retire(&submission, result);
        }
        self.settle(state)
    }

    fn linger<'a>(&self, mut state: Guard<'a>, time: Duration) -> Guard<'a> {
        state.worker = Worker::Lingering;
        self.worker_needed.wait_timeout(state, time).unwrap_or_else(PoisonError::into_inner).0
    }

    fn work(&self) {
        let mut state = lock(&self.state);
        loop {
            state.worker = Worker::Busy;
            let timeline = &state.graph.timeline;
            let due_in = timeline.open_since().map(|since| LINGER.saturating_sub(since.elapsed()));
            state = match due_in {
                Some(Duration::ZERO) => {
                    state.graph.flush();
                    self.settle(state)
                }
                _ if timeline.in_flight() != 0 => self.retire_oldest(state),
                Some(time) => self.linger(state, time),
                None if state.graph.is_holding_launches() => self.settle(self.linger(state, RETRY)),
                None if state.closing => return,
                None => {
                    state.worker = Worker::Idle;
                    self.worker_needed.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
            };
        }
    }
}
