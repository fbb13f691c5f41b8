//! The range of an integer, taken as unsigned, and how many of its lowest bits are zero.

use super::fold;
use crate::ir::{Alu, Cond, Const, Convert, Geometry, Input, Op, Operand, Type};
use gen_binary::MAX_GROUP_SIZE;
use smallvec::SmallVec;

const MOST_LANES: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    ty: Type,
    least: u64,
    pub largest: u64,
    pub trailing_zeros: u32,
}

impl Bounds {
    pub fn of_type(ty: Type) -> Bounds {
        Bounds { ty, least: 0, largest: ty.mask(), trailing_zeros: 0 }
    }

    pub fn of_constant(constant: Const) -> Bounds {
        let ty = constant.ty();
        let bits = constant.bits();
        let trailing_zeros = bits.trailing_zeros().min(ty.bits());
        Bounds { ty, least: bits, largest: bits, trailing_zeros }
    }

    /// Of the result of a pure operation.
    pub fn of_result(op: Op, ty: Type, args: &[Bounds], geometry: &Geometry) -> Bounds {
        let constants: Option<SmallVec<[Operand; 3]>> =
            args.iter().map(|arg| arg.constant().map(Operand::from)).collect();
        if let Some(constant) = constants.and_then(|args| fold::evaluate(op, ty, &args)) {
            return Bounds::of_constant(constant);
        }
        // A range that wraps around says nothing.
        let range = range(op, args, geometry).filter(|(a, b)| a >> ty.bits() == b >> ty.bits());
        let (least, largest) = range.unwrap_or((0, u128::MAX));
        Bounds {
            ty,
            least: least as u64 & ty.mask(),
            largest: largest as u64 & ty.mask(),
            trailing_zeros: trailing_zeros(op, args).min(ty.bits()),
        }
    }

    pub fn constant(self) -> Option<Const> {
        (self.least == self.largest).then(|| Const::new(self.ty, self.least))
    }

    pub fn is_non_negative(self) -> bool {
        self.largest < self.ty.sign_bit()
    }

    /// The bits that may be set.
    pub fn possible(self) -> u64 {
        let below_top = u64::MAX.checked_shr(self.largest.leading_zeros()).unwrap_or(0);
        below_top & u64::MAX.checked_shl(self.trailing_zeros).unwrap_or(0)
    }

    fn range(self) -> Range {
        (self.least.into(), self.largest.into())
    }

    /// In the order of signed numbers, with the sign bit flipped.
    fn signed_range(self) -> Range {
        let sign = self.ty.sign_bit();
        if (self.least ^ self.largest) & sign != 0 {
            return Bounds::of_type(self.ty).range();
        }
        ((self.least ^ sign).into(), (self.largest ^ sign).into())
    }

    fn as_shift(self, shifted: Bounds) -> Option<u32> {
        Some((self.constant()?.bits() % u64::from(shifted.ty.bits())) as u32)
    }
}

/// The least and the largest result, before it is cut to its type.
type Range = (u128, u128);

fn range(op: Op, args: &[Bounds], geometry: &Geometry) -> Option<Range> {
    let below = |count: u32| (0, u128::from(count.saturating_sub(1)));
    let side = |sides: Option<[u32; 3]>, axis: u8| sides?.get(usize::from(axis)).copied();
    Some(match (op, args) {
        (Op::LocalId(axis), _) => below(side(geometry.group_size, axis).unwrap_or(MAX_GROUP_SIZE)),
        (Op::GroupId(axis), _) => below(side(geometry.group_count, axis)?),
        (Op::LaneId, _) => below(MOST_LANES),
        (Op::Input(Input::LocalSize(_) | Input::EnqueuedLocalSize(_)), _) => {
            (1, MAX_GROUP_SIZE.into())
        }
        (Op::Copy | Op::Convert(Convert::ZeroExtend | Convert::Truncate), [a]) => a.range(),
        (Op::Convert(Convert::SignExtend), [a]) if a.is_non_negative() => a.range(),
        (Op::Convert(Convert::High), [a]) => (a.range().0 >> 32, a.range().1 >> 32),
        (Op::Pack, [low, high]) => (high.range().0 << 32, high.range().1 << 32 | low.range().1),
        (Op::Select, [_, a, b]) => (a.least.min(b.least).into(), a.largest.max(b.largest).into()),
        (Op::MulWide { signed: false }, &[a, b]) => arithmetic(Alu::Mul, a, b)?,
        (Op::Alu(alu), &[a, b]) => arithmetic(alu, a, b)?,
        (Op::Cmp(cond), &[a, b]) => decide(cond, a, b).map(|holds| (holds.into(), holds.into()))?,
        _ => return None,
    })
}

fn arithmetic(op: Alu, a: Bounds, b: Bounds) -> Option<Range> {
    use Alu::*;
    let (a0, a1) = a.range();
    let (b0, b1) = b.range();
    let width = a.ty.bits();
    let op = match op {
        MinS if a.is_non_negative() && b.is_non_negative() => MinU,
        DivS if a.is_non_negative() && b.is_non_negative() => DivU,
        RemS if a.is_non_negative() && b.is_non_negative() => RemU,
        ShrS if a.is_non_negative() => ShrU,
        op => op,
    };
    Some(match (op, b.as_shift(a)) {
        (Add, _) => (a0 + b0, a1 + b1),
        (Sub, _) => ((1 << width) + a0 - b1, (1 << width) + a1 - b0),
        (Mul | MulWord, _) => (a0 * b0, a1 * b1),
        (MulHighU, _) => ((a0 * b0) >> width, (a1 * b1) >> width),
        (DivU, _) if b0 > 0 => (a0 / b1, a1 / b0),
        (RemU, _) if b0 > 0 => (0, a1.min(b1 - 1)),
        (And, _) => (0, a1.min(b1)),
        (Or, _) => (a0.max(b0), (a1 + b1).min((a.possible() | b.possible()).into())),
        (Xor, _) => (0, (a1 + b1).min((a.possible() | b.possible()).into())),
        (Shl, Some(count)) => (a0 << count, a1 << count),
        (ShrU, Some(count)) => (a0 >> count, a1 >> count),
        (ShrU, None) => (0, a1),
        (MinU, _) => (a0.min(b0), a1.min(b1)),
        (MaxU, _) => (a0.max(b0), a1.max(b1)),
        (MaxS, _) => {
            let [(a0, a1), (b0, b1)] = [a, b].map(Bounds::signed_range);
            let sign = u128::from(a.ty.sign_bit());
            (a0.max(b0) + sign, a1.max(b1) + sign)
        }
        _ => return None,
    })
}

fn decide(cond: Cond, a: Bounds, b: Bounds) -> Option<bool> {
    let [(a0, a1), (b0, b1)] =
        [a, b].map(if cond.is_signed() { Bounds::signed_range } else { Bounds::range });
    let settled = |always: bool, never: bool| (always || never).then_some(always);
    match cond.unsigned() {
        Cond::Eq => settled(false, a1 < b0 || b1 < a0),
        Cond::Ne => settled(a1 < b0 || b1 < a0, false),
        Cond::LtU => settled(a1 < b0, a0 >= b1),
        Cond::LeU => settled(a1 <= b0, a0 > b1),
        Cond::GtU => settled(a0 > b1, a1 <= b0),
        Cond::GeU => settled(a0 >= b1, a1 < b0),
        _ => None,
    }
}

fn trailing_zeros(op: Op, args: &[Bounds]) -> u32 {
    use Alu::*;
    use Convert::{SignExtend, Truncate, ZeroExtend};
    match (op, args) {
        (Op::Alu(And), [a, b]) => a.trailing_zeros.max(b.trailing_zeros),
        (Op::Alu(Add | Sub | Or | Xor | MinU | MaxU | MinS | MaxS), [a, b])
        | (Op::Select, [_, a, b]) => a.trailing_zeros.min(b.trailing_zeros),
        (Op::Alu(Mul), [a, b]) => a.trailing_zeros + b.trailing_zeros,
        (Op::Alu(Shl), &[a, b]) => a.trailing_zeros + b.as_shift(a).unwrap_or(0),
        (Op::Alu(ShrU), &[a, b]) => b.as_shift(a).map_or(0, |n| a.trailing_zeros.saturating_sub(n)),
        (Op::Copy | Op::Pack | Op::Convert(ZeroExtend | SignExtend | Truncate), [a, ..]) => {
            a.trailing_zeros
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// A byte, and some bounds that it lies within.
    fn bounded() -> impl Strategy<Value = (Const, Bounds)> {
        let slack = || prop_oneof![Just(0u8), 0..4u8, any::<u8>()];
        (any::<u8>(), slack(), slack(), 0..9u32).prop_map(|(byte, below, above, zeros)| {
            let bounds = Bounds {
                ty: Type::I8,
                least: byte.saturating_sub(below).into(),
                largest: byte.saturating_add(above).into(),
                trailing_zeros: byte.trailing_zeros().min(zeros),
            };
            (Const::new(Type::I8, byte.into()), bounds)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_result_lies_within_its_bounds((a, of_a) in bounded(), (b, of_b) in bounded()) {
            let sums = Alu::ALL.iter().filter(|alu| alu.accepts(Type::I8) && alu.arity() == 2);
            let tests = Cond::ALL.iter().map(|&cond| (Op::Cmp(cond), Type::Bool));
            for (op, ty) in sums.map(|&alu| (Op::Alu(alu), Type::I8)).chain(tests) {
                let Some(result) = fold::evaluate(op, ty, &[a.into(), b.into()]) else { continue };
                let bounds = Bounds::of_result(op, ty, &[of_a, of_b], &Geometry::default());
                prop_assert!((bounds.least..=bounds.largest).contains(&result.bits()), "{}", op);
                prop_assert_eq!(result.bits() & !bounds.possible(), 0, "{}", op);
            }
        }
    }
}
