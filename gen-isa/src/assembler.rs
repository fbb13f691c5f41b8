//! Lays out instructions, compacts them and resolves labels.

use gen_device::Encoding;

use crate::{EncodeError, Instruction, Opcode, Options, encode};

/// A position in the code, which may be named before it is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(usize);

/// Collects a program.
#[derive(Clone, Debug, Default)]
pub struct Assembler {
    instructions: Vec<Instruction>,
    /// The index of the instruction that follows each label.
    labels: Vec<Option<usize>>,
    /// A jump's index, with its JIP and UIP.
    jumps: Vec<(usize, [Label; 2])>,
}

impl Assembler {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// Puts `label` before the next instruction.
    pub fn place(&mut self, label: Label) {
        self.labels[label.0] = Some(self.instructions.len());
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
    }

    /// Adds a branch. `uip` is ignored where the opcode has none. A `goto` whose UIP lies behind it
    /// gets branch control.
    pub fn jump(&mut self, instruction: Instruction, jip: Label, uip: Label) {
        self.jumps.push((self.instructions.len(), [jip, uip]));
        self.push(instruction);
    }

    /// The instructions so far, with their jumps unresolved.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// Encodes the program. Branches are never compacted, so one pass settles every offset.
    pub fn finish(&self, encoding: Encoding, compact: bool) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = Vec::with_capacity(16 * self.instructions.len());
        let mut offsets = Vec::with_capacity(self.instructions.len() + 1);
        for instruction in &self.instructions {
            offsets.push(bytes.len());
            encode(encoding, instruction, compact, &mut bytes)?;
        }
        offsets.push(bytes.len());

        let mut patch = Vec::new();
        for &(index, [jip, uip]) in &self.jumps {
            let mut jump = self.instructions[index];
            let origin = if jump.opcode == Opcode::Calla { 0 } else { offsets[index] as i32 };
            let distance = |label: Label| match self.labels[label.0] {
                Some(target) => Ok(offsets[target] as i32 - origin),
                None => Err(EncodeError::new(&self.instructions[index], "its label is not placed")),
            };
            jump.jip = distance(jip)?;
            if jump.opcode.has_uip() {
                jump.uip = distance(uip)?;
            }
            if jump.opcode == Opcode::Goto && jump.uip <= 0 {
                jump.options |= Options::BRANCH_CONTROL;
            }
            patch.clear();
            encode(encoding, &jump, false, &mut patch)?;
            bytes[offsets[index]..offsets[index + 1]].copy_from_slice(&patch);
        }
        Ok(bytes)
    }
}
