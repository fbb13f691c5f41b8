//! The scheduler's state: commands that wait for others, and what happens when they need not.
//!
//! Nothing here blocks or calls the application. Such work becomes a [`Chore`] or a callback.

use super::batch::{Batch, Ending};
use super::progress::Progress;
use super::signal::{Moment, Signal, Signals};
use super::timeline::{Admission, MAX_BATCHES_IN_FLIGHT, Timeline};
use super::work::Work;
use crate::core::callbacks::Callbacks;
use crate::core::command::parent::Parent;
use crate::core::command::{Call, Command};
use crate::core::error::{Error, Result, catch_panic, error};
use crate::core::memory::storage::Storage;
use drm_intel::{Buffer, Priority};
use opencl_sys::*;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// Past this, enqueuing waits for a GPU that is behind, so that commands do not fill memory.
const MAX_WAITING: usize = 8192;

pub type StatusCallback = Box<dyn FnOnce(cl_int) + Send>;
/// Tells the scheduler that a command's callback has returned.
pub type CallEnded = Arc<dyn Fn(&Arc<Signal>) + Send + Sync>;

/// What is to be done with the lock released. That includes dropping storage, since the last of a
/// context's closes the scheduler.
pub enum Chore {
    Run(Command, Arc<Signal>),
    Spawn(Arc<Parent>, Priority, Arc<Signal>),
    Discard(Work),
    Release(Vec<Arc<Storage>>),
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
    fn new(work: Work, signal: Arc<Signal>, after: Signals) -> Blocked {
        Blocked { work, signal, after, follows_gpu: false, cancelled: false }
    }

    /// The CPU needs its dependencies' results, and a launch's next slice the last one's timing.
    fn needs_results(&self) -> bool {
        match &self.work {
            Work::Nothing | Work::Await(_) => false,
            Work::Cpu(_) | Work::Call(_) | Work::Parent(..) => true,
            Work::Gpu(progress) => progress.has_started(),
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
    lost: Option<Error>,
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
    /// The commands that have become chores, from the oldest that may be unfinished.
    on_cpu: VecDeque<Arc<Signal>>,
    /// The commands whose callbacks have been posted, and have not returned.
    calls: VecDeque<Arc<Signal>>,
    callbacks: Arc<Callbacks>,
    call_ended: CallEnded,
}

fn key(signal: &Arc<Signal>) -> usize {
    Arc::as_ptr(signal) as usize
}

impl Graph {
    pub fn new(call_ended: CallEnded, timeline: Timeline, callbacks: Arc<Callbacks>) -> Graph {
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
            on_cpu: VecDeque::new(),
            calls: VecDeque::new(),
            callbacks,
            call_ended,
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

    /// Signals that finish no earlier than the commands that use the buffer. They stand for others
    /// too, but only for those that have started, and so need nothing more of the application.
    pub fn users(&mut self, buffer: &Arc<Buffer>) -> Vec<Arc<Signal>> {
        let blocked = self.watchers.values().flat_map(|watchers| &watchers.commands);
        let waiting = blocked.chain(&self.woken).chain(&self.held);
        let users = waiting.filter(|command| command.work.uses(buffer)).map(|it| &it.signal);
        let batch = self.timeline.newest().map(|batch| &batch.signal);
        users.chain(&self.on_cpu).chain(batch).cloned().collect()
    }

    /// Returns `own`, or else some signal that finishes no earlier than the work.
    pub fn add(
        &mut self,
        mut work: Work,
        mut after: Signals,
        own: Option<Arc<Signal>>,
    ) -> Arc<Signal> {
        // The usual launch needs neither a signal nor a place to wait, and so allocates nothing.
        let lets_gpu_follow = |signal: &Arc<Signal>| {
            signal.status() == CL_COMPLETE || !signal.has_failed() && signal.is_in_batch()
        };
        if let (Work::Gpu(progress), None) = (&mut work, &own)
            && after.iter().all(lets_gpu_follow)
            && let Some(admission) = self.admit(progress)
            && let Some(batch) = self.record(|it| it.record_slice(progress, admission, None))
        {
            if progress.is_recorded() {
                return batch;
            }
            self.flush();
            after.push(batch);
        }
        let signal = own.unwrap_or_else(Signal::queued);
        self.place(Blocked::new(work, signal.clone(), after));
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
        let Some(Blocked { work: Work::Gpu(progress), .. }) = self.held.front() else {
            return false;
        };
        let admission = self.lost.is_none().then(|| self.timeline.admit(progress)).flatten();
        let may_leave = admission.is_some() || self.lost.is_some();
        let Some(command) = self.held.pop_front_if(|_| may_leave) else { return false };
        self.waiting -= 1;
        self.start(command, admission);
        true
    }

    /// No launch overtakes one that is held.
    fn admit(&mut self, progress: &Progress) -> Option<Admission> {
        self.held.is_empty().then(|| self.timeline.admit(progress)).flatten()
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
                command.cancelled |= dependency.has_failed();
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
            command.signal.stamp(Moment::Submitted);
        }
        match &command.work {
            Work::Gpu(progress) if !command.cancelled && self.lost.is_none() => {
                match self.admit(progress) {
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
        let Blocked { work, signal, follows_gpu, cancelled, .. } = command;
        if cancelled || self.lost.is_some() {
            return self.cancel(work, &signal);
        }
        match work {
            Work::Gpu(progress) => {
                let admission = admission.expect("a launch waits until it is admitted");
                self.start_slice(progress, admission, signal);
            }
            Work::Nothing if follows_gpu && self.timeline.newest().is_some() => {
                self.join_batch(signal)
            }
            Work::Nothing => {
                signal.stamp(Moment::Started);
                self.complete(&signal, Ok(()));
            }
            Work::Cpu(command) => {
                self.note_on_cpu(&signal);
                self.chores.push_back(Chore::Run(command, signal));
            }
            Work::Parent(parent, priority) => {
                self.note_on_cpu(&signal);
                self.chores.push_back(Chore::Spawn(parent, priority, signal));
            }
            Work::Await(files) => match self.record(|it| it.record_waits(&files)) {
                Some(()) => self.join_batch(signal),
                None => self.cancel(Work::Nothing, &signal),
            },
            Work::Call(call) => self.start_call(call, signal),
        }
    }

    fn start_slice(&mut self, mut progress: Progress, admission: Admission, signal: Arc<Signal>) {
        match self.record(|it| it.record_slice(&mut progress, admission, Some(&signal))) {
            None => self.cancel(Work::Gpu(progress), &signal),
            Some(_) if progress.is_recorded() => self.note_in_batch(&signal),
            // A long launch goes on once this slice has run.
            Some(batch) => {
                self.note_submitted(&signal);
                self.flush();
                self.place(Blocked::new(Work::Gpu(progress), signal, Signals::from_iter([batch])));
            }
        }
    }

    /// Has a command with no work finish with the newest batch.
    fn join_batch(&mut self, signal: Arc<Signal>) {
        if signal.is_profiled() {
            if self.record(|it| it.record_marker(&signal)).is_none() {
                return self.cancel(Work::Nothing, &signal);
            }
        } else if let Some(batch) = self.timeline.newest() {
            batch.commands.push(signal.clone());
        }
        self.note_in_batch(&signal);
    }

    fn start_call(&mut self, call: Call, signal: Arc<Signal>) {
        self.note_running(&signal);
        self.calls.push_back(signal.clone());
        let call_ended = self.call_ended.clone();
        self.callbacks.post(Box::new(move || {
            call();
            drop(call);
            call_ended(&signal);
        }));
    }

    fn note_in_batch(&mut self, signal: &Arc<Signal>) {
        signal.enter_batch();
        self.set_status(signal, CL_SUBMITTED);
    }

    fn note_on_cpu(&mut self, signal: &Arc<Signal>) {
        self.note_running(signal);
        while self.on_cpu.pop_front_if(|oldest| oldest.is_finished()).is_some() {}
        self.on_cpu.push_back(signal.clone());
    }

    fn note_running(&mut self, signal: &Arc<Signal>) {
        signal.stamp(Moment::Started);
        self.set_status(signal, CL_RUNNING);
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

    /// Ends a command that ran outside the GPU.
    pub fn complete(&mut self, signal: &Arc<Signal>, result: Result) {
        self.complete_at(Moment::Ended, signal, result);
    }

    pub fn complete_at(&mut self, moment: Moment, signal: &Arc<Signal>, result: Result) {
        signal.stamp(moment);
        if let Err(error) = &result {
            self.report(&error.clone().about("a command failed"));
        }
        self.end(signal, &result);
    }

    fn end(&mut self, signal: &Arc<Signal>, result: &Result) {
        match result {
            Ok(()) => self.set_status(signal, CL_COMPLETE),
            Err(error) => {
                signal.set_failure(error);
                self.set_status(signal, error.status());
            }
        }
    }

    /// For a failure that no call of the application's is there to return.
    fn report(&self, error: &Error) {
        tracing::warn!("{}", error.reason());
        self.callbacks.report(error.reason());
    }

    fn cancel(&mut self, work: Work, signal: &Arc<Signal>) {
        // The loss of a context is reported once, and not for each of its commands.
        let error = self.lost.clone().unwrap_or_else(|| {
            let error = error!(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "a command did not run, because an event that it follows has failed"
            );
            self.report(&error);
            error
        });
        self.end(signal, &Err(error));
        self.chores.push_back(Chore::Discard(work));
    }

    /// Has `add` add to the open batch. Returns `None` if the context was lost.
    /// A panic loses it too, since it leaves the batch in no known state.
    pub fn record<T>(
        &mut self,
        add: impl FnOnce(&mut Timeline) -> drm_intel::Result<T>,
    ) -> Option<T> {
        let recorded = catch_panic(|| Ok(add(&mut self.timeline)?));
        recorded.map_err(|error| self.lose(error)).ok()
    }

    pub fn flush(&mut self) {
        if let Err(error) = catch_panic(|| Ok(self.timeline.submit()?)) {
            self.lose(error);
        }
    }

    /// Whether what the batches in flight compute can be believed.
    pub fn are_flights_sound(&self) -> bool {
        !self.flights_are_void
    }

    /// Takes the result of waiting for the oldest batch.
    pub fn retire(&mut self, ending: &Arc<Ending>, result: Result) {
        if result.is_ok() && !self.flights_are_void {
            if let Some(batch) = self.timeline.retire(ending) {
                self.finish(batch, Ok(()));
            }
        } else if let Some(batch) = self.timeline.abandon(ending) {
            if let Err(error) = result {
                self.flights_are_void = true;
                self.lose(error);
            }
            self.finish(batch, self.health());
        }
    }

    /// Fails once the context is lost.
    pub fn health(&self) -> Result {
        self.lost.clone().map_or(Ok(()), Err)
    }

    /// Work was dropped, so no buffer's contents can be trusted from here on.
    fn lose(&mut self, error: Error) {
        if self.lost.is_none() {
            let error = error.about("the context is lost");
            self.report(&error);
            self.lost = Some(error);
        }
        if let Some(batch) = self.timeline.abandon_open() {
            self.finish(batch, self.health());
        }
    }

    fn finish(&mut self, batch: Batch, result: Result) {
        let Batch { signal, commands, storage, .. } = batch;
        for signal in commands.iter().chain([&signal]) {
            self.end(signal, &result);
        }
        self.chores.push_back(Chore::Release(storage));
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
}
