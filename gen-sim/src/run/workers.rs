//! Runs a walker's groups, spread over the host's cores.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::base::random::{mix, permute};
use crate::base::report::Launch;
use crate::base::waiver::Waivers;
use crate::base::{Outcome, lock};
use crate::check::hazards::{Footprint, History};
use crate::gpu::dispatch::Vacancies;
use crate::gpu::eu::{Executor, Group, Program};
use crate::gpu::port::Totals;
use crate::gpu::source::Source;
use crate::gpu::walker::Walker;
use crate::timing;
use crate::timing::timeouts::Stopwatch;

/// Groups start in shuffled runs of this many, which the hardware could hold all at once.
const SHUFFLED_GROUPS: u64 = 3;
/// The instructions that a group executes before others get a turn, so that one may spin on
/// another.
const TURN: u64 = 1 << 20;
/// Below this many instructions, starting host threads costs more than it saves.
const PARALLEL_INSTRUCTIONS: u64 = 200_000;

/// Decoded code for each host thread, kept from one walker to the next.
pub struct Workers(Vec<Program>);

impl Workers {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self((0..cores).map(|_| Program::default()).collect())
    }

    /// Returns the report's entry. If other walkers run at the same time, `overlapping` holds what
    /// the earlier of them have touched, and gains what this one does.
    pub fn run(
        &mut self,
        walker: Walker,
        history: &History,
        overlapping: Option<&mut Footprint>,
        stopwatch: &mut Stopwatch,
    ) -> Outcome<Launch> {
        let mut launch = walker.dispatch.launch();
        self.0.iter_mut().for_each(Program::begin_walker);
        let checks = (history, overlapping.as_deref());
        let mut totals = if walker.settings.no_exec {
            Totals::default()
        } else if walker.settings.timing {
            let mut executor = Executor::new(walker, checks, &mut self.0[0]);
            launch.cycles = Some(timing::run(&mut executor, stopwatch)?);
            executor.finish()
        } else {
            self.run_untimed(walker, checks)?
        };
        launch.scratch_messages = totals.scratch_messages;
        (launch.instructions, launch.messages, launch.bytes) =
            (totals.instructions, totals.messages, totals.bytes);
        if let Some(source) = Source::of(&walker) {
            let executed = self.0.iter().flat_map(Program::executed);
            let executed =
                executed.map(|(offset, runs)| (walker.distance_into_kernel(offset), runs));
            launch.lines = source.profile(executed);
            launch.name = Some(source.kernel);
        }
        if let Some(overlapping) = overlapping {
            overlapping.absorb(&mut totals.footprint);
        }
        Ok(launch)
    }

    fn run_untimed(
        &mut self,
        walker: Walker,
        checks: (&History, Option<&Footprint>),
    ) -> Outcome<Totals> {
        let queue = &GroupQueue::new(walker);
        let (first, others) = self.0.split_first_mut().expect("the host has a core");
        let mut executor = Executor::new(walker, checks, first);
        // The first group shows how much work there is.
        queue.work(&mut executor, 1)?;
        let remaining = walker.dispatch.groups().saturating_sub(1);
        let worthwhile = executor.instructions().saturating_mul(remaining) >= PARALLEL_INSTRUCTIONS;
        let helpers = if worthwhile && walker.settings.trace.is_none() { remaining - 1 } else { 0 };
        std::thread::scope(|scope| {
            let helpers: Vec<_> = (others.iter_mut().take(helpers as usize))
                .filter_map(|program| {
                    let waivers = Waivers::current();
                    let help = move || {
                        waivers.into_iter().for_each(Waivers::adopt);
                        let mut executor = Executor::new(walker, checks, program);
                        queue.work(&mut executor, u64::MAX).map(|()| executor.finish())
                    };
                    // If the host refuses a thread, the others do its share.
                    std::thread::Builder::new().spawn_scoped(scope, help).ok()
                })
                .collect();
            queue.work(&mut executor, u64::MAX)?;
            let mut totals = executor.finish();
            for helper in helpers {
                totals.absorb(
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(totals)
        })
    }
}

/// The groups that have yet to start.
struct GroupQueue<'a> {
    walker: Walker<'a>,
    /// With how many have started.
    vacancies: Mutex<(Vacancies, u64)>,
    failed: AtomicBool,
}

impl<'a> GroupQueue<'a> {
    fn new(walker: Walker<'a>) -> Self {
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
        Some(first + permute(mix(settings.seed, first), within, count))
    }

    fn release(&self, group: &Group) {
        let (vacancies, _) = &mut *lock(&self.vacancies);
        let placement = &group.placement;
        placement.slots.iter().for_each(|&slot| vacancies.release_slot(placement, slot));
        vacancies.release_shared(self.walker.dispatch, placement);
    }

    /// Runs groups until `wanted` have ended and none is left half done.
    fn work(&self, executor: &mut Executor, wanted: u64) -> Outcome {
        let outcome = self.take_turns(executor, wanted);
        self.failed.fetch_or(outcome.is_err(), Relaxed);
        outcome
    }

    /// A group normally runs alone to its end. One that outlasts its turn may be waiting for
    /// another, so more are started. The oldest gets every other turn, to reach the watchdog soon.
    fn take_turns(&self, executor: &mut Executor, mut wanted: u64) -> Outcome {
        let mut running: Vec<Group> = Vec::new();
        let mut spare = Group::default();
        let mut turn = 0;
        while !self.failed.load(Relaxed) {
            let stalled = turn % 2 == 1 && !running.is_empty();
            let claimed =
                (stalled || running.is_empty() && wanted > 0).then(|| self.claim(&mut spare));
            let index = if let Some(Some(index)) = claimed {
                executor.start(&mut spare, index);
                running.push(std::mem::take(&mut spare));
                running.len() - 1
            } else if running.is_empty() {
                break;
            } else if stalled {
                turn / 2 % running.len()
            } else {
                0
            };
            if executor.run_group(&mut running[index], TURN)? {
                spare = running.remove(index);
                self.release(&spare);
                wanted = wanted.saturating_sub(1);
            }
            turn = if running.is_empty() { 0 } else { turn + 1 };
        }
        Ok(())
    }
}
