//! Register allocation: coalesce, spill until the pressure fits, then assign.

mod assign;
mod banks;
mod calls;
mod coalesce;
mod ranges;
mod report;
mod spill;
mod tuples;

pub use calls::{Window, pin_calls};
pub use coalesce::coalesce;
pub use report::Report;

use crate::ir::Function;
use crate::layout::{Layout, Masks};
use crate::machine::{Kind, Program, REGISTER_BYTES};
use ranges::Ranges;
use std::ops::Range;

/// A function with its registers assigned.
pub struct Routine {
    pub function: Function,
    pub layout: Layout,
    pub allocation: Allocation,
    pub masks: Masks,
}

pub struct Allocation {
    /// The program with its spills and fills.
    pub program: Program,
    /// Each virtual register's byte in the register file.
    pub places: Vec<u32>,
    /// With those of the subroutines that it calls.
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

/// Allocates within `registers`, and spills from byte `scratch_start` on. It fails only if the
/// payload or the operands of one instruction do not fit.
pub fn allocate(
    mut program: Program,
    layout: &Layout,
    registers: Range<u32>,
    scratch_start: u32,
) -> Option<Allocation> {
    tuples::tie(&mut program);
    let mut ranges = Ranges::new(&program, layout);
    let mut budget = registers.len() as u32 * REGISTER_BYTES;
    let mut step = 2 * REGISTER_BYTES;
    let peak = ranges.peak_pressure(&program);
    let mut may_copy = peak <= budget;
    if peak > budget {
        budget -= step;
    }
    // Alignment and tuples leave gaps, so an attempt can fail although the pressure fits.
    loop {
        let mut attempt = program.clone();
        let scratch_bytes = match peak > budget {
            true => spill::run(&mut attempt, layout, &ranges, budget, scratch_start),
            false => scratch_start,
        };
        let tuples = tuples::tie(&mut attempt);
        if let Some(places) = assign::run(&attempt, layout, &tuples, registers.clone()) {
            return Some(Allocation { program: attempt, places, scratch_bytes });
        }
        if std::mem::take(&mut may_copy) && tuples::copy_early_sources(&mut program, &ranges) {
            ranges = Ranges::new(&program, layout);
            continue;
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
