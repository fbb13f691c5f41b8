//! Finds, in sums, the four products of two dwords' bytes, of which `dp4a` makes one instruction.

use super::builder::{Builder, rewrite};
use crate::ir::Sign::{self, Signed, Unsigned};
use crate::ir::{Alu, Convert, Function, Op, Operand, Type};

/// A sum is searched as far as this many terms.
const MOST_TERMS: usize = 64;

/// One byte of a dword, extended.
#[derive(Clone, Copy)]
struct Byte {
    dword: Operand,
    index: u64,
    sign: Sign,
}

/// The dot product that a term belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Dot {
    op: Alu,
    dwords: [Operand; 2],
}

impl Dot {
    fn is_like(self, other: Dot) -> bool {
        let [x, y] = other.dwords;
        self == other || self.op != Alu::DotSU && self == Dot { dwords: [y, x], ..other }
    }
}

pub fn run(function: &mut Function) {
    let uses = function.use_counts();
    let is_shared = |x: Operand| x.as_value().and_then(|it| uses.get(it.index())) > Some(&1);
    rewrite(function, |b, inst| {
        let dot = match (inst.op, &inst.args[..]) {
            (Op::Alu(Alu::Add), &[x, y]) if b.type_of(x) == Type::I32 => {
                let has_product = [x, y].iter().any(|&term| as_product(b, term).is_some());
                has_product.then(|| with_dot(b, terms_of(b, [x, y], is_shared))).flatten()
            }
            _ => None,
        };
        match dot {
            Some(sum) => b.replace(inst.results[0], sum),
            None => b.keep(inst),
        }
    });
}

/// Sums that others use too stay whole.
fn terms_of(
    b: &Builder<'_>,
    pair: [Operand; 2],
    is_shared: impl Fn(Operand) -> bool,
) -> Vec<Operand> {
    let mut terms = pair.to_vec();
    let mut index = 0;
    while index < terms.len() && terms.len() < MOST_TERMS {
        match b.arguments(terms[index], Alu::Add).filter(|_| !is_shared(terms[index])) {
            Some((x, y)) => {
                terms[index] = x;
                terms.push(y);
            }
            None => index += 1,
        }
    }
    terms
}

/// The sum of `terms`, if four of them make a dot product.
fn with_dot(b: &mut Builder<'_>, terms: Vec<Operand>) -> Option<Operand> {
    let products: Vec<_> = terms.iter().map(|&term| as_product(b, term)).collect();
    let place_of = |dot: Dot, index| {
        products.iter().position(|it| it.is_some_and(|it| it.1 == index && it.0.is_like(dot)))
    };
    let (dot, places) =
        products.iter().flatten().filter(|it| it.1 == 0).find_map(|&(dot, _)| {
            Some((dot, (0..4).map(|index| place_of(dot, index)).collect::<Option<Vec<_>>>()?))
        })?;
    let rest = (0..terms.len()).filter(|place| !places.contains(place));
    // The other products stay on top, where the next addition finds them.
    let (above, below): (Vec<_>, Vec<_>) = rest.partition(|&place| products[place].is_some());
    let sum = below.iter().fold(Operand::i32(0), |sum, &it| b.binary(Alu::Add, sum, terms[it]));
    let sum = b.build(dot.op, Type::I32, &[dot.dwords[0], dot.dwords[1], sum]);
    Some(above.iter().fold(sum, |sum, &it| b.binary(Alu::Add, sum, terms[it])))
}

/// Also gives which of the bytes it multiplies.
fn as_product(b: &Builder<'_>, term: Operand) -> Option<(Dot, u64)> {
    let widened = as_extension(b, term).filter(|&(word, _)| b.type_of(word) == Type::I16);
    let (x, y) = b.arguments(widened.map_or(term, |it| it.0), Alu::Mul)?;
    let [x, y] = [as_byte(b, x)?, as_byte(b, y)?];
    let (op, dwords) = match (x.sign, y.sign) {
        (Signed, Signed) => (Alu::DotS, [x.dword, y.dword]),
        (Unsigned, Unsigned) => (Alu::DotU, [x.dword, y.dword]),
        (Signed, Unsigned) => (Alu::DotSU, [x.dword, y.dword]),
        (Unsigned, Signed) => (Alu::DotSU, [y.dword, x.dword]),
    };
    let is_exact = widened.is_none_or(|(_, sign)| (sign == Unsigned) == (op == Alu::DotU));
    (is_exact && x.index == y.index).then_some((Dot { op, dwords }, x.index))
}

fn as_extension(b: &Builder<'_>, x: Operand) -> Option<(Operand, Sign)> {
    let extends = |convert: Convert| Some((b.arguments(x, convert)?.0, convert.sign()));
    extends(Convert::ZeroExtend).or_else(|| extends(Convert::SignExtend))
}

fn as_byte(b: &Builder<'_>, x: Operand) -> Option<Byte> {
    let byte = |(dword, shift): (Operand, u64), sign| {
        let is_byte = b.type_of(dword) == Type::I32 && shift.is_multiple_of(8) && shift < 32;
        is_byte.then_some(Byte { dword, index: shift / 8, sign })
    };
    let shifted = |x| {
        let shift = b.with_constant(x, Alu::ShrU).or_else(|| b.with_constant(x, Alu::ShrS));
        shift.unwrap_or((x, 0))
    };
    if let Some((inner, sign)) = as_extension(b, x).filter(|it| b.type_of(it.0) == Type::I8) {
        byte(shifted(b.arguments(inner, Convert::Truncate)?.0), sign)
    } else if let Some((inner, 0xff)) = b.with_constant(x, Alu::And) {
        byte(shifted(inner), Unsigned)
    } else if let Some((dword, 24)) = b.with_constant(x, Alu::ShrU) {
        byte((dword, 24), Unsigned)
    } else if let Some((inner, 24)) = b.with_constant(x, Alu::ShrS) {
        let (dword, raised) = b.with_constant(inner, Alu::Shl).unwrap_or((inner, 0));
        byte((dword, 24u64.checked_sub(raised)?), Signed)
    } else {
        None
    }
}
