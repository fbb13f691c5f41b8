//! From Gen9's 128 bits to the model.

use super::layout::{self, Bits, Field, PlaceFields, send, ternary};
use crate::{
    Arf, Condition, DescriptorSource, Flag, Instruction, MathFunction, Opcode, Operand, Options,
    Place, Predicate, REGISTER_BYTES, REGISTER_COUNT, Reduction, Region, Type,
};

type Outcome<T = ()> = Result<T, &'static str>;

pub fn opcode(bits: Bits) -> Outcome<Opcode> {
    Opcode::from_code(bits.get(layout::OPCODE)).ok_or("unknown opcode")
}

/// `length` is what the instruction took before it was expanded.
pub fn decode(opcode: Opcode, bits: Bits, length: usize) -> Outcome<Instruction> {
    if matches!(opcode, Opcode::Illegal | Opcode::Nop) {
        return Ok(Instruction::bare(opcode, 1));
    }
    let mut instruction = controls(opcode, bits)?;
    if opcode.is_three_source() {
        three_sources(bits, &mut instruction)?;
    } else if opcode.is_send() {
        message(bits, &mut instruction)?;
    } else if opcode.is_branch() {
        branch(bits, &mut instruction, length)?;
    } else if opcode == Opcode::Wait {
        instruction.src[0] = source(bits, 0)?;
    } else {
        arithmetic(bits, &mut instruction)?;
    }
    Ok(instruction)
}

fn controls(opcode: Opcode, bits: Bits) -> Outcome<Instruction> {
    let lanes = 1 << bits.get(layout::LANES);
    if lanes > 32 {
        return Err("reserved execution size");
    }
    let mut instruction = Instruction::bare(opcode, lanes);
    instruction.first_lane = 4 * bits.get(layout::FIRST_LANE) as u8;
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
        instruction.flag = Flag::from_code(bits.get(layout::FLAG)).ok_or("unknown flag")?;
    }
    for (option, field) in layout::OPTIONS {
        instruction.options.set(option, bits.is_set(field));
    }
    let control = match opcode {
        Opcode::If | Opcode::Else | Opcode::Goto => Options::BRANCH_CONTROL,
        _ if opcode.is_branch() => Options::empty(),
        _ => Options::ACCUMULATOR_WRITE,
    };
    instruction.options.set(control, bits.is_set(layout::OPCODE_CONTROL));
    Ok(instruction)
}

fn stride(code: u32) -> u8 {
    (1u32 << code >> 1) as u8
}

fn grf(offset: u32) -> Outcome<Place> {
    let exists = (offset as usize) < REGISTER_COUNT * REGISTER_BYTES;
    exists.then_some(Place::Grf(offset as u16)).ok_or("a register past r127")
}

fn register_type(code: u32) -> Outcome<Type> {
    Type::from_code(code).ok_or("unknown type")
}

fn register(bits: Bits, fields: &PlaceFields, region: Region) -> Outcome<Operand> {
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
    Ok(Operand::new(place, register_type(bits.get(fields.ty))?, region))
}

fn destination(bits: Bits) -> Outcome<Operand> {
    register(bits, &layout::DST, Region::strided(stride(bits.get(layout::DST_STRIDE))))
}

fn source(bits: Bits, index: usize) -> Outcome<Operand> {
    let fields = &layout::SOURCES[index];
    if bits.get(fields.place.file) == layout::FILE_IMMEDIATE {
        let code = bits.get(fields.place.ty) as usize;
        let ty = *layout::IMMEDIATE_TYPES.get(code).ok_or("unknown immediate type")?;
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
    let operand = register(bits, &fields.place, region)?;
    Ok(Operand { negate: bits.is_set(fields.negate), abs: bits.is_set(fields.abs), ..operand })
}

fn extension(code: u32) -> Option<u8> {
    (code & 0xf < layout::NO_EXTENSION).then_some(code as u8 & 7)
}

fn arithmetic(mut bits: Bits, instruction: &mut Instruction) -> Outcome {
    if bits.is_set(layout::ALIGN16) != instruction.is_macro() {
        return Err("only macros and three-source instructions use Align16");
    }
    let count = instruction.source_count();
    let mut extensions = [None; 3];
    if instruction.is_macro() {
        let sources = layout::SOURCES.iter().take(count).map(|source| source.place.extension);
        for (slot, field) in extensions.iter_mut().zip(sources.chain([layout::DST.extension])) {
            *slot = extension(bits.get(field));
            bits.set(field, 0u32);
        }
        bits.set(layout::DST_STRIDE, 1u32);
    }
    instruction.dst = Operand { extension: extensions[count], ..destination(bits)? };
    for (index, &extension) in extensions.iter().enumerate().take(count) {
        let operand = Operand { extension, ..source(bits, index)? };
        if operand.is_immediate() && count == 2 && (index == 0 || operand.ty.bytes() == 8) {
            return Err("an immediate overlaps another source");
        }
        instruction.src[index] = if instruction.is_macro() { operand.strided(1) } else { operand };
    }
    Ok(())
}

fn ternary_type(bits: Bits, field: Field) -> Outcome<Type> {
    ternary::TYPES.get(bits.get(field) as usize).copied().ok_or("unknown three-source type")
}

fn three_sources(bits: Bits, instruction: &mut Instruction) -> Outcome {
    if !bits.is_set(layout::ALIGN16) {
        return Err("three-source instructions need Align16");
    }
    let ty = ternary_type(bits, ternary::DST_TYPE)?;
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

    let first_type = ternary_type(bits, ternary::SOURCE_TYPE)?;
    for (index, fields) in ternary::SOURCES.iter().enumerate() {
        let ty = match first_type {
            Type::F | Type::Hf if index > 0 && bits.is_set(ternary::IS_HALF[index - 1]) => Type::Hf,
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

fn message(bits: Bits, instruction: &mut Instruction) -> Outcome {
    let registers = |field| Ok(Operand::new(grf(32 * bits.get(field))?, Type::Ud, Region::SCALAR));
    let ty = register_type(bits.get(layout::DST.ty))?;
    if bits.is_set(layout::DST.is_indirect) || bits.is_set(layout::SOURCES[0].place.is_indirect) {
        return Err("a send with indirect registers");
    }
    instruction.dst = Operand::null(ty);
    if bits.is_set(send::SPLIT_HAS_RESPONSE) {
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
        in_address = bits.get(layout::SOURCES[1].place.file) != layout::FILE_IMMEDIATE;
        let high = bits.gather(&send::EXTENDED_HIGH) as u32;
        instruction.extended_descriptor = DescriptorSource::Immediate(high << 16 | function);
    }
    instruction.descriptor = if in_address {
        DescriptorSource::Address(0)
    } else {
        DescriptorSource::Immediate(bits.get(send::DESCRIPTOR))
    };
    Ok(())
}

fn branch(bits: Bits, instruction: &mut Instruction, length: usize) -> Outcome {
    let opcode = instruction.opcode;
    let scalar = |index| source(bits, index).map(|operand| operand.retyped(Type::D).scalar());
    if opcode.is_call() {
        instruction.dst = destination(bits)?.retyped(Type::D);
    }
    let target_in_register = (opcode == Opcode::Jmpi || opcode.is_call())
        && bits.get(layout::SOURCES[1].place.file) == layout::FILE_GENERAL;
    if opcode == Opcode::Ret {
        instruction.src[0] = scalar(0)?;
    } else if target_in_register {
        instruction.src[0] = scalar(1)?;
    } else {
        let origin = if opcode == Opcode::Jmpi { length as i32 } else { 0 };
        instruction.jip = (bits.get(layout::JIP) as i32).wrapping_add(origin);
    }
    if opcode.has_uip() {
        instruction.uip = bits.get(layout::UIP) as i32;
    }
    Ok(())
}
