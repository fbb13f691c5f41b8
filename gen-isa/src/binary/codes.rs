//! The codes of strides and registers that every form of instruction shares.

use super::{Outcome, require};
use crate::{Operand, Place, REGISTER_BYTES, REGISTER_COUNT};

pub fn log2(value: u8, largest: u8, otherwise: &'static str) -> Outcome<u32> {
    require(value.is_power_of_two() && value <= largest, otherwise)?;
    Ok(value.ilog2())
}

pub fn stride_code(stride: u8, largest: u8) -> Outcome<u32> {
    if stride == 0 { Ok(0) } else { Ok(log2(stride, largest, "no such stride")? + 1) }
}

/// The inverse of [`stride_code`].
pub fn stride(code: u32) -> u8 {
    (1u32 << code >> 1) as u8
}

pub fn grf_offset(operand: Operand) -> Outcome<u32> {
    let Place::Grf(offset) = operand.place else {
        return Err("the operand must be a general register");
    };
    require(usize::from(offset) < REGISTER_COUNT * REGISTER_BYTES, "no such register")?;
    require(usize::from(offset) % operand.ty.bytes() == 0, "an operand is misaligned")?;
    Ok(offset.into())
}

/// The number of a message's register.
pub fn whole_register(operand: Operand) -> Outcome<u32> {
    if operand.is_null() {
        return Ok(0);
    }
    let offset = grf_offset(operand)?;
    require(offset % 32 == 0, "messages use whole registers")?;
    Ok(offset / 32)
}

/// The inverse of [`grf_offset`].
pub fn grf(offset: u32) -> Outcome<Place> {
    let exists = (offset as usize) < REGISTER_COUNT * REGISTER_BYTES;
    exists.then_some(Place::Grf(offset as u16)).ok_or("a register past r127")
}
