//! Shares a walker's groups out among host threads, when no time is modelled.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::base::random::{mix, permute};
use crate::base::watch::Watcher;
use crate::base::{Outcome, lock};
use crate::gpu::eu::{Executor, Group};
use crate::gpu::placement::Vacancies;
use crate::gpu::walker::Walker;

/// Groups start in shuffled runs of this many, which the hardware could hold all at once.
const SHUFFLED_GROUPS: u64 = 3;
/// The instructions that a group executes before others get a turn, so that one may spin on
/// another.
const TURN: u64 = 1 << 20;

/// The groups that have yet to start.
pub struct GroupQueue<'a> {
    walker: Walker<'a>,
    /// With how many have started.
    vacancies: Mutex<(Vacancies, u64)>,
    failed: AtomicBool,
}

impl<'a> GroupQueue<'a> {
    pub fn new(walker: Walker<'a>) -> Self {
        let Walker { settings, dispatch, .. } = walker;
        let rotation = mix(settings.seed, 0) as u16 as usize + dispatch.slot_rotation();
        let vacancies = Vacancies::new(settings.gpu(), dispatch, rotation);
        Self { walker, vacancies: Mutex::new((vacancies, 0)), failed: AtomicBool::new(false) }
    }

    /// Claims the next group and a place for it, if there are both.
    fn claim(&self, group: &mut Group) -> Option<u64> {
        let Walker { settings, dispatch, .. } = self.walker;
        let (vacancies, started) = &mut *lock(&self.vacancies);
        if *started == dispatch.groups() || !vacancies.take(dispatch, &mut group.placement) {
            return None;
        }
        let within = *started % SHUFFLED_GROUPS;
        let first = *started - within;
        *started += 1;
        let count = SHUFFLED_GROUPS.min(dispatch.groups() - first);
        let shuffled = || permute(mix(settings.seed, first), within, count);
        Some(first + if settings.keeps_order { within } else { shuffled() })
    }

    fn release(&self, group: &Group) {
        let (vacancies, _) = &mut *lock(&self.vacancies);
        let placement = &group.placement;
        placement.slots.iter().for_each(|&slot| vacancies.release_slot(placement, slot));
        vacancies.release_shared(self.walker.dispatch, placement);
    }

    /// Runs groups until `wanted` have ended and none is left half done.
    pub fn work(&self, executor: &mut Executor, watcher: &mut dyn Watcher, wanted: u64) -> Outcome {
        let outcome = self.take_turns(executor, watcher, wanted);
        self.failed.fetch_or(outcome.is_err(), Relaxed);
        outcome
    }

    /// A group normally runs alone to its end. One that outlasts its turn may be waiting for
    /// another, so more are started. The oldest gets every other turn, to reach the watchdog soon.
    fn take_turns(
        &self,
        executor: &mut Executor,
        watcher: &mut dyn Watcher,
        mut wanted: u64,
    ) -> Outcome {
        // The first `running` are so, the oldest first. At least one more is free.
        let mut groups = vec![Group::new(0)];
        let mut running = 0;
        let mut turn = 0;
        while !self.failed.load(Relaxed) {
            let is_stalled = turn % 2 == 1 && running > 0;
            let wants_another = is_stalled || running == 0 && wanted > 0;
            let index = if wants_another && let Some(number) = self.claim(&mut groups[running]) {
                executor.start(&mut groups[running], number, watcher)?;
                running += 1;
                if running == groups.len() {
                    groups.push(Group::new(running));
                }
                running - 1
            } else if running == 0 {
                break;
            } else if is_stalled {
                turn / 2 % running
            } else {
                0
            };
            if executor.run_group(&mut groups[index], TURN, watcher)? {
                self.release(&groups[index]);
                groups[index..running].rotate_left(1);
                running -= 1;
                wanted = wanted.saturating_sub(1);
            }
            turn = if running == 0 { 0 } else { turn + 1 };
        }
        Ok(())
    }
}
