//! Cuts and joins strings of bits, for bitcasts and for integers of any width.

use super::emit::Sign::Unsigned;
use super::emit::{Emitter, Parts, container, lane_type};
use crate::llvm;
use gbe_codegen::ir::{Alu, Convert, Op, Operand, Type};

/// So many bits of a string, in an integer that has zeros above them.
#[derive(Clone, Copy)]
pub struct Piece {
    pub value: Operand,
    pub bits: u32,
}

/// The start and width of each limb of an integer.
fn limb_ranges(bits: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
    (0..bits).step_by(64).map(move |start| (start, (bits - start).min(64)))
}

impl Emitter {
    /// The string of a scalar or vector whose lanes have this many bits, lowest first.
    pub fn pieces(&mut self, parts: &[Operand], lane_bits: u32) -> Vec<Piece> {
        let widths = parts.iter().zip(limb_ranges(lane_bits).cycle());
        widths.map(|(&part, (_, bits))| Piece { value: self.bits_of(part), bits }).collect()
    }

    /// A scalar or vector of type `ty` from the start of a string.
    pub fn assemble(&mut self, string: &[Piece], ty: llvm::Type) -> Parts {
        let mut parts = Parts::new();
        for lane in 0..ty.lanes() {
            parts.extend(self.integer_at(string, lane * ty.bits(), ty.bits()));
        }
        parts.into_iter().map(|part| self.convert(Convert::Bitcast, part, lane_type(ty))).collect()
    }

    pub fn integer_at(&mut self, string: &[Piece], start: u32, bits: u32) -> Parts {
        let limb = |(offset, width)| self.field(string, start + offset, width, container(bits));
        limb_ranges(bits).map(limb).collect()
    }

    /// Up to 64 bits of a string, which goes on with zeros.
    pub fn field(&mut self, string: &[Piece], start: u32, bits: u32, ty: Type) -> Operand {
        if ty == Type::I64 && string.iter().all(|piece| piece.bits <= 32) {
            let low = self.field(string, start, bits.min(32), Type::I32);
            let high = self.field(string, start + 32, bits.saturating_sub(32), Type::I32);
            return self.op(Op::Pack, ty, &[low, high]);
        }
        let mut result = Operand::constant(ty, 0);
        let mut position = 0;
        let end = start + bits;
        for piece in string {
            let first = position.max(start);
            let past = (position + piece.bits).min(end);
            if first < past && piece.value.bits() != Some(0) {
                let mut value = self.bits_from(piece.value, first - position, ty);
                if past < position + piece.bits && bits < ty.bits() {
                    value = self.with_constant(Alu::And, value, u64::MAX >> (64 - (past - first)));
                }
                value = self.with_constant(Alu::Shl, value, first - start);
                result = self.alu(Alu::Or, &[result, value]);
            }
            position += piece.bits;
        }
        result
    }

    fn bits_from(&mut self, mut value: Operand, mut start: u32, ty: Type) -> Operand {
        if start >= 32 {
            value = self.op(Convert::High, Type::I32, &[value]);
            start -= 32;
        }
        let shifted = self.with_constant(Alu::ShrU, value, start);
        self.resize(shifted, ty, Unsigned)
    }
}
