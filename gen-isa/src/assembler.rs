//! Lays out instructions, compacts them and resolves labels.

use gen_device::Encoding;

use crate::{Compaction, EncodeError, Instruction, Opcode, Options, encode};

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

/// An encoded program.
#[derive(Clone, Debug)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// With their jumps' distances.
    pub instructions: Vec<Instruction>,
    /// Where each instruction starts, and then where the last one ends.
    pub offsets: Vec<usize>,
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
    pub fn finish(
        self,
        encoding: Encoding,
        compaction: Compaction,
    ) -> Result<Assembled, EncodeError> {
        let Self { mut instructions, labels, jumps } = self;
        let mut bytes = Vec::with_capacity(16 * instructions.len());
        let mut offsets = Vec::with_capacity(instructions.len() + 1);
        for instruction in &instructions {
            offsets.push(bytes.len());
            encode(encoding, instruction, compaction, &mut bytes)?;
        }
        offsets.push(bytes.len());

        let mut patch = Vec::new();
        for (index, [jip, uip]) in jumps {
            let mut jump = instructions[index];
            let origin = if jump.opcode == Opcode::Calla { 0 } else { offsets[index] };
            let error = |reason| EncodeError::new(&instructions[index], reason);
            let distance = |label: Label| {
                let target = labels[label.0].ok_or_else(|| error("its label is not placed"))?;
                i32::try_from(offsets[target] as i64 - origin as i64)
                    .map_err(|_| error("this GPU cannot jump so far"))
            };
            jump.jip = distance(jip)?;
            if jump.opcode.has_uip() {
                jump.uip = distance(uip)?;
            }
            if jump.opcode == Opcode::Goto && jump.uip <= 0 {
                jump.options |= Options::BRANCH_CONTROL;
            }
            patch.clear();
            encode(encoding, &jump, Compaction::Off, &mut patch)?;
            bytes[offsets[index]..offsets[index + 1]].copy_from_slice(&patch);
            instructions[index] = jump;
        }
        Ok(Assembled { bytes, instructions, offsets })
    }
}
