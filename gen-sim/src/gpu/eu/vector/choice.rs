//! The operation that each instruction comes down to.

use gen_isa::{Condition, Instruction, Opcode, Type};

use super::input::Lane;
use super::micro::Compiled;
use super::operation::{self as op, Compute, Operation};
use crate::gpu::eu::integer::shifts_qwords;

/// The lanes of an array, of which an instruction may use only the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    One,
    Eight,
    Sixteen,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A condition tests its result.
    Computes,
    Compares,
    /// A condition picks a source.
    Picks,
}

#[derive(Clone, Copy)]
pub struct Choice {
    /// Takes a bit for each source that is the same in all lanes.
    pub routine: fn(Width, u8) -> Compiled,
    pub lane_bytes: usize,
    pub role: Role,
    /// The type in which a condition is tested.
    pub tested: Type,
}

fn routine<O: Operation>(width: Width, uniform: u8) -> Compiled {
    // The conditions are constants, so that forms which cannot occur are not compiled.
    macro_rules! by_uniform {
        ($lanes:literal: $($bits:literal)*) => {
            $(if const { $bits >> O::SOURCES == 0 } && uniform == $bits {
                return Compiled::of::<Compute<O, $lanes, $bits>>();
            })*
        };
    }
    if width == Width::Eight {
        by_uniform!(8: 0 1 2 3 4 5 6 7);
    }
    if const { O::Lane::BYTES == 4 } && width == Width::Sixteen {
        by_uniform!(16: 0 1 2 3 4 5 6 7);
    }
    assert!(width == Width::One, "an instruction has at most two registers of lanes");
    Compiled::of::<Compute<O, 1, 7>>()
}

impl Choice {
    fn new<O: Operation>(role: Role, tested: Type) -> Self {
        Self { routine: routine::<O>, lane_bytes: O::Lane::BYTES, role, tested }
    }

    /// One that compares values of this type.
    pub fn comparison(ty: Type) -> Self {
        match ty {
            Type::F => Self::new::<op::FloatCompare>(Role::Compares, ty),
            _ => Self::new::<op::Compare>(Role::Compares, ty),
        }
    }

    pub fn of(instruction: &Instruction) -> Option<Self> {
        let sources = instruction.sources();
        let choice = if sources.iter().all(|source| source.ty == Type::F) {
            Self::on_floats(instruction)?
        } else if sources.iter().any(|source| source.ty.is_float()) {
            return None;
        } else if instruction.dst.ty.bytes() == 8 {
            Self::on_qwords(instruction)?
        } else {
            Self::on_integers(instruction)?
        };
        let is_testable = match instruction.condition {
            None => choice.role == Role::Computes,
            Some(Condition::Overflow) => false,
            // A narrow result would have to be cut before the test.
            Some(_) if choice.tested.bytes() != 4 => false,
            Some(Condition::Less | Condition::GreaterOrEqual) => true,
            Some(_) => choice.role != Role::Picks,
        };
        is_testable.then_some(choice)
    }

    /// Those whose low 32 bits depend only on the sources' low 32 bits, or whose sources fit the
    /// type that they work in.
    fn on_integers(instruction: &Instruction) -> Option<Self> {
        let sources = instruction.sources();
        let dst = instruction.dst.ty;
        let exact = sources.iter().all(|source| !source.negate && source.ty.bytes() <= 4);
        let has = |wanted: fn(Type) -> bool| sources.iter().any(|source| wanted(source.ty));
        let common = if has(|ty| ty == Type::Ud) { Type::Ud } else { Type::D };
        let comparable = exact && (common == Type::D || !has(Type::is_signed_integer));
        let make = match instruction.opcode {
            Opcode::Mov if dst == Type::F && exact && common == Type::D => {
                Self::new::<op::SignedToFloat>
            }
            Opcode::Mov if dst == Type::F && exact => Self::new::<op::UnsignedToFloat>,
            Opcode::Cmp if comparable => return Some(Self::comparison(common)),
            _ if dst.is_float() => return None,
            Opcode::Sel if instruction.condition.is_none() => Self::new::<op::Select>,
            Opcode::Sel if comparable => {
                return Some(Self::new::<op::Extreme>(Role::Picks, common));
            }
            Opcode::Mov => Self::new::<op::Move>,
            Opcode::And => Self::new::<op::And>,
            Opcode::Or => Self::new::<op::Or>,
            Opcode::Xor => Self::new::<op::Xor>,
            Opcode::Not => Self::new::<op::Not>,
            Opcode::Shl if exact => Self::new::<op::ShiftLeft>,
            Opcode::Asr if exact && sources[0].ty.is_signed_integer() => {
                Self::new::<op::ShiftRightSigned>
            }
            Opcode::Asr | Opcode::Shr if exact => Self::new::<op::ShiftRight>,
            Opcode::Add => Self::new::<op::Add>,
            Opcode::Mul => Self::new::<op::Multiply>,
            _ => return None,
        };
        Some(make(Role::Computes, dst))
    }

    fn on_qwords(instruction: &Instruction) -> Option<Self> {
        let shifts = shifts_qwords(instruction);
        let make = match instruction.opcode {
            _ if instruction.dst.ty.is_float() || instruction.lanes > 8 => return None,
            Opcode::Mov => Self::new::<op::LongMove>,
            Opcode::And => Self::new::<op::LongAnd>,
            Opcode::Or => Self::new::<op::LongOr>,
            Opcode::Xor => Self::new::<op::LongXor>,
            Opcode::Shl if shifts => Self::new::<op::LongShiftLeft>,
            Opcode::Shr if shifts => Self::new::<op::LongShiftRight>,
            Opcode::Add => Self::new::<op::LongAdd>,
            Opcode::Mul => Self::new::<op::LongMultiply>,
            _ => return None,
        };
        Some(make(Role::Computes, instruction.dst.ty))
    }

    fn on_floats(instruction: &Instruction) -> Option<Self> {
        let dst = instruction.dst.ty;
        let make = match instruction.opcode {
            Opcode::Cmp if dst.bytes() <= 4 => return Some(Self::comparison(Type::F)),
            Opcode::Mov if dst == Type::D => Self::new::<op::FloatToSigned>,
            _ if dst != Type::F => return None,
            Opcode::Mov if instruction.condition.is_none() => Self::new::<op::Move>,
            Opcode::Sel if instruction.condition.is_none() => Self::new::<op::Select>,
            Opcode::Sel => return Some(Self::new::<op::FloatExtreme>(Role::Picks, dst)),
            Opcode::Add => Self::new::<op::FloatAdd>,
            Opcode::Mul => Self::new::<op::FloatMultiply>,
            Opcode::Mad => Self::new::<op::FloatMultiplyAdd>,
            _ => return None,
        };
        Some(make(Role::Computes, dst))
    }
}
