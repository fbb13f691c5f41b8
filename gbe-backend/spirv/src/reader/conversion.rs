//! Conversions of numbers and pointers.

use super::Reader;
use super::builtin::PURE;
use crate::error::{Error, Result, require};
use crate::instruction::Instruction;
use crate::types::Sign::{self, Signed, Unsigned};
use crate::types::{Space, Type};
use crate::value::Value;
use rspirv::spirv::Op;
use std::cmp::Ordering;

/// What an OpenCL C function's name ends with, for an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    match ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize) {
        Some(suffix) => Ok(suffix),
        None => Err(Error::UnknownRounding(mode)),
    }
}

impl Reader<'_> {
    /// Does nothing if the value has the type already.
    pub(super) fn cast(&mut self, name: &str, value: Value, ty: &Type) -> Result<Value> {
        if value.ty == *ty {
            value.retyped(ty)
        } else {
            self.emit(ty, format_args!("{name} {value} to {ty}"))
        }
    }

    pub(super) fn resize(&mut self, value: Value, bits: u32, sign: Sign) -> Result<Value> {
        require!(value.ty.is_integer() && bits > 1, Error::NotResizable(value.ty.to_string()));
        let name = match bits.cmp(&value.ty.bits()) {
            Ordering::Less => "trunc",
            _ if sign == Signed => "sext",
            _ => "zext",
        };
        let ty = Type::integer(bits).with_lanes(value.ty.lanes());
        self.cast(name, value, &ty)
    }

    /// An integer of any width as a scalar of this one.
    pub(super) fn scalar(&mut self, value: Value, bits: u32) -> Result<Value> {
        self.resize(value, bits, Unsigned)?.retyped(&Type::integer(bits))
    }

    pub(super) fn generic(&mut self, pointer: Value) -> Result<Value> {
        self.cast("addrspacecast", pointer, &Type::pointer(Space::Generic))
    }

    pub(super) fn conversion(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Option<Value>> {
        use Op::*;
        let op = instruction.op;
        // These are numbered in one run.
        if !(ConvertFToU as u32..=Bitcast as u32).contains(&(op as u32))
            && op != GenericPtrMemSemantics
        {
            return Ok(None);
        }
        let [value] = self.values(instruction)?;
        Ok(Some(match op {
            ConvertPtrToU => self.cast("ptrtoint", value, ty)?,
            ConvertUToPtr => self.cast("inttoptr", value, ty)?,
            PtrCastToGeneric | GenericCastToPtr => self.cast("addrspacecast", value, ty)?,
            GenericCastToPtrExplicit => {
                let function = match ty.space()? {
                    Space::Global => "__to_global",
                    Space::Local => "__to_local",
                    Space::Private => "__to_private",
                    _ => return Err(Error::GenericCast(ty.to_string())),
                };
                let pointer = self.generic(value)?;
                self.call(function, ty, &[pointer], PURE)?
            }
            GenericPtrMemSemantics => {
                let pointer = self.generic(value)?.signed().pointing_to(&Type::void());
                let flags = self.built_in("get_fence", &Type::integer(32), [pointer], PURE)?;
                self.with_number("shl", &flags, 8)?
            }
            Bitcast => self.bitcast(value, ty)?,
            QuantizeToF16 => return Ok(None),
            _ => self.convert_number(instruction, value, ty)?,
        }))
    }

    fn bitcast(&mut self, value: Value, ty: &Type) -> Result<Value> {
        let address = Type::integer(64);
        match (value.ty.space(), ty.space()) {
            // It may be a built-in variable's copy, whatever its storage class was.
            (Ok(Space::Private), Ok(space)) if space != Space::Generic => {
                value.retyped(&ty.in_space(Space::Private))
            }
            (Ok(_), Ok(_)) => self.cast("addrspacecast", value, ty),
            (Ok(_), Err(_)) => {
                let bits = self.cast("ptrtoint", value, &address)?;
                self.cast("bitcast", bits, ty)
            }
            (Err(_), Ok(_)) => {
                let bits = self.cast("bitcast", value, &address)?;
                self.cast("inttoptr", bits, ty)
            }
            (Err(_), Err(_)) => self.cast("bitcast", value, ty),
        }
    }

    fn convert_number(
        &mut self,
        instruction: &Instruction,
        value: Value,
        ty: &Type,
    ) -> Result<Value> {
        use Op::*;
        let op = instruction.op;
        let decorations = self.decorations_of(instruction.id);
        let from_float = matches!(op, ConvertFToU | ConvertFToS | FConvert);
        let to_float = matches!(op, ConvertUToF | ConvertSToF | FConvert);
        let from_sign = match op {
            ConvertSToF | SConvert | SatConvertSToU => Signed,
            _ => Unsigned,
        };
        let to_sign = match op {
            ConvertFToS | SConvert | SatConvertUToS => Signed,
            _ => Unsigned,
        };
        require!(
            value.ty.is_float() == from_float
                && ty.is_float() == to_float
                && value.ty.lanes() == ty.lanes(),
            Error::Conversion { from: value.ty.to_string(), to: ty.to_string() }
        );
        let saturates = ty.is_integer()
            && (decorations.saturated || matches!(op, SatConvertSToU | SatConvertUToS));
        let rounding = decorations.rounding.filter(|_| from_float || to_float);
        if saturates || rounding.is_some() {
            let name = format!(
                "convert_{}{}{}",
                ty.source_name(to_sign)?,
                if saturates { "_sat" } else { "" },
                rounding.map_or(Ok(""), rounding_suffix)?,
            );
            return self.built_in(&name, ty, [value.with_sign(from_sign)], PURE);
        }
        let name = match op {
            ConvertFToU => "fptoui",
            ConvertFToS => "fptosi",
            ConvertUToF => "uitofp",
            ConvertSToF => "sitofp",
            FConvert if ty.bits() < value.ty.bits() => "fptrunc",
            FConvert => "fpext",
            _ => return self.resize(value, ty.bits(), from_sign),
        };
        self.cast(name, value, ty)
    }
}
