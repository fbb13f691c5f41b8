//! The math unit. Its results are inexact on hardware, so here they are off by a repeatable amount
//! within the bounds of the Ivy Bridge manual, volume 4 part 3.

use gen_isa::{MathFunction, Type};

use super::float::{Format, Real, exponent, power_of_two};
use crate::base::random::mix;

const LOG_ERROR: f64 = power_of_two(-22);
const SINE_ERROR: f64 = power_of_two(-12);

/// A float or half result. Those that the type holds exactly, such as `sqrt(4)`, stay exact.
#[inline(always)]
pub fn approximate(function: MathFunction, a: f64, b: f64, ty: Type, seed: u64) -> f64 {
    use MathFunction::*;
    let exact = match function {
        Inv => 1.0 / a,
        Log => a.log2(),
        Exp => a.exp2(),
        Sqrt => a.sqrt(),
        Rsqrt => 1.0 / a.sqrt(),
        Sin => a.sin(),
        Cos => a.cos(),
        Fdiv => a / b,
        _ => (b * a.abs().log2()).exp2(),
    };
    let nearest = Real::exact(exact).rounded(ty, 0);
    if !nearest.is_finite() || nearest == exact {
        return nearest;
    }
    // Rounding adds up to half a unit to these. Halves are floats rounded again.
    let unit = Format::of(Type::F).spacing(exact);
    let bound = match function {
        Inv | Sqrt => 0.5 * unit,
        Rsqrt | Exp | Fdiv => 1.5 * unit,
        Log => LOG_ERROR * exact.abs().max(1.0),
        Sin | Cos => SINE_ERROR * exact.abs(),
        _ => 4.0 * unit,
    };
    let noise = mix(mix(seed ^ function as u64, a.to_bits()), b.to_bits()) as i64 as f64
        * power_of_two(-63);
    let value = exact + noise * bound;
    let value = match function {
        Sin | Cos => value.clamp(-1.0, 1.0),
        _ => value.abs().copysign(exact),
    };
    Real::exact(value).rounded(ty, 0)
}

/// Starts the IEEE macro for `a / b` or for the square root of `a`. Gives either the approximation
/// that the `madm` steps refine, or the final result and `true`.
///
/// The hardware's steps carry extra exponent bits. Here, operands that would need them finish
/// early.
#[inline(always)]
pub fn start_macro(function: MathFunction, a: f64, b: f64, ty: Type) -> (Real, bool) {
    let format = Format::of(ty);
    let moderate = |value: f64| exponent(value).abs() < -format.least_exponent / 3;
    let fraction_is_all_ones =
        |value: f64| (value.to_bits() << 12).leading_ones() as i32 >= format.fraction_bits;
    if function == MathFunction::Invm {
        if moderate(a) && moderate(b) && !fraction_is_all_ones(b) {
            return (Real::exact(1.0 / b), false);
        }
        let quotient = a / b;
        let excess = (-quotient).mul_add(b, a) * b.signum();
        (
            if b == 0.0 {
                Real::exact(quotient)
            } else {
                Real::rounded_from(quotient, excess, &[a, b])
            },
            true,
        )
    } else if a > 0.0 && moderate(a) && !fraction_is_all_ones(a) {
        (Real::exact(1.0 / a.sqrt()), false)
    } else {
        let root = a.sqrt();
        (Real::rounded_from(root, (-root).mul_add(root, a), &[a]), true)
    }
}
