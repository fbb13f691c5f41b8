//! From the model to 128 bits.

use super::bits::{Bits, Field};
use super::codes::{grf_offset, log2, stride_code, whole_register};
use super::layout::{self, Distances, File, Layout, PlaceFields, ThreeSources};
use super::{FULL_BYTES, Outcome, align1, require, ternary, typeless, waits};
use crate::{
    Annotation, Arf, DescriptorSource, Instruction, Opcode, Operand, Options, Place,
    REGISTER_BYTES, Region, Type,
};

const THREAD_CONTROLS: Options =
    Options::SWITCH.union(Options::NO_DEPENDENCY_CHECK).union(Options::NO_DEPENDENCY_CLEAR);

pub fn encode(layout: &Layout, instruction: &Instruction) -> Outcome<Bits> {
    let mut bits = Bits::default();
    let opcode = instruction.opcode;
    bits.set(layout.opcode, layout.opcodes.number(opcode).ok_or("this GPU has no such opcode")?)?;
    match layout.annotation {
        Some(field) => bits.set(field, waits::encode(instruction)?)?,
        None => require(instruction.annotation == Annotation::NONE, "this GPU has no annotations")?,
    }
    if matches!(opcode, Opcode::Illegal | Opcode::Nop) {
        return Ok(bits);
    }
    controls(layout, &mut bits, instruction)?;
    if opcode.is_three_source() {
        match &layout.three_sources {
            ThreeSources::Align16(form) => three_sources(layout, form, &mut bits, instruction)?,
            ThreeSources::Align1(form) => align1::encode(form, &mut bits, instruction)?,
        }
    } else if layout.is_typeless(opcode) {
        typeless::encode(layout, &mut bits, instruction)?;
    } else if opcode.is_send() {
        message(layout, &mut bits, instruction)?;
    } else if opcode.is_branch() {
        branch(layout, &mut bits, instruction)?;
    } else if let (Opcode::Dim, Place::Immediate(value)) = (opcode, instruction.src[0].place) {
        destination(layout, &mut bits, instruction.dst)?;
        immediate_type(layout, &mut bits, 0, Type::F)?;
        bits.set(layout.wide_immediate()?, value)?;
    } else if opcode == Opcode::Wait {
        destination(layout, &mut bits, instruction.src[0].strided(1))?;
        source(layout, &mut bits, 0, instruction.src[0])?;
    } else {
        arithmetic(layout, &mut bits, instruction)?;
    }
    Ok(bits)
}

fn controls(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { opcode, first_lane, .. } = *instruction;
    bits.set(layout.lanes, log2(instruction.lanes, 32, "no such execution size")?)?;
    require(first_lane % 4 == 0 && first_lane < 32, "no such first lane")?;
    bits.scatter(&layout.first_lane, (first_lane / 4).into())?;
    if let Some(predicate) = instruction.predicate {
        let plain = predicate.reduction == crate::Reduction::None;
        let align16 = opcode.is_three_source() && layout.has_align16() || instruction.is_macro();
        require(plain || !align16, "Align16 has no any or all predicates")?;
        bits.set(layout.predicate, predicate.reduction as u32)?;
        bits.set(layout.predicate_inverted, predicate.inverted)?;
    }
    if let Some(condition) = instruction.condition {
        let has_room = opcode.is_arithmetic() && opcode != Opcode::Math;
        require(has_room, "the opcode takes no condition")?;
        bits.set(layout.function, condition as u32)?;
    }
    if opcode == Opcode::Math {
        bits.set(layout.function, instruction.function.ok_or("math needs a function")? as u32)?;
    }
    bits.set(layout.flag(opcode), instruction.flag as u32)?;
    let mut thread_controls = instruction.options & THREAD_CONTROLS;
    for &(option, field) in layout.options {
        bits.set(field, instruction.has(option))?;
        thread_controls.remove(option);
    }
    require(thread_controls.is_empty(), "this GPU has neither Switch nor dependency hints")?;
    require(
        layout.is_typeless(opcode) || !instruction.has(Options::SERIALIZE),
        "only Gen12's sends are serialised",
    )?;
    require(
        layout.branches.has_control || !instruction.has(Options::BRANCH_CONTROL),
        "this GPU has no branch control",
    )?;
    let control = Options::ACCUMULATOR_WRITE | Options::BRANCH_CONTROL | Options::SERIALIZE;
    bits.set(layout.opcode_control, instruction.options.intersects(control))?;
    Ok(())
}

fn register_type(layout: &Layout, ty: Type) -> Outcome<u32> {
    let code =
        layout.register_types.iter().position(|&candidate| candidate == ty && !ty.is_vector());
    Ok(code.ok_or("this GPU's registers have no such type")? as u32)
}

fn register(layout: &Layout, bits: &mut Bits, fields: &PlaceFields, operand: Operand) -> Outcome {
    bits.set(fields.ty, register_type(layout, operand.ty)?)?;
    match operand.place {
        Place::Null => {}
        Place::Grf(_) => {
            fields.set_file(bits, File::General)?;
            bits.set(fields.direct, grf_offset(operand)?)?;
        }
        Place::Arf(register, offset) => {
            require(usize::from(offset) < REGISTER_BYTES, "no such sub-register")?;
            bits.set(fields.direct, (register as u32) << 5 | u32::from(offset))?;
        }
        Place::Indirect { address, offset } => {
            fields.set_file(bits, File::General)?;
            bits.set(fields.is_indirect, true)?;
            bits.set(fields.address, address)?;
            bits.scatter_signed(&fields.indirect_offset, offset.into())?;
        }
        Place::Immediate(_) => return Err("the operand cannot be an immediate"),
    }
    Ok(())
}

fn destination(layout: &Layout, bits: &mut Bits, dst: Operand) -> Outcome {
    require(dst.region.width == 1, "a destination has only a stride")?;
    require(!dst.negate && !dst.abs, "a destination takes no modifier")?;
    bits.set(layout.dst_stride, stride_code(dst.region.vertical, 4)?)?;
    register(layout, bits, &layout.dst, dst)
}

fn immediate_type(layout: &Layout, bits: &mut Bits, index: usize, ty: Type) -> Outcome {
    require(ty.bytes() > 1, "there are no byte immediates")?;
    let code = layout.immediate_types.iter().position(|&candidate| candidate == ty);
    let fields = &layout.sources[index].place;
    fields.set_file(bits, File::Immediate)?;
    bits.set(fields.ty, code.ok_or("this GPU has no such immediate")? as u32)
}

fn source(layout: &Layout, bits: &mut Bits, index: usize, operand: Operand) -> Outcome {
    if let Place::Immediate(value) = operand.place {
        require(!operand.negate && !operand.abs, "an immediate takes no modifier")?;
        immediate_type(layout, bits, index, operand.ty)?;
        match operand.ty.bytes() {
            8 => {
                require(index == 0, "only a sole source can be a 64-bit immediate")?;
                bits.set(layout.wide_immediate()?, value)?;
            }
            // The hardware wants a word in both halves.
            2 if !operand.ty.is_vector() => {
                bits.set(layout.immediate, value.saturating_mul(0x1_0001))?;
            }
            _ => bits.set(layout.immediate, value)?,
        }
        return Ok(());
    }
    let fields = &layout.sources[index];
    let Region { vertical, width, horizontal } = operand.region;
    let vertical = match vertical {
        Region::ROW_ADDRESSES if matches!(operand.place, Place::Indirect { .. }) => {
            layout::VERTICAL_ROW_ADDRESSES
        }
        stride => stride_code(stride, 32)?,
    };
    bits.set(fields.vertical, vertical)?;
    bits.set(fields.width, log2(width, 16, "no such width")?)?;
    bits.set(fields.horizontal, stride_code(horizontal, 4)?)?;
    bits.set(fields.abs, operand.abs)?;
    bits.set(fields.negate, operand.negate)?;
    register(layout, bits, &fields.place, operand)
}

fn extension_code(operand: Operand) -> Outcome<u32> {
    require(operand.region == Region::strided(1), "a macro's operands are packed")?;
    require(grf_offset(operand)? % 16 == 0, "a macro's operands are 16-byte aligned")?;
    require(operand.extension.is_none_or(|index| index < 8), "no such extended accumulator")?;
    Ok(operand.extension.map_or(layout::NO_EXTENSION, u32::from))
}

fn arithmetic(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let sources = instruction.sources();
    require(sources.len() == 1 || !sources[0].is_immediate(), "only src1 can be an immediate")?;
    if instruction.opcode.is_logic() && sources.iter().any(|source| source.negate) {
        let agrees = instruction.negation_inverts() == layout.negation_inverts;
        require(
            agrees,
            "negation on logic instructions is numeric before Gen8, and bitwise since",
        )?;
    }
    destination(layout, bits, instruction.dst)?;
    if !instruction.is_macro() {
        return sources
            .iter()
            .enumerate()
            .try_for_each(|(index, &src)| source(layout, bits, index, src));
    }
    require(layout.has(Opcode::Madm), "this GPU has no macros")?;
    layout.set_align16(bits)?;
    bits.clear(layout.dst_stride);
    bits.set(layout.dst.extension, extension_code(instruction.dst)?)?;
    for (index, &operand) in sources.iter().enumerate() {
        source(layout, bits, index, operand.strided(ternary::lanes_per_row(operand.ty) as u8))?;
        bits.set(layout.sources[index].place.extension, extension_code(operand)?)?;
    }
    Ok(())
}

fn ternary_type(form: &ternary::Layout, bits: &mut Bits, field: Field, ty: Type) -> Outcome {
    let code = form.types.iter().position(|&candidate| candidate == ty);
    bits.set(field, code.ok_or("three-source instructions have no such type")? as u32)?;
    Ok(())
}

fn three_sources(
    layout: &Layout,
    form: &ternary::Layout,
    bits: &mut Bits,
    instruction: &Instruction,
) -> Outcome {
    let Instruction { dst, src, lanes, .. } = *instruction;
    layout.set_align16(bits)?;
    ternary_type(form, bits, form.dst_type, dst.ty)?;
    ternary_type(form, bits, form.source_type, src[0].ty)?;
    let looks_like_halves = src.map(|source| source.ty) == [Type::Hf, Type::F, Type::F];
    require(!(looks_like_halves && form.half_src0_types_all), "Broadwell would read three halves")?;
    let mixes = src.iter().all(|source| matches!(source.ty, Type::F | Type::Hf))
        && !form.is_half.is_empty();
    require(
        mixes || src.iter().all(|source| source.ty == src[0].ty),
        "the three sources share one type",
    )?;
    for (operand, &field) in src[1..].iter().zip(form.is_half) {
        bits.set(field, operand.ty == Type::Hf)?;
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
        bits.set(layout.lanes, row.ilog2())?;
        ternary::channels_of(lane, dst.ty)
    } else {
        0xf
    };
    require(offset % 4 == 0, "a three-source destination is misaligned")?;
    bits.set(ternary::DST, offset / 4)?;
    bits.set(ternary::CHANNELS, channels)?;

    for (operand, fields) in src.into_iter().zip(&form.sources) {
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
                bits.set(fields.replicate, true)?;
                ternary::SWIZZLE_XYZW
            }
            _ => return Err("a source of a three-source instruction is packed or scalar"),
        };
        bits.set(fields.swizzle, swizzle)?;
        bits.scatter(&fields.offset, u64::from(offset / 2))?;
        bits.set(fields.abs, operand.abs)?;
        bits.set(fields.negate, operand.negate)?;
    }
    Ok(())
}

fn message(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { dst, src: [payload, data, _], .. } = *instruction;
    let fields = &layout.sends;
    let split = instruction.opcode.is_split_send();
    require(!payload.is_null(), "a message needs a payload")?;
    bits.set(fields.payload, whole_register(payload)?)?;
    bits.set(fields.response, whole_register(dst)?)?;
    bits.set(layout.dst.ty, register_type(layout, dst.ty)?)?;
    bits.set(layout.dst.file, !dst.is_null())?;
    if split {
        bits.set(fields.split.has_data, !data.is_null())?;
        bits.set(fields.split.data, whole_register(data)?)?;
    } else {
        bits.set(layout.dst_stride, 1u32)?;
        layout.sources[0].place.set_file(bits, File::General)?;
    }
    match instruction.descriptor {
        DescriptorSource::Immediate(descriptor) => {
            bits.set(fields.descriptor, descriptor)?;
            if !split {
                immediate_type(layout, bits, 1, Type::Ud)?;
            }
        }
        DescriptorSource::Address(0) if split => {
            bits.set(fields.split.descriptor_in_address, true)?
        }
        DescriptorSource::Address(0) => {
            source(layout, bits, 1, Operand::arf(Arf::Address, 0, Type::Ud).scalar())?;
        }
        DescriptorSource::Address(_) => return Err("a descriptor in a register is in a0.0"),
    }
    match instruction.extended_descriptor {
        DescriptorSource::Immediate(extended) => {
            let unused = if split { 0xfc30 } else { 0xfff0 };
            require(extended & unused == 0, "the extended descriptor has bits with no field")?;
            bits.set(layout.function, extended & 0xf)?;
            if split {
                bits.set(fields.split.data_length, extended >> 6 & 0xf)?;
                bits.set(fields.split.extended_high, extended >> 16)?;
            } else if extended >> 16 != 0 {
                bits.scatter(fields.extended_high, u64::from(extended >> 16))?;
            }
        }
        DescriptorSource::Address(dword) => {
            require(split, "only a split send finds its extended descriptor in a0")?;
            bits.set(fields.split.extended_in_address, true)?;
            bits.set(fields.split.extended_address, dword)?;
        }
    }
    bits.set(fields.end_of_thread, instruction.has(Options::END_OF_THREAD))?;
    Ok(())
}

fn branch(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { opcode, mut jip, uip, src: [register, ..], .. } = *instruction;
    match opcode {
        Opcode::Jmpi => {
            let ip = Operand::arf(Arf::InstructionPointer, 0, Type::Ud);
            destination(layout, bits, ip)?;
            source(layout, bits, 0, ip.scalar())?;
            jip = jip.checked_sub(FULL_BYTES as i32).ok_or("this GPU cannot jump so far")?;
        }
        Opcode::Call | Opcode::Calla => {
            destination(layout, bits, instruction.dst)?;
            source(layout, bits, 0, Operand::NONE.with_region(layout.branches.call_region))?;
        }
        _ if layout.branches.has_null_operands => {
            destination(layout, bits, Operand::null(Type::D))?;
            source(layout, bits, 0, Operand::NONE.retyped(Type::D))?;
        }
        _ => destination(layout, bits, Operand::null(Type::Ud))?,
    }
    match layout.distances(opcode) {
        _ if opcode == Opcode::Ret => {
            source(layout, bits, 0, register.with_region(layout::LINK_REGION))
        }
        Distances::Short { jip: jip_field, uip: uip_field } if register.is_null() => {
            // The types of src1 are those of Mesa's `brw_eu_emit.c`.
            let is_word =
                matches!(opcode, Opcode::If | Opcode::Else | Opcode::Endif | Opcode::While);
            immediate_type(layout, bits, 1, if is_word { Type::W } else { Type::D })?;
            let jip_field = if opcode == Opcode::Jmpi { layout.immediate } else { jip_field };
            bits.scatter_signed(&[jip_field], short_distance(jip)?)?;
            if opcode.has_uip() && opcode != Opcode::Else {
                bits.scatter_signed(&[uip_field], short_distance(uip)?)?;
            }
            Ok(())
        }
        Distances::Long { jip: jip_field, uip: uip_field } if opcode.has_uip() => {
            bits.scatter_signed(&[jip_field], jip)?;
            bits.scatter_signed(&[uip_field], uip)?;
            immediate_type(layout, bits, 0, Type::D)
        }
        _ => source(layout, bits, 1, if register.is_null() { Operand::d(jip) } else { register }),
    }
}

fn short_distance(bytes: i32) -> Outcome<i32> {
    require(bytes % layout::SHORT_JUMP_BYTES == 0, "a jump lands between instructions")?;
    let units = bytes / layout::SHORT_JUMP_BYTES;
    require(i16::try_from(units).is_ok(), "this GPU cannot jump so far")?;
    Ok(units)
}
