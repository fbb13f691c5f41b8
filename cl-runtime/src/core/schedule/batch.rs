//! A batch's commands and memory, and what is to be learnt and printed when it has run.

use super::budget::Charge;
use super::clock::nanoseconds_between;
use super::signal::{Moment, Signal};
use crate::core::command::printf::Output;
use crate::core::error::{Result, catch_panic};
use crate::core::memory::storage::Storage;
use crate::core::program::pace::{Pace, Sample};
use drm_intel::{Engine, Submission, Timestamp};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// A slice that has timestamps of its own.
pub struct Timed {
    pub pace: Arc<Pace>,
    pub sample: Sample,
    pub timestamps: [Timestamp; 2],
}

pub struct Batch {
    /// Counts from 1 in each context.
    number: u64,
    /// Stands for the launches that have no signal of their own.
    pub signal: Arc<Signal>,
    pub commands: Vec<Arc<Signal>>,
    /// Held so that destructor callbacks come only after the GPU has finished.
    pub storage: Vec<Arc<Storage>>,
    pub profiled: Vec<(Arc<Signal>, Moment, Timestamp)>,
    pub timed: Vec<Timed>,
    /// The kernels of the launches that are too small to be timed alone.
    small_kernels: Vec<Arc<Pace>>,
    small_launches: u64,
    start: Timestamp,
    /// While no launch follows it.
    pub end: Option<Timestamp>,
    pub charge: Charge,
    /// Output buffers are large, and one to a batch bounds their number.
    pub output: Option<Arc<Output>>,
    pub opened: Instant,
}

impl Batch {
    pub fn new(number: u64, start: Timestamp) -> Batch {
        Batch {
            number,
            signal: Signal::of_batch(),
            commands: Vec::new(),
            storage: Vec::new(),
            profiled: Vec::new(),
            timed: Vec::new(),
            small_kernels: Vec::new(),
            small_launches: 0,
            start,
            end: None,
            charge: Charge::default(),
            output: None,
            opened: Instant::now(),
        }
    }

    /// Comes before a command's first walker.
    pub fn begin_command(
        &mut self,
        engine: &mut Engine,
        signal: &Arc<Signal>,
    ) -> drm_intel::Result<()> {
        if signal.is_profiled() {
            self.profiled.push((signal.clone(), Moment::Started, engine.timestamp()?));
        }
        Ok(())
    }

    /// Comes after its last, and has it finish with the batch.
    pub fn end_command(
        &mut self,
        engine: &mut Engine,
        signal: &Arc<Signal>,
    ) -> drm_intel::Result<()> {
        if signal.is_profiled() {
            let end = *self.end.insert(engine.timestamp()?);
            self.profiled.push((signal.clone(), Moment::Ended, end));
        }
        self.commands.push(signal.clone());
        Ok(())
    }

    pub fn hold(&mut self, storage: &Arc<Storage>) {
        if storage.held_by_batch.swap(self.number, Relaxed) != self.number {
            self.storage.push(storage.clone());
        }
    }

    pub fn add_small_launch(&mut self, pace: &Arc<Pace>) {
        if pace.small_in_batch.swap(self.number, Relaxed) != self.number {
            self.small_kernels.push(pace.clone());
        }
        self.small_launches += 1;
    }

    /// Tells each kernel's pace how long its launches took.
    pub fn note_speeds(&mut self, submission: &Submission, ticks_per_second: u32) {
        let time = |timestamps: [Timestamp; 2]| {
            nanoseconds_between(timestamps.map(|at| submission.timestamp(at)), ticks_per_second)
        };
        let whole = self.end.map_or(0, |end| time([self.start, end]));
        let rest = whole.saturating_sub(self.timed.iter().map(|it| time(it.timestamps)).sum());
        self.small_kernels.iter().for_each(|pace| pace.note_mean(rest / self.small_launches));
        for Timed { pace, sample, timestamps } in self.timed.drain(..) {
            pace.note(sample, time(timestamps));
        }
    }
}

/// The end of a submitted batch, which any number of threads may wait for without the scheduler's
/// lock.
pub struct Ending {
    pub submission: Submission,
    output: Option<Arc<Output>>,
    printed: OnceLock<Result>,
}

impl Ending {
    pub fn new(submission: Submission, batch: &Batch) -> Ending {
        Ending { submission, output: batch.output.clone(), printed: OnceLock::new() }
    }

    /// Returns when the output is out, whichever thread prints it.
    pub fn print(&self) -> Result {
        let Some(output) = &self.output else { return Ok(()) };
        let print = || {
            output.print();
            Ok(())
        };
        self.printed.get_or_init(|| catch_panic(print)).clone()
    }
}
