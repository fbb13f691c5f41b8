//! What a generation spells otherwise than the model, which follows Gen9.

use gen_device::Encoding;

use super::Outcome;
use super::layout::Layout;
use crate::message::{from_native, to_native};
use crate::{
    Arf, DescriptorSource, Instruction, Opcode, Operand, Options, Place, Region, SyncFunction, Type,
};

/// Ivy Bridge's `jmpi` has 16 bits, which count 8 bytes from the next instruction.
const IVY_BRIDGE_REACH: i32 = (1 << 18) - 32;
const IP: Operand = Operand::arf(Arf::InstructionPointer, 0, Type::Ud);

/// The instruction as this generation's manuals and tools write it.
pub fn native(encoding: Encoding, mut instruction: Instruction) -> Outcome<Instruction> {
    let layout = Layout::of(encoding);
    let Instruction { opcode, dst, src: [source, ..], .. } = instruction;
    translate_descriptors(&mut instruction, |pair| to_native(encoding, pair))?;
    if !layout.has_align16() && opcode.is_three_source() {
        for source in &mut instruction.src[..2] {
            let stride = source.region.stride(instruction.lanes).filter(|&stride| stride > 0);
            if let Some(stride @ ..=4) = stride {
                let rows =
                    source.strided(stride).with_natural_rows(instruction.lanes.min(8 / stride));
                // Gen12 gives the code of a vertical stride of 2 to that of 1.
                let lacks_code = layout.has_typeless_operands && rows.region.vertical == 2;
                *source = if lacks_code { source.strided(stride) } else { rows };
            }
        }
    }
    match (opcode, dst.ty, source.ty) {
        (Opcode::Mov, Type::Hf, Type::F) if layout.has(Opcode::F32to16) => {
            instruction.opcode = Opcode::F32to16;
            instruction.dst.ty = Type::W;
        }
        (Opcode::Mov, Type::F, Type::Hf) if layout.has(Opcode::F16to32) => {
            instruction.opcode = Opcode::F16to32;
            instruction.src[0].ty = Type::W;
        }
        (Opcode::Mov, Type::Df, Type::Df)
            if source.is_immediate() && !layout.immediate_types.contains(&Type::Df) =>
        {
            instruction.opcode = Opcode::Dim
        }
        (Opcode::Wait, ..) if layout.has(Opcode::Sync) => {
            instruction.opcode = Opcode::Sync;
            instruction.sync_function = Some(SyncFunction::Barrier);
            instruction.src[0] = Operand::NONE;
        }
        (Opcode::Sends, ..) if layout.has_typeless_operands => instruction.opcode = Opcode::Send,
        (Opcode::Sendsc, ..) if layout.has_typeless_operands => instruction.opcode = Opcode::Sendc,
        (Opcode::Jmpi, ..) if layout.has_short_jmpi() => {
            if !source.is_null() {
                return Err(NO_COMPUTED_JUMP);
            } else if instruction.jip.unsigned_abs() > IVY_BRIDGE_REACH as u32 {
                // Beignet's far jumps do the same.
                instruction.opcode = Opcode::Add;
                instruction.dst = IP;
                let distance = std::mem::take(&mut instruction.jip);
                instruction.src = [IP.scalar(), Operand::d(distance), Operand::NONE];
            }
        }
        _ => {}
    }
    if layout.counts_double_halves && has_doubles(&instruction) {
        count_halves(&mut instruction)?;
    }
    Ok(instruction)
}

/// The inverse of [`native`].
pub fn neutral(encoding: Encoding, mut instruction: Instruction) -> Outcome<Instruction> {
    let layout = Layout::of(encoding);
    translate_descriptors(&mut instruction, |pair| from_native(encoding, pair))?;
    let Instruction { opcode, dst, src: [source, second, _], .. } = instruction;
    let is_word = |ty| matches!(ty, Type::W | Type::Uw);
    match (opcode, second.place) {
        (Opcode::F32to16, _) if is_word(dst.ty) && source.ty == Type::F => {
            instruction.opcode = Opcode::Mov;
            instruction.dst.ty = Type::Hf;
        }
        (Opcode::F16to32, _) if is_word(source.ty) && dst.ty == Type::F => {
            instruction.opcode = Opcode::Mov;
            instruction.src[0].ty = Type::Hf;
        }
        (Opcode::Dim, _) if dst.ty == Type::Df => instruction.opcode = Opcode::Mov,
        (Opcode::F32to16 | Opcode::F16to32 | Opcode::Dim, _) => {
            return Err("a conversion has the wrong types");
        }
        (Opcode::Sync, _) if instruction.sync_function == Some(SyncFunction::Barrier) => {
            let Instruction { predicate, flag, options, annotation, .. } = instruction;
            return Ok(Instruction { predicate, flag, options, annotation, ..Instruction::wait() });
        }
        (Opcode::Send, Place::Grf(_)) => instruction.opcode = Opcode::Sends,
        (Opcode::Sendc, Place::Grf(_)) => instruction.opcode = Opcode::Sendsc,
        (Opcode::Add, Place::Immediate(distance))
            if layout.has_short_jmpi() && [dst.place, source.place] == [IP.place; 2] =>
        {
            let Instruction { predicate, flag, lanes, options, .. } = instruction;
            return Ok(Instruction {
                predicate,
                flag,
                options: options & Options::NO_MASK,
                jip: distance as i32,
                ..Instruction::bare(Opcode::Jmpi, lanes)
            });
        }
        (Opcode::Jmpi, _) if layout.has_short_jmpi() && !source.is_null() => {
            return Err(NO_COMPUTED_JUMP);
        }
        _ => {}
    }
    if layout.counts_double_halves && has_doubles(&instruction) {
        count_doubles(&mut instruction).ok_or("the regions of doubles count 32-bit halves")?;
    }
    Ok(instruction)
}

/// Whether an `else` names a UIP beside its JIP.
pub fn has_else_uip(encoding: Encoding) -> bool {
    Layout::of(encoding).branches.has_control
}

/// Whether the text has Gen12's sends and three-source regions.
pub fn has_typeless_operands(encoding: Encoding) -> bool {
    Layout::of(encoding).has_typeless_operands
}

const NO_COMPUTED_JUMP: &str = "a distance in a register counts 8 bytes, which the model does not";

fn translate_descriptors(
    instruction: &mut Instruction,
    translate: impl Fn((u32, u32)) -> Option<(u32, u32)>,
) -> Outcome {
    if let (true, DescriptorSource::Immediate(main), DescriptorSource::Immediate(extended)) = (
        instruction.opcode.is_send(),
        &mut instruction.descriptor,
        &mut instruction.extended_descriptor,
    ) {
        (*main, *extended) = translate((*main, *extended)).ok_or("this GPU has no such message")?;
    }
    Ok(())
}

fn has_doubles(instruction: &Instruction) -> bool {
    instruction.opcode.is_arithmetic() && instruction.has_type(Type::Df)
}

/// On Ivy Bridge a double takes two channels, of which a narrower source serves the first and a
/// narrower destination fills the first (Mesa's `brw_fs_generator.cpp`).
fn count_halves(instruction: &mut Instruction) -> Outcome {
    let lanes = instruction.lanes;
    let count = instruction.source_count();
    if lanes > 8 || lanes == 1 && instruction.opcode.is_three_source() {
        return Err("doubles have at most 8 lanes, and with three sources at least 2");
    }
    instruction.lanes *= 2;
    if instruction.opcode.is_three_source() {
        return Ok(());
    }
    let dst = &mut instruction.dst;
    match (dst.ty, dst.region.vertical) {
        (Type::Df, 1) => {}
        (ty, stride) if ty != Type::Df && (stride > 1 || lanes == 1) => {
            dst.region.vertical = stride.div_ceil(2)
        }
        _ => return Err("a destination's lanes are 8 bytes apart where there are doubles"),
    }
    for source in instruction.src[..count].iter_mut().filter(|source| !source.is_immediate()) {
        let stride = source.region.stride(lanes).ok_or("doubles need evenly spaced sources")?;
        source.region = match (source.ty, stride) {
            (Type::Df, 1) if source.region.width > 1 => {
                let width = source.region.width.saturating_mul(2);
                Region::new(width, width, 1)
            }
            (Type::Df, _) => Region::new(2 * stride, 2, 1),
            (_, 0) => Region::SCALAR,
            _ => Region::new(stride, 2, 0),
        };
    }
    Ok(())
}

fn count_doubles(instruction: &mut Instruction) -> Option<()> {
    let lanes = instruction.lanes / 2;
    let count = instruction.source_count();
    instruction.lanes = Some(lanes).filter(|&lanes| lanes > 0)?;
    if instruction.opcode.is_three_source() {
        return Some(());
    }
    match &mut instruction.dst {
        Operand { ty: Type::Df, region, .. } => (region.vertical == 1).then_some(())?,
        narrow => narrow.region.vertical *= 2,
    }
    for source in instruction.src[..count].iter_mut().filter(|source| !source.is_immediate()) {
        let Region { vertical, width, horizontal } = source.region;
        source.region = match (source.ty, width, horizontal) {
            _ if vertical == Region::ROW_ADDRESSES => return None,
            _ if lanes == 1 => Region::SCALAR,
            (Type::Df, 2, 1) if vertical % 2 == 0 => Region::strided(vertical / 2),
            (Type::Df, 4.., 1) if vertical == width => Region::new(width / 2, width / 2, 1),
            (Type::Df, ..) => return None,
            (_, 2, 0) => Region::strided(vertical),
            _ => Region::strided(source.region.stride(2 * lanes)? * 2),
        };
    }
    Some(())
}
