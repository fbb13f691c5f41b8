//! Joins bytes by moving each to its place, instead of with a shift and an `or` for each.

use super::Selector;
use super::operand::{Slot, slot_type};
use crate::ir::Sign::Unsigned;
use crate::ir::{Alu, Convert, Op, Operand, Type};
use gen_isa::Type as GenType;
use smallvec::{SmallVec, smallvec};

/// A word's or dword's bytes, with their offsets, and the constant that gives the others.
pub struct Bytes {
    varying: SmallVec<[(u32, Operand); 4]>,
    constant: u64,
}

impl Selector<'_> {
    /// What the `or` of `x` and `y` consists of, if it has two bytes or more and nothing wider.
    pub(super) fn as_bytes(&self, ty: Type, x: Operand, y: Operand) -> Option<Bytes> {
        let mut bytes = Bytes { varying: SmallVec::new(), constant: 0 };
        let mut terms: SmallVec<[Operand; 4]> = smallvec![x, y];
        let mut covered = 0;
        while let Some(term) = terms.pop() {
            if let Some(bits) = term.bits() {
                bytes.constant |= bits;
                continue;
            }
            let inst = self.nearby(term).filter(|_| terms.len() < 4)?;
            let (extension, shift) = match inst.op {
                Op::Alu(Alu::Or) if self.has_one_use(term) => {
                    terms.extend(inst.args.iter().copied());
                    continue;
                }
                Op::Alu(Alu::Shl) => (self.nearby(inst.args[0])?, inst.args[1].bits()?),
                _ => (inst, 0),
            };
            let is_byte = extension.op == Op::Convert(Convert::ZeroExtend)
                && self.function.type_of(extension.args[0]) == Type::I8;
            if !is_byte || shift % 8 != 0 || shift >= ty.bits().into() || covered >> shift & 1 != 0
            {
                return None;
            }
            covered |= 0xffu64 << shift;
            bytes.varying.push((shift as u32 / 8, extension.args[0]));
        }
        let suits = matches!(ty, Type::I16 | Type::I32) && bytes.constant & covered == 0;
        (suits && bytes.varying.len() >= 2).then_some(bytes)
    }

    pub(super) fn join_bytes(&mut self, to: Slot, ty: Type, mut bytes: Bytes) {
        bytes.varying.sort_unstable();
        let whole = to.write(slot_type(ty, Unsigned));
        let mut rest = &bytes.varying[..];
        match rest {
            [(0, lowest), higher @ ..] if bytes.constant == 0 => {
                let source = self.register(*lowest, GenType::Ub);
                self.mov(to, whole, source);
                rest = higher;
            }
            _ => self.copy(to, Operand::constant(ty, bytes.constant)),
        }
        for &(offset, byte) in rest {
            let source = self.register(byte, GenType::Ub);
            self.mov(to, to.offset_by(offset).write(GenType::Ub).merging(), source);
        }
    }
}
