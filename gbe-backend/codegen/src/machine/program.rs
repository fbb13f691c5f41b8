//! A function's machine code.

use super::flow::Flow;
use super::inst::{Inst, Kind, Lanes, Ref};
use super::storage::{Storage, VReg};
use crate::analysis::liveness::{Accesses, Liveness};
use crate::ir::BlockId;
use gen_isa::{Opcode, Operand, Place};
use std::rc::Rc;

#[derive(Clone)]
pub struct Program {
    pub name: String,
    pub is_subroutine: bool,
    /// The lanes of one instruction, and how many such sets a thread has.
    pub simd: u32,
    pub halves: u32,
    pub blocks: Vec<Vec<Inst>>,
    pub storage: Vec<Storage>,
    /// No pass over machine code changes it.
    pub flow: Rc<Flow>,
}

impl Program {
    pub fn add_vreg(&mut self, storage: Storage) -> VReg {
        self.storage.push(storage);
        VReg(self.storage.len() as u32 - 1)
    }

    /// A register of the same kind that is free to go anywhere.
    pub fn add_twin(&mut self, vreg: VReg) -> VReg {
        self.add_vreg(Storage { fixed: None, ..self[vreg] })
    }

    pub fn vregs(&self) -> impl Iterator<Item = VReg> + use<> {
        (0..self.storage.len() as u32).map(VReg)
    }

    pub fn numbered_blocks(&self) -> impl Iterator<Item = (BlockId, &Vec<Inst>)> {
        (0..).map(BlockId).zip(&self.blocks)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flatten()
    }

    /// The per-lane registers of which `inst` reads other lanes than those that it writes.
    pub fn read_across_lanes<'a>(&'a self, inst: &'a Inst) -> impl Iterator<Item = VReg> + 'a {
        let crosses =
            |source: &&Ref| inst.kind == Kind::Gather || source.operand.lane_offset(1) == 0;
        let sources = inst.srcs.iter().filter(crosses).filter_map(|source| source.vreg);
        sources.filter(|&vreg| inst.kind == Kind::Gather || self[vreg].per_lane)
    }

    /// One entry for each call.
    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.insts().filter_map(|inst| match inst.kind {
            Kind::Call(callee) => Some(callee.into()),
            _ => None,
        })
    }

    /// The destination and source of a move that copies all of one register to another like it.
    pub fn as_copy(&self, inst: &Inst) -> Option<(VReg, VReg)> {
        if inst.kind != Kind::Alu(Opcode::Mov) {
            return None;
        }
        let dst = inst.dsts[0];
        let src = inst.srcs[0];
        let (to, from) = dst.vreg.zip(src.vreg)?;
        let bytes = dst.operand.ty.bytes() as u32 * u32::from(inst.lanes.count);
        let is_plain = src.operand.ty == dst.operand.ty
            && src.operand.place == Place::Grf(0)
            && (inst.lanes.count == 1 || src.operand.lane_offset(1) > 0)
            && !(src.operand.negate || src.operand.abs);
        let is_alike = [to, from].iter().all(|&vreg| self[vreg].per_lane == inst.lanes.masked);
        (is_plain && is_alike && self[to].bytes == bytes && self[from].bytes == bytes)
            .then_some((to, from))
    }

    /// The lanes and the type in which a move copies all that `vreg` holds for the running lanes.
    pub fn shape(&self, vreg: VReg) -> (Lanes, gen_isa::Type) {
        let Storage { bytes, per_lane, .. } = self[vreg];
        let lanes =
            if per_lane { Lanes::masked(self.simd) } else { Lanes::unmasked(bytes.div_ceil(4)) };
        (lanes, gen_isa::Type::unsigned((bytes / u32::from(lanes.count)) as usize))
    }

    /// Copies all of `from`, for inactive lanes too, to the start of `to` or the other way round.
    pub fn raw_copy(&self, to: VReg, from: VReg) -> Inst {
        let bytes = self[to].bytes.min(self[from].bytes);
        let ty = gen_isa::Type::unsigned(bytes.min(4) as usize);
        let [to, from] = [to, from].map(|vreg| Ref::new(vreg, Operand::at(0, ty)));
        Inst::mov(Lanes::unmasked(bytes.div_ceil(4)), to, from).added()
    }

    pub fn liveness(&self) -> Liveness {
        let mut accesses = Accesses::new(self.storage.len());
        for (id, block) in self.numbered_blocks() {
            for inst in block {
                inst.reads().for_each(|vreg| accesses.read(id, vreg.0));
                inst.writes().for_each(|vreg| accesses.write(id, vreg.0));
            }
        }
        accesses.solve(self.blocks.len(), |block| self.flow.predecessors(block))
    }

    /// Deletes the arithmetic that selection folded into all its users.
    pub fn remove_unused(&mut self) {
        let mut reads = vec![0u32; self.storage.len()];
        self.insts().flat_map(foreign_reads).for_each(|vreg| reads[vreg.index()] += 1);
        for block in self.blocks.iter_mut().rev() {
            block.reverse();
            block.retain(|inst| {
                let only_computes = inst.is_arithmetic() || inst.kind == Kind::AddInUpperHalf;
                let is_used = !only_computes || inst.writes().any(|v| reads[v.index()] > 0);
                if !is_used {
                    foreign_reads(inst).for_each(|vreg| reads[vreg.index()] -= 1);
                }
                is_used
            });
            block.reverse();
        }
    }
}

fn foreign_reads(inst: &Inst) -> impl Iterator<Item = VReg> + '_ {
    inst.reads().filter(|&read| inst.writes().all(|written| written != read))
}

impl std::ops::Index<VReg> for Program {
    type Output = Storage;

    fn index(&self, vreg: VReg) -> &Storage {
        &self.storage[vreg.index()]
    }
}
