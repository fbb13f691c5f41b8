//! Integer operations that Gen has for some widths only, or not at all.

use super::{divide, lowered};
use crate::ir::Sign::{self, Signed, Unsigned};
use crate::ir::{Alu, Cond, Convert, Op, Operand, Type};
use crate::opt::builder::Builder;

pub fn expand(b: &mut Builder<'_>, op: Alu, ty: Type, args: &[Operand]) -> Option<Operand> {
    use Alu::*;
    let x = args[0];
    let y = args[args.len() - 1];
    Some(match (op, ty) {
        (SubSatU, _) => {
            let larger = b.binary(MaxU, x, y);
            b.binary(Sub, larger, y)
        }
        (AddSatU, Type::I64) => {
            let room = b.not(y);
            let smaller = b.binary(MinU, x, room);
            b.binary(Add, smaller, y)
        }
        // A negated source wraps before `add.sat` sees it (Mesa, `lower_sub_sat`).
        (SubSatS, _) => saturate_signed(b, Sub, x, y),
        (AddSatS, Type::I64) => saturate_signed(b, Add, x, y),
        (MulHighS | MulHighU | DivS | DivU | RemS | RemU, Type::I8 | Type::I16)
        | (LeadingZeros | TrailingZeros | PopCount | BitReverse, Type::I8 | Type::I16) => {
            in_dwords(b, op, x, y)
        }
        (DivS | DivU | RemS | RemU, _) => divide::by_constant(b, op, x, y.as_const()?),
        (MulHighS | MulHighU, Type::I32) => {
            let product = multiply_wide(b, op.sign(), x, y);
            b.high(product)
        }
        (Mul, Type::I64) if !y.bits().is_some_and(u64::is_power_of_two) => multiply_long(b, x, y),
        (MulHighS | MulHighU, Type::I64) => multiply_long_high(b, op.sign(), x, y),
        (LeadingZeros | TrailingZeros | PopCount | BitReverse, Type::I64) => by_halves(b, op, x),
        _ => return None,
    })
}

fn saturate_signed(b: &mut Builder<'_>, op: Alu, x: Operand, y: Operand) -> Operand {
    let ty = b.type_of(x);
    let wrapped = b.binary(op, x, y);
    let sign_changed = b.binary(Alu::Xor, wrapped, x);
    let could_overflow = b.binary(Alu::Xor, if op == Alu::Add { wrapped } else { x }, y);
    let both = b.binary(Alu::And, sign_changed, could_overflow);
    let overflowed = b.compare(Cond::LtS, both, Operand::constant(ty, 0));
    let sign = b.immediate(Alu::ShrS, x, ty.bits() - 1);
    let limit = b.immediate(Alu::Xor, sign, ty.sign_bit() - 1);
    b.select(overflowed, limit, wrapped)
}

fn in_dwords(b: &mut Builder<'_>, op: Alu, x: Operand, y: Operand) -> Operand {
    let ty = b.type_of(x);
    let unused_bits = 32 - ty.bits();
    let x = b.resize(x, Type::I32, op.sign());
    let y = b.resize(y, Type::I32, op.sign());
    let result = match op {
        Alu::MulHighS | Alu::MulHighU => {
            let product = b.binary(Alu::Mul, x, y);
            b.immediate(Alu::ShrU, product, ty.bits())
        }
        Alu::LeadingZeros => {
            let count = b.unary(op, x);
            b.immediate(Alu::Sub, count, unused_bits)
        }
        Alu::TrailingZeros => {
            let stopped = b.immediate(Alu::Or, x, 1u32 << ty.bits());
            b.unary(op, stopped)
        }
        Alu::BitReverse => {
            let reversed = b.unary(op, x);
            b.immediate(Alu::ShrU, reversed, unused_bits)
        }
        _ => lowered(b, op, Type::I32, &[x, y][..op.arity()]),
    };
    b.resize(result, ty, Unsigned)
}

fn by_halves(b: &mut Builder<'_>, op: Alu, x: Operand) -> Operand {
    let low = b.low(x);
    let high = b.high(x);
    let of_low = b.unary(op, low);
    let of_high = b.unary(op, high);
    let sum = b.binary(Alu::Add, of_low, of_high);
    let count = match op {
        Alu::BitReverse => return b.pack(of_high, of_low),
        Alu::PopCount => sum,
        _ => {
            let first = if op == Alu::LeadingZeros { of_high } else { of_low };
            let is_empty = b.compare(Cond::Eq, first, Operand::i32(32));
            b.select(is_empty, sum, first)
        }
    };
    b.resize(count, Type::I64, Unsigned)
}

fn multiply_wide(b: &mut Builder<'_>, sign: Sign, x: Operand, y: Operand) -> Operand {
    b.build(Op::MulWide { signed: sign == Signed }, Type::I64, &[x, y])
}

fn multiply_long(b: &mut Builder<'_>, x: Operand, y: Operand) -> Operand {
    let are_signed_dwords = [x, y].iter().all(|&factor| match factor.as_const() {
        Some(constant) => i32::try_from(constant.signed()).is_ok(),
        None => b.arguments(factor, Convert::SignExtend).is_some(),
    });
    let x_low = b.low(x);
    let y_low = b.low(y);
    if are_signed_dwords {
        return multiply_wide(b, Signed, x_low, y_low);
    }
    let product = multiply_wide(b, Unsigned, x_low, y_low);
    let x_high = b.high(x);
    let y_high = b.high(y);
    let crossed = [b.binary(Alu::Mul, x_low, y_high), b.binary(Alu::Mul, x_high, y_low)];
    let crossed = b.binary(Alu::Add, crossed[0], crossed[1]);
    let low = b.low(product);
    let high = b.high(product);
    let high = b.binary(Alu::Add, high, crossed);
    b.pack(low, high)
}

fn multiply_long_high(b: &mut Builder<'_>, sign: Sign, x: Operand, y: Operand) -> Operand {
    // x * y + carry, of 32-bit numbers, cannot overflow 64 bits.
    let multiply_add = |b: &mut Builder<'_>, x, y, carry| {
        let product = multiply_wide(b, Unsigned, x, y);
        let carry = b.resize(carry, Type::I64, Unsigned);
        let sum = b.binary(Alu::Add, product, carry);
        (sum, b.high(sum))
    };
    let x_low = b.low(x);
    let x_high = b.high(x);
    let y_low = b.low(y);
    let y_high = b.high(y);
    let (_, carry) = multiply_add(b, x_low, y_low, Operand::i32(0));
    let (middle, first_carry) = multiply_add(b, x_high, y_low, carry);
    let middle = b.low(middle);
    let (_, second_carry) = multiply_add(b, x_low, y_high, middle);
    let (top, _) = multiply_add(b, x_high, y_high, first_carry);
    let second_carry = b.resize(second_carry, Type::I64, Unsigned);
    let mut result = b.binary(Alu::Add, top, second_carry);
    if sign == Signed {
        for (negative, other) in [(x, y), (y, x)] {
            let sign = b.immediate(Alu::ShrS, negative, 63u32);
            let excess = b.binary(Alu::And, sign, other);
            result = b.binary(Alu::Sub, result, excess);
        }
    }
    result
}
