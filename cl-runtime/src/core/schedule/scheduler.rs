//! The lock and the threads that keep a context's commands moving.
//!
//! One lock guards the [`Graph`]. Whichever thread makes a command ready starts it, and whichever
//! thread waits for a batch retires it. The scheduler's own thread only keeps things moving while
//! the application is not looking. A second thread makes the [`Callbacks`].

use super::descendants;
use super::graph::{Chore, Graph, StatusCallback};
use super::signal::{Moment, Signal, Signals};
use super::timeline::Timeline;
use super::work::{Work, run_on_cpu};
use crate::core::callbacks::{self, Callbacks};
use crate::core::command::Command;
use crate::core::command::launch::Launch;
use crate::core::command::parent::Parent;
use crate::core::device::gpu::Backlog;
use crate::core::error::{Error, Result, catch_panic, ensure, error};
use crate::core::lock;
use crate::os;
use drm_intel::{Priority, SyncFile};
use opencl_sys::{CL_INVALID_OPERATION, CL_OUT_OF_HOST_MEMORY, cl_int};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// How long a batch that nobody flushes stays open for more launches.
const LINGER: Duration = Duration::from_micros(500);
/// How often to look whether other contexts have left room in the GPU's budget.
const RETRY: Duration = Duration::from_millis(1);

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
    itself: Weak<Scheduler>,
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

/// Keeps the scheduler's thread, which ends once this is dropped and the GPU has finished.
pub struct Running(pub Arc<Scheduler>);

impl Drop for Running {
    fn drop(&mut self) {
        lock(&self.0.state).closing = true;
        self.0.worker_needed.notify_one();
    }
}

impl Backlog for Running {
    /// Enqueuing pauses meanwhile, so that this comes to an end.
    fn work_off(&self, lacks_memory: &mut dyn FnMut() -> bool) {
        let Running(scheduler) = self;
        let mut state = lock(&scheduler.state);
        state.allocators += 1;
        loop {
            state.graph.flush();
            state = scheduler.settle(state);
            let is_busy = state.graph.timeline.newest().is_some()
                || state.graph.is_holding_launches()
                || state.running_chores != 0;
            if !lacks_memory() || !is_busy {
                break;
            }
            let is_on_gpu = state.graph.timeline.in_flight() != 0;
            state = if is_on_gpu { scheduler.retire_oldest(state) } else { scheduler.doze(state) };
        }
        state.allocators -= 1;
        scheduler.progress.notify_all();
    }
}

impl Scheduler {
    pub fn start(
        device: Arc<drm_intel::Device>,
        engine: drm_intel::Engine,
        callbacks: Arc<Callbacks>,
    ) -> Result<Running> {
        let scheduler = Arc::new_cyclic(|itself: &Weak<Scheduler>| {
            let scheduler = itself.clone();
            let call_ended = Arc::new(move |signal: &Arc<Signal>| {
                scheduler.upgrade().inspect(|scheduler| scheduler.end_call(signal));
            });
            let state = State {
                graph: Graph::new(call_ended, Timeline::new(device, engine), callbacks.clone()),
                worker: Worker::Busy,
                sleepers: 0,
                allocators: 0,
                running_chores: 0,
                unprinted: VecDeque::new(),
                closing: false,
            };
            Scheduler {
                callbacks,
                state: Mutex::new(state),
                progress: Condvar::new(),
                worker_needed: Condvar::new(),
                itself: itself.clone(),
            }
        });
        let worker = scheduler.clone();
        os::spawn_thread("cruller", move || worker.work()).map_err(|why| {
            error!(CL_OUT_OF_HOST_MEMORY, "no thread for the context can start: {why}")
        })?;
        Ok(Running(scheduler))
    }

    /// Fails if the context is lost, but not before the GPU has let go of the application's memory.
    pub fn health(&self) -> Result {
        let mut state = lock(&self.state);
        let Err(error) = state.graph.health() else { return Ok(()) };
        while state.graph.timeline.in_flight() != 0 {
            state = self.retire_oldest(state);
        }
        Err(error)
    }

    /// Gets ready for `work`, so that what can fail does so in the call that enqueues it.
    pub fn admit(&self, work: &Work) -> Result<Session<'_>> {
        if let Work::Call(_) = work {
            self.callbacks.prepare()?;
        }
        let mut state = lock(&self.state);
        loop {
            if state.graph.is_full() {
                state = self.retire_oldest(state);
                continue;
            } else if state.allocators != 0 {
                state = self.doze(state);
                continue;
            }
            state.graph.health()?;
            let Work::Gpu(progress) = work else { break };
            let timeline = &mut state.graph.timeline;
            match progress.reserve(&mut timeline.engine) {
                Ok(_) => break,
                Err(error) if timeline.newest().is_none() => {
                    let name = &progress.launch.signature().name;
                    let subject = format_args!("reserving the working memory of kernel {name}");
                    return Err(Error::from(error).about(subject));
                }
                Err(_) => {
                    state.graph.flush();
                    state = self.retire_oldest(state);
                }
            }
        }
        Ok(Session { scheduler: self, state })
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

    /// Sleeps until the commands that use the buffer have finished.
    pub fn wait_for_users(&self, buffer: &Arc<drm_intel::Buffer>) {
        // Each command and batch has a reference to its buffers.
        if Arc::strong_count(buffer) > 1 {
            let users = lock(&self.state).graph.users(buffer);
            users.iter().for_each(|signal| self.wait(signal));
        }
    }

    /// Sleeps until the kernel has the signal's work, unless that may need the application.
    pub fn wait_for_submission(&self, signal: &Signal) {
        let is_over = |graph: &Graph| signal.is_in_batch() || graph.may_need_application(signal);
        drop(self.wait_unless(lock(&self.state), signal, is_over));
    }

    /// A file that is signalled no earlier than `signal`.
    pub fn sync_file(&self, signal: &Signal) -> Result<SyncFile> {
        self.wait_for_submission(signal);
        signal.result()?;
        ensure!(
            signal.is_in_batch() || signal.is_finished(),
            CL_INVALID_OPERATION,
            "the signal may wait for a user event or for another semaphore, and Linux has sync \
             files only for work that has been submitted"
        );
        let mut state = lock(&self.state);
        state.graph.health()?;
        let file = state.graph.record(Timeline::submit_with_sync_file).flatten();
        self.settle(state).graph.health()?;
        Ok(file.expect("only a lost context gives none"))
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
        ensure!(
            !signal.is_finished(),
            CL_INVALID_OPERATION,
            "the user event's status has been set already, to {}",
            signal.status()
        );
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

            let Some(chore) = state.graph.chores.pop_front() else { return state };
            state = self.do_chore(state, chore);
        }
    }

    fn do_chore<'a>(&'a self, mut state: Guard<'a>, chore: Chore) -> Guard<'a> {
        state.running_chores += 1;
        drop(state);
        let mut ended = None;
        match chore {
            Chore::Run(command, signal) => ended = Some((signal, run_on_cpu(&command))),
            Chore::Spawn(parent, priority, signal) => {
                let failure = self.spawn(parent, priority, signal.clone()).err();
                ended = failure.map(|error| (signal, Err(error)));
            }
            Chore::Discard(work) => drop(work),
            Chore::Release(storage) => drop(storage),
        }
        let mut state = lock(&self.state);
        state.running_chores -= 1;
        if let Some((signal, result)) = ended {
            state.graph.complete(&signal, result);
        }
        state
    }

    /// A parent waits for its descendants, which no thread of the application's must do for it.
    fn spawn(&self, parent: Arc<Parent>, priority: Priority, signal: Arc<Signal>) -> Result {
        let scheduler = self.itself.upgrade().expect("it is in use");
        let run = move || {
            let run_all = |launches| scheduler.run_all(launches, priority);
            let result = catch_panic(|| descendants::run(&parent, &signal, &run_all));
            drop(parent);
            let mut state = lock(&scheduler.state);
            state.graph.complete_at(Moment::Completed, &signal, result);
            drop(scheduler.settle(state));
        };
        os::spawn_thread("cruller-parent", run).map_err(|why| {
            error!(CL_OUT_OF_HOST_MEMORY, "no thread for a kernel's children can start: {why}")
        })
    }

    fn run_all(&self, launches: Vec<(Launch, Arc<Signal>)>, priority: Priority) -> Result {
        let mut signals = Vec::new();
        let added: Result = launches.into_iter().try_for_each(|(launch, signal)| {
            let work = Work::new(Command::Launch(launch), priority);
            let mut session = self.admit(&work)?;
            signals.push(session.add(work, Signals::new(), Some(signal)));
            session.end();
            Ok(())
        });
        signals.iter().for_each(|signal| self.wait(signal));
        added.and_then(|()| signals.iter().try_for_each(|signal| signal.result()))
    }

    /// Sleeps until the oldest batch has run and its output is out, with the lock released.
    fn retire_oldest<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        if let Some(ending) = state.graph.timeline.oldest() {
            let is_sound = state.graph.are_flights_sound();
            drop(state);
            let mut result = ending.submission.wait().map_err(Error::from);
            if is_sound && result.is_ok() {
                result = ending.print();
            }
            state = lock(&self.state);
            state.graph.retire(&ending, result);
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
