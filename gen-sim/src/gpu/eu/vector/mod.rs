//! The common ALU instructions, on all their lanes at once.
//!
//! Each is reduced to an operation on arrays of dwords, which the host's compiler vectorises.
//! Every stage goes from the register file back to it: arrays that stay in variables across a
//! `match` are split into scalars, and run several times slower.
//! [`super::general`] defines what they mean, and executes whatever does not fit here.

mod condition;
mod input;
mod operation;

use gen_isa::{Condition, Instruction, Options, Place, Type};

use super::float::{KEEP_FLOAT_DENORMALS, ROUNDING_BITS};
use super::gate::Gate;
use crate::base::{first_lanes, lanes_of};
use crate::gpu::thread::{Thread, each_lane, select, temporary, zip};
use condition::Test;
use input::{Denormals, Input, flush};
use operation::{Operation, float_operation, integer_operation};

pub struct Vector {
    operation: Operation,
    lanes: u8,
    /// Whether cr0's rounding mode and denormal mode apply.
    rounds: bool,
    sees_denormals: bool,
    /// An addition or a shift of plain inputs into packed dwords: the bulk of address arithmetic.
    is_plain: bool,
    input_count: u8,
    test: Option<Test>,
    inputs: [Input; 3],
    /// `None` for the null register.
    output: Option<u16>,
    output_bytes: u8,
    output_step: u8,
}

impl Vector {
    pub fn new(instruction: &Instruction) -> Option<Self> {
        let Instruction { dst, lanes, condition, .. } = *instruction;
        let sources = instruction.sources();
        let special = Options::SATURATE | Options::ACCUMULATOR_WRITE | Options::NO_DEPENDENCY_CHECK;
        if instruction.options.intersects(special) || lanes > 16 || dst.ty.bytes() > 4 {
            return None;
        }
        let floats = sources.iter().all(|source| source.ty == Type::F);
        let (operation, tested_type) = match floats {
            true => float_operation(instruction)?,
            false if sources.iter().any(|source| source.ty.is_float()) => return None,
            false => integer_operation(instruction)?,
        };
        let test = match condition {
            None => None,
            // Narrow results would have to be cut before the test.
            Some(_) if tested_type.bytes() < 4 => return None,
            Some(Condition::Less | Condition::GreaterOrEqual) => Test::new(condition?, tested_type),
            Some(_) if operation == Operation::Extreme => return None,
            Some(condition) => Some(Test::new(condition, tested_type)?),
        };
        let mut inputs = [Input::new(sources[0], instruction)?; 3];
        for (input, &source) in inputs.iter_mut().zip(sources) {
            *input = Input::new(source, instruction)?;
        }
        let output = match dst.place {
            Place::Grf(offset) => Some(offset),
            Place::Null => None,
            _ => return None,
        };
        let copies =
            matches!(operation, Operation::Move | Operation::Select) && condition.is_none();
        Some(Self {
            operation,
            lanes,
            rounds: (floats || tested_type == Type::F) && !copies,
            sees_denormals: floats && !copies,
            is_plain: matches!(operation, Operation::Add | Operation::ShiftLeft)
                && test.is_none()
                && inputs.iter().all(Input::is_plain)
                && (output.is_some(), dst.ty.bytes(), dst.lane_offset(1)) == (true, 4, 4),
            input_count: sources.len() as u8,
            test,
            inputs,
            output,
            output_bytes: dst.ty.bytes() as u8,
            output_step: dst.lane_offset(1) as u8,
        })
    }

    /// Whether it gives the right answer in the modes that cr0.0 sets.
    #[inline(always)]
    pub fn suits(&self, control: u32) -> bool {
        !self.rounds || control & ROUNDING_BITS == 0
    }

    #[inline(always)]
    pub fn execute(&self, thread: &mut Thread, gate: &Gate, mask: u32, predicate: u32) {
        match self.lanes {
            16 => self.run::<16>(thread, gate, mask, predicate),
            1 => self.run::<1>(thread, gate, mask, predicate),
            _ => self.run::<8>(thread, gate, mask, predicate),
        }
    }

    #[inline(always)]
    fn run<const N: usize>(&self, thread: &mut Thread, gate: &Gate, mask: u32, predicate: u32) {
        use Operation::*;
        let Thread { registers, flags, control, .. } = thread;
        let operation = self.operation;
        if let (true, Some(output)) = (self.is_plain && mask == first_lanes(N as u32), self.output)
        {
            let a = self.inputs[0].plain::<N>(registers);
            let b = self.inputs[1].plain(registers);
            return match operation {
                Add => registers.store(output.into(), zip(a, b, u32::wrapping_add)),
                _ => registers.store(output.into(), zip(a, b, u32::wrapping_shl)),
            };
        }
        let flushes = self.sees_denormals && *control & KEEP_FLOAT_DENORMALS == 0;
        let denormals = if flushes { Denormals::Flushed } else { Denormals::Kept };
        let a = self.inputs[0].stage::<N>(registers, temporary(0), denormals);
        let b = if self.input_count > 1 {
            self.inputs[1].stage::<N>(registers, temporary(1), denormals)
        } else {
            a
        };
        let packed = self
            .output
            .filter(|_| (self.output_bytes, self.output_step) == (4, 4))
            .map(usize::from);
        let direct = packed.filter(|_| mask == first_lanes(N as u32));
        let result = direct.unwrap_or(temporary(3));

        let float = f32::from_bits;
        macro_rules! each {
            (|$a:pat_param, $b:pat_param| $value:expr) => {
                registers.store::<N>(
                    result,
                    zip(registers.dwords(a), registers.dwords(b), |$a, $b| $value),
                )
            };
        }
        match operation {
            Move => each!(|a, _| a),
            Not => each!(|a, _| !a),
            Select => registers
                .store::<N>(result, select(predicate, registers.dwords(a), registers.dwords(b))),
            And => each!(|a, b| a & b),
            Or => each!(|a, b| a | b),
            Xor => each!(|a, b| a ^ b),
            ShiftLeft => each!(|a, b| a.wrapping_shl(b)),
            ShiftRight => each!(|a, b| a.wrapping_shr(b)),
            ShiftRightSigned => each!(|a, b| (a as i32).wrapping_shr(b) as u32),
            Add => each!(|a, b| a.wrapping_add(b)),
            Multiply => each!(|a, b| a.wrapping_mul(b)),
            FloatAdd => each!(|a, b| (float(a) + float(b)).to_bits()),
            FloatMultiply => each!(|a, b| (float(a) * float(b)).to_bits()),
            SignedToFloat => each!(|a, _| (a as i32 as f32).to_bits()),
            UnsignedToFloat => each!(|a, _| (a as f32).to_bits()),
            FloatToSigned => each!(|a, _| float(a) as i32 as u32),
            FloatMultiplyAdd => {
                let c = self.inputs[2].stage::<N>(registers, temporary(2), denormals);
                let [a, b, c]: [[u32; N]; 3] =
                    [registers.dwords(a), registers.dwords(b), registers.dwords(c)];
                registers.store::<N>(
                    result,
                    each_lane(|lane| {
                        float(b[lane]).mul_add(float(c[lane]), float(a[lane])).to_bits()
                    }),
                );
            }
            Compare | Extreme => {}
        }
        if flushes && matches!(operation, FloatAdd | FloatMultiply | FloatMultiplyAdd) {
            flush::<N>(registers, result, result);
        }
        if let Some(test) = &self.test {
            let (tested, against, answers) = match operation {
                Compare => (a, b, result),
                Extreme => (a, b, temporary(2)),
                _ => {
                    registers.store(temporary(1), [0; N]);
                    (result, temporary(1), temporary(2))
                }
            };
            test.apply::<N>(registers, [tested, against], answers);
            let answers: [u32; N] = registers.dwords(answers);
            if operation == Extreme {
                let [a, b]: [[u32; N]; 2] = [registers.dwords(a), registers.dwords(b)];
                let keeps_first = |lane: usize| {
                    (answers[lane] != 0) | test.bias.is_none() & float(b[lane]).is_nan()
                };
                registers.store::<N>(
                    result,
                    each_lane(|lane| if keeps_first(lane) { a[lane] } else { b[lane] }),
                );
            } else {
                flags.write(
                    gate.flag_shift,
                    (0..N).fold(0, |bits, lane| bits | answers[lane] & 1 << lane),
                    mask,
                );
            }
        }
        match (self.output, packed) {
            _ if direct.is_some() => {}
            (_, Some(output)) => registers.set_dwords::<N>(output, registers.dwords(result), mask),
            (Some(output), None) => {
                let bytes = usize::from(self.output_bytes);
                let step = usize::from(self.output_step);
                for lane in lanes_of(mask) {
                    let value = registers.dword(temporary(3) + 4 * (lane % N));
                    registers.set_element(usize::from(output) + lane * step, bytes, value.into());
                }
            }
            (None, None) => {}
        }
    }
}
