//! Starts groups, and runs their threads in turn.

use std::ops::Range;

use gen_isa::Decoded;

use super::block::{Block, Exit};
use super::program::Program;
use super::steps::run_steps;
use super::trace::trace_line;
use super::wide::Rows;
use super::{float, flow};
use crate::base::random::{mix, permute, poison};
use crate::base::watch::{Event, GroupId, ThreadId, Watcher};
use crate::base::{Outcome, Rule, Violation, output, require};
use crate::gpu::placement::Placement;
use crate::gpu::port::{Port, Shared, Surroundings, Totals};
use crate::gpu::source::locate;
use crate::gpu::thread::{Registers, State, Thread};
use crate::gpu::walker::Walker;

/// The instructions that a thread executes before the next of its group gets a turn.
const THREAD_TURN: u64 = 1 << 14;

/// A work-group in flight. When it has ended, another can start in its seat.
#[derive(Default)]
pub struct Group {
    pub placement: Placement,
    pub threads: Vec<Thread>,
    id: GroupId,
    shared: Shared,
    /// Picks the order of its threads.
    noise: u64,
    instructions: u64,
}

impl Group {
    /// No two groups of one executor may have the same `seat`.
    pub fn new(seat: usize) -> Self {
        Self { id: GroupId { seat, coordinates: [0; 3] }, ..Self::default() }
    }
}

/// Runs groups of one walker on one host thread.
pub struct Executor<'a> {
    pub walker: Walker<'a>,
    port: Port<'a>,
    program: &'a mut Program,
    poisoned: Box<Registers>,
    rows: Rows,
    trace: Option<String>,
    /// Threads may be dragged through blocks. The timing model counts only a thread's own.
    is_fused: bool,
}

impl<'a> Executor<'a> {
    pub fn new(walker: Walker<'a>, program: &'a mut Program) -> Self {
        let mut poisoned = Box::new(Registers([0; _]));
        poison(&mut poisoned.0, mix(walker.settings.seed, walker.dispatch.number.into()));
        let trace = walker.settings.trace.as_ref().map(|_| String::new());
        let is_fused = walker.dispatch.has_fused_eus && !walker.settings.timing;
        Self {
            walker,
            port: Port::new(walker),
            program,
            poisoned,
            rows: Rows::default(),
            trace,
            is_fused,
        }
    }

    pub fn instructions(&self) -> u64 {
        self.port.totals.instructions
    }

    pub fn finish(self) -> Totals {
        self.port.totals
    }

    pub fn block(&self, index: usize) -> &Block {
        &self.program.blocks[index]
    }

    /// Makes `group`, which has its placement, the walker's group number `index`.
    pub fn start(&mut self, group: &mut Group, index: u64, watcher: &mut dyn Watcher) -> Outcome {
        let dispatch = self.walker.dispatch;
        let family = self.port.family;
        let entry = self.program.block_at(&self.walker, dispatch.entry());
        group.id.coordinates = dispatch.group_id(index);
        group.noise = mix(self.walker.settings.seed, index);
        group.instructions = 0;
        group.shared.reset(dispatch, &group.placement, group.noise);
        group.threads.resize_with(dispatch.threads.len(), || Thread::new(family));
        for (index, (thread, (mask, payload))) in
            group.threads.iter_mut().zip(&dispatch.threads).enumerate()
        {
            let slot = group.placement.slots[index];
            thread.id = ThreadId { group: group.id, index: index as u16, slot };
            let header = self.header(&thread.id, &group.placement);
            thread.reset(header, payload, *mask, &self.poisoned, mix(group.noise, index as u64));
            thread.control = dispatch.control | float::fixed_modes(family);
            thread.block = entry;
        }
        watcher.see(Event::GroupStart(&group.id))
    }

    /// What a new thread finds in r0.
    fn header(&self, thread: &ThreadId, placement: &Placement) -> [u32; 8] {
        let dispatch = self.walker.dispatch;
        let [x, y, z] = thread.group.coordinates;
        let (scratch, scratch_size) = match dispatch.scratch {
            Some(scratch) => (scratch.offset_of(thread.slot) as u32, scratch.size_field),
            None => (0, 0),
        };
        let copies_local_index = self.port.family.messages.needs_local_offset_copy;
        [
            if copies_local_index { placement.local_index << 24 } else { 0 },
            x,
            placement.barrier << 24,
            dispatch.sampler_table | scratch_size,
            dispatch.binding_table,
            scratch | u32::from(thread.slot),
            y,
            z,
        ]
    }

    /// Runs the group's threads in turn for about `budget` instructions, and tells if it has ended.
    pub fn run_group(
        &mut self,
        group: &mut Group,
        budget: u64,
        watcher: &mut dyn Watcher,
    ) -> Outcome<bool> {
        let limit = group.instructions + budget;
        let count = group.threads.len() as u64;
        while group.instructions < limit {
            let before = group.instructions;
            group.noise = mix(group.noise, 0);
            for turn in 0..count {
                let is_ordered = self.walker.settings.keeps_order;
                let index = if is_ordered { turn } else { permute(group.noise, turn, count) };
                self.run_thread(group, index as usize, THREAD_TURN, watcher)?;
            }
            if group.threads.iter().all(|thread| thread.state == State::Ended) {
                return Ok(true);
            } else if group.instructions == before {
                return Err(self.deadlock(group));
            }
        }
        Ok(false)
    }

    /// The error for a group in which no thread can go on.
    pub fn deadlock(&self, group: &Group) -> Box<Violation> {
        let ended = group.threads.iter().filter(|thread| thread.state == State::Ended).count();
        let message = format_args!(
            "deadlock: threads wait for a barrier that not all of the group signal \
             ({ended} of {} have ended), so the GPU is reset",
            group.threads.len()
        );
        let waiting = group.threads.iter().position(|thread| thread.state == State::Waiting);
        self.blame(Violation::new(Rule::Barriers, message), group, waiting.unwrap_or(0))
    }

    fn blame(&self, mut violation: Box<Violation>, group: &Group, index: usize) -> Box<Violation> {
        let thread = &group.threads[index];
        violation.thread = Some(format!(
            "thread {index} of group {:?}, lanes {:#x}",
            group.id.coordinates, thread.lanes.active
        ));
        let block = self.block(thread.block);
        match block.instructions.first() {
            Some(next) => violation.at(locate(&self.walker, next.offset, &next.instruction)),
            None => violation,
        }
    }

    /// Runs whole blocks of one thread, at least one, until it waits, ends or uses up `budget`.
    pub fn run_thread(
        &mut self,
        group: &mut Group,
        index: usize,
        budget: u64,
        watcher: &mut dyn Watcher,
    ) -> Outcome {
        let thread = &mut group.threads[index];
        if thread.state == State::Waiting && thread.notifications > 0 {
            thread.notifications -= 1;
            thread.state = State::Running;
        }
        if thread.state != State::Running {
            return Ok(());
        }
        let mut around = Surroundings::new(&mut group.shared, watcher);
        let outcome = self.run_natively(thread, &mut around, budget);
        if let (Some(trace), Some(path)) = (&mut self.trace, &self.walker.settings.trace) {
            output::append(
                path,
                &format!(
                    "group {:?} thread {index}\n{}",
                    group.id.coordinates,
                    std::mem::take(trace)
                ),
            );
        }
        let executed = outcome.map_err(|violation| self.blame(violation, group, index))?;
        group.shared.complete_barrier(&mut group.threads);
        self.port.totals.instructions += executed;
        group.instructions += executed;
        let limit = self.walker.settings.watchdog;
        if group.instructions > limit {
            let message = format_args!(
                "the group has not ended after {limit} instructions, so the GPU is reset"
            );
            return Err(self.blame(Violation::new(Rule::Submission, message), group, index));
        }
        Ok(())
    }

    /// Picks the copy of the interpreter that uses the host's widest vectors.
    fn run_natively(
        &mut self,
        thread: &mut Thread,
        around: &mut Surroundings,
        budget: u64,
    ) -> Outcome<u64> {
        #[cfg(target_arch = "x86_64")]
        if super::host::has_avx2() {
            #[target_feature(enable = "avx2,fma,popcnt")]
            fn with_avx2(
                executor: &mut Executor,
                thread: &mut Thread,
                around: &mut Surroundings,
                budget: u64,
            ) -> Outcome<u64> {
                executor.run_blocks(thread, around, budget)
            }
            // SAFETY: `has_avx2` has found the features that the function is compiled for.
            return unsafe { with_avx2(self, thread, around, budget) };
        }
        self.run_blocks(thread, around, budget)
    }

    #[inline(always)]
    fn run_blocks(
        &mut self,
        thread: &mut Thread,
        around: &mut Surroundings,
        budget: u64,
    ) -> Outcome<u64> {
        let mut executed = 0;
        while thread.state == State::Running && executed < budget {
            self.program.blocks[thread.block].runs += 1;
            if thread.family.has_software_scoreboard {
                self.check_annotations(thread)?;
            }
            let block = &self.program.blocks[thread.block];
            let mut done = 0;
            while done < block.steps.len() {
                let steps = done..if self.trace.is_some() { done + 1 } else { block.steps.len() };
                done = steps.end;
                run_steps(&mut self.port, &mut self.rows, thread, around, block, steps)?;
                if let Some(trace) = &mut self.trace {
                    *trace += &trace_line(&self.walker, thread, &block.instructions[done - 1]);
                }
            }
            thread.replies.named |= block.named_last;
            thread.flags.unread &= block.unsettled_flags;
            executed += block.instructions.len() as u64;
            thread.clock += block.instructions.len() as u64;
            if let Exit::Fault(violation) = &block.exit {
                return Err(violation.clone());
            }
            let last = &block.instructions[block.instructions.len() - 1];
            let located = |violation: Box<Violation>| {
                violation.at(locate(&self.walker, last.offset, &last.instruction))
            };
            let next = match &block.exit {
                Exit::Branch(gate) => flow::branch(thread, last, gate).map_err(located)?,
                Exit::Wait => {
                    thread.state = State::Waiting;
                    (last.offset + last.length) as u32
                }
                _ => return end_thread(thread).map(|()| executed).map_err(located),
            };
            if let Some(trace) = &mut self.trace {
                *trace += &trace_line(&self.walker, thread, last);
            }
            if self.is_fused && thread.nesting.follow(last, next) {
                let first = (last.offset + last.length) as u32;
                self.drag_through(thread, around, first..next)?;
            }
            thread.block = self.program.successor(&self.walker, thread.block, next);
        }
        Ok(executed)
    }

    #[inline(never)]
    fn check_annotations(&mut self, thread: &mut Thread) -> Outcome {
        let Block { passages, instructions, .. } = &mut self.program.blocks[thread.block];
        let passage = passages.after(thread.passage.take(), instructions);
        thread.passage = Some(passage.map_err(|(index, violation)| {
            let Decoded { offset, instruction, .. } = &instructions[index];
            violation.at(locate(&self.walker, *offset, instruction))
        })?);
        Ok(())
    }

    /// Runs the NoMask instructions of some of the blocks that a thread skips. Its partner is of its
    /// own group, and so skips a barrier too.
    #[inline(never)]
    fn drag_through(
        &mut self,
        thread: &mut Thread,
        around: &mut Surroundings,
        skipped: Range<u32>,
    ) -> Outcome {
        let active = std::mem::take(&mut thread.lanes.active);
        let mut offset = skipped.start;
        while offset < skipped.end && thread.nesting.is_dragged_on() {
            let index = self.program.block_at(&self.walker, offset);
            let block = &self.program.blocks[index];
            let (Exit::Branch(_), Some(last)) = (&block.exit, block.instructions.last()) else {
                break;
            };
            let steps = block.steps.iter().zip(&block.instructions).enumerate();
            for (index, (step, decoded)) in
                steps.take_while(|(_, (_, it))| (it.offset as u32) < skipped.end)
            {
                if step.gate.evaluate(thread).is_ok_and(|(enabled, _)| enabled != 0) {
                    run_steps(
                        &mut self.port,
                        &mut self.rows,
                        thread,
                        around,
                        block,
                        index..index + 1,
                    )?;
                    if let Some(trace) = &mut self.trace {
                        *trace += &trace_line(&self.walker, thread, decoded);
                    }
                }
            }
            offset = (last.offset + last.length) as u32;
        }
        thread.lanes.active = active;
        Ok(())
    }
}

fn end_thread(thread: &mut Thread) -> Outcome {
    let waiting = thread.lanes.dispatched & !thread.lanes.active;
    require!(
        waiting == 0,
        Rule::Branches,
        "lanes {waiting:#x} wait at a place that the thread has passed by"
    );
    require!(
        thread.flags.unread == 0 || !thread.family.needs_flag_read_before_eot,
        Rule::EndOfThread,
        "f{} is written and not read before the thread ends",
        thread.flags.unread.trailing_zeros()
    );
    thread.state = State::Ended;
    Ok(())
}
