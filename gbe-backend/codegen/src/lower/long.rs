//! Computes 64-bit integers as pairs of dwords, where the GPU has none or restricts their regions.
//!
//! Afterwards an `i64` is only packed, taken apart, sent in a message, or made from a double.

use crate::ir::Sign::{self, Signed, Unsigned};
use crate::ir::{Alu, Cond, Convert, Function, Inst, Op, Operand, Type};
use crate::opt::builder::{Builder, rewrite};

/// The low dword, and the high one.
type Pair = [Operand; 2];

const TWO_TO_32: f32 = 4_294_967_296.0;

pub fn run(function: &mut Function) {
    split_params(function);
    rewrite(function, |b, inst| {
        let result = inst.results.first().copied();
        match result.and_then(|result| expand(b, inst.op, b.type_of(result), &inst.args)) {
            Some(lowered) => b.replace(inst.results[0], lowered),
            None => b.keep(inst),
        }
    });
}

fn split_params(function: &mut Function) {
    for id in function.block_ids() {
        let mut joins = Vec::new();
        for param in std::mem::take(&mut function[id].params) {
            if function.type_of(param) == Type::I64 {
                let halves = [(); 2].map(|()| function.add_param(id, Type::I32).into());
                joins.push(Inst::new(Op::Pack, &halves, &[param]));
            } else {
                function[id].params.push(param);
            }
        }
        function[id].insts.splice(..0, joins);
        let mut terminator = std::mem::take(&mut function[id].terminator);
        for edge in terminator.edges_mut() {
            for arg in std::mem::take(&mut edge.args) {
                match function.type_of(arg) {
                    Type::I64 => edge.args.extend(function.append_halves(id, arg)),
                    _ => edge.args.push(arg),
                }
            }
        }
        function[id].terminator = terminator;
    }
}

fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Operand]) -> Option<Operand> {
    use Convert::*;
    let first = *args.first()?;
    let last = *args.last()?;
    let [low, high] = match (op, b.type_of(last), ty) {
        (Op::Alu(alu), _, Type::I64) => {
            let x = split(b, first);
            let y = split(b, last);
            arithmetic(b, alu, x, y)?
        }
        (Op::Cmp(cond), Type::I64, _) => {
            let x = split(b, first);
            let y = split(b, last);
            return Some(compare(b, cond, x, y));
        }
        (Op::Select, _, Type::I64) => {
            let yes = split(b, args[1]);
            let no = split(b, last);
            select(b, first, yes, no)
        }
        (Op::MulWide { signed }, ..) => {
            let high = if signed { Alu::MulHighS } else { Alu::MulHighU };
            [Alu::Mul, high].map(|alu| b.binary(alu, first, last))
        }
        (Op::Reduce(alu), _, Type::I64) => {
            let x = split(b, first);
            reduce(b, alu, x)
        }
        (Op::Convert(from @ (SignedToFloat | UnsignedToFloat)), Type::I64, Type::F32) => {
            let x = split(b, first);
            return Some(to_float(b, x, from.sign()));
        }
        (Op::Convert(FloatToUnsigned), Type::F32, Type::I64) => to_unsigned(b, first),
        (Op::Convert(FloatToSigned), Type::F32, Type::I64) => to_signed(b, first),
        _ => return None,
    };
    Some(b.pack(low, high))
}

fn split(b: &mut Builder<'_>, x: Operand) -> Pair {
    [b.low(x), b.high(x)]
}

fn constant(bits: u64) -> Pair {
    [bits as u32, (bits >> 32) as u32].map(Operand::i32)
}

fn select(b: &mut Builder<'_>, condition: Operand, yes: Pair, no: Pair) -> Pair {
    [0, 1].map(|half| b.select(condition, yes[half], no[half]))
}

/// Gives nothing for what earlier lowering removes.
fn arithmetic(b: &mut Builder<'_>, op: Alu, x: Pair, y: Pair) -> Option<Pair> {
    use Alu::*;
    let mut pick = |cond| {
        let is_first = compare(b, cond, x, y);
        select(b, is_first, x, y)
    };
    Some(match op {
        MinS => pick(Cond::LtS),
        MinU => pick(Cond::LtU),
        MaxS => pick(Cond::GtS),
        MaxU => pick(Cond::GtU),
        And | Or | Xor => [0, 1].map(|half| b.binary(op, x[half], y[half])),
        Add | Sub => add(b, op, x, y),
        Shl | ShrS | ShrU => shift(b, op, x, y[0]),
        Abs => {
            let is_negative = b.compare(Cond::LtS, x[1], Operand::i32(0));
            negate_if(b, is_negative, x)
        }
        _ => return None,
    })
}

/// A true Boolean is -1, so a carry is subtracted and a borrow added.
fn add(b: &mut Builder<'_>, op: Alu, x: Pair, y: Pair) -> Pair {
    let [low, high] = [0, 1].map(|half| b.binary(op, x[half], y[half]));
    let (smaller, undo) = if op == Alu::Add { (low, Alu::Sub) } else { (x[0], Alu::Add) };
    let wraps = b.compare(Cond::LtU, smaller, y[0]);
    let minus_one = b.resize(wraps, Type::I32, Signed);
    let is_exact = y[0].bits() == Some(0);
    [low, if is_exact { high } else { b.binary(undo, high, minus_one) }]
}

fn negate_if(b: &mut Builder<'_>, condition: Operand, x: Pair) -> Pair {
    let negated = add(b, Alu::Sub, constant(0), x);
    select(b, condition, negated, x)
}

fn compare(b: &mut Builder<'_>, cond: Cond, x: Pair, y: Pair) -> Operand {
    let by_low = b.compare(cond.unsigned(), x[0], y[0]);
    let by_high = b.compare(cond, x[1], y[1]);
    match cond {
        Cond::Eq => b.binary(Alu::And, by_low, by_high),
        Cond::Ne => b.binary(Alu::Or, by_low, by_high),
        _ => {
            let is_tied = b.compare(Cond::Eq, x[1], y[1]);
            b.select(is_tied, by_low, by_high)
        }
    }
}

/// Bits move from the `source` dword towards the `target` one. Dword shifts count modulo 32.
fn shift(b: &mut Builder<'_>, op: Alu, x: Pair, count: Operand) -> Pair {
    let (source, target, along, across) = match op {
        Alu::Shl => (0, 1, Alu::Shl, Alu::ShrU),
        _ => (1, 0, Alu::ShrU, Alu::Shl),
    };
    let mut near = x;
    near[source] = b.binary(op, x[source], count);
    // Two steps, since the bits that cross may have to move by the whole 32.
    let crossing = b.immediate(across, x[source], 1u32);
    let rest = b.immediate(Alu::Xor, count, 31u32);
    let rest = if rest.bits().is_some() { b.immediate(Alu::And, rest, 31u32) } else { rest };
    let crossing = b.binary(across, crossing, rest);
    let staying = b.binary(along, x[target], count);
    near[target] = b.binary(Alu::Or, staying, crossing);

    let mut far = [near[source]; 2];
    far[source] = if op == Alu::ShrS { b.immediate(op, x[1], 31u32) } else { Operand::i32(0) };
    let whole_dwords = b.immediate(Alu::And, count, 32u32);
    let is_far = b.compare(Cond::Ne, whole_dwords, Operand::i32(0));
    select(b, is_far, far, near)
}

fn reduce(b: &mut Builder<'_>, op: Alu, x: Pair) -> Pair {
    let over_lanes = |b: &mut Builder<'_>, op, value| b.emit(Op::Reduce(op), Type::I32, &[value]);
    let high = over_lanes(b, op, x[1]);
    let (of_low, loser) = match op {
        Alu::MinS | Alu::MinU => (Alu::MinU, u32::MAX),
        Alu::MaxS | Alu::MaxU => (Alu::MaxU, 0),
        Alu::Add => {
            // The lanes' words cannot overflow a dword.
            let words =
                [b.immediate(Alu::And, x[0], 0xffffu32), b.immediate(Alu::ShrU, x[0], 16u32)];
            let [first, second] = words.map(|word| over_lanes(b, op, word));
            let second = shift(b, Alu::Shl, [second, Operand::i32(0)], Operand::i32(16));
            return add(b, op, [first, high], second);
        }
        _ => return [over_lanes(b, op, x[0]), high],
    };
    let is_finalist = b.compare(Cond::Eq, x[1], high);
    let low = b.select(is_finalist, x[0], Operand::i32(loser));
    [over_lanes(b, of_low, low), high]
}

/// Rounds the 32 leading bits, with the last one set if any bit below them is.
fn to_float(b: &mut Builder<'_>, x: Pair, sign: Sign) -> Operand {
    let is_negative = match sign {
        Signed => b.compare(Cond::LtS, x[1], Operand::i32(0)),
        Unsigned => Operand::constant(Type::Bool, 0),
    };
    let magnitude = negate_if(b, is_negative, x);
    let zeros = b.unary(Alu::LeadingZeros, magnitude[1]);
    let [rest, leading] = shift(b, Alu::Shl, magnitude, zeros);
    let sticky = b.immediate(Alu::MinU, rest, 1u32);
    let leading = b.binary(Alu::Or, leading, sticky);
    let rounded = b.build(Convert::UnsignedToFloat, Type::F32, &[leading]);
    let lowering = b.immediate(Alu::Shl, zeros, 23u32);
    let scales = [-TWO_TO_32, TWO_TO_32].map(|scale| Operand::i32(scale.to_bits()));
    let scale = b.select(is_negative, scales[0], scales[1]);
    let scale = b.binary(Alu::Sub, scale, lowering);
    let scale = b.bitcast(scale, Type::F32);
    b.binary(Alu::FMul, rounded, scale)
}

/// Each step is exact, and the conversions of dwords saturate.
fn to_unsigned(b: &mut Builder<'_>, x: Operand) -> Pair {
    let scaled = b.binary(Alu::FMul, x, Operand::f32(1.0 / TWO_TO_32));
    let high = b.unary(Alu::RoundToZero, scaled);
    let above = b.binary(Alu::FMul, high, Operand::f32(TWO_TO_32));
    let low = b.binary(Alu::FSub, x, above);
    let [low, whole] =
        [low, high].map(|half| b.build(Convert::FloatToUnsigned, Type::I32, &[half]));
    let overflows = b.compare(Cond::FGe, high, Operand::f32(TWO_TO_32));
    [b.select(overflows, Operand::i32(u32::MAX), low), whole]
}

fn to_signed(b: &mut Builder<'_>, x: Operand) -> Pair {
    const LIMIT: f32 = TWO_TO_32 * TWO_TO_32 / 2.0;
    let size = b.unary(Alu::FAbs, x);
    let magnitude = to_unsigned(b, size);
    let is_negative = b.compare(Cond::FLt, x, Operand::f32(0.0));
    let exact = negate_if(b, is_negative, magnitude);
    let limit = select(b, is_negative, constant(i64::MIN as u64), constant(i64::MAX as u64));
    let overflows = b.compare(Cond::FGe, size, Operand::f32(LIMIT));
    select(b, overflows, limit, exact)
}
