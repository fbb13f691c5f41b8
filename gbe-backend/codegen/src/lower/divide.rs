//! Division by a constant, after Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication".

use super::lowered;
use crate::ir::{Alu, Const, Operand, Type};
use crate::opt::builder::Builder;

pub fn by_constant(b: &mut Builder<'_>, op: Alu, x: Operand, divisor: Const) -> Operand {
    let ty = divisor.ty();
    let bits = divisor.bits();
    let quotient = match op {
        Alu::DivU | Alu::RemU if bits == 0 => return Operand::constant(ty, u64::MAX),
        _ if bits == 0 => {
            let sign = b.immediate(Alu::ShrS, x, ty.bits() - 1);
            return b.immediate(Alu::Xor, sign, ty.sign_bit() - 1);
        }
        Alu::RemU if bits.is_power_of_two() => return b.immediate(Alu::And, x, bits - 1),
        Alu::DivU | Alu::RemU => unsigned(b, x, bits),
        _ => {
            let quotient = signed(b, x, divisor.signed().unsigned_abs());
            if divisor.signed() < 0 { b.negate(quotient) } else { quotient }
        }
    };
    if matches!(op, Alu::DivS | Alu::DivU) {
        return quotient;
    }
    let multiple = lowered(b, Alu::Mul, ty, &[quotient, divisor.into()]);
    b.binary(Alu::Sub, x, multiple)
}

fn multiply_high(b: &mut Builder<'_>, op: Alu, x: Operand, factor: u128) -> Operand {
    let ty = b.type_of(x);
    lowered(b, op, ty, &[x, Operand::constant(ty, factor as u64)])
}

fn unsigned(b: &mut Builder<'_>, x: Operand, divisor: u64) -> Operand {
    let ty = b.type_of(x);
    let log = divisor.ilog2();
    if divisor.is_power_of_two() {
        return b.immediate(Alu::ShrU, x, log);
    }
    let divisor = u128::from(divisor);
    let largest = u128::from(b.bounds(x).largest);
    for shift in log..=ty.bits() + log {
        let scale = 1u128 << shift;
        let factor = scale.div_ceil(divisor);
        if (factor * divisor - scale) * largest >= scale {
            continue;
        } else if shift >= ty.bits() {
            let high = multiply_high(b, Alu::MulHighU, x, factor);
            return b.immediate(Alu::ShrU, high, shift - ty.bits());
        } else if ty == Type::I32 && factor * largest <= ty.mask().into() {
            let product = b.immediate(Alu::Mul, x, factor as u64);
            return b.immediate(Alu::ShrU, product, shift);
        }
    }
    // The factor needs one more bit than the type has, which an addition of x stands in for.
    let factor = (((2 << log) - divisor) << ty.bits()) / divisor + 1;
    let high = multiply_high(b, Alu::MulHighU, x, factor);
    let rest = b.binary(Alu::Sub, x, high);
    let half = b.immediate(Alu::ShrU, rest, 1u32);
    let sum = b.binary(Alu::Add, half, high);
    b.immediate(Alu::ShrU, sum, log)
}

fn signed(b: &mut Builder<'_>, x: Operand, magnitude: u64) -> Operand {
    let width = b.type_of(x).bits();
    let log = magnitude.ilog2();
    if magnitude == 1 || b.bounds(x).is_non_negative() {
        return unsigned(b, x, magnitude);
    }
    let sign = b.immediate(Alu::ShrS, x, width - 1);
    if magnitude.is_power_of_two() {
        let bias = b.immediate(Alu::And, sign, magnitude - 1);
        let biased = b.binary(Alu::Add, x, bias);
        return b.immediate(Alu::ShrS, biased, log);
    }
    // The factor's top bit is set, so as a signed number it is short by 2^width.
    let factor = (1u128 << (width + log)) / u128::from(magnitude) + 1;
    let high = multiply_high(b, Alu::MulHighS, x, factor);
    let sum = b.binary(Alu::Add, high, x);
    let floor = b.immediate(Alu::ShrS, sum, log);
    b.binary(Alu::Sub, floor, sign)
}
