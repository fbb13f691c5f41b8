//! How far a command, a batch or a user event has got.

use crate::core::error::{Error, Result, error};
use crate::os;
use opencl_sys::{CL_COMPLETE, CL_QUEUED, CL_SUBMITTED, cl_int};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::sync::{Arc, OnceLock};

pub type Signals = SmallVec<[Arc<Signal>; 4]>;

/// The times that profiling records.
#[derive(Clone, Copy)]
pub enum Moment {
    Queued,
    Submitted,
    Started,
    Ended,
    /// With all that the kernel enqueued.
    Completed,
}

/// Anyone may read a signal. It changes only under the scheduler's lock.
pub struct Signal {
    /// An execution status, or an error.
    status: AtomicI32,
    /// Set before the status, if the driver has failed the command.
    failure: OnceLock<Error>,
    in_batch: AtomicBool,
    is_user: bool,
    times: Option<[AtomicU64; 5]>,
}

impl Signal {
    fn new(status: cl_int) -> Signal {
        Signal {
            status: status.into(),
            failure: OnceLock::new(),
            in_batch: false.into(),
            is_user: false,
            times: None,
        }
    }

    pub fn queued() -> Arc<Signal> {
        Arc::new(Signal::new(CL_QUEUED))
    }

    /// A queued command's, that records its moments.
    pub fn profiled() -> Arc<Signal> {
        let signal = Signal { times: Some(Default::default()), ..Signal::new(CL_QUEUED) };
        signal.stamp(Moment::Queued);
        Arc::new(signal)
    }

    pub fn user() -> Arc<Signal> {
        Arc::new(Signal { is_user: true, ..Signal::new(CL_SUBMITTED) })
    }

    pub(super) fn of_batch() -> Arc<Signal> {
        Arc::new(Signal { in_batch: true.into(), ..Signal::new(CL_SUBMITTED) })
    }

    pub(super) fn is_user(&self) -> bool {
        self.is_user
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Acquire)
    }

    pub fn is_finished(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub fn has_failed(&self) -> bool {
        self.status() < CL_COMPLETE
    }

    pub fn result(&self) -> Result {
        if !self.has_failed() {
            return Ok(());
        }
        let by_application = || error!(self.status(), "the user event was set to an error");
        Err(self.failure.get().cloned().unwrap_or_else(by_application))
    }

    pub(super) fn set_failure(&self, error: &Error) {
        self.failure.get_or_init(|| error.clone());
    }

    /// In nanoseconds of the host's monotonic clock, once a profiled command has completed.
    pub fn time(&self, moment: Moment) -> Option<u64> {
        let times = self.times.as_ref().filter(|_| self.status() == CL_COMPLETE)?;
        // Only a parent is completed later than it ends.
        times[..=moment as usize].iter().map(|time| time.load(Relaxed)).max()
    }

    pub(in crate::core) fn set_status(&self, status: cl_int) {
        self.status.store(status, Release);
    }

    /// The work is in a batch, so whatever is recorded from now on runs after it.
    pub(super) fn is_in_batch(&self) -> bool {
        self.in_batch.load(Relaxed)
    }

    pub(super) fn enter_batch(&self) {
        self.in_batch.store(true, Relaxed);
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.times.is_some()
    }

    /// Keeps the moments in order, whichever clock they came from.
    pub(super) fn set_time(&self, moment: Moment, time: u64) {
        if let Some(times) = &self.times {
            let before = times[(moment as usize).saturating_sub(1)].load(Relaxed);
            times[moment as usize].store(time.max(before), Relaxed);
        }
    }

    pub(super) fn stamp(&self, moment: Moment) {
        if self.is_profiled() {
            self.set_time(moment, os::now());
        }
    }
}
