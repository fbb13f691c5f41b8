//! The choice of a SIMD width: which to try, and what ends an attempt at one.

use crate::analysis::pressure;
use crate::emit::SpillRoom;
use crate::error::Error;
use crate::ir::{Function, Surface};
use crate::layout::Masks;
use crate::machine::{Program, REGISTER_BYTES};
use crate::regalloc::{self, Allocation, Routine};
use crate::select;
use gen_binary::Code;
use gen_binary::controls::Controls;
use gen_device::Family;

/// A width gives way to a narrower one once this share of its instructions would spill or fill.
const TOLERATED_SPILL_SHARE: f64 = 0.1;
/// From this share on, it is compared with the narrower one.
const DOUBTFUL_SPILL_SHARE: f64 = 0.015;
/// A loop at SIMD32 that has this share of the registers may have had no room for its invariants.
const DOUBTFUL_DEMAND: f64 = 0.6;
/// The share of the registers that a kernel may need at SIMD32, before its loads are overlapped.
const WIDE_DEMAND: f64 = 0.8;
/// Where a thread has less scratch space than this, its private memory can take the spills.
const AMPLE_SCRATCH_BYTES: u32 = 1 << 20;

/// Why an attempt gives no code.
pub enum Stop {
    Failed(Error),
    /// A narrower width may do. The text says what is wrong with this one.
    TooWide(&'static str),
    /// The same width will do, in this way.
    Again(Attempt),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spills {
    /// Too many are a reason to try a narrower width.
    Few,
    Any,
}

/// Which of the narrower widths are tried once one has given code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    InDoubt,
    All,
}

#[derive(Clone)]
pub struct Attempt {
    pub simd: u32,
    spills: Spills,
    /// The bytes at the end of a thread's private memory that take its spills, if scratch cannot.
    pub spill_room: u32,
    /// The functions, by index, whose structured branches turned out not to reach.
    pub too_long: Vec<usize>,
}

/// One attempt for each width that is worth trying, the widest first.
pub fn plan(functions: &[Function], family: &Family, controls: &Controls) -> Vec<Attempt> {
    use Spills::{Any, Few};
    let uses_sub_groups = functions.iter().flat_map(Function::insts).any(|i| i.op.is_about_lanes());
    let may_choose_32 =
        family.flow.has_goto && matches!(functions, [kernel] if !kernel.expects_16_lanes);
    let demand = |simd| {
        let peak = functions.iter().map(|function| pressure::estimate(function, simd)).max();
        f64::from(peak.unwrap_or(0)) / f64::from(controls.registers * REGISTER_BYTES)
    };
    let widths: &[_] = match controls.sub_group_size.filter(|_| uses_sub_groups).or(controls.simd) {
        Some(32) if family.flow.has_goto => &[(32, Any)],
        Some(8) => &[(8, Any)],
        Some(_) => &[(16, Any)],
        None if may_choose_32 && demand(32) <= WIDE_DEMAND => &[(32, Few), (16, Few), (8, Any)],
        None => &[(16, Few), (8, Any)],
    };
    let items = functions.last().and_then(|kernel| kernel.geometry.items_per_group()).unwrap_or(0);
    let outgrows_8 = widths.len() > 1 && items > 8 * family.min_threads_per_group;
    let widths = if outgrows_8 { &[(16, Any)] } else { widths };
    let attempt = |&(simd, spills)| Attempt { simd, spills, spill_room: 0, too_long: Vec::new() };
    widths.iter().map(attempt).collect()
}

/// The most lanes that [`plan`] may give a kernel that has subroutines.
pub fn widest_with_calls(family: &Family, controls: &Controls) -> u32 {
    let is_asked = [controls.simd, controls.sub_group_size].contains(&Some(32));
    if is_asked && family.flow.has_goto { 32 } else { 16 }
}

impl Attempt {
    /// Whether a narrower width may well give quicker code than this.
    pub fn is_in_doubt(&self, routine: &Routine, file_bytes: u32) -> bool {
        let Routine { function, layout, allocation, .. } = routine;
        let is_crowded = || {
            layout.loop_depths.iter().any(|&depth| depth > 0)
                && f64::from(pressure::estimate(function, self.simd))
                    > DOUBTFUL_DEMAND * f64::from(file_bytes)
        };
        let wastes_lanes = function.geometry.group_size.is_some_and(|[x, ..]| x % self.simd != 0);
        self.spills == Spills::Few
            && (allocation.spill_share() > DOUBTFUL_SPILL_SHARE
                || self.simd == 32 && (wastes_lanes || is_crowded()))
    }

    pub fn check_masks(&self, masks: &Masks) -> Result<(), Stop> {
        if self.spills == Spills::Few && self.simd == 32 && masks.is_software() {
            return Err(Stop::TooWide("it needs software masks"));
        }
        Ok(())
    }

    /// Spares the allocator a program that is sure to spill too much.
    pub fn check_pressure(&self, program: &Program, file_bytes: u32) -> Result<(), Stop> {
        if self.spills == Spills::Few && regalloc::peak_pressure(program) > file_bytes * 3 / 2 {
            return Err(Stop::TooWide("its values far exceed the registers"));
        }
        Ok(())
    }

    pub fn check_spills(&self, allocation: &Allocation) -> Result<(), Stop> {
        let tolerated = if self.simd == 32 { 0.0 } else { TOLERATED_SPILL_SHARE };
        if self.spills == Spills::Few && allocation.spill_share() > tolerated {
            return Err(Stop::TooWide("it spills too much"));
        }
        Ok(())
    }

    /// Finds `needed` bytes for each thread's spills: in scratch space, or else in the room that it
    /// gives.
    pub fn place_spills(
        &self,
        needed: u32,
        family: &Family,
        controls: &Controls,
        code: &mut Code,
    ) -> Result<Option<SpillRoom>, Stop> {
        let most_scratch = family.max_scratch_bytes_per_thread;
        let available = most_scratch.max(self.spill_room);
        let thread_bytes = code.private_bytes_per_lane.saturating_mul(self.simd);
        if self.spills == Spills::Any && most_scratch < AMPLE_SCRATCH_BYTES && needed > available {
            let spill_room = self.room_for(needed, thread_bytes - self.spill_room);
            return Err(Stop::Again(Attempt { spill_room, ..self.clone() }));
        }
        let limit = available.min(controls.scratch_limit);
        if needed > limit {
            let what = "bytes of scratch space for each thread";
            return Err(match self.spills {
                Spills::Any => Error::limit(what, needed, limit).into(),
                Spills::Few => Stop::TooWide("its spills exceed the scratch space"),
            });
        }
        if self.spill_room == 0 {
            code.scratch_bytes_per_thread = needed;
            return Ok(None);
        }
        let surface = select::binding(code, Surface::Private)?;
        Ok(Some(SpillRoom { surface, thread_bytes, start: thread_bytes - self.spill_room }))
    }

    /// The room to leave after a thread's `variables`, for about `needed` bytes of spills.
    fn room_for(&self, needed: u32, variables: u32) -> u32 {
        // The room changes some addresses, and so perhaps a few spills.
        let ample = (needed + needed / 8).next_multiple_of(32 * REGISTER_BYTES);
        // A spill finds its thread's stretch with a word for a factor, and a shift.
        let unit = ((variables + ample).next_power_of_two() >> 15).max(4 * self.simd);
        (variables + ample).next_multiple_of(unit) - variables
    }

    /// The same, with software masks for these functions too.
    pub fn with_software_masks_for(&self, functions: Vec<usize>) -> Attempt {
        Attempt { too_long: [self.too_long.clone(), functions].concat(), ..self.clone() }
    }
}
