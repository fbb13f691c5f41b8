//! How far the optimisations go whose worth shows only in the finished code.

use crate::opt::predicate::USUAL_BUDGET;
use gen_binary::controls::Controls;

#[derive(Clone, Copy)]
pub struct Strategy {
    /// The instructions that a loop may grow to.
    pub unrolled: u32,
    /// What a divergent branch's sides may cost, if both are to run.
    pub predicated: usize,
    /// The share of the registers that a loop's values may take, with those hoisted from it.
    pub hoisted_percent: u32,
}

/// Each is tried in turn, on the best strategy so far.
pub const CHANGES: [fn(Strategy, &Controls) -> Strategy; 5] = [
    |best, _| best,
    |best, _| Strategy { unrolled: 0, ..best },
    |best, controls| Strategy { unrolled: 4 * controls.unroll_threshold, ..best },
    |best, _| Strategy { predicated: 3 * USUAL_BUDGET, ..best },
    |best, _| Strategy { hoisted_percent: 85, ..best },
];

impl Strategy {
    pub fn usual(controls: &Controls) -> Strategy {
        Strategy {
            unrolled: controls.unroll_threshold,
            predicated: USUAL_BUDGET,
            hoisted_percent: 67,
        }
    }
}
