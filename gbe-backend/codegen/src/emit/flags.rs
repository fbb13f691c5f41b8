//! Evaluates guards into the four flag registers, and remembers what each holds within a block.
//!
//! The upper half of a SIMD32 thread uses the flag after the one that its instruction names.

use super::Emitter;
use crate::machine::{Guard, HALF, Inst, Lanes};
use gen_isa::{Condition, Flag, Instruction, Opcode, Operand, Options, Reduction, Type};
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Predicate {
    pub flag: Flag,
    pub inverted: bool,
}

impl Predicate {
    pub fn on(self, instruction: Instruction) -> Instruction {
        instruction.with_predicate(self.flag, Reduction::None, self.inverted)
    }

    pub fn inverted_if(self, invert: bool) -> Predicate {
        Predicate { inverted: self.inverted != invert, ..self }
    }
}

#[derive(PartialEq, Eq)]
struct Contents {
    tests: Vec<(Condition, [Operand; 2])>,
    any: bool,
    lanes: Lanes,
}

#[derive(Default)]
pub struct Flags {
    contents: [Option<Contents>; 4],
    last_used: [u32; 4],
    clock: u32,
    is_unread: [bool; 4],
    was_left_unread: [bool; 4],
}

impl Flags {
    /// Empties the one of `choices` that has gone unused the longest, and gives its index.
    fn take(&mut self, choices: &[usize]) -> usize {
        let index = choices.iter().copied().min_by_key(|&index| self.last_used[index]).unwrap_or(0);
        self.contents[index] = None;
        self.mark_used(index)
    }

    fn mark_used(&mut self, index: usize) -> usize {
        self.clock += 1;
        self.last_used[index] = self.clock;
        index
    }

    pub fn forget_contents(&mut self) {
        self.contents = Default::default();
        for (was, is) in self.was_left_unread.iter_mut().zip(self.is_unread) {
            *was |= is;
        }
    }

    /// A subroutine may have done anything with them.
    pub fn lose_track(&mut self) {
        self.is_unread = [true; 4];
        self.forget_contents();
    }

    pub fn overwritten(&mut self, bytes: Range<usize>) {
        for slot in &mut self.contents {
            slot.take_if(|contents| {
                let operands = contents.tests.iter().flat_map(|test| test.1);
                let mut spans = operands.filter_map(|o| o.grf_span(contents.lanes.count));
                spans.any(|span| span.start < bytes.end && bytes.start < span.end)
            });
        }
    }

    pub fn observe(&mut self, instruction: &Instruction) {
        if instruction.writes_flag() || instruction.predicate.is_some() {
            let first = instruction.flag as usize + usize::from(instruction.first_lane / HALF);
            let count = instruction.lanes.div_ceil(HALF).into();
            self.is_unread[first..][..count].fill(instruction.writes_flag());
        }
    }

    /// The flags that some path may have written and not read since.
    pub fn maybe_unread(&mut self) -> Vec<Flag> {
        self.forget_contents();
        Flag::ALL.iter().copied().filter(|&flag| self.was_left_unread[flag as usize]).collect()
    }
}

impl Emitter<'_> {
    /// The flags that can hold the bits of `lanes`.
    fn flags_for(&self, lanes: Lanes) -> &'static [usize] {
        match (lanes.masked && self.allocation.program.halves > 1, lanes.first >= HALF) {
            (false, _) => &[0, 1, 2, 3],
            (true, false) => &[0, 2],
            (true, true) => &[1, 3],
        }
    }

    /// A flag for `lanes` to overwrite.
    pub(super) fn spare_flag(&mut self, lanes: Lanes) -> Flag {
        named(self.flags.take(self.flags_for(lanes)), lanes)
    }

    /// The guard's operands describe a whole half of the thread, of which `lanes` may be a part.
    pub(super) fn set_flag(&mut self, guard: &Guard, lanes: Lanes) -> Predicate {
        self.set_one_of(self.flags_for(lanes), guard, lanes)
    }

    /// What holds for the lanes that take a block's first edge.
    pub(super) fn set_branch_flag(&mut self, branch: &Inst, is_scalar: bool) -> Predicate {
        let (guard, all) = (branch.guard.as_ref().expect("a branch has a guard"), self.all_lanes());
        if is_scalar || self.allocation.program.halves == 1 {
            return self.set_flag(guard, if is_scalar { Lanes::SCALAR } else { all });
        }
        let halves = match branch.lanes.masked {
            true => guard.tests.split_at(guard.tests.len() / 2).into(),
            false => [&guard.tests[..]; 2],
        };
        let [lower, upper] = halves.map(|tests| Guard { tests: tests.to_vec(), ..*guard });
        let predicate = self.set_flag(&lower, all);
        self.set_one_of(&[predicate.flag as usize + 1], &upper, Lanes { first: HALF, ..all });
        predicate
    }

    fn set_one_of(&mut self, choices: &[usize], guard: &Guard, lanes: Lanes) -> Predicate {
        let half = Lanes::masked(self.allocation.program.simd).beside(lanes);
        let lanes = if lanes.masked { half } else { lanes };
        let tests = guard.tests.iter().map(|t| (t.condition, t.operands.map(|o| self.physical(o))));
        let wanted = Contents { tests: tests.collect(), any: guard.any, lanes };
        let inverted = guard.inverted;
        if let Some(&known) =
            choices.iter().find(|&&i| self.flags.contents[i].as_ref() == Some(&wanted))
        {
            return Predicate { flag: named(self.flags.mark_used(known), lanes), inverted };
        }
        let place = self.flags.take(choices);
        let flag = named(place, lanes);
        for (index, &(condition, [a, b])) in wanted.tests.iter().enumerate() {
            // Lanes that a predicate disables keep their bit, so later tests run only where the
            // answer is still open.
            let mut template =
                self.discarding(Instruction::bare(Opcode::Cmp, 1).with_condition(condition, flag));
            if index > 0 {
                template = Predicate { flag, inverted: guard.any }.on(template);
            }
            let mut discard = Instruction::compare(1, condition, flag, a, b).dst;
            if self.family.alu.needs_split_compare && lanes.count > 8 && discard.ty.bytes() == 4 {
                discard = discard.retyped(Type::D);
            }
            self.push_split(template, lanes, discard, &[a, b]);
        }
        self.flags.contents[place] = Some(wanted);
        Predicate { flag, inverted }
    }

    /// Completes a comparison whose only result is its flag.
    pub(super) fn discarding(&self, compare: Instruction) -> Instruction {
        let switches = self.family.alu.needs_switch_on_null_compare;
        compare.with_options(if switches { Options::SWITCH } else { Options::empty() })
    }

    /// A flag with every bit clear.
    pub(super) fn clear_flag(&mut self) -> Flag {
        let flag = self.spare_flag(self.all_lanes());
        let mut ty = Type::Uw;
        if self.allocation.program.halves > 1 {
            self.flags.take(&[flag as usize + 1]);
            ty = Type::Ud;
        }
        self.push(
            Instruction::mov(1, flag.operand().retyped(ty), Operand::immediate(0, ty)).no_mask(),
        );
        flag
    }
}

/// What an instruction on `lanes` calls the flag with this index.
fn named(index: usize, lanes: Lanes) -> Flag {
    Flag::ALL[index - usize::from(lanes.first / HALF)]
}
