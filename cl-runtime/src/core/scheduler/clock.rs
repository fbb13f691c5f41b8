//! Turns the GPU's timestamps into the host's time.

use drm_intel::TIMESTAMP_BITS;

/// One moment on both clocks. Each batch takes its own, so neither drift nor wrapping adds up.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub nanoseconds: u64,
    pub ticks: u64,
    pub ticks_per_second: u32,
}

impl Anchor {
    pub fn nanoseconds_at(&self, ticks: u64) -> u64 {
        let elapsed = ticks.wrapping_sub(self.ticks) % (1 << TIMESTAMP_BITS);
        let elapsed = u128::from(elapsed) * 1_000_000_000 / u128::from(self.ticks_per_second);
        self.nanoseconds + elapsed as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_runs_on_when_the_counter_wraps() {
        let anchor =
            Anchor { nanoseconds: 5000, ticks: (1 << 36) - 12, ticks_per_second: 12_000_000 };
        assert_eq!(anchor.nanoseconds_at((1 << 36) - 12), 5000);
        assert_eq!(anchor.nanoseconds_at(24), 8000);
        assert_eq!(anchor.nanoseconds_at(7 << 36 | 24), 8000);
    }
}
