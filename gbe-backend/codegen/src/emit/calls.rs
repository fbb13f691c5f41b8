//! Calls and returns.
//!
//! Where `call` has only two lanes, a call is a `jmpi`, which takes the running lanes along and
//! leaves the others waiting where they are (IGC, `createInstForJmpiSequence`). The return address
//! is then the call's number, by which the subroutine finds the `jmpi` that leads back.

use super::Emitter;
use crate::machine::{Inst, Lanes};
use gen_isa::{Condition, Instruction, Label, Opcode, Operand, Options, Type};

pub struct Entry {
    pub start: Label,
    /// What follows each of the calls so far.
    pub returns: Vec<Label>,
}

impl Emitter<'_> {
    pub(super) fn call(&mut self, inst: &Inst, callee: usize) {
        let (link, start) = (self.physical(inst.dsts[0]), self.entries[callee].start);
        if self.family.flow.has_wide_call {
            self.jump(Instruction::call(inst.lanes.count, link), start, start);
        } else {
            let (number, back) = (self.entries[callee].returns.len(), self.assembler.label());
            self.entries[callee].returns.push(back);
            self.push(Instruction::mov(1, link, Operand::ud(number as u32)).no_mask());
            self.jump(Instruction::branch(Opcode::Jmpi, 1), start, start);
            self.assembler.place(back);
        }
        if self.family.flow.needs_switch_after_call {
            let idle = Instruction::mov(1, Operand::null(Type::Ud), Operand::ud(0));
            self.push(idle.no_mask().with_options(Options::SWITCH));
        }
        self.flags.lose_track();
    }

    /// All the callers have been emitted.
    pub(super) fn leave_subroutine(&mut self, inst: &Inst) {
        let link = self.physical(inst.srcs[0]);
        if self.family.flow.has_wide_call {
            return self.push(Instruction::ret(inst.lanes.count, link));
        }
        let returns = std::mem::take(&mut self.entries[self.own_entry].returns);
        self.return_to_one_of(&returns, 0, link);
    }

    /// Searches by halves among `returns`, which are numbered from `first`.
    fn return_to_one_of(&mut self, returns: &[Label], first: usize, link: Operand) {
        let jump = Instruction::branch(Opcode::Jmpi, 1);
        let (lower, upper) = match *returns {
            [] => return,
            [only] => return self.jump(jump, only, only),
            _ => returns.split_at(returns.len() / 2),
        };
        let (middle, flag) = (first + lower.len(), self.spare_flag(Lanes::SCALAR));
        let number = Operand::ud(middle as u32);
        let test = Instruction::compare(1, Condition::GreaterOrEqual, flag, link.scalar(), number);
        self.push(self.discarding(test.no_mask()));
        let later = self.assembler.label();
        self.jump(jump.predicated(flag), later, later);
        self.return_to_one_of(lower, first, link);
        self.assembler.place(later);
        self.return_to_one_of(upper, middle, link);
    }
}
