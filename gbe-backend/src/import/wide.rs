//! LLVM's intrinsics on integers of over 64 bits, which its passes make of ordinary operators.

use super::emit::Sign::{self, Signed, Unsigned};
use super::emit::{Emitter, Parts};
use crate::llvm::Opcode;
use gbe_codegen::ir::{Alu, Cond, Operand, Type};

impl Emitter {
    /// `words` are those of the intrinsic's name.
    pub(super) fn on_limbs(
        &mut self,
        words: &[&str],
        x: &[&[Operand]],
        bits: u32,
    ) -> Option<Parts> {
        Some(match words {
            ["ctlz", ..] => self.wide_count(Alu::LeadingZeros, x[0], bits),
            ["cttz", ..] => self.wide_count(Alu::TrailingZeros, x[0], bits),
            ["ctpop", ..] => self.wide_count(Alu::PopCount, x[0], bits),
            ["bitreverse", ..] => {
                let reversed = x[0].iter().rev().map(|&limb| self.alu(Alu::BitReverse, &[limb]));
                let reversed = reversed.collect::<Parts>();
                let whole = bits.next_multiple_of(64);
                let string = self.pieces(&reversed, whole);
                self.integer_at(&string, whole - bits, bits)
            }
            [name, "with", "overflow", scalar] if scalar.starts_with('i') => {
                let (mut parts, overflows, _) = self.checked(name, x[0], x[1], bits)?;
                parts.push(overflows);
                parts
            }
            [name @ ("sadd" | "uadd" | "ssub" | "usub"), "sat", ..] => {
                let (wrapped, overflows, is_negative) = self.checked(name, x[0], x[1], bits)?;
                let is_positive = self.not(is_negative);
                let limit = if Sign::of_intrinsic(name) == Signed {
                    let low = self.resize_integer(&[is_positive], 1, bits - 1, Signed);
                    let mut string = self.pieces(&low, bits - 1);
                    string.extend(self.pieces(&[is_negative], 1));
                    self.integer_at(&string, 0, bits)
                } else {
                    self.resize_integer(&[is_positive], 1, bits, Signed)
                };
                self.select_parts(overflows, &limit, &wrapped)
            }
            _ => return None,
        })
    }

    /// For a `name` such as `sadd` or `umul`: the wrapped result, whether the exact one differs,
    /// and whether that is negative.
    fn checked(
        &mut self,
        name: &str,
        a: &[Operand],
        b: &[Operand],
        bits: u32,
    ) -> Option<(Parts, Operand, Operand)> {
        let (opcode, exact_bits) = match &name[1..] {
            "add" => (Opcode::LLVMAdd, bits + 2),
            "sub" => (Opcode::LLVMSub, bits + 2),
            _ => (Opcode::LLVMMul, 2 * bits + 1),
        };
        let sign = Sign::of_intrinsic(name);
        let [a, b] = [a, b].map(|limbs| self.resize_integer(limbs, bits, exact_bits, sign));
        let exact = self.integer(opcode, &a, &b, exact_bits)?;
        let wrapped = self.resize_integer(&exact, exact_bits, bits, Unsigned);
        let kept = self.resize_integer(&wrapped, bits, exact_bits, sign);
        let overflows = self.compare_integers(Cond::Ne, &kept, &exact, exact_bits);
        let string = self.pieces(&exact, exact_bits);
        Some((wrapped, overflows, self.field(&string, exact_bits - 1, 1, Type::Bool)))
    }

    fn wide_count(&mut self, alu: Alu, limbs: &[Operand], bits: u32) -> Parts {
        let mut counts: Parts = limbs.iter().map(|&limb| self.alu(alu, &[limb])).collect();
        if alu == Alu::TrailingZeros {
            counts.reverse();
        }
        // A run of zeros goes on to the next limb only if it fills this one.
        let total = counts[1..].iter().fold(counts[0], |beyond, &count| {
            let sum = self.alu(Alu::Add, &[count, beyond]);
            if alu == Alu::PopCount {
                return sum;
            }
            let is_empty = self.compare_with(Cond::Eq, count, 64);
            self.select(is_empty, sum, count)
        });
        let total = match alu {
            Alu::LeadingZeros => {
                self.with_constant(Alu::Sub, total, bits.next_multiple_of(64) - bits)
            }
            _ => self.with_constant(Alu::MinU, total, bits),
        };
        self.resize_integer(&[total], 64, bits, Unsigned)
    }
}
