//! The operations on dwords, and the instructions that come down to each.

use gen_isa::{Instruction, Opcode, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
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

/// The operation on integers whose low 32 bits depend only on the sources' low 32 bits, or whose
/// sources fit the type that it works in.
pub fn integer_operation(instruction: &Instruction) -> Option<(Operation, Type)> {
    let sources = instruction.sources();
    let dst = instruction.dst.ty;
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

pub fn float_operation(instruction: &Instruction) -> Option<(Operation, Type)> {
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
