//! The timestamp counter.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

const TIMESTAMP_BITS: u32 = 36;

/// The GPU's timestamp counter. It follows the host's clock, except within a timed batch.
pub struct Clock {
    origin: Instant,
    hz: u32,
    /// The latest time that a batch has reached, in nanoseconds.
    reached: AtomicU64,
}

impl Clock {
    pub fn new(hz: u32) -> Self {
        Self { origin: Instant::now(), hz, reached: AtomicU64::new(0) }
    }

    pub fn nanoseconds(&self) -> u64 {
        // The counter has been running since the machine started, so it is never near zero.
        const UPTIME: Duration = Duration::from_secs(10);
        ((UPTIME + self.origin.elapsed()).as_nanos() as u64).max(self.reached.load(SeqCst))
    }

    /// The next time at which the counter steps, so that intervals from it round alike.
    pub fn next_tick(&self) -> u64 {
        // Every counter's period divides this.
        const NANOSECONDS: u64 = 10_000;
        self.nanoseconds().next_multiple_of(NANOSECONDS)
    }

    /// The counter's value at a time, which from now on is in the past.
    pub fn ticks(&self, nanoseconds: u64) -> u64 {
        self.reached.fetch_max(nanoseconds, SeqCst);
        (u128::from(nanoseconds) * u128::from(self.hz) / 1_000_000_000) as u64
            % (1 << TIMESTAMP_BITS)
    }
}
