//! How an instruction finds its enabled lanes.

use gen_isa::{Instruction, Opcode, Options, Predicate, Reduction};

use crate::base::{Outcome, Rule, first_lanes, require};
use crate::gpu::thread::{Flags, Thread};

/// The part of an instruction that decides which of its lanes execute. Masks count from its first.
#[derive(Clone, Copy)]
pub struct Gate {
    pub all: u32,
    /// All ones with NoMask.
    unmasked: u32,
    first_lane: u8,
    /// Where its lanes' bits are among the flags.
    pub flag_shift: u8,
    predicate: Option<Predicate>,
    /// The predicate picks a source instead of disabling lanes.
    selects: bool,
}

impl Gate {
    pub fn new(instruction: &Instruction) -> Self {
        Self {
            all: first_lanes(instruction.lanes.into()),
            unmasked: u32::from(instruction.has(Options::NO_MASK)).wrapping_neg(),
            first_lane: instruction.first_lane,
            flag_shift: 16 * instruction.flag as u8 + instruction.first_lane,
            predicate: instruction.predicate,
            selects: instruction.opcode == Opcode::Sel,
        }
    }

    /// The enabled lanes, and the predicate.
    #[inline(always)]
    pub fn evaluate(&self, thread: &mut Thread) -> Outcome<(u32, u32)> {
        let live = (thread.lanes.active >> self.first_lane | self.unmasked) & self.all;
        let Some(Predicate { reduction, inverted }) = self.predicate else {
            return Ok((live, u32::MAX));
        };
        let bits = match reduction {
            Reduction::None => thread.flags.read(self.flag_shift),
            _ => self.reduce(&mut thread.flags, reduction)?,
        };
        let holds = if inverted { !bits } else { bits };
        Ok((if self.selects { live } else { live & holds }, holds))
    }

    /// Whether each lane has a bit of the predicate to itself, if there is one.
    pub fn is_by_lane(&self) -> bool {
        self.predicate.is_none_or(|predicate| predicate.reduction == Reduction::None)
    }

    /// As [`Self::evaluate`], for such a gate.
    #[inline(always)]
    pub fn evaluate_by_lane(&self, thread: &mut Thread) -> (u32, u32) {
        let live = (thread.lanes.active >> self.first_lane | self.unmasked) & self.all;
        let Some(Predicate { inverted, .. }) = self.predicate else { return (live, u32::MAX) };
        let holds = thread.flags.read(self.flag_shift) ^ u32::from(inverted).wrapping_neg();
        (if self.selects { live } else { live & holds }, holds)
    }

    fn reduce(&self, flags: &mut Flags, reduction: Reduction) -> Outcome<u32> {
        let size = reduction.group();
        let all = reduction.needs_all();
        if size == 1 {
            let [f0, f1] = [0, 32].map(|register| flags.read(register + self.flag_shift % 32));
            return Ok(if all { f0 & f1 } else { f0 | f1 });
        }
        let group = first_lanes(size);
        let first = u32::from(self.first_lane);
        let mut holds = 0;
        for start in (first / size * size..first + self.all.count_ones()).step_by(size as usize) {
            let shift = self.flag_shift - self.first_lane + start as u8;
            require!(
                flags.are_defined(shift, group),
                Rule::FlagReduction,
                "the {} predicate reads flag bits that were never written",
                reduction.name()
            );
            let bits = flags.read(shift) & group;
            if if all { bits == group } else { bits != 0 } {
                holds |= group << start;
            }
        }
        Ok(holds >> first)
    }
}
