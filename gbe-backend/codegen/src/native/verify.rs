//! Checks the blocks and labels of native code. The hardware's rules hold only after the last
//! pass, so encoding checks those.

use super::code::{Code, Inst, Targets};

impl Code {
    /// Says what is wrong with the first faulty block.
    pub fn verify(&self) -> Result<(), String> {
        let places = self.places();
        for (index, block) in self.blocks.iter().enumerate() {
            if places[block.label.index()] != Some(index) {
                return Err(format!("{} names two blocks", block.label));
            }
            for (position, inst) in block.insts.iter().enumerate() {
                if let Some(fault) = fault(inst, &block.insts[position + 1..], &places) {
                    return Err(format!("{}: `{inst}` {fault}", block.label));
                }
            }
        }
        match self.runs_past_the_end() {
            true => Err("a thread can run past the end of the code".into()),
            false => Ok(()),
        }
    }

    fn runs_past_the_end(&self) -> bool {
        let successors = self.successors();
        let mut is_reached = vec![false; self.blocks.len()];
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            let Some(is_reached) = is_reached.get_mut(index) else { return true };
            if !std::mem::replace(is_reached, true) {
                pending.extend(&successors[index]);
            }
        }
        false
    }
}

fn fault(inst: &Inst, rest_of_block: &[Inst], places: &[Option<usize>]) -> Option<&'static str> {
    let is_placed = |Targets { jip, uip }| places[jip.index()].and(places[uip.index()]).is_some();
    if inst.ends_block() && !rest_of_block.is_empty() {
        Some("does not end its block")
    } else if inst.targets.is_some() != inst.instruction.opcode.has_jip() {
        Some("must have labels if it jumps, and only then")
    } else if !inst.targets.is_none_or(is_placed) {
        Some("leads to no block")
    } else {
        None
    }
}
