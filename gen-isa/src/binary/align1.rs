//! The three-source form from Gen11 on. Positions follow Mesa's `brw_inst.h`.

use super::bits::{Bits, Field};
use super::codes::{grf, grf_offset, stride, stride_code};
use super::{Outcome, require};
use crate::Type::*;
use crate::{Arf, Instruction, Operand, Place, Region, Type};

/// The offset in the register file, in qwords.
const DST: Field = Field(63, 54);

pub struct Layout {
    is_float: Field,
    /// Indexed by `is_float`, then by their codes. A vector's type fills a gap.
    types: [&'static [Type]; 2],
    /// What the bit of a register's file is for a general register.
    general_file: bool,
    dst_file: Field,
    dst_type: Field,
    dst_skips: Field,
    sources: [Source; 3],
    vertical_strides: [u8; 4],
}

struct Source {
    /// `None` where it cannot be the accumulator.
    file: Option<Field>,
    /// The bit that makes it an immediate, and the value.
    immediate: Option<(Field, Field)>,
    ty: Field,
    vertical: &'static [Field],
    horizontal: Field,
    direct: Field,
    abs: Field,
    negate: Field,
}

const fn gen11_source(index: u32, vertical: &'static [Field], immediate: Option<Field>) -> Source {
    let base = 64 + 21 * index;
    let is_special = Field::bit(43 + index);
    let (file, immediate) = match immediate {
        Some(value) => (None, Some((is_special, value))),
        None => (Some(is_special), None),
    };
    Source {
        file,
        immediate,
        ty: Field(base + 2, base),
        vertical,
        horizontal: Field(base + 6, base + 5),
        direct: Field(base + 19, base + 7),
        abs: Field::bit(37 + 2 * index),
        negate: Field::bit(38 + 2 * index),
    }
}

pub const GEN11: Layout = Layout {
    is_float: Field::bit(35),
    types: [&[Ud, D, Uw, W, Ub, B], &[Hf, F, Df]],
    general_file: false,
    dst_file: Field::bit(36),
    dst_type: Field(48, 46),
    dst_skips: Field::bit(49),
    sources: [
        gen11_source(0, &[Field(68, 67)], Some(Field(82, 67))),
        gen11_source(1, &[Field(89, 88)], None),
        gen11_source(2, &[], Some(Field(124, 109))),
    ],
    vertical_strides: [0, 2, 4, 8],
};

/// One that is never an immediate, and has no vertical stride.
const fn gen12_source(base: u32, ty: u32, abs: u32) -> Source {
    Source {
        file: Some(Field::bit(base + 2)),
        immediate: None,
        ty: Field(ty + 2, ty),
        vertical: &[],
        horizontal: Field(base + 1, base),
        direct: Field(base + 15, base + 3),
        abs: Field::bit(abs),
        negate: Field::bit(abs + 1),
    }
}

pub const GEN12: Layout = Layout {
    is_float: Field::bit(39),
    types: [&[Ub, Uw, Ud, Uv, B, W, D], &[Vf, Hf, F]],
    general_file: true,
    dst_file: Field::bit(50),
    dst_type: Field(38, 36),
    dst_skips: Field::bit(48),
    sources: [
        Source {
            immediate: Some((Field::bit(46), Field(79, 64))),
            vertical: &[Field::bit(35), Field::bit(43)],
            ..gen12_source(64, 40, 44)
        },
        Source { vertical: &[Field::bit(83), Field::bit(91)], ..gen12_source(96, 88, 86) },
        Source { immediate: Some((Field::bit(47), Field(127, 112))), ..gen12_source(112, 80, 84) },
    ],
    vertical_strides: [0, 1, 4, 8],
};

/// The register's number above its byte offset, and whether it is a general one.
fn register_code(operand: Operand) -> Outcome<(u32, bool)> {
    Ok(match operand.place {
        Place::Null => (0, false),
        Place::Arf(register, offset @ ..32) if operand.is_accumulator() => {
            ((register as u32) << 5 | u32::from(offset), false)
        }
        _ => (grf_offset(operand)?, true),
    })
}

fn architecture_register(code: u32) -> Outcome<Place> {
    match Arf::from_code(code >> 5) {
        Some(register @ (Arf::Acc0 | Arf::Acc1)) => Ok(Place::Arf(register, code as u8 & 31)),
        None if code >> 5 == 0 => Ok(Place::Null),
        _ => Err("three-source instructions use no such register"),
    }
}

pub fn encode(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { dst, src, lanes, .. } = *instruction;
    let types = layout.types[usize::from(dst.ty.is_float())];
    let type_code = |ty: Type| {
        let code = types.iter().position(|&known| known == ty && !ty.is_vector());
        code.map(|code| code as u32).ok_or("three-source types are all floats, or all integers")
    };
    bits.set(layout.is_float, dst.ty.is_float())?;
    bits.set(layout.dst_type, type_code(dst.ty)?)?;
    let (code, is_general) = register_code(dst)?;
    require(code % 8 == 0, "a three-source destination is 8-byte aligned")?;
    require(matches!(dst.region.vertical, 1 | 2), "a three-source destination has stride 1 or 2")?;
    bits.set(DST, code / 8)?;
    bits.set(layout.dst_file, is_general == layout.general_file)?;
    bits.set(layout.dst_skips, dst.region.vertical == 2)?;

    for (operand, fields) in src.into_iter().zip(&layout.sources) {
        bits.set(fields.ty, type_code(operand.ty)?)?;
        if let (Place::Immediate(value), Some((is_immediate, field))) =
            (operand.place, fields.immediate)
        {
            require(operand.ty.bytes() == 2, "a three-source immediate has 16 bits")?;
            require(!operand.negate && !operand.abs, "an immediate takes no modifier")?;
            bits.set(is_immediate, true)?;
            bits.set(field, value)?;
            continue;
        }
        let (code, is_general) = register_code(operand)?;
        match fields.file {
            Some(field) => bits.set(field, is_general == layout.general_file)?,
            None => require(is_general, "only src1 is the accumulator")?,
        }
        bits.set(fields.direct, code)?;
        bits.set(fields.abs, operand.abs)?;
        bits.set(fields.negate, operand.negate)?;
        let mut step = operand.region.stride(lanes).ok_or("a source's lanes are evenly spaced")?;
        if !fields.vertical.is_empty() && step != 0 {
            let code =
                layout.vertical_strides.iter().position(|&known| known == operand.region.vertical);
            bits.scatter(fields.vertical, code.ok_or("no such three-source region")? as u64)?;
            step = operand.region.horizontal;
        }
        bits.set(fields.horizontal, stride_code(step, 4)?)?;
    }
    Ok(())
}

pub fn decode(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    let types = layout.types[bits.get(layout.is_float) as usize];
    let ty = |field| {
        let known = types.get(bits.get(field) as usize).filter(|ty| !ty.is_vector());
        known.copied().ok_or("unknown three-source type")
    };
    let place = |code, file: Option<Field>| match file
        .is_none_or(|file| bits.is_set(file) == layout.general_file)
    {
        true => grf(code),
        false => architecture_register(code),
    };
    let dst = place(8 * bits.get(DST), Some(layout.dst_file))?;
    instruction.dst =
        Operand::new(dst, ty(layout.dst_type)?, Region::strided(1 << bits.get(layout.dst_skips)));

    for (slot, fields) in instruction.src.iter_mut().zip(&layout.sources) {
        let ty = ty(fields.ty)?;
        if let Some((_, field)) =
            fields.immediate.filter(|&(is_immediate, _)| bits.is_set(is_immediate))
        {
            require(ty.bytes() == 2, "a three-source immediate has 16 bits")?;
            *slot = Operand::immediate(bits.get(field).into(), ty);
            continue;
        }
        let horizontal = stride(bits.get(fields.horizontal));
        let step = match layout.vertical_strides[bits.gather(fields.vertical) as usize] {
            _ if fields.vertical.is_empty() => horizontal,
            vertical if horizontal == 0 => vertical,
            vertical if vertical < horizontal => return Err("no such three-source region"),
            _ => horizontal,
        };
        let region = Region::strided(if instruction.lanes == 1 { 0 } else { step });
        let operand = Operand::new(place(bits.get(fields.direct), fields.file)?, ty, region);
        *slot =
            Operand { abs: bits.is_set(fields.abs), negate: bits.is_set(fields.negate), ..operand };
    }
    Ok(())
}
