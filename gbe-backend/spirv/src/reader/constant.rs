//! Constants, with their specialisations applied.

use super::{Entity, Reader};
use crate::error::{Error, Result, Unsupported, require};
use crate::instruction::{Instruction, literal};
use crate::types::{Kind, Type};
use crate::value::{Form, Value};
use rspirv::spirv::Op;

const CLK_FILTER_NEAREST: u32 = 0x10;
const CLK_FILTER_LINEAR: u32 = 0x20;

impl Reader<'_> {
    pub(super) fn constant(&mut self, instruction: &Instruction) -> Result<Value> {
        use Op::*;
        let ty = || self.ty(instruction.ty);
        let chosen = self.decorations_of(instruction.id).specialization;
        let chosen = chosen.and_then(|id| self.specializations.get(&id)).copied();
        let truth = |truth: bool| Value::number(&Type::bool(), truth.into()).retyped(&ty()?);
        match instruction.op {
            ConstantTrue | ConstantFalse => truth(instruction.op == ConstantTrue),
            SpecConstantTrue | SpecConstantFalse => {
                truth(chosen.map_or(instruction.op == SpecConstantTrue, |bits| bits != 0))
            }
            Constant | SpecConstant => {
                let ty = ty()?;
                require!(
                    ty.bits() > 1
                        && ty.lanes() == 1
                        && instruction.words.len() as u32 == ty.bits().div_ceil(32),
                    Error::Literal(ty.to_string())
                );
                let chosen = chosen.filter(|_| instruction.op == SpecConstant);
                Ok(Value::number(&ty, chosen.unwrap_or(literal(instruction.words))))
            }
            ConstantComposite | SpecConstantComposite => {
                let ty = ty()?;
                let count = instruction.words.len() as u64;
                require!(
                    ty.member_count()? == count,
                    Error::MemberCount { ty: ty.to_string(), count }
                );
                let members = (0..).zip(instruction.words);
                let members =
                    members.map(|(index, &id)| self.known(id)?.retyped(ty.member(index)?));
                Ok(Value::composite(&ty, members.collect::<Result<_>>()?))
            }
            ConstantNull => Ok(Value::null(&ty()?)),
            Undef => Ok(Value::undefined(&ty()?)),
            ConstantSampler => {
                // Khronos's translator writes -1 where the source names no filter.
                let [addressing @ 0..=4, normalized @ 0..=1, filter @ (0 | 1 | u32::MAX)] =
                    instruction.operands()?
                else {
                    return Err(Error::Unknown("the sampler's mode"));
                };
                let filter = if filter == 1 { CLK_FILTER_LINEAR } else { CLK_FILTER_NEAREST };
                let form = Form::Sampler(normalized | addressing << 1 | filter);
                Value { ty: Kind::Sampler.into(), form }.retyped(&ty()?)
            }
            SpecConstantOp => {
                let Some(op) = Op::from_u32(instruction.operands::<1>()?[0]) else {
                    return Err(Error::Unknown("the operation"));
                };
                let ty = ty()?;
                let inner = Instruction { op, words: instruction.rest(1), ..*instruction };
                self.fold(&inner, &ty)?.retyped(&ty)
            }
            _ => Err(Unsupported::OutsideFunction.into()),
        }
    }

    /// A constant or a variable's address, to be a part of another constant.
    pub(super) fn known(&self, id: u32) -> Result<Value> {
        match self.entity(id)? {
            Entity::Value(value) if !matches!(value.form, Form::Sampler(_)) => Ok(value.clone()),
            _ => Err(Error::NotConstant(id)),
        }
    }
}
