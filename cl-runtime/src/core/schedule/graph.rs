//! The scheduler's state: commands that wait for others, and what happens when they need not.
//!
//! Nothing here blocks or calls the application. Such work becomes a [`Chore`] or a callback.

use super::signal::{Moment, Signal, Signals};
use super::timeline::{Admission, Batch, MAX_BATCHES_IN_FLIGHT, Timeline};
use super::{Scheduler, StatusCallback, Task, Work};
use crate::core::callbacks::Callbacks;
use crate::core::command::launch::Dispatch;
use crate::core::error::{Error, Result};
use drm_intel::Submission;
use opencl_sys::*;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// Past this, enqueuing waits for a GPU that is behind, so that commands do not fill memory.
const MAX_WAITING: usize = 8192;

/// Work to do with the lock released, and the command that it completes.
pub struct Chore {
    pub task: Task,
    pub completes: Option<Arc<Signal>>,
}

struct Blocked {
    work: Work,
    signal: Arc<Signal>,
    /// The dependencies that are still to be examined.
    after: Signals,
    /// One that was examined was in a batch, and not yet finished.
    follows_gpu: bool,
    cancelled: bool,
}

impl Blocked {
    /// Host work needs its dependencies' results, and a launch's next slice the last one's timing.
    fn needs_results(&self) -> bool {
        match &self.work {
            Work::Nothing => false,
            Work::Host(_) | Work::Call(_) => true,
            Work::Kernel(dispatch) => dispatch.last_slice().is_some(),
        }
    }
}

/// All that waits for one signal to change. Each of them holds a reference to it.
#[derive(Default)]
struct Watchers {
    commands: Vec<Blocked>,
    /// With the status that each waits for.
    callbacks: Vec<(cl_int, StatusCallback)>,
}

pub struct Graph {
    pub timeline: Timeline,
    pub chores: VecDeque<Chore>,
    /// Once the GPU or the kernel has failed the context, the error of every command.
    pub lost: Option<crate::core::error::Error>,
    /// A batch failed, so the later ones computed from bad data.
    flights_are_void: bool,
    /// By the address of the signal.
    watchers: FxHashMap<usize, Watchers>,
    woken: VecDeque<Blocked>,
    /// Launches that are ready, and wait for room in the GPU's budget.
    held: VecDeque<Blocked>,
    /// How many commands wait, in any of these places.
    waiting: usize,
    /// How many user events have commands waiting.
    gates: usize,
    /// The commands whose callbacks have been posted, and have not returned.
    calls: VecDeque<Arc<Signal>>,
    callbacks: Arc<Callbacks>,
    scheduler: Weak<Scheduler>,
}

fn key(signal: &Arc<Signal>) -> usize {
    Arc::as_ptr(signal) as usize
}

impl Graph {
    pub fn new(scheduler: Weak<Scheduler>, timeline: Timeline, callbacks: Arc<Callbacks>) -> Graph {
        Graph {
            timeline,
            chores: VecDeque::new(),
            lost: None,
            flights_are_void: false,
            watchers: FxHashMap::default(),
            woken: VecDeque::new(),
            held: VecDeque::new(),
            waiting: 0,
            gates: 0,
            calls: VecDeque::new(),
            callbacks,
            scheduler,
        }
    }

    pub fn is_holding_launches(&self) -> bool {
        !self.held.is_empty()
    }

    /// Whether a batch should end before more is enqueued.
    pub fn is_full(&self) -> bool {
        let in_flight = self.timeline.in_flight();
        in_flight >= MAX_BATCHES_IN_FLIGHT
            || in_flight != 0 && self.is_holding_launches() && self.waiting >= MAX_WAITING
    }

    /// Whether a command may be waiting for the application, rather than for other commands.
    pub fn may_need_application(&self, signal: &Signal) -> bool {
        signal.status() == CL_QUEUED && (self.gates != 0 || !self.calls.is_empty())
    }

    /// Returns `own`, or else some signal that finishes no earlier than the work.
    pub fn add(
        &mut self,
        mut work: Work,
        mut after: Signals,
        own: Option<Arc<Signal>>,
    ) -> Arc<Signal> {
        // The usual launch needs neither a signal nor a place to wait, and so allocates nothing.
        if let (Work::Kernel(dispatch), None) = (&mut work, &own)
            && after
                .iter()
                .all(|at| at.status() == CL_COMPLETE || at.result().is_ok() && at.is_in_batch())
            && let Some(admission) = self.admit(dispatch)
            && let Some(signal) = self.record(Some((dispatch, admission)), None)
        {
            if dispatch.is_recorded() {
                return signal;
            }
            self.flush();
            after.push(signal);
        }
        let signal = own.unwrap_or_else(|| Signal::queued(false));
        self.place(Blocked {
            work,
            signal: signal.clone(),
            after,
            follows_gpu: false,
            cancelled: false,
        });
        signal
    }

    /// Starts the commands whose wait has ended. Returns whether there were any.
    pub fn advance(&mut self) -> bool {
        let mut any = false;
        loop {
            if let Some(command) = self.woken.pop_front() {
                self.waiting -= 1;
                self.place(command);
            } else if !self.start_held() {
                return any;
            }
            any = true;
        }
    }

    /// Starts the launch that has been held longest, if that can be done.
    fn start_held(&mut self) -> bool {
        let Some(Blocked { work: Work::Kernel(dispatch), .. }) = self.held.front() else {
            return false;
        };
        let admission = self.lost.is_none().then(|| self.timeline.admit(dispatch)).flatten();
        let may_leave = admission.is_some() || self.lost.is_some();
        let Some(command) = self.held.pop_front_if(|_| may_leave) else { return false };
        self.waiting -= 1;
        self.start(command, admission);
        true
    }

    /// No launch overtakes one that is held.
    fn admit(&mut self, dispatch: &Dispatch) -> Option<Admission> {
        self.held.is_empty().then(|| self.timeline.admit(dispatch)).flatten()
    }

    fn leave_with(&mut self, dependency: usize, command: Blocked) {
        let commands = &mut self.watchers.entry(dependency).or_default().commands;
        if commands.is_empty() {
            self.gates += usize::from(command.after.last().is_some_and(|it| it.is_user()));
            // Commands are large, and most signals hold up one.
            commands.reserve_exact(1);
        }
        commands.push(command);
        self.waiting += 1;
    }

    /// Starts the command, or leaves it with the first dependency that holds it up. Work for the
    /// GPU need not wait for work that is in a batch already.
    fn place(&mut self, mut command: Blocked) {
        let needs_results = command.needs_results();
        while let Some(dependency) = command.after.last() {
            if dependency.is_finished() {
                command.cancelled |= dependency.result().is_err();
            } else if dependency.is_in_batch() && !needs_results && !command.cancelled {
                command.follows_gpu = true;
            } else {
                return self.leave_with(key(dependency), command);
            }
            command.after.pop();
            // Even a cancelled command ends only after all that it follows.
            if command.cancelled && std::mem::take(&mut command.follows_gpu) {
                command.after.extend(self.timeline.newest().map(|batch| batch.signal.clone()));
            }
        }

        if command.signal.status() == CL_QUEUED {
            command.signal.stamp(&[Moment::Submitted]);
        }
        match &command.work {
            Work::Kernel(dispatch) if !command.cancelled && self.lost.is_none() => {
                match self.admit(dispatch) {
                    None => self.hold(command),
                    admission => self.start(command, admission),
                }
            }
            _ => self.start(command, None),
        }
    }

    fn hold(&mut self, command: Blocked) {
        self.note_submitted(&command.signal);
        self.held.push_back(command);
        self.waiting += 1;
        self.flush();
    }

    /// A launch passes here once for each slice, but need wake its followers only the first time.
    fn note_submitted(&mut self, signal: &Arc<Signal>) {
        if signal.status() == CL_QUEUED {
            self.set_status(signal, CL_SUBMITTED);
        }
    }

    /// A launch that is to run comes with its admission.
    fn start(&mut self, command: Blocked, admission: Option<Admission>) {
        let Blocked { mut work, signal, follows_gpu, cancelled, .. } = command;
        if cancelled || self.lost.is_some() {
            return self.cancel(work, &signal);
        }
        let batch = self.timeline.newest().filter(|_| follows_gpu);
        let recorded = match (&mut work, batch) {
            (Work::Kernel(dispatch), _) => match self
                .record(Some(&mut *dispatch).zip(admission), Some(&signal))
            {
                Some(slice) if !dispatch.is_recorded() => return self.resume(work, signal, slice),
                recorded => recorded.is_some(),
            },
            (Work::Nothing, Some(_)) if signal.is_profiled() => {
                self.record(None, Some(&signal)).is_some()
            }
            (Work::Nothing, Some(batch)) => {
                batch.commands.push(signal.clone());
                true
            }
            _ => return self.start_on_host(work, signal),
        };
        if recorded {
            signal.enter_batch();
            self.set_status(&signal, CL_SUBMITTED);
        } else {
            self.cancel(work, &signal);
        }
    }

    /// Has a long launch go on once its last slice has run.
    fn resume(&mut self, work: Work, signal: Arc<Signal>, slice: Arc<Signal>) {
        self.note_submitted(&signal);
        self.flush();
        let after = Signals::from_iter([slice]);
        self.place(Blocked { work, signal, after, follows_gpu: false, cancelled: false });
    }

    fn start_on_host(&mut self, work: Work, signal: Arc<Signal>) {
        signal.stamp(&[Moment::Started]);
        match work {
            Work::Host(task) => {
                self.set_status(&signal, CL_RUNNING);
                self.chores.push_back(Chore { task, completes: Some(signal) });
            }
            Work::Call(callback) => {
                self.set_status(&signal, CL_RUNNING);
                self.calls.push_back(signal.clone());
                let scheduler = self.scheduler.clone();
                self.callbacks.post(Box::new(move || {
                    callback();
                    scheduler.upgrade().inspect(|scheduler| scheduler.end_call(&signal));
                }));
            }
            _ => self.complete(&signal, Ok(())),
        }
    }

    /// Completes a command whose callback has returned, unless that has been done.
    pub fn end_call(&mut self, signal: &Arc<Signal>) {
        if self.calls.pop_front_if(|oldest| Arc::ptr_eq(oldest, signal)).is_some() {
            self.complete(signal, Ok(()));
        }
    }

    /// Completes the commands whose callbacks are still to return. Tells whether there were any.
    pub fn end_calls_early(&mut self) -> bool {
        let calls = std::mem::take(&mut self.calls);
        calls.iter().for_each(|signal| self.complete(signal, Ok(())));
        !calls.is_empty()
    }

    pub fn complete(&mut self, signal: &Arc<Signal>, result: Result) {
        signal.stamp(&[Moment::Ended]);
        self.set_status(signal, result.err().map_or(CL_COMPLETE, |error| error.status()));
    }

    fn cancel(&mut self, work: Work, signal: &Arc<Signal>) {
        self.set_status(
            signal,
            self.lost
                .as_ref()
                .map_or(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, |error| error.status()),
        );
        self.defer(move || drop(work));
    }

    /// Returns the batch's signal, or `None` if the context was lost.
    fn record(
        &mut self,
        launch: Option<(&mut Dispatch, Admission)>,
        signal: Option<&Arc<Signal>>,
    ) -> Option<Arc<Signal>> {
        let (mut dispatch, admission) = launch.unzip();
        let recorded =
            self.timeline.record(dispatch.as_deref_mut().zip(admission), signal).map(|batch| {
                if dispatch.is_none_or(|dispatch| dispatch.is_recorded()) {
                    batch.commands.extend(signal.cloned());
                }
                batch.signal.clone()
            });
        recorded.map_err(|error| self.lose(error)).ok()
    }

    pub fn flush(&mut self) {
        if let Err(error) = self.timeline.submit() {
            self.lose(error);
        }
    }

    /// Takes the result of waiting for the oldest batch.
    pub fn retire(&mut self, submission: &Arc<Submission>, result: drm_intel::Result<()>) {
        let succeeded = result.is_ok() && !self.flights_are_void;
        let Some(batch) = self.timeline.retire(submission, succeeded) else { return };
        if let Err(error) = result {
            self.flights_are_void = true;
            self.lose(error);
        }
        self.finish(
            batch,
            self.lost.as_ref().filter(|_| !succeeded).map_or(CL_COMPLETE, |error| error.status()),
        );
    }

    /// Work was dropped, so no buffer's contents can be trusted from here on.
    fn lose(&mut self, error: drm_intel::Error) {
        if self.lost.is_none() {
            tracing::warn!("the context is lost: {error}");
            self.callbacks.report(format_args!("the context is lost: {error}"));
        }
        let status = self.lost.get_or_insert(Error::from(error)).status();
        if let Some(batch) = self.timeline.abandon_open() {
            self.finish(batch, status);
        }
    }

    fn finish(&mut self, batch: Batch, status: cl_int) {
        let Batch { signal, commands, memory, .. } = batch;
        for signal in commands.iter().chain([&signal]) {
            self.set_status(signal, status);
        }
        self.defer(move || drop(memory));
    }

    pub fn set_status(&mut self, signal: &Arc<Signal>, status: cl_int) {
        signal.set_status(status);
        if let Some(Watchers { commands, mut callbacks }) = self.watchers.remove(&key(signal)) {
            self.gates -= usize::from(signal.is_user() && !commands.is_empty());
            self.woken.extend(commands);
            callbacks.sort_by_key(|&(awaited, _)| -awaited);
            for (awaited, callback) in callbacks {
                self.watch(signal, awaited, callback);
            }
        }
    }

    /// Calls back once the signal has reached or passed `awaited`.
    pub fn watch(&mut self, signal: &Arc<Signal>, awaited: cl_int, callback: StatusCallback) {
        match signal.status() {
            error if error < CL_COMPLETE => self.callbacks.post(Box::new(move || callback(error))),
            status if status <= awaited => self.callbacks.post(Box::new(move || callback(awaited))),
            _ => self.watchers.entry(key(signal)).or_default().callbacks.push((awaited, callback)),
        }
    }

    fn defer(&mut self, job: impl FnOnce() + Send + 'static) {
        let task = Box::new(move || {
            job();
            Ok(())
        });
        self.chores.push_back(Chore { task, completes: None });
    }
}
