//! The common ALU instructions, on all their lanes at once.
//!
//! Each is reduced to an operation on arrays of dwords, which the host's compiler vectorises.
//! [`super::general`] defines what they mean, and executes whatever does not fit here.

use std::array::from_fn;

use gen_isa::{Condition, Instruction, Opcode, Operand, Options, Place, Type};

use super::float::{KEEP_FLOAT_DENORMALS, ROUNDING_BITS};
use super::thread::{FILE_BYTES, Gate, Registers, Thread, select};
use crate::lanes_of;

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
            carry: negate && !ty.is_float() && !instruction.opcode.is_logic(),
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
        from_fn(|lane| {
            let extended = (raw[lane] & value ^ sign).wrapping_sub(sign);
            (extended & self.keep ^ self.flip).wrapping_add(self.carry.into())
        })
    }

    #[inline(always)]
    fn read<const N: usize>(&self, registers: &Registers) -> [u32; N] {
        let offset = self.value as usize % FILE_BYTES;
        let raw = match self.load {
            Load::Dwords => registers.dwords(offset),
            Load::Scalar => [registers.dword(offset); N],
            Load::Immediate => [self.value; N],
            Load::Words => {
                from_fn(|lane| u16::from_le_bytes(registers.bytes(offset + 2 * lane)).into())
            }
            Load::Strided => {
                from_fn(|lane| registers.dword(offset + lane * usize::from(self.step % 64)))
            }
        };
        if self.adjusted { self.adjust(raw) } else { raw }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Move,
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

    /// All ones in the lanes where it holds.
    #[inline(always)]
    fn apply<const N: usize>(&self, a: [u32; N], b: [u32; N]) -> [u32; N] {
        let ones = |holds: bool| u32::from(holds).wrapping_neg();
        let [less, equal, greater, unordered] = [0, 1, 2, 3].map(|order| ones(self.answers[order]));
        let answer = |is_less, is_equal, is_greater| {
            let [is_less, is_equal, is_greater] = [ones(is_less), ones(is_equal), ones(is_greater)];
            less & is_less
                | equal & is_equal
                | greater & is_greater
                | unordered & !(is_less | is_equal | is_greater)
        };
        match self.bias {
            Some(bias) => zip(a, b, |a, b| {
                let (a, b) = ((a ^ bias) as i32, (b ^ bias) as i32);
                answer(a < b, a == b, a > b)
            }),
            None => zip(a, b, |a, b| {
                let (a, b) = (f32::from_bits(a), f32::from_bits(b));
                answer(a < b, a == b, a > b)
            }),
        }
    }
}

pub struct Vector {
    operation: Operation,
    lanes: u8,
    /// It rounds, and sees denormals, as cr0 says.
    uses_float_mode: bool,
    test: Option<Test>,
    inputs: [Input; 3],
    /// `None` for the null register.
    output: Option<u16>,
    output_bytes: u8,
    output_step: u8,
}

#[inline(always)]
fn zip<const N: usize>(a: [u32; N], b: [u32; N], operation: impl Fn(u32, u32) -> u32) -> [u32; N] {
    from_fn(|lane| operation(a[lane], b[lane]))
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
        Opcode::Xor | Opcode::Not => Operation::Xor,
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
        // The second input of `not` is all ones.
        let mut inputs = [Input::new(Operand::ud(u32::MAX), instruction)?; 3];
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
            uses_float_mode: (floats || tested_type == Type::F) && !copies,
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
        !self.uses_float_mode || control & ROUNDING_BITS == 0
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
        let registers = &thread.registers;
        let flushes = self.uses_float_mode
            && thread.control & KEEP_FLOAT_DENORMALS == 0
            && !matches!(self.operation, SignedToFloat | UnsignedToFloat | FloatToSigned);
        let flushed = |values: [u32; N]| match flushes {
            true => from_fn(|lane| {
                if values[lane] & EXPONENT == 0 { values[lane] & SIGN } else { values[lane] }
            }),
            false => values,
        };
        let float = f32::from_bits;
        let (a, b) =
            (flushed(self.inputs[0].read(registers)), flushed(self.inputs[1].read(registers)));
        let mut result = match self.operation {
            Select => select(predicate, a, b),
            And => zip(a, b, |a, b| a & b),
            Or => zip(a, b, |a, b| a | b),
            Xor => zip(a, b, |a, b| a ^ b),
            ShiftLeft => zip(a, b, u32::wrapping_shl),
            ShiftRight => zip(a, b, u32::wrapping_shr),
            ShiftRightSigned => zip(a, b, |a, b| (a as i32).wrapping_shr(b) as u32),
            Add => zip(a, b, u32::wrapping_add),
            Multiply => zip(a, b, u32::wrapping_mul),
            FloatAdd => flushed(zip(a, b, |a, b| (float(a) + float(b)).to_bits())),
            FloatMultiply => flushed(zip(a, b, |a, b| (float(a) * float(b)).to_bits())),
            FloatMultiplyAdd => {
                let c = flushed(self.inputs[2].read(registers));
                flushed(from_fn(|lane| {
                    float(b[lane]).mul_add(float(c[lane]), float(a[lane])).to_bits()
                }))
            }
            SignedToFloat => from_fn(|lane| (a[lane] as i32 as f32).to_bits()),
            UnsignedToFloat => from_fn(|lane| (a[lane] as f32).to_bits()),
            FloatToSigned => from_fn(|lane| float(a[lane]) as i32 as u32),
            Move | Compare | Extreme => a,
        };
        if let Some(test) = &self.test {
            let against = if matches!(self.operation, Compare | Extreme) { b } else { [0; N] };
            let answers = test.apply(result, against);
            if self.operation == Extreme {
                let is_nan = |value: u32| test.bias.is_none() && float(value).is_nan();
                result =
                    from_fn(
                        |lane| {
                            if answers[lane] != 0 || is_nan(b[lane]) { a[lane] } else { b[lane] }
                        },
                    );
            } else {
                let bits = (0..N).fold(0, |bits, lane| bits | answers[lane] & 1 << lane);
                thread.flags.write(gate.flag_shift, bits, mask);
                if self.operation == Compare {
                    result = answers;
                }
            }
        }
        let Some(output) = self.output.map(usize::from) else { return };
        let (bytes, step) = (usize::from(self.output_bytes), usize::from(self.output_step));
        if (bytes, step) == (4, 4) {
            thread.registers.set_dwords(output, result, mask);
        } else {
            for lane in lanes_of(mask) {
                thread.registers.set_element(output + lane * step, bytes, result[lane % N].into());
            }
        }
    }
}
