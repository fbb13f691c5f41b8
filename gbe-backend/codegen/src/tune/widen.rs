//! Makes a SIMD32 program of a SIMD16 one. Each half of the lanes gets its own registers and its
//! own copy of every instruction that touches them, while scalar work and branches are shared.

use crate::machine::{HALF, Inst, Kind, Lanes, Program, REGISTER_BYTES, Storage, VReg};
use gen_isa::{Opcode, Operand};

pub fn run(program: &mut Program) {
    let twins = make_twins(program);
    for block in &mut program.blocks {
        for inst in std::mem::take(block) {
            let is_shared = !inst.lanes.masked && inst.writes().all(|v| twins[v.index()].is_none());
            if is_shared {
                block.push(inst);
                continue;
            }
            let mut upper = inst.clone();
            upper.vregs_mut().for_each(|vreg| *vreg = twins[vreg.index()].unwrap_or(*vreg));
            upper.lanes.first += if inst.lanes.masked { HALF } else { 0 };
            if let (Kind::Branch, Some(both), Some(own)) =
                (inst.kind, &mut upper.guard, &inst.guard)
            {
                both.tests.splice(..0, own.tests.iter().copied());
                upper.lanes = inst.lanes;
            } else if inst.kind == Kind::AddFirstLane {
                upper.kind = Kind::Alu(Opcode::Add);
                upper.srcs.push(Operand::uw(HALF.into()).into());
            } else {
                block.push(inst);
            }
            block.push(upper);
        }
    }
    program.halves = 2;
}

/// The upper half's register for each that depends on the lanes.
fn make_twins(program: &mut Program) -> Vec<Option<VReg>> {
    let mut varies: Vec<bool> = program.storage.iter().map(|storage| storage.per_lane).collect();
    // What no lane owns and yet varies is a temporary within one block, so one pass finds it.
    for inst @ Inst { lanes: Lanes { masked, .. }, .. } in program.insts() {
        if *masked || inst.reads().any(|vreg| varies[vreg.index()]) {
            inst.writes().for_each(|vreg| varies[vreg.index()] = true);
        }
    }
    let twin = |(vreg, varies): (u32, bool)| {
        let storage = program[VReg(vreg)];
        let fixed = storage.fixed.map(|byte| byte + REGISTER_BYTES);
        varies.then(|| program.add_vreg(Storage { fixed, ..storage }))
    };
    (0..).zip(varies).map(twin).collect()
}
