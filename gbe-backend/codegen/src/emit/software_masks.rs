//! Control flow from a register that holds each lane's next block.
//!
//! The thread passes through every block in order, and runs each under an `if` for the lanes whose
//! number it is. After a block with a backward edge, it goes back if any lane does.
//!
//! A lane that reaches a barrier takes its next block's number with a high bit set, which matches
//! no block. When the thread gets to the last block, every lane has therefore arrived or finished.
//! It signals the barrier once, clears the bits, and goes back.

use super::{Emitter, final_branch, jmpi};
use crate::error::Error;
use crate::ir::{BlockId, Function};
use crate::machine::reserved::block_register;
use crate::machine::{HALF, Inst, Ref};
use crate::native::{Label, Targets, branch_reach};
use gen_isa::{
    Arf, Condition, Flag, Instruction, Opcode, Operand, Place, Predicate, Reduction, Type,
};

const AT_BARRIER: u16 = 0x8000;
/// More than a few instructions and the setting of the next block can become.
const SPARE_INSTRUCTIONS: usize = 512;

pub fn check_block_count(function: &Function) -> Result<(), Error> {
    let count = function.blocks.len() as u32;
    let limit = AT_BARRIER.into();
    if count > limit { Err(Error::limit("software-masked blocks", count, limit)) } else { Ok(()) }
}

impl Emitter<'_> {
    pub(super) fn blocks_with_software_masks(&mut self) -> Result<(), Error> {
        let exit = BlockId(self.function.blocks.len() as u32 - 1);
        let any = Predicate::from(Reduction::any(self.all_lanes().count));
        let branch = self.body(BlockId::ENTRY)?;
        self.choose_successors(BlockId::ENTRY, branch);
        for block in (1..exit.0).map(BlockId) {
            self.place(block);
            self.masked_block(block)?;
            if let Some(header) = self.function[block].successors().find(|&next| next <= block) {
                let flag = self.test_next_blocks(Condition::LessOrEqual, block.0 as u16);
                self.jump_back(Some((flag, any)), header);
            }
        }
        if let Some(&first) = self.layout.frontiers.resumptions().first() {
            let flag = self.test_next_blocks(Condition::GreaterOrEqual, AT_BARRIER);
            self.out.jump(self.thread_jump().with_predicate(flag, !any), self.label(exit));
            self.barrier()?;
            self.on_next_blocks(|lanes, next| {
                Instruction::new(Opcode::And, lanes, next, &[next, Operand::uw(!AT_BARRIER)])
            });
            self.jump_back(None, first);
        }
        self.place(exit);
        if self.family.flow.has_fused_eus {
            self.rejoin(Opcode::Join, None);
        }
        self.body(exit)?;
        Ok(())
    }

    /// A block that one `if` cannot span gets several in a row, as in Beignet.
    fn masked_block(&mut self, block: BlockId) -> Result<(), Error> {
        let longest = branch_reach(self.family) - SPARE_INSTRUCTIONS;
        let insts = &self.allocation.program.blocks[block.index()];
        let mut end = self.open_block(block);
        let mut start = self.out.instruction_count();
        let mut needs_accumulator = false;
        for inst in insts {
            if self.out.instruction_count() - start > longest && !needs_accumulator {
                // A subroutine may have changed the number.
                let number = Operand::uw(block.0 as u16);
                self.on_next_blocks(|lanes, next| Instruction::mov(lanes, next, number));
                self.close_block(end);
                end = self.open_block(block);
                start = self.out.instruction_count();
            }
            self.instruction(inst)?;
            needs_accumulator = names_accumulator(&inst.dsts)
                || needs_accumulator && !names_accumulator(&inst.srcs);
        }
        self.choose_successors(block, final_branch(insts));
        self.close_block(end);
        Ok(())
    }

    /// Leaves running the lanes whose next block this is, and gives the label of the `endif`.
    fn open_block(&mut self, block: BlockId) -> Label {
        let lanes = self.all_lanes();
        let flag = self.spare_flag(lanes);
        let end = self.out.label();
        self.compare_next_block(Condition::Equal, block.0 as u16, flag);
        self.out.jump(Instruction::branch(Opcode::If, lanes.count).predicated(flag), end);
        self.begin(block);
        end
    }

    fn close_block(&mut self, end: Label) {
        self.out.place(end);
        self.rejoin(Opcode::Endif, None);
    }

    fn choose_successors(&mut self, block: BlockId, branch: Option<&Inst>) {
        let lanes = self.all_lanes();
        let predicate = branch.map(|branch| self.set_branch_flag(branch, lanes));
        for (index, edge) in self.function[block].terminator.edges().iter().enumerate().rev() {
            let resumes = self.layout.frontiers.resumptions().binary_search(&edge.target).is_ok();
            let number = edge.target.0 as u16 | if resumes { AT_BARRIER } else { 0 };
            self.on_next_blocks(|lanes, next| {
                let set = Instruction::mov(lanes, next, Operand::uw(number));
                predicate.filter(|_| index == 0).map_or(set, |predicate| predicate.on(set))
            });
        }
    }

    fn compare_next_block(&mut self, condition: Condition, number: u16, flag: Flag) {
        self.on_next_blocks(|lanes, next| {
            Instruction::compare(lanes, condition, flag, next, Operand::uw(number))
        });
    }

    /// Emits for each half of the thread what `make` gives for its lanes and their next blocks.
    fn on_next_blocks(&mut self, make: impl Fn(u8, Operand) -> Instruction) {
        let program = &self.allocation.program;
        for half in 0..program.halves {
            let next = Operand::grf(block_register(half), 0, Type::Uw);
            self.out.push(make(program.simd as u8, next).at_lane(half as u8 * HALF));
        }
    }

    /// Compares each lane's next block with `number`.
    fn test_next_blocks(&mut self, condition: Condition, number: u16) -> Flag {
        // `any` also reads the bits of lanes that were never dispatched (Beignet, commit 000d0870).
        let flag = self.clear_flag();
        self.compare_next_block(condition, number, flag);
        flag
    }

    /// Takes every lane along. On fused EUs, a `join` must be where the thread goes on.
    fn thread_jump(&self) -> Instruction {
        match self.family.flow.has_fused_eus {
            true => Instruction::branch(Opcode::Goto, self.all_lanes().count),
            false => jmpi(),
        }
    }

    fn jump_back(&mut self, when: Option<(Flag, Predicate)>, target: BlockId) {
        let jump = self.thread_jump();
        let jump = when.map_or(jump, |(flag, predicate)| jump.with_predicate(flag, predicate));
        if !self.family.flow.has_fused_eus {
            return self.out.jump(jump, self.label(target));
        }
        let next = self.out.label();
        self.out.jump(jump, Targets { jip: next, uip: self.label(target) });
        self.out.place(next);
        // Without a condition it ends the last block but one, and the exit has its own.
        if when.is_some() {
            self.rejoin(Opcode::Join, None);
        }
    }
}

fn names_accumulator(operands: &[Ref]) -> bool {
    operands.iter().any(|named| matches!(named.operand.place, Place::Arf(Arf::Acc0, _)))
}
