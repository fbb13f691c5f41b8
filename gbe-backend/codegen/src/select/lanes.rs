//! Selects shuffles and reductions.

use super::Selector;
use super::arithmetic::{maximum, minimum};
use super::operand::Spread::{Uniform, Varying};
use super::operand::{Slot, gen_type};
use crate::ir::Sign::Unsigned;
use crate::ir::{self, Alu, Convert, Op, Operand, Type};
use crate::machine::{Inst, Kind, Lanes, Storage};
use gen_isa::{Opcode, Operand as GenOperand, Type as GenType};

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, inst: &ir::Inst) {
        let to = self.slot(inst.results[0]);
        let ty = self.function.type_of(inst.results[0]);
        let from = self.locate(inst.args[0]);
        let last_lane = self.program.simd - 1;
        let is_first = from.is_uniform() || self.is_lane_zero(inst.args[1]);
        if let Some(lane) = inst.args[1].bits().or(is_first.then_some(0)) {
            let one = self.locate_lane(inst.args[0], lane);
            return self.copy_slot(to, one, ty);
        }
        // Idle lanes get an offset too, since from Gen11 on theirs must be valid.
        let word = GenType::Uw;
        let count = self.lanes(to.spread).count.into();
        let [lane, offset] =
            [(); 2].map(|()| Slot { spread: to.spread, ..self.elements(count, Type::I16) });
        let steps = [
            (Opcode::And, lane, self.register(inst.args[1], word), last_lane),
            (Opcode::Shl, offset, lane.read(word), from.step.ilog2()),
        ];
        for (opcode, dst, source, constant) in steps {
            let sources = [source, GenOperand::uw(constant as u16).into()];
            self.push(Inst::new(
                Kind::Alu(opcode),
                Lanes::unmasked(count),
                &[dst.write(word)],
                &sources,
            ));
        }
        let raw = gen_type(ty.as_integer(), Unsigned);
        self.compute(Kind::Gather, to, to.write(raw), &[from.read(raw), offset.read(word)]);
    }

    /// Whether `lane` is the least number of the running lanes, where all of them run.
    fn is_lane_zero(&self, lane: Operand) -> bool {
        let made_by =
            |x: Operand, op| self.definitions[x.as_value()?.index()].filter(|i| i.op == op);
        let frontiers = &self.layout.frontiers;
        let all_run = !self.function.is_subroutine
            && frontiers.waiting(self.block).is_empty()
            && frontiers.resumptions().is_empty();
        let least = self.nearby(lane).filter(|inst| all_run && inst.op == Op::Reduce(Alu::MinU));
        let widened = least.and_then(|inst| made_by(inst.args[0], Convert::ZeroExtend.into()));
        widened.and_then(|inst| made_by(inst.args[0], Op::LaneId)).is_some()
    }

    /// One lane's bytes of `operand`, for all lanes to read.
    pub(super) fn locate_lane(&mut self, operand: Operand, lane: u64) -> Slot {
        let all = self.locate(operand);
        let offset = if all.is_uniform() { 0 } else { lane as u32 % self.program.simd * all.step };
        Slot { spread: Uniform, ..all.offset_by(offset) }
    }

    /// Fills idle lanes with the identity, then combines halves until one element is left.
    pub(super) fn reduce(&mut self, inst: &ir::Inst, op: Alu) {
        let ty = self.function.type_of(inst.results[0]);
        let typed = gen_type(ty, op.sign());
        let (kind, identity) = reduction(op, ty);
        let mut count = self.program.simd;
        let mut partial = self.elements(count, ty);
        let raw = gen_type(ty.as_integer(), Unsigned);
        let identity =
            self.register_or_immediate(Operand::constant(ty.as_integer(), identity), raw);
        self.push(Inst::mov(Lanes::unmasked(count), partial.write(raw), identity));
        let value = self.register(inst.args[0], raw);
        self.push(Inst::mov(Lanes::masked(count), partial.write(raw).merging(), value));
        while count > 1 {
            count /= 2;
            let halves =
                [partial, partial.offset_by(count * ty.bytes())].map(|half| half.read(typed));
            partial = self.elements(count, ty);
            self.push(Inst::new(kind, Lanes::unmasked(count), &[partial.write(typed)], &halves));
        }
        let to = self.slot(inst.results[0]);
        self.copy_slot(to, Slot { spread: Uniform, ..partial }, ty);
    }

    pub(super) fn elements(&mut self, count: u32, ty: Type) -> Slot {
        Slot::new(self.program.add_vreg(Storage::shared(count * ty.bytes())), ty.bytes(), Varying)
    }
}

/// The instruction that combines two elements, and the bits of the element that changes nothing.
fn reduction(op: Alu, ty: Type) -> (Kind, u64) {
    let not_a_number = ty.sign_bit() - 1;
    match op {
        Alu::And => (Kind::Alu(Opcode::And), ty.mask()),
        Alu::Or => (Kind::Alu(Opcode::Or), 0),
        Alu::Xor => (Kind::Alu(Opcode::Xor), 0),
        Alu::MinS => (minimum(), ty.sign_bit() - 1),
        Alu::MinU => (minimum(), ty.mask()),
        Alu::MaxS => (maximum(), ty.sign_bit()),
        Alu::MaxU => (maximum(), 0),
        Alu::FMin => (minimum(), not_a_number),
        Alu::FMax => (maximum(), not_a_number),
        Alu::FAdd => (Kind::Alu(Opcode::Add), ty.sign_bit()),
        _ => (Kind::Alu(Opcode::Add), 0),
    }
}
