//! The context's work on the GPU: one open batch, and those in flight, which finish in order.

use super::budget::{Account, Charge};
use super::clock::{Anchor, nanoseconds_between};
use super::signal::{Moment, Signal};
use crate::core::command::launch::{Dispatch, Output, Workspace};
use crate::core::objects::{Memory, Ref};
use crate::core::program::pace::{Pace, SLICE, Sample, Slice};
use crate::os;
use drm_intel::{Device, Engine, Footprint, Result, Submission, Timestamp};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Past this, launches wait for the GPU, so that batches do not fill memory.
pub const MAX_BATCHES_IN_FLIGHT: usize = 64;

/// The next slice of a launch, for which there is room in the budget.
pub struct Admission(Slice, Charge, Result<Workspace>);

/// What is to be done when a batch has run.
pub struct Batch {
    /// Stands for the launches that have no signal of their own.
    pub signal: Arc<Signal>,
    pub commands: Vec<Arc<Signal>>,
    /// Held so that destructor callbacks come only after the GPU has finished.
    pub memory: Vec<Ref<Memory>>,
    profiled: Vec<(Arc<Signal>, Moment, Timestamp)>,
    timed: Vec<(Arc<Pace>, Sample, [Timestamp; 2])>,
    /// The kernels of the launches that are too small to be timed alone, and how many those are.
    small: (Vec<Arc<Pace>>, u64),
    start: Timestamp,
    /// While no launch follows it.
    end: Option<Timestamp>,
    charge: Charge,
    output: Vec<Output>,
    opened: Instant,
}

impl Batch {
    fn new(start: Timestamp) -> Batch {
        let (commands, memory, profiled, timed, small, end, charge, output) = Default::default();
        let (signal, opened) = (Signal::of_batch(), Instant::now());
        Batch {
            signal,
            commands,
            memory,
            profiled,
            timed,
            small,
            start,
            end,
            charge,
            output,
            opened,
        }
    }
}

struct Flight {
    batch: Batch,
    submission: Arc<Submission>,
    /// The host's clock at submission, and the GPU's if the kernel tells it.
    submitted: (u64, Option<u64>),
}

pub struct Timeline {
    device: Arc<Device>,
    pub engine: Engine,
    account: Account,
    open: Option<Batch>,
    batches_opened: u64,
    flights: VecDeque<Flight>,
    last_end: u64,
}

impl Timeline {
    pub fn new(device: Arc<Device>, engine: Engine) -> Timeline {
        Timeline {
            device,
            engine,
            account: Account::open(),
            open: None,
            batches_opened: 0,
            flights: VecDeque::new(),
            last_end: 0,
        }
    }

    pub fn open_since(&self) -> Option<Instant> {
        self.open.as_ref().map(|batch| batch.opened)
    }

    pub fn in_flight(&self) -> usize {
        self.flights.len()
    }

    pub fn oldest(&self) -> Option<Arc<Submission>> {
        self.flights.front().map(|flight| flight.submission.clone())
    }

    /// The batch that will finish last.
    pub fn newest(&mut self) -> Option<&mut Batch> {
        self.open.as_mut().or(self.flights.back_mut().map(|flight| &mut flight.batch))
    }

    /// The last batch that has `printf` output.
    pub fn last_output(&self) -> Option<Arc<Signal>> {
        let mut batches = self.flights.iter().map(|flight| &flight.batch).chain(&self.open);
        batches.rfind(|batch| !batch.output.is_empty()).map(|batch| batch.signal.clone())
    }

    /// Whether the open batch, if there is one, takes that much more.
    fn has_room(&self, cost: u64, footprint: Footprint) -> bool {
        // Output buffers are large, and one to a batch bounds their number.
        let takes =
            |batch: &Batch| batch.charge.nanoseconds() + cost <= SLICE && batch.output.is_empty();
        self.open.as_ref().is_none_or(takes) && self.engine.has_room(footprint)
    }

    /// Fails while the GPU has enough to do. The caller must then try again, with this launch or
    /// another, until one is admitted or the context is lost.
    pub fn admit(&mut self, dispatch: &Dispatch) -> Option<Admission> {
        let adapter = self.device.adapter();
        // Gen7's one ring has a quarter of the time that any later GPU has.
        let trusted_waves = if adapter.gpu.family.has_private_address_space { 64 } else { 16 };
        let slice = dispatch.pace().next_slice(dispatch.workload(adapter), trusted_waves);
        if self.flights.len() >= MAX_BATCHES_IN_FLIGHT
            && !(self.open.is_some() && self.has_room(slice.cost, dispatch.footprint()))
        {
            return None;
        }
        // The memory that the launch lacks may come free with a batch.
        let workspace = dispatch.reserve(&mut self.engine);
        if workspace.is_err() && self.newest().is_some() {
            return None;
        }
        let charge = self.account.charge(slice.cost);
        if charge.is_none() && self.newest().is_none() {
            self.account.line_up();
        }
        Some(Admission(slice, charge?, workspace))
    }

    /// Adds a launch's next slice, or a bare pair of timestamps, to the open batch, and returns the
    /// batch.
    pub fn record(
        &mut self,
        launch: Option<(&mut Dispatch, Admission)>,
        signal: Option<&Arc<Signal>>,
    ) -> Result<&mut Batch> {
        let (cost, footprint) = launch
            .as_ref()
            .map_or_else(Default::default, |(it, admission)| (admission.0.cost, it.footprint()));
        if !self.has_room(cost, footprint) {
            self.submit()?;
        }
        let engine = &mut self.engine;
        let batch = match &mut self.open {
            Some(batch) => batch,
            none => {
                self.batches_opened += 1;
                none.insert(Batch::new(engine.timestamp()?))
            }
        };

        let profiled = signal.filter(|signal| signal.is_profiled());
        let starts = launch.as_ref().is_none_or(|(dispatch, _)| dispatch.last_slice().is_none());
        if let Some(signal) = profiled.filter(|_| starts) {
            batch.profiled.push((signal.clone(), Moment::Started, engine.timestamp()?));
        }
        if let Some((dispatch, Admission(slice, charge, workspace))) = launch {
            batch.charge.absorb(charge);
            let number = self.batches_opened;
            let unheld = dispatch
                .memory()
                .filter(|memory| memory.held_by_batch.swap(number, Relaxed) != number);
            batch.memory.extend(unheld.cloned());
            let start = slice.is_timed.then(|| engine.timestamp()).transpose()?;
            let threads = dispatch.record(engine, workspace?, slice.threads)?;
            batch.end = slice.is_timed.then(|| engine.timestamp()).transpose()?;
            let pace = dispatch.pace();
            if let Some((start, end)) = start.zip(batch.end) {
                let sample = Sample::new(dispatch.workload(self.device.adapter()), threads);
                batch.timed.push((pace.clone(), sample, [start, end]));
            } else {
                let is_new = pace.small_in_batch.swap(number, Relaxed) != number;
                batch.small.0.extend(is_new.then(|| pace.clone()));
                batch.small.1 += 1;
            }
            if !dispatch.is_recorded() {
                return Ok(batch);
            }
            batch.output.extend(dispatch.output());
        }
        if let Some(signal) = profiled {
            let end = *batch.end.insert(engine.timestamp()?);
            batch.profiled.push((signal.clone(), Moment::Ended, end));
        }
        Ok(batch)
    }

    /// Submits the open batch, if there is one. After a failure it is still open.
    pub fn submit(&mut self) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        if open.end.is_none() {
            // The last launch has left its room for timestamps unused.
            open.end = Some(self.engine.timestamp()?);
        }
        let ticks = (!open.profiled.is_empty()).then(|| self.device.timestamp().ok()).flatten();
        let submitted = (os::now(), ticks);
        let previous = self.flights.back().map(|flight| &*flight.submission);
        let submission = Arc::new(self.engine.submit(previous)?);
        self.flights.extend(self.open.take().map(|batch| Flight { batch, submission, submitted }));
        Ok(())
    }

    pub fn abandon_open(&mut self) -> Option<Batch> {
        self.open.take()
    }

    /// Takes out the batch of `submission`, unless another thread has. If it succeeded, this also
    /// prints its output and sets its times.
    pub fn retire(&mut self, submission: &Arc<Submission>, succeeded: bool) -> Option<Batch> {
        let mut flight =
            self.flights.pop_front_if(|oldest| Arc::ptr_eq(&oldest.submission, submission))?;
        if succeeded {
            flight.batch.output.iter().for_each(Output::print);
            self.set_times(&flight);
            self.note_speeds(&mut flight);
        }
        Some(flight.batch)
    }

    fn note_speeds(&self, Flight { batch, submission, .. }: &mut Flight) {
        let time = |timestamps: [Timestamp; 2]| {
            let ticks = timestamps.map(|at| submission.timestamp(at));
            nanoseconds_between(ticks, self.device.adapter().timestamp_hz)
        };
        let whole = batch.end.map_or(0, |end| time([batch.start, end]));
        let rest = whole.saturating_sub(batch.timed.iter().map(|timed| time(timed.2)).sum());
        let (paces, launches) = &batch.small;
        paces.iter().for_each(|pace| pace.note_mean(rest / launches));
        for (pace, sample, timestamps) in batch.timed.drain(..) {
            pace.note(sample, time(timestamps));
        }
    }

    fn set_times(&mut self, flight: &Flight) {
        let Some((_, _, first)) = flight.batch.profiled.first() else { return };
        let (nanoseconds, ticks) = flight.submitted;
        let first = flight.submission.timestamp(*first);
        let ticks_per_second = self.device.adapter().timestamp_hz;
        let submitted = Anchor { nanoseconds, ticks: ticks.unwrap_or(first), ticks_per_second };
        // The clocks drift, but no batch may seem to start before the last one ended.
        let nanoseconds = submitted.nanoseconds_at(first).max(self.last_end);
        let anchor = Anchor { nanoseconds, ticks: first, ticks_per_second };
        for (signal, moment, timestamp) in &flight.batch.profiled {
            self.last_end = anchor.nanoseconds_at(flight.submission.timestamp(*timestamp));
            signal.set_time(*moment, self.last_end);
        }
    }
}
