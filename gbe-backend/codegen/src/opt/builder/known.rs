//! Bits at either end of an integer that are known to be zero.

use super::{Builder, Expr};
use crate::ir::{Alu, Const, Convert, Op, Type};

#[derive(Clone, Copy, Debug, Default)]
pub struct KnownBits {
    pub leading_zeros: u32,
    pub trailing_zeros: u32,
}

impl KnownBits {
    fn new(ty: Type, leading_zeros: u32, trailing_zeros: u32) -> KnownBits {
        KnownBits {
            leading_zeros: leading_zeros.min(ty.bits()),
            trailing_zeros: trailing_zeros.min(ty.bits()),
        }
    }

    pub fn of_constant(constant: Const) -> KnownBits {
        let ty = constant.ty();
        let bits = constant.bits();
        KnownBits::new(ty, bits.leading_zeros() - (64 - ty.bits()), bits.trailing_zeros())
    }

    pub(super) fn of_expr(builder: &Builder<'_>, expr: Expr, ty: Type) -> KnownBits {
        let [a, b, c] = expr.args.map(|arg| builder.known(arg));
        let width = ty.bits();
        let from = builder.type_of(expr.args[0]).bits();
        let shift = expr.args[1].bits().map(|count| count as u32 % width);
        let either = |a: KnownBits, b: KnownBits| {
            (a.leading_zeros.min(b.leading_zeros), a.trailing_zeros.min(b.trailing_zeros))
        };
        let (leading, trailing) = match (expr.op, shift) {
            (Op::Alu(Alu::And), _) => {
                (a.leading_zeros.max(b.leading_zeros), a.trailing_zeros.max(b.trailing_zeros))
            }
            (Op::Alu(Alu::Or | Alu::Xor | Alu::MinU | Alu::MaxU), _) => either(a, b),
            (Op::Select, _) => either(b, c),
            (Op::Alu(Alu::Add), _) => (either(a, b).0.saturating_sub(1), either(a, b).1),
            (Op::Alu(Alu::Sub), _) => (0, either(a, b).1),
            (Op::Alu(Alu::Mul), _) => (
                (a.leading_zeros + b.leading_zeros).saturating_sub(width),
                a.trailing_zeros + b.trailing_zeros,
            ),
            (Op::Alu(Alu::Shl), Some(count)) => {
                (a.leading_zeros.saturating_sub(count), a.trailing_zeros + count)
            }
            (Op::Alu(Alu::ShrU), Some(count)) => {
                (a.leading_zeros + count, a.trailing_zeros.saturating_sub(count))
            }
            (Op::Alu(Alu::ShrU), None) => (a.leading_zeros, 0),
            (Op::Convert(Convert::ZeroExtend), _) => {
                (a.leading_zeros + width - from, a.trailing_zeros)
            }
            (Op::Convert(Convert::SignExtend), _) => (0, a.trailing_zeros),
            (Op::Convert(Convert::Truncate), _) => {
                (a.leading_zeros.saturating_sub(from - width), a.trailing_zeros)
            }
            (Op::Pack, _) => (b.leading_zeros, a.trailing_zeros),
            _ => (0, 0),
        };
        KnownBits::new(ty, leading, trailing)
    }

    /// The bits of a value of type `ty` that may be set.
    pub fn possible(self, ty: Type) -> u64 {
        let below_top = ty.mask().checked_shr(self.leading_zeros).unwrap_or(0);
        below_top & u64::MAX.checked_shl(self.trailing_zeros).unwrap_or(0)
    }
}
