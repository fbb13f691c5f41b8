//! A walker's cycles. A thread executes one block ahead, and the model then issues that block's
//! instructions in competition with the EU's other threads.

use gen_isa::Message;

use super::cost::{Cost, Scoreboard, Unit};
use super::hierarchy::Hierarchy;
use super::parameters::*;
use super::profiler::Profiler;
use super::timeouts::Stopwatch;
use super::traffic::Traffic;
use crate::base::Outcome;
use crate::base::watch::{Event, Interests, Watcher};
use crate::gpu::eu::{Executor, Group};
use crate::gpu::placement::Vacancies;
use crate::gpu::thread::State;

/// EUs advance through this many cycles one after another.
const SLICE: u64 = 32;
const NEVER: u64 = u64::MAX >> 3;

/// A resident thread's progress through the model.
#[derive(Default)]
struct Progress {
    group: usize,
    thread: usize,
    /// Its current block's costs that are still to issue, as a range of `Model::costs`.
    next: usize,
    end: usize,
    traffic: Traffic,
    messages_done: usize,
    line: u32,
    scoreboard: Scoreboard,
}

#[derive(Clone)]
struct Eu {
    pipes: [u64; 2],
    /// When each of its threads can next issue, times eight, plus the thread's number.
    turns: [u64; 8],
    /// Each thread's next instruction. The choice of a thread waits for these, so they lie close.
    next: [Upcoming; 8],
}

#[derive(Clone, Copy)]
struct Upcoming {
    /// Its index in `Model::costs`.
    index: u32,
    issue: u16,
    unit: Unit,
}

impl Eu {
    const IDLE: Self = Self {
        pipes: [0; 2],
        turns: [NEVER << 3; 8],
        next: [Upcoming { index: 0, issue: 0, unit: Unit::Branch }; 8],
    };

    #[inline(always)]
    fn set_ready(&mut self, place: usize, time: u64) {
        self.turns[place % 8] = time << 3 | place as u64 & 7;
    }

    /// When the thread that is ready first is so, and its number.
    #[inline(always)]
    fn first_ready(&self) -> (u64, usize) {
        let [a, b, c, d, e, f, g, h] = self.turns;
        let first = a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h)));
        (first >> 3, first as usize % 8)
    }
}

#[derive(Default)]
struct Resident {
    group: Group,
    started_at: u64,
    live: usize,
    arrived: usize,
    /// The barriers that have completed and that each thread has not yet waited for.
    released: Vec<u32>,
    released_at: u64,
    /// The places of threads that are at `wait`.
    waiting: Vec<usize>,
}

/// Watches one block of a thread: the walker's checks, and what the model keeps of its messages.
struct Recorder<'a, W> {
    checks: &'a mut W,
    traffic: &'a mut Traffic,
}

impl<W: Watcher> Watcher for Recorder<'_, W> {
    fn interests(&self) -> Interests {
        self.checks.interests() | self.traffic.interests()
    }

    fn see(&mut self, event: Event) -> Outcome {
        if event.concerns(self.checks.interests()) {
            self.checks.see(event)?;
        }
        self.traffic.see(event)
    }
}

struct Model<'a, 'b, W> {
    executor: &'a mut Executor<'b>,
    checks: &'a mut W,
    profiler: Option<&'a mut Profiler>,
    hierarchy: Hierarchy,
    vacancies: Vacancies,
    eus: Vec<Eu>,
    /// By place: eight to an EU.
    threads: Vec<Progress>,
    residents: Vec<Resident>,
    costs: Vec<Cost>,
    /// Each block's range of `costs`, from its first execution.
    block_costs: Vec<Option<(usize, usize)>>,
    eus_per_subslice: usize,
    started: u64,
    dispatcher_free_at: u64,
    /// Whether a group might fit that did not before.
    has_room: bool,
    finished_at: u64,
}

/// Runs a walker, and returns its cycles.
pub fn run(
    executor: &mut Executor,
    checks: &mut impl Watcher,
    profiler: Option<&mut Profiler>,
    stopwatch: &mut Stopwatch,
) -> Outcome<u64> {
    let gpu = executor.walker.settings.gpu();
    let dispatch = executor.walker.dispatch;
    let eus = gpu.topology.eus() as usize;
    let mut model = Model {
        executor,
        checks,
        profiler,
        hierarchy: Hierarchy::new(gpu),
        // Where a driver ends its batches varies from run to run, and must not show in the cycles.
        vacancies: Vacancies::new(gpu, dispatch, 0),
        eus: vec![Eu::IDLE; eus],
        threads: std::iter::repeat_with(Progress::default).take(8 * eus).collect(),
        residents: Vec::new(),
        costs: Vec::new(),
        block_costs: Vec::new(),
        eus_per_subslice: gpu.topology.eus_per_subslice as usize,
        started: 0,
        dispatcher_free_at: 0,
        has_room: true,
        finished_at: 0,
    };
    let mut now = 0;
    let mut deadline = 0;
    while now != NEVER {
        if now >= deadline {
            let live = model.residents.iter().filter(|resident| resident.live != 0);
            deadline = stopwatch.check(now, live.map(|it| it.started_at).fold(now, u64::min))?;
        }
        model.hierarchy.slice = now;
        for eu in 0..eus {
            model.advance(eu, now + SLICE)?;
        }
        model.dispatch(now + SLICE)?;
        let earliest = model.eus.iter().map(|eu| eu.first_ready().0).fold(NEVER, u64::min);
        now = earliest.max(now + SLICE);
    }
    let cycles = WALKER_OVERHEAD + model.finished_at.max(model.hierarchy.drained_at());
    stopwatch.end_walker(cycles).map(|()| cycles)
}

impl<W: Watcher> Model<'_, '_, W> {
    /// Starts as many groups as fit.
    fn dispatch(&mut self, now: u64) -> Outcome {
        let dispatch = self.executor.walker.dispatch;
        while self.has_room && self.started < dispatch.groups() {
            let index =
                self.residents.iter().position(|resident| resident.live == 0).unwrap_or_else(
                    || {
                        self.residents.push(Resident {
                            group: Group::new(self.residents.len()),
                            ..Resident::default()
                        });
                        self.residents.len() - 1
                    },
                );
            let resident = &mut self.residents[index];
            self.has_room = self.vacancies.take(dispatch, &mut resident.group.placement);
            if !self.has_room {
                break;
            }
            self.executor.start(&mut resident.group, self.started, self.checks)?;
            self.started += 1;
            resident.started_at = now;
            resident.live = dispatch.threads.len();
            resident.arrived = 0;
            resident.released = vec![0; dispatch.threads.len()];
            for (thread, (_, payload)) in dispatch.threads.iter().enumerate() {
                let placement = &self.residents[index].group.placement;
                let subslice = placement.subslice;
                let within = usize::from(placement.slots[thread] - placement.first_slot);
                let place = 8 * (subslice * self.eus_per_subslice + within % self.eus_per_subslice)
                    + within / self.eus_per_subslice;
                let cycles = THREAD_DISPATCH + payload.len() as u64 / 64;
                self.dispatcher_free_at = self.dispatcher_free_at.max(now) + cycles;
                if let Some(profiler) = &mut self.profiler {
                    profiler.start_thread(place, self.dispatcher_free_at, cycles);
                }
                let progress = &mut self.threads[place];
                progress.group = index;
                progress.thread = thread;
                progress.line = u32::MAX - 1;
                progress.next = progress.end;
                progress.scoreboard = Scoreboard::default();
                self.schedule(place, self.dispatcher_free_at)?;
            }
        }
        Ok(())
    }

    /// Issues an EU's instructions up to `horizon`, the one that has been ready longest first.
    fn advance(&mut self, eu: usize, horizon: u64) -> Outcome {
        loop {
            let (mut start, thread) = self.eus[eu].first_ready();
            if start >= horizon {
                return Ok(());
            }
            let Eu { pipes, next, .. } = &mut self.eus[eu];
            let place = 8 * eu + thread;
            let Upcoming { index, issue, unit } = next[thread];
            if matches!(unit, Unit::EitherPipe | Unit::FirstPipe | Unit::SecondPipe) {
                let prefers_second = (unit == Unit::EitherPipe) & (pipes[0] > start.max(pipes[1]));
                let pipe = usize::from((unit == Unit::SecondPipe) | prefers_second);
                start = start.max(pipes[pipe]);
                pipes[pipe] = start + u64::from(issue);
                self.threads[place].scoreboard.record(&self.costs[index as usize], start);
            } else {
                match self.issue_other(unit, place, start)? {
                    Some(issued) => start = issued,
                    None => continue,
                }
            }
            if let Some(profiler) = &mut self.profiler {
                profiler.issue(place, index as usize, &self.costs[index as usize], start);
            }
            self.threads[place].next = index as usize + 1;
            self.schedule(place, start + u64::from(issue))?;
        }
    }

    /// When an instruction that needs no pipe issues, or `None` if its thread has to sleep.
    #[inline(never)]
    fn issue_other(&mut self, unit: Unit, place: usize, now: u64) -> Outcome<Option<u64>> {
        let progress = &mut self.threads[place];
        progress.scoreboard.record(&self.costs[progress.next], now);
        match unit {
            Unit::Wait => return self.wait(place, now),
            Unit::Send => self.send(place, now),
            _ => {}
        }
        Ok(Some(now))
    }

    /// Finds when a thread that is free from `earliest` on can issue its next instruction.
    #[inline(always)]
    fn schedule(&mut self, place: usize, mut earliest: u64) -> Outcome {
        if self.threads[place].next == self.threads[place].end
            && !self.execute_block(place, earliest)?
        {
            return self.retire(place, earliest);
        }
        let progress = &mut self.threads[place];
        let cost = &self.costs[progress.next];
        if cost.line != progress.line {
            let subslice = place / 8 / self.eus_per_subslice;
            earliest = self.hierarchy.fetch(subslice, cost.line, progress.line, earliest);
            progress.line = cost.line;
        }
        let eu = &mut self.eus[place / 8];
        eu.next[place % 8] =
            Upcoming { index: progress.next as u32, issue: cost.issue as u16, unit: cost.unit };
        eu.set_ready(place, earliest.max(progress.scoreboard.ready(cost)));
        Ok(())
    }

    /// Executes a thread's next block, unless it has ended.
    fn execute_block(&mut self, place: usize, now: u64) -> Outcome<bool> {
        let progress = &mut self.threads[place];
        let group = &mut self.residents[progress.group].group;
        let state = group.threads[progress.thread].state;
        let block = group.threads[progress.thread].block;
        if state == State::Ended {
            return Ok(false);
        }
        group.threads[progress.thread].clock = now;
        if let Some(profiler) = &mut self.profiler {
            profiler.start_block(place, &group.threads[progress.thread].lanes);
        }
        progress.traffic.clear();
        let mut recorder = Recorder { checks: self.checks, traffic: &mut progress.traffic };
        self.executor.run_thread(group, progress.thread, 1, &mut recorder)?;
        progress.messages_done = 0;
        if self.block_costs.len() <= block {
            self.block_costs.resize(block + 1, None);
        }
        (progress.next, progress.end) = *self.block_costs[block].get_or_insert_with(|| {
            let start = self.costs.len();
            let base = self.executor.walker.dispatch.entry();
            let family = self.executor.walker.settings.gpu().family;
            for decoded in &self.executor.block(block).instructions {
                let cost = Cost::new(decoded, base, family);
                if let Some(profiler) = &mut self.profiler {
                    profiler.add_instruction(decoded, &cost);
                }
                self.costs.push(cost);
            }
            (start, self.costs.len())
        });
        Ok(true)
    }

    fn send(&mut self, place: usize, now: u64) {
        let progress = &mut self.threads[place];
        let messages = &progress.traffic.messages;
        let done = progress.messages_done;
        let sent = &messages[done];
        let first_line = done.checked_sub(1).map_or(0, |last| messages[last].lines_end);
        let lines = &progress.traffic.lines[first_line..sent.lines_end];
        let profiled = self.profiler.as_mut().map(|profiler| (profiler, self.hierarchy.load()));
        let answered = self.hierarchy.deliver(place / 8 / self.eus_per_subslice, sent, lines, now);
        if let Some((profiler, before)) = profiled {
            let load = self.hierarchy.load().since(before);
            profiler.send(place, progress.next, sent, lines.len() as u64, load, answered);
        }
        progress.scoreboard.record_response(
            &self.costs[progress.next],
            sent.descriptor.response,
            answered,
        );
        progress.messages_done += 1;
        self.finished_at = self.finished_at.max(answered);

        let resident = &mut self.residents[progress.group];
        resident.arrived +=
            usize::from(sent.descriptor.message == Message::Barrier && sent.lanes != 0);
        if resident.arrived == resident.released.len() {
            resident.arrived = 0;
            resident.released_at = now + BARRIER_LATENCY;
            resident.released.iter_mut().for_each(|count| *count += 1);
            for place in resident.waiting.drain(..) {
                self.eus[place / 8].set_ready(place, resident.released_at);
            }
        }
    }

    /// When the thread gets past its `wait`, or `None` if it has to sleep.
    fn wait(&mut self, place: usize, now: u64) -> Outcome<Option<u64>> {
        let Progress { group, thread, .. } = self.threads[place];
        let resident = &mut self.residents[group];
        if resident.released[thread] > 0 {
            resident.released[thread] -= 1;
            return Ok(Some(now.max(resident.released_at)));
        }
        resident.waiting.push(place);
        self.eus[place / 8].set_ready(place, NEVER);
        self.check_progress(group).map(|()| None)
    }

    fn check_progress(&self, group: usize) -> Outcome {
        let resident = &self.residents[group];
        let stuck = resident.live > 0 && resident.waiting.len() == resident.live;
        if stuck { Err(self.executor.deadlock(&resident.group)) } else { Ok(()) }
    }

    fn retire(&mut self, place: usize, now: u64) -> Outcome {
        let Progress { group, thread, .. } = self.threads[place];
        let resident = &mut self.residents[group];
        let placement = &resident.group.placement;
        self.vacancies.release_slot(placement, placement.slots[thread]);
        resident.live -= 1;
        if resident.live == 0 {
            self.vacancies.release_shared(self.executor.walker.dispatch, placement);
        }
        self.eus[place / 8].set_ready(place, NEVER);
        if let Some(profiler) = &mut self.profiler {
            profiler.end_thread(place, now);
        }
        self.has_room = true;
        self.finished_at = self.finished_at.max(now);
        self.check_progress(group)
    }
}
