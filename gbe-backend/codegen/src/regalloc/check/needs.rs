//! The values that are needed at one point, each at its place, and how they change on going back
//! past an instruction.

use super::effects::{Effect, Target, Write, overlap};
use super::fault::{Holding, Problem};
use super::values::Values;
use crate::machine::VReg;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;

/// The lanes whose needs are followed through a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    Running,
    Waiting,
}

pub struct Needs<'a> {
    values: &'a Values<'a>,
    /// By place. They never overlap.
    needed: BTreeMap<u32, VReg>,
    /// At how many places each value is needed.
    copies: Vec<u32>,
}

impl<'a> Needs<'a> {
    pub fn new(values: &'a Values<'a>) -> Needs<'a> {
        Needs { values, needed: BTreeMap::new(), copies: vec![0; values.program.storage.len()] }
    }

    pub fn start(&mut self, mut needs: Vec<Holding>) -> Result<(), Problem> {
        needs.sort();
        needs.dedup();
        for pair in needs.windows(2) {
            if self.values.span(pair[0]).end > pair[1].place {
                return Err(Problem::Overlap(pair[0], pair[1]));
            }
        }
        needs.iter().for_each(|need| self.copies[need.value.index()] += 1);
        self.needed = needs.into_iter().map(|need| (need.place, need.value)).collect();
        Ok(())
    }

    /// Gives the needs in order, and forgets them.
    pub fn finish(&mut self) -> Vec<Holding> {
        let needs: Vec<Holding> = self.within(&(0..u32::MAX)).collect();
        needs.iter().for_each(|need| self.copies[need.value.index()] = 0);
        self.needed.clear();
        needs.into_iter().rev().collect()
    }

    /// Turns what is needed after an instruction into what is needed before it.
    pub fn undo(&mut self, effect: &Effect, whose: Whose) -> Result<(), Problem> {
        match (effect, whose) {
            (Effect::Move { to, .. }, Whose::Waiting) if to.masked_by.is_some() => {
                self.spare(to, None)
            }
            (Effect::Move { to, from }, _) => self.move_back(to, *from, whose),
            (Effect::Compute { writes, .. }, Whose::Waiting) => {
                writes.iter().try_for_each(|write| self.spare(&write.target, write.value))
            }
            (Effect::Compute { writes, reads }, Whose::Running) => {
                self.meet(writes)?;
                reads.iter().try_for_each(|&read| self.insert(read))
            }
        }
    }

    fn move_back(&mut self, to: &Target, from: u32, whose: Whose) -> Result<(), Problem> {
        let moved: SmallVec<[Holding; 2]> = self.within(&to.span).collect();
        for &need in &moved {
            let span = self.values.span(need);
            let is_copied = match to.masked_by {
                Some(half) => self.values.lines_up(need, &to.span, half),
                None => to.span.start <= span.start && span.end <= to.span.end,
            };
            if !is_copied {
                return Err(match whose {
                    Whose::Running => Problem::Overwritten(need),
                    Whose::Waiting => Problem::OverwrittenWhileWaiting(need),
                });
            }
            self.remove(need);
        }
        let at_source =
            |need: Holding| Holding { place: from + need.place - to.span.start, ..need };
        moved.into_iter().try_for_each(|need| self.insert(at_source(need)))
    }

    /// Drops the needs that the running lanes meet with these writes.
    fn meet(&mut self, writes: &[Write]) -> Result<(), Problem> {
        for write in writes {
            let Some(value) = write.value else { continue };
            self.remove(Holding { place: write.target.span.start, value });
            if self.copies[value.index()] > 0
                && !self.values.is_constant(value)
                && let Some(stale) = self.within(&(0..u32::MAX)).find(|need| need.value == value)
            {
                return Err(Problem::OutOfDate(stale));
            }
        }
        let overwritten = writes.iter().find_map(|write| self.within(&write.target.span).next());
        overwritten.map_or(Ok(()), |need| Err(Problem::Overwritten(need)))
    }

    /// Checks that a write of `value` leaves the waiting lanes all that they need.
    fn spare(&self, target: &Target, value: Option<VReg>) -> Result<(), Problem> {
        let is_spared = |need: Holding| {
            let is_masked = |half| self.values.lines_up(need, &target.span, half);
            let is_same_constant = value == Some(need.value)
                && need.place == target.span.start
                && self.values.is_constant(need.value);
            target.masked_by.is_some_and(is_masked) || is_same_constant
        };
        let lost = self.within(&target.span).find(|&need| !is_spared(need));
        lost.map_or(Ok(()), |need| Err(Problem::OverwrittenWhileWaiting(need)))
    }

    /// The needs that have a byte in `span`, the last first.
    fn within(&self, span: &Range<u32>) -> impl Iterator<Item = Holding> {
        let below = self.needed.range(..span.end).rev();
        let needs = below.map(|(&place, &value)| Holding { place, value });
        needs.take_while(|&need| overlap(&self.values.span(need), span))
    }

    fn insert(&mut self, need: Holding) -> Result<(), Problem> {
        let other = self.within(&self.values.span(need)).next();
        match other {
            Some(other) if other != need => return Err(Problem::Overlap(need, other)),
            Some(_) => {}
            None => {
                self.needed.insert(need.place, need.value);
                self.copies[need.value.index()] += 1;
            }
        }
        Ok(())
    }

    fn remove(&mut self, need: Holding) {
        if self.needed.get(&need.place) == Some(&need.value) {
            self.needed.remove(&need.place);
            self.copies[need.value.index()] -= 1;
        }
    }
}
