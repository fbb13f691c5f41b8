//! Multiplies by words where the factors allow. A dword times a word runs at twice the rate of two
//! dwords, or at three times on a GPU that has no such multiply; two words at twice that again.

use super::builder::{Builder, rewrite};
use crate::ir::Sign::{self, Signed, Unsigned};
use crate::ir::{Alu, Convert, Function, Inst, Op, Operand, Type};

pub fn is_candidate(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Alu(Alu::Mul)
        && function.type_of(inst.results[0]) == Type::I32
        && inst.args.iter().all(|arg| arg.as_const().is_none())
}

pub fn run(function: &mut Function) {
    rewrite(function, |b, inst| {
        let product = match (inst.op, &inst.args[..]) {
            (Op::Alu(Alu::Mul), &[x, y]) if b.type_of(x) == Type::I32 && y.bits().is_none() => {
                of_bytes(b, x, y).or_else(|| by_word(b, x, y)).or_else(|| by_word(b, y, x))
            }
            _ => None,
        };
        match product {
            Some(product) => b.replace(inst.results[0], product),
            None => b.keep(inst),
        }
    });
}

fn as_byte(b: &Builder<'_>, x: Operand) -> Option<(Operand, Sign)> {
    let extends = |convert: Convert| Some((b.arguments(x, convert)?.0, convert.sign()));
    let found = extends(Convert::ZeroExtend).or_else(|| extends(Convert::SignExtend));
    found.filter(|&(inner, _)| b.type_of(inner) == Type::I8)
}

fn of_bytes(b: &mut Builder<'_>, x: Operand, y: Operand) -> Option<Operand> {
    let bytes = [as_byte(b, x)?, as_byte(b, y)?];
    let [x, y] = bytes.map(|(byte, sign)| b.resize(byte, Type::I16, sign));
    let product = b.binary(Alu::Mul, x, y);
    let sign = if bytes.iter().all(|byte| byte.1 == Unsigned) { Unsigned } else { Signed };
    Some(b.resize(product, Type::I32, sign))
}

fn by_word(b: &mut Builder<'_>, x: Operand, word: Operand) -> Option<Operand> {
    (b.bounds(word).largest <= u16::MAX.into()).then(|| b.binary(Alu::MulWord, x, word))
}
