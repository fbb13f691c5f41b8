//! Reads and writes one lane of any operand.

use gen_isa::{Arf, Decoded, Instruction, Operand, Place, REGISTER_BYTES, Region, Type};

use super::float::{fixed_modes, selectable_modes};
use crate::base::{Outcome, Rule, Violation, first_lanes, lanes_of, require};
use crate::gpu::thread::{Area, FILE_BYTES, Passage, Thread, each_lane};

fn low_bytes(value: u64, bytes: usize) -> u64 {
    value & u64::MAX >> (64 - 8 * bytes)
}

/// The byte offset in the register file of an indirect operand's element.
fn indirect_offset(
    thread: &Thread,
    operand: Operand,
    address: u8,
    offset: i16,
    lane: usize,
) -> Outcome<usize> {
    let Region { vertical, width, horizontal } = operand.region;
    let (row, within) = match vertical {
        Region::ROW_ADDRESSES => (
            lane / usize::from(width),
            lane % usize::from(width) * usize::from(horizontal) * operand.ty.bytes(),
        ),
        _ => (0, operand.lane_offset(lane)),
    };
    let word = thread.address.as_chunks().0.get(usize::from(address) + row);
    let base = u16::from_le_bytes(
        *word.ok_or_else(|| Violation::new(Rule::IndirectAddress, "a0 has sixteen words"))?,
    );
    let start = usize::from(base.wrapping_add_signed(offset)) + within;
    let fits = start + operand.ty.bytes() <= FILE_BYTES && start.is_multiple_of(operand.ty.bytes());
    require!(
        fits,
        Rule::IndirectAddress,
        "the indirect address {start:#x} is misaligned or past r127"
    );
    let carries =
        usize::from(base) % REGISTER_BYTES + offset.rem_euclid(32) as usize >= REGISTER_BYTES;
    require!(
        !carries,
        Rule::IndirectAddress,
        "the immediate offset does not carry into the register number"
    );
    Ok(start)
}

/// For a GPU on which lanes that are not enabled use their addresses too.
pub fn check_all_addresses(thread: &Thread, instruction: &Instruction) -> Outcome {
    for &source in instruction.sources() {
        if let (Place::Indirect { address, offset }, Region::ROW_ADDRESSES) =
            (source.place, source.region.vertical)
        {
            for lane in 0..instruction.lanes.into() {
                indirect_offset(thread, source, address, offset, lane)?;
            }
        }
    }
    Ok(())
}

/// Checks that the annotations cover what the indirect operands reach in the lanes of `mask`.
pub fn check_indirect_accesses(
    thread: &Thread,
    passage: &Passage,
    decoded: &Decoded,
    mask: u32,
) -> Outcome {
    let Decoded { instruction, offset: here, .. } = decoded;
    for (index, &operand) in [instruction.dst].iter().chain(instruction.sources()).enumerate() {
        let Place::Indirect { address, offset } = operand.place else { continue };
        let check =
            if index == 0 { Passage::check_indirect_write } else { Passage::check_indirect_read };
        for lane in lanes_of(mask) {
            let start = indirect_offset(thread, operand, address, offset, lane)?;
            check(passage, *here, Area::at(start, operand.ty.bytes()))?;
        }
    }
    Ok(())
}

/// Which element of the accumulator an operand that names it has in `lane`.
pub fn accumulator_index(operand: Operand, register: Arf, offset: u8, lane: usize) -> usize {
    let start = if register == Arf::Acc1 { REGISTER_BYTES } else { 0 } + usize::from(offset);
    (start + operand.lane_offset(lane)) / operand.ty.bytes() % 32
}

/// Which element an instruction uses without naming it: the one in line with its destination.
pub fn implicit_accumulator_index(instruction: &Instruction, lane: usize) -> usize {
    let dst = instruction.dst;
    let execution = instruction.execution_type();
    let per_register = REGISTER_BYTES / execution.bytes();
    let start = match dst.place {
        Place::Grf(offset) => usize::from(offset) % REGISTER_BYTES,
        Place::Arf(_, offset) => offset.into(),
        _ => 0,
    };
    let second =
        execution.is_float() && usize::from(instruction.first_lane) / per_register % 2 == 1;
    ((start + dst.lane_offset(lane)) / execution.bytes() + usize::from(second) * per_register) % 32
}

pub fn read_accumulator(thread: &Thread, index: usize) -> Outcome<i64> {
    let defined = thread.accumulator_defined >> index & 1 != 0;
    require!(
        defined,
        Rule::Accumulator,
        "element {index} of the accumulator is read but was never written"
    );
    Ok(thread.accumulator[index])
}

pub fn write_accumulator(thread: &mut Thread, index: usize, value: i64) {
    thread.accumulator[index] = value;
    thread.accumulator_defined |= 1 << index;
}

fn vector_element(bits: u64, ty: Type, lane: usize) -> u64 {
    let nibble = (bits >> (lane % 8 * 4) & 0xf) as i16;
    match ty {
        Type::Uv => nibble as u64,
        Type::V => u64::from((nibble << 12 >> 12) as u16),
        // A sign, three bits of exponent biased by 3, and four of fraction; there are no denormals.
        _ => match bits >> (lane % 4 * 8) & 0xff {
            zero @ (0 | 0x80) => zero << 24,
            byte => (byte & 0x80) << 24 | (((byte & 0x7f) << 19) + ((127 - 3) << 23)),
        },
    }
}

/// The element's bits, zero-extended. `ip` is the instruction's offset.
#[inline]
pub fn read(thread: &mut Thread, operand: Operand, lane: usize, ip: usize) -> Outcome<u64> {
    let bytes = operand.ty.bytes();
    Ok(match operand.place {
        Place::Grf(offset) => {
            thread.registers.element(usize::from(offset) + operand.lane_offset(lane), bytes)
        }
        Place::Immediate(bits) if operand.ty.is_vector() => vector_element(bits, operand.ty, lane),
        Place::Immediate(bits) => bits,
        Place::Indirect { address, offset } => thread
            .registers
            .element(indirect_offset(thread, operand, address, offset, lane)?, bytes),
        Place::Arf(register, offset) => {
            low_bytes(read_architectural(thread, operand, register, offset, lane, ip)?, bytes)
        }
        Place::Null => 0,
    })
}

fn read_architectural(
    thread: &mut Thread,
    operand: Operand,
    register: Arf,
    offset: u8,
    lane: usize,
    ip: usize,
) -> Outcome<u64> {
    let at = usize::from(offset) + operand.lane_offset(lane);
    let dwords: &[u32] = match register {
        Arf::Acc0 | Arf::Acc1 => {
            return read_accumulator(thread, accumulator_index(operand, register, offset, lane))
                .map(|value| value as u64);
        }
        Arf::Address => {
            &each_lane::<8>(|dword| u32::from_le_bytes(thread.address.as_chunks().0[dword]))
        }
        Arf::Flag0 => &[thread.flags.read(0)],
        Arf::Flag1 => &[thread.flags.read(32)],
        Arf::ChannelEnable => &[thread.lanes.active],
        Arf::State => &[
            thread.id.slot.into(),
            thread.status,
            thread.lanes.dispatched,
            thread.lanes.dispatched,
        ],
        Arf::Control => &[thread.control & selectable_modes(thread.family), 0, 0],
        Arf::Notification => &[thread.notifications],
        Arf::InstructionPointer => &[ip as u32],
        Arf::Timestamp => &[thread.clock as u32, (thread.clock >> 32) as u32, 0, 0],
    };
    require!(
        at + operand.ty.bytes() <= 4 * dwords.len(),
        Rule::OperandSpan,
        "the operand passes the end of {}",
        register.name()
    );
    let high = dwords.get(at / 4 + 1).copied().unwrap_or(0);
    Ok((u64::from(high) << 32 | u64::from(dwords[at / 4])) >> (at % 4 * 8))
}

/// Writes an element. The accumulator keeps all of `value`, and other registers its low bytes.
#[inline]
pub fn write(thread: &mut Thread, operand: Operand, lane: usize, value: u64) -> Outcome {
    let bytes = operand.ty.bytes();
    match operand.place {
        Place::Grf(offset) => thread.registers.set_element(
            usize::from(offset) + operand.lane_offset(lane),
            bytes,
            value,
        ),
        Place::Indirect { address, offset } => {
            let offset = indirect_offset(thread, operand, address, offset, lane)?;
            thread.registers.set_element(offset, bytes, value);
        }
        Place::Arf(register, offset) => {
            match (register, usize::from(offset) + operand.lane_offset(lane)) {
                (Arf::Acc0 | Arf::Acc1, _) => {
                    write_accumulator(
                        thread,
                        accumulator_index(operand, register, offset, lane),
                        value as i64,
                    );
                }
                (Arf::Address, at) if at + bytes <= 32 => {
                    thread.address[at..at + bytes].copy_from_slice(&value.to_le_bytes()[..bytes])
                }
                (Arf::Flag0 | Arf::Flag1, at) if at + bytes <= 4 => {
                    let shift = if register == Arf::Flag1 { 32 } else { 0 } + 8 * at as u8;
                    thread.flags.write(shift, value as u32, first_lanes(8 * bytes as u32));
                }
                // tm0.4 pauses the thread, which changes no result.
                (Arf::Timestamp, 16) => {}
                (Arf::Notification, 0) => thread.notifications = value as u32,
                (Arf::Control, 0)
                    if low_bytes(value, bytes) & !u64::from(selectable_modes(thread.family))
                        == 0 =>
                {
                    thread.control = low_bytes(value, bytes) as u32 | fixed_modes(thread.family)
                }
                (Arf::State, 4) if thread.family.messages.needs_local_offset_copy => {
                    thread.status = low_bytes(value, bytes) as u32
                }
                _ => {
                    return Err(Violation::new(
                        Rule::NotSimulated,
                        format_args!("writing {value:#x} there is not simulated"),
                    ));
                }
            }
        }
        Place::Null | Place::Immediate(_) => {}
    }
    Ok(())
}
