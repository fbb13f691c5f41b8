//! The arithmetic of pointers.

use super::Importer;
use super::emit::Sign::{Signed, Unsigned};
use super::emit::{Parts, one};
use super::integer::condition;
use crate::error::{Result, Unsupported};
use crate::llvm::{self, Layout, Value};
use gbe_codegen::ir::{Alu, Cond, Input, Op, Operand, Space, Surface, Type};

/// Both forms are computed, and the optimiser deletes the one that nothing uses.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: Operand,
    pub offset: Operand,
}

/// What a `getelementptr` adds: a constant, and indices with their strides.
pub fn displacement<'m>(layout: Layout, value: Value<'m>) -> (u64, Vec<(Value<'m>, u64)>) {
    let mut constant = 0u64;
    let mut scaled = Vec::new();
    let mut outer: Option<llvm::Type> = None;
    for index in value.operands().skip(1) {
        let unused = 64u32.saturating_sub(index.ty().bits());
        let known = index.as_integer().map(|bits| ((bits << unused) as i64 >> unused) as u64);
        let inner = outer.map_or(value.indexed_type(), |outer| outer.member(known.unwrap_or(0)));
        constant = constant.wrapping_add(match (known, outer) {
            (Some(field), Some(outer)) if outer.is_struct() => layout.member_offset(outer, field),
            (Some(count), _) => count.wrapping_mul(layout.size(inner)),
            (None, _) => {
                scaled.push((index, layout.size(inner)));
                0
            }
        });
        outer = Some(inner);
    }
    (constant, scaled)
}

impl<'m> Importer<'m> {
    pub(super) fn pointer(&mut self, value: Value<'m>) -> Result<Pointer> {
        let address = self.scalar(value)?;
        let offset = self.offsets.get(&value).copied();
        Ok(Pointer {
            address,
            offset: offset.unwrap_or_else(|| self.emit.resize(address, Type::I32, Unsigned)),
        })
    }

    pub(super) fn define_pointer(&mut self, value: Value<'m>, pointer: Pointer) -> Parts {
        self.offsets.insert(value, pointer.offset);
        one(pointer.address)
    }

    pub(super) fn point_into(&mut self, value: Value<'m>, surface: Surface, offset: u32) -> Parts {
        let base = self.emit.op(Op::Input(Input::Address(surface)), Type::I64, &[]);
        let address = self.emit.with_constant(Alu::Add, base, offset);
        self.define_pointer(value, Pointer { address, offset: Operand::i32(offset) })
    }

    pub(super) fn tagged(&mut self, value: Value<'m>, tag: u32, offset: Operand) -> Parts {
        let address = self.emit.op(Op::Pack, Type::I64, &[offset, Operand::i32(tag)]);
        self.define_pointer(value, Pointer { address, offset })
    }

    /// Where a sub-group's block starts: at the first lane's pointer, less the `dropped` bits of
    /// its offset. They are kept if the buffer itself has any, as a pointer into shared memory may.
    pub(super) fn block_start(&mut self, call: Value<'m>, dropped: Operand) -> Result<Parts> {
        let own = self.pointer(call.operand(0))?;
        let address = self.emit.op(Op::FirstLane, Type::I64, &[own.address]);
        let mut offset = self.emit.op(Op::FirstLane, Type::I32, &[own.offset]);
        if let Some(Space::Surface(buffer @ Surface::Argument(_))) = self.origins.space(call) {
            let base = self.emit.op(Op::Input(Input::Address(buffer)), Type::I64, &[]);
            let base = self.emit.resize(base, Type::I32, Unsigned);
            let [of_base, excess] = [base, offset].map(|x| self.emit.alu(Alu::And, &[x, dropped]));
            let is_aligned = self.emit.compare_with(Cond::Eq, of_base, 0);
            let excess = self.emit.select(is_aligned, excess, Operand::i32(0));
            offset = self.emit.alu(Alu::Sub, &[offset, excess]);
        }
        Ok(self.define_pointer(call, Pointer { address, offset }))
    }

    pub(super) fn element_address(&mut self, value: Value<'m>) -> Result<Parts> {
        if value.ty().is_vector() {
            return self.unsupported(Unsupported::PointerVector);
        }
        let base = self.pointer(value.operand(0))?;
        let (constant, scaled) = displacement(self.layout, value);
        let mut advance = |mut sum: Operand| -> Result<Operand> {
            let bits = self.emit.type_of(sum).bits();
            for &(index, stride) in &scaled {
                let parts = self.parts(index)?;
                let index = self.emit.resize_integer(&parts, index.ty().bits(), bits, Signed)[0];
                let bytes = if stride.is_power_of_two() && stride.ilog2() < bits {
                    self.emit.with_constant(Alu::Shl, index, stride.ilog2())
                } else {
                    self.emit.with_constant(Alu::Mul, index, stride)
                };
                sum = self.emit.alu(Alu::Add, &[sum, bytes]);
            }
            // The constant comes last, so that neighbouring elements share the rest.
            Ok(self.emit.with_constant(Alu::Add, sum, constant))
        };
        let pointer = Pointer { address: advance(base.address)?, offset: advance(base.offset)? };
        Ok(self.define_pointer(value, pointer))
    }

    /// Of integers or pointers.
    pub(super) fn compare(&mut self, value: Value<'m>) -> Result<Parts> {
        let cond = condition(value.integer_predicate());
        let a = value.operand(0);
        let b = value.operand(1);
        if matches!(cond, Cond::Eq | Cond::Ne) && self.origins.share_base(a, b) {
            let a = self.pointer(a)?;
            let b = self.pointer(b)?;
            return Ok(one(self.emit.compare(cond, a.offset, b.offset)));
        }
        let bits = a.ty().bits();
        self.by_lane(value, &[a, b], |emit, x| {
            Some(one(emit.compare_integers(cond, x[0], x[1], bits)))
        })
    }
}
