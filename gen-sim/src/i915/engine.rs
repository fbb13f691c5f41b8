//! The render engine: a host thread that executes batches in the order of their submission.

use std::collections::VecDeque;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::coherence::Activity;
use super::isolation::spawn_isolated;
use super::object::Object;
use super::pages::is_mapped;
use super::reply::Reply;
use crate::base::settings::Fault;
use crate::base::{Rule, Violation, lock};
use crate::run::{Machine, Workers};
use crate::streamer::{self, Batch, ContextImage};
use crate::timing::timeouts::{BusyTime, Stopwatch};

/// An idle engine starts this late unless somebody waits, so a driver that forgets to is caught.
const START_DELAY: Duration = Duration::from_micros(300);
/// The thread ends when the process has had no use for the GPU for this long.
const IDLE_LIFE: Duration = Duration::from_secs(5);

/// Names a batch: they are counted from 1, so 0 has always completed.
pub type Fence = u64;

/// A hardware context, and what resets have done to it.
#[derive(Default)]
pub struct Context {
    image: Mutex<ContextImage>,
    /// Whether a reset bans the context, instead of returning it to the default state.
    pub unrecoverable: AtomicBool,
    pub banned: AtomicBool,
    pub guilty_resets: AtomicU32,
}

pub struct Submission {
    pub context: Arc<Context>,
    pub batch: Batch,
    /// The objects for which the GPU does not look in the CPU's caches.
    pub unsnooped: Vec<Arc<Object>>,
}

#[derive(Default)]
struct Queue {
    /// Each with the busy time at its submission.
    batches: VecDeque<(Submission, Duration)>,
    submitted: Fence,
    completed: Fence,
    /// The latest batch that anybody has waited for.
    awaited: Fence,
    /// The far ends of sockets that stand for sync files.
    sync_files: Vec<(Fence, UnixStream)>,
    has_thread: bool,
}

pub struct Engine {
    pub machine: Machine,
    busy: Arc<BusyTime>,
    queue: Mutex<Queue>,
    work: Condvar,
    progress: Condvar,
}

impl Engine {
    pub fn new(machine: Machine) -> Arc<Self> {
        Arc::new(Self {
            machine,
            busy: Arc::default(),
            queue: Mutex::default(),
            work: Condvar::new(),
            progress: Condvar::new(),
        })
    }

    pub fn submit(self: &Arc<Self>, submission: Submission) -> Reply<Fence> {
        let mut queue = lock(&self.queue);
        if !queue.has_thread {
            let engine = self.clone();
            spawn_isolated(move || engine.serve())?;
            queue.has_thread = true;
        }
        queue.batches.push_back((submission, self.busy.now()));
        queue.submitted += 1;
        self.work.notify_one();
        self.progress.notify_all();
        Ok(queue.submitted)
    }

    /// What the next batch will be called.
    pub fn next_fence(&self) -> Fence {
        lock(&self.queue).submitted + 1
    }

    pub fn is_complete(&self, fence: Fence) -> bool {
        lock(&self.queue).completed >= fence
    }

    pub fn activity(&self, object: &Object) -> Activity {
        if self.is_complete(object.last_use.load(SeqCst)) { Activity::Idle } else { Activity::Busy }
    }

    pub fn wait_until_idle(&self, object: &Object) {
        self.wait(object.last_use.load(SeqCst), None);
    }

    /// Sleeps until `fence` completes or `deadline` passes, and tells which.
    pub fn wait(&self, fence: Fence, deadline: Option<Instant>) -> bool {
        let mut queue = lock(&self.queue);
        if queue.completed < fence && deadline.is_none_or(|deadline| deadline > Instant::now()) {
            queue.awaited = queue.awaited.max(fence);
            self.work.notify_one();
        }
        let timeout =
            deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        sleep_while(&self.progress, queue, timeout, |queue| queue.completed < fence).completed
            >= fence
    }

    /// Makes the socket's other end readable once `fence` completes.
    pub fn signal_later(&self, fence: Fence, socket: UnixStream) {
        let mut queue = lock(&self.queue);
        queue.sync_files.push((fence, socket));
        signal_sync_files(&mut queue);
    }

    fn serve(self: Arc<Self>) {
        self.machine.waivers.clone().adopt();
        let mut workers = Workers::new();
        let mut queue = lock(&self.queue);
        loop {
            if queue.batches.is_empty() {
                queue = sleep_while(&self.work, queue, IDLE_LIFE, |queue| queue.batches.is_empty());
                if !self.machine.settings.no_exec {
                    queue = sleep_while(&self.work, queue, START_DELAY, |queue| {
                        queue.awaited <= queue.completed
                    });
                }
            }
            let Some((mut submission, submitted)) = queue.batches.pop_front() else {
                queue.has_thread = false;
                return;
            };
            let fence = queue.completed + 1;
            drop(queue);
            self.execute(&mut submission, fence, submitted, &mut workers);
            submission.unsnooped.iter().for_each(|object| object.settle());
            drop(submission);
            queue = lock(&self.queue);
            queue.completed = fence;
            signal_sync_files(&mut queue);
            self.progress.notify_all();
        }
    }

    fn execute(
        &self,
        submission: &mut Submission,
        fence: Fence,
        submitted: Duration,
        workers: &mut Workers,
    ) {
        let Submission { context, batch, .. } = submission;
        if context.banned.load(SeqCst) {
            return;
        }
        let hangs = |fault: &Fault| match *fault {
            Fault::Reset { first, last } => (first..=last).contains(&fence),
            _ => false,
        };
        let mut image = lock(&context.image);
        let mut stopwatch = Stopwatch::start(&self.machine.settings, &self.busy, submitted);
        if !self.machine.settings.faults.iter().any(hangs) {
            if !self.machine.settings.no_exec {
                batch.memory.retain(|mapping| is_mapped(mapping.span));
            }
            let run = AssertUnwindSafe(|| {
                streamer::execute(&self.machine, workers, &mut image, batch, &mut stopwatch)
            });
            match catch_unwind(run)
                .unwrap_or_else(|_| Err(Violation::new(Rule::NotSimulated, "the simulator failed")))
            {
                Ok(()) => return,
                Err(violation) => self.machine.journal.violation(*violation),
            }
        }
        *image = ContextImage::default();
        if stopwatch.is_cancelled() {
            return;
        }
        self.busy.note_reset();
        context.banned.store(context.unrecoverable.load(SeqCst), SeqCst);
        context.guilty_resets.fetch_add(1, SeqCst);
    }
}

fn sleep_while<'a>(
    condvar: &Condvar,
    queue: MutexGuard<'a, Queue>,
    timeout: Duration,
    condition: impl FnMut(&mut Queue) -> bool,
) -> MutexGuard<'a, Queue> {
    condvar.wait_timeout_while(queue, timeout, condition).unwrap_or_else(PoisonError::into_inner).0
}

fn signal_sync_files(queue: &mut Queue) {
    let completed = queue.completed;
    for (_, mut socket) in queue.sync_files.extract_if(.., |(fence, _)| *fence <= completed) {
        // It fails only if the sync file has been closed.
        socket.write_all(&[1]).ok();
    }
}
