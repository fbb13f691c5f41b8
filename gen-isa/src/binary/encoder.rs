//! From the model to Gen9's 128 bits.

use super::FULL_BYTES;
use super::layout::{self, Bits, Field, PlaceFields, send, ternary};
use crate::{
    Arf, DescriptorSource, Instruction, Opcode, Operand, Options, Place, REGISTER_BYTES,
    REGISTER_COUNT, Region, Type,
};

type Outcome<T = ()> = Result<T, &'static str>;

pub fn encode(instruction: &Instruction) -> Outcome<Bits> {
    let mut bits = Bits::default();
    let opcode = instruction.opcode;
    bits.set(layout::OPCODE, opcode as u32);
    if matches!(opcode, Opcode::Illegal | Opcode::Nop) {
        return Ok(bits);
    }
    controls(&mut bits, instruction)?;
    if opcode.is_three_source() {
        three_sources(&mut bits, instruction)?;
    } else if opcode.is_send() {
        message(&mut bits, instruction)?;
    } else if opcode.is_branch() {
        branch(&mut bits, instruction)?;
    } else if opcode == Opcode::Wait {
        destination(&mut bits, instruction.src[0].strided(1))?;
        source(&mut bits, 0, instruction.src[0])?;
    } else {
        arithmetic(&mut bits, instruction)?;
    }
    Ok(bits)
}

fn require(holds: bool, otherwise: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn log2(value: u8, largest: u8, what: &'static str) -> Outcome<u32> {
    require(value.is_power_of_two() && value <= largest, what)?;
    Ok(value.ilog2())
}

fn stride_code(stride: u8, largest: u8) -> Outcome<u32> {
    if stride == 0 { Ok(0) } else { Ok(log2(stride, largest, "no such stride")? + 1) }
}

fn controls(bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { opcode, first_lane, .. } = *instruction;
    bits.set(layout::LANES, log2(instruction.lanes, 32, "no such execution size")?);
    require(first_lane % 4 == 0 && first_lane < 32, "no such first lane")?;
    bits.set(layout::FIRST_LANE, first_lane / 4);
    if let Some(predicate) = instruction.predicate {
        let plain = predicate.reduction == crate::Reduction::None;
        let align16 = opcode.is_three_source() || instruction.is_macro();
        require(plain || !align16, "Align16 has no any or all predicates")?;
        bits.set(layout::PREDICATE, predicate.reduction as u32);
        bits.set(layout::PREDICATE_INVERTED, predicate.inverted);
    }
    if let Some(condition) = instruction.condition {
        let has_room = opcode.is_arithmetic() && opcode != Opcode::Math;
        require(has_room, "the opcode takes no condition")?;
        bits.set(layout::FUNCTION, condition as u32);
    }
    if opcode == Opcode::Math {
        bits.set(layout::FUNCTION, instruction.function.ok_or("math needs a function")? as u32);
    }
    bits.set(layout::FLAG, instruction.flag as u32);
    for (option, field) in layout::OPTIONS {
        bits.set(field, instruction.has(option));
    }
    let control = Options::ACCUMULATOR_WRITE | Options::BRANCH_CONTROL;
    bits.set(layout::OPCODE_CONTROL, instruction.options.intersects(control));
    Ok(())
}

fn grf_offset(operand: Operand) -> Outcome<u32> {
    let Place::Grf(offset) = operand.place else {
        return Err("the operand must be a general register");
    };
    require(usize::from(offset) < REGISTER_COUNT * REGISTER_BYTES, "no such register")?;
    require(usize::from(offset) % operand.ty.bytes() == 0, "an operand is misaligned")?;
    Ok(offset.into())
}

fn register(bits: &mut Bits, fields: &PlaceFields, operand: Operand) -> Outcome {
    require(!operand.ty.is_vector(), "only immediates have vector types")?;
    bits.set(fields.ty, operand.ty as u32);
    match operand.place {
        Place::Null => {}
        Place::Grf(_) => {
            bits.set(fields.file, layout::FILE_GENERAL);
            bits.set(fields.direct, grf_offset(operand)?);
        }
        Place::Arf(register, offset) => {
            require(usize::from(offset) < REGISTER_BYTES, "no such sub-register")?;
            bits.set(fields.direct, (register as u32) << 5 | u32::from(offset));
        }
        Place::Indirect { address, offset } => {
            require(address < 16 && (-512..512).contains(&offset), "no such indirect address")?;
            bits.set(fields.file, layout::FILE_GENERAL);
            bits.set(fields.is_indirect, true);
            bits.set(fields.address, address);
            bits.scatter(&fields.indirect_offset, offset as u64);
        }
        Place::Immediate(_) => return Err("the operand cannot be an immediate"),
    }
    Ok(())
}

fn destination(bits: &mut Bits, dst: Operand) -> Outcome {
    require(dst.region.width == 1, "a destination has only a stride")?;
    require(!dst.negate && !dst.abs, "a destination takes no modifier")?;
    bits.set(layout::DST_STRIDE, stride_code(dst.region.vertical, 4)?);
    register(bits, &layout::DST, dst)
}

fn immediate_type(bits: &mut Bits, index: usize, ty: Type) -> Outcome {
    let code = layout::IMMEDIATE_TYPES.iter().position(|&candidate| candidate == ty);
    let fields = &layout::SOURCES[index].place;
    bits.set(fields.file, layout::FILE_IMMEDIATE);
    bits.set(fields.ty, code.ok_or("there are no byte immediates")? as u32);
    Ok(())
}

fn source(bits: &mut Bits, index: usize, operand: Operand) -> Outcome {
    if let Place::Immediate(value) = operand.place {
        require(!operand.negate && !operand.abs, "an immediate takes no modifier")?;
        immediate_type(bits, index, operand.ty)?;
        match operand.ty.bytes() {
            8 => {
                require(index == 0, "only a sole source can be a 64-bit immediate")?;
                bits.set(layout::WIDE_IMMEDIATE, value);
            }
            // The hardware wants a word in both halves.
            2 if !operand.ty.is_vector() => {
                bits.set(layout::IMMEDIATE, (value & 0xffff) * 0x1_0001)
            }
            _ => bits.set(layout::IMMEDIATE, value),
        }
        return Ok(());
    }
    let fields = &layout::SOURCES[index];
    let Region { vertical, width, horizontal } = operand.region;
    let vertical = match vertical {
        Region::ROW_ADDRESSES if matches!(operand.place, Place::Indirect { .. }) => {
            layout::VERTICAL_ROW_ADDRESSES
        }
        stride => stride_code(stride, 32)?,
    };
    bits.set(fields.vertical, vertical);
    bits.set(fields.width, log2(width, 16, "no such width")?);
    bits.set(fields.horizontal, stride_code(horizontal, 4)?);
    bits.set(fields.abs, operand.abs);
    bits.set(fields.negate, operand.negate);
    register(bits, &fields.place, operand)
}

fn extension_code(operand: Operand) -> Outcome<u32> {
    require(operand.region == Region::strided(1), "a macro's operands are packed")?;
    require(grf_offset(operand)? % 16 == 0, "a macro's operands are 16-byte aligned")?;
    require(operand.extension.is_none_or(|index| index < 8), "no such extended accumulator")?;
    Ok(operand.extension.map_or(layout::NO_EXTENSION, u32::from))
}

fn arithmetic(bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let sources = instruction.sources();
    require(sources.len() == 1 || !sources[0].is_immediate(), "only src1 can be an immediate")?;
    destination(bits, instruction.dst)?;
    if !instruction.is_macro() {
        return sources.iter().enumerate().try_for_each(|(index, &src)| source(bits, index, src));
    }
    bits.set(layout::ALIGN16, true);
    bits.set(layout::DST_STRIDE, 0u32);
    bits.set(layout::DST.extension, extension_code(instruction.dst)?);
    for (index, &operand) in sources.iter().enumerate() {
        source(bits, index, operand.strided(ternary::lanes_per_row(operand.ty) as u8))?;
        bits.set(layout::SOURCES[index].place.extension, extension_code(operand)?);
    }
    Ok(())
}

fn ternary_type(bits: &mut Bits, field: Field, ty: Type) -> Outcome {
    let code = ternary::TYPES.iter().position(|&candidate| candidate == ty);
    bits.set(field, code.ok_or("three-source types are f, hf, df, d and ud")? as u32);
    Ok(())
}

fn three_sources(bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { dst, src, lanes, .. } = *instruction;
    bits.set(layout::ALIGN16, true);
    ternary_type(bits, ternary::DST_TYPE, dst.ty)?;
    ternary_type(bits, ternary::SOURCE_TYPE, src[0].ty)?;
    let mixes = |ty| matches!(ty, Type::F | Type::Hf);
    for (operand, field) in src[1..].iter().zip(ternary::IS_HALF) {
        let agrees = operand.ty == src[0].ty || mixes(operand.ty) && mixes(src[0].ty);
        require(agrees, "the three sources share one type")?;
        bits.set(field, operand.ty == Type::Hf);
    }

    require(dst.region == Region::strided(1), "a three-source destination is packed")?;
    let mut offset = grf_offset(dst)?;
    let channels = if instruction.is_macro() {
        extension_code(dst)?
    } else if lanes == 1 {
        // A scalar is a whole row with one channel enabled.
        let row = ternary::lanes_per_row(dst.ty);
        let lane = offset as usize / dst.ty.bytes() % row;
        offset -= (lane * dst.ty.bytes()) as u32;
        bits.set(layout::LANES, row.ilog2());
        ternary::channels_of(lane, dst.ty)
    } else {
        0xf
    };
    require(offset % 4 == 0, "a three-source destination is misaligned")?;
    bits.set(ternary::DST, offset / 4);
    bits.set(ternary::CHANNELS, channels);

    for (operand, fields) in src.into_iter().zip(&ternary::SOURCES) {
        let mut offset = grf_offset(operand)?;
        let swizzle = match operand.region.stride(lanes) {
            _ if instruction.is_macro() => extension_code(operand)?,
            Some(1) => ternary::SWIZZLE_XYZW,
            Some(0) if operand.ty == Type::Df => {
                require(lanes <= 2, "three-source instructions cannot broadcast a double")?;
                let half = offset / 8 % 2;
                offset -= 8 * half;
                ternary::SWIZZLE_DOUBLE[half as usize]
            }
            Some(0) => {
                bits.set(fields.replicate, true);
                ternary::SWIZZLE_XYZW
            }
            _ => return Err("a source of a three-source instruction is packed or scalar"),
        };
        bits.set(fields.swizzle, swizzle);
        bits.scatter(&fields.offset, u64::from(offset / 2));
        bits.set(fields.abs, operand.abs);
        bits.set(fields.negate, operand.negate);
    }
    Ok(())
}

fn whole_register(operand: Operand) -> Outcome<u32> {
    if operand.is_null() {
        return Ok(0);
    }
    let offset = grf_offset(operand)?;
    require(offset % 32 == 0, "messages use whole registers")?;
    Ok(offset / 32)
}

fn message(bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { dst, src: [payload, data, _], .. } = *instruction;
    let split = instruction.opcode.is_split_send();
    require(!payload.is_null(), "a message needs a payload")?;
    bits.set(send::PAYLOAD, whole_register(payload)?);
    bits.set(send::RESPONSE, whole_register(dst)?);
    bits.set(layout::DST.ty, dst.ty as u32);
    bits.set(send::SPLIT_HAS_RESPONSE, !dst.is_null());
    if split {
        bits.set(send::SPLIT_HAS_DATA, !data.is_null());
        bits.set(send::SPLIT_DATA, whole_register(data)?);
    } else {
        bits.set(layout::DST_STRIDE, 1u32);
        bits.set(layout::SOURCES[0].place.file, layout::FILE_GENERAL);
    }
    match instruction.descriptor {
        DescriptorSource::Immediate(descriptor) => {
            require(descriptor >> 31 == 0, "a descriptor has 31 bits")?;
            bits.set(send::DESCRIPTOR, descriptor);
            if !split {
                immediate_type(bits, 1, Type::Ud)?;
            }
        }
        DescriptorSource::Address(0) if split => bits.set(send::SPLIT_DESCRIPTOR_IN_ADDRESS, true),
        DescriptorSource::Address(0) => {
            source(bits, 1, Operand::arf(Arf::Address, 0, Type::Ud).scalar())?;
        }
        DescriptorSource::Address(_) => return Err("a descriptor in a register is in a0.0"),
    }
    match instruction.extended_descriptor {
        DescriptorSource::Immediate(extended) => {
            let unused = if split { 0xfc30 } else { 0xfff0 };
            require(extended & unused == 0, "the extended descriptor has bits with no field")?;
            bits.set(layout::FUNCTION, extended);
            if split {
                bits.set(send::SPLIT_DATA_LENGTH, extended >> 6);
                bits.set(send::SPLIT_EXTENDED_HIGH, extended >> 16);
            } else {
                bits.scatter(&send::EXTENDED_HIGH, u64::from(extended >> 16));
            }
        }
        DescriptorSource::Address(dword) => {
            require(split && dword < 8, "only a split send finds its extended descriptor in a0")?;
            bits.set(send::SPLIT_EXTENDED_IN_ADDRESS, true);
            bits.set(send::SPLIT_EXTENDED_ADDRESS, dword);
        }
    }
    bits.set(send::END_OF_THREAD, instruction.has(Options::END_OF_THREAD));
    Ok(())
}

fn branch(bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { opcode, mut jip, src: [register, ..], .. } = *instruction;
    let link_region = Region::new(2, 2, 1);
    match opcode {
        Opcode::Jmpi => {
            let ip = Operand::arf(Arf::InstructionPointer, 0, Type::Ud);
            destination(bits, ip)?;
            source(bits, 0, ip.scalar())?;
            jip = jip.wrapping_sub(FULL_BYTES as i32);
        }
        Opcode::Call | Opcode::Calla => {
            destination(bits, instruction.dst)?;
            source(bits, 0, Operand::NONE.with_region(link_region))?;
        }
        _ => destination(bits, Operand::null(Type::Ud))?,
    }
    if opcode == Opcode::Ret {
        source(bits, 0, register.with_region(link_region))
    } else if opcode.has_uip() {
        bits.set(layout::JIP, jip as u32);
        bits.set(layout::UIP, instruction.uip as u32);
        immediate_type(bits, 0, Type::D)
    } else {
        source(bits, 1, if register.is_null() { Operand::d(jip) } else { register })
    }
}
