//! Keeps signalling NaNs from a minimum or maximum that would return NaN for them, where OpenCL
//! wants the other operand (IGC, `WAFMinFMax`).

use crate::ir::{Alu, Const, Convert, Function, Op, Operand, Type};
use crate::opt::builder::{Builder, rewrite};

pub fn quieten_extremes(function: &mut Function) {
    if !function.insts().any(|inst| is_extreme(inst.op)) {
        return;
    }
    rewrite(function, |b, mut inst| {
        if is_extreme(inst.op) {
            inst.args.iter_mut().for_each(|arg| *arg = quietened(b, *arg));
        }
        b.keep(inst);
    });
}

fn is_extreme(op: Op) -> bool {
    matches!(op, Op::Alu(Alu::FMin | Alu::FMax) | Op::Reduce(Alu::FMin | Alu::FMax))
}

/// The minimum of `x` and a quiet NaN is `x`, or a quiet NaN.
fn quietened(b: &mut Builder<'_>, x: Operand) -> Operand {
    let ty = b.type_of(x);
    let quiet_nan = Const::new(ty, ty.sign_bit() - 1).into();
    match x.bits() {
        Some(bits) if bits & !ty.sign_bit() > infinity(ty) => quiet_nan,
        Some(_) => x,
        None if is_computed(b, x) => x,
        None => b.binary(Alu::FMin, x, quiet_nan),
    }
}

fn infinity(ty: Type) -> u64 {
    match ty {
        Type::F16 => 0x7c00,
        Type::F32 => f32::INFINITY.to_bits().into(),
        _ => f64::INFINITY.to_bits(),
    }
}

/// Arithmetic makes only quiet NaNs.
fn is_computed(b: &Builder<'_>, x: Operand) -> bool {
    b.definition(x).is_some_and(|expr| match expr.op {
        Op::Alu(Alu::FAdd | Alu::FMul | Alu::Fma | Alu::FMin | Alu::FMax) => true,
        Op::Convert(Convert::SignedToFloat | Convert::UnsignedToFloat) => true,
        Op::Alu(Alu::FNeg | Alu::FAbs) => is_computed(b, expr.args[0]),
        _ => false,
    })
}
