//! Calls and returns.
//!
//! Where `call` has only two lanes, a call is a `jmpi`, which takes the running lanes along and
//! leaves the others waiting where they are (IGC, `createInstForJmpiSequence`). The return address
//! is then the call's number, by which the subroutine finds the `jmpi` that leads back.

use super::{Emitter, jmpi};
use crate::machine::{Inst, Lanes};
use crate::native::Label;
use gen_isa::{Condition, Instruction, Operand};

pub struct Entry {
    pub start: Label,
    /// What follows each of the calls so far.
    pub returns: Vec<Label>,
}

impl Emitter<'_> {
    pub(super) fn call(&mut self, inst: &Inst, callee: usize) {
        let link = self.physical(inst.dsts[0]);
        let start = self.entries[callee].start;
        if self.family.flow.has_wide_call {
            self.out.jump(Instruction::call(self.all_lanes().count, link), start);
        } else {
            let number = self.entries[callee].returns.len();
            let back = self.out.label();
            self.entries[callee].returns.push(back);
            self.out.push(Instruction::mov(1, link, Operand::ud(number as u32)).no_mask());
            self.out.jump(jmpi(), start);
            self.out.place(back);
        }
        // The subroutine may do anything with them.
        self.flags.forget();
    }

    /// All the callers have been emitted.
    pub(super) fn leave_subroutine(&mut self, inst: &Inst) {
        let link = self.physical(inst.srcs[0]);
        if self.family.flow.has_wide_call {
            return self.out.push(Instruction::ret(self.all_lanes().count, link));
        }
        let returns = std::mem::take(&mut self.entries[self.own_entry].returns);
        self.return_to_one_of(&returns, 0, link);
    }

    /// Searches by halves among `returns`, which are numbered from `first`.
    fn return_to_one_of(&mut self, returns: &[Label], first: usize, link: Operand) {
        let (lower, upper) = match *returns {
            [] => return,
            [only] => return self.out.jump(jmpi(), only),
            _ => returns.split_at(returns.len() / 2),
        };
        let middle = first + lower.len();
        let flag = self.spare_flag(Lanes::SCALAR);
        let number = Operand::ud(middle as u32);
        let test = Instruction::compare(1, Condition::GreaterOrEqual, flag, link.scalar(), number);
        self.out.push(test.no_mask());
        let later = self.out.label();
        self.out.jump(jmpi().predicated(flag), later);
        self.return_to_one_of(lower, first, link);
        self.out.place(later);
        self.return_to_one_of(upper, middle, link);
    }
}
