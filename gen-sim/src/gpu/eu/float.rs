//! IEEE arithmetic in all four rounding modes, on a host that only rounds to nearest.

use gen_device::Family;
use gen_isa::{Operand, Type};

/// Fields of cr0.0.
pub const ROUNDING_BITS: u32 = 3 << 4;
const KEEP_DOUBLE_DENORMALS: u32 = 1 << 6;
pub const KEEP_FLOAT_DENORMALS: u32 = 1 << 7;
const KEEP_HALF_DENORMALS: u32 = 1 << 10;

/// The bits of cr0.0 that a thread can set.
pub fn selectable_modes(family: &Family) -> u32 {
    let denormals = KEEP_DOUBLE_DENORMALS | KEEP_FLOAT_DENORMALS | KEEP_HALF_DENORMALS;
    ROUNDING_BITS | if family.alu.has_float_denormals { denormals } else { 0 }
}

/// Where there is no choice, only doubles have denormals.
pub fn fixed_modes(family: &Family) -> u32 {
    KEEP_DOUBLE_DENORMALS & !selectable_modes(family)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

impl Rounding {
    fn of(control: u32) -> Self {
        [Self::Nearest, Self::Up, Self::Down, Self::Zero][(control >> 4 & 3) as usize]
    }
}

pub struct Format {
    pub fraction_bits: i32,
    /// Of the least normal number.
    pub least_exponent: i32,
    largest: f64,
    keep_denormals: u32,
}

impl Format {
    pub const fn of(ty: Type) -> Self {
        let (fraction_bits, least_exponent, largest, keep_denormals) = match ty {
            Type::Hf => (10, -14, 65504.0, KEEP_HALF_DENORMALS),
            Type::Df => (52, -1022, f64::MAX, KEEP_DOUBLE_DENORMALS),
            _ => (23, -126, f32::MAX as f64, KEEP_FLOAT_DENORMALS),
        };
        Self { fraction_bits, least_exponent, largest, keep_denormals }
    }

    /// The distance between a float's or a half's values around `value`.
    pub fn spacing(&self, value: f64) -> f64 {
        power_of_two(exponent(value).max(self.least_exponent) - self.fraction_bits)
    }
}

pub const fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;
/// From a half's fields to a double's.
const HALF_SHIFT: u32 = 52 - 10;
const HALF_REBIAS: u64 = (1023 - 15) << 52;
const LEAST_NORMAL_HALF: f64 = power_of_two(-14);

/// Written without branches, like its inverse, so that it vectorises.
#[inline(always)]
fn decode_half(bits: u64) -> f64 {
    let magnitude = bits & (HALF_SIGN - 1);
    let sign = (bits & HALF_SIGN) << 48;
    let normal = (magnitude << HALF_SHIFT) + HALF_REBIAS;
    let denormal = (f64::from_bits(normal + (1 << 52)) - LEAST_NORMAL_HALF).to_bits();
    let special = normal | f64::INFINITY.to_bits() | u64::from(magnitude > HALF_INFINITY) << 51;
    let finite = if magnitude < 0x400 { denormal } else { normal };
    f64::from_bits(sign | if magnitude < HALF_INFINITY { finite } else { special })
}

#[inline(always)]
fn encode_half(value: f64) -> u64 {
    let fraction = |value: f64| value.to_bits() >> HALF_SHIFT & 0x3ff;
    let normal = value.abs().to_bits().wrapping_sub(HALF_REBIAS) >> HALF_SHIFT;
    let denormal = fraction(value.abs() + LEAST_NORMAL_HALF);
    let special = HALF_INFINITY | fraction(value) | u64::from(value.is_nan()) << 9;
    let finite = if value.abs() < LEAST_NORMAL_HALF { denormal } else { normal };
    value.to_bits() >> 48 & HALF_SIGN | if value.is_finite() { finite } else { special }
}

#[inline(always)]
pub fn decode(bits: u64, ty: Type) -> f64 {
    match ty {
        Type::Hf => decode_half(bits),
        Type::Df => f64::from_bits(bits),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The bits of a value that `ty` holds exactly.
#[inline(always)]
pub fn encode(value: f64, ty: Type) -> u64 {
    match ty {
        Type::Hf => encode_half(value),
        Type::Df => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}

/// Applies a source's modifiers to its bits.
#[inline]
pub fn modified(bits: u64, source: Operand) -> u64 {
    let sign = 1 << (8 * source.ty.bytes() - 1);
    bits & !(sign * u64::from(source.abs)) ^ (sign * u64::from(source.negate))
}

#[inline]
pub fn keeps_denormals(ty: Type, control: u32) -> bool {
    control & Format::of(ty).keep_denormals != 0
}

#[inline]
pub fn flushed(value: f64, ty: Type, control: u32) -> f64 {
    let flushes = !keeps_denormals(ty, control) && exponent(value) < Format::of(ty).least_exponent;
    if flushes { 0f64.copysign(value) } else { value }
}

/// A real number, as the nearest double and the side of it on which the number lies.
#[derive(Clone, Copy)]
pub struct Real {
    pub value: f64,
    /// Only its sign counts.
    excess: f64,
}

/// Knuth's error-free addition.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

impl Real {
    pub const fn exact(value: f64) -> Self {
        Self { value, excess: 0.0 }
    }

    /// `value` came from `operands` with the error `excess`, which means nothing unless all are
    /// finite.
    #[inline(always)]
    pub fn rounded_from(value: f64, excess: f64, operands: &[f64]) -> Self {
        let excess = if !operands.iter().all(|operand| operand.is_finite())
            || excess.is_nan() && value.is_finite()
        {
            0.0
        } else if value.is_infinite() {
            -value
        } else {
            excess
        };
        Self { value, excess }
    }

    pub const fn from_bits(value: u64, excess: u64) -> Self {
        Self { value: f64::from_bits(value), excess: f64::from_bits(excess) }
    }

    pub const fn to_bits(self) -> (u64, u64) {
        (self.value.to_bits(), self.excess.to_bits())
    }

    pub fn from_integer(integer: i128) -> Self {
        let value = integer as f64;
        Self { value, excess: (integer - value as i128) as f64 }
    }

    /// Terms that cancel exactly give -0 when rounding down.
    #[inline(always)]
    fn with_sign_of_zero(self, terms: [f64; 2], control: u32) -> Self {
        let cancels = self.value == 0.0
            && self.excess == 0.0
            && terms.iter().any(|term| term.is_sign_negative());
        if cancels && Rounding::of(control) == Rounding::Down { Self::exact(-0.0) } else { self }
    }

    #[inline(always)]
    pub fn sum(a: f64, b: f64, control: u32) -> Self {
        let (value, excess) = two_sum(a, b);
        Self::rounded_from(value, excess, &[a, b]).with_sign_of_zero([a, b], control)
    }

    #[inline(always)]
    pub fn product(a: f64, b: f64) -> Self {
        // Scaling keeps the error of a tiny product from underflowing.
        let scale = if exponent(a * b) < -900 { power_of_two(600) } else { 1.0 };
        let (small, large) = if a.abs() < b.abs() { (a, b) } else { (b, a) };
        Self::rounded_from(a * b, (small * scale).mul_add(large, -(a * b) * scale), &[a, b])
    }

    /// `a * b + c`, whose error follows Boldo and Muller's ErrFma.
    #[inline(always)]
    pub fn fused(a: f64, b: f64, c: f64, control: u32) -> Self {
        let value = a.mul_add(b, c);
        let product = a * b;
        let (low, lowest) = two_sum(c, a.mul_add(b, -product));
        let (high, middle) = two_sum(product, low);
        let excess = (high - value) + middle + lowest;
        Self::rounded_from(value, excess, &[a, b, c]).with_sign_of_zero([product, c], control)
    }

    /// Clamped to 0 and 1; NaN becomes 0.
    pub fn saturated(self) -> Self {
        match self.value {
            value if value > 0.0 && value < 1.0 => self,
            value => Self::exact(if value >= 1.0 { 1.0 } else { 0.0 }),
        }
    }

    fn step(self) -> f64 {
        if self.excess > 0.0 { self.value.next_up() } else { self.value.next_down() }
    }

    /// The value of `ty` that cr0's rounding mode picks.
    #[inline(always)]
    pub fn rounded(self, ty: Type, control: u32) -> f64 {
        let mode = match Rounding::of(control) {
            Rounding::Zero if self.value.is_sign_negative() => Rounding::Up,
            Rounding::Zero => Rounding::Down,
            mode => mode,
        };
        if ty == Type::Df {
            let steps = mode == Rounding::Up && self.excess > 0.0
                || mode == Rounding::Down && self.excess < 0.0;
            return if steps { self.step() } else { self.value };
        }
        // Rounding to odd first makes the second rounding right.
        let odd = if self.excess != 0.0 && self.value.to_bits() & 1 == 0 {
            self.step()
        } else {
            self.value
        };
        if ty == Type::F && mode == Rounding::Nearest {
            return (odd as f32).into();
        } else if !odd.is_finite() {
            return odd;
        }
        let format = Format::of(ty);
        let spacing = format.spacing(odd);
        let value = spacing
            * match mode {
                Rounding::Up => (odd / spacing).ceil(),
                Rounding::Down => (odd / spacing).floor(),
                _ => (odd / spacing).round_ties_even(),
            };
        match mode {
            _ if value.abs() <= format.largest => value,
            Rounding::Up if value < 0.0 => -format.largest,
            Rounding::Down if value > 0.0 => format.largest,
            _ => f64::INFINITY.copysign(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_decodes_and_encodes_as_the_library_has_it() {
        for bits in 0..=u16::MAX {
            let value = half::f16::from_bits(bits).to_f64();
            assert_eq!(decode_half(bits.into()).to_bits(), value.to_bits());
            assert_eq!(encode_half(value), u64::from(half::f16::from_f64(value).to_bits()));
        }
    }
}
