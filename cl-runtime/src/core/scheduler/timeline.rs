//! The context's work on the GPU: one open batch, and those in flight, which finish in order.

use super::clock::Anchor;
use super::signal::{Moment, Signal};
use crate::core::dispatch::{Dispatch, Output};
use crate::core::memory::Memory;
use crate::core::object::Ref;
use crate::os;
use drm_intel::{Device, Engine, Result, Submission, Timestamp};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// What is to be done when a batch has run.
pub struct Batch {
    /// Stands for the launches that have no signal of their own.
    pub signal: Arc<Signal>,
    pub commands: Vec<Arc<Signal>>,
    /// Held so that destructor callbacks come only after the GPU has finished.
    pub memory: Vec<Ref<Memory>>,
    profiled: Vec<(Arc<Signal>, [Timestamp; 2])>,
    output: Vec<Output>,
    opened: Instant,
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

    /// Adds a launch or a bare pair of timestamps to the open batch, and returns the batch.
    pub fn record(
        &mut self,
        dispatch: Option<&Dispatch>,
        signal: Option<&Arc<Signal>>,
    ) -> Result<&mut Batch> {
        if !dispatch.map_or(self.engine.has_room(0, 0, 0), |dispatch| dispatch.fits(&self.engine))
            || self.open.as_ref().is_some_and(|batch| !batch.output.is_empty())
        {
            // Output buffers are large, and one to a batch bounds their number.
            self.submit()?;
        }
        let batch = self.open.get_or_insert_with(|| {
            self.batches_opened += 1;
            let signal = Signal::user();
            signal.enter_batch();
            let (commands, memory, profiled, output) = Default::default();
            Batch { signal, commands, memory, profiled, output, opened: Instant::now() }
        });
        let profiled = signal.filter(|signal| signal.is_profiled());
        let start = profiled.map(|_| self.engine.timestamp()).transpose()?;
        if let Some(dispatch) = dispatch {
            let number = self.batches_opened;
            let unheld = dispatch
                .memory()
                .filter(|memory| memory.held_by_batch.swap(number, Relaxed) != number);
            batch.memory.extend(unheld.cloned());
            batch.output.extend(dispatch.output());
            dispatch.record(&mut self.engine)?;
        }
        if let Some((signal, start)) = profiled.zip(start) {
            batch.profiled.push((signal.clone(), [start, self.engine.timestamp()?]));
        }
        Ok(batch)
    }

    /// Submits the open batch, if there is one. After a failure it is still open.
    pub fn submit(&mut self) -> Result<()> {
        let Some(open) = &self.open else { return Ok(()) };
        let ticks = (!open.profiled.is_empty()).then(|| self.device.timestamp().ok()).flatten();
        let submitted = (os::now(), ticks);
        let submission = Arc::new(self.engine.submit()?);
        self.flights.extend(self.open.take().map(|batch| Flight { batch, submission, submitted }));
        Ok(())
    }

    pub fn abandon_open(&mut self) -> Option<Batch> {
        self.open.take()
    }

    /// Takes out the batch of `submission`, unless another thread has. If it succeeded, this also
    /// prints its output and sets its times.
    pub fn retire(&mut self, submission: &Arc<Submission>, succeeded: bool) -> Option<Batch> {
        let flight =
            self.flights.pop_front_if(|oldest| Arc::ptr_eq(&oldest.submission, submission))?;
        if succeeded {
            flight.batch.output.iter().for_each(Output::print);
            self.set_times(&flight);
        }
        Some(flight.batch)
    }

    fn set_times(&mut self, flight: &Flight) {
        let Some((_, [first, _])) = flight.batch.profiled.first() else { return };
        let (nanoseconds, ticks) = flight.submitted;
        let first = flight.submission.timestamp(*first);
        let ticks_per_second = self.device.adapter().timestamp_hz;
        let submitted = Anchor { nanoseconds, ticks: ticks.unwrap_or(first), ticks_per_second };
        // The clocks drift, but no batch may seem to start before the last one ended.
        let nanoseconds = submitted.nanoseconds_at(first).max(self.last_end);
        let anchor = Anchor { nanoseconds, ticks: first, ticks_per_second };
        for (signal, timestamps) in &flight.batch.profiled {
            let [start, end] =
                timestamps.map(|at| anchor.nanoseconds_at(flight.submission.timestamp(at)));
            signal.set_time(Moment::Started, start);
            signal.set_time(Moment::Ended, end);
            self.last_end = end;
        }
    }
}
