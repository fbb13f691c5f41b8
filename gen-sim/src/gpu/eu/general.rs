//! Any ALU instruction, one lane at a time and in exact arithmetic.

use std::cmp::Ordering;

use gen_device::Alu;
use gen_isa::{
    Condition, Decoded, Instruction, MathFunction, Opcode, Operand, Options, REGISTER_BYTES, Type,
};

use super::float::{self, Real};
use super::gate::Gate;
use super::{integer, math, operands};
use crate::base::{Outcome, Rule, lanes_of, require};
use crate::gpu::thread::Thread;

/// Whether two values in this order meet a condition.
pub fn meets(condition: Condition, order: Option<Ordering>) -> bool {
    match condition {
        Condition::Equal => order.is_some_and(Ordering::is_eq),
        Condition::NotEqual => order.is_none_or(Ordering::is_ne),
        Condition::Greater => order.is_some_and(Ordering::is_gt),
        Condition::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        Condition::Less => order.is_some_and(Ordering::is_lt),
        Condition::LessOrEqual => order.is_some_and(Ordering::is_le),
        Condition::Unordered => order.is_none(),
        Condition::Overflow => false,
    }
}

/// What one lane produces.
#[derive(Clone, Copy, Default)]
struct Written {
    /// For the destination, which keeps as many bits as it has room for.
    value: u64,
    /// For the accumulator, or for the remainder's register.
    extra: u64,
    flag: bool,
}

/// What an instruction's lanes have in common.
struct Context<'a> {
    instruction: &'a Instruction,
    alu: &'a Alu,
    control: u32,
    seed: u64,
    /// Whether integer results are clamped, as those converted from floats always are.
    saturates: bool,
}

pub fn execute(
    thread: &mut Thread,
    decoded: &Decoded,
    gate: &Gate,
    mask: u32,
    predicate: u32,
    seed: u64,
) -> Outcome {
    let instruction = &decoded.instruction;
    let ends_chain = instruction.has(Options::NO_DEPENDENCY_CHECK)
        && !instruction.has(Options::NO_DEPENDENCY_CLEAR);
    require!(
        mask != 0 || !ends_chain,
        Rule::DependencyChain,
        "the last instruction of a NoDDClr chain has no enabled lane"
    );

    if thread.family.regions.needs_valid_inactive_addresses {
        operands::check_all_addresses(thread, instruction)?;
    }

    if let Some(passage) = &thread.passage {
        operands::check_indirect_accesses(thread, passage, decoded, mask)?;
    }

    let sources = instruction.sources();
    let is_float = instruction.execution_type().is_float();
    let saturates = is_float || instruction.has(Options::SATURATE);
    let context =
        Context { instruction, alu: &thread.family.alu, control: thread.control, seed, saturates };
    let accumulates = instruction.reads_accumulator();
    let mut results = [Written::default(); 32];
    for lane in lanes_of(mask) {
        let mut bits = [0; 3];
        for (bits, &source) in bits.iter_mut().zip(sources) {
            // A vector immediate lies beside the destination: a dword stride skips every other
            // word.
            let element = if source.ty.is_vector() {
                instruction.dst.lane_offset(lane) / source.ty.bytes()
            } else {
                lane
            };
            *bits = operands::read(thread, source, element, decoded.offset)?;
        }
        let accumulator = match accumulates {
            true => operands::read_accumulator(
                thread,
                operands::implicit_accumulator_index(instruction, lane),
            )?,
            false => 0,
        };
        let chosen = usize::from(predicate >> lane & 1 == 0);
        results[lane] = match is_float {
            true => context.float_lane(bits, accumulator as u64, chosen),
            false => context.integer_lane(bits, accumulator, chosen),
        };
    }

    let mut flags = 0;
    for lane in lanes_of(mask) {
        let Written { value, extra, flag } = results[lane];
        operands::write(thread, instruction.dst, lane, value)?;
        if instruction.function == Some(MathFunction::IntDivide) {
            operands::write(thread, instruction.dst.offset_by(REGISTER_BYTES), lane, extra)?;
        } else if instruction.has(Options::ACCUMULATOR_WRITE) {
            operands::write_accumulator(
                thread,
                operands::implicit_accumulator_index(instruction, lane),
                extra as i64,
            );
        }
        flags |= u32::from(flag) << lane;
    }
    if instruction.writes_flag() {
        thread.flags.write(gate.flag_shift, flags, mask);
    }
    Ok(())
}

impl Context<'_> {
    fn meets(&self, order: Option<Ordering>) -> bool {
        self.instruction.condition.is_some_and(|condition| meets(condition, order))
    }

    fn comparison(holds: bool) -> Written {
        let value = u64::from(holds).wrapping_neg();
        Written { value, extra: value, flag: holds }
    }

    /// `chosen` is the source that the predicate picks.
    fn integer_lane(&self, bits: [u64; 3], accumulator: i64, chosen: usize) -> Written {
        let instruction = self.instruction;
        let a = integer::source(instruction, 0, bits[0]);
        let b = integer::source(instruction, 1, bits[1]);
        let c = integer::source(instruction, 2, bits[2]);
        let (value, extra) = match instruction.opcode {
            Opcode::Cmp | Opcode::Cmpn => return Self::comparison(self.meets(Some(a.cmp(&b)))),
            Opcode::Csel => (if self.meets(Some(c.cmp(&0))) { a } else { b }, None),
            Opcode::Sel if instruction.condition.is_none() => ([a, b][chosen], None),
            Opcode::Sel => (if self.meets(Some(a.cmp(&b))) { a } else { b }, None),
            _ => integer::compute(instruction, [a, b, c], accumulator.into()),
        };
        let written = match instruction.dst.ty.is_float() {
            true => self.float_result(Real::from_integer(value)),
            false => self.integer_result(value),
        };
        Written { extra: extra.map_or(written.extra, |extra| extra as u64), ..written }
    }

    fn integer_result(&self, exact: i128) -> Written {
        let ty = self.instruction.dst.ty;
        let (least, most) = integer::range(ty);
        let value = if self.saturates { exact.clamp(least, most) } else { exact };
        let flag = match self.instruction.condition {
            Some(Condition::Overflow) => !(least..=most).contains(&exact),
            _ => self.meets(Some(integer::extend(value as u64, ty).cmp(&0))),
        };
        Written { value: value as u64, extra: value as u64, flag }
    }

    fn float_result(&self, mut real: Real) -> Written {
        let Instruction { dst, opcode, .. } = *self.instruction;
        if !dst.ty.is_float() {
            return self.integer_result(real.value as i128);
        }
        if self.instruction.has(Options::SATURATE) {
            real = real.saturated();
        }
        let mut value = real.rounded(dst.ty, self.control);
        if opcode != Opcode::Mov || dst.ty != Type::Hf {
            value = float::flushed(value, dst.ty, self.control);
        }
        let bits = float::encode(value, dst.ty);
        let flag = match self.instruction.condition {
            Some(Condition::Overflow) => value.is_infinite(),
            _ => self.meets(value.partial_cmp(&0.0)),
        };
        Written { value: bits, extra: bits, flag }
    }

    /// Whether a minimum or maximum follows IEEE 754-2008, and has a signalling NaN.
    fn meets_signalling_nan(&self, bits: [u64; 3]) -> bool {
        let signals = |(source, bits): (&Operand, u64)| {
            let quiet_bit = 1 << (float::Format::of(source.ty).fraction_bits - 1);
            float::keeps_denormals(source.ty, self.control)
                && float::decode(bits, source.ty).is_nan()
                && bits & quiet_bit == 0
        };
        self.alu.extremes_pass_signalling_nans
            && self.instruction.sources().iter().zip(bits).any(signals)
    }

    /// `chosen` is the source that the predicate picks.
    fn float_lane(&self, bits: [u64; 3], accumulator: u64, chosen: usize) -> Written {
        let instruction = self.instruction;
        let Instruction { opcode, dst, src, condition, .. } = *instruction;
        let bits = [0, 1, 2].map(|index| float::modified(bits[index], src[index]));
        let [a, b, c] = [0, 1, 2].map(|index| {
            let ty = src[index].ty;
            let value = float::decode(bits[index], src[index].ty);
            // Conversions keep half denormals in any mode.
            if opcode == Opcode::Mov && ty == Type::Hf {
                value
            } else {
                float::flushed(value, ty, self.control)
            }
        });
        let source = |index: usize| {
            let copies = src[index].ty == dst.ty && !instruction.has(Options::SATURATE);
            let written = self.float_result(Real::exact([a, b][index]));
            if copies {
                Written { value: bits[index], extra: bits[index], ..written }
            } else {
                written
            }
        };
        let is_extreme = matches!(condition, Some(Condition::Less | Condition::GreaterOrEqual));
        let real = match opcode {
            Opcode::Mov => return source(0),
            Opcode::Sel if condition.is_none() => return source(chosen),
            Opcode::Csel => return source(usize::from(!self.meets(c.partial_cmp(&0.0)))),
            Opcode::Cmp => return Self::comparison(self.meets(a.partial_cmp(&b))),
            Opcode::Cmpn if b.is_nan() => {
                return Self::comparison(condition != Some(Condition::NotEqual));
            }
            Opcode::Cmpn => return Self::comparison(self.meets(a.partial_cmp(&b))),
            Opcode::Sel if is_extreme && self.meets_signalling_nan(bits) => Real::exact(f64::NAN),
            Opcode::Sel => {
                Real::exact(if self.meets(a.partial_cmp(&b)) || is_extreme && b.is_nan() {
                    a
                } else {
                    b
                })
            }
            Opcode::Add => Real::sum(a, b, self.control),
            Opcode::Mul => Real::product(a, b),
            Opcode::Mad | Opcode::Madm => Real::fused(b, c, a, self.control),
            Opcode::Mac => Real::fused(
                a,
                b,
                float::decode(accumulator, instruction.execution_type()),
                self.control,
            ),
            Opcode::Lrp => Real::fused(a, b, (1.0 - a) * c, self.control),
            Opcode::Frc => Real::sum(a, -a.floor(), self.control),
            Opcode::Rndd => Real::exact(a.floor()),
            Opcode::Rndu => Real::exact(a.ceil()),
            Opcode::Rnde => Real::exact(a.round_ties_even()),
            Opcode::Rndz => Real::exact(a.trunc()),
            _ => {
                let function =
                    instruction.function.expect("the validator admits no other float opcode");
                if instruction.is_macro() {
                    let (real, is_final) = math::start_macro(function, a, b, dst.ty);
                    return Written { flag: is_final, ..self.float_result(real) };
                }
                Real::exact(math::approximate(function, a, b, dst.ty, self.seed))
            }
        };
        self.float_result(real)
    }
}
