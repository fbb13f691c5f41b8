//! Which variables a lane still needs at each block boundary.

use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Function};

/// Sorted variable numbers for each block.
pub struct Liveness {
    live_in: Vec<Vec<u32>>,
    live_out: Vec<Vec<u32>>,
}

/// Collects reads and writes, a block at a time and in program order within it.
pub struct Accesses {
    last_written_in: Vec<Option<BlockId>>,
    exposed_reads: Vec<(u32, BlockId)>,
    writes: Vec<(u32, BlockId)>,
}

impl Accesses {
    pub fn new(variable_count: usize) -> Accesses {
        Accesses {
            last_written_in: vec![None; variable_count],
            exposed_reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    pub fn read(&mut self, block: BlockId, variable: u32) {
        if self.last_written_in[variable as usize] != Some(block) {
            self.exposed_reads.push((variable, block));
        }
    }

    pub fn write(&mut self, block: BlockId, variable: u32) {
        if self.last_written_in[variable as usize].replace(block) != Some(block) {
            self.writes.push((variable, block));
        }
    }

    /// Walks back from each read, so the cost follows the size of the answer.
    pub fn solve<'g>(
        mut self,
        block_count: usize,
        predecessors: impl Fn(BlockId) -> &'g [BlockId],
    ) -> Liveness {
        self.exposed_reads.sort_unstable();
        self.writes.sort_unstable();
        let mut live_in = vec![Vec::new(); block_count];
        let mut live_out = live_in.clone();
        let mut written = vec![None; block_count];
        let mut writes = self.writes.into_iter().peekable();
        let mut pending = Vec::new();
        for (variable, block) in self.exposed_reads {
            while let Some((other, home)) = writes.next_if(|write| write.0 <= variable) {
                written[home.index()] = Some(other);
            }
            let newly_in = |list: &mut Vec<u32>| {
                let new = list.last() != Some(&variable);
                list.extend(new.then_some(variable));
                new
            };
            pending.push(block);
            while let Some(block) = pending.pop() {
                if newly_in(&mut live_in[block.index()]) {
                    pending.extend(predecessors(block).iter().filter(|before| {
                        newly_in(&mut live_out[before.index()])
                            && written[before.index()] != Some(variable)
                    }));
                }
            }
        }
        Liveness { live_in, live_out }
    }
}

impl Liveness {
    /// A block's own parameters are not live into it.
    pub fn of_values(function: &Function, cfg: &Cfg) -> Liveness {
        let mut accesses = Accesses::new(function.value_count());
        for &id in &cfg.order {
            function[id].definitions().for_each(|value| accesses.write(id, value.0));
            function[id].uses().for_each(|value| accesses.read(id, value.0));
        }
        accesses.solve(function.blocks.len(), |block| cfg.predecessors(block))
    }

    pub fn live_in(&self, block: BlockId) -> &[u32] {
        &self.live_in[block.index()]
    }

    pub fn live_out(&self, block: BlockId) -> &[u32] {
        &self.live_out[block.index()]
    }
}
