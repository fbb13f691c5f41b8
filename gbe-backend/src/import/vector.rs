//! Operations that only move parts about.

use super::Importer;
use super::emit::Sign::Unsigned;
use super::emit::{Parts, part_types, zeros};
use crate::error::Result;
use crate::llvm::{Opcode, Value};
use gbe_codegen::ir::{Cond, Operand};

impl<'m> Importer<'m> {
    /// A bitcast, a change of address space, or a freeze.
    pub(super) fn reinterpret(&mut self, value: Value<'m>) -> Result<Parts> {
        let source = value.operand(0);
        if self.origins.has_offset(value) {
            let pointer = self.pointer(source)?;
            return Ok(self.define_pointer(value, pointer));
        }
        let parts = self.parts(source)?;
        if !value.is(Opcode::LLVMBitCast) {
            return Ok(parts);
        }
        let string = self.emit.pieces(&parts, source.ty().bits());
        Ok(self.emit.assemble(&string, value.ty()))
    }

    pub(super) fn select(&mut self, value: Value<'m>) -> Result<Parts> {
        let operands @ [condition, yes, no] = [0, 1, 2].map(|index| value.operand(index));
        if self.origins.has_offset(value) {
            let condition = self.scalar(condition)?;
            let yes = self.pointer(yes)?;
            let no = self.pointer(no)?;
            self.offsets.insert(value, self.emit.select(condition, yes.offset, no.offset));
        }
        self.by_lane(value, &operands, |emit, x| Some(emit.select_parts(x[0][0], x[1], x[2])))
    }

    fn lanes(&mut self, vector: Value<'m>) -> Result<Vec<Parts>> {
        let parts = self.parts(vector)?;
        Ok(parts.chunks(parts.len() / vector.ty().lanes() as usize).map(Parts::from).collect())
    }

    /// `chosen` if `index` is `lane`, or else `other`.
    fn if_lane(&mut self, index: Operand, lane: u64, chosen: Parts, other: Parts) -> Parts {
        if let Some(index) = index.bits() {
            return if index == lane { chosen } else { other };
        }
        let is_chosen = self.emit.compare_with(Cond::Eq, index, lane);
        self.emit.select_parts(is_chosen, &chosen, &other)
    }

    fn lane_index(&mut self, index: Value<'m>) -> Result<Operand> {
        let parts = self.parts(index)?;
        Ok(self.emit.resize_integer(&parts, index.ty().bits(), 32, Unsigned)[0])
    }

    pub(super) fn extract_lane(&mut self, value: Value<'m>) -> Result<Parts> {
        let mut lanes = self.lanes(value.operand(0))?;
        let index = self.lane_index(value.operand(1))?;
        let last = lanes.pop().expect("a vector has lanes");
        let choose = |other, (lane, parts)| self.if_lane(index, lane, parts, other);
        Ok((0..).zip(lanes).fold(last, choose))
    }

    pub(super) fn insert_lane(&mut self, value: Value<'m>) -> Result<Parts> {
        let lanes = self.lanes(value.operand(0))?;
        let new = self.parts(value.operand(1))?;
        let index = self.lane_index(value.operand(2))?;
        let choose = |(lane, old)| self.if_lane(index, lane, new.clone(), old);
        Ok((0..).zip(lanes).flat_map(choose).collect())
    }

    pub(super) fn shuffle(&mut self, value: Value<'m>) -> Result<Parts> {
        let lanes = [self.lanes(value.operand(0))?, self.lanes(value.operand(1))?].concat();
        let lane = |lane| match usize::try_from(value.mask_lane(lane)) {
            Ok(source) => lanes[source].clone(),
            Err(_) => zeros(value.ty().scalar()),
        };
        Ok((0..value.ty().lanes()).flat_map(lane).collect())
    }

    /// `extractvalue` or `insertvalue`.
    pub(super) fn member_operation(&mut self, value: Value<'m>) -> Result<Parts> {
        let mut ty = value.operand(0).ty();
        let mut start = 0;
        for index in value.indices().into_iter().map(u64::from) {
            start += (0..index).map(|earlier| part_types(ty.member(earlier)).len()).sum::<usize>();
            ty = ty.member(index);
        }
        let mut parts = self.parts(value.operand(0))?;
        let range = start..start + part_types(ty).len();
        if value.is(Opcode::LLVMExtractValue) {
            return Ok(parts[range].into());
        }
        parts[range].copy_from_slice(&self.parts(value.operand(1))?);
        Ok(parts)
    }
}
