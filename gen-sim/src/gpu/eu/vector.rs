//! The common ALU instructions, on all their lanes at once.
//!
//! Each is reduced to an operation on arrays of dwords, which the host's compiler vectorises.
//! Every stage goes from the register file back to it: arrays that stay in variables across a
//! `match` are split into scalars, and run several times slower.
//! [`super::general`] defines what they mean, and executes whatever does not fit here.

use gen_isa::{Condition, Instruction, Opcode, Operand, Options, Place, Type};

use super::float::{KEEP_FLOAT_DENORMALS, ROUNDING_BITS};
use super::thread::{FILE_BYTES, Gate, Registers, Thread, each_lane, select, temporary};
use crate::base::{first_lanes, lanes_of};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0x7f80_0000;

#[derive(Clone, Copy)]
enum Load {
    /// The element starts each dword.
    Dwords,
    Words,
    Scalar,
    Immediate,
    Strided,
}

#[derive(Clone, Copy)]
struct Input {
    load: Load,
    /// Whether the fields from `unused_bits` on change anything.
    adjusted: bool,
    step: u8,
    /// The offset in the register file, or the immediate.
    value: u32,
    unused_bits: u8,
    signed: bool,
    /// Modifiers, as `(x & keep ^ flip) + carry`.
    carry: bool,
    keep: u32,
    flip: u32,
}

impl Input {
    fn new(operand: Operand, instruction: &Instruction) -> Option<Self> {
        let Operand { ty, negate, abs, .. } = operand;
        let step = usize::from(operand.region.stride(instruction.lanes)?) * ty.bytes();
        let (load, value) = match operand.place {
            Place::Immediate(bits) if !ty.is_vector() => (Load::Immediate, bits as u32),
            Place::Grf(offset) => {
                let load = match step {
                    0 => Load::Scalar,
                    2 => Load::Words,
                    4 => Load::Dwords,
                    _ => Load::Strided,
                };
                (load, offset.into())
            }
            _ => return None,
        };
        if abs && !ty.is_float() || step >= 64 {
            return None;
        }
        let mut input = Self {
            load,
            adjusted: negate || abs || ty.bytes() < 4,
            step: step as u8,
            value,
            unused_bits: 32u8.saturating_sub(8 * ty.bytes() as u8),
            signed: ty.is_signed_integer(),
            carry: negate && !ty.is_float() && !instruction.negation_inverts(),
            keep: if abs { !SIGN } else { u32::MAX },
            flip: u32::from(negate) * if ty.is_float() { SIGN } else { u32::MAX },
        };
        if let Load::Immediate = load {
            [input.value] = input.adjust([value]);
            input.adjusted = false;
        }
        Some(input)
    }

    #[inline(always)]
    fn adjust<const N: usize>(&self, raw: [u32; N]) -> [u32; N] {
        let value = u32::MAX >> self.unused_bits;
        let sign = if self.signed { SIGN >> self.unused_bits } else { 0 };
        each_lane(|lane| {
            let extended = (raw[lane] & value ^ sign).wrapping_sub(sign);
            (extended & self.keep ^ self.flip).wrapping_add(self.carry.into())
        })
    }

    fn is_plain(&self) -> bool {
        !self.adjusted && matches!(self.load, Load::Dwords | Load::Scalar | Load::Immediate)
    }

    /// The lanes of a plain input.
    #[inline(always)]
    fn plain<const N: usize>(&self, registers: &Registers) -> [u32; N] {
        let offset = self.value as usize % FILE_BYTES;
        match self.load {
            Load::Dwords => registers.dwords(offset),
            Load::Scalar => [registers.dword(offset); N],
            _ => [self.value; N],
        }
    }

    /// Returns where the lanes' dwords are: in place, or at `spare`.
    #[inline(always)]
    fn stage<const N: usize>(
        &self,
        registers: &mut Registers,
        spare: usize,
        flushes: bool,
    ) -> usize {
        let offset = self.value as usize % FILE_BYTES;
        let mut at = spare;
        match self.load {
            Load::Dwords => at = offset,
            Load::Scalar => registers.store(spare, [registers.dword(offset); N]),
            Load::Immediate => registers.store(spare, [self.value; N]),
            Load::Words => {
                let words = registers.bytes::<32>(offset);
                registers.store::<N>(
                    spare,
                    each_lane(|lane| u16::from_le_bytes(words.as_chunks().0[lane]).into()),
                );
            }
            Load::Strided => {
                let step = usize::from(self.step % 64);
                registers
                    .store::<N>(spare, each_lane(|lane| registers.dword(offset + lane * step)));
            }
        }
        if self.adjusted {
            registers.store::<N>(spare, self.adjust(registers.dwords(at)));
            at = spare;
        }
        if flushes {
            flush::<N>(registers, at, spare);
            at = spare;
        }
        at
    }
}

/// Copies floats, with denormals made zero.
#[inline(always)]
fn flush<const N: usize>(registers: &mut Registers, from: usize, to: usize) {
    let values: [u32; N] = registers.dwords(from);
    registers.store::<N>(
        to,
        each_lane(|lane| values[lane] & if values[lane] & EXPONENT == 0 { SIGN } else { u32::MAX }),
    );
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Move,
    Not,
    Select,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Add,
    Multiply,
    Compare,
    /// `sel` with a condition.
    Extreme,
    FloatAdd,
    FloatMultiply,
    FloatMultiplyAdd,
    SignedToFloat,
    UnsignedToFloat,
    FloatToSigned,
}

/// A condition, as its answers for less, equal, greater and unordered.
#[derive(Clone, Copy)]
struct Test {
    answers: [bool; 4],
    /// `None` for floats, else what to flip so that a signed comparison serves.
    bias: Option<u32>,
}

impl Test {
    fn new(condition: Condition, ty: Type) -> Option<Self> {
        use std::cmp::Ordering::*;
        let orders = [Some(Less), Some(Equal), Some(Greater), None];
        let bias = (ty != Type::F).then_some(if ty == Type::Ud { SIGN } else { 0 });
        (condition != Condition::Overflow).then(|| Self {
            answers: orders.map(|order| super::general::meets(condition, order)),
            bias,
        })
    }

    /// Stores all ones in the lanes where it holds.
    #[inline(always)]
    fn apply<const N: usize>(&self, registers: &mut Registers, [a, b]: [usize; 2], to: usize) {
        let ones = |holds: bool| u32::from(holds).wrapping_neg();
        let [less, equal, greater, unordered] = each_lane(|order| ones(self.answers[order]));
        let answer = |is_less, is_equal, is_greater| {
            let [is_less, is_equal, is_greater] = [ones(is_less), ones(is_equal), ones(is_greater)];
            less & is_less
                | equal & is_equal
                | greater & is_greater
                | unordered & !(is_less | is_equal | is_greater)
        };
        match self.bias {
            Some(bias) => registers.store::<N>(
                to,
                zip(registers.dwords(a), registers.dwords(b), |a, b| {
                    let (a, b) = ((a ^ bias) as i32, (b ^ bias) as i32);
                    answer(a < b, a == b, a > b)
                }),
            ),
            None => registers.store::<N>(
                to,
                zip(registers.dwords(a), registers.dwords(b), |a, b| {
                    let (a, b) = (f32::from_bits(a), f32::from_bits(b));
                    answer(a < b, a == b, a > b)
                }),
            ),
        }
    }
}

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

#[inline(always)]
fn zip<const N: usize>(a: [u32; N], b: [u32; N], operation: impl Fn(u32, u32) -> u32) -> [u32; N] {
    each_lane(|lane| operation(a[lane], b[lane]))
}

/// The operation on integers whose low 32 bits depend only on the sources' low 32 bits, or whose
/// sources fit the type that it works in.
fn integer_operation(instruction: &Instruction) -> Option<(Operation, Type)> {
    let (sources, dst) = (instruction.sources(), instruction.dst.ty);
    let exact = sources.iter().all(|source| !source.negate && source.ty.bytes() <= 4);
    let has = |wanted: fn(Type) -> bool| sources.iter().any(|source| wanted(source.ty));
    let common = if has(|ty| ty == Type::Ud) { Type::Ud } else { Type::D };
    let comparable = exact && (common == Type::D || !has(Type::is_signed_integer));
    let operation = match instruction.opcode {
        Opcode::Mov if dst == Type::F && exact && common == Type::D => Operation::SignedToFloat,
        Opcode::Mov if dst == Type::F && exact => Operation::UnsignedToFloat,
        Opcode::Cmp if comparable => return Some((Operation::Compare, common)),
        _ if dst.is_float() => return None,
        Opcode::Sel if instruction.condition.is_none() => Operation::Select,
        Opcode::Sel if comparable => return Some((Operation::Extreme, common)),
        Opcode::Mov => Operation::Move,
        Opcode::And => Operation::And,
        Opcode::Or => Operation::Or,
        Opcode::Xor => Operation::Xor,
        Opcode::Not => Operation::Not,
        Opcode::Shl if exact => Operation::ShiftLeft,
        Opcode::Asr if exact && sources[0].ty.is_signed_integer() => Operation::ShiftRightSigned,
        Opcode::Asr | Opcode::Shr if exact => Operation::ShiftRight,
        Opcode::Add => Operation::Add,
        Opcode::Mul => Operation::Multiply,
        _ => return None,
    };
    Some((operation, dst))
}

fn float_operation(instruction: &Instruction) -> Option<(Operation, Type)> {
    let dst = instruction.dst.ty;
    let operation = match instruction.opcode {
        Opcode::Cmp => return Some((Operation::Compare, Type::F)),
        Opcode::Mov if dst == Type::D => Operation::FloatToSigned,
        _ if dst != Type::F => return None,
        Opcode::Mov if instruction.condition.is_none() => Operation::Move,
        Opcode::Sel if instruction.condition.is_none() => Operation::Select,
        Opcode::Sel => Operation::Extreme,
        Opcode::Add => Operation::FloatAdd,
        Opcode::Mul => Operation::FloatMultiply,
        Opcode::Mad => Operation::FloatMultiplyAdd,
        _ => return None,
    };
    Some((operation, dst))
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
        let (Thread { registers, flags, control, .. }, operation) = (thread, self.operation);
        if let (true, Some(output)) = (self.is_plain && mask == first_lanes(N as u32), self.output)
        {
            let (a, b) = (self.inputs[0].plain::<N>(registers), self.inputs[1].plain(registers));
            return match operation {
                Add => registers.store(output.into(), zip(a, b, u32::wrapping_add)),
                _ => registers.store(output.into(), zip(a, b, u32::wrapping_shl)),
            };
        }
        let flushes = self.sees_denormals && *control & KEEP_FLOAT_DENORMALS == 0;
        let a = self.inputs[0].stage::<N>(registers, temporary(0), flushes);
        let b = if self.input_count > 1 {
            self.inputs[1].stage::<N>(registers, temporary(1), flushes)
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
                let c = self.inputs[2].stage::<N>(registers, temporary(2), flushes);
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
                let (bytes, step) = (usize::from(self.output_bytes), usize::from(self.output_step));
                for lane in lanes_of(mask) {
                    let value = registers.dword(temporary(3) + 4 * (lane % N));
                    registers.set_element(usize::from(output) + lane * step, bytes, value.into());
                }
            }
            (None, None) => {}
        }
    }
}
