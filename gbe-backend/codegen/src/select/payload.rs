//! Lays out the thread's payload. It holds only the inputs that the kernel reads.

use super::{Selector, operand::Slot};
use crate::error::Error;
use crate::ir::{BlockId, Function, Op, Value};
use crate::machine::{REGISTER_BYTES, Storage};
use gen_binary::Field;
use std::cmp::Reverse;

/// Room for the 1,024 bytes of arguments that OpenCL promises, even as single bytes or as images
/// with all their properties.
const MAX_CROSS_THREAD_BYTES: u32 = 3072;
/// The longest Constant URB Entry Read Length, for a payload that is loaded as constants.
const MAX_CONSTANT_REGISTERS: u32 = 63;
/// The dwords of r0 that hold the group's X, Y and Z.
const GROUP_ID_DWORDS: [u32; 3] = [1, 6, 7];

/// A subroutine's inputs come from the payload too.
pub fn check_inputs(function: &Function) -> Result<(), Error> {
    match function.input_bytes() {
        ..=MAX_CROSS_THREAD_BYTES => Ok(()),
        bytes => Err(Error::limit("bytes of arguments", bytes, MAX_CROSS_THREAD_BYTES)),
    }
}

impl Selector<'_> {
    pub(super) fn place_payload(&mut self) -> Result<(), Error> {
        let mut inputs = Vec::new();
        let mut dimensions = 1;
        let id_bytes = (2 * self.code.simd).max(REGISTER_BYTES);
        for inst in &self.function[BlockId::ENTRY].insts {
            match inst.op {
                Op::Input(input) => inputs.push((input, inst.results[0])),
                Op::LocalId(axis) => {
                    dimensions = dimensions.max(u32::from(axis) + 1);
                    self.fix(inst.results[0], REGISTER_BYTES + u32::from(axis) * id_bytes);
                }
                _ => {}
            }
        }

        // Largest first leaves each aligned without padding.
        inputs.sort_by_key(|&(_, value)| Reverse(self.function.type_of(value).bytes()));
        let mut offset = 0;
        let mut word = None;
        for (input, value) in inputs {
            let ty = self.function.type_of(value);
            match word.take() {
                // Two bytes share a word.
                Some(first) => self.slots[value.index()] = Some(self.slot(first).offset_by(1)),
                None => {
                    self.fix(value, REGISTER_BYTES + dimensions * id_bytes + offset);
                    word = (ty.bytes() == 1).then_some(value);
                }
            }
            self.code.fields.push(Field { input, offset, bytes: ty.bytes() });
            offset += ty.bytes();
        }
        self.code.local_id_dimensions = dimensions;
        self.code.cross_thread_bytes = offset.next_multiple_of(REGISTER_BYTES);
        let limit = MAX_CONSTANT_REGISTERS * REGISTER_BYTES - dimensions * id_bytes;
        if offset > limit && !self.family.commands.has_indirect_payload {
            return Err(Error::limit("bytes of arguments", offset, limit));
        }
        Ok(())
    }

    pub(super) fn place_group_id(&mut self, value: Value, axis: u8) {
        self.slots[value.index()] = Some(Slot::header(GROUP_ID_DWORDS[usize::from(axis)]));
    }

    fn fix(&mut self, value: Value, byte: u32) {
        if let Some(vreg) = self.slot(value).vreg {
            self.program.storage[vreg.index()] =
                Storage { fixed: Some(byte), ..self.program[vreg] };
        }
    }
}
