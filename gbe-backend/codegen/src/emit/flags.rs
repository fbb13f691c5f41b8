//! Evaluates guards into the four flag registers, and remembers what each holds within a block.
//!
//! The upper half of a SIMD32 thread uses the flag after the one that its instruction names.

use super::Emitter;
use crate::machine::{Guard, HALF, Inst, Lanes};
use gen_isa::{Condition, Flag, Instruction, Opcode, Operand, Reduction, Type};
use std::ops::{Not, Range};

/// The lanes whose bit of a flag is set, or if `inverted` the others.
#[derive(Clone, Copy)]
pub struct Predicate {
    pub flag: Flag,
    pub inverted: bool,
}

impl Predicate {
    pub fn on(self, instruction: Instruction) -> Instruction {
        let predicate = gen_isa::Predicate { reduction: Reduction::None, inverted: self.inverted };
        instruction.with_predicate(self.flag, predicate)
    }
}

impl Not for Predicate {
    type Output = Predicate;

    fn not(self) -> Predicate {
        Predicate { inverted: !self.inverted, ..self }
    }
}

/// The comparisons whose outcome a flag holds.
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
    /// The flags that have a bit for each running lane.
    running: Range<usize>,
}

impl Flags {
    /// Empties the one of `choices` that has gone unused the longest, and gives its index.
    fn take(&mut self, choices: &[usize]) -> usize {
        let index = choices.iter().copied().min_by_key(|&index| self.last_used[index]).unwrap_or(0);
        self.contents[index] = None;
        if self.running.contains(&index) {
            self.running = 0..0;
        }
        self.mark_used(index)
    }

    fn mark_used(&mut self, index: usize) -> usize {
        self.clock += 1;
        self.last_used[index] = self.clock;
        index
    }

    pub fn forget(&mut self) {
        self.contents = Default::default();
        self.running = 0..0;
    }

    /// Forgets the comparisons that read any of these bytes of the register file.
    pub fn overwritten(&mut self, bytes: Range<usize>) {
        for slot in &mut self.contents {
            slot.take_if(|contents| {
                let operands = contents.tests.iter().flat_map(|test| test.1);
                let mut spans = operands.filter_map(|o| o.grf_span(contents.lanes.count));
                spans.any(|span| span.start < bytes.end && bytes.start < span.end)
            });
        }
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

    /// What holds for the lanes that take a block's first edge. `lanes` is all of the thread's, or
    /// the scalar of a plain jump.
    pub(super) fn set_branch_flag(&mut self, branch: &Inst, lanes: Lanes) -> Predicate {
        let guard = branch.guard.as_ref().expect("a branch has a guard");
        if !lanes.masked || self.allocation.program.halves == 1 {
            return self.set_flag(guard, lanes);
        }
        let halves = match branch.lanes.masked {
            true => guard.tests.split_at(guard.tests.len() / 2).into(),
            false => [&guard.tests[..]; 2],
        };
        let [lower, upper] = halves.map(|tests| Guard { tests: tests.to_vec(), ..*guard });
        let predicate = self.set_flag(&lower, lanes);
        self.set_one_of(&[predicate.flag as usize + 1], &upper, Lanes { first: HALF, ..lanes });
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
            let mut template = Instruction::bare(Opcode::Cmp, 1).with_condition(condition, flag);
            if index > 0 {
                template = Predicate { flag, inverted: guard.any }.on(template);
            }
            let discard = Instruction::compare(1, condition, flag, a, b).dst;
            self.push_split(template, lanes, discard, &[a, b]);
        }
        self.flags.contents[place] = Some(wanted);
        Predicate { flag, inverted }
    }

    /// A flag with every bit clear.
    pub(super) fn clear_flag(&mut self) -> Flag {
        self.clear_one_of(self.flags_for(self.all_lanes()))
    }

    fn clear_one_of(&mut self, choices: &[usize]) -> Flag {
        let flag = Flag::ALL[self.flags.take(choices)];
        if self.allocation.program.halves > 1 {
            self.flags.take(&[flag as usize + 1]);
        }
        let bits = self.bits_of_all_lanes(flag);
        self.out.push(Instruction::mov(1, bits, Operand::immediate(0, bits.ty)).no_mask());
        flag
    }

    /// A flag and a predicate that hold if any lane is running. It leaves the `kept` flag alone.
    pub(super) fn test_for_lanes(&mut self, kept: Option<Flag>) -> (Flag, gen_isa::Predicate) {
        let lanes = self.all_lanes();
        let flag_count = self.allocation.program.halves as usize;
        if self.flags.running.is_empty() {
            let mut choices = self.flags_for(lanes).to_vec();
            choices.retain(|index| {
                kept.is_none_or(|it| it as usize / flag_count != index / flag_count)
            });
            let flag = self.clear_one_of(&choices);
            let any_word = Operand::grf(0, 0, Type::Uw).scalar();
            self.out.push(Instruction::compare(
                lanes.count,
                Condition::Equal,
                flag,
                any_word,
                any_word,
            ));
            self.flags.running = flag as usize..flag as usize + flag_count;
        }
        for index in self.flags.running.clone() {
            self.flags.mark_used(index);
        }
        (Flag::ALL[self.flags.running.start], Reduction::any(lanes.count.max(HALF)).into())
    }

    fn bits_of_all_lanes(&self, flag: Flag) -> Operand {
        flag.operand().retyped(if self.allocation.program.halves > 1 { Type::Ud } else { Type::Uw })
    }

    /// A comparison leaves the bits of idle lanes as they were.
    pub(super) fn ballot(&mut self, inst: &Inst) {
        let flag = self.clear_flag();
        let tests = inst.guard.iter().flat_map(|guard| &guard.tests);
        for (test, first) in tests.zip([0, HALF]) {
            let [a, b] = test.operands.map(|operand| self.physical(operand));
            let template = Instruction::bare(Opcode::Cmp, 1).with_condition(test.condition, flag);
            let discard = Instruction::compare(1, test.condition, flag, a, b).dst;
            self.push_split(template, Lanes { first, ..inst.lanes }, discard, &[a, b]);
        }
        let bits = self.bits_of_all_lanes(flag).scalar();
        self.push(Instruction::mov(1, self.physical(inst.dsts[0]), bits).no_mask());
    }
}

/// What an instruction on `lanes` calls the flag with this index.
fn named(index: usize, lanes: Lanes) -> Flag {
    Flag::ALL[index - usize::from(lanes.first / HALF)]
}
