//! The passes in order, from imported Gen IR to bytes.

use super::attempt::{self, Attempt, Search, Stop};
use super::compiler::Compiler;
use super::form::{Allocated, LaidOut, Masked};
use super::passes::{Context, IrPass, IrPass::*, MachinePass::*};
use super::{cost, masks, template};
use crate::analysis::teamwork;
use crate::emit::{self, Emitted};
use crate::error::Error;
use crate::ir::Function;
use crate::layout::{self, Masks};
use crate::machine::{Habits, Kind, Program, REGISTER_BYTES};
use crate::regalloc::{self, Allocation, Routine, Window};
use crate::{lower, native, select};
use gen_binary::Code;
use gen_binary::controls::Dump;
use gen_isa::Compaction;

/// A kernel, as one attempt puts it together.
struct Kernel {
    habits: Habits,
    code: Code,
    routines: Vec<Routine>,
    /// Those of the subroutines among `routines`.
    windows: Vec<Window>,
}

/// Code for a kernel, which may have others to compete with.
pub struct Candidate {
    pub code: Code,
    /// Its estimated time, or 0 if it has no rival.
    cost: f64,
    is_in_doubt: bool,
}

impl Candidate {
    /// The estimates are rough, so the earlier and more usual choice keeps a tie.
    pub fn beats(&self, earlier: &Candidate) -> bool {
        self.cost < 0.97 * earlier.cost
    }
}

/// The optimisations that depend on neither the GPU's instructions nor the SIMD width. A template
/// is what the first ones leave.
const EARLY: &[IrPass] = &[Branches, Simplify, Narrow, Divisions];
const LATE: &[IrPass] = &[FirstLane, Address, Neighbours, Merge, Dots, Branches, Predicate];

impl Compiler<'_> {
    pub fn compile(&mut self, imported: Vec<Function>) -> Result<Code, Error> {
        let name = imported.last().map(|kernel| kernel.name.as_str());
        let _span = tracing::debug_span!("kernel", name).entered();
        let variables = lower::Variables::of(&imported);
        let has_template = imported.len() == 1 && variables.large_bytes == 0;
        let mut template = None;
        let mut functions = Vec::new();
        for mut function in imported {
            let context = &Context { callees: &functions, variables, ..self.context() };
            function.verify().map_err(|error| Error::Internal(error.to_string()))?;
            self.run(&[LargeVariables, Doubles, Import, Stateless], &mut function, context)?;
            self.run(EARLY, &mut function, context)?;
            template = has_template.then(|| template::make(&function)).flatten();
            self.prepare_late(&mut function, context)?;
            functions.push(function);
        }
        lower::share_private_memory(&mut functions);
        let context =
            Context { prefers_squares: teamwork::prefers_squares(&functions), ..self.context() };
        let Candidate { code, .. } = self.try_widths(&functions, &context, Search::InDoubt)?;
        Ok(Code { large_private_bytes: variables.large_bytes, template, ..code })
    }

    pub fn optimize(&mut self, function: &mut Function) {
        let passes = [EARLY, LATE].concat();
        self.run(&passes, function, &self.context()).expect("only lowering can fail");
    }

    /// The rest of what all widths share.
    pub(super) fn prepare_late(
        &mut self,
        function: &mut Function,
        context: &Context,
    ) -> Result<(), Error> {
        self.run(LATE, function, context)?;
        self.run(&[Overflow, Lower, Branches, Narrow], function, context)?;
        function.note_inputs();
        select::check_inputs(function)
    }

    /// One function at one width.
    fn generate(
        &mut self,
        mut function: Function,
        attempt: &Attempt,
        context: &Context,
        kernel: &mut Kernel,
    ) -> Result<Routine, Stop> {
        let Attempt { simd, spill_room, .. } = *attempt;
        let context = &Context { simd, spill_room, ..*context };
        self.run(&[Width, RowIds, Private, Words], &mut function, context)?;
        self.run(&[Loops, Joins, Hoist, Remake, Sink], &mut function, context)?;
        let laid_out = self.lay_out(function)?;
        let mut program = self.select(&laid_out, kernel.habits, &mut kernel.code)?;
        self.run(&[Coalesce], &mut program, context)?;
        let masks = self.choose_masks(&laid_out, &program, attempt, kernel.routines.len())?;
        self.run(&[Widen, Schedule], &mut program, context)?;
        attempt.check_pressure(&program, context.file_bytes())?;
        self.run(&[Accumulator], &mut program, context)?;
        let mut allocation = self.allocate(&program, &masks, &kernel.windows)?;
        attempt.check_spills(&allocation)?;
        if self.controls.scheduling && allocation.spill_share() > 0.0 {
            allocation = self.reschedule(allocation, &program, &kernel.windows)?;
        }
        let LaidOut { function, layout } = laid_out;
        Ok(Routine { function, layout, allocation, masks })
    }

    /// All the functions together.
    fn finish(&mut self, kernel: Kernel, attempt: &Attempt) -> Result<Code, Stop> {
        let Kernel { habits, mut code, routines, .. } = kernel;
        let Compiler { family, controls, .. } = *self;
        let scratch_bytes = routines.iter().map(|r| r.allocation.scratch_bytes).max().unwrap_or(0);
        let room = attempt.place_spills(scratch_bytes, family, controls, &mut code)?;
        self.report(&routines, &mut code);
        let mut native =
            self.pass("emit", || match emit::run(&routines, habits, room, family)? {
                Emitted::Code(native) => Ok(native),
                Emitted::TooLong(which) => Err(Stop::Again(attempt.with_software_masks_for(which))),
            })?;
        self.run(native::PASSES, &mut native, &self.context())?;
        let compaction = if controls.compaction { Compaction::On } else { Compaction::Off };
        native::encode(native, family, compaction, &mut code)?;
        Ok(code)
    }

    pub(super) fn try_widths(
        &mut self,
        functions: &[Function],
        context: &Context,
        search: Search,
    ) -> Result<Candidate, Error> {
        let mut pending = attempt::plan(functions, self.family, self.controls);
        pending.reverse();
        let mut best: Option<Candidate> = None;
        while let Some(attempt) = pending.pop() {
            let _span = tracing::debug_span!("attempt", attempt.simd).entered();
            let comparing = if best.is_some() { Search::All } else { search };
            match self.attempt(functions, &attempt, context, comparing) {
                Ok(found) if best.as_ref().is_some_and(|best| !found.beats(best)) => {
                    tracing::debug!(found.cost, "no quicker than the wider code");
                    break;
                }
                Ok(found) if search == Search::All || found.is_in_doubt => {
                    tracing::debug!(found.cost, "a narrower width may be quicker");
                    best = Some(found);
                }
                Ok(found) => return Ok(found),
                Err(Stop::Failed(_)) if best.is_some() => break,
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::TooWide(reason)) => tracing::debug!("too wide: {reason}"),
                Err(Stop::Again(next)) => {
                    tracing::debug!(next.spill_room, ?next.too_long, "starting again");
                    pending.push(next);
                }
            }
        }
        best.ok_or_else(|| Error::Internal("an instruction does not fit the registers".into()))
    }

    fn attempt(
        &mut self,
        functions: &[Function],
        attempt: &Attempt,
        context: &Context,
        search: Search,
    ) -> Result<Candidate, Stop> {
        let mut kernel = Kernel {
            habits: Habits::of(functions),
            code: Code {
                simd: attempt.simd,
                prefers_squares: context.prefers_squares,
                ..Code::default()
            },
            routines: Vec::new(),
            windows: Vec::new(),
        };
        for function in functions {
            let routine = self.generate(function.clone(), attempt, context, &mut kernel)?;
            kernel.windows.extend(routine.allocation.window.clone());
            kernel.routines.push(routine);
        }
        let routines = &kernel.routines;
        let is_in_doubt = routines.iter().any(|it| attempt.is_in_doubt(it, context.file_bytes()));
        let has_rival = is_in_doubt || search == Search::All;
        let cost = if has_rival { cost::estimate(routines, attempt.simd) } else { 0.0 };
        Ok(Candidate { code: self.finish(kernel, attempt)?, cost, is_in_doubt })
    }

    pub(super) fn lay_out(&mut self, mut function: Function) -> Result<LaidOut, Error> {
        self.pass("layout", || Ok(LaidOut { layout: layout::run(&mut function), function }))
    }

    pub(super) fn select(
        &mut self,
        LaidOut { function, layout }: &LaidOut,
        habits: Habits,
        code: &mut Code,
    ) -> Result<Program, Error> {
        let family = self.family;
        self.pass("select", || select::run(function, layout, family, habits, code))
    }

    /// For the function with this `index`.
    fn choose_masks(
        &mut self,
        laid_out: &LaidOut,
        program: &Program,
        attempt: &Attempt,
        index: usize,
    ) -> Result<Masks, Stop> {
        let Compiler { family, controls, .. } = *self;
        let Masked { masks, .. } = self.pass::<_, Error>("masks", || {
            let is_free = !controls.software_masks && !attempt.too_long.contains(&index);
            let hardware = is_free.then(|| masks::in_hardware(laid_out, program, family)).flatten();
            if hardware.is_none() {
                emit::check_block_count(&laid_out.function)?;
            }
            Ok(Masked {
                masks: hardware.unwrap_or(Masks::Software),
                block_count: program.blocks.len(),
            })
        })?;
        attempt.check_masks(&masks)?;
        Ok(masks)
    }

    pub(super) fn allocate(
        &mut self,
        program: &Program,
        masks: &Masks,
        windows: &[Window],
    ) -> Result<Allocation, Stop> {
        let registers = self.controls.registers;
        let allocated = self.pass("allocate", || {
            let found = regalloc::allocate(program, masks, windows, registers);
            let allocation =
                found.ok_or(Stop::TooWide("an instruction does not fit the registers"));
            allocation.map(|allocation| Allocated { allocation, before: program, windows })
        });
        Ok(allocated?.allocation)
    }

    fn reschedule(
        &mut self,
        mut allocation: Allocation,
        before: &Program,
        windows: &[Window],
    ) -> Result<Allocation, Error> {
        let rescheduled = self.pass("reschedule", || {
            regalloc::reschedule(&mut allocation);
            Ok(Allocated { allocation, before, windows })
        });
        rescheduled.map(|it| it.allocation)
    }

    /// Fills in the statistics of the allocation, and shows it.
    fn report(&mut self, routines: &[Routine], code: &mut Code) {
        let programs = || routines.iter().map(|routine| &routine.allocation.program);
        let insts = || programs().flat_map(Program::insts);
        let count = |is: fn(Kind) -> bool| insts().filter(|inst| is(inst.kind)).count() as u32;
        let peak = programs().map(regalloc::peak_pressure).max().unwrap_or(0);
        let statistics = &mut code.statistics;
        statistics.software_masks = routines.iter().any(|routine| routine.masks.is_software());
        statistics.subroutines = routines.len() as u32 - 1;
        statistics.spills = count(|kind| matches!(kind, Kind::Spill(_)));
        statistics.fills = count(|kind| matches!(kind, Kind::Fill(_)));
        statistics.registers = 1 + peak.div_ceil(REGISTER_BYTES);
        tracing::debug!(statistics.registers, statistics.spills, statistics.fills, "allocated");
        for routine in routines {
            (self.observer)(Dump::Registers, "allocate", &regalloc::Report(&routine.allocation));
        }
    }
}
