//! The passes that change Gen IR or machine code in place: when each runs, and with what budget.

use super::attempt;
use super::form::Form;
use super::strategy::Strategy;
use crate::error::Error;
use crate::ir::{Alu, Function, Op};
use crate::machine::reserved::HEADER_REGISTER;
use crate::machine::{Program, REGISTER_BYTES};
use crate::{layout, lower, native, opt, regalloc, tune};
use gen_binary::controls::Controls;
use gen_device::Family;
use gen_isa::named_enum;

/// What a pass knows beside the code. What is not settled yet is zero or empty.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub family: &'a Family,
    pub controls: &'a Controls,
    /// The subroutines that have been optimised.
    pub callees: &'a [Function],
    pub variables: lower::Variables,
    pub strategy: Strategy,
    /// A thread's lanes may be dealt in squares.
    pub prefers_squares: bool,
    pub simd: u32,
    /// The bytes of each thread's private memory that take its spills.
    pub spill_room: u32,
}

impl<'a> Context<'a> {
    pub fn new(family: &'a Family, controls: &'a Controls) -> Context<'a> {
        let variables = lower::Variables::default();
        let strategy = Strategy::usual(controls);
        Context {
            family,
            controls,
            callees: &[],
            variables,
            strategy,
            prefers_squares: false,
            simd: 0,
            spill_room: 0,
        }
    }

    /// Of the registers that may be allocated.
    pub fn file_bytes(&self) -> u32 {
        self.controls.registers.min(HEADER_REGISTER as u32) * REGISTER_BYTES
    }
}

pub trait Pass {
    type Form: Form;

    fn name(&self) -> &'static str;
    fn is_needed(&self, form: &Self::Form, context: &Context) -> bool;
    fn run(&self, form: &mut Self::Form, context: &Context) -> Result<(), Error>;
}

named_enum! {
    pub enum IrPass {
        LargeVariables = "large_variables",
        Doubles = "doubles",
        Import = "import",
        Stateless = "stateless",
        Branches = "branches",
        Simplify = "simplify",
        Narrow = "narrow",
        Divisions = "divisions",
        Unroll = "unroll",
        FirstLane = "first_lane",
        Address = "address",
        Neighbours = "neighbours",
        Merge = "merge",
        Dots = "dots",
        Predicate = "predicate",
        Overflow = "overflow",
        Lower = "lower",
        Width = "width",
        RowIds = "row_ids",
        Private = "private",
        Words = "words",
        Loops = "loops",
        Joins = "joins",
        Hoist = "hoist",
        Remake = "remake",
        Sink = "sink",
    }
}

impl Pass for IrPass {
    type Form = Function;

    fn name(&self) -> &'static str {
        IrPass::name(*self)
    }

    fn is_needed(&self, function: &Function, context: &Context) -> bool {
        match self {
            IrPass::LargeVariables => context.variables.large_bytes > 0,
            IrPass::Doubles => context.family.emulates_fp64,
            IrPass::Stateless => !context.family.messages.has_a64,
            IrPass::Overflow => function.is_subroutine,
            IrPass::Joins => function.blocks.len() > 3,
            IrPass::Neighbours => {
                function.blocks.len() > 1 && function.insts().any(opt::neighbours::is_candidate)
            }
            IrPass::Divisions => function.insts().any(opt::divisions::is_candidate),
            IrPass::Dots => {
                let multiplies = function.insts().any(|inst| inst.op == Op::Alu(Alu::Mul));
                context.family.alu.has_dp4a && multiplies
            }
            IrPass::RowIds => {
                !context.prefers_squares
                    && !opt::row_ids::shared_axes(function, context.simd).is_empty()
            }
            IrPass::Words => function.insts().any(|inst| opt::words::is_candidate(function, inst)),
            _ => true,
        }
    }

    fn run(&self, f: &mut Function, context: &Context) -> Result<(), Error> {
        let Context { family, variables, strategy, simd, .. } = *context;
        match self {
            IrPass::LargeVariables => lower::place_by_work_item(f, variables.large_bytes),
            IrPass::Doubles => lower::keep_doubles_as_bits(f)?,
            IrPass::Import => lower::pass_inputs(f, context.callees),
            IrPass::Stateless => lower::narrow_addresses(f),
            IrPass::Branches => opt::branches::run(f),
            IrPass::Simplify => opt::builder::simplify(f),
            IrPass::Narrow => opt::narrow::run(f),
            IrPass::Divisions => opt::divisions::run(f, &family.alu),
            IrPass::Unroll => opt::unroll::run(f, strategy.unrolled),
            IrPass::RowIds => opt::row_ids::run(f, simd),
            IrPass::Words => opt::words::run(f),
            IrPass::FirstLane => opt::first_lane::run(f),
            IrPass::Address => opt::address::run(f),
            IrPass::Neighbours => opt::neighbours::run(f),
            IrPass::Merge => opt::merge::run(f),
            IrPass::Dots => opt::dots::run(f),
            IrPass::Predicate => opt::predicate::run(f, &family.messages, strategy.predicated),
            IrPass::Overflow => {
                let widest = attempt::widest_with_calls(family, context.controls);
                lower::limit_passed_registers(f, variables.interleaved_bytes, widest);
            }
            IrPass::Lower => lower::arithmetic(f, family)?,
            IrPass::Width => lower::fix_lane_count(f, family, simd)?,
            IrPass::Private => lower::interleave_private_memory(f, simd, context.spill_room / simd),
            IrPass::Loops => layout::shape_loops(f),
            IrPass::Joins => layout::split_joins(f),
            IrPass::Hoist => {
                opt::hoist::run(f, simd, context.file_bytes() * strategy.hoisted_percent / 100)
            }
            IrPass::Remake => opt::remake::run(f, simd, context.file_bytes() * 7 / 8),
            IrPass::Sink => opt::sink::run(f),
        }
        Ok(())
    }
}

named_enum! {
    pub enum MachinePass {
        Coalesce = "coalesce",
        Widen = "widen",
        Schedule = "schedule",
        Accumulator = "accumulator",
    }
}

impl Pass for MachinePass {
    type Form = Program;

    fn name(&self) -> &'static str {
        MachinePass::name(*self)
    }

    fn is_needed(&self, program: &Program, context: &Context) -> bool {
        let Context { family, controls, simd, .. } = *context;
        match self {
            MachinePass::Coalesce => controls.coalescing,
            MachinePass::Widen => simd > program.simd,
            MachinePass::Schedule => controls.scheduling,
            MachinePass::Accumulator => {
                controls.accumulator && (simd == 8 || family.alu.has_simd16_accumulator)
            }
        }
    }

    fn run(&self, program: &mut Program, context: &Context) -> Result<(), Error> {
        match self {
            MachinePass::Coalesce => regalloc::coalesce(program),
            MachinePass::Widen => tune::widen::run(program),
            MachinePass::Schedule => tune::schedule::run(program, context.file_bytes() * 7 / 8),
            MachinePass::Accumulator => tune::accumulator::run(program, &context.family.alu),
        }
        Ok(())
    }
}

impl Pass for native::Pass {
    type Form = native::Code;

    fn name(&self) -> &'static str {
        self.name
    }

    fn is_needed(&self, _: &native::Code, context: &Context) -> bool {
        (self.is_needed)(context.family, context.controls)
    }

    fn run(&self, code: &mut native::Code, context: &Context) -> Result<(), Error> {
        (self.run)(code, context.family);
        Ok(())
    }
}
