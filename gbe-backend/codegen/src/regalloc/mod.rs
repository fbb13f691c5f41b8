//! Register allocation: coalesce, spill until the pressure fits, then assign.

mod assign;
mod coalesce;
mod ranges;
mod spill;
mod tuples;

pub use coalesce::coalesce;

use crate::layout::Layout;
use crate::machine::{Kind, Program, REGISTER_BYTES};
use ranges::Ranges;

pub struct Allocation {
    /// The program with its spills and fills.
    pub program: Program,
    /// Each virtual register's byte in the register file.
    pub places: Vec<u32>,
    pub scratch_bytes: u32,
}

/// How often a block is taken to run.
fn weight(layout: &Layout, block: usize) -> u64 {
    8u64.pow(layout.loop_depths[block].min(6))
}

/// The most bytes that are live at once.
pub fn peak_pressure(program: &Program, layout: &Layout) -> u32 {
    Ranges::new(program, layout).peak_pressure(program)
}

/// Allocates from r1 up to, but not including, register `limit`. It fails only if the payload or
/// the operands of one instruction do not fit.
pub fn allocate(mut program: Program, layout: &Layout, limit: u32) -> Option<Allocation> {
    tuples::tie(&mut program);
    let ranges = Ranges::new(&program, layout);
    let mut budget = (limit - 1) * REGISTER_BYTES;
    let mut step = 2 * REGISTER_BYTES;
    let peak = ranges.peak_pressure(&program);
    if peak > budget {
        budget -= step;
    }
    // Alignment and tuples leave gaps, so an attempt can fail although the pressure fits.
    loop {
        let mut attempt = program.clone();
        let scratch_bytes =
            if peak > budget { spill::run(&mut attempt, layout, &ranges, budget) } else { 0 };
        let tuples = tuples::tie(&mut attempt);
        if let Some(places) = assign::run(&attempt, layout, &tuples, limit) {
            return Some(Allocation { program: attempt, places, scratch_bytes });
        }
        if budget == 0 {
            return None;
        }
        budget = budget.min(peak).saturating_sub(step);
        step += step / 2;
    }
}

impl Allocation {
    /// The share of the executed instructions that spill or fill, by loop depth.
    pub fn spill_share(&self, layout: &Layout) -> f64 {
        let (mut spills, mut all) = (0, 1);
        for (index, block) in self.program.blocks.iter().enumerate() {
            let count = block.iter().filter(|i| matches!(i.kind, Kind::Spill(_) | Kind::Fill(_)));
            spills += count.count() as u64 * weight(layout, index);
            all += block.len() as u64 * weight(layout, index);
        }
        spills as f64 / all as f64
    }
}
