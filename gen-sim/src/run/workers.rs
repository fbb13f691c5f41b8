//! Runs a walker: through the timing model, or spread over the host's cores.

use std::num::NonZero;

use gen_binary::lines::Location;
use rustc_hash::FxHashSet;

use super::checks::{Both, Checklist, Checks};
use super::groups::GroupQueue;
use super::lines::by_line;
use super::machine::Machine;
use crate::base::report::{Journal, Launch, SourceLine};
use crate::base::waiver::Waivers;
use crate::base::{Outcome, lock};
use crate::check::{Footprint, History};
use crate::gpu::eu::{Executor, Program};
use crate::gpu::port::Totals;
use crate::gpu::source::{Source, Sources};
use crate::gpu::walker::Walker;
use crate::inspect::Inspector;
use crate::timing::timeouts::Stopwatch;
use crate::timing::{self, Profiler};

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
    sources: Sources,
    /// The digests of those whose text is in the journal.
    recorded: FxHashSet<u64>,
}

impl Workers {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let programs = (0..cores).map(|_| Program::default()).collect();
        Self { programs, sources: Sources::default(), recorded: FxHashSet::default() }
    }

    /// Returns the report's entry. If other walkers run at the same time, `overlapping` holds what
    /// the earlier of them have touched, and gains what this one does.
    pub fn run(
        &mut self,
        machine: &Machine,
        walker: Walker,
        history: &History,
        overlapping: Option<&mut Footprint>,
        stopwatch: &mut Stopwatch,
    ) -> Outcome<Launch> {
        self.programs.iter_mut().for_each(Program::begin_walker);
        let settings = walker.settings;
        let checklist = Checklist {
            walker,
            history,
            overlapping: overlapping.as_deref(),
            more: &machine.watchers,
        };
        let source = self.sources.of(&walker);
        let record = source.as_ref().map(|source| &*source.record);
        let mut launch = walker.dispatch.launch();
        let mut profiler = (settings.timing && settings.profile)
            .then(|| Profiler::new(settings.gpu(), walker.dispatch.simd, record));
        let inspection = &mut *lock(&machine.inspection);
        let Work { totals, footprint } = if settings.no_exec {
            Work::default()
        } else if settings.timing {
            let mut executor = Executor::new(walker, &mut self.programs[0]);
            let mut checks = Checks::new(checklist);
            let cycles = timing::run(&mut executor, &mut checks, profiler.as_mut(), stopwatch)?;
            launch.cycles = Some(cycles);
            Work::of(executor, checks)
        } else if let Some(source) = &source
            && let Some(inspector) = Inspector::new(walker, source, inspection, &machine.journal)
        {
            run_inspected(&mut self.programs[0], checklist, inspector)?
        } else {
            run_untimed(&mut self.programs, checklist)?
        };
        if let Some(overlapping) = overlapping {
            overlapping.add_walker(footprint, walker.memory)?;
        }

        let Totals { instructions, messages, scratch_messages, bytes } = totals;
        let mut launch = Launch { instructions, messages, scratch_messages, bytes, ..launch };
        let line_of = |offset| record?.location_at(walker.distance_into_kernel(offset));
        let profiled = profiler.zip(launch.cycles).map(|(it, cycles)| it.finish(cycles, line_of));
        let (profile, profiles) = profiled.unzip();
        launch.profile = profile;
        if let Some(source) = source.as_ref().filter(|_| settings.record_launches) {
            let executed = self.programs.iter().flat_map(Program::executed);
            let executed = executed.map(|(offset, runs)| (line_of(offset), runs));
            launch.lines = by_line(&source.record, executed, profiles.unwrap_or_default());
            self.describe(&mut launch, source, &machine.journal);
        }
        Ok(launch)
    }

    fn describe(&mut self, launch: &mut Launch, source: &Source, journal: &Journal) {
        let record = &source.record;
        launch.name = Some(record.kernel.clone());
        launch.private_bytes_per_item =
            Some(record.private_bytes_per_lane.saturating_add(record.large_private_bytes));
        launch.scratch_bytes_per_thread = Some(record.scratch_bytes_per_thread);
        // JSON's numbers are exact only to 53 bits.
        let key = source.digest >> (u64::BITS - f64::MANTISSA_DIGITS);
        launch.source = (!record.description.text.is_empty()).then_some(key);
        if launch.source.is_some() && self.recorded.insert(key) {
            let line = |(location, text): &(Location, String)| SourceLine {
                file: record.file_of(*location).to_owned(),
                line: location.line,
                text: text.clone(),
            };
            journal.source(key, record.description.text.iter().map(line).collect());
        }
    }
}

/// Races between groups need one watcher for them all, and so one host thread.
fn run_inspected(
    program: &mut Program,
    checklist: Checklist,
    mut inspector: Inspector,
) -> Outcome<Work> {
    let mut executor = Executor::new(checklist.walker, program);
    let mut checks = Checks::new(checklist);
    let queue = GroupQueue::new(checklist.walker);
    let outcome = queue.work(&mut executor, &mut Both(&mut checks, &mut inspector), u64::MAX);
    inspector.finish();
    outcome.map(|()| Work::of(executor, checks))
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
