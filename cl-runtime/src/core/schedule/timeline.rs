//! The context's work on the GPU: one open batch, and those in flight, which finish in order.

use super::batch::{Batch, Ending, Timed};
use super::budget::{Account, Charge};
use super::clock::Anchor;
use super::progress::{Progress, Workspace};
use super::signal::Signal;
use crate::core::program::pace::{SLICE, Sample, Slice};
use crate::os;
use drm_intel::{Device, Engine, Footprint, Result, SyncFile};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

/// Past this, launches wait for the GPU, so that batches do not fill memory.
pub const MAX_BATCHES_IN_FLIGHT: usize = 64;

/// The next slice of a launch, for which there is room in the budget.
pub struct Admission {
    slice: Slice,
    charge: Charge,
    workspace: Result<Workspace>,
}

struct Flight {
    batch: Batch,
    ending: Arc<Ending>,
    /// The host's clock at submission.
    submitted_at: u64,
    /// The GPU's clock then, if the kernel tells it.
    submitted_ticks: Option<u64>,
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

    pub fn oldest(&self) -> Option<Arc<Ending>> {
        self.flights.front().map(|flight| flight.ending.clone())
    }

    /// The batch that will finish last.
    pub fn newest(&mut self) -> Option<&mut Batch> {
        self.open.as_mut().or(self.flights.back_mut().map(|flight| &mut flight.batch))
    }

    /// The last batch that has `printf` output.
    pub fn last_output(&self) -> Option<Arc<Signal>> {
        let mut batches = self.flights.iter().map(|flight| &flight.batch).chain(&self.open);
        batches.rfind(|batch| batch.output.is_some()).map(|batch| batch.signal.clone())
    }

    /// Whether the open batch, if there is one, takes that much more.
    fn has_room(&self, cost: u64, footprint: Footprint) -> bool {
        let takes =
            |batch: &Batch| batch.charge.nanoseconds() + cost <= SLICE && batch.output.is_none();
        self.open.as_ref().is_none_or(takes) && self.engine.has_room(footprint)
    }

    /// Fails while the GPU has enough to do. The caller must then try again, with this launch or
    /// another, until one is admitted or the context is lost.
    pub fn admit(&mut self, progress: &Progress) -> Option<Admission> {
        let adapter = self.device.adapter();
        // Gen7's one ring has a quarter of the time that any later GPU has.
        let trusted_waves = if adapter.gpu.family.has_private_address_space { 64 } else { 16 };
        let slice = progress.launch.pace().next_slice(progress.workload(), trusted_waves);
        if self.flights.len() >= MAX_BATCHES_IN_FLIGHT
            && !(self.open.is_some() && self.has_room(slice.cost, progress.launch.footprint))
        {
            return None;
        }
        // The memory that the launch lacks may come free with a batch.
        let workspace = progress.reserve(&mut self.engine);
        if workspace.is_err() && self.newest().is_some() {
            return None;
        }
        let charge = self.account.charge(slice.cost);
        if charge.is_none() && self.newest().is_none() {
            self.account.line_up();
        }
        Some(Admission { slice, charge: charge?, workspace })
    }

    /// Has `fill` add to the open batch, or to a new one if that lacks the room.
    fn extend(
        &mut self,
        cost: u64,
        footprint: Footprint,
        fill: impl FnOnce(&mut Batch, &mut Engine) -> Result<()>,
    ) -> Result<Arc<Signal>> {
        if !self.has_room(cost, footprint) {
            self.submit()?;
        }
        let batch = match &mut self.open {
            Some(batch) => batch,
            none => {
                self.batches_opened += 1;
                none.insert(Batch::new(self.batches_opened, self.engine.timestamp()?))
            }
        };
        fill(batch, &mut self.engine)?;
        Ok(batch.signal.clone())
    }

    /// Gives a profiled command with no work its times. Returns the batch's signal.
    pub fn record_marker(&mut self, signal: &Arc<Signal>) -> Result<Arc<Signal>> {
        self.extend(0, Footprint::default(), |batch, engine| {
            batch.begin_command(engine, signal)?;
            batch.end_command(engine, signal)
        })
    }

    /// Keeps all later work from starting until the files are signalled. Earlier work goes ahead.
    pub fn record_waits(&mut self, files: &[Arc<SyncFile>]) -> Result<()> {
        for file in files {
            self.submit()?;
            self.extend(0, Footprint::default(), |_, engine| {
                engine.wait_for(file.clone());
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Submits all the work so far, and gives a file that is signalled at its end.
    pub fn submit_with_sync_file(&mut self) -> Result<Option<SyncFile>> {
        self.extend(0, Footprint::default(), |_, engine| {
            engine.ask_for_sync_file();
            Ok(())
        })?;
        self.submit()?;
        Ok(self.engine.take_sync_file())
    }

    /// Adds a launch's next slice to the open batch. Returns the batch's signal.
    pub fn record_slice(
        &mut self,
        progress: &mut Progress,
        Admission { slice, charge, workspace }: Admission,
        signal: Option<&Arc<Signal>>,
    ) -> Result<Arc<Signal>> {
        self.extend(slice.cost, progress.launch.footprint, |batch, engine| {
            if let Some(signal) = signal.filter(|_| !progress.has_started()) {
                batch.begin_command(engine, signal)?;
            }
            batch.charge.absorb(charge);
            progress.launch.storage().for_each(|storage| batch.hold(storage));
            let start = slice.is_timed.then(|| engine.timestamp()).transpose()?;
            let threads = progress.record(engine, workspace?, slice.threads)?;
            batch.end = slice.is_timed.then(|| engine.timestamp()).transpose()?;
            let pace = progress.launch.pace();
            if let Some((start, end)) = start.zip(batch.end) {
                let sample = Sample::new(progress.workload(), threads);
                batch.timed.push(Timed { pace: pace.clone(), sample, timestamps: [start, end] });
            } else {
                batch.add_small_launch(pace);
            }
            if !progress.is_recorded() {
                return Ok(());
            }
            batch.output = progress.output().map(Arc::new);
            signal.map_or(Ok(()), |signal| batch.end_command(engine, signal))
        })
    }

    /// Submits the open batch, if there is one. After a failure it is still open.
    pub fn submit(&mut self) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        if open.end.is_none() {
            // The last launch has left its room for timestamps unused.
            open.end = Some(self.engine.timestamp()?);
        }
        let submitted_ticks =
            (!open.profiled.is_empty()).then(|| self.device.timestamp().ok()).flatten();
        let submitted_at = os::now();
        let previous = self.flights.back().map(|flight| &flight.ending.submission);
        let ending = Arc::new(Ending::new(self.engine.submit(previous)?, open));
        let flight = |batch| Flight { batch, ending, submitted_at, submitted_ticks };
        self.flights.extend(self.open.take().map(flight));
        Ok(())
    }

    pub fn abandon_open(&mut self) -> Option<Batch> {
        self.open.take()
    }

    /// Takes out a batch that has failed, unless another thread has.
    pub fn abandon(&mut self, ending: &Arc<Ending>) -> Option<Batch> {
        self.take_oldest(ending).map(|flight| flight.batch)
    }

    /// Takes out a batch that has run, unless another thread has, and reads its timestamps.
    pub fn retire(&mut self, ending: &Arc<Ending>) -> Option<Batch> {
        let mut flight = self.take_oldest(ending)?;
        self.set_times(&flight);
        flight.batch.note_speeds(&ending.submission, self.device.adapter().timestamp_hz);
        Some(flight.batch)
    }

    fn take_oldest(&mut self, ending: &Arc<Ending>) -> Option<Flight> {
        self.flights.pop_front_if(|oldest| Arc::ptr_eq(&oldest.ending, ending))
    }

    fn set_times(&mut self, flight: &Flight) {
        let Some((_, _, first)) = flight.batch.profiled.first() else { return };
        let first = flight.ending.submission.timestamp(*first);
        let ticks_per_second = self.device.adapter().timestamp_hz;
        let submitted = Anchor {
            nanoseconds: flight.submitted_at,
            ticks: flight.submitted_ticks.unwrap_or(first),
            ticks_per_second,
        };
        // The clocks drift, but no batch may seem to start before the last one ended.
        let nanoseconds = submitted.nanoseconds_at(first).max(self.last_end);
        let anchor = Anchor { nanoseconds, ticks: first, ticks_per_second };
        for (signal, moment, timestamp) in &flight.batch.profiled {
            self.last_end = anchor.nanoseconds_at(flight.ending.submission.timestamp(*timestamp));
            signal.set_time(*moment, self.last_end);
        }
    }
}
