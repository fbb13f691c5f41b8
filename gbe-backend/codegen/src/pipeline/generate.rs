//! The phases that depend on the SIMD width: from optimised Gen IR to code.

use super::Compiler;
use crate::analysis::pressure;
use crate::emit::{Emitted, SpillRoom};
use crate::error::Error;
use crate::ir::{Function, Surface};
use crate::layout::structure::{self, Step, Structure};
use crate::layout::{self, Layout, Masks};
use crate::machine::{Habits, Kind, Program, REGISTER_BYTES, reserved};
use crate::regalloc::{self, Allocation, Routine, Window};
use crate::tune::{accumulator, schedule, widen};
use crate::{emit, lower, native, opt, select};
use gen_binary::Code;
use gen_binary::controls::{Controls, Dump};
use gen_device::Family;

/// A width gives way to a narrower one once this share of its instructions would spill or fill.
const TOLERATED_SPILL_SHARE: f64 = 0.03;
/// The share of the registers that a kernel may need at SIMD32, before its loads are overlapped.
const WIDE_DEMAND: f64 = 0.8;
/// How many instructions splitting and spilling seldom make of one.
const LIKELY_GROWTH: usize = 3;
/// Where a thread has less scratch space than this, its private memory can take the spills.
const AMPLE_SCRATCH_BYTES: u32 = 1 << 20;

/// The SIMD widths to try in turn, and whether the controls chose the first.
pub fn widths(
    functions: &[Function],
    family: &Family,
    controls: &Controls,
) -> (&'static [u32], bool) {
    let uses_sub_groups = functions.iter().flat_map(Function::insts).any(|i| i.op.is_about_lanes());
    let can_widen = family.flow.has_goto && !uses_sub_groups && functions.len() == 1;
    let demand = |simd| {
        let peak = functions.iter().map(|function| pressure::estimate(function, simd)).max();
        f64::from(peak.unwrap_or(0)) / f64::from(controls.registers * REGISTER_BYTES)
    };
    match controls.sub_group_size.filter(|_| uses_sub_groups).or(controls.simd) {
        Some(32) if can_widen => (&[32, 16], true),
        Some(8) => (&[8], true),
        Some(_) => (&[16], true),
        None if can_widen && demand(32) <= WIDE_DEMAND => (&[32, 16, 8], false),
        None => (&[16, 8], false),
    }
}

fn choose_masks(
    function: &Function,
    layout: &Layout,
    program: &Program,
    compiler: &Compiler,
    forces_software: bool,
) -> Masks {
    let family = compiler.family;
    if forces_software || !layout.frontiers.resumptions().is_empty() {
        return Masks::Software;
    } else if family.flow.has_goto {
        return Masks::Goto;
    }
    let guess = |&step: &Step| match step {
        Step::Block(block) => program.blocks[block.index()].len() * LIKELY_GROWTH,
        _ => 1,
    };
    let is_near = |found: &Structure| {
        found.longest_reach(found.steps.iter().map(guess)) <= native::branch_reach(family)
    };
    structure::find(function, layout).filter(is_near).map_or(Masks::Software, Masks::Structured)
}
fn private_room(code: &mut Code, bytes: u32) -> Result<SpillRoom, Error> {
    let thread_bytes = code.private_bytes_per_lane.saturating_mul(code.simd);
    let surface = select::binding(code, Surface::Private)?;
    Ok(SpillRoom { surface, thread_bytes, start: thread_bytes - bytes })
}

pub struct Generator<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    simd: u32,
    /// Spilling is no reason to give up.
    must_succeed: bool,
    /// The bytes at the end of a thread's private memory that take its spills, if scratch cannot.
    spill_room: u32,
    /// The functions, by index, whose structured branches turned out not to reach.
    too_long: Vec<usize>,
    code: Code,
    routines: Vec<Routine>,
    /// Those of the subroutines among `routines`.
    windows: Vec<Window>,
}

impl<'c, 'a> Generator<'c, 'a> {
    pub fn new(compiler: &'c mut Compiler<'a>, simd: u32, must_succeed: bool) -> Self {
        let code = Code { simd, ..Code::default() };
        let (too_long, routines, windows) = (Vec::new(), Vec::new(), Vec::new());
        Generator { compiler, simd, must_succeed, spill_room: 0, too_long, code, routines, windows }
    }

    /// Gives no code if this width spills too much, or cannot have the masks that are needed.
    pub fn attempt(mut self, functions: Vec<Function>) -> Result<Option<Code>, Error> {
        let habits = Habits::of(&functions);
        let most_scratch = self.compiler.family.max_scratch_bytes_per_thread;
        let may_need_room = self.must_succeed && most_scratch < AMPLE_SCRATCH_BYTES;
        let may_start_again = may_need_room || !self.compiler.family.flow.has_goto;
        let originals = if may_start_again { functions.clone() } else { Vec::new() };
        for function in functions {
            match self.routine(function, habits)? {
                Some(routine) => self.routines.push(routine),
                None => return Ok(None),
            }
        }
        let Generator {
            compiler,
            simd,
            must_succeed,
            spill_room,
            mut too_long,
            mut code,
            routines,
            ..
        } = self;
        let allocations = || routines.iter().map(|routine| &routine.allocation);
        let needed = allocations().map(|allocation| allocation.scratch_bytes).max().unwrap_or(0);
        if may_need_room && needed > most_scratch.max(spill_room) {
            // The room changes some addresses, and so perhaps a few spills.
            let ample = (needed + needed / 8).next_multiple_of(32 * REGISTER_BYTES);
            let variables = code.private_bytes_per_lane * simd - spill_room;
            // A spill finds its thread's stretch with a word for a factor, and a shift.
            let unit = ((variables + ample).next_power_of_two() >> 15).max(4 * simd);
            let spill_room = (variables + ample).next_multiple_of(unit) - variables;
            return Generator { spill_room, too_long, ..Generator::new(compiler, simd, true) }
                .attempt(originals);
        }
        let limit = spill_room.max(most_scratch).min(compiler.controls.scratch_limit);
        if needed > limit {
            let error = Error::limit("bytes of scratch space for each thread", needed, limit);
            return if must_succeed { Err(error) } else { Ok(None) };
        }

        let insts = || allocations().flat_map(|allocation| allocation.program.insts());
        let count = |is: fn(Kind) -> bool| insts().filter(|inst| is(inst.kind)).count() as u32;
        let peak = |r: &Routine| regalloc::peak_pressure(&r.allocation.program, &r.layout);
        let room = (spill_room > 0).then(|| private_room(&mut code, spill_room)).transpose()?;
        code.scratch_bytes_per_thread = if room.is_some() { 0 } else { needed };
        code.statistics.software_masks = routines.iter().any(|routine| routine.masks.is_software());
        code.statistics.subroutines = routines.len() as u32 - 1;
        code.statistics.spills = count(|kind| matches!(kind, Kind::Spill(_)));
        code.statistics.fills = count(|kind| matches!(kind, Kind::Fill(_)));
        code.statistics.registers =
            1 + routines.iter().map(peak).max().unwrap_or(0).div_ceil(REGISTER_BYTES);
        for routine in &routines {
            (compiler.observer)(Dump::Registers, "allocation", &regalloc::Report(routine));
        }
        let unreached = match emit::run(&routines, habits, room, compiler.family)? {
            Emitted::Code(native) => return compiler.finish(native, code).map(Some),
            Emitted::TooLong(unreached) => unreached,
        };
        too_long.extend(unreached);
        Generator { spill_room, too_long, ..Generator::new(compiler, simd, must_succeed) }
            .attempt(originals)
    }

    fn routine(
        &mut self,
        mut function: Function,
        habits: Habits,
    ) -> Result<Option<Routine>, Error> {
        let (compiler, simd) = (&mut *self.compiler, self.simd);
        let (family, controls) = (compiler.family, compiler.controls);
        let file_bytes = controls.registers.min(reserved::first_register(false)) * REGISTER_BYTES;
        let f = &mut function;
        compiler.pass(f, "width", |f| lower::fix_lane_count(f, family, simd))?;
        let room = self.spill_room / simd;
        compiler.pass(f, "private", |f| lower::interleave_private_memory(f, simd, room));
        compiler.pass(f, "loops", layout::shape_loops);
        compiler.pass(f, "hoist", |f| opt::hoist::run(f, simd, file_bytes * 2 / 3));
        compiler.pass(f, "remake", |f| opt::remake::run(f, simd, file_bytes * 7 / 8));
        compiler.pass(f, "sink", opt::sink::run);
        let layout = compiler.pass(f, "layout", layout::run);

        let mut program = select::run(&function, &layout, family, habits, &mut self.code)?;
        if controls.coalescing {
            regalloc::coalesce(&mut program, &layout);
        }
        let forces_software =
            controls.software_masks || self.too_long.contains(&self.routines.len());
        let masks = choose_masks(&function, &layout, &program, compiler, forces_software);
        if masks.is_software() {
            emit::check_block_count(&function)?;
        }
        if simd > program.simd {
            if !matches!(masks, Masks::Goto) {
                return Ok(None);
            }
            widen::run(&mut program);
        }
        if controls.scheduling {
            schedule::run(&mut program, &layout, file_bytes * 7 / 8);
        }
        if !self.must_succeed && regalloc::peak_pressure(&program, &layout) > file_bytes * 3 / 2 {
            return Ok(None);
        }
        if controls.accumulator && (simd == 8 || family.alu.has_simd16_accumulator) {
            accumulator::run(&mut program, &family.alu);
        }

        let allocation = match function.is_subroutine {
            true => self.allocate_subroutine(&program, &layout),
            false => self.allocate_kernel(program, &layout, masks.is_software()),
        };
        let is_tolerable = |found: &Allocation| {
            let tolerated = if simd == 32 { 0.0 } else { TOLERATED_SPILL_SHARE };
            self.must_succeed || found.spill_share(&layout) <= tolerated
        };
        let allocation = allocation.filter(is_tolerable);
        Ok(allocation.map(|allocation| Routine { function, layout, allocation, masks }))
    }

    /// A function's spills lie above those of all that it calls.
    fn scratch_start(&self, program: &Program) -> u32 {
        let callees = program.callees().map(|index| &self.routines[index].allocation);
        callees.map(|callee| callee.scratch_bytes).max().unwrap_or(0)
    }

    fn allocate_kernel(
        &self,
        mut program: Program,
        layout: &Layout,
        software_masks: bool,
    ) -> Option<Allocation> {
        let reserved = reserved::first_register(software_masks || !self.windows.is_empty());
        let scratch_start = self.scratch_start(&program);
        regalloc::pin_calls(&mut program, None, &self.windows);
        let limits = (self.compiler.controls.registers..reserved).step_by(8).chain([reserved]);
        (limits.into_iter())
            .find_map(|limit| regalloc::allocate(program.clone(), layout, 1..limit, scratch_start))
    }

    /// A subroutine takes as few registers as it can, from the top, so that its callers keep their
    /// values in the rest.
    fn allocate_subroutine(&mut self, program: &Program, layout: &Layout) -> Option<Allocation> {
        let top = reserved::first_register(true);
        let scratch_start = self.scratch_start(program);
        let within = |size: u32| {
            let window = Window::new(program, top - size..top);
            let mut pinned = program.clone();
            regalloc::pin_calls(&mut pinned, Some(&window), &self.windows);
            (pinned, window)
        };
        let least = Window::least_size(program, &self.windows).min(top - 1);
        let most = self.compiler.controls.registers.clamp(least, 128).min(top - 1);
        let peak = regalloc::peak_pressure(&within(top - 1).0, layout).div_ceil(REGISTER_BYTES);
        let snug = (peak + peak / 8 + 2).clamp(least, most);
        let (allocation, window) = [snug, most, top - 1].into_iter().find_map(|size| {
            let (pinned, window) = within(size);
            let found =
                regalloc::allocate(pinned, layout, window.registers.clone(), scratch_start)?;
            (size >= most || found.scratch_bytes == scratch_start).then_some((found, window))
        })?;
        self.windows.push(window);
        Some(allocation)
    }
}
