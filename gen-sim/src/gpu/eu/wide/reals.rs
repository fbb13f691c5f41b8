//! Floating-point operations on rows, as doubles.

use gen_isa::{Condition, Instruction, Opcode, Options, Type};

use super::pass::Pass;
use crate::gpu::eu::float::{self, ROUNDING_BITS, Real};
use crate::gpu::eu::{integer, math};

#[derive(Clone, Copy)]
pub struct Plan {
    source_count: u8,
    /// It moves or selects bits, without arithmetic.
    copies: bool,
    /// The nearest double to the result rounds to the destination's nearest value.
    double_suffices: bool,
}

/// Whether the side of each double on which the exact result lies is known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Excess {
    None,
    InExtraRow,
}

/// Runs `$stage` with `$ty` as a constant, so that each type gets straight code.
macro_rules! for_type {
    ($ty:ident, $stage:expr) => {
        match $ty {
            Type::Hf => {
                let $ty = Type::Hf;
                $stage
            }
            Type::Df => {
                let $ty = Type::Df;
                $stage
            }
            _ => {
                let $ty = Type::F;
                $stage
            }
        }
    };
}

#[inline(always)]
fn real(bits: u64) -> f64 {
    f64::from_bits(bits)
}

impl Plan {
    pub fn new(instruction: &Instruction) -> Option<Self> {
        use Opcode::*;
        let sources = instruction.sources();
        let Instruction { opcode, dst, condition, .. } = *instruction;
        let alike = sources.iter().filter(|source| source.ty == dst.ty).count();
        let copies = (opcode == Mov || opcode == Sel && condition.is_none())
            && alike > 0
            && !instruction.has(Options::SATURATE);
        let known = matches!(opcode, Mov | Sel | Cmp | Add | Mul | Mad | Madm | Math)
            || matches!(opcode, Rndd | Rndu | Rnde | Rndz | Frc);
        (known && (!copies || alike == sources.len() && condition.is_none())).then_some(Self {
            source_count: sources.len() as u8,
            copies,
            double_suffices: dst.ty == Type::Df
                || matches!(opcode, Add | Mul) && dst.ty == instruction.execution_type(),
        })
    }

    /// Tells whether the extra row holds the accumulator's values, which it never does.
    #[inline(always)]
    pub fn run(self, pass: &mut Pass) -> bool {
        let instruction = pass.instruction;
        let control = pass.control;
        let Instruction { opcode, condition, dst, .. } = *instruction;
        for index in 0..self.source_count.into() {
            let source = instruction.src[index];
            if source.negate || source.abs {
                pass.map(index, |bits| float::modified(bits, source));
            }
            if !self.copies {
                let ty = source.ty;
                for_type!(ty, pass.map(index, |bits| float::decode(bits, ty).to_bits()));
                flush(pass, index, ty);
            }
        }
        let nearest = self.double_suffices && control & ROUNDING_BITS == 0;
        let mut has_excess = false;
        macro_rules! exactly {
            (|$a:pat_param, $b:pat_param, $c:pat_param| $real:expr) => {{
                has_excess = true;
                pass.zip_all(
                    #[inline(always)]
                    |[a, b, c, _]| {
                        let ($a, $b, $c) = (real(a), real(b), real(c));
                        $real.to_bits()
                    },
                )
            }};
        }
        match opcode {
            Opcode::Mov => {}
            Opcode::Sel if condition.is_none() => pass.select(pass.predicate),
            Opcode::Cmp | Opcode::Sel => {
                let holds = pass.lanes_meeting(|a, b| [real(a), real(b)]);
                if opcode == Opcode::Cmp {
                    pass.answer(holds);
                    return false;
                }
                let extreme =
                    matches!(condition, Some(Condition::Less | Condition::GreaterOrEqual));
                let lone = if extreme { pass.lanes_where(|_, b| real(b).is_nan()) } else { 0 };
                pass.select(holds | lone);
            }
            Opcode::Add if nearest => pass.zip(|a, b| (real(a) + real(b)).to_bits()),
            Opcode::Mul if nearest => pass.zip(|a, b| (real(a) * real(b)).to_bits()),
            Opcode::Mad | Opcode::Madm if nearest => {
                pass.zip_all(|[a, b, c, _]| (real(b).mul_add(real(c), real(a)).to_bits(), 0));
            }
            Opcode::Add => exactly!(|a, b, _| Real::sum(a, b, control)),
            Opcode::Mul => exactly!(|a, b, _| Real::product(a, b)),
            Opcode::Mad | Opcode::Madm => exactly!(|a, b, c| Real::fused(b, c, a, control)),
            Opcode::Frc => exactly!(|a, _, _| Real::sum(a, -a.floor(), control)),
            Opcode::Rndd => pass.map(0, |a| real(a).floor().to_bits()),
            Opcode::Rndu => pass.map(0, |a| real(a).ceil().to_bits()),
            Opcode::Rnde => pass.map(0, |a| real(a).round_ties_even().to_bits()),
            Opcode::Rndz => pass.map(0, |a| real(a).trunc().to_bits()),
            _ => {
                let function = instruction.function.expect("the plan admits no other opcode");
                let seed = pass.seed;
                let is_binary = self.source_count > 1;
                has_excess = instruction.is_macro();
                pass.zip_enabled(
                    #[inline(always)]
                    |[a, b, _]| {
                        let a = real(a);
                        let b = if is_binary { real(b) } else { 0.0 };
                        let (result, is_final) = match has_excess {
                            true => math::start_macro(function, a, b, dst.ty),
                            false => (
                                Real::exact(math::approximate(function, a, b, dst.ty, seed)),
                                false,
                            ),
                        };
                        let (value, excess) = result.to_bits();
                        (value, excess, is_final)
                    },
                );
            }
        }
        if !dst.ty.is_float() {
            to_integers(pass);
        } else if !self.copies {
            finish(pass, if has_excess { Excess::InExtraRow } else { Excess::None });
        }
        false
    }
}

#[inline(always)]
fn flush(pass: &mut Pass, index: usize, ty: Type) {
    // Conversions keep half denormals in any mode.
    let converts_half = pass.instruction.opcode == Opcode::Mov && ty == Type::Hf;
    if !converts_half && !float::keeps_denormals(ty, pass.control) {
        let least = float::power_of_two(float::Format::of(ty).least_exponent);
        pass.map(index, |bits| if real(bits).abs() < least { bits & 1 << 63 } else { bits });
    }
}

#[inline(always)]
fn to_integers(pass: &mut Pass) {
    match pass.instruction.dst.ty {
        Type::Uq => pass.map(0, |bits| real(bits) as u64),
        ty => {
            let (least, most) = integer::range(ty);
            pass.map(0, |bits| (real(bits) as i64).max(least as i64).min(most as i64) as u64);
        }
    }
    pass.test_against_zero();
}

/// Converts a row of qwords of type `ty` to the destination's type.
#[inline(always)]
pub fn from_integers(pass: &mut Pass, ty: Type) {
    let bias = u64::from(ty.is_signed_integer()) << 63;
    pass.zip_all(|[value, ..]| {
        // Either half is an exact double.
        let high = f64::from(((value ^ bias) >> 32) as u32) - (bias >> 32) as f64;
        Real::sum(high * float::power_of_two(32), f64::from(value as u32), 0).to_bits()
    });
    finish(pass, Excess::InExtraRow);
}

/// Saturates, rounds, tests and encodes the result.
#[inline(always)]
fn finish(pass: &mut Pass, excess: Excess) {
    let has_excess = excess == Excess::InExtraRow;
    let instruction = pass.instruction;
    let control = pass.control;
    let ty = instruction.dst.ty;
    let saturates = instruction.has(Options::SATURATE);
    if control & ROUNDING_BITS == 0 && !saturates && (!has_excess || ty == Type::Df) {
        for_type!(ty, pass.map(0, |bits| Real::exact(real(bits)).rounded(ty, 0).to_bits()));
    } else {
        pass.zip_all(
            #[inline(always)]
            |[value, _, _, excess]| {
                let result = Real::from_bits(value, if has_excess { excess } else { 0 });
                let result = if saturates { result.saturated() } else { result };
                (result.rounded(ty, control).to_bits(), 0)
            },
        );
    }
    flush(pass, 0, ty);
    if instruction.condition.is_some() && instruction.opcode != Opcode::Math {
        pass.flags = pass.lanes_meeting(|a, _| [real(a), 0.0]);
    }
    for_type!(ty, pass.map(0, |bits| float::encode(real(bits), ty)));
}
