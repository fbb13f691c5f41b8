//! Gen12's sends, branches and `sync`, whose operands have neither types nor regions. Positions
//! follow Mesa's `brw_inst.h` and `iga64 -Xprint-bits`.

use super::bits::{Bits, Field};
use super::codes::{grf, grf_offset, whole_register};
use super::layout::{File, Layout, PlaceFields};
use super::{Outcome, require};
use crate::{
    DescriptorSource, Instruction, Opcode, Operand, Options, Place, REGISTER_BYTES, Region,
    SyncFunction, Type,
};

const JIP: Field = Field(127, 96);
const UIP: Field = Field(95, 64);

const END_OF_THREAD: Field = Field::bit(34);
const DESCRIPTOR_IN_ADDRESS: Field = Field::bit(48);
const EXTENDED_IN_ADDRESS: Field = Field::bit(49);
const DESCRIPTOR: [Field; 5] =
    [Field(91, 81), Field(121, 113), Field(55, 51), Field(71, 67), Field(123, 122)];
/// From bit [`FIRST_EXTENDED_BIT`] on.
const EXTENDED: [Field; 5] =
    [Field(103, 99), Field(47, 35), Field(65, 64), Field(97, 96), Field(127, 124)];
const FIRST_EXTENDED_BIT: u32 = 6;
/// Whether each is a general register, and its number: the response, the payload and the data.
const MESSAGE_OPERANDS: [(Field, Field); 3] = [
    (Field::bit(50), Field(63, 56)),
    (Field::bit(66), Field(79, 72)),
    (Field::bit(98), Field(111, 104)),
];

/// There the model has the shared function's id, which Gen12 keeps in the instruction.
const NO_EXTENDED_REGISTER: &str = "the model has no extended descriptor in a0 for this GPU";
/// The code of `:ud`, for a `sync`'s list of tokens.
const TOKEN_LIST_TYPE: u32 = 2;

pub fn encode(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    match instruction.opcode {
        Opcode::Sync => encode_sync(layout, bits, instruction),
        opcode if opcode.is_send() => encode_message(layout, bits, instruction),
        _ => encode_branch(layout, bits, instruction),
    }
}

pub fn decode(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    match instruction.opcode {
        Opcode::Sync => decode_sync(layout, bits, instruction),
        opcode if opcode.is_send() => decode_message(layout, bits, instruction),
        _ => decode_branch(layout, bits, instruction),
    }
}

fn encode_sync(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    bits.set(layout.function, instruction.sync_function.ok_or("sync needs a function")? as u32)?;
    bits.set(layout.dst_stride, 1u32)?;
    if let Place::Immediate(tokens) = instruction.src[0].place {
        let fields = &layout.sources[0].place;
        fields.set_file(bits, File::Immediate)?;
        bits.set(fields.ty, TOKEN_LIST_TYPE)?;
        bits.set(layout.immediate, tokens)?;
    }
    Ok(())
}

fn decode_sync(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    let function = SyncFunction::from_code(bits.get(layout.function));
    instruction.sync_function = Some(function.ok_or("unknown function")?);
    if layout.sources[0].place.file(bits) == Some(File::Immediate) {
        instruction.src[0] = Operand::ud(bits.get(layout.immediate));
    }
    Ok(())
}

fn encode_message(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { dst, src: [payload, data, _], .. } = *instruction;
    require(!payload.is_null(), "a message needs a payload")?;
    for (operand, (is_general, number)) in [dst, payload, data].into_iter().zip(MESSAGE_OPERANDS) {
        bits.set(is_general, !operand.is_null())?;
        bits.set(number, whole_register(operand)?)?;
    }
    match instruction.descriptor {
        DescriptorSource::Immediate(descriptor) => bits.scatter(&DESCRIPTOR, descriptor.into())?,
        DescriptorSource::Address(0) => bits.set(DESCRIPTOR_IN_ADDRESS, true)?,
        DescriptorSource::Address(_) => return Err("a descriptor in a register is in a0.0"),
    }
    let DescriptorSource::Immediate(extended) = instruction.extended_descriptor else {
        return Err(NO_EXTENDED_REGISTER);
    };
    bits.set(layout.function, extended % (1 << FIRST_EXTENDED_BIT))?;
    bits.scatter(&EXTENDED, (extended >> FIRST_EXTENDED_BIT).into())?;
    bits.set(END_OF_THREAD, instruction.has(Options::END_OF_THREAD))
}

fn decode_message(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    let [dst, payload, data] =
        MESSAGE_OPERANDS.map(|(is_general, number)| match bits.is_set(is_general) {
            true => grf(REGISTER_BYTES as u32 * bits.get(number)),
            false => Ok(Place::Null),
        });
    instruction.dst =
        Operand { place: dst?, ..Operand::null(Instruction::response_type(instruction.lanes)) };
    instruction.src[0].place = payload?;
    instruction.src[1].place = data?;
    // That bit is saturation's on other instructions.
    instruction.options.remove(Options::SATURATE);
    instruction.options.set(Options::END_OF_THREAD, bits.is_set(END_OF_THREAD));
    instruction.descriptor = match bits.is_set(DESCRIPTOR_IN_ADDRESS) {
        true => DescriptorSource::Address(0),
        false => DescriptorSource::Immediate(bits.gather(&DESCRIPTOR) as u32),
    };
    require(!bits.is_set(EXTENDED_IN_ADDRESS), NO_EXTENDED_REGISTER)?;
    let extended = (bits.gather(&EXTENDED) as u32) << FIRST_EXTENDED_BIT;
    instruction.extended_descriptor =
        DescriptorSource::Immediate(extended | bits.get(layout.function));
    Ok(())
}

fn encode_branch(layout: &Layout, bits: &mut Bits, instruction: &Instruction) -> Outcome {
    let Instruction { opcode, dst, src: [register, ..], jip, uip, .. } = *instruction;
    let [first, second] = layout.sources.each_ref().map(|source| &source.place);
    for (operand, fields) in [(dst, &layout.dst), (register, first)] {
        if !operand.is_null() {
            fields.set_file(bits, File::General)?;
            bits.set(fields.direct, grf_offset(operand)?)?;
        }
    }
    if opcode.has_jip() && register.is_null() {
        first.set_file(bits, File::Immediate)?;
        bits.scatter_signed(&[JIP], jip)?;
    }
    if opcode.has_uip() {
        second.set_file(bits, File::Immediate)?;
        bits.scatter_signed(&[UIP], uip)?;
    }
    Ok(())
}

fn decode_branch(layout: &Layout, bits: Bits, instruction: &mut Instruction) -> Outcome {
    let opcode = instruction.opcode;
    let register = |fields: &PlaceFields| {
        Ok(Operand::new(grf(bits.get(fields.direct))?, Type::D, Region::SCALAR))
    };
    if opcode.is_call() {
        instruction.dst = register(&layout.dst)?.strided(1);
    }
    let first = &layout.sources[0].place;
    match first.file(bits) {
        Some(File::Immediate) if opcode.has_jip() => instruction.jip = bits.gather_signed(&[JIP]),
        _ => instruction.src[0] = register(first)?,
    }
    if opcode.has_uip() {
        instruction.uip = bits.gather_signed(&[UIP]);
    }
    Ok(())
}
