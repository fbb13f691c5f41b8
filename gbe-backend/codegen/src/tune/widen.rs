//! Makes a SIMD32 program of a SIMD16 one. Each half of the lanes gets its own registers and its
//! own copy of every instruction that touches them, while scalar work, branches and calls are
//! shared. Values pass between the halves only through registers that span both.

use crate::machine::{HALF, Inst, Kind, Program, REGISTER_BYTES, Ref, Storage, VReg};
use gen_isa::Opcode;

pub fn run(program: &mut Program) {
    let twins = make_twins(program);
    let halves = Halves { twins, storage: &program.storage };
    for block in &mut program.blocks {
        for inst in std::mem::take(block) {
            halves.widen(inst, block);
        }
    }
    program.halves = 2;
}

struct Halves<'a> {
    /// The upper half's register for each that depends on the lanes.
    twins: Vec<Option<VReg>>,
    storage: &'a [Storage],
}

impl Halves<'_> {
    fn widen(&self, mut inst: Inst, out: &mut Vec<Inst>) {
        if !inst.lanes.masked && inst.operands().all(|operand| self.twin(operand).is_none()) {
            return out.push(inst);
        }
        let upper = self.upper(&inst);
        match inst.kind {
            Kind::Branch | Kind::Ballot => {
                if let Some((both, upper)) = inst.guard.as_mut().zip(upper.guard) {
                    both.tests.extend(upper.tests);
                }
                out.push(inst);
            }
            Kind::Call(_) | Kind::Enter | Kind::Return => {
                let dsts = self.with_twins(&inst.dsts).collect();
                let srcs = self.with_twins(&inst.srcs).collect();
                out.push(Inst { dsts, srcs, ..inst });
            }
            Kind::AddInUpperHalf => out.push(Inst { kind: Kind::Alu(Opcode::Add), ..upper }),
            _ => out.extend([inst, upper]),
        }
    }

    fn twin(&self, operand: &Ref) -> Option<VReg> {
        self.twins[operand.vreg?.index()]
    }

    fn with_twins(&self, operands: &[Ref]) -> impl Iterator<Item = Ref> {
        operands.iter().flat_map(|own| [*own].into_iter().chain(self.twin(own).map(Ref::whole)))
    }

    fn spans_both(&self, operand: &Ref) -> bool {
        operand.vreg.is_some_and(|vreg| self.storage[vreg.index()].spans_halves)
    }

    /// The same instruction for the upper half, to follow the lower half's.
    fn upper(&self, lower: &Inst) -> Inst {
        let mut upper = lower.clone();
        upper.lanes.first += if lower.lanes.masked { HALF } else { 0 };
        for operand in upper.dsts.iter_mut().chain(&mut upper.srcs) {
            if self.spans_both(operand) {
                *operand = operand.map(|elements| elements.from_lane(HALF.into()));
            }
        }
        upper.dsts.iter_mut().for_each(|dst| dst.merges |= self.spans_both(dst));
        upper.vregs_mut().for_each(|vreg| *vreg = self.twins[vreg.index()].unwrap_or(*vreg));
        upper
    }
}

fn make_twins(program: &mut Program) -> Vec<Option<VReg>> {
    let mut varies: Vec<bool> = program.storage.iter().map(|storage| storage.per_lane).collect();
    // What no lane owns and yet varies is a temporary within one block, so one pass finds it.
    for inst in program.insts().filter(|inst| !inst.serves_both_halves()) {
        let differs = inst.lanes.masked || inst.kind == Kind::AddInUpperHalf;
        if differs || inst.reads().any(|vreg| varies[vreg.index()]) {
            inst.writes().for_each(|vreg| varies[vreg.index()] = !program[vreg].spans_halves);
        }
    }
    let twin = |(vreg, varies): (u32, bool)| {
        let storage = program[VReg(vreg)];
        let fixed = storage.fixed.map(|byte| byte + REGISTER_BYTES);
        varies.then(|| program.add_vreg(Storage { fixed, ..storage }))
    };
    (0..).zip(varies).map(twin).collect()
}
