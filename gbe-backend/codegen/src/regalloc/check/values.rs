//! The values to be followed: the registers of the program before allocation.

use super::fault::Holding;
use crate::machine::{Inst, Kind, Lanes, Program, Storage, VReg};
use crate::regalloc::calls::Window;
use gen_isa::Operand;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The lanes, the destination and the immediate of a load of a constant, and its register's size.
type Load = (Lanes, Operand, Operand, u32);

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Where it lies when the function starts.
    arrival: Option<u32>,
    /// For a register that only ever holds one constant, the first that holds the same. The
    /// allocator may load such a value again anywhere.
    constant: Option<VReg>,
    /// The half of the thread whose lanes it belongs to.
    half: Option<u8>,
}

pub struct Values<'p> {
    pub program: &'p Program,
    facts: Vec<Facts>,
    constants: FxHashMap<Load, VReg>,
}

impl<'p> Values<'p> {
    pub fn new(program: &'p Program, window: Option<&Window>) -> Values<'p> {
        let arriving = |storage: &Storage| Facts { arrival: storage.fixed, ..Facts::default() };
        let mut facts: Vec<Facts> = program.storage.iter().map(arriving).collect();
        let mut writes: Vec<u32> =
            facts.iter().map(|facts| facts.arrival.is_some().into()).collect();
        for inst in program.insts() {
            inst.writes().for_each(|vreg| writes[vreg.index()] += 1);
            if inst.lanes.masked && !inst.serves_both_halves() {
                for vreg in inst.operands().filter_map(|operand| operand.vreg) {
                    facts[vreg.index()].half = Some(inst.lanes.half());
                }
            }
            if let Some(window) = window.filter(|_| inst.kind == Kind::Enter) {
                let places = [window.link_byte()].into_iter().chain(window.argument_places());
                for (vreg, place) in inst.writes().zip(places) {
                    facts[vreg.index()].arrival = Some(place);
                }
            }
        }
        let mut constants = FxHashMap::default();
        for inst in program.insts() {
            if let Some((vreg, load)) = as_load(program, inst)
                && writes[vreg.index()] == 1
            {
                facts[vreg.index()].constant = Some(*constants.entry(load).or_insert(vreg));
            }
        }
        Values { program, facts, constants }
    }

    pub fn held_by(&self, vreg: VReg) -> VReg {
        self.facts[vreg.index()].constant.unwrap_or(vreg)
    }

    pub fn is_constant(&self, vreg: VReg) -> bool {
        self.facts[vreg.index()].constant.is_some()
    }

    /// The constant that an instruction of the `allocated` program makes again.
    pub fn made_by(&self, allocated: &Program, inst: &Inst) -> Option<VReg> {
        self.constants.get(&as_load(allocated, inst)?.1).copied()
    }

    pub fn arrives(&self, holding: Holding) -> bool {
        self.facts[holding.value.index()].arrival == Some(holding.place)
    }

    pub fn span(&self, holding: Holding) -> Range<u32> {
        holding.place..holding.place + self.program[holding.value].bytes
    }

    /// Whether the lanes of `half`, dividing `span` among them, each get their own part of it.
    pub fn lines_up(&self, holding: Holding, span: &Range<u32>, half: u8) -> bool {
        self.program[holding.value].per_lane
            && self.span(holding) == *span
            && self.facts[holding.value.index()].half.is_none_or(|own| own == half)
    }
}

fn as_load(program: &Program, inst: &Inst) -> Option<(VReg, Load)> {
    let vreg = inst.writes().next().filter(|_| inst.loads_constant())?;
    Some((vreg, (inst.lanes, inst.dsts[0].operand, inst.srcs[0].operand, program[vreg].bytes)))
}
