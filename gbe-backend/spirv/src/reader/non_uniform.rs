//! What the running work-items of a sub-group do together.

use super::Reader;
use super::builtin::{ANY_EFFECT, Argument, BALLOT_LANES};
use crate::error::{Result, Unsupported, require};
use crate::instruction::{Id, Instruction, name_of};
use crate::types::Sign::{self, Signed, Unsigned};
use crate::types::Type;
use crate::value::Value;
use rspirv::spirv::{GroupOperation, Op};

/// How an instruction's operands, after its scope, become a function's arguments.
#[derive(Clone, Copy)]
enum Form {
    /// A value, if there is one, and then lanes or counts of lanes.
    Plain,
    /// A `GroupOperation` and a ballot.
    Count,
    /// A `GroupOperation`, a value and perhaps the size of a cluster.
    Combine(Sign),
    /// A value, a distance and perhaps the size of a cluster.
    Rotate,
}

/// What sets the function's name apart, and the form of the operands.
fn function_of(op: Op) -> Option<(&'static str, Form)> {
    use Form::*;
    use Op::*;
    Some(match op {
        GroupNonUniformElect => ("elect", Plain),
        GroupNonUniformAll => ("non_uniform_all", Plain),
        GroupNonUniformAny => ("non_uniform_any", Plain),
        GroupNonUniformAllEqual => ("non_uniform_all_equal", Plain),
        GroupNonUniformBroadcast => ("non_uniform_broadcast", Plain),
        GroupNonUniformBroadcastFirst => ("broadcast_first", Plain),
        GroupNonUniformBallot => ("ballot", Plain),
        GroupNonUniformInverseBallot => ("inverse_ballot", Plain),
        GroupNonUniformBallotBitExtract => ("ballot_bit_extract", Plain),
        GroupNonUniformBallotFindLSB => ("ballot_find_lsb", Plain),
        GroupNonUniformBallotFindMSB => ("ballot_find_msb", Plain),
        GroupNonUniformBallotBitCount => ("ballot", Count),
        GroupNonUniformShuffle => ("shuffle", Plain),
        GroupNonUniformShuffleXor => ("shuffle_xor", Plain),
        GroupNonUniformShuffleUp => ("shuffle_up", Plain),
        GroupNonUniformShuffleDown => ("shuffle_down", Plain),
        GroupNonUniformRotateKHR => ("rotate", Rotate),
        GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", Combine(Unsigned)),
        GroupNonUniformIMul | GroupNonUniformFMul => ("mul", Combine(Unsigned)),
        GroupNonUniformSMin | GroupNonUniformFMin => ("min", Combine(Signed)),
        GroupNonUniformSMax | GroupNonUniformFMax => ("max", Combine(Signed)),
        GroupNonUniformUMin => ("min", Combine(Unsigned)),
        GroupNonUniformUMax => ("max", Combine(Unsigned)),
        GroupNonUniformBitwiseAnd => ("and", Combine(Unsigned)),
        GroupNonUniformBitwiseOr => ("or", Combine(Unsigned)),
        GroupNonUniformBitwiseXor => ("xor", Combine(Unsigned)),
        GroupNonUniformLogicalAnd => ("logical_and", Combine(Signed)),
        GroupNonUniformLogicalOr => ("logical_or", Combine(Signed)),
        GroupNonUniformLogicalXor => ("logical_xor", Combine(Signed)),
        _ => return None,
    })
}

/// The words for a `GroupOperation` in the names of functions of this form.
fn extent(number: u32, form: Form) -> Result<&'static str> {
    use GroupOperation::*;
    Ok(match (form, GroupOperation::from_u32(number)) {
        (Form::Count, Some(Reduce)) => "bit_count",
        (Form::Count, Some(InclusiveScan)) => "inclusive_scan",
        (Form::Count, Some(ExclusiveScan)) => "exclusive_scan",
        (Form::Combine(_), Some(Reduce)) => "non_uniform_reduce",
        (Form::Combine(_), Some(InclusiveScan)) => "non_uniform_scan_inclusive",
        (Form::Combine(_), Some(ExclusiveScan)) => "non_uniform_scan_exclusive",
        (Form::Combine(_), Some(ClusteredReduce)) => "clustered_reduce",
        _ => {
            let name = name_of(number, GroupOperation::from_u32);
            return Err(Unsupported::GroupOperation(name).into());
        }
    })
}

impl Reader<'_> {
    pub(super) fn non_uniform(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Option<Value>> {
        let Some((name, form)) = function_of(instruction.op) else { return Ok(None) };
        let [scope] = instruction.operands()?;
        require!(self.is_sub_group(scope)?, Unsupported::Scope("Workgroup".into()).into());
        let (name, arguments) = match form {
            Form::Plain => (name.to_owned(), self.value_and_lanes(instruction.rest(1), Unsigned)?),
            Form::Count => {
                let [_, operation, ballot] = instruction.operands()?;
                let name = format!("{name}_{}", extent(operation, form)?);
                (name, self.value_and_lanes(&[ballot], Unsigned)?)
            }
            Form::Combine(sign) => {
                let [_, operation, _] = instruction.operands()?;
                let name = format!("{}_{name}", extent(operation, form)?);
                (name, self.value_and_lanes(instruction.rest(2), sign)?)
            }
            Form::Rotate => {
                let [_, _, distance] = self.values(instruction)?;
                let mut arguments = self.value_and_lanes(instruction.rest(1), Unsigned)?;
                arguments[1] = self.scalar(distance, 32)?.signed();
                let prefix = if arguments.len() > 2 { "clustered_" } else { "" };
                (format!("{prefix}{name}"), arguments)
            }
        };
        self.sub_group_call(instruction.op, &format!("sub_group_{name}"), ty, arguments).map(Some)
    }

    /// OpenCL C has an `int` for each Boolean.
    fn value_and_lanes(&mut self, ids: &[Id], sign: Sign) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        for value in self.all_values(ids)? {
            arguments.push(if !arguments.is_empty() {
                self.scalar(value, 32)?.unsigned()
            } else if value.ty.bits() == 1 {
                let ints = Type::integer(32).with_lanes(value.ty.lanes());
                self.cast("zext", value, &ints)?.signed()
            } else {
                value.with_sign(sign)
            });
        }
        Ok(arguments)
    }

    fn sub_group_call(
        &mut self,
        op: Op,
        name: &str,
        ty: &Type,
        arguments: Vec<Argument>,
    ) -> Result<Value> {
        let int = Type::integer(32);
        match op {
            Op::GroupNonUniformBallot => {
                self.built_in(name, &int.with_lanes(BALLOT_LANES), arguments, ANY_EFFECT)
            }
            Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => {
                let count = self.built_in(name, &int, arguments, ANY_EFFECT)?;
                self.resize(count, ty.bits(), Unsigned)
            }
            _ if ty.bits() == 1 => {
                let truth =
                    self.built_in(name, &int.with_lanes(ty.lanes()), arguments, ANY_EFFECT)?;
                self.with_number("icmp ne", &truth, 0)
            }
            _ => self.built_in(name, ty, arguments, ANY_EFFECT),
        }
    }
}
