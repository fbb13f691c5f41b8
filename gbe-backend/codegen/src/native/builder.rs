//! Cuts a stream of instructions and labels into blocks.

use super::code::{Block, Code, Inst, Label, Targets};
use crate::error::Error;
use crate::ir::{BlockId, Location};
use gen_isa::{Instruction, REGISTER_BYTES};
use std::ops::Range;

/// Its labels may be used before they are placed, and several may name one place.
#[derive(Default)]
pub struct Builder {
    code: Code,
    /// For each of the builder's labels, that of its block.
    placed: Vec<Option<Label>>,
    location: Location,
    instruction_count: usize,
}

impl Builder {
    pub fn label(&mut self) -> Label {
        self.placed.push(None);
        Label(self.placed.len() as u32 - 1)
    }

    /// Puts `label` before the next instruction.
    pub fn place(&mut self, label: Label) {
        self.placed[label.index()] = Some(self.empty_block().label);
    }

    /// The next instructions are those of this block of machine code.
    pub fn begin(&mut self, origin: BlockId) {
        self.empty_block().origin = Some(origin);
    }

    /// Gives the next instructions their source line. Those that the compiler added have none,
    /// and keep the line of the one before.
    pub fn locate(&mut self, location: Location) {
        if location.line != 0 {
            self.location = location;
        }
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.append(instruction, None);
    }

    pub fn jump(&mut self, instruction: Instruction, targets: impl Into<Targets>) {
        self.append(instruction, Some(targets.into()));
    }

    /// Says which bytes of the register file the last instruction's indirect source lies in.
    pub fn confine_gather(&mut self, bytes: Range<usize>) {
        if let Some(last) = self.code.blocks.last_mut().and_then(|block| block.insts.last_mut()) {
            last.gathers_from = [bytes.start, bytes.end - 1].map(|it| (it / REGISTER_BYTES) as u8);
        }
    }

    pub fn instruction_count(&self) -> usize {
        self.instruction_count
    }

    pub fn finish(self) -> Result<Code, Error> {
        let Builder { mut code, placed, .. } = self;
        let ends = code.blocks.iter_mut().filter_map(|block| block.insts.last_mut());
        for Targets { jip, uip } in ends.filter_map(|inst| inst.targets.as_mut()) {
            for label in [jip, uip] {
                *label = placed[label.index()]
                    .ok_or_else(|| Error::Internal("a branch leads to no block".into()))?;
            }
        }
        Ok(code)
    }

    fn append(&mut self, instruction: Instruction, targets: Option<Targets>) {
        let inst = Inst::new(instruction, targets, self.location);
        self.last_block_unless(Inst::ends_block).insts.push(inst);
        self.instruction_count += 1;
    }

    fn empty_block(&mut self) -> &mut Block {
        self.last_block_unless(|_| true)
    }

    /// The last block, or a new one if that has a last instruction that `closes` it.
    fn last_block_unless(&mut self, closes: impl Fn(&Inst) -> bool) -> &mut Block {
        if self.code.blocks.last().is_none_or(|block| block.insts.last().is_some_and(closes)) {
            let block = self.code.new_block(Vec::new());
            self.code.blocks.push(block);
        }
        self.code.blocks.last_mut().expect("there is a block")
    }
}
