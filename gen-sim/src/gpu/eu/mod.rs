//! The execution units: they run a group's threads, block by block.

mod float;
mod flow;
mod general;
mod integer;
mod math;
mod operands;
mod program;
mod thread;
mod vector;
mod wide;

use std::ops::Range;

use gen_isa::{Descriptor, DescriptorSource, Instruction};

pub use program::{Block, Program};
pub use thread::{Registers, State, Thread, Writes, each_lane, select, temporary};

use crate::base::random::{mix, permute, poison};
use crate::base::{Outcome, Rule, Violation, output, require, waiver};
use crate::check::hazards::{Footprint, History};
use crate::gpu::dispatch::Placement;
use crate::gpu::port::{Port, RegisterSet, Send, Shared, Totals};
use crate::gpu::walker::Walker;
use program::{Action, Exit};
use wide::{Job, Rows};

/// The instructions that a thread executes before the next of its group gets a turn.
const THREAD_TURN: u64 = 1 << 14;

/// A work-group in flight.
#[derive(Default)]
pub struct Group {
    pub placement: Placement,
    pub threads: Vec<Thread>,
    id: [u32; 3],
    shared: Shared,
    /// Picks the order of its threads.
    noise: u64,
    instructions: u64,
}

/// Runs groups of one walker on one host thread.
pub struct Executor<'a> {
    pub walker: Walker<'a>,
    pub port: Port<'a>,
    program: &'a mut Program,
    poisoned: Box<Registers>,
    rows: Rows,
    trace: Option<String>,
}

impl<'a> Executor<'a> {
    pub fn new(
        walker: Walker<'a>,
        checks: (&'a History<'a>, Option<&'a Footprint>),
        program: &'a mut Program,
    ) -> Self {
        let mut poisoned = Box::new(Registers([0; _]));
        poison(&mut poisoned.0, mix(walker.settings.seed, walker.dispatch.number.into()));
        let trace = walker.settings.trace.as_ref().map(|_| String::new());
        Self {
            walker,
            port: Port::new(walker, checks),
            program,
            poisoned,
            rows: Rows::default(),
            trace,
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
    pub fn start(&mut self, group: &mut Group, index: u64) {
        let dispatch = self.walker.dispatch;
        let entry = self.program.block_at(&self.walker, dispatch.entry());
        group.id = dispatch.group_id(index);
        group.noise = mix(self.walker.settings.seed, index);
        group.instructions = 0;
        let family = self.port.family;
        group.shared.reset(family, dispatch, &group.placement, group.noise);
        group.threads.resize_with(dispatch.threads.len(), || Thread::new(family));
        let [x, y, z] = group.id;
        for (index, (thread, (mask, payload))) in
            group.threads.iter_mut().zip(&dispatch.threads).enumerate()
        {
            let slot = group.placement.slots[index];
            let (scratch, scratch_size) = dispatch
                .scratch
                .map_or((0, 0), |scratch| (scratch.offset_of(slot) as u32, scratch.size_field));
            let barrier = group.placement.barrier << 24;
            let local_index = if family.messages.needs_local_offset_copy {
                group.placement.local_index << 24
            } else {
                0
            };
            let samplers = dispatch.sampler_table | scratch_size;
            let header = [
                local_index,
                x,
                barrier,
                samplers,
                dispatch.binding_table,
                scratch | u32::from(slot),
                y,
                z,
            ];
            thread.reset(header, payload, *mask, &self.poisoned, mix(group.noise, index as u64));
            (thread.control, thread.block, thread.index, thread.slot) =
                (dispatch.control | float::fixed_modes(family), entry, index as u16, slot);
        }
    }

    /// Runs the group's threads in turn for about `budget` instructions, and tells if it has ended.
    pub fn run_group(&mut self, group: &mut Group, budget: u64) -> Outcome<bool> {
        let (limit, count) = (group.instructions + budget, group.threads.len() as u64);
        while group.instructions < limit {
            let before = group.instructions;
            group.noise = mix(group.noise, 0);
            for turn in 0..count {
                self.run_thread(group, permute(group.noise, turn, count) as usize, THREAD_TURN)?;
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
            group.id, thread.lanes.active
        ));
        let block = self.block(thread.block);
        match block.instructions.first() {
            Some(next) => {
                violation.at(program::locate(&self.walker, next.offset, &next.instruction))
            }
            None => violation,
        }
    }

    /// Runs whole blocks of one thread, at least one, until it waits, ends or uses up `budget`.
    pub fn run_thread(&mut self, group: &mut Group, index: usize, budget: u64) -> Outcome {
        let thread = &mut group.threads[index];
        if thread.state == State::Waiting && thread.notifications > 0 {
            thread.notifications -= 1;
            thread.state = State::Running;
        }
        if thread.state != State::Running {
            return Ok(());
        }
        let outcome = self.run_natively(thread, &mut group.shared, budget);
        if let (Some(trace), Some(path)) = (&mut self.trace, &self.walker.settings.trace) {
            output::append(
                path,
                &format!("group {:?} thread {index}\n{}", group.id, std::mem::take(trace)),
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
        shared: &mut Shared,
        budget: u64,
    ) -> Outcome<u64> {
        #[cfg(target_arch = "x86_64")]
        if has_avx2() {
            #[target_feature(enable = "avx2,fma,popcnt")]
            fn with_avx2(
                executor: &mut Executor,
                thread: &mut Thread,
                shared: &mut Shared,
                budget: u64,
            ) -> Outcome<u64> {
                executor.run_blocks(thread, shared, budget)
            }
            // SAFETY: the host has the features.
            return unsafe { with_avx2(self, thread, shared, budget) };
        }
        self.run_blocks(thread, shared, budget)
    }

    #[inline(always)]
    fn run_blocks(
        &mut self,
        thread: &mut Thread,
        shared: &mut Shared,
        budget: u64,
    ) -> Outcome<u64> {
        let mut executed = 0;
        while thread.state == State::Running && executed < budget {
            self.program.blocks[thread.block].runs += 1;
            let block = &self.program.blocks[thread.block];
            let mut done = 0;
            while done < block.steps.len() {
                let steps = done..if self.trace.is_some() { done + 1 } else { block.steps.len() };
                done = steps.end;
                run_steps(&mut self.port, &mut self.rows, thread, shared, block, steps)?;
                if let Some(trace) = &mut self.trace {
                    *trace +=
                        &operands::trace_line(&self.walker, thread, &block.instructions[done - 1]);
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
                violation.at(program::locate(&self.walker, last.offset, &last.instruction))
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
                *trace += &operands::trace_line(&self.walker, thread, last);
            }
            thread.block = self.program.successor(&self.walker, thread.block, next);
        }
        Ok(executed)
    }
}

/// With FMA, and with POPCNT, which every such processor has.
#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[inline(always)]
fn run_steps(
    port: &mut Port,
    rows: &mut Rows,
    thread: &mut Thread,
    shared: &mut Shared,
    block: &Block,
    steps: Range<usize>,
) -> Outcome {
    for (index, step) in steps.clone().zip(&block.steps[steps]) {
        let outcome = match (step.gate.evaluate(thread), &step.action) {
            (Err(violation), _) => Err(violation),
            (Ok((mask, predicate)), Action::Vector(vector)) if vector.suits(thread.control) => {
                vector.execute(thread, &step.gate, mask, predicate);
                continue;
            }
            (Ok((mask, _)), Action::Send(send)) => port.send(thread, shared, send, mask),
            (Ok(lanes), _) => run_rare_step(port, rows, thread, shared, block, index, lanes),
        };
        if let Err(violation) = outcome {
            let decoded = &block.instructions[index];
            return Err(violation.at(program::locate(
                &port.walker,
                decoded.offset,
                &decoded.instruction,
            )));
        }
    }
    Ok(())
}

/// Kept apart so that the common steps are told by branches, which predict better than a table.
#[inline(never)]
fn run_rare_step(
    port: &mut Port,
    rows: &mut Rows,
    thread: &mut Thread,
    shared: &mut Shared,
    block: &Block,
    index: usize,
    (mask, predicate): (u32, u32),
) -> Outcome {
    let (step, decoded) = (&block.steps[index], &block.instructions[index]);
    match step.action {
        Action::IndirectSend(named) => {
            send_indirect(port, thread, shared, &decoded.instruction, named, mask)
        }
        Action::Nothing => Ok(()),
        _ => {
            if matches!(step.action, Action::NeedsLowLanes) && mask != 0 && mask & 0xff == 0 {
                waiver::break_rules([gen_isa::WORDS_IN_SRC1])?;
            }
            let (instruction, gate, seed) =
                (&decoded.instruction, &step.gate, port.walker.settings.seed);
            let job = Job { thread, rows, instruction, gate, mask, predicate, seed };
            if step.wide.as_ref().is_some_and(|wide| wide.execute(job)) {
                return Ok(());
            }
            general::execute(thread, decoded, gate, mask, predicate, seed)
        }
    }
}

fn send_indirect(
    port: &mut Port,
    thread: &mut Thread,
    shared: &mut Shared,
    instruction: &Instruction,
    named: RegisterSet,
    mask: u32,
) -> Outcome {
    let [descriptor, extended] =
        [instruction.descriptor, instruction.extended_descriptor].map(|source| match source {
            DescriptorSource::Immediate(value) => value,
            DescriptorSource::Address(dword) => {
                u32::from_le_bytes(thread.address.as_chunks().0[usize::from(dword)])
            }
        });
    let family = port.family;
    let descriptor = Descriptor::decode_native(family.encoding, descriptor, extended)
        .map_err(|unknown| Violation::new(Rule::MessageForm, unknown))?;
    waiver::break_rules(gen_isa::validate_send(family, instruction, &descriptor))?;
    port.send(thread, shared, &Send::new(instruction, descriptor, named), mask)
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
