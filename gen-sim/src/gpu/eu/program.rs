//! The blocks that threads have reached. Each is decoded once, and kept while its code is the same.

use rustc_hash::FxHashMap;

use super::block::Block;
use super::reader::Reader;
use crate::gpu::walker::Walker;

/// With more blocks than this, a program is forgotten before the next walker.
const BLOCK_LIMIT: usize = 100_000;

#[derive(Default)]
pub struct Program {
    pub blocks: Vec<Block>,
    by_offset: FxHashMap<u32, usize>,
    generation: u64,
}

impl Program {
    /// Code may have changed since the last walker.
    pub fn begin_walker(&mut self) {
        self.generation += 1;
        if self.blocks.len() > BLOCK_LIMIT {
            self.blocks.clear();
            self.by_offset.clear();
        }
    }

    /// The block at `offset`, which the block `from` leads to.
    #[inline(always)]
    pub fn successor(&mut self, walker: &Walker, from: usize, offset: u32) -> usize {
        let successors = self.blocks[from].successors;
        match successors.into_iter().find(|&(known, _)| known == offset) {
            Some((_, index)) if self.blocks[index].generation == self.generation => index,
            _ => {
                let index = self.block_at(walker, offset);
                self.blocks[from].successors = [(offset, index), successors[0]];
                index
            }
        }
    }

    pub fn block_at(&mut self, walker: &Walker, offset: u32) -> usize {
        let index = *self.by_offset.entry(offset).or_insert(self.blocks.len());
        let reader = Reader { walker };
        match self.blocks.get_mut(index) {
            None => self.blocks.push(reader.block(offset, index)),
            Some(block) if block.generation == self.generation || reader.still_holds(block) => {}
            Some(block) => *block = reader.block(offset, index),
        }
        let block = &mut self.blocks[index];
        if std::mem::replace(&mut block.generation, self.generation) != self.generation {
            block.runs = 0;
        }
        index
    }

    /// The offset of each instruction that the last walker ran, and how often.
    pub fn executed(&self) -> impl Iterator<Item = (usize, u64)> {
        let run = self.blocks.iter().filter(|block| block.generation == self.generation);
        run.flat_map(|block| block.instructions.iter().map(|decoded| (decoded.offset, block.runs)))
    }
}
