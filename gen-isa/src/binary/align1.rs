//! Gen11's three-source form. Positions follow Mesa's `brw_inst.h`.

use super::bits::{Bits, Field};
use super::codes::{grf, grf_offset, stride, stride_code};
use super::{Outcome, require};
use crate::{Arf, Instruction, Operand, Place, Region, Type};

const IS_FLOAT: Field = Field::bit(35);
/// Indexed by [`IS_FLOAT`], then by their codes.
const TYPES: [&[Type]; 2] = {
    use Type::*;
    [&[Ud, D, Uw, W, Ub, B], &[Hf, F, Df]]
};

const DST_IS_ARCHITECTURAL: Field = Field::bit(36);
const DST_TYPE: Field = Field(48, 46);
const DST_SKIPS: Field = Field::bit(49);
/// The offset in the register file, in qwords.
const DST: Field = Field(63, 54);

struct Source {
    /// It is an immediate, or for src1 the accumulator.
    is_special: Field,
    ty: Field,
    vertical: Option<Field>,
    horizontal: Field,
    direct: Field,
    immediate: Option<Field>,
    abs: Field,
    negate: Field,
}

const fn source(index: u32, vertical: Option<Field>, immediate: Option<Field>) -> Source {
    let base = 64 + 21 * index;
    Source {
        is_special: Field::bit(43 + index),
        ty: Field(base + 2, base),
        vertical,
        horizontal: Field(base + 6, base + 5),
        direct: Field(base + 19, base + 7),
        immediate,
        abs: Field::bit(37 + 2 * index),
        negate: Field::bit(38 + 2 * index),
    }
}

const SOURCES: [Source; 3] = [
    source(0, Some(Field(68, 67)), Some(Field(82, 67))),
    source(1, Some(Field(89, 88)), None),
    source(2, None, Some(Field(124, 109))),
];
const VERTICAL_STRIDES: [u8; 4] = [0, 2, 4, 8];

/// The register's number above its byte offset, and whether it is architectural.
fn register_code(operand: Operand) -> Outcome<(u32, bool)> {
    Ok(match operand.place {
        Place::Null => (0, true),
        Place::Arf(register, offset @ ..32) if operand.is_accumulator() => {
            ((register as u32) << 5 | u32::from(offset), true)
        }
        _ => (grf_offset(operand)?, false),
    })
}

fn architecture_register(code: u32) -> Outcome<Place> {
    match Arf::from_code(code >> 5) {
        Some(register @ (Arf::Acc0 | Arf::Acc1)) => Ok(Place::Arf(register, code as u8 & 31)),
        None if code >> 5 == 0 => Ok(Place::Null),
        _ => Err("three-source instructions use no such register"),
    }
}

pub fn encode(bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { dst, src, lanes, .. } = *instruction;
    let type_code = |ty| {
        let code = TYPES[usize::from(dst.ty.is_float())].iter().position(|&known| known == ty);
        code.map(|code| code as u32).ok_or("three-source types are all floats, or all integers")
    };
    bits.set(IS_FLOAT, dst.ty.is_float())?;
    bits.set(DST_TYPE, type_code(dst.ty)?)?;
    let (code, is_architectural) = register_code(dst)?;
    require(code % 8 == 0, "a three-source destination is 8-byte aligned")?;
    require(matches!(dst.region.vertical, 1 | 2), "a three-source destination has stride 1 or 2")?;
    bits.set(DST, code / 8)?;
    bits.set(DST_IS_ARCHITECTURAL, is_architectural)?;
    bits.set(DST_SKIPS, dst.region.vertical == 2)?;

    for (operand, fields) in src.into_iter().zip(&SOURCES) {
        bits.set(fields.ty, type_code(operand.ty)?)?;
        if let (Place::Immediate(value), Some(field)) = (operand.place, fields.immediate) {
            require(operand.ty.bytes() == 2, "a three-source immediate has 16 bits")?;
            require(!operand.negate && !operand.abs, "an immediate takes no modifier")?;
            bits.set(fields.is_special, true)?;
            bits.set(field, value)?;
            continue;
        }
        let (code, is_architectural) = register_code(operand)?;
        require(!is_architectural || fields.immediate.is_none(), "only src1 is the accumulator")?;
        bits.set(fields.is_special, is_architectural)?;
        bits.set(fields.direct, code)?;
        bits.set(fields.abs, operand.abs)?;
        bits.set(fields.negate, operand.negate)?;
        let mut step = operand.region.stride(lanes).ok_or("a source's lanes are evenly spaced")?;
        if let Some(field) = fields.vertical.filter(|_| step != 0) {
            let code = VERTICAL_STRIDES.iter().position(|&known| known == operand.region.vertical);
            bits.set(field, code.ok_or("no such three-source region")? as u32)?;
            step = operand.region.horizontal;
        }
        bits.set(fields.horizontal, stride_code(step, 4)?)?;
    }
    Ok(())
}

pub fn decode(bits: Bits, instruction: &mut Instruction) -> Outcome {
    let types = TYPES[bits.get(IS_FLOAT) as usize];
    let ty =
        |field| types.get(bits.get(field) as usize).copied().ok_or("unknown three-source type");
    let place =
        |code, file| if bits.is_set(file) { architecture_register(code) } else { grf(code) };
    let dst = place(8 * bits.get(DST), DST_IS_ARCHITECTURAL)?;
    instruction.dst = Operand::new(dst, ty(DST_TYPE)?, Region::strided(1 << bits.get(DST_SKIPS)));

    for (slot, fields) in instruction.src.iter_mut().zip(&SOURCES) {
        let ty = ty(fields.ty)?;
        let is_special = bits.is_set(fields.is_special);
        if let Some(field) = fields.immediate.filter(|_| is_special) {
            require(ty.bytes() == 2, "a three-source immediate has 16 bits")?;
            *slot = Operand::immediate(bits.get(field).into(), ty);
            continue;
        }
        let horizontal = stride(bits.get(fields.horizontal));
        let step = match fields.vertical.map(|field| VERTICAL_STRIDES[bits.get(field) as usize]) {
            Some(vertical) if horizontal == 0 => vertical,
            Some(vertical) if vertical < horizontal => return Err("no such three-source region"),
            _ => horizontal,
        };
        let region = Region::strided(if instruction.lanes == 1 { 0 } else { step });
        let operand = Operand::new(place(bits.get(fields.direct), fields.is_special)?, ty, region);
        *slot =
            Operand { abs: bits.is_set(fields.abs), negate: bits.is_set(fields.negate), ..operand };
    }
    Ok(())
}
