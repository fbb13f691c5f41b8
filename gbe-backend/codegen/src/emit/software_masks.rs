//! Control flow from a register that holds each lane's next block.
//!
//! The thread passes through every block in order, and runs each under an `if` for the lanes whose
//! number it is. After a block with a backward edge, it goes back if any lane does.
//!
//! A lane that reaches a barrier takes its next block's number with a high bit set, which matches
//! no block. When the thread gets to the last block, every lane has therefore arrived or finished.
//! It signals the barrier once, clears the bits, and goes back.

use super::{Emitter, branch_reach};
use crate::error::Error;
use crate::ir::{BlockId, Function};
use crate::machine::reserved::BLOCK_REGISTER;
use crate::machine::{Inst, Ref};
use gen_isa::{Arf, Condition, Flag, Instruction, Label, Opcode, Operand, Place, Reduction, Type};

const NEXT_BLOCK: Operand = Operand::grf(BLOCK_REGISTER, 0, Type::Uw);
const AT_BARRIER: u16 = 0x8000;
/// More than a few instructions and the setting of the next block can become.
const SPARE_INSTRUCTIONS: usize = 512;

pub fn check_block_count(function: &Function) -> Result<(), Error> {
    let (count, limit) = (function.blocks.len() as u32, AT_BARRIER.into());
    if count > limit { Err(Error::limit("software-masked blocks", count, limit)) } else { Ok(()) }
}

impl Emitter<'_> {
    pub(super) fn blocks_with_software_masks(&mut self) {
        let exit = BlockId(self.function.blocks.len() as u32 - 1);
        let lanes = self.all_lanes().count;
        let branch = self.body(BlockId::ENTRY);
        self.choose_successors(BlockId::ENTRY, branch);
        for block in (1..exit.0).map(BlockId) {
            self.assembler.place(self.labels[block.index()]);
            self.masked_block(block);
            if let Some(header) = self.function[block].successors().find(|&next| next <= block) {
                self.jump_on_any(Condition::LessOrEqual, block.0 as u16, false, header);
            }
        }
        if let Some(&first) = self.layout.frontiers.resumptions().first() {
            self.jump_on_any(Condition::GreaterOrEqual, AT_BARRIER, true, exit);
            self.barrier();
            let released = [NEXT_BLOCK, Operand::uw(!AT_BARRIER)];
            self.push(Instruction::new(Opcode::And, lanes, NEXT_BLOCK, &released));
            self.jump_to(Instruction::branch(Opcode::Jmpi, 1), first);
        }
        self.assembler.place(self.labels[exit.index()]);
        self.body(exit);
    }

    /// A block that one `if` cannot span gets several in a row, as in Beignet.
    fn masked_block(&mut self, block: BlockId) {
        let longest = branch_reach(self.family) - SPARE_INSTRUCTIONS;
        let (mut end, mut start) = (self.open_block(block), self.assembler.instructions().len());
        let (mut branch, mut needs_accumulator) = (None, false);
        for inst in &self.allocation.program.blocks[block.index()] {
            if self.assembler.instructions().len() - start > longest && !needs_accumulator {
                // A subroutine may have changed the number.
                let number = Operand::uw(block.0 as u16);
                self.push(Instruction::mov(self.all_lanes().count, NEXT_BLOCK, number));
                self.close_block(end);
                (end, start) = (self.open_block(block), self.assembler.instructions().len());
            }
            branch = self.instructions(std::slice::from_ref(inst));
            needs_accumulator = names_accumulator(&inst.dsts)
                || needs_accumulator && !names_accumulator(&inst.srcs);
        }
        self.choose_successors(block, branch);
        self.close_block(end);
    }

    fn open_block(&mut self, block: BlockId) -> Label {
        let (flag, end) = (self.spare_flag(self.all_lanes()), self.assembler.label());
        self.compare_next_block(Condition::Equal, block.0 as u16, flag);
        self.jump(
            Instruction::branch(Opcode::If, self.all_lanes().count).predicated(flag),
            end,
            end,
        );
        self.flags.forget_contents();
        end
    }

    fn close_block(&mut self, end: Label) {
        self.assembler.place(end);
        self.rejoin(Opcode::Endif, None);
    }

    fn choose_successors(&mut self, block: BlockId, branch: Option<&Inst>) {
        let lanes = self.all_lanes();
        let predicate = branch.map(|branch| self.set_branch_flag(branch, false));
        for (index, edge) in self.function[block].terminator.edges().iter().enumerate().rev() {
            let resumes = self.layout.frontiers.resumptions().binary_search(&edge.target).is_ok();
            let number = edge.target.0 as u16 | if resumes { AT_BARRIER } else { 0 };
            let set = Instruction::mov(lanes.count, NEXT_BLOCK, Operand::uw(number));
            self.push(predicate.filter(|_| index == 0).map_or(set, |predicate| predicate.on(set)));
        }
    }

    fn compare_next_block(&mut self, condition: Condition, number: u16, flag: Flag) {
        let lanes = self.all_lanes().count;
        let compare = Instruction::compare(lanes, condition, flag, NEXT_BLOCK, Operand::uw(number));
        self.push(self.discarding(compare));
    }

    /// Jumps if any lane's next block meets the condition or, if `inverted`, none's does.
    fn jump_on_any(&mut self, condition: Condition, number: u16, inverted: bool, target: BlockId) {
        // `any` also reads the bits of lanes that were never dispatched (Beignet, commit 000d0870).
        let flag = self.clear_flag();
        self.compare_next_block(condition, number, flag);
        let any = Reduction::any(self.all_lanes().count);
        let jump = Instruction::branch(Opcode::Jmpi, 1).with_predicate(flag, any, inverted);
        self.jump_to(jump, target);
    }
}

fn names_accumulator(operands: &[Ref]) -> bool {
    operands.iter().any(|named| matches!(named.operand.place, Place::Arf(Arf::Acc0, _)))
}
