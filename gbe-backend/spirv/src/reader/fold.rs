//! `OpSpecConstantOp`. Its result may be an array's length, and LLVM has few constant
//! expressions, so the reader works it out.

use super::Reader;
use super::composite::MOST_SCALARS;
use crate::error::{Error, Limit, Result, Unsupported, require};
use crate::instruction::Instruction;
use crate::types::Type;
use crate::value::{Form, Value};
use half::f16;
use rspirv::spirv::Op;

impl Reader<'_> {
    pub(super) fn fold(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        use Op::*;
        match instruction.op {
            CompositeExtract => {
                let [whole] = self.values(instruction)?;
                let mut path = instruction.rest(1).iter();
                path.try_fold(whole, |whole, &index| member(&whole, index.into()))
            }
            CompositeInsert => {
                let [part, whole] = self.values(instruction)?;
                require!(
                    whole.ty.scalars <= MOST_SCALARS,
                    Limit::ChangedConstant(whole.ty.to_string()).into()
                );
                self.output.spend(whole.ty.scalars as usize * size_of::<Value>())?;
                insert(&whole, instruction.rest(2), part)
            }
            VectorShuffle => {
                let [a, b] = self.values(instruction)?;
                let lane = |&index: &u32| match index.checked_sub(a.ty.lanes()) {
                    _ if index == u32::MAX => Ok(Value::undefined(ty.scalar())),
                    Some(index) => member(&b, index.into()),
                    None => member(&a, index.into()),
                };
                vector(ty, instruction.rest(2).iter().map(lane))
            }
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                let chain = self.access_chain(instruction, ty)?;
                Ok(Value::text(&chain.ty, format_args!("getelementptr ({})", chain.operands)))
            }
            ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr | Bitcast => {
                let [value] = self.values(instruction)?;
                let cast = match (value.ty.is_pointer(), ty.is_pointer()) {
                    _ if value.ty == *ty => return value.retyped(ty),
                    (true, true) => "addrspacecast",
                    (true, false) => "ptrtoint",
                    (false, true) => "inttoptr",
                    (false, false) => return reinterpret(&value, ty),
                };
                Ok(Value::text(ty, format_args!("{cast} ({value} to {ty})")))
            }
            Select if self.values::<1>(instruction)?[0].ty.lanes() == 1 => {
                let [condition, yes, no] = self.values(instruction)?;
                Ok(if bits_of(&condition)? != 0 { yes } else { no })
            }
            op => {
                let operands = self.all_values(instruction.words)?;
                let lane = |lane: u32| {
                    let operands = operands.iter().map(|value| lane_of(value, lane));
                    let operands = operands.collect::<Result<Vec<_>>>()?;
                    Ok(Value::number(ty.scalar(), evaluate(op, &operands, ty.bits())?))
                };
                vector(ty, (0..ty.lanes()).map(lane))
            }
        }
    }
}

fn member(whole: &Value, index: u64) -> Result<Value> {
    let ty = whole.ty.member(index)?;
    Ok(match &whole.form {
        _ if whole.ty.is_scalar() => whole.clone(),
        Form::Members(members, _) => members[index as usize].clone(),
        Form::Null => Value::null(ty),
        Form::Undefined => Value::undefined(ty),
        _ => return Err(Unsupported::MemberOfAddress.into()),
    })
}

fn insert(whole: &Value, path: &[u32], part: Value) -> Result<Value> {
    let Some((&index, path)) = path.split_first() else { return part.retyped(&whole.ty) };
    let changed = insert(&member(whole, index.into())?, path, part)?;
    let members = (0..whole.ty.member_count()?).map(|index| member(whole, index));
    let mut members = members.collect::<Result<Vec<_>>>()?;
    members[index as usize] = changed;
    Ok(Value::composite(&whole.ty, members))
}

/// Or a scalar, from one lane.
fn vector(ty: &Type, lanes: impl Iterator<Item = Result<Value>>) -> Result<Value> {
    let mut lanes = lanes.map(|lane| lane?.retyped(ty.scalar())).collect::<Result<Vec<_>>>()?;
    require!(
        ty.bits() != 0 && lanes.len() as u32 == ty.lanes(),
        Error::UnsuitableResult(ty.to_string())
    );
    Ok(if lanes.len() == 1 { lanes.swap_remove(0) } else { Value::composite(ty, lanes) })
}

fn bits_of(value: &Value) -> Result<u128> {
    match value.form {
        Form::Bits(bits) => Ok(bits),
        Form::Undefined if value.ty.bits() != 0 => Ok(0),
        _ => Err(Unsupported::AddressArithmetic.into()),
    }
}

/// One lane.
#[derive(Clone, Copy)]
struct Number {
    bits: u128,
    width: u32,
}

fn lane_of(value: &Value, lane: u32) -> Result<Number> {
    let lane = if value.ty.lanes() == 1 { value.clone() } else { member(value, lane.into())? };
    Ok(Number { bits: bits_of(&lane)?, width: lane.ty.bits() })
}

fn reinterpret(value: &Value, ty: &Type) -> Result<Value> {
    let total = |ty: &Type| ty.bits() * ty.lanes();
    require!(
        total(ty) != 0 && total(&value.ty) == total(ty),
        Error::SizesDiffer(value.ty.to_string(), ty.to_string())
    );
    let bit = |at: u32| {
        lane_of(value, at / value.ty.bits()).map(|lane| lane.bits >> (at % lane.width) & 1)
    };
    let lane = |lane: u32| {
        let bits = (0..ty.bits()).map(|at| Ok(bit(lane * ty.bits() + at)? << at));
        Ok(Value::number(ty.scalar(), bits.sum::<Result<u128>>()?))
    };
    vector(ty, (0..ty.lanes()).map(lane))
}

impl Number {
    fn signed(self) -> i128 {
        (self.bits << (128 - self.width)) as i128 >> (128 - self.width)
    }

    /// A double is wide enough that rounding a narrower type's operations twice does no harm.
    fn real(self) -> f64 {
        match self.width {
            16 => f16::from_bits(self.bits as u16).to_f64(),
            32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits as u64),
        }
    }
}

/// `width` is the result's. As at run time, conversions saturate and shift counts wrap. Division by
/// zero gives 0.
fn evaluate(op: Op, operands: &[Number], width: u32) -> Result<u128> {
    use Op::*;
    let float = |real: f64| match width {
        16 => u128::from(f16::from_f64(real).to_bits()),
        32 => (real as f32).to_bits().into(),
        _ => real.to_bits().into(),
    };
    let shift = |amount: Number| amount.bits.checked_rem(width.into()).unwrap_or(0) as u32;
    let ones = u128::MAX.unbounded_shr(128 - width);
    let highest = (ones >> 1) as i128;
    Ok(match (op, operands) {
        (UConvert, &[a]) => a.bits,
        (SConvert, &[a]) => a.signed() as u128,
        (FConvert, &[a]) => float(a.real()),
        (ConvertFToU, &[a]) => (a.real() as u128).min(ones),
        (ConvertFToS, &[a]) => (a.real() as i128).clamp(!highest, highest) as u128,
        (ConvertUToF, &[a]) if width == 32 => (a.bits as f32).to_bits().into(),
        (ConvertSToF, &[a]) if width == 32 => (a.signed() as f32).to_bits().into(),
        (ConvertUToF, &[a]) => float(a.bits as f64),
        (ConvertSToF, &[a]) => float(a.signed() as f64),
        (SNegate, &[a]) => a.bits.wrapping_neg(),
        (Not | LogicalNot, &[a]) => !a.bits,
        (FNegate, &[a]) => float(-a.real()),
        (IAdd, &[a, b]) => a.bits.wrapping_add(b.bits),
        (ISub, &[a, b]) => a.bits.wrapping_sub(b.bits),
        (IMul, &[a, b]) => a.bits.wrapping_mul(b.bits),
        (UDiv, &[a, b]) => a.bits.checked_div(b.bits).unwrap_or(0),
        (UMod, &[a, b]) => a.bits.checked_rem(b.bits).unwrap_or(0),
        (SDiv, &[a, b]) => a.signed().checked_div(b.signed()).unwrap_or(0) as u128,
        (SRem | SMod, &[a, b]) => {
            let rest = a.signed().checked_rem(b.signed()).unwrap_or(0);
            let wraps = op == SMod && rest != 0 && (rest < 0) != (b.signed() < 0);
            (if wraps { rest + b.signed() } else { rest }) as u128
        }
        (ShiftLeftLogical, &[a, b]) => a.bits << shift(b),
        (ShiftRightLogical, &[a, b]) => a.bits >> shift(b),
        (ShiftRightArithmetic, &[a, b]) => (a.signed() >> shift(b)) as u128,
        (BitwiseAnd | LogicalAnd, &[a, b]) => a.bits & b.bits,
        (BitwiseOr | LogicalOr, &[a, b]) => a.bits | b.bits,
        (BitwiseXor, &[a, b]) => a.bits ^ b.bits,
        (FAdd, &[a, b]) => float(a.real() + b.real()),
        (FSub, &[a, b]) => float(a.real() - b.real()),
        (FMul, &[a, b]) => float(a.real() * b.real()),
        (FDiv, &[a, b]) => float(a.real() / b.real()),
        (FRem, &[a, b]) => float(a.real() % b.real()),
        (FMod, &[a, b]) => {
            let rest = a.real() % b.real();
            let wrapped = if rest * b.real().signum() < 0.0 { rest + b.real() } else { rest };
            float(wrapped.copysign(b.real()))
        }
        (IEqual | LogicalEqual, &[a, b]) => (a.bits == b.bits).into(),
        (INotEqual | LogicalNotEqual, &[a, b]) => (a.bits != b.bits).into(),
        (ULessThan, &[a, b]) | (UGreaterThan, &[b, a]) => (a.bits < b.bits).into(),
        (ULessThanEqual, &[a, b]) | (UGreaterThanEqual, &[b, a]) => (a.bits <= b.bits).into(),
        (SLessThan, &[a, b]) | (SGreaterThan, &[b, a]) => (a.signed() < b.signed()).into(),
        (SLessThanEqual, &[a, b]) | (SGreaterThanEqual, &[b, a]) => {
            (a.signed() <= b.signed()).into()
        }
        (Select, &[condition, yes, no]) => (if condition.bits != 0 { yes } else { no }).bits,
        _ => return Err(Unsupported::ConstantOperation { op, operands: operands.len() }.into()),
    })
}
