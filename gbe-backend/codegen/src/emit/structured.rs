//! Control flow with `if`, `else`, `while` and `break` (Ivy Bridge manual, volume 4 part 3).

use super::Emitter;
use crate::error::Error;
use crate::layout::structure::{Step, Structure, Who};
use crate::machine::{Inst, Lanes};
use crate::native::{Code, Targets, branch_reach, errata};
use gen_device::Family;
use gen_isa::{Instruction, Opcode};

/// The steps of a routine, with the number of instructions that each became.
pub struct EmittedSteps<'s> {
    structure: &'s Structure,
    sizes: Vec<usize>,
}

impl EmittedSteps<'_> {
    /// Whether every structured branch reaches its target, once the errata have lengthened `code`.
    pub fn are_within_reach(&self, code: &Code, family: &Family) -> bool {
        let splits_jumps = errata::splits_jumps(code, family);
        let sizes = self.structure.steps.iter().zip(&self.sizes).map(|(step, size)| {
            let is_conditional_jump = matches!(step, Step::Jump { who, .. } if *who != Who::All);
            size + usize::from(splits_jumps && is_conditional_jump)
        });
        self.structure.longest_reach(sizes) <= branch_reach(family)
    }
}

impl Emitter<'_> {
    pub(super) fn blocks_with_structure<'s>(
        &mut self,
        structure: &'s Structure,
    ) -> Result<EmittedSteps<'s>, Error> {
        while self.labels.len() < structure.marks {
            self.labels.push(self.out.label());
        }
        let mut branch = None;
        let mut starts = Vec::new();
        for &step in &structure.steps {
            starts.push(self.out.instruction_count());
            let (opcode, who, jip, uip) = match step {
                Step::Block(block) => {
                    self.place(block);
                    branch = self.body(block)?;
                    continue;
                }
                Step::Place(mark) => {
                    self.out.place(self.labels[mark]);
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
                self.out.place(self.labels[end]);
            }
            self.out.jump(instruction, Targets { jip: self.labels[jip], uip: self.labels[uip] });
        }
        starts.push(self.out.instruction_count());
        let sizes = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
        Ok(EmittedSteps { structure, sizes })
    }

    fn branch_for(&mut self, opcode: Opcode, who: Who, branch: Option<&Inst>) -> Instruction {
        let lanes = if opcode == Opcode::Jmpi { Lanes::SCALAR } else { self.all_lanes() };
        let instruction = Instruction::branch(opcode, lanes.count);
        match who {
            Who::All => instruction,
            Who::Nobody => instruction.predicated(self.clear_flag()),
            Who::Edge(index) => {
                let branch = branch.expect("the block has two edges");
                let on_first_edge = self.set_branch_flag(branch, lanes);
                let chosen = if index == 0 { on_first_edge } else { !on_first_edge };
                chosen.on(instruction)
            }
        }
    }
}
