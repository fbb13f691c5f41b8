//! Selects shuffles, reductions and ballots.

use super::Selector;
use super::arithmetic::{maximum, minimum};
use super::operand::Spread::{Uniform, Varying};
use super::operand::{Slot, gen_type};
use crate::ir::Sign::Unsigned;
use crate::ir::{self, Alu, Convert, Op, Operand, Type};
use crate::machine::{Guard, Inst, Kind, Lanes, Storage};
use gen_isa::{Opcode, Operand as GenOperand, Type as GenType};

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, inst: &ir::Inst) {
        let to = self.slot(inst.results[0]);
        let ty = self.function.type_of(inst.results[0]);
        let from = self.locate_all_lanes(inst.args[0]);
        let last_lane = self.code.simd - 1;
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
        // Both halves count from the start of the register.
        let start = if self.is_wide() { Slot { spread: Uniform, ..from } } else { from };
        self.compute(Kind::Gather, to, to.write(raw), &[start.read(raw), offset.read(word)]);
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
        let all = self.locate_all_lanes(operand);
        let offset = if all.is_uniform() { 0 } else { lane as u32 % self.code.simd * all.step };
        Slot { spread: Uniform, ..all.offset_by(offset) }
    }

    /// One register that holds the words or dwords of all the thread's lanes. At SIMD32 that is a
    /// copy, as in IGC's `emitSimdShuffle`.
    fn locate_all_lanes(&mut self, operand: Operand) -> Slot {
        let own = self.locate(operand);
        if own.is_uniform() || !self.is_wide() {
            return own;
        } else if let Some(&all) = self.joined.get(&operand) {
            return all;
        }
        let ty = self.function.type_of(operand);
        let raw = gen_type(ty.as_integer(), Unsigned);
        let all = self.element_for_each_lane(ty);
        self.push(Inst::mov(Lanes::unmasked(self.program.simd), all.write(raw), own.read(raw)));
        self.joined.insert(operand, all);
        all
    }

    pub(super) fn ballot(&mut self, inst: &ir::Inst) {
        let guard = Guard { tests: vec![self.test(inst.args[0])], any: false, inverted: false };
        let bits = self.temporary(4, Uniform);
        let ballot = Inst::new(Kind::Ballot, self.lanes(Varying), &[bits.write(GenType::Ud)], &[]);
        self.push(Inst { guard: Some(guard), ..ballot });
        let to = self.slot(inst.results[0]);
        self.copy_slot(to, bits, Type::I32);
    }

    /// Fills idle lanes with the identity, then combines halves until one element is left.
    pub(super) fn reduce(&mut self, inst: &ir::Inst, op: Alu) {
        let ty = self.function.type_of(inst.results[0]);
        let typed = gen_type(ty, op.sign());
        let (kind, identity) = reduction(op, ty);
        let mut count = self.code.simd;
        let mut partial = self.element_for_each_lane(ty);
        let raw = gen_type(ty.as_integer(), Unsigned);
        let identity =
            self.register_or_immediate(Operand::constant(ty.as_integer(), identity), raw);
        let simd = self.program.simd;
        for first in (0..count).step_by(simd as usize) {
            let half = partial.offset_by(first * ty.bytes()).write(raw).as_part(first);
            self.push(Inst::mov(Lanes::unmasked(simd), half, identity));
        }
        let value = self.register(inst.args[0], raw);
        self.push(Inst::mov(Lanes::masked(simd), partial.write(raw).merging(), value));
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

    /// A new register that no lane owns, for all the thread's lanes.
    pub(super) fn element_for_each_lane(&mut self, ty: Type) -> Slot {
        let storage = self.for_whole_thread(Storage::shared(self.code.simd * ty.bytes()));
        Slot::new(self.program.add_vreg(storage), ty.bytes(), Varying)
    }

    pub(super) fn for_whole_thread(&self, storage: Storage) -> Storage {
        Storage { spans_halves: self.is_wide(), ..storage }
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
