//! From 128 bits to the model.

use gen_device::Encoding;

use super::layout::{self, Bits, Field, Layout, PlaceFields, send, ternary};
use super::{Outcome, align1};
use crate::{
    Arf, Condition, DescriptorSource, Flag, Instruction, MathFunction, Opcode, Operand, Options,
    Place, Predicate, REGISTER_BYTES, REGISTER_COUNT, Reduction, Region, Type,
};

pub fn opcode(layout: &Layout, bits: Bits) -> Outcome<Opcode> {
    // An opcode that reuses a number has bit 7 set, beyond the field.
    let code = bits.get(layout::OPCODE);
    ([code, code | 0x80].into_iter().filter_map(Opcode::from_code))
        .find(|&opcode| layout.has(opcode))
        .ok_or("unknown opcode")
}

/// `length` is what the instruction took before it was expanded.
pub fn decode(layout: &Layout, opcode: Opcode, bits: Bits, length: usize) -> Outcome<Instruction> {
    if matches!(opcode, Opcode::Illegal | Opcode::Nop) {
        return Ok(Instruction::bare(opcode, 1));
    }
    if bits.is_set(layout::ALIGN16) && layout.align16.is_none() {
        return Err("this GPU has no Align16");
    }
    let mut instruction = controls(layout, opcode, bits)?;
    if opcode.is_three_source() {
        match &layout.align16 {
            Some(fields) => three_sources(fields, bits, &mut instruction)?,
            None => align1::decode(bits, &mut instruction)?,
        }
        // Broadwell has one type for all sources, and Intel's tools leave the others' bits clear.
        let types = instruction.src.map(|source| source.ty);
        if layout.encoding == Encoding::Gen8 && types == [Type::Hf, Type::F, Type::F] {
            instruction.src = instruction.src.map(|source| source.retyped(Type::Hf));
        }
    } else if opcode.is_send() {
        message(layout, bits, &mut instruction)?;
    } else if opcode.is_branch() {
        branch(layout, bits, &mut instruction, length)?;
    } else if opcode == Opcode::Dim {
        instruction.dst = destination(layout, bits)?;
        instruction.src[0] =
            Operand::immediate((bits.0 >> layout::WIDE_IMMEDIATE.1) as u64, Type::Df);
    } else if opcode == Opcode::Wait {
        instruction.src[0] = source(layout, bits, 0)?;
    } else {
        arithmetic(layout, bits, &mut instruction)?;
    }
    Ok(instruction)
}

fn controls(layout: &Layout, opcode: Opcode, bits: Bits) -> Outcome<Instruction> {
    let lanes = 1 << bits.get(layout::LANES);
    if lanes > 32 {
        return Err("reserved execution size");
    }
    let mut instruction = Instruction::bare(opcode, lanes);
    instruction.first_lane = 4 * bits.gather(&layout.first_lane) as u8;
    if bits.is_set(layout::PREDICATE) {
        let reduction = Reduction::from_code(bits.get(layout::PREDICATE))
            .filter(|&reduction| reduction == Reduction::None || !bits.is_set(layout::ALIGN16))
            .ok_or("unknown predicate")?;
        let inverted = bits.is_set(layout::PREDICATE_INVERTED);
        instruction.predicate = Some(Predicate { reduction, inverted });
    }
    let function = bits.get(layout::FUNCTION);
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
    for (option, field) in layout.options {
        instruction.options.set(option, bits.is_set(field));
    }
    let control = match opcode {
        Opcode::If | Opcode::Else | Opcode::Goto if !layout.is_early() => Options::BRANCH_CONTROL,
        _ if opcode.is_branch() => Options::empty(),
        _ => Options::ACCUMULATOR_WRITE,
    };
    instruction.options.set(control, bits.is_set(layout::OPCODE_CONTROL));
    Ok(instruction)
}

pub fn stride(code: u32) -> u8 {
    (1u32 << code >> 1) as u8
}

pub fn grf(offset: u32) -> Outcome<Place> {
    let exists = (offset as usize) < REGISTER_COUNT * REGISTER_BYTES;
    exists.then_some(Place::Grf(offset as u16)).ok_or("a register past r127")
}

fn register_type(layout: &Layout, code: u32) -> Outcome<Type> {
    layout.register_types.get(code as usize).copied().ok_or("unknown type")
}

fn register(layout: &Layout, bits: Bits, fields: &PlaceFields, region: Region) -> Outcome<Operand> {
    let direct = bits.get(fields.direct);
    let place = match bits.get(fields.file) {
        layout::FILE_GENERAL if bits.is_set(fields.is_indirect) => Place::Indirect {
            address: bits.get(fields.address) as u8,
            offset: (bits.gather(&fields.indirect_offset) as i16) << 6 >> 6,
        },
        layout::FILE_GENERAL => grf(direct)?,
        layout::FILE_ARCHITECTURE if direct >> 9 == 0 => Place::Null,
        layout::FILE_ARCHITECTURE => Place::Arf(
            Arf::from_code(direct >> 5).ok_or("unknown architecture register")?,
            (direct & 31) as u8,
        ),
        _ => return Err("reserved register file"),
    };
    Ok(Operand::new(place, register_type(layout, bits.get(fields.ty))?, region))
}

fn destination(layout: &Layout, bits: Bits) -> Outcome<Operand> {
    register(layout, bits, &layout.dst, Region::strided(stride(bits.get(layout::DST_STRIDE))))
}

fn source(layout: &Layout, bits: Bits, index: usize) -> Outcome<Operand> {
    let fields = &layout.sources[index];
    if bits.get(fields.place.file) == layout::FILE_IMMEDIATE {
        let code = bits.get(fields.place.ty) as usize;
        let ty = *layout.immediate_types.get(code).ok_or("unknown immediate type")?;
        let field = if ty.bytes() == 8 { layout::WIDE_IMMEDIATE } else { layout::IMMEDIATE };
        return Ok(Operand::immediate((bits.0 >> field.1) as u64, ty));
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
    if bits.is_set(layout::ALIGN16) != instruction.is_macro() {
        return Err("only macros and three-source instructions use Align16");
    }
    let count = instruction.source_count();
    let mut extensions = [None; 3];
    if instruction.is_macro() {
        let sources = layout.sources.iter().take(count).map(|source| source.place.extension);
        for (slot, field) in extensions.iter_mut().zip(sources.chain([layout.dst.extension])) {
            *slot = extension(bits.get(field));
            bits.set(field, 0u32);
        }
        bits.set(layout::DST_STRIDE, 1u32);
    }
    instruction.dst = Operand { extension: extensions[count], ..destination(layout, bits)? };
    for (index, &extension) in extensions.iter().enumerate().take(count) {
        let operand = Operand { extension, ..source(layout, bits, index)? };
        if operand.is_immediate() && count == 2 && (index == 0 || operand.ty.bytes() == 8) {
            return Err("an immediate overlaps another source");
        }
        if layout.is_early() && instruction.opcode.is_logic() && (operand.negate || operand.abs) {
            instruction.options |= Options::NUMERIC_MODIFIERS;
        }
        instruction.src[index] = if instruction.is_macro() { operand.strided(1) } else { operand };
    }
    Ok(())
}

fn ternary_type(layout: &ternary::Layout, bits: Bits, field: Field) -> Outcome<Type> {
    layout.types.get(bits.get(field) as usize).copied().ok_or("unknown three-source type")
}

fn three_sources(layout: &ternary::Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    if !bits.is_set(layout::ALIGN16) {
        return Err("three-source instructions need Align16");
    }
    let ty = ternary_type(layout, bits, layout.dst_type)?;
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

    let first_type = ternary_type(layout, bits, layout.source_type)?;
    for (index, fields) in layout.sources.iter().enumerate() {
        let is_half =
            index > 0 && layout.is_half.get(index - 1).is_some_and(|&field| bits.is_set(field));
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
    Ok(())
}

fn message(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    let registers = |field| Ok(Operand::new(grf(32 * bits.get(field))?, Type::Ud, Region::SCALAR));
    let ty = register_type(layout, bits.get(layout.dst.ty))?;
    if bits.is_set(layout.dst.is_indirect) || bits.is_set(layout.sources[0].place.is_indirect) {
        return Err("a send with indirect registers");
    }
    instruction.dst = Operand::null(ty);
    if bits.get(layout.dst.file) & layout::FILE_GENERAL != 0 {
        instruction.dst.place = registers(send::RESPONSE)?.place;
    }
    instruction.src[0] = registers(send::PAYLOAD)?;
    instruction.options.set(Options::END_OF_THREAD, bits.is_set(send::END_OF_THREAD));
    let function = bits.get(layout::FUNCTION);
    let in_address;
    if instruction.opcode.is_split_send() {
        if bits.is_set(send::SPLIT_HAS_DATA) {
            instruction.src[1] = registers(send::SPLIT_DATA)?;
        }
        in_address = bits.is_set(send::SPLIT_DESCRIPTOR_IN_ADDRESS);
        instruction.extended_descriptor = if bits.is_set(send::SPLIT_EXTENDED_IN_ADDRESS) {
            DescriptorSource::Address(bits.get(send::SPLIT_EXTENDED_ADDRESS) as u8)
        } else {
            let high = bits.get(send::SPLIT_EXTENDED_HIGH);
            DescriptorSource::Immediate(
                high << 16 | bits.get(send::SPLIT_DATA_LENGTH) << 6 | function,
            )
        };
    } else {
        // Beignet's fence from Gen8 on has its descriptor here, though src1's file is left at 0.
        // A real operand has no bits where a descriptor has its payload's length.
        in_address = bits.get(layout.sources[1].place.file) != layout::FILE_IMMEDIATE
            && bits.get(send::PAYLOAD_LENGTH) == 0;
        let high = if layout.encoding >= Encoding::Gen9 {
            bits.gather(&send::EXTENDED_HIGH) as u32
        } else {
            0
        };
        instruction.extended_descriptor = DescriptorSource::Immediate(high << 16 | function);
    }
    instruction.descriptor = if in_address {
        DescriptorSource::Address(0)
    } else {
        DescriptorSource::Immediate(bits.get(send::DESCRIPTOR))
    };
    Ok(())
}

fn branch(layout: &Layout, bits: Bits, instruction: &mut Instruction, length: usize) -> Outcome {
    let opcode = instruction.opcode;
    let scalar =
        |index| source(layout, bits, index).map(|operand| operand.retyped(Type::D).scalar());
    let distance = |long, short| match layout.has_short_jumps(opcode) {
        true => i32::from(bits.get(short) as i16) * layout::SHORT_JUMP_BYTES,
        false => bits.get(long) as i32,
    };
    if opcode.is_call() {
        instruction.dst = destination(layout, bits)?.retyped(Type::D);
    }
    let target_in_register = (opcode == Opcode::Jmpi || opcode.is_call())
        && bits.get(layout.sources[1].place.file) == layout::FILE_GENERAL;
    if opcode == Opcode::Ret {
        instruction.src[0] = scalar(0)?;
    } else if target_in_register {
        instruction.src[0] = scalar(1)?;
    } else {
        let origin = if opcode == Opcode::Jmpi { length as i32 } else { 0 };
        instruction.jip = distance(layout::JIP, layout::SHORT_JIP).wrapping_add(origin);
    }
    if opcode == Opcode::Else && layout.is_early() {
        instruction.uip = instruction.jip;
    } else if opcode.has_uip() {
        instruction.uip = distance(layout::UIP, layout::SHORT_UIP);
    }
    Ok(())
}
