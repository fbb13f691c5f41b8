//! What allocation gives.

use super::calls::Window;
use crate::ir::Function;
use crate::layout::{Layout, Masks};
use crate::machine::{Kind, Program, VReg};
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

/// A function with its registers assigned.
pub struct Routine {
    pub function: Function,
    pub layout: Layout,
    pub allocation: Allocation,
    pub masks: Masks,
}

#[derive(Clone)]
pub struct Allocation {
    /// The program with its spills and fills.
    pub program: Program,
    /// Each virtual register's byte in the register file.
    pub places: Vec<u32>,
    /// With those of the subroutines that it calls.
    pub scratch_bytes: u32,
    /// A kernel has none.
    pub window: Option<Window>,
}

impl Allocation {
    /// The program, with each register fixed at its place.
    pub fn placed(&self) -> Program {
        let mut placed = self.program.clone();
        for (storage, &place) in placed.storage.iter_mut().zip(&self.places) {
            storage.fixed = Some(place);
        }
        placed
    }

    /// Of the register file.
    pub fn bytes_of(&self, vreg: VReg) -> Range<usize> {
        let start = self.places[vreg.index()] as usize;
        start..start + self.program[vreg].bytes as usize
    }

    /// The share of the executed instructions that spill or fill, by loop depth.
    pub fn spill_share(&self) -> f64 {
        let mut spills = 0;
        let mut all = 1;
        for (id, block) in self.program.numbered_blocks() {
            let weight = self.program.flow.weight(id);
            let count = block.iter().filter(|i| matches!(i.kind, Kind::Spill(_) | Kind::Fill(_)));
            spills += count.count() as u64 * weight;
            all += block.len() as u64 * weight;
        }
        spills as f64 / all as f64
    }
}

impl Display for Allocation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.placed().fmt(f)
    }
}
