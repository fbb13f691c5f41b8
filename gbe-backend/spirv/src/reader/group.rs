//! What the work-items of a group or sub-group do together.

use super::Reader;
use super::builtin::ANY_EFFECT;
use crate::error::{Result, Unsupported, require};
use crate::instruction::{Id, Instruction, name_of};
use crate::types::Sign::{self, Signed, Unsigned};
use crate::types::{Kind, Type};
use crate::value::Value;
use rspirv::spirv::{GroupOperation, Op, Scope};

/// What the name of one of Intel's block functions ends with, for data of this type.
pub fn block_suffix(data: &Type) -> Result<String> {
    let element = match data.scalar().kind {
        Kind::Integer(8) => "uc",
        Kind::Integer(16) => "us",
        Kind::Integer(32) => "ui",
        Kind::Integer(64) => "ul",
        _ => return Err(Unsupported::BlockElement(data.to_string()).into()),
    };
    Ok(format!("_{element}{}", data.lanes_suffix()))
}

impl Reader<'_> {
    /// The other scope of execution is the work-group.
    pub(super) fn is_sub_group(&self, scope: Id) -> Result<bool> {
        let number = self.number(scope)? as u32;
        match Scope::from_u32(number) {
            Some(Scope::Subgroup) => Ok(true),
            Some(Scope::Workgroup) => Ok(false),
            _ => Err(Unsupported::Scope(name_of(number, Scope::from_u32)).into()),
        }
    }

    /// The start of the function's name, from the first operand.
    pub(super) fn group_prefix(&self, instruction: &Instruction) -> Result<&'static str> {
        let [scope] = instruction.operands()?;
        Ok(if self.is_sub_group(scope)? { "sub_group" } else { "work_group" })
    }

    pub(super) fn group(&mut self, instruction: &Instruction, ty: &Type) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match instruction.op {
            GroupAll => self.vote(instruction, "all")?,
            GroupAny => self.vote(instruction, "any")?,
            GroupBroadcast => self.broadcast(instruction)?,
            GroupIAdd | GroupFAdd => self.combine(instruction, "add", Signed)?,
            GroupSMin | GroupFMin => self.combine(instruction, "min", Signed)?,
            GroupSMax | GroupFMax => self.combine(instruction, "max", Signed)?,
            GroupUMin => self.combine(instruction, "min", Unsigned)?,
            GroupUMax => self.combine(instruction, "max", Unsigned)?,
            GroupAsyncCopy => self.async_copy(instruction)?,
            GroupWaitEvents => {
                let [_, count, events] = self.values(instruction)?;
                let events = self.generic(events)?.signed().pointing_to(&Kind::Event.into());
                let count = self.scalar(count, 32)?.signed();
                self.built_in("wait_group_events", ty, [count, events], ANY_EFFECT)?
            }
            SubgroupShuffleINTEL => self.shuffle::<2>(instruction, ty, "")?,
            SubgroupShuffleXorINTEL => self.shuffle::<2>(instruction, ty, "_xor")?,
            SubgroupShuffleDownINTEL => self.shuffle::<3>(instruction, ty, "_down")?,
            SubgroupShuffleUpINTEL => self.shuffle::<3>(instruction, ty, "_up")?,
            SubgroupBlockReadINTEL => {
                let [pointer] = self.values(instruction)?;
                let name = format!("intel_sub_group_block_read{}", block_suffix(ty)?);
                self.built_in(&name, ty, [pointer.unsigned().pointing_to(ty.scalar())], ANY_EFFECT)?
            }
            SubgroupBlockWriteINTEL => {
                let [pointer, data] = self.values(instruction)?;
                let name = format!("intel_sub_group_block_write{}", block_suffix(&data.ty)?);
                let pointer = pointer.unsigned().pointing_to(data.ty.scalar());
                self.built_in(&name, ty, [pointer, data.unsigned()], ANY_EFFECT)?
            }
            _ => return Ok(None),
        }))
    }

    fn vote(&mut self, instruction: &Instruction, name: &str) -> Result<Value> {
        let name = format!("{}_{name}", self.group_prefix(instruction)?);
        let int = Type::integer(32);
        let [_, vote] = self.values(instruction)?;
        let vote = self.cast("zext", vote, &int)?;
        let outcome = self.built_in(&name, &int, [vote.signed()], ANY_EFFECT)?;
        self.with_number("icmp ne", &outcome, 0)
    }

    fn broadcast(&mut self, instruction: &Instruction) -> Result<Value> {
        let prefix = self.group_prefix(instruction)?;
        let [_, value, position] = self.values(instruction)?;
        let position =
            self.resize(position, if prefix == "sub_group" { 32 } else { 64 }, Unsigned)?;
        let mut arguments = vec![value.clone().unsigned()];
        for axis in 0..position.ty.lanes() {
            arguments.push(self.lane(&position, axis)?.unsigned());
        }
        self.built_in(&format!("{prefix}_broadcast"), &value.ty, arguments, ANY_EFFECT)
    }

    fn combine(&mut self, instruction: &Instruction, name: &str, sign: Sign) -> Result<Value> {
        let [_, kind, value] = instruction.operands()?;
        let kind = match GroupOperation::from_u32(kind) {
            Some(GroupOperation::Reduce) => "reduce",
            Some(GroupOperation::InclusiveScan) => "scan_inclusive",
            Some(GroupOperation::ExclusiveScan) => "scan_exclusive",
            _ => {
                return Err(
                    Unsupported::GroupOperation(name_of(kind, GroupOperation::from_u32)).into()
                );
            }
        };
        let name = format!("{}_{kind}_{name}", self.group_prefix(instruction)?);
        let value = self.value(value)?;
        self.built_in(&name, &value.ty.clone(), [value.with_sign(sign)], ANY_EFFECT)
    }

    fn async_copy(&mut self, instruction: &Instruction) -> Result<Value> {
        let [_, to, from, count, stride, event] = self.values(instruction)?;
        require!(!self.is_sub_group(instruction.words[0])?, Unsupported::SubGroupCopy.into());
        let element = self.pointee(&to.ty)?;
        let ty = Type::from(Kind::Event);
        require!(element.bits() > 1, Unsupported::CopiedElement(element.to_string()).into());
        let arguments = [
            to.unsigned().pointing_to(&element),
            from.unsigned().pointing_to(&element),
            self.scalar(count, 64)?.unsigned(),
            self.scalar(stride, 64)?.unsigned(),
            event.retyped(&ty)?.unsigned(),
        ];
        self.built_in("async_work_group_strided_copy", &ty, arguments, ANY_EFFECT)
    }

    /// All but the last of the `N` operands are data.
    fn shuffle<const N: usize>(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
        suffix: &str,
    ) -> Result<Value> {
        let mut arguments = Vec::new();
        for (value, number) in self.values::<N>(instruction)?.into_iter().zip(1..) {
            let value = if number < N { value.retyped(ty)? } else { self.scalar(value, 32)? };
            arguments.push(value.unsigned());
        }
        self.built_in(&format!("intel_sub_group_shuffle{suffix}"), ty, arguments, ANY_EFFECT)
    }
}
