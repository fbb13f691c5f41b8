//! Vectors, arrays and structs as values.

use super::Reader;
use crate::error::{Error, Result, require};
use crate::instruction::Instruction;
use crate::types::Type;
use crate::value::Value;
use rspirv::spirv::Op;

/// The most scalars in a value. Each will need a register.
pub const MOST_SCALARS: u64 = 16384;

impl Reader<'_> {
    /// A scalar stands for itself in every lane.
    pub(super) fn lane(&mut self, value: &Value, lane: u32) -> Result<Value> {
        if value.ty.lanes() == 1 { Ok(value.clone()) } else { self.extract(value, lane) }
    }

    /// A vector or scalar of type `ty` from its lanes.
    pub(super) fn gather(
        &mut self,
        ty: &Type,
        mut lane: impl FnMut(&mut Self, u32) -> Result<Value>,
    ) -> Result<Value> {
        if ty.lanes() == 1 {
            return lane(self, 0)?.retyped(ty);
        }
        let lanes = (0..ty.lanes()).map(|index| lane(self, index)).collect::<Result<_>>()?;
        self.aggregate(ty, lanes)
    }

    pub(super) fn aggregate(&mut self, ty: &Type, members: Vec<Value>) -> Result<Value> {
        require!(
            ty.member_count()? == members.len() as u64,
            Error::MemberCount { ty: ty.to_string(), count: members.len() as u64 }
        );
        (0..).zip(members).try_fold(Value::undefined(ty), |whole, (index, member)| {
            self.insert(&whole, &[index], member)
        })
    }

    fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(index.into())?;
        if whole.ty.is_scalar() {
            Ok(whole.clone())
        } else if whole.ty.is_aggregate() {
            self.emit(ty, format_args!("extractvalue {whole}, {index}"))
        } else {
            self.emit(ty, format_args!("extractelement {whole}, i32 {index}"))
        }
    }

    fn insert(&mut self, whole: &Value, path: &[u32], part: Value) -> Result<Value> {
        let (index, member) = match *path {
            [] => return part.retyped(&whole.ty),
            [index] => (index, part.retyped(whole.ty.member(index.into())?)?),
            [index, ref deeper @ ..] => {
                let member = self.extract(whole, index)?;
                (index, self.insert(&member, deeper, part)?)
            }
        };
        if whole.ty.is_scalar() {
            Ok(member)
        } else if whole.ty.is_aggregate() {
            self.emit(&whole.ty, format_args!("insertvalue {whole}, {member}, {index}"))
        } else {
            self.emit(&whole.ty, format_args!("insertelement {whole}, {member}, i32 {index}"))
        }
    }

    pub(super) fn composite(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Option<Value>> {
        if let Some(lane) = self.lane_of_built_in(instruction)? {
            return Ok(Some(lane));
        }
        Ok(Some(match instruction.op {
            Op::CompositeConstruct => {
                let mut members = Vec::new();
                for part in self.all_values(instruction.words)? {
                    if ty.is_aggregate() {
                        members.push(part);
                    } else {
                        for lane in 0..part.ty.lanes() {
                            members.push(self.lane(&part, lane)?);
                        }
                    }
                }
                self.aggregate(ty, members)?
            }
            Op::CompositeExtract => {
                let [whole] = self.values(instruction)?;
                let mut path = instruction.rest(1).iter();
                path.try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert => {
                let [part, whole] = self.values(instruction)?;
                self.insert(&whole, instruction.rest(2), part)?
            }
            Op::VectorExtractDynamic if self.values::<1>(instruction)?[0].ty.is_scalar() => {
                self.values(instruction).map(|[vector]| vector)?
            }
            Op::VectorInsertDynamic if ty.is_scalar() => {
                self.values(instruction).map(|[_, lane]| lane)?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.values(instruction)?;
                self.emit(vector.ty.scalar(), format_args!("extractelement {vector}, {index}"))?
            }
            Op::VectorInsertDynamic => {
                let [vector, lane, index] = self.values(instruction)?;
                self.emit(&vector.ty, format_args!("insertelement {vector}, {lane}, {index}"))?
            }
            Op::VectorShuffle => {
                let [a, b] = self.values(instruction)?;
                let sources = instruction.rest(2);
                require!(
                    sources.len() as u32 == ty.lanes(),
                    Error::LaneCount { ty: ty.to_string(), count: sources.len() }
                );
                self.gather(ty, |reader, lane| match sources[lane as usize] {
                    u32::MAX => Ok(Value::undefined(ty.scalar())),
                    source if source < a.ty.lanes() => reader.extract(&a, source),
                    source => reader.extract(&b, source - a.ty.lanes()),
                })?
            }
            Op::CopyLogical => {
                let [value] = self.values(instruction)?;
                self.copy_logical(value, ty)?
            }
            _ => return Ok(None),
        }))
    }

    fn copy_logical(&mut self, value: Value, ty: &Type) -> Result<Value> {
        if value.ty == *ty || !ty.is_aggregate() {
            return value.retyped(ty);
        }
        let copy = |index: u64| {
            let member = self.extract(&value, index as u32)?;
            self.copy_logical(member, ty.member(index)?)
        };
        let members = (0..ty.member_count()?).map(copy).collect::<Result<_>>()?;
        self.aggregate(ty, members)
    }
}
