//! Runs a walker: through the timing model, or spread over the host's cores.

use std::num::NonZero;

use super::checks::{Checklist, Checks, MakeWatcher};
use super::groups::GroupQueue;
use crate::base::Outcome;
use crate::base::report::Launch;
use crate::base::waiver::Waivers;
use crate::check::{Footprint, History};
use crate::gpu::eu::{Executor, Program};
use crate::gpu::port::Totals;
use crate::gpu::source::Source;
use crate::gpu::walker::Walker;
use crate::timing;
use crate::timing::timeouts::Stopwatch;

/// Below this many instructions, starting host threads costs more than it saves.
const PARALLEL_INSTRUCTIONS: u64 = 200_000;

/// What some of a walker's groups have done.
#[derive(Default)]
struct Work {
    totals: Totals,
    footprint: Footprint,
}

impl Work {
    fn of(executor: Executor, checks: Checks) -> Self {
        Self { totals: executor.finish(), footprint: checks.into_footprint() }
    }
}

pub struct Workers {
    /// Decoded code for each host thread, kept from one walker to the next.
    programs: Vec<Program>,
    watchers: Vec<MakeWatcher>,
}

impl Workers {
    /// `watchers` follow each walker, besides those that check the rules.
    pub fn new(watchers: &[MakeWatcher]) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let programs = (0..cores).map(|_| Program::default()).collect();
        Self { programs, watchers: watchers.to_vec() }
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
        self.programs.iter_mut().for_each(Program::begin_walker);
        let checklist = Checklist {
            walker,
            history,
            overlapping: overlapping.as_deref(),
            more: &self.watchers,
        };
        let mut cycles = None;
        let Work { totals, footprint } = if walker.settings.no_exec {
            Work::default()
        } else if walker.settings.timing {
            let mut executor = Executor::new(walker, &mut self.programs[0]);
            let mut checks = Checks::new(checklist);
            cycles = Some(timing::run(&mut executor, &mut checks, stopwatch)?);
            Work::of(executor, checks)
        } else {
            run_untimed(&mut self.programs, checklist)?
        };
        if let Some(overlapping) = overlapping {
            overlapping.add_walker(footprint, walker.memory)?;
        }

        let Totals { instructions, messages, scratch_messages, bytes } = totals;
        let mut launch = Launch {
            instructions,
            messages,
            scratch_messages,
            bytes,
            cycles,
            ..walker.dispatch.launch()
        };
        if let Some(source) = Source::of(&walker) {
            let executed = self.programs.iter().flat_map(Program::executed);
            let executed =
                executed.map(|(offset, runs)| (walker.distance_into_kernel(offset), runs));
            launch.lines = source.profile(executed);
            launch.name = Some(source.kernel);
        }
        Ok(launch)
    }
}

/// Uses up to one host thread for each of `programs`.
fn run_untimed(programs: &mut [Program], checklist: Checklist) -> Outcome<Work> {
    let walker = checklist.walker;
    let queue = &GroupQueue::new(walker);
    let (first, others) = programs.split_first_mut().expect("the host has a core");
    let mut executor = Executor::new(walker, first);
    let mut checks = Checks::new(checklist);
    // The first group shows how much work there is.
    queue.work(&mut executor, &mut checks, 1)?;
    let remaining = walker.dispatch.groups().saturating_sub(1);
    let worthwhile = executor.instructions().saturating_mul(remaining) >= PARALLEL_INSTRUCTIONS;
    let helpers = if worthwhile && walker.settings.trace.is_none() { remaining - 1 } else { 0 };
    std::thread::scope(|scope| {
        let helpers = others.iter_mut().take(helpers as usize).filter_map(|program| {
            let waivers = Waivers::current();
            let help = move || -> Outcome<Work> {
                waivers.into_iter().for_each(Waivers::adopt);
                let mut executor = Executor::new(walker, program);
                let mut checks = Checks::new(checklist);
                queue.work(&mut executor, &mut checks, u64::MAX)?;
                Ok(Work::of(executor, checks))
            };
            // If the host refuses a thread, the others do its share.
            std::thread::Builder::new().spawn_scoped(scope, help).ok()
        });
        let helpers = Vec::from_iter(helpers);
        queue.work(&mut executor, &mut checks, u64::MAX)?;
        let mut work = Work::of(executor, checks);
        for helper in helpers {
            let more = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            work.totals += more.totals;
            work.footprint.absorb(more.footprint);
        }
        Ok(work)
    })
}
