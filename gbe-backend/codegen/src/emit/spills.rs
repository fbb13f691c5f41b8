//! Emits spills and fills, as messages that move whole registers.

use super::{Emitter, SpillRoom};
use crate::error::Error;
use crate::machine::Ref;
use crate::machine::reserved::HEADER_REGISTER;
use gen_isa::{
    Direction, Instruction, Message, Opcode, Operand, REGISTER_BYTES, STATELESS_NON_COHERENT_INDEX,
    Space, Type,
};

/// The registers that a scratch message's own offset field can reach.
const NEAR_SCRATCH_REGISTERS: u32 = 1 << 12;
const MAX_BLOCK_REGISTERS: u32 = 4;
/// A block message's offset counts these bytes.
const OFFSET_UNIT: u32 = 16;
const UNITS_PER_REGISTER: u32 = REGISTER_BYTES as u32 / OFFSET_UNIT;

/// The registers that one message moves.
#[derive(Clone, Copy)]
struct Piece {
    first: usize,
    registers: u32,
    /// In registers, from the start of the thread's spills.
    offset: u32,
}

impl Piece {
    fn lanes(self) -> u8 {
        if self.registers == 1 { 8 } else { 16 }
    }
}

impl Emitter<'_> {
    pub(super) fn fill(&mut self, data: Ref, offset: u32) -> Result<(), Error> {
        for piece in self.pieces(data, offset) {
            let header = self.free_header(piece);
            let message = self.prepare(Direction::Read, piece, header)?;
            let send = Instruction::send(message, piece.lanes(), Some(piece.first), header, None)?;
            self.push(send.no_mask());
        }
        Ok(())
    }

    pub(super) fn spill(&mut self, data: Ref, offset: u32) -> Result<(), Error> {
        for piece in self.pieces(data, offset) {
            if self.family.has_split_send {
                self.write_piece(piece, self.free_header(piece), Some(piece.first))?;
            } else {
                // The header borrows the register before the data.
                let header = piece.first - 1;
                self.copy_register(HEADER_REGISTER, header);
                self.write_piece(piece, header, None)?;
                self.copy_register(header, HEADER_REGISTER);
            }
        }
        Ok(())
    }

    fn write_piece(
        &mut self,
        piece: Piece,
        header: usize,
        data: Option<usize>,
    ) -> Result<(), Error> {
        let message = self.prepare(Direction::Write, piece, header)?;
        self.push(Instruction::send(message, piece.lanes(), None, header, data)?.no_mask());
        Ok(())
    }

    fn pieces(&self, data: Ref, offset: u32) -> impl Iterator<Item = Piece> + use<> {
        let bytes = data.vreg.map_or(0, |vreg| self.allocation.program[vreg].bytes);
        let registers = bytes / REGISTER_BYTES as u32;
        let first = self.register_of(data);
        (0..registers).step_by(MAX_BLOCK_REGISTERS as usize).map(move |done| Piece {
            first: first + done as usize,
            registers: registers.min(MAX_BLOCK_REGISTERS),
            offset: offset + done,
        })
    }

    /// Whether a scratch message reaches it, which takes r0 as it is for a header.
    fn is_near(&self, piece: Piece) -> bool {
        self.spill_room.is_none() && piece.offset + piece.registers <= NEAR_SCRATCH_REGISTERS
    }

    /// The register for a header that may lie anywhere.
    fn free_header(&self, piece: Piece) -> usize {
        if self.is_near(piece) { 0 } else { HEADER_REGISTER }
    }

    /// Writes the header, and gives the message that moves the piece with it.
    fn prepare(
        &mut self,
        direction: Direction,
        piece: Piece,
        header: usize,
    ) -> Result<Message, Error> {
        let Piece { registers, offset, .. } = piece;
        if header != 0 {
            self.copy_register(header, 0);
        }
        if self.is_near(piece) {
            return Ok(Message::Scratch {
                direction,
                offset: offset as u16,
                registers: registers as u8,
            });
        }
        let field = Operand::grf(header, 2, Type::Ud);
        let surface = match self.spill_room {
            Some(room) => {
                for step in address_in_room(field, room, offset, self.family.thread_slot_mask)? {
                    self.out.push(step);
                }
                room.surface
            }
            None => {
                // The header's copy of r0 holds the thread's scratch base.
                let units = Operand::ud(offset * UNITS_PER_REGISTER);
                self.out.push(Instruction::mov(1, field, units).no_mask());
                STATELESS_NON_COHERENT_INDEX
            }
        };
        let bytes = registers as u16 * REGISTER_BYTES as u16;
        Ok(Message::Block { direction, space: Space::Surface(surface), bytes, aligned: true })
    }
}

/// Sets `field` to the place of the register at `offset` among this thread's spills: the thread's
/// slot times the size of a stretch, plus the place within the stretch.
fn address_in_room(
    field: Operand,
    room: SpillRoom,
    offset: u32,
    slot_mask: u32,
) -> Result<Vec<Instruction>, Error> {
    let stride = room.thread_bytes / OFFSET_UNIT;
    let (factor, shift) = as_shifted_word(stride).ok_or_else(|| {
        Error::Internal(format!("no word and shift make {} private bytes", room.thread_bytes))
    })?;
    let within_stretch = room.start / OFFSET_UNIT + offset * UNITS_PER_REGISTER;
    let step = |opcode, source: Operand, constant| {
        Instruction::new(opcode, 1, field, &[source.scalar(), constant]).no_mask()
    };
    let mut steps = vec![
        step(Opcode::And, Operand::grf(0, 5, Type::Ud), Operand::ud(slot_mask)),
        step(Opcode::Mul, field, Operand::uw(factor)),
    ];
    if shift > 0 {
        steps.push(step(Opcode::Shl, field, Operand::ud(shift)));
    }
    steps.push(step(Opcode::Add, field, Operand::ud(within_stretch)));
    Ok(steps)
}

/// A word and the shift that makes `value` of it, since `mul` may take no more than a word.
fn as_shifted_word(value: u32) -> Option<(u16, u32)> {
    let shift = if value > u16::MAX.into() { value.trailing_zeros() } else { 0 };
    Some((u16::try_from(value >> shift).ok()?, shift))
}

#[cfg(test)]
mod tests {
    use super::*;
    use gen_isa::Place;

    const SLOT: u32 = 101;

    /// The byte at which the thread in `SLOT` finds the third of its spilled registers, which
    /// start 4 KiB before the end of its stretch.
    fn address(thread_bytes: u32) -> Result<(u32, Vec<Opcode>), Error> {
        let room = SpillRoom { surface: 0, thread_bytes, start: thread_bytes - 4096 };
        let steps = address_in_room(Operand::grf(127, 2, Type::Ud), room, 2, 0x1ff)?;
        let header_dword = 0xabcd_e000 | SLOT;
        let units = steps.iter().fold(header_dword, |value, step| {
            let Place::Immediate(constant) = step.src[1].place else { panic!("{step}") };
            match step.opcode {
                Opcode::And => value & constant as u32,
                Opcode::Mul => value * constant as u32,
                Opcode::Shl => value << constant,
                Opcode::Add => value + constant as u32,
                _ => panic!("{step}"),
            }
        });
        Ok((units * OFFSET_UNIT, steps.iter().map(|step| step.opcode).collect()))
    }

    #[test]
    fn a_stride_beyond_a_word_is_multiplied_and_then_shifted() {
        use Opcode::{Add, And, Mul, Shl};
        let largest_word = 0xffff * OFFSET_UNIT;
        for (thread_bytes, opcodes) in [
            (16 << 10, vec![And, Mul, Add]),
            (largest_word, vec![And, Mul, Add]),
            (largest_word + OFFSET_UNIT, vec![And, Mul, Shl, Add]),
            (largest_word * 8, vec![And, Mul, Shl, Add]),
        ] {
            let expected = (SLOT + 1) * thread_bytes - 4096 + 64;
            assert_eq!(address(thread_bytes), Ok((expected, opcodes)), "{thread_bytes}");
        }
    }

    #[test]
    fn a_stride_that_no_word_and_shift_make_is_an_error() {
        assert!(matches!(address(0x1_0001 * OFFSET_UNIT), Err(Error::Internal(_))));
    }
}
