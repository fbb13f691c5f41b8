//! Float operations and conversions that must pass through 32 bits: 64-bit types never convert
//! directly to or from bytes and halves (Mesa, `brw_eu_validate.c`).

use super::lowered;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{Alu, Cond, Convert, Op, Operand, Type};
use crate::opt::builder::Builder;

pub fn expand(b: &mut Builder<'_>, op: Alu, ty: Type, args: &[Operand]) -> Option<Operand> {
    op.is_single_precision().then(|| in_singles(b, op.into(), ty, args)).flatten()
}

/// Does in `f32` any arithmetic or comparison of halves.
pub fn in_singles(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Operand]) -> Option<Operand> {
    if !matches!(op, Op::Alu(_) | Op::Cmp(_)) || b.type_of(args[0]) != Type::F16 {
        return None;
    }
    let singles: Vec<Operand> = args.iter().map(|&arg| resize(b, arg, Type::F32)).collect();
    if ty == Type::Bool {
        return Some(b.build(op, ty, &singles));
    }
    let result = b.build(op, Type::F32, &singles);
    Some(resize(b, result, Type::F16))
}

pub fn expand_conversion(
    b: &mut Builder<'_>,
    op: Convert,
    to: Type,
    x: Operand,
) -> Option<Operand> {
    use {Convert::*, Type::*};
    let halfway = match (op, b.type_of(x), to) {
        (FloatToSigned | FloatToUnsigned, F16, _) | (FloatResize, F16, F64) => resize(b, x, F32),
        (FloatToUnsigned, F64, I8 | I16) => {
            let dword = b.build(op, I32, &[x]);
            let bounded = b.immediate(Alu::MinU, dword, to.mask());
            return Some(b.resize(bounded, to, Unsigned));
        }
        (FloatToSigned, F64, I8 | I16) => {
            let dword = b.build(op, I32, &[x]);
            let highest = to.sign_bit() - 1;
            let below = b.immediate(Alu::MinS, dword, highest);
            let bounded = b.immediate(Alu::MaxS, below, !highest);
            return Some(b.resize(bounded, to, Unsigned));
        }
        // An integer that a float cannot hold exactly overflows a half, so it rounds only once.
        (SignedToFloat | UnsignedToFloat, _, F16) => {
            let single = b.build(op, F32, &[x]);
            return Some(resize(b, single, F16));
        }
        (SignedToFloat | UnsignedToFloat, I8 | I16, F64) => b.resize(x, I32, op.sign()),
        (FloatResize, F64, F16) => round_to_odd(b, x),
        _ => return None,
    };
    Some(lowered(b, op, to, &[halfway]))
}

fn resize(b: &mut Builder<'_>, x: Operand, to: Type) -> Operand {
    b.build(Convert::FloatResize, to, &[x])
}

/// The `f32` next to `x` whose last bit is set if it is inexact. Rounding that again gives what
/// rounding `x` once would.
fn round_to_odd(b: &mut Builder<'_>, x: Operand) -> Operand {
    let nearest = resize(b, x, Type::F32);
    let back = resize(b, nearest, Type::F64);
    let size = b.unary(Alu::FAbs, x);
    let rounded_size = b.unary(Alu::FAbs, back);
    let grew = b.compare(Cond::FGt, rounded_size, size);
    let inexact = b.compare(Cond::FNe, rounded_size, size);
    let bits = b.bitcast(nearest, Type::I32);
    let step = b.resize(grew, Type::I32, Signed);
    let sticky = b.resize(inexact, Type::I32, Unsigned);
    let truncated = b.binary(Alu::Add, bits, step);
    let odd = b.binary(Alu::Or, truncated, sticky);
    b.bitcast(odd, Type::F32)
}
