//! From 128 bits to the model.

use super::bits::{Bits, Field};
use super::codes::{grf, stride};
use super::layout::{self, Distances, File, Layout, PlaceFields, ThreeSources};
use super::{Outcome, align1, ternary, typeless, waits};
use crate::{
    Arf, Condition, DescriptorSource, Flag, Instruction, MathFunction, Opcode, Operand, Options,
    Place, Predicate, Reduction, Region, Type,
};

pub fn opcode(layout: &Layout, bits: Bits) -> Outcome<Opcode> {
    layout.opcodes.with_number(bits.get(layout.opcode)).ok_or("unknown opcode")
}

/// `length` is what the instruction took before it was expanded.
pub fn decode(layout: &Layout, opcode: Opcode, bits: Bits, length: usize) -> Outcome<Instruction> {
    let mut instruction = unannotated(layout, opcode, bits, length)?;
    if let Some(field) = layout.annotation {
        instruction.annotation = waits::decode(&instruction, bits.get(field))?;
    }
    Ok(instruction)
}

fn unannotated(layout: &Layout, opcode: Opcode, bits: Bits, length: usize) -> Outcome<Instruction> {
    if matches!(opcode, Opcode::Illegal | Opcode::Nop) {
        return Ok(Instruction::bare(opcode, 1));
    }
    if layout.is_align16(bits) && !layout.has_align16() {
        return Err("this GPU has no Align16");
    }
    let mut instruction = controls(layout, opcode, bits)?;
    if opcode.is_three_source() {
        match &layout.three_sources {
            ThreeSources::Align16(form) => three_sources(layout, form, bits, &mut instruction)?,
            ThreeSources::Align1(form) => align1::decode(form, bits, &mut instruction)?,
        }
    } else if layout.is_typeless(opcode) {
        typeless::decode(layout, bits, &mut instruction)?;
    } else if opcode.is_send() {
        message(layout, bits, &mut instruction)?;
    } else if opcode.is_branch() {
        branch(layout, bits, &mut instruction, length)?;
    } else if opcode == Opcode::Dim {
        instruction.dst = destination(layout, bits)?;
        instruction.src[0] = Operand::immediate(bits.get_wide(layout.wide_immediate()?), Type::Df);
    } else if opcode == Opcode::Wait {
        instruction.src[0] = source(layout, bits, 0)?;
    } else {
        arithmetic(layout, bits, &mut instruction)?;
    }
    Ok(instruction)
}

fn controls(layout: &Layout, opcode: Opcode, bits: Bits) -> Outcome<Instruction> {
    let lanes = 1 << bits.get(layout.lanes);
    if lanes > 32 {
        return Err("reserved execution size");
    }
    let mut instruction = Instruction::bare(opcode, lanes);
    instruction.first_lane = 4 * bits.gather(&layout.first_lane) as u8;
    if bits.is_set(layout.predicate) {
        let reduction = Reduction::from_code(bits.get(layout.predicate))
            .filter(|&reduction| reduction == Reduction::None || !layout.is_align16(bits))
            .ok_or("unknown predicate")?;
        let inverted = bits.is_set(layout.predicate_inverted);
        instruction.predicate = Some(Predicate { reduction, inverted });
    }
    let function = bits.get(layout.function);
    if opcode == Opcode::Math {
        instruction.function = Some(MathFunction::from_code(function).ok_or("unknown function")?);
    } else if opcode.is_arithmetic() && function != 0 {
        instruction.condition = Some(Condition::from_code(function).ok_or("unknown condition")?);
    }
    if instruction.predicate.is_some()
        || instruction.condition.is_some()
        || instruction.writes_flag()
    {
        instruction.flag = Flag::from_code(bits.get(layout.flag(opcode))).ok_or("unknown flag")?;
    }
    for &(option, field) in layout.options {
        instruction.options.set(option, bits.is_set(field));
    }
    let control = match opcode {
        Opcode::If | Opcode::Else | Opcode::Goto if layout.branches.has_control => {
            Options::BRANCH_CONTROL
        }
        _ if opcode.is_branch() => Options::empty(),
        _ if opcode.is_send() && layout.has_typeless_operands => Options::SERIALIZE,
        _ => Options::ACCUMULATOR_WRITE,
    };
    instruction.options.set(control, bits.is_set(layout.opcode_control));
    Ok(instruction)
}

fn register_type(layout: &Layout, code: u32) -> Outcome<Type> {
    layout
        .register_types
        .get(code as usize)
        .copied()
        .filter(|ty| !ty.is_vector())
        .ok_or("unknown type")
}

fn register(layout: &Layout, bits: Bits, fields: &PlaceFields, region: Region) -> Outcome<Operand> {
    let direct = bits.get(fields.direct);
    let place = match fields.file(bits) {
        Some(File::General) if bits.is_set(fields.is_indirect) => Place::Indirect {
            address: bits.get(fields.address) as u8,
            offset: bits.gather_signed(&fields.indirect_offset) as i16,
        },
        Some(File::General) => grf(direct)?,
        Some(File::Architecture) if direct >> 9 == 0 => Place::Null,
        Some(File::Architecture) => Place::Arf(
            Arf::from_code(direct >> 5).ok_or("unknown architecture register")?,
            (direct & 31) as u8,
        ),
        _ => return Err("reserved register file"),
    };
    Ok(Operand::new(place, register_type(layout, bits.get(fields.ty))?, region))
}

fn destination(layout: &Layout, bits: Bits) -> Outcome<Operand> {
    register(layout, bits, &layout.dst, Region::strided(stride(bits.get(layout.dst_stride))))
}

fn source(layout: &Layout, bits: Bits, index: usize) -> Outcome<Operand> {
    let fields = &layout.sources[index];
    if fields.place.file(bits) == Some(File::Immediate) {
        let code = bits.get(fields.place.ty) as usize;
        let ty = *layout.immediate_types.get(code).ok_or("unknown immediate type")?;
        let field = if ty.bytes() == 8 { layout.wide_immediate()? } else { layout.immediate };
        return Ok(Operand::immediate(bits.get_wide(field), ty));
    }
    let vertical = match bits.get(fields.vertical) {
        layout::VERTICAL_ROW_ADDRESSES if bits.is_set(fields.place.is_indirect) => {
            Region::ROW_ADDRESSES
        }
        code @ 0..=6 => stride(code),
        _ => return Err("reserved vertical stride"),
    };
    let width = match bits.get(fields.width) {
        code @ 0..=4 => 1 << code,
        _ => return Err("reserved width"),
    };
    let region = Region::new(vertical, width, stride(bits.get(fields.horizontal)));
    let operand = register(layout, bits, &fields.place, region)?;
    Ok(Operand { negate: bits.is_set(fields.negate), abs: bits.is_set(fields.abs), ..operand })
}

fn extension(code: u32) -> Option<u8> {
    (code & 0xf < layout::NO_EXTENSION).then_some(code as u8 & 7)
}

fn arithmetic(layout: &Layout, mut bits: Bits, instruction: &mut Instruction) -> Outcome {
    if layout.is_align16(bits) != instruction.is_macro() {
        return Err("only macros and three-source instructions use Align16");
    }
    let count = instruction.source_count();
    let mut extensions = [None; 3];
    if instruction.is_macro() {
        let sources = layout.sources.iter().take(count).map(|source| source.place.extension);
        for (slot, field) in extensions.iter_mut().zip(sources.chain([layout.dst.extension])) {
            *slot = extension(bits.get(field));
            bits.clear(field);
        }
        bits.set(layout.dst_stride, 1u32)?;
    }
    instruction.dst = Operand { extension: extensions[count], ..destination(layout, bits)? };
    for (index, &extension) in extensions.iter().enumerate().take(count) {
        let operand = Operand { extension, ..source(layout, bits, index)? };
        if operand.is_immediate() && count == 2 && (index == 0 || operand.ty.bytes() == 8) {
            return Err("an immediate overlaps another source");
        }
        if !layout.negation_inverts
            && instruction.opcode.is_logic()
            && (operand.negate || operand.abs)
        {
            instruction.options |= Options::NUMERIC_MODIFIERS;
        }
        instruction.src[index] = if instruction.is_macro() { operand.strided(1) } else { operand };
    }
    Ok(())
}

fn ternary_type(form: &ternary::Layout, bits: Bits, field: Field) -> Outcome<Type> {
    form.types.get(bits.get(field) as usize).copied().ok_or("unknown three-source type")
}

fn three_sources(
    layout: &Layout,
    form: &ternary::Layout,
    bits: Bits,
    instruction: &mut Instruction,
) -> Outcome {
    if !layout.is_align16(bits) {
        return Err("three-source instructions need Align16");
    }
    let ty = ternary_type(form, bits, form.dst_type)?;
    let mut dst = Operand::new(grf(4 * bits.get(ternary::DST))?, ty, Region::strided(1));
    let channels = bits.get(ternary::CHANNELS);
    let mut only_lane = 0;
    if instruction.is_macro() {
        dst.extension = extension(channels);
    } else if channels != 0xf {
        let row = ternary::lanes_per_row(ty);
        only_lane = (0..row)
            .find(|&lane| ternary::channels_of(lane, ty) == channels)
            .filter(|_| usize::from(instruction.lanes) <= row)
            .ok_or("a channel mask other than one scalar's")?;
        instruction.lanes = 1;
    }
    instruction.dst = dst.from_lane(only_lane);

    let first_type = ternary_type(form, bits, form.source_type)?;
    for (index, fields) in form.sources.iter().enumerate() {
        let is_half =
            index > 0 && form.is_half.get(index - 1).is_some_and(|&field| bits.is_set(field));
        let ty = match first_type {
            Type::F | Type::Hf if is_half => Type::Hf,
            Type::Hf if index > 0 => Type::F,
            ty => ty,
        };
        let place = grf(2 * bits.gather(&fields.offset) as u32)?;
        let mut operand = Operand::new(place, ty, Region::strided(1));
        let swizzle = bits.get(fields.swizzle);
        let double = ternary::SWIZZLE_DOUBLE.iter().position(|&pair| pair == swizzle);
        if instruction.is_macro() {
            operand.extension = extension(swizzle);
        } else if bits.is_set(fields.replicate) {
            operand = operand.scalar();
        } else if let Some(half) = double.filter(|_| ty == Type::Df && instruction.lanes <= 2) {
            operand = operand.from_lane(half).scalar();
        } else if swizzle != ternary::SWIZZLE_XYZW {
            return Err("a swizzle other than a scalar's");
        } else if instruction.lanes == 1 {
            operand = operand.from_lane(only_lane).scalar();
        }
        instruction.src[index] =
            Operand { abs: bits.is_set(fields.abs), negate: bits.is_set(fields.negate), ..operand };
    }
    // Intel's tools leave the other sources' bits clear.
    if form.half_src0_types_all
        && instruction.src.map(|source| source.ty) == [Type::Hf, Type::F, Type::F]
    {
        instruction.src = instruction.src.map(|source| source.retyped(Type::Hf));
    }
    Ok(())
}

fn message(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    let fields = &layout.sends;
    let registers = |field| Ok(Operand::new(grf(32 * bits.get(field))?, Type::Ud, Region::SCALAR));
    let ty = register_type(layout, bits.get(layout.dst.ty))?;
    if bits.is_set(layout.dst.is_indirect) || bits.is_set(layout.sources[0].place.is_indirect) {
        return Err("a send with indirect registers");
    }
    instruction.dst = Operand::null(ty);
    if bits.get(layout.dst.file) & File::General as u32 != 0 {
        instruction.dst.place = registers(fields.response)?.place;
    }
    instruction.src[0] = registers(fields.payload)?;
    instruction.options.set(Options::END_OF_THREAD, bits.is_set(fields.end_of_thread));
    let function = bits.get(layout.function);
    let in_address;
    if instruction.opcode.is_split_send() {
        if bits.is_set(fields.split.has_data) {
            instruction.src[1] = registers(fields.split.data)?;
        }
        in_address = bits.is_set(fields.split.descriptor_in_address);
        instruction.extended_descriptor = if bits.is_set(fields.split.extended_in_address) {
            DescriptorSource::Address(bits.get(fields.split.extended_address) as u8)
        } else {
            let high = bits.get(fields.split.extended_high);
            DescriptorSource::Immediate(
                high << 16 | bits.get(fields.split.data_length) << 6 | function,
            )
        };
    } else {
        // Beignet's fence from Gen8 on has its descriptor here, though src1's file is left at 0.
        // A real operand has no bits where a descriptor has its payload's length.
        in_address = layout.sources[1].place.file(bits) != Some(File::Immediate)
            && bits.get(fields.payload_length) == 0;
        let high = bits.gather(fields.extended_high) as u32;
        instruction.extended_descriptor = DescriptorSource::Immediate(high << 16 | function);
    }
    instruction.descriptor = if in_address {
        DescriptorSource::Address(0)
    } else {
        DescriptorSource::Immediate(bits.get(fields.descriptor))
    };
    Ok(())
}

fn branch(layout: &Layout, bits: Bits, instruction: &mut Instruction, length: usize) -> Outcome {
    let opcode = instruction.opcode;
    let scalar =
        |index| source(layout, bits, index).map(|operand| operand.retyped(Type::D).scalar());
    let [jip, uip] = match layout.distances(opcode) {
        Distances::Short { jip, uip } => {
            [jip, uip].map(|field| bits.gather_signed(&[field]) * layout::SHORT_JUMP_BYTES)
        }
        Distances::Long { jip, uip } => [jip, uip].map(|field| bits.gather_signed(&[field])),
    };
    if opcode.is_call() {
        instruction.dst = destination(layout, bits)?.retyped(Type::D);
    }
    let target_in_register = (opcode == Opcode::Jmpi || opcode.is_call())
        && layout.sources[1].place.file(bits) == Some(File::General);
    if opcode == Opcode::Ret {
        instruction.src[0] = scalar(0)?;
    } else if target_in_register {
        instruction.src[0] = scalar(1)?;
    } else {
        let origin = if opcode == Opcode::Jmpi { length as i32 } else { 0 };
        instruction.jip = jip.wrapping_add(origin);
    }
    if opcode == Opcode::Else && !layout.branches.has_control {
        instruction.uip = instruction.jip;
    } else if opcode.has_uip() {
        instruction.uip = uip;
    }
    Ok(())
}
