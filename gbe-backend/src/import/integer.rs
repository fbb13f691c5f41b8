//! Integer arithmetic of any width. A result of `None` means that the width is too great.

use super::bits::Piece;
use super::emit::Sign::{self, Signed, Unsigned};
use super::emit::{Emitter, Parts, container, one};
use crate::llvm::{IntPredicate, Opcode};
use gbe_codegen::ir::{Alu, Cond, Operand, Type};

pub fn condition(predicate: IntPredicate) -> Cond {
    use IntPredicate::*;
    match predicate {
        LLVMIntEQ => Cond::Eq,
        LLVMIntNE => Cond::Ne,
        LLVMIntUGT => Cond::GtU,
        LLVMIntUGE => Cond::GeU,
        LLVMIntULT => Cond::LtU,
        LLVMIntULE => Cond::LeU,
        LLVMIntSGT => Cond::GtS,
        LLVMIntSGE => Cond::GeS,
        LLVMIntSLT => Cond::LtS,
        LLVMIntSLE => Cond::LeS,
    }
}

fn operation(opcode: Opcode) -> Alu {
    use Opcode::*;
    match opcode {
        LLVMAdd => Alu::Add,
        LLVMSub => Alu::Sub,
        LLVMMul => Alu::Mul,
        LLVMUDiv => Alu::DivU,
        LLVMSDiv => Alu::DivS,
        LLVMURem => Alu::RemU,
        LLVMSRem => Alu::RemS,
        LLVMShl => Alu::Shl,
        LLVMLShr => Alu::ShrU,
        LLVMAShr => Alu::ShrS,
        LLVMAnd => Alu::And,
        LLVMOr => Alu::Or,
        _ => Alu::Xor,
    }
}

/// The way that a funnel shift moves bits.
#[derive(Clone, Copy)]
pub enum Direction {
    Left,
    Right,
}

/// Integers of up to 64 bits.
impl Emitter {
    /// The same number in a type that has arithmetic.
    pub fn widened(&mut self, value: Operand, bits: u32, sign: Sign) -> Operand {
        if bits == 1 && self.type_of(value) == Type::Bool {
            return self.resize(value, Type::I32, sign);
        }
        let spare = if sign == Signed { self.type_of(value).bits() - bits } else { 0 };
        let raised = self.with_constant(Alu::Shl, value, spare);
        self.with_constant(Alu::ShrS, raised, spare)
    }

    /// The low bits of a number, as a part.
    pub fn narrowed(&mut self, value: Operand, bits: u32) -> Operand {
        let value = self.resize(value, container(bits), Unsigned);
        self.masked(value, bits)
    }

    fn masked(&mut self, value: Operand, bits: u32) -> Operand {
        if bits == self.type_of(value).bits() {
            return value;
        }
        self.with_constant(Alu::And, value, (1u64 << bits) - 1)
    }

    /// The number at the top of its type, where it overflows as the type does; and the shift.
    fn raised(&mut self, value: Operand, bits: u32) -> (Operand, u32) {
        let value = self.widened(value, bits, Unsigned);
        let spare = self.type_of(value).bits() - bits;
        (self.with_constant(Alu::Shl, value, spare), spare)
    }

    pub fn saturating(&mut self, alu: Alu, a: Operand, b: Operand, bits: u32) -> Operand {
        let (a, spare) = self.raised(a, bits);
        let (b, _) = self.raised(b, bits);
        let result = self.alu(alu, &[a, b]);
        let result = self.with_constant(Alu::ShrU, result, spare);
        self.resize(result, container(bits), Unsigned)
    }

    /// Whether a sum, difference or product does not fit.
    pub fn overflows(
        &mut self,
        alu: Alu,
        sign: Sign,
        a: Operand,
        b: Operand,
        bits: u32,
    ) -> Operand {
        let a = self.raised(a, bits).0;
        let b = if alu == Alu::Mul { self.widened(b, bits, sign) } else { self.raised(b, bits).0 };
        let wrapped = self.alu(alu, &[a, b]);
        let (check, expected) = match (alu, sign) {
            (Alu::Add, Unsigned) => return self.compare(Cond::LtU, wrapped, a),
            (Alu::Sub, Unsigned) => return self.compare(Cond::LtU, a, b),
            (Alu::Add, Signed) => (Alu::AddSatS, wrapped),
            (Alu::Sub, Signed) => (Alu::SubSatS, wrapped),
            (_, Unsigned) => (Alu::MulHighU, self.like(a, 0)),
            (_, Signed) => (Alu::MulHighS, self.sign_of(wrapped)),
        };
        let actual = self.alu(check, &[a, b]);
        self.compare(Cond::Ne, actual, expected)
    }

    fn sign_of(&mut self, value: Operand) -> Operand {
        self.with_constant(Alu::ShrS, value, self.type_of(value).bits() - 1)
    }

    /// `Abs`, `BitReverse` or one of the counts.
    pub fn unary(&mut self, alu: Alu, value: Operand, bits: u32) -> Operand {
        let sign = if alu == Alu::Abs { Signed } else { Unsigned };
        let mut value = self.widened(value, bits, sign);
        let spare = self.type_of(value).bits() - bits;
        if alu == Alu::TrailingZeros && spare > 0 {
            value = self.with_constant(Alu::Or, value, 1u64 << bits);
        }
        let result = self.alu(alu, &[value]);
        let result = match alu {
            Alu::LeadingZeros => self.with_constant(Alu::Sub, result, spare),
            Alu::BitReverse => self.with_constant(Alu::ShrU, result, spare),
            _ => result,
        };
        self.narrowed(result, bits)
    }

    /// Shifts the joined `high` and `low`, and keeps the half that bits are shifted into.
    pub fn funnel_shift(
        &mut self,
        direction: Direction,
        [high, low, count]: [Operand; 3],
        bits: u32,
    ) -> Operand {
        let [high, low, count] =
            [high, low, count].map(|value| self.widened(value, bits, Unsigned));
        let (kept, other, towards, away) = match direction {
            Direction::Left => (high, low, Alu::Shl, Alu::ShrU),
            Direction::Right => (low, high, Alu::ShrU, Alu::Shl),
        };
        let width = u64::from(bits);
        let (kept, other) = match count.bits().map(|count| count % width) {
            Some(0) => return self.narrowed(kept, bits),
            Some(count) => (
                self.with_constant(towards, kept, count),
                self.with_constant(away, other, width - count),
            ),
            // Counts wrap at these widths, and for a rotation a count of 0 twice does no harm.
            None if kept == other && matches!(bits, 32 | 64) => {
                let rest = self.alu(Alu::Sub, &[self.like(count, 0), count]);
                (self.alu(towards, &[kept, count]), self.alu(away, &[other, rest]))
            }
            None => {
                let count = self.with_constant(Alu::RemU, count, width);
                let rest = self.alu(Alu::Sub, &[self.like(count, width - 1), count]);
                let other = self.with_constant(away, other, 1u32);
                (self.alu(towards, &[kept, count]), self.alu(away, &[other, rest]))
            }
        };
        let result = self.alu(Alu::Or, &[kept, other]);
        self.narrowed(result, bits)
    }
}

/// Integers of any width.
impl Emitter {
    pub fn integer(
        &mut self,
        opcode: Opcode,
        a: &[Operand],
        b: &[Operand],
        bits: u32,
    ) -> Option<Parts> {
        use Alu::*;
        let alu = operation(opcode);
        Some(match alu {
            And | Or | Xor => a.iter().zip(b).map(|(&a, &b)| self.alu(alu, &[a, b])).collect(),
            _ if bits <= 64 => {
                let [first, second] = match alu {
                    DivS | RemS => [Signed, Signed],
                    ShrS => [Signed, Unsigned],
                    _ => [Unsigned, Unsigned],
                };
                let a = self.widened(a[0], bits, first);
                let b = self.widened(b[0], bits, second);
                let result = self.alu(alu, &[a, b]);
                one(self.narrowed(result, bits))
            }
            Shl | ShrU | ShrS => self.wide_shift(alu, a, b[0], bits),
            Add | Sub | Mul => {
                let mut limbs =
                    if alu == Mul { self.wide_product(a, b) } else { self.wide_sum(alu, a, b) };
                let top = limbs.last_mut()?;
                *top = self.masked(*top, top_bits(bits));
                limbs
            }
            _ => return None,
        })
    }

    fn wide_sum(&mut self, alu: Alu, a: &[Operand], b: &[Operand]) -> Parts {
        let mut carry = Operand::constant(Type::Bool, 0);
        let limb = |(&a, &b)| {
            let partial = self.alu(alu, &[a, b]);
            let carried = self.resize(carry, Type::I64, Unsigned);
            let carries =
                [(a, b), (partial, carried)].map(|(a, b)| self.overflows(alu, Unsigned, a, b, 64));
            carry = self.alu(Alu::Or, &carries);
            self.alu(alu, &[partial, carried])
        };
        a.iter().zip(b).map(limb).collect()
    }

    fn wide_product(&mut self, a: &[Operand], b: &[Operand]) -> Parts {
        let zero = Operand::constant(Type::I64, 0);
        let mut sum = Parts::from_elem(zero, a.len());
        for (index, &factor) in b.iter().enumerate().filter(|limb| *limb.1 != zero) {
            for (half, shift) in [(Alu::Mul, index), (Alu::MulHighU, index + 1)] {
                let mut row = Parts::from_elem(zero, shift);
                row.extend(
                    a[..a.len() - shift].iter().map(|&limb| self.alu(half, &[limb, factor])),
                );
                sum = self.wide_sum(Alu::Add, &sum, &row);
            }
        }
        sum
    }

    /// The number's bits, followed by at least `extra` copies of its sign if it is signed.
    fn extended(&mut self, limbs: &[Operand], bits: u32, sign: Sign, extra: u32) -> Vec<Piece> {
        let mut string = self.pieces(limbs, bits);
        if sign == Signed {
            let top = self.field(&string, bits - 1, 1, Type::Bool);
            let fill = Piece { value: self.resize(top, Type::I64, Signed), bits: 64 };
            string.extend(std::iter::repeat_n(fill, extra.div_ceil(64) as usize));
        }
        string
    }

    fn wide_shift(&mut self, alu: Alu, limbs: &[Operand], count: Operand, bits: u32) -> Parts {
        let Some(count) = count.bits().map(|count| count.min(bits.into()) as u32) else {
            return (0..=(bits - 1).ilog2()).fold(limbs.into(), |limbs: Parts, bit| {
                let shifted = self.wide_shift(alu, &limbs, Operand::i32(1 << bit), bits);
                let is_set = self.field(&[Piece { value: count, bits: 64 }], bit, 1, Type::Bool);
                self.select_parts(is_set, &shifted, &limbs)
            });
        };
        let sign = if alu == Alu::ShrS { Signed } else { Unsigned };
        let mut string = self.extended(limbs, bits, sign, count);
        if alu == Alu::Shl {
            string.insert(0, Piece { value: Operand::i32(0), bits: count });
        }
        self.integer_at(&string, if alu == Alu::Shl { 0 } else { count }, bits)
    }

    pub fn resize_integer(&mut self, limbs: &[Operand], from: u32, to: u32, sign: Sign) -> Parts {
        if from > 64 || to > 64 {
            let string = self.extended(limbs, from, sign, to);
            return self.integer_at(&string, 0, to);
        }
        let value = if from == 1 { limbs[0] } else { self.widened(limbs[0], from, sign) };
        let value = self.resize(value, container(to), sign);
        one(self.masked(value, to))
    }

    pub fn compare_integers(
        &mut self,
        cond: Cond,
        a: &[Operand],
        b: &[Operand],
        bits: u32,
    ) -> Operand {
        let top = a.len() - 1;
        let sign = if cond.is_signed() { Signed } else { Unsigned };
        let [x, y] = [a[top], b[top]].map(|limb| self.widened(limb, top_bits(bits), sign));
        let by_top = self.compare(cond, x, y);
        if top == 0 {
            return by_top;
        }
        let unsigned = match cond {
            Cond::LtS => Cond::LtU,
            Cond::LeS => Cond::LeU,
            Cond::GtS => Cond::GtU,
            Cond::GeS => Cond::GeU,
            other => other,
        };
        let by_rest = self.compare_integers(unsigned, &a[..top], &b[..top], 64 * top as u32);
        let tied = self.compare(Cond::Eq, x, y);
        self.select(tied, by_rest, by_top)
    }

    /// One of the minima and maxima, which `cond` is true of.
    pub fn extreme(
        &mut self,
        alu: Alu,
        cond: Cond,
        a: &[Operand],
        b: &[Operand],
        bits: u32,
    ) -> Parts {
        if bits > 1 && bits == container(bits).bits() {
            return one(self.alu(alu, &[a[0], b[0]]));
        }
        let first = self.compare_integers(cond, a, b, bits);
        self.select_parts(first, a, b)
    }

    /// [`Emitter::funnel_shift`] for a width that is a power of two above 64.
    pub fn wide_funnel_shift(
        &mut self,
        direction: Direction,
        [high, low, count]: [&[Operand]; 3],
        bits: u32,
    ) -> Parts {
        let count = match count[0].bits() {
            Some(count) => Operand::i32(count as u32 % bits),
            None => self.with_constant(Alu::And, count[0], bits - 1),
        };
        let (alu, kept) = match direction {
            Direction::Left => (Alu::Shl, low.len()),
            Direction::Right => (Alu::ShrU, 0),
        };
        let both = self.wide_shift(alu, &[low, high].concat(), count, 2 * bits);
        both[kept..][..low.len()].into()
    }

    pub fn wide_magnitude(&mut self, limbs: &[Operand], bits: u32) -> Option<Parts> {
        let zero = Parts::from_elem(self.like(limbs[0], 0), limbs.len());
        let negated = self.integer(Opcode::LLVMSub, &zero, limbs, bits)?;
        Some(self.extreme(Alu::MaxS, Cond::GtS, limbs, &negated, bits))
    }

    pub fn swap_bytes(&mut self, limbs: &[Operand], bits: u32) -> Parts {
        let string = self.pieces(limbs, bits);
        let byte = |start| Piece { value: self.field(&string, start, 8, Type::I32), bits: 8 };
        let reversed: Vec<Piece> = (0..bits).step_by(8).rev().map(byte).collect();
        self.integer_at(&reversed, 0, bits)
    }
}

/// How many bits the highest limb has.
fn top_bits(bits: u32) -> u32 {
    (bits - 1) % 64 + 1
}
