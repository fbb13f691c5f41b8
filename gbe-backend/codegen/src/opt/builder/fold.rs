//! Evaluates operations on constants. Float arithmetic is left to LLVM and the GPU.

use crate::ir::{Alu, Cond, Const, Convert, Op, Operand, Type};
use smallvec::SmallVec;

pub fn evaluate(op: Op, ty: Type, args: &[Operand]) -> Option<Const> {
    let args: SmallVec<[Const; 3]> =
        args.iter().map(|arg| arg.as_const()).collect::<Option<_>>()?;
    let bits = match (op, args.as_slice()) {
        (Op::Alu(alu), &[a]) => unary(alu, a)?,
        (Op::Alu(alu), &[a, b]) => binary(alu, a, b)?,
        (Op::Cmp(cond), &[a, b]) => compare(cond, a, b)?.into(),
        (Op::Convert(Convert::SignExtend), [a]) => a.signed() as u64,
        (Op::Convert(Convert::ZeroExtend | Convert::Truncate | Convert::Bitcast), [a]) => a.bits(),
        (Op::Convert(Convert::High), [a]) => a.bits() >> 32,
        (Op::Pack, [low, high]) => low.bits() | high.bits() << 32,
        (Op::MulWide { signed: true }, [a, b]) => (a.signed() * b.signed()) as u64,
        (Op::MulWide { signed: false }, [a, b]) => a.bits() * b.bits(),
        _ => return None,
    };
    Some(Const::new(ty, bits))
}

fn unary(op: Alu, a: Const) -> Option<u64> {
    let ty = a.ty();
    let bits = a.bits();
    Some(match op {
        Alu::Abs => a.signed().unsigned_abs(),
        Alu::LeadingZeros => (bits.leading_zeros() - (64 - ty.bits())).into(),
        Alu::TrailingZeros => bits.trailing_zeros().min(ty.bits()).into(),
        Alu::PopCount => bits.count_ones().into(),
        Alu::BitReverse => bits.reverse_bits() >> (64 - ty.bits()),
        Alu::FNeg => bits ^ ty.sign_bit(),
        Alu::FAbs => bits & !ty.sign_bit(),
        _ => return None,
    })
}

fn binary(op: Alu, a: Const, b: Const) -> Option<u64> {
    let ty = a.ty();
    let width = ty.bits();
    let [ua, ub] = [a, b].map(|x| u128::from(x.bits()));
    let [sa, sb] = [a, b].map(|x| i128::from(x.signed()));
    let count = b.bits() % u64::from(width);
    let limit = i128::from(ty.sign_bit());
    // Narrower types are divided as dwords.
    let extreme = (sa >> 127) ^ ((1 << (width.max(32) - 1)) - 1);
    let wide = match op {
        Alu::Add => ua + ub,
        Alu::Sub => ua.wrapping_sub(ub),
        Alu::Mul => ua * ub,
        Alu::MulWord => ua * (ub & 0xffff),
        Alu::MulHighS => ((sa * sb) >> width) as u128,
        Alu::MulHighU => (ua * ub) >> width,
        Alu::DivS => sa.checked_div(sb).unwrap_or(extreme) as u128,
        Alu::DivU => ua.checked_div(ub).unwrap_or(u128::MAX),
        Alu::RemS => sa.checked_rem(sb).unwrap_or(extreme) as u128,
        Alu::RemU => ua.checked_rem(ub).unwrap_or(u128::MAX),
        Alu::And => ua & ub,
        Alu::Or => ua | ub,
        Alu::Xor => ua ^ ub,
        Alu::Shl => ua << count,
        Alu::ShrS => (sa >> count) as u128,
        Alu::ShrU => ua >> count,
        Alu::MinS => sa.min(sb) as u128,
        Alu::MinU => ua.min(ub),
        Alu::MaxS => sa.max(sb) as u128,
        Alu::MaxU => ua.max(ub),
        Alu::AddSatS => (sa + sb).clamp(-limit, limit - 1) as u128,
        Alu::AddSatU => (ua + ub).min(ty.mask().into()),
        Alu::SubSatS => (sa - sb).clamp(-limit, limit - 1) as u128,
        Alu::SubSatU => ua.saturating_sub(ub),
        _ => return None,
    };
    Some(wide as u64)
}

fn compare(cond: Cond, a: Const, b: Const) -> Option<bool> {
    let order =
        if cond.is_signed() { a.signed().cmp(&b.signed()) } else { a.bits().cmp(&b.bits()) };
    Some(match cond {
        Cond::Eq => order.is_eq(),
        Cond::Ne => order.is_ne(),
        Cond::LtS | Cond::LtU => order.is_lt(),
        Cond::LeS | Cond::LeU => order.is_le(),
        Cond::GtS | Cond::GtU => order.is_gt(),
        Cond::GeS | Cond::GeU => order.is_ge(),
        _ => return None,
    })
}
