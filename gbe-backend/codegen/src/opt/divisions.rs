//! Takes divisions from the math unit, which is slow and shares only one of the two pipes.
//!
//! The choices for floats show in the results, so they are made before a kernel is specialised.

use super::builder::{Builder, Expr, rewrite};
use crate::analysis::{closure::Closure, loops::Loops, uniformity::Uniformity};
use crate::ir::Sign::Signed;
use crate::ir::cfg::Cfg;
use crate::ir::{Alu, BlockId, Cond, Convert, Function, Inst, Op, Operand, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// The divisions that repay a reciprocal for each lane, and one for the whole thread.
const SHARING_VARYING: u32 = 4;
const SHARING_UNIFORM: u32 = 2;
/// Outside these powers of two a divisor is scaled first, so that its reciprocal is normal.
const MODERATE: i32 = 96;
const SCALE: i32 = 32;

pub fn is_candidate(inst: &Inst) -> bool {
    matches!(inst.op, Op::Alu(alu) if alu == Alu::FDiv || alu.is_division())
}

/// Reciprocals are used only if they are within 1 ULP, which keeps a quotient within OpenCL's 2.5.
pub fn run(function: &mut Function, alu: &gen_device::Alu) {
    let survey = Survey::of(function);
    rewrite(function, |b, inst| {
        let quicker = match (inst.op, &inst.args[..]) {
            (Op::Alu(Alu::FDiv), &[x, y]) if alu.has_precise_math => {
                let quicker = survey.of_floats(b, &inst, x, y);
                quicker.or_else(|| (!alu.has_pow).then(|| survey.without_fdiv(b, &inst, x, y)))
            }
            (Op::Alu(op), &[x, y]) if op.is_division() => survey.of_integers(b, op, x, y),
            _ => None,
        };
        match quicker {
            Some(result) => b.replace(inst.results[0], result),
            None => b.keep(inst),
        }
    });
}

struct Survey {
    value_count: usize,
    uniformity: Uniformity,
    loops: Loops,
    homes: Vec<BlockId>,
    /// The floats that come to be rounded to whole numbers. Programs expect 6 / 3 to reach 2.
    rounded: Closure,
    sharing: FxHashMap<Operand, u32>,
    quotients: FxHashSet<Expr>,
}

impl Survey {
    fn of(function: &Function) -> Survey {
        let mut sharing = FxHashMap::default();
        let mut quotients = FxHashSet::default();
        let mut sources: Vec<_> = function.passed_values().map(|(arg, to)| (to, arg)).collect();
        let mut roots = Vec::new();
        for inst in function.insts().filter(|inst| inst.op.is_pure()) {
            match inst.op {
                Op::Alu(Alu::FDiv) => *sharing.entry(inst.args[1]).or_default() += 1,
                Op::Alu(Alu::DivS | Alu::DivU) => {
                    quotients.extend([Expr::new(inst.op, &inst.args)])
                }
                Op::Convert(Convert::FloatToSigned | Convert::FloatToUnsigned)
                | Op::Alu(Alu::Floor | Alu::Ceil | Alu::RoundToZero | Alu::RoundToEven) => {
                    roots.extend(inst.uses());
                }
                _ => {}
            }
            sources.extend(inst.uses().map(|used| (inst.results[0], used)));
        }
        let mut rounded = Closure::new(function.value_count(), &sources);
        rounded.mark(roots);
        Survey {
            value_count: function.value_count(),
            uniformity: Uniformity::estimate(function),
            loops: Loops::new(function, &Cfg::new(function)),
            homes: function.homes(),
            rounded,
            sharing,
            quotients,
        }
    }

    fn is_uniform(&self, x: Operand) -> bool {
        x.as_value().is_none_or(|value| value.index() < self.value_count)
            && self.uniformity.is_uniform(x)
    }

    /// Whether `x` comes from outside a loop that `block` is in.
    fn is_invariant(&self, x: Operand, block: BlockId) -> bool {
        let home = x.as_value().and_then(|value| self.homes.get(value.index()));
        let around = home.zip(self.loops.innermost(block));
        around.is_some_and(|(&home, the_loop)| !self.loops.contains(the_loop, home))
    }

    fn of_floats(
        &self,
        b: &mut Builder<'_>,
        inst: &Inst,
        x: Operand,
        y: Operand,
    ) -> Option<Operand> {
        if b.type_of(x) != Type::F32 {
            return None;
        } else if x == Operand::f32(1.0) {
            return Some(b.unary(Alu::Reciprocal, y));
        } else if self.rounded.is_marked(inst.results[0]) || self.is_uniform(x) {
            return None;
        }
        if let Some(divisor) = y.bits().map(|bits| f32::from_bits(bits as u32)) {
            let is_moderate = (2f32.powi(-MODERATE)..2f32.powi(MODERATE)).contains(&divisor.abs());
            return is_moderate.then(|| b.binary(Alu::FMul, x, Operand::f32(divisor.recip())));
        }
        let enough = if self.is_uniform(y) { SHARING_UNIFORM } else { SHARING_VARYING };
        let is_shared = self.sharing.get(&y).is_some_and(|&count| count >= enough);
        (is_shared || self.is_uniform(y) && self.is_invariant(y, b.block()))
            .then(|| by_reciprocal(b, x, y))
    }

    fn without_fdiv(&self, b: &mut Builder<'_>, inst: &Inst, x: Operand, y: Operand) -> Operand {
        if b.type_of(x) == Type::F16 {
            let [x, y] = [x, y].map(|half| b.build(Convert::FloatResize, Type::F32, &[half]));
            let reciprocal = b.unary(Alu::Reciprocal, y);
            let quotient = b.binary(Alu::FMul, x, reciprocal);
            return b.build(Convert::FloatResize, Type::F16, &[quotient]);
        }
        let first = by_reciprocal(b, x, y);
        if !self.rounded.is_marked(inst.results[0]) {
            return first;
        }
        // One correction makes a whole quotient exact. It would spoil zeros and infinities.
        let negated = b.unary(Alu::FNeg, y);
        let rest = b.build(Alu::Fma, Type::F32, &[negated, first, x]);
        let correction = by_reciprocal(b, rest, y);
        let second = b.binary(Alu::FAdd, first, correction);
        let size = b.unary(Alu::FAbs, second);
        let is_ordinary = b.compare(Cond::FGt, size, Operand::f32(0.0));
        b.select(is_ordinary, second, first)
    }

    fn of_integers(&self, b: &mut Builder<'_>, op: Alu, x: Operand, y: Operand) -> Option<Operand> {
        if b.type_of(x) != Type::I32 || y.bits().is_some() {
            return None;
        }
        let divide = if op.sign() == Signed { Alu::DivS } else { Alu::DivU };
        let is_repeated =
            self.is_uniform(y) && !self.is_uniform(x) && self.is_invariant(y, b.block());
        if divide == Alu::DivU && is_repeated {
            return Some(by_multiplication(b, op, x, y));
        }
        let has_quotient = self.quotients.contains(&Expr::new(divide.into(), &[x, y]));
        (op != divide && has_quotient).then(|| remainder(b, divide, x, y))
    }
}

fn by_reciprocal(b: &mut Builder<'_>, x: Operand, y: Operand) -> Operand {
    let power = |exponent| Operand::f32(2f32.powi(exponent));
    let size = b.unary(Alu::FAbs, y);
    let is_large = b.compare(Cond::FGt, size, power(MODERATE));
    let is_small = b.compare(Cond::FLt, size, power(-MODERATE));
    let scale = b.select(is_large, power(-SCALE), power(0));
    let scale = b.select(is_small, power(SCALE), scale);
    let scaled = b.binary(Alu::FMul, y, scale);
    let reciprocal = b.unary(Alu::Reciprocal, scaled);
    let quotient = b.binary(Alu::FMul, x, reciprocal);
    b.binary(Alu::FMul, quotient, scale)
}

/// All ones if `y` is 0, for which a remainder must equal the quotient.
fn if_zero(b: &mut Builder<'_>, y: Operand) -> Operand {
    let is_zero = b.compare(Cond::Eq, y, Operand::i32(0));
    b.resize(is_zero, Type::I32, Signed)
}

fn remainder(b: &mut Builder<'_>, divide: Alu, x: Operand, y: Operand) -> Operand {
    let quotient = b.binary(divide, x, y);
    let ones = if_zero(b, y);
    let kept = b.not(ones);
    let dividend = b.binary(Alu::And, x, kept);
    let factor = b.binary(Alu::Or, y, ones);
    let multiple = b.binary(Alu::Mul, quotient, factor);
    b.binary(Alu::Sub, dividend, multiple)
}

/// The estimate of the quotient is short by at most one.
fn by_multiplication(b: &mut Builder<'_>, op: Alu, x: Operand, y: Operand) -> Operand {
    let factor = b.binary(Alu::DivU, Operand::i32(u32::MAX), y);
    let estimate = b.binary(Alu::MulHighU, x, factor);
    let multiple = b.binary(Alu::Mul, estimate, y);
    let rest = b.binary(Alu::Sub, x, multiple);
    let result = if op == Alu::RemU {
        let less = b.binary(Alu::Sub, rest, y);
        b.binary(Alu::MinU, rest, less)
    } else {
        let is_short = b.compare(Cond::GeU, rest, y);
        let minus_one = b.resize(is_short, Type::I32, Signed);
        b.binary(Alu::Sub, estimate, minus_one)
    };
    let ones = if_zero(b, y);
    b.binary(Alu::Or, result, ones)
}
