//! Which variants a kernel has, and which it has earned.

use crate::core::device::compiler::Binary;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

/// For each kernel, when they are built in the background, and when each launch waits for one.
const MAX_EARNED: usize = 8;
const MAX_DEMANDED: usize = 64;
/// Fewer launches say little of what stays the same.
const LEAST_LAUNCHES: u32 = 3;
/// A template's first settings, the local size. Launches that differ in it are counted apart.
const GROUP_SETTINGS: usize = 3;

/// A value for each of a template's settings that is known.
pub type Facts = SmallVec<[Option<u64>; 16]>;
/// Is set when a build ends, with nothing if it has failed.
pub type Pending = Arc<OnceLock<Option<Binary>>>;

pub enum Stage<Code> {
    Building(Pending),
    Loaded(Code),
    Failed,
}

/// The launches of one local size that no variant has served.
struct Streak {
    /// What all of them had in common, so that each new variant suits more than the last.
    facts: Facts,
    launches: u32,
    nanoseconds: u64,
}

pub struct Variants<Code> {
    /// The newest first.
    known: VecDeque<(Facts, Stage<Code>)>,
    streaks: VecDeque<Streak>,
}

impl<Code> Default for Variants<Code> {
    fn default() -> Self {
        Variants { known: VecDeque::new(), streaks: VecDeque::new() }
    }
}

fn implies(launch: &Facts, facts: &Facts) -> bool {
    facts.iter().zip(launch).all(|(fact, value)| fact.is_none() || fact == value)
}

impl<Code> Variants<Code> {
    /// The oldest that suits the launch, which is the one that assumes most.
    pub fn find(&mut self, launch: &Facts) -> Option<&mut Stage<Code>> {
        self.known.iter_mut().rfind(|(facts, _)| implies(launch, facts)).map(|it| &mut it.1)
    }

    /// Counts a launch that no variant suits. Once such launches have taken `price`, it gives the
    /// facts of the variant to build.
    pub fn earn(&mut self, launch: &Facts, nanoseconds: u64, price: u64) -> Option<Facts> {
        if self.known.len() >= MAX_EARNED {
            return None;
        }
        let has_group = |it: &Streak| it.facts[..GROUP_SETTINGS] == launch[..GROUP_SETTINGS];
        let place = self.streaks.iter().position(has_group).unwrap_or_else(|| {
            self.streaks.truncate(MAX_EARNED - 1);
            self.streaks.push_front(Streak { facts: launch.clone(), launches: 0, nanoseconds: 0 });
            0
        });
        let streak = &mut self.streaks[place];
        for (fact, value) in streak.facts.iter_mut().zip(launch) {
            fact.take_if(|fact| Some(*fact) != *value);
        }
        streak.launches = streak.launches.saturating_add(1);
        streak.nanoseconds = streak.nanoseconds.saturating_add(nanoseconds);
        let is_earned = streak.launches >= LEAST_LAUNCHES && streak.nanoseconds >= price;
        is_earned.then(|| streak.facts.clone())
    }

    pub fn add(&mut self, facts: Facts, stage: Stage<Code>) -> &mut Stage<Code> {
        if let Some(streak) = self.streaks.iter_mut().find(|streak| streak.facts == facts) {
            streak.launches = 0;
            streak.nanoseconds = 0;
        }
        self.known.truncate(MAX_DEMANDED - 1);
        self.known.push_front((facts, stage));
        &mut self.known[0].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Launches that each take a tenth of the price. Gives the variants that they earn.
    fn earned(launches: impl Iterator<Item = [u64; 5]>) -> Vec<Facts> {
        let mut variants = Variants::<()>::default();
        let mut all = Vec::new();
        for launch in launches.map(|values| Facts::from_iter(values.map(Some))) {
            if variants.find(&launch).is_none()
                && let Some(facts) = variants.earn(&launch, 1, 10)
            {
                variants.add(facts.clone(), Stage::Failed);
                all.push(facts);
            }
        }
        all
    }

    #[test]
    fn a_counter_is_left_out_of_the_facts() {
        let facts = earned((0..100).map(|frame| [64, 1, 1, 1920, frame]));
        assert_eq!(facts, [Facts::from_slice(&[Some(64), Some(1), Some(1), Some(1920), None])]);
        assert!(earned((0..9).map(|_| [64, 1, 1, 1920, 0])).is_empty());
    }

    #[test]
    fn an_argument_that_changes_slowly_costs_one_more_variant() {
        let facts = earned((0..1000).map(|launch| [64, 1, 1, 1920, launch / 50]));
        assert_eq!(Vec::from_iter(facts.iter().map(|it| it[4])), [Some(0), None]);
    }

    #[test]
    fn variants_are_bounded() {
        assert_eq!(earned((0..1000).map(|launch| [launch / 20, 1, 1, 0, 0])).len(), MAX_EARNED);
    }
}
