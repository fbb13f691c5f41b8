//! Tries sets of registers and budgets of pressure in turn, until every value has a place.

use super::allocation::Allocation;
use super::calls::{Window, pin_calls};
use super::ranges::{Ranges, peak_pressure};
use super::{assign, spill, tuples};
use crate::layout::Masks;
use crate::machine::reserved::{HEADER_REGISTER, block_register};
use crate::machine::{Program, REGISTER_BYTES};
use std::ops::Range;

/// How many more registers a kernel gets at a time, if it cannot do with those it was given.
const GROWTH_REGISTERS: usize = 8;

/// Takes more than `registers` only where the payload or the operands of one instruction need
/// them, and gives nothing if even the whole file is too small. `windows` are those of the
/// subroutines so far.
pub fn allocate(
    program: &Program,
    masks: &Masks,
    windows: &[Window],
    registers: u32,
) -> Option<Allocation> {
    if program.is_subroutine {
        return allocate_subroutine(program, windows, registers);
    }
    // Any subroutine may have software masks.
    let has_block_numbers = masks.is_software() || !windows.is_empty();
    let reserved =
        if has_block_numbers { below_block_numbers(program) } else { HEADER_REGISTER as u32 };
    (registers..reserved).step_by(GROWTH_REGISTERS).chain([reserved]).find_map(|limit| {
        let mut pinned = program.clone();
        pin_calls(&mut pinned, None, windows);
        fit(pinned, 1..limit, scratch_start(program, windows))
    })
}

/// A subroutine takes as few registers as it can, from the top, so that its callers keep their
/// values in the rest.
fn allocate_subroutine(
    program: &Program,
    windows: &[Window],
    registers: u32,
) -> Option<Allocation> {
    let top = below_block_numbers(program);
    let all = top - 1;
    let scratch_start = scratch_start(program, windows);
    let within = |size: u32| {
        let window = Window::new(program, top - size..top);
        let mut pinned = program.clone();
        pin_calls(&mut pinned, Some(&window), windows);
        (pinned, window)
    };
    let least = Window::least_size(program, windows).min(all);
    let most = registers.clamp(least, all);
    let peak = peak_pressure(&within(all).0).div_ceil(REGISTER_BYTES);
    let snug = (peak + peak / 8 + 2).clamp(least, most);
    [snug, most, all].into_iter().find_map(|size| {
        let (pinned, mut window) = within(size);
        let found = fit(pinned, window.registers.clone(), scratch_start)?;
        window.scratch_bytes = found.scratch_bytes;
        let spills = found.scratch_bytes > scratch_start;
        (size >= most || !spills).then_some(Allocation { window: Some(window), ..found })
    })
}

/// The end of the registers that software masks leave.
fn below_block_numbers(program: &Program) -> u32 {
    block_register(program.halves - 1) as u32
}

/// A function's spills lie above those of all that it calls.
fn scratch_start(program: &Program, windows: &[Window]) -> u32 {
    program.callees().map(|callee| windows[callee].scratch_bytes).max().unwrap_or(0)
}

/// Allocates within `registers`, and spills from byte `scratch_start` on. It fails only if the
/// payload or the operands of one instruction do not fit.
fn fit(mut program: Program, registers: Range<u32>, scratch_start: u32) -> Option<Allocation> {
    tuples::tie(&mut program);
    let mut ranges = Ranges::new(&program);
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
            true => spill::run(&mut attempt, &ranges, budget, scratch_start),
            false => scratch_start,
        };
        let tuples = tuples::tie(&mut attempt);
        if let Some(places) = assign::run(&attempt, &tuples, registers.clone()) {
            return Some(Allocation { program: attempt, places, scratch_bytes, window: None });
        }
        tracing::trace!(peak, budget, "a value found no room");
        if std::mem::take(&mut may_copy) && tuples::copy_early_sources(&mut program, &ranges) {
            ranges = Ranges::new(&program);
            continue;
        }
        if budget == 0 {
            return None;
        }
        budget = budget.min(peak).saturating_sub(step);
        step += step / 2;
    }
}
