//! Selects calls, and a subroutine's entry and return. Values cross them in registers of their own,
//! which the allocator later ties to the callee's window.

use super::Selector;
use super::operand::Slot;
use super::operand::Spread::{self, Uniform, Varying};
use crate::ir::{self, BlockId, Op, Operand};
use crate::machine::{Inst, Kind, Lanes, REGISTER_BYTES, Ref, Storage};
use smallvec::SmallVec;

fn whole(slot: Slot) -> Ref {
    Ref::whole(slot.vreg.expect("a temporary"))
}

impl Selector<'_> {
    /// The first value of a subroutine's entry and of its return is the return address.
    pub(super) fn enter_subroutine(&mut self) {
        let link = Ref::whole(self.program.add_vreg(Storage::holding(REGISTER_BYTES)));
        let mut received = vec![link];
        for &(op, ty) in &self.function.inputs {
            let spread = if matches!(op, Op::Input(_)) { Uniform } else { Varying };
            let slot = self.temporary(ty.slot_bytes(), spread);
            let readers = self.function[BlockId::ENTRY].insts.iter();
            for inst in readers.filter(|i| i.op == op && self.function.type_of(i.results[0]) == ty)
            {
                self.slots[inst.results[0].index()] = Some(slot);
            }
            received.push(whole(slot));
        }
        self.push(Inst::new(Kind::Enter, Lanes::SCALAR, &received, &[]));
        self.returned = vec![link];
    }

    pub(super) fn results(&mut self, inst: &ir::Inst) {
        for &result in &inst.args {
            let own = self.in_own_register(result, Varying);
            self.returned.push(own);
        }
    }

    pub(super) fn leave_subroutine(&mut self) {
        self.push(Inst::new(Kind::Return, self.lanes(Varying), &[], &self.returned));
    }

    /// The first `uniform` arguments are scalars.
    pub(super) fn call(&mut self, inst: &ir::Inst, callee: u16, uniform: u16) {
        let own = |(index, &arg): (u16, &Operand)| {
            self.in_own_register(arg, if index < uniform { Uniform } else { Varying })
        };
        let srcs: SmallVec<[Ref; 8]> = (0..).zip(&inst.args).map(own).collect();
        let dsts: Vec<Ref> = inst.results.iter().map(|&result| whole(self.slot(result))).collect();
        self.push(Inst::new(Kind::Call(callee), self.lanes(Varying), &dsts, &srcs));
    }

    /// Coalescing removes the copy where the value had such a register already.
    fn in_own_register(&mut self, operand: Operand, spread: Spread) -> Ref {
        let slot = self.temporary(self.function.type_of(operand).slot_bytes(), spread);
        self.copy(slot, operand);
        whole(slot)
    }
}
