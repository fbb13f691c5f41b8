//! The timestamp counter.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::base::settings::Settings;

const TIMESTAMP_BITS: u32 = 36;
/// Every counter's period divides this.
const STEP_NANOSECONDS: u64 = 10_000;
/// The counter has been running since the machine started, so it is never near zero.
const UPTIME: Duration = Duration::from_secs(10);

/// The GPU's timestamp counter. It follows the host's clock, except within a timed batch.
pub struct Clock {
    /// `None` in a run that must repeat, where each reading is a step after the last.
    origin: Option<Instant>,
    hz: u32,
    /// The latest time that a batch has reached, in nanoseconds.
    reached: AtomicU64,
}

impl Clock {
    pub fn new(settings: &Settings) -> Self {
        Self {
            origin: (!settings.must_repeat()).then(Instant::now),
            hz: settings.gpu().family.timestamp_hz,
            reached: AtomicU64::new(UPTIME.as_nanos() as u64),
        }
    }

    pub fn nanoseconds(&self) -> u64 {
        let reached = self.reached.load(SeqCst);
        match self.origin {
            Some(origin) => ((UPTIME + origin.elapsed()).as_nanos() as u64).max(reached),
            None => reached + STEP_NANOSECONDS,
        }
    }

    /// The next time at which the counter steps, so that intervals from it round alike.
    pub fn next_tick(&self) -> u64 {
        self.nanoseconds().next_multiple_of(STEP_NANOSECONDS)
    }

    /// The counter's value at a time, which from now on is in the past.
    pub fn ticks(&self, nanoseconds: u64) -> u64 {
        self.reached.fetch_max(nanoseconds, SeqCst);
        (u128::from(nanoseconds) * u128::from(self.hz) / 1_000_000_000) as u64
            % (1 << TIMESTAMP_BITS)
    }
}
