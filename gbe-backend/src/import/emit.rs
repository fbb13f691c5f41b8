//! Appends Gen IR, leaving out the operations that plainly do nothing.

use crate::llvm;
use gbe_codegen::ir::{Alu, BlockId, Cond, Convert, Function, Op, Operand, Type};
use gen_device::Family;
use smallvec::SmallVec;

pub type Parts = SmallVec<[Operand; 4]>;

pub fn one(part: Operand) -> Parts {
    smallvec::smallvec![part]
}

/// The type of an integer of this width, or of its limbs.
pub fn container(bits: u32) -> Type {
    match bits {
        1 => Type::Bool,
        2..=8 => Type::I8,
        9..=16 => Type::I16,
        17..=32 => Type::I32,
        _ => Type::I64,
    }
}

/// The type of each part of one lane.
pub fn lane_type(ty: llvm::Type) -> Type {
    match (ty.scalar().is_float(), ty.bits()) {
        (true, 16) => Type::F16,
        (true, 32) => Type::F32,
        (true, _) => Type::F64,
        (false, bits) => container(bits),
    }
}

pub fn part_types(ty: llvm::Type) -> SmallVec<[Type; 4]> {
    match ty.member_count() {
        Some(count) => (0..count).flat_map(|index| part_types(ty.member(index))).collect(),
        None => SmallVec::from_elem(lane_type(ty), ty.bits().div_ceil(64) as usize),
    }
}

pub fn zeros(ty: llvm::Type) -> Parts {
    part_types(ty).into_iter().map(|part| Operand::constant(part, 0)).collect()
}

/// How an operation reads an integer, whose type does not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    /// Of an intrinsic such as `sadd` or `ucmp`.
    pub fn of_intrinsic(name: &str) -> Sign {
        if name.starts_with('s') { Sign::Signed } else { Sign::Unsigned }
    }
}

pub struct Emitter {
    pub function: Function,
    pub block: BlockId,
    pub emulates_doubles: bool,
}

impl Emitter {
    pub fn new(name: &str, family: &Family) -> Emitter {
        Emitter {
            function: Function::new(name),
            block: BlockId::ENTRY,
            emulates_doubles: family.emulates_fp64,
        }
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand)
    }

    pub fn op(&mut self, op: impl Into<Op>, ty: Type, arguments: &[Operand]) -> Operand {
        self.function.append(self.block, op.into(), ty, arguments)
    }

    pub fn alu(&mut self, alu: Alu, arguments: &[Operand]) -> Operand {
        use Alu::*;
        match (alu, arguments) {
            (Add | Sub | Or | Xor | Shl | ShrU | ShrS, &[a, b]) if b.bits() == Some(0) => a,
            (Add | Or | Xor, &[a, b]) if a.bits() == Some(0) => b,
            _ => self.op(alu, self.type_of(arguments[0]), arguments),
        }
    }

    pub fn with_constant(&mut self, alu: Alu, value: Operand, bits: impl Into<u64>) -> Operand {
        self.alu(alu, &[value, self.like(value, bits.into())])
    }

    /// A constant of the same type as `value`.
    pub fn like(&self, value: Operand, bits: u64) -> Operand {
        Operand::constant(self.type_of(value), bits)
    }

    pub fn compare(&mut self, cond: Cond, a: Operand, b: Operand) -> Operand {
        self.op(cond, Type::Bool, &[a, b])
    }

    pub fn compare_with(&mut self, cond: Cond, value: Operand, bits: u64) -> Operand {
        self.compare(cond, value, self.like(value, bits))
    }

    pub fn not(&mut self, value: Operand) -> Operand {
        self.with_constant(Alu::Xor, value, u64::MAX)
    }

    pub fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        if yes == no { yes } else { self.op(Op::Select, self.type_of(yes), &[condition, yes, no]) }
    }

    pub fn select_parts(&mut self, condition: Operand, yes: &[Operand], no: &[Operand]) -> Parts {
        yes.iter().zip(no).map(|(&yes, &no)| self.select(condition, yes, no)).collect()
    }

    /// Does nothing if the value has the type already.
    pub fn convert(&mut self, convert: Convert, value: Operand, ty: Type) -> Operand {
        if self.type_of(value) == ty { value } else { self.op(convert, ty, &[value]) }
    }

    /// From any integer or Boolean to any other.
    pub fn resize(&mut self, value: Operand, ty: Type, sign: Sign) -> Operand {
        if let Some(constant) = value.as_const() {
            let bits = match sign {
                Sign::Signed => constant.signed() as u64,
                Sign::Unsigned => constant.bits(),
            };
            return Operand::constant(ty, bits);
        }
        let extend = match sign {
            Sign::Signed => Convert::SignExtend,
            Sign::Unsigned => Convert::ZeroExtend,
        };
        let narrows = ty.bits() < self.type_of(value).bits();
        self.convert(if narrows { Convert::Truncate } else { extend }, value, ty)
    }

    /// A float's bits; an integer as it is.
    pub fn bits_of(&mut self, value: Operand) -> Operand {
        self.convert(Convert::Bitcast, value, self.type_of(value).as_integer())
    }
}
