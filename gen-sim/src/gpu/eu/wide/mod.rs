//! ALU instructions that [`super::vector`] does not take, on all their lanes at once: 64-bit types,
//! halves, conversions, saturation, directed rounding, the accumulator and the math unit.
//!
//! Sources are widened to 64 bits, and each stage passes over whole rows of lanes.
//! [`super::general`] defines what they mean, and executes whatever does not fit here.

// Layer: rows of lanes
mod column;
mod pass;

// Layer: the operations on them
mod integers;
mod reals;

use gen_isa::{Condition, Instruction, MathFunction, Options};

pub use pass::Rows;

use super::gate::Gate;
use super::operands::implicit_accumulator_index;
use crate::gpu::thread::Thread;
use column::Column;
use pass::{CHUNK, MOST_LANES, Pass};

#[derive(Clone, Copy)]
enum Domain {
    Integers(integers::Plan),
    Reals(reals::Plan),
}

pub struct Wide {
    domain: Domain,
    sources: [Column; 3],
    dst: Column,
    /// The accumulator, where the instruction uses it without naming it.
    implicit: [Column; 2],
    writes_flag: bool,
}

impl Wide {
    pub fn new(instruction: &Instruction) -> Option<Self> {
        let Instruction { dst, lanes, condition, function, .. } = *instruction;
        if instruction.has(Options::NO_DEPENDENCY_CHECK)
            || matches!(condition, Some(Condition::Overflow | Condition::Unordered))
            || function == Some(MathFunction::IntDivide)
        {
            return None;
        }
        let domain = match instruction.execution_type().is_float() {
            true => Domain::Reals(reals::Plan::new(instruction)?),
            false => Domain::Integers(integers::Plan::new(instruction)?),
        };
        let mut sources = [Column::Null; 3];
        for (column, &source) in sources.iter_mut().zip(instruction.sources()) {
            *column = Column::new(source, lanes)?;
        }
        let implicit = |is_used: bool| match is_used {
            true => {
                Column::accumulator(lanes, |lane| implicit_accumulator_index(instruction, lane))
            }
            false => Some(Column::Null),
        };
        Some(Self {
            domain,
            sources,
            dst: Column::new(dst, lanes)?,
            implicit: [
                implicit(instruction.reads_accumulator())?,
                implicit(instruction.has(Options::ACCUMULATOR_WRITE))?,
            ],
            writes_flag: instruction.writes_flag(),
        })
    }

    /// Returns `false`, with nothing done, if the instruction breaks a rule.
    pub fn execute(&self, job: Job) -> bool {
        #[cfg(target_arch = "x86_64")]
        if super::host::has_avx2() {
            #[target_feature(enable = "avx2,fma,popcnt")]
            fn with_avx2(wide: &Wide, job: Job) -> bool {
                wide.run(job)
            }
            // SAFETY: `has_avx2` has found the features that the function is compiled for.
            return unsafe { with_avx2(self, job) };
        }
        self.run(job)
    }

    #[inline(always)]
    fn run(&self, Job { thread, rows, instruction, gate, mask, predicate, seed }: Job) -> bool {
        let chunks = usize::from(instruction.lanes).div_ceil(CHUNK).min(MOST_LANES / CHUNK);
        let Rows { sources: [a, b, c], extra } = &mut *rows;
        let [first, second, third] = &self.sources;
        let mut defined = true;
        for (column, row) in [(first, a), (second, b), (third, c), (&self.implicit[0], extra)] {
            defined &= column.gather(thread, row, chunks, mask);
        }
        if defined {
            let control = thread.control;
            let mut pass =
                Pass { instruction, rows, chunks, mask, predicate, control, seed, flags: 0 };
            let has_extra = match self.domain {
                Domain::Integers(plan) => plan.run(&mut pass),
                Domain::Reals(plan) => plan.run(&mut pass),
            };
            if self.writes_flag {
                thread.flags.write(gate.flag_shift, pass.flags, mask);
            }
            let result = &rows.sources[0];
            let accumulated = if has_extra { &rows.extra } else { result };
            for (column, row) in [(&self.dst, result), (&self.implicit[1], accumulated)] {
                column.scatter(thread, row, instruction.dst.ty.bytes(), mask);
            }
        }
        defined
    }
}

/// An instruction, with the thread and the lanes that execute it.
pub struct Job<'a> {
    pub thread: &'a mut Thread,
    pub rows: &'a mut Rows,
    pub instruction: &'a Instruction,
    pub gate: &'a Gate,
    pub mask: u32,
    pub predicate: u32,
    pub seed: u64,
}
