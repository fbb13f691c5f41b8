//! Control flow with `if`, `else`, `while` and `break` (Ivy Bridge manual, volume 4 part 3).

use super::Emitter;
use crate::layout::structure::{Step, Structure, Who};
use crate::machine::{Inst, Lanes};
use gen_isa::{Instruction, Opcode};

impl Emitter<'_> {
    /// Gives the number of instructions of each step.
    pub(super) fn blocks_with_structure(&mut self, structure: &Structure) -> Vec<usize> {
        while self.labels.len() < structure.marks {
            self.labels.push(self.assembler.label());
        }
        let (mut branch, mut starts) = (None, Vec::new());
        for &step in &structure.steps {
            starts.push(self.assembler.instructions().len());
            let (opcode, who, jip, uip) = match step {
                Step::Block(block) => {
                    self.assembler.place(self.labels[block.index()]);
                    branch = self.body(block);
                    continue;
                }
                Step::Place(mark) => {
                    self.assembler.place(self.labels[mark]);
                    continue;
                }
                Step::EndIf { stop } => {
                    self.rejoin(Opcode::Endif, stop.map(|mark| self.labels[mark]));
                    continue;
                }
                Step::Jump { who, to } => (Opcode::Jmpi, who, to, to),
                Step::If { who, otherwise, end } => (Opcode::If, who, otherwise, end),
                Step::Else { end } => (Opcode::Else, Who::All, end, end),
                Step::Break { who, stop, end } => (Opcode::Break, who, stop, end),
                Step::While { who, start, .. } => (Opcode::While, who, start, start),
            };
            let instruction = self.branch_for(opcode, who, branch);
            if let Step::While { end, .. } = step {
                self.assembler.place(self.labels[end]);
            }
            self.jump(instruction, self.labels[jip], self.labels[uip]);
        }
        starts.push(self.assembler.instructions().len());
        starts.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    fn branch_for(&mut self, opcode: Opcode, who: Who, branch: Option<&Inst>) -> Instruction {
        let lanes = if opcode == Opcode::Jmpi { Lanes::SCALAR } else { self.all_lanes() };
        let instruction = Instruction::branch(opcode, lanes.count);
        match who {
            Who::All => instruction,
            Who::Nobody => instruction.predicated(self.clear_flag()),
            Who::Edge(index) => {
                let chosen =
                    self.set_branch_flag(branch.expect("the block has two edges"), !lanes.masked);
                chosen.inverted_if(index == 1).on(instruction)
            }
        }
    }
}
