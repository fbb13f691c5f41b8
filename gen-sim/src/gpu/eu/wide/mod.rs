//! ALU instructions that [`super::vector`] does not take, on all their lanes at once: 64-bit types,
//! halves, conversions, saturation, directed rounding, the accumulator and the math unit.
//!
//! Sources are widened to 64 bits, and each stage passes over whole rows of lanes.
//! [`super::general`] defines what they mean, and executes whatever does not fit here.

mod integers;
mod reals;

use gen_isa::{Condition, Instruction, MathFunction, Operand, Options, Place};

use super::operands::{accumulator_index, implicit_accumulator_index};
use super::thread::{Gate, Thread};
use crate::base::lanes_of;

/// Stages work on this many lanes at a time, which the host's compiler vectorises.
const CHUNK: usize = 8;
const MOST_LANES: usize = 32;

type Row = [[u64; CHUNK]; MOST_LANES / CHUNK];

/// The values between an instruction's stages. The result replaces the first source.
#[derive(Default)]
#[repr(align(64))]
pub struct Rows {
    sources: [Row; 3],
    /// What goes to the accumulator, or the side of a rounded result on which the exact one lies.
    extra: Row,
}

/// One execution of an instruction.
struct Pass<'a> {
    instruction: &'a Instruction,
    rows: &'a mut Rows,
    chunks: usize,
    mask: u32,
    predicate: u32,
    control: u32,
    seed: u64,
    flags: u32,
}

impl Pass<'_> {
    /// Replaces each lane of a source.
    #[inline(always)]
    fn map(&mut self, source: usize, change: impl Fn(u64) -> u64) {
        for chunk in &mut self.rows.sources[source][..self.chunks] {
            for value in chunk {
                *value = change(*value);
            }
        }
    }

    /// Makes the result from the first two sources.
    #[inline(always)]
    fn zip(&mut self, combine: impl Fn(u64, u64) -> u64) {
        let [a, b, _] = &mut self.rows.sources;
        for chunk in 0..self.chunks {
            for lane in 0..CHUNK {
                a[chunk][lane] = combine(a[chunk][lane], b[chunk][lane]);
            }
        }
    }

    /// Makes the result and the extra row from the sources and the extra row.
    #[inline(always)]
    fn zip_all(&mut self, combine: impl Fn([u64; 4]) -> (u64, u64)) {
        let Rows { sources: [a, b, c], extra } = self.rows;
        for chunk in 0..self.chunks {
            let (a, b, c, extra) = (&mut a[chunk], &b[chunk], &c[chunk], &mut extra[chunk]);
            for lane in 0..CHUNK {
                (a[lane], extra[lane]) = combine([a[lane], b[lane], c[lane], extra[lane]]);
            }
        }
    }

    /// As [`Self::zip_all`] for costly work, so on the enabled lanes only, and with their flags.
    #[inline(always)]
    fn zip_enabled(&mut self, combine: impl Fn([u64; 3]) -> (u64, u64, bool)) {
        let Rows { sources: [a, b, c], extra } = self.rows;
        let [a, b, c, extra] = [a, b, c, extra].map(|row| row.as_flattened_mut());
        for lane in lanes_of(self.mask) {
            let flag;
            (a[lane], extra[lane], flag) = combine([a[lane], b[lane], c[lane]]);
            self.flags |= u32::from(flag) << lane;
        }
    }

    /// The lanes in which the first two sources pass a test.
    #[inline(always)]
    fn lanes_where(&self, holds: impl Fn(u64, u64) -> bool) -> u32 {
        let ([a, b, _], mut lanes) = (&self.rows.sources, 0);
        for chunk in 0..self.chunks {
            let mut bits = 0;
            for lane in 0..CHUNK {
                bits |= u32::from(holds(a[chunk][lane], b[chunk][lane])) << lane;
            }
            lanes |= bits << (CHUNK * chunk);
        }
        lanes
    }

    /// The lanes in which `view`'s pair meets the instruction's condition.
    #[inline(always)]
    fn lanes_meeting<T: PartialOrd>(&self, view: impl Fn(u64, u64) -> [T; 2] + Copy) -> u32 {
        macro_rules! test {
            ($holds:path) => {
                self.lanes_where(|a, b| {
                    let [a, b] = view(a, b);
                    $holds(&a, &b)
                })
            };
        }
        match self.instruction.condition {
            Some(Condition::Equal) => test!(T::eq),
            Some(Condition::NotEqual) => !test!(T::eq),
            Some(Condition::Less) => test!(T::lt),
            Some(Condition::LessOrEqual) => test!(T::le),
            Some(Condition::Greater) => test!(T::gt),
            Some(Condition::GreaterOrEqual) => test!(T::ge),
            _ => 0,
        }
    }

    /// Makes the result by `choose`, which is given all ones in `lanes` and else zero.
    #[inline(always)]
    fn by_lanes(&mut self, lanes: u32, choose: impl Fn(u64, u64, u64) -> u64) {
        let [a, b, _] = &mut self.rows.sources;
        for chunk in 0..self.chunks {
            let bits = u64::from(lanes >> (CHUNK * chunk));
            for lane in 0..CHUNK {
                let ones = u64::from(bits & 1 << lane != 0).wrapping_neg();
                a[chunk][lane] = choose(ones, a[chunk][lane], b[chunk][lane]);
            }
        }
    }

    /// Keeps the first source in `lanes`, and takes the second elsewhere.
    #[inline(always)]
    fn select(&mut self, lanes: u32) {
        self.by_lanes(lanes, |ones, a, b| a & ones | b & !ones);
    }

    #[inline(always)]
    fn answer(&mut self, holds: u32) {
        self.flags = holds;
        self.by_lanes(holds, |ones, _, _| ones);
    }
}

/// Where an operand's lanes are.
#[derive(Clone, Copy)]
enum Column {
    Null,
    Immediate(u64),
    /// With the bytes between lanes.
    Even {
        start: u16,
        step: u8,
    },
    Uneven {
        start: u16,
        offsets: [u8; MOST_LANES],
    },
    /// Each lane has the element after its neighbour's.
    Accumulator {
        first: u8,
    },
}

impl Column {
    fn new(operand: Operand, lanes: u8) -> Option<Self> {
        Some(match (operand.place, operand.region.stride(lanes)) {
            (Place::Null, _) => Self::Null,
            (Place::Immediate(bits), _) if !operand.ty.is_vector() => Self::Immediate(bits),
            (Place::Grf(start), Some(stride)) => Self::Even {
                start,
                step: u8::try_from(usize::from(stride) * operand.ty.bytes()).ok()?,
            },
            (Place::Grf(start), None) => {
                let offset = |lane: usize| operand.lane_offset(lane % usize::from(lanes)) as u8;
                Self::Uneven { start, offsets: std::array::from_fn(offset) }
            }
            (Place::Arf(register, offset), _) if operand.is_accumulator() => {
                Self::accumulator(lanes, |lane| accumulator_index(operand, register, offset, lane))?
            }
            _ => return None,
        })
    }

    fn accumulator(lanes: u8, index: impl Fn(usize) -> usize) -> Option<Self> {
        let first = index(0);
        let consecutive = (0..lanes.into()).all(|lane| index(lane) == first + lane);
        consecutive.then_some(Self::Accumulator { first: first as u8 })
    }

    /// Returns `false` if an enabled lane's element was never written. Above an element's own
    /// bytes, its lane holds any bits.
    #[inline(always)]
    fn gather(&self, thread: &Thread, row: &mut Row, chunks: usize, mask: u32) -> bool {
        let (registers, row) = (&thread.registers, &mut row[..chunks]);
        macro_rules! packed {
            ($start:expr, $element:ty) => {{
                const BYTES: usize = size_of::<$element>();
                for (index, chunk) in row.iter_mut().enumerate() {
                    let bytes: [u8; CHUNK * BYTES] =
                        registers.bytes(usize::from($start) + index * CHUNK * BYTES);
                    for lane in 0..CHUNK {
                        chunk[lane] = <$element>::from_le_bytes(bytes.as_chunks().0[lane]).into();
                    }
                }
            }};
        }
        match *self {
            Self::Null => {}
            Self::Immediate(bits) => row.fill([bits; CHUNK]),
            Self::Even { start, step: 0 } => row.fill([registers.element(start.into(), 8); CHUNK]),
            Self::Even { start, step: 2 } => packed!(start, u16),
            Self::Even { start, step: 4 } => packed!(start, u32),
            Self::Even { start, step: 8 } => packed!(start, u64),
            Self::Even { start, step } => {
                for lane in lanes_of(mask) {
                    row.as_flattened_mut()[lane] =
                        registers.element(usize::from(start) + lane * usize::from(step), 8);
                }
            }
            Self::Uneven { start, ref offsets } => {
                for (value, &offset) in row.as_flattened_mut().iter_mut().zip(offsets) {
                    *value = registers.element(usize::from(start) + usize::from(offset), 8);
                }
            }
            Self::Accumulator { first } => {
                let elements = &thread.accumulator[first.into()..];
                for (value, &element) in row.as_flattened_mut().iter_mut().zip(elements) {
                    *value = element as u64;
                }
                return mask & !(thread.accumulator_defined >> first) == 0;
            }
        }
        true
    }

    /// Writes the enabled lanes. The accumulator keeps all 64 bits, and registers the low `bytes`.
    #[inline(always)]
    fn scatter(&self, thread: &mut Thread, row: &Row, bytes: usize, mask: u32) {
        let whole_chunks = (mask == 0xff || mask == 0xffff).then_some(1 + (mask >> 15) as usize);
        macro_rules! packed {
            ($start:expr, $chunks:expr, $element:ty) => {{
                let elements = thread.registers.0[usize::from($start)..].as_chunks_mut().0;
                let into: &mut [[_; CHUNK]] = &mut elements.as_chunks_mut().0[..$chunks];
                for (into, chunk) in into.iter_mut().zip(row) {
                    for lane in 0..CHUNK {
                        into[lane] = (chunk[lane] as $element).to_le_bytes();
                    }
                }
            }};
        }
        match (self, bytes, whole_chunks) {
            (&Self::Even { start, step: 2 }, 2, Some(chunks)) => packed!(start, chunks, u16),
            (&Self::Even { start, step: 4 }, 4, Some(chunks)) => packed!(start, chunks, u32),
            (&Self::Even { start, step: 8 }, 8, Some(chunks)) => packed!(start, chunks, u64),
            (&Self::Even { start, step }, ..) => {
                for lane in lanes_of(mask) {
                    let offset = usize::from(start) + lane * usize::from(step);
                    thread.registers.set_element(offset, bytes, row.as_flattened()[lane]);
                }
            }
            (&Self::Accumulator { first }, ..) => {
                for lane in lanes_of(mask) {
                    thread.accumulator[usize::from(first) + lane] = row.as_flattened()[lane] as i64;
                }
                thread.accumulator_defined |= mask << first;
            }
            _ => {}
        }
    }
}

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
        if super::has_avx2() {
            #[target_feature(enable = "avx2,fma,popcnt")]
            fn with_avx2(wide: &Wide, job: Job) -> bool {
                wide.run(job)
            }
            // SAFETY: the host has the features.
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
