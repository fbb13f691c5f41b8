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
        self.nanoseconds + nanoseconds_between([self.ticks, ticks], self.ticks_per_second)
    }
}

pub fn nanoseconds_between([start, end]: [u64; 2], ticks_per_second: u32) -> u64 {
    let ticks = end.wrapping_sub(start) % (1 << TIMESTAMP_BITS);
    (u128::from(ticks) * 1_000_000_000 / u128::from(ticks_per_second)) as u64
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
