//! Blocks of hardware instructions, in the order in which they lie in memory.
//!
//! A thread enters a block only at its start, and leaves it only at its end. One [`Code`] holds a
//! kernel, whose first block starts the thread, and then its subroutines.

use crate::ir::{BlockId, Location};
use gen_device::Family;
use gen_isa::{Instruction, Opcode, Options, REGISTER_COUNT};
use smallvec::SmallVec;

const INSTRUCTION_BYTES: u32 = 16;

/// How many instructions a branch other than `jmpi` can pass, if none is compacted.
pub fn branch_reach(family: &Family) -> usize {
    (family.flow.branch_reach_bytes / INSTRUCTION_BYTES - 1) as usize
}

/// Names a block, wherever passes move it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(super) u32);

impl Label {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a branch leads. One that has no UIP repeats its JIP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Targets {
    /// Where the thread goes when it does not go straight on.
    pub jip: Label,
    /// Where the lanes that leave wait for the others.
    pub uip: Label,
}

impl From<Label> for Targets {
    fn from(label: Label) -> Targets {
        Targets { jip: label, uip: label }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// A branch's distances stay 0 until it is encoded.
    pub instruction: Instruction,
    pub targets: Option<Targets>,
    pub location: Location,
    /// The first and the last register that an indirect source may lie in.
    pub gathers_from: [u8; 2],
}

impl Inst {
    pub fn new(instruction: Instruction, targets: Option<Targets>, location: Location) -> Inst {
        Inst { instruction, targets, location, gathers_from: [0, REGISTER_COUNT as u8 - 1] }
    }

    /// Another instruction, on the same source line.
    pub fn companion(&self, instruction: Instruction) -> Inst {
        Inst::new(instruction, None, self.location)
    }

    pub fn ends_thread(&self) -> bool {
        self.instruction.has(Options::END_OF_THREAD)
    }

    pub fn ends_block(&self) -> bool {
        self.instruction.opcode.is_branch() || self.ends_thread()
    }

    /// Whether the instruction that lies after it can be the next to run, or to be returned to.
    fn falls_through(&self) -> bool {
        let leaves = matches!(self.instruction.opcode, Opcode::Jmpi | Opcode::Ret);
        self.instruction.predicate.is_some() || !(leaves || self.ends_thread())
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Label,
    /// The block of machine code whose instructions start here, or resume under a new mask.
    pub origin: Option<BlockId>,
    pub insts: Vec<Inst>,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub blocks: Vec<Block>,
    /// Every label is below this.
    pub(super) label_count: u32,
    pub uses_local_memory: bool,
}

impl Code {
    /// A block with a label of its own, for the caller to place.
    pub fn new_block(&mut self, insts: Vec<Inst>) -> Block {
        self.label_count += 1;
        Block { label: Label(self.label_count - 1), origin: None, insts }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn instruction_count(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len()).sum()
    }

    /// For each label, the index of its block.
    pub fn places(&self) -> Vec<Option<usize>> {
        let mut places = vec![None; self.label_count as usize];
        for (index, block) in self.blocks.iter().enumerate() {
            places[block.label.index()] = Some(index);
        }
        places
    }

    /// For each block, the indices of those that a thread can run next. The index after the last
    /// block's is the end of the code.
    ///
    /// A `call` has an edge to its callee, and one to the next block that stands for the `ret`.
    pub fn successors(&self) -> Vec<SmallVec<[usize; 2]>> {
        let places = self.places();
        let of_block = |(index, block): (usize, &Block)| {
            let mut successors = SmallVec::<[usize; 2]>::new();
            let last = block.insts.last();
            if last.is_none_or(Inst::falls_through) {
                successors.push(index + 1);
            }
            if let Some(Inst { instruction, targets: Some(targets), .. }) = last {
                successors.extend(places[targets.jip.index()]);
                // The thread follows the lanes of a backward `goto` at once.
                if instruction.opcode == Opcode::Goto {
                    successors.extend(places[targets.uip.index()].filter(|&uip| uip <= index));
                }
            }
            successors.sort_unstable();
            successors.dedup();
            successors
        };
        self.blocks.iter().enumerate().map(of_block).collect()
    }
}
