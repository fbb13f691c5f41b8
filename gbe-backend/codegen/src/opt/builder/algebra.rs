//! Identities. Many move work from 64 bits to 32, where it takes half the instructions and
//! registers. None brings back an operation that lowering has removed, and none removes float
//! arithmetic, which a variant must keep to give the same bits.

use super::{Bounds, Builder, Expr};
use crate::ir::Sign::{self, Signed, Unsigned};
use crate::ir::{Alu, Cond, Const, Convert, Geometry, Op, Operand, Type};

pub fn simplify(b: &mut Builder<'_>, expr: Expr, ty: Type) -> Option<Operand> {
    let [x, y, z] = expr.args;
    match expr.op {
        Op::Copy => Some(x),
        Op::Alu(op) if op.arity() == 2 && !ty.is_float() => match y.as_const() {
            Some(constant) => with_constant(b, op, x, constant),
            None => of_values(b, op, x, y),
        },
        Op::Cmp(cond) if !cond.is_float() => comparison(b, cond, x, y),
        Op::Convert(convert) => conversion(b, convert, x, ty),
        Op::Select => selection(b, x, y, z),
        Op::Pack if y.bits() == Some(0) => Some(b.resize(x, Type::I64, Unsigned)),
        Op::Pack => {
            let (whole, _) = b.arguments(y, Convert::High)?;
            (b.arguments(x, Convert::Truncate)?.0 == whole).then_some(whole)
        }
        Op::MulWide { .. } => (y.bits() == Some(0)).then_some(Operand::constant(ty, 0)),
        _ => None,
    }
}

fn of_values(b: &mut Builder<'_>, op: Alu, x: Operand, y: Operand) -> Option<Operand> {
    match op {
        Alu::Sub | Alu::Xor if x == y => Some(Operand::constant(b.type_of(x), 0)),
        Alu::And | Alu::Or if x == y => Some(x),
        Alu::And | Alu::Or | Alu::Xor | Alu::DivU | Alu::RemU => in_32_bits(b, op, x, y),
        _ => None,
    }
}

fn with_constant(b: &mut Builder<'_>, op: Alu, x: Operand, constant: Const) -> Option<Operand> {
    use Alu::*;
    let ty = constant.ty();
    let bits = constant.bits();
    let possible = b.bounds(x).possible();
    let zero = Operand::constant(ty, 0);
    match op {
        Add | Sub | Or | Xor | Shl | ShrS | ShrU if bits == 0 => return Some(x),
        Mul if bits == 0 => return Some(zero),
        And if bits & possible == 0 => return Some(zero),
        And if possible & !bits == 0 => return Some(x),
        MinS | MinU | MaxS | MaxU => return settled_extreme(b, op, x, constant.into()),
        Or if bits == ty.mask() => return Some(constant.into()),
        Sub => return Some(b.immediate(Add, x, bits.wrapping_neg())),
        Mul if bits.is_power_of_two() => return Some(b.immediate(Shl, x, bits.ilog2())),
        Shl | ShrS | ShrU => return shift(b, op, x, bits),
        _ => {}
    }
    if let (Add | Mul | And | Or | Xor, Some((inner, earlier))) = (op, b.with_constant(x, op)) {
        let combined = b.immediate(op, constant.into(), earlier);
        return Some(b.binary(op, inner, combined));
    }
    match (op, b.definition(x)) {
        (Xor, Some(Expr { op: Op::Cmp(cond), args })) => {
            Some(b.compare(cond.inverse()?, args[0], args[1]))
        }
        (And, _) if ty == Type::I64 && bits >> 32 == 0 => {
            let low = b.low(x);
            let masked = b.immediate(And, low, bits);
            Some(b.resize(masked, ty, Unsigned))
        }
        (Or | Xor | DivU | RemU, _) => in_32_bits(b, op, x, constant.into()),
        _ => None,
    }
}

/// The argument that a minimum or maximum always gives.
fn settled_extreme(b: &Builder<'_>, op: Alu, x: Operand, y: Operand) -> Option<Operand> {
    let cond = match op {
        Alu::MinS => Cond::LeS,
        Alu::MinU => Cond::LeU,
        Alu::MaxS => Cond::GeS,
        _ => Cond::GeU,
    };
    let args = [b.bounds(x), b.bounds(y)];
    let holds = Bounds::of_result(cond.into(), Type::Bool, &args, &Geometry::default());
    Some(if holds.constant()?.bits() == 1 { x } else { y })
}

/// The 32-bit value whose zero or sign extension is `x`, where naming it costs nothing.
fn unextended(b: &mut Builder<'_>, x: Operand, sign: Sign) -> Option<Operand> {
    let unsigned_bits = 64 - b.bounds(x).largest.leading_zeros();
    let fits = match x {
        _ if b.type_of(x) != Type::I64 => false,
        Operand::Const(c) if sign == Signed => i32::try_from(c.signed()).is_ok(),
        _ if sign == Signed => unsigned_bits < 32 || b.arguments(x, Convert::SignExtend).is_some(),
        _ => unsigned_bits <= 32,
    };
    fits.then(|| b.low(x))
}

/// Narrows an operation whose result has no high half when its arguments have none.
fn in_32_bits(b: &mut Builder<'_>, op: Alu, x: Operand, y: Operand) -> Option<Operand> {
    let x = unextended(b, x, Unsigned)?;
    let y = unextended(b, y, Unsigned)?;
    let narrow = b.binary(op, x, y);
    Some(b.resize(narrow, Type::I64, Unsigned))
}

fn shift(b: &mut Builder<'_>, op: Alu, x: Operand, count: u64) -> Option<Operand> {
    let ty = b.type_of(x);
    let width = u64::from(ty.bits());
    if count >= width {
        return Some(b.immediate(op, x, count % width));
    }
    if let Some((inner, earlier)) = b.with_constant(x, op)
        && earlier < width
    {
        let total = count + earlier;
        if total >= width && op != Alu::ShrS {
            return Some(Operand::constant(ty, 0));
        }
        return Some(b.immediate(op, inner, total.min(width - 1)));
    }
    let known = b.bounds(x);
    if op == Alu::ShrS && known.is_non_negative() {
        return Some(b.immediate(Alu::ShrU, x, count));
    }
    if op == Alu::Shl || ty != Type::I64 {
        return None;
    }
    if count < 32 && known.trailing_zeros < 32 {
        return (op == Alu::ShrU).then(|| in_32_bits(b, op, x, Operand::constant(ty, count)))?;
    }
    let high = b.high(x);
    let high = b.immediate(op, high, count.saturating_sub(32));
    let extended = b.resize(high, ty, op.sign());
    Some(b.immediate(Alu::Shl, extended, 32u64.saturating_sub(count)))
}

fn comparison(b: &mut Builder<'_>, cond: Cond, x: Operand, y: Operand) -> Option<Operand> {
    if x == y {
        return Some(b.compare(cond, Operand::i32(0), Operand::i32(0)));
    }
    if let (Cond::Eq | Cond::Ne, Some(0)) = (cond, y.bits())
        && let Some((inner, _)) = extension(b, x)
        && b.type_of(inner) == Type::Bool
    {
        return Some(if cond == Cond::Eq { b.not(inner) } else { inner });
    }
    // Either extension keeps the unsigned order, and sign extension keeps the signed one too.
    [Signed, Unsigned].into_iter().find_map(|sign| {
        let x = unextended(b, x, sign)?;
        let y = unextended(b, y, sign)?;
        Some(b.compare(if sign == Signed { cond } else { cond.unsigned() }, x, y))
    })
}

/// What `x` extends, and how.
fn extension(b: &Builder<'_>, x: Operand) -> Option<(Operand, Sign)> {
    let expr = b.definition(x)?;
    match expr.op {
        Op::Convert(Convert::ZeroExtend) => Some((expr.args[0], Unsigned)),
        Op::Convert(Convert::SignExtend) => Some((expr.args[0], Signed)),
        _ => None,
    }
}

fn conversion(b: &mut Builder<'_>, convert: Convert, x: Operand, to: Type) -> Option<Operand> {
    let known = b.bounds(x);
    match (convert, extension(b, x)) {
        (Convert::Bitcast, _) => Some(b.arguments(x, convert)?.0),
        (Convert::Truncate, _) if to == Type::Bool => {
            let bit = b.immediate(Alu::And, x, 1u64);
            Some(b.compare(Cond::Ne, bit, Operand::constant(b.type_of(x), 0)))
        }
        (Convert::Truncate, _) if known.trailing_zeros >= to.bits() => {
            Some(Operand::constant(to, 0))
        }
        (Convert::Truncate | Convert::SignExtend, Some((inner, sign)))
        | (Convert::ZeroExtend, Some((inner, sign @ Unsigned))) => Some(b.resize(inner, to, sign)),
        (Convert::Truncate, None) => {
            let (inner, _) = b.arguments(x, convert).or(b.arguments(x, Op::Pack))?;
            Some(b.resize(inner, to, Unsigned))
        }
        (Convert::SignExtend, None) if known.is_non_negative() => Some(b.resize(x, to, Unsigned)),
        (Convert::High, _) if known.largest >> 32 == 0 => Some(Operand::i32(0)),
        (Convert::High, Some((_, Signed))) => {
            let low = b.low(x);
            Some(b.immediate(Alu::ShrS, low, 31u64))
        }
        (Convert::High, _) => high_half(b, x),
        _ => None,
    }
}

/// LLVM writes 32-bit arithmetic on a truncated `size_t` as arithmetic on its high half.
fn high_half(b: &mut Builder<'_>, x: Operand) -> Option<Operand> {
    let Expr { op, args: [first, second, _] } = b.definition(x)?;
    let is_all_high = |operand| b.bounds(operand).trailing_zeros >= 32;
    let (op, first, second) = match op {
        Op::Pack => return Some(second),
        Op::Alu(Alu::Shl) => {
            let count = (second.bits()? % 64).checked_sub(32)?;
            (Alu::Shl, b.low(first), Operand::i32(count as u32))
        }
        Op::Alu(op @ (Alu::Add | Alu::Sub)) if is_all_high(first) && is_all_high(second) => {
            (op, b.high(first), b.high(second))
        }
        Op::Alu(Alu::Mul) if is_all_high(first) => (Alu::Mul, b.high(first), b.low(second)),
        Op::Alu(Alu::Mul) if is_all_high(second) => (Alu::Mul, b.low(first), b.high(second)),
        _ => return None,
    };
    Some(b.binary(op, first, second))
}

fn selection(b: &mut Builder<'_>, test: Operand, yes: Operand, no: Operand) -> Option<Operand> {
    if let Some(bit) = test.bits() {
        return Some(if bit == 1 { yes } else { no });
    }
    if yes == no {
        return Some(yes);
    }
    if let Some((opposite, 1)) = b.with_constant(test, Alu::Xor) {
        return Some(b.select(opposite, no, yes));
    }
    if b.type_of(yes) != Type::Bool {
        return extreme(b, test, yes, no);
    }
    let (op, inverted, other) = match (yes.bits(), no.bits()) {
        (Some(1), _) => (Alu::Or, false, no),
        (Some(_), _) => (Alu::And, true, no),
        (_, Some(1)) => (Alu::Or, true, yes),
        (_, Some(_)) => (Alu::And, false, yes),
        _ => return None,
    };
    let test = if inverted { b.not(test) } else { test };
    Some(b.binary(op, test, other))
}

/// A choice between the two integers that `test` compares.
fn extreme(b: &mut Builder<'_>, test: Operand, yes: Operand, no: Operand) -> Option<Operand> {
    let cond = match b.definition(test)? {
        _ if b.type_of(yes) == Type::I64 => return None,
        Expr { op: Op::Cmp(cond), args } if args[..2] == [yes, no] => cond,
        Expr { op: Op::Cmp(cond), args } if args[..2] == [no, yes] => cond.swapped(),
        _ => return None,
    };
    let op = match cond {
        Cond::LtS | Cond::LeS => Alu::MinS,
        Cond::LtU | Cond::LeU => Alu::MinU,
        Cond::GtS | Cond::GeS => Alu::MaxS,
        Cond::GtU | Cond::GeU => Alu::MaxU,
        _ => return None,
    };
    Some(b.binary(op, yes, no))
}
