//! The command streamer: reads a batch, keeps the context's state, and starts walkers.
//!
//! As on hardware, the streamer runs ahead of its walkers. They execute only when it stalls.

// Layer: reading commands
mod commands;
mod dump;
pub mod parser;

// Layer: executing them
mod alu;
mod l3;
mod launch;
mod moves;
mod pipe_control;
mod pipeline;
mod registers;

use gen_commands::Command;
use gen_commands::registers::PreemptionControl;
use gen_commands::streamer::BatchStart;
use gen_device::Family;
use rustc_hash::FxHashMap;

use crate::base::memory::Memory;
use crate::base::{Outcome, Rule, Violation, output, require};
use crate::check::{Footprint, History};
use crate::gpu::dispatch::{Dispatch, Heaps, Maintenance, Scratch};
use crate::gpu::walker::Walker;
use crate::run::{Machine, Workers};
use crate::timing::timeouts::Stopwatch;
use commands::Located;

/// The streamer reads this far past the command that it executes (Mesa's `cs_prefetch_size`).
const PREFETCH_BYTES: usize = 512;
/// A batch of more commands than this is taken to loop for ever.
const COMMAND_LIMIT: u32 = 50_000_000;

/// What `MEDIA_VFE_STATE` sets.
#[derive(Clone, Copy)]
struct Resources {
    scratch: Option<Scratch>,
    threads: u32,
    constant_bytes: usize,
    has_fused_eus: bool,
}

/// The state that a hardware context keeps between batches.
#[derive(Default)]
pub struct ContextImage {
    registers: FxHashMap<u32, u32>,
    is_gpgpu: bool,
    has_color_calculator: bool,
    heaps: Option<Heaps>,
    /// Of the general, dynamic, indirect and instruction heaps, as STATE_BASE_ADDRESS gave them.
    heap_limits: [u64; 4],
    /// Where binding tables are, if not in the surface heap.
    binding_pool: Option<u64>,
    resources: Option<Resources>,
    descriptors: Vec<u32>,
    constants: Vec<u8>,
}

/// Commands to execute, and all the memory that they can reach.
pub struct Batch {
    pub memory: Memory,
    pub start: u64,
    /// Its context's at submission. It shows in dumps, and batches run in order regardless.
    pub priority: i64,
    /// Why it runs unprivileged, where there is a command parser.
    pub objection: Option<parser::Objection>,
}

/// The streamer's place in a batch.
struct Cursor {
    /// The address of the next command, until the batch has ended.
    next: Option<u64>,
    /// Where a second-level batch returns to.
    caller: Option<u64>,
}

struct Streamer<'a> {
    machine: &'a Machine,
    family: &'static Family,
    workers: &'a mut Workers,
    image: &'a mut ContextImage,
    memory: &'a Memory,
    history: History<'a>,
    /// Why the command parser left the batch unprivileged, if it did.
    objection: Option<&'a str>,
    /// A register that the batch has therefore failed to reach.
    lost_register: Option<u32>,
    /// How many PIPE_CONTROLs in a row have not stalled.
    controls_without_stall: u32,
    /// Walkers that no stall has waited for.
    running: Vec<(Located, Dispatch)>,
    /// How many of the batch's walkers have ended.
    ended: u32,
    maintenance: Maintenance,
    /// Whether a walker has read state since the state cache was invalidated.
    state_is_cached: bool,
    /// Whether the heaps have moved under that cached state.
    state_is_stale: bool,
    needs_media_flush: bool,
    /// With timing: when the batch started.
    modelled_start: Option<u64>,
    stopwatch: &'a mut Stopwatch,
    dump: Option<String>,
}

pub fn execute(
    machine: &Machine,
    workers: &mut Workers,
    image: &mut ContextImage,
    batch: &Batch,
    stopwatch: &mut Stopwatch,
) -> Outcome {
    let settings = &machine.settings;
    let mut streamer = Streamer {
        machine,
        family: settings.gpu().family,
        workers,
        image,
        memory: &batch.memory,
        history: History::new(&batch.memory),
        objection: batch.objection.as_deref(),
        lost_register: None,
        controls_without_stall: 0,
        running: Vec::new(),
        ended: 0,
        maintenance: Maintenance::default(),
        state_is_cached: false,
        state_is_stale: false,
        needs_media_flush: false,
        modelled_start: settings.timing.then(|| machine.clock.next_tick()),
        stopwatch,
        dump: settings.dump.as_ref().map(|_| dump::batch(&batch.memory, batch.priority)),
    };
    let outcome = streamer.run(batch.start);
    streamer.write_findings();
    outcome
}

impl Streamer<'_> {
    /// Executes commands until the batch ends.
    fn run(&mut self, start: u64) -> Outcome {
        let mut cursor = Cursor { next: Some(start), caller: None };
        let mut dwords = Vec::new();
        for _ in 0..COMMAND_LIMIT {
            let Some(address) = cursor.next else { return Ok(()) };
            let command = self
                .fetch(address, &mut dwords)
                .map_err(|violation| violation.at(format_args!("{address:#014x} in the batch")))?;
            if let Some(text) = &mut self.dump {
                *text += &dump::command(self.family, command, &dwords);
            }
            self.step(command, &dwords, &mut cursor).map_err(|violation| violation.at(command))?;
        }
        Err(Violation::new(Rule::Submission, "the batch does not end, so the GPU is reset"))
    }

    /// Reads a command into `dwords`.
    fn fetch(&self, address: u64, dwords: &mut Vec<u32>) -> Outcome<Located> {
        let [header] = self.memory.dwords(address)?;
        let (kind, length) = commands::identify(self.family, header).ok_or_else(|| {
            let message = format_args!("unknown or short command {header:#010x}");
            Violation::new(Rule::NotSimulated, message)
        })?;
        dwords.clear();
        for index in 0..length as u64 {
            dwords.extend(self.memory.dwords::<1>(address + 4 * index)?);
        }
        Ok(Located { kind, address })
    }

    /// Executes a command, and moves the cursor on.
    fn step(&mut self, command: Located, dwords: &[u32], cursor: &mut Cursor) -> Outcome {
        let end = command.address + size_of_val(dwords) as u64;
        cursor.next = Some(end);
        match command.kind.unpack(self.family.encoding, dwords) {
            Command::BatchStart(start) => self.jump(start, end, cursor)?,
            Command::BatchEnd(_) => self.end_batch(end, cursor)?,
            Command::Predicate(predicate) => self.set_predicate(predicate),
            Command::Math(_) => self.math(dwords)?,
            Command::SemaphoreWait(wait) => self.wait_for_semaphore(wait)?,
            Command::StoreImmediate(store) => self.store_immediates(store, dwords)?,
            Command::LoadRegisterImmediate(_) => self.load_immediates(dwords)?,
            Command::StoreRegister(store) => self.store_register(store)?,
            Command::LoadRegister(load) => self.load_register(load)?,
            Command::CopyRegister(copy) => self.copy_register(copy)?,
            Command::CopyMemory(copy) => self.copy_memory(copy)?,

            Command::BaseAddress(heaps) => self.set_heaps(&heaps)?,
            Command::PipelineSelect(select) => self.select_pipeline(select)?,
            Command::PipeControl(control) => self.pipe_control(control)?,
            Command::FrontEnd(front_end) => self.set_front_end(front_end)?,
            Command::LoadConstants(load) => self.load_constants(load)?,
            Command::LoadDescriptors(load) => self.load_descriptors(load)?,
            Command::MediaFlush(_) => self.needs_media_flush = false,
            Command::Walker(walker) => self.start_walker(command, &walker)?,

            Command::ColorCalculator(pointer) => self.image.has_color_calculator = pointer.is_valid,
            Command::BindingPool(pool) => {
                let is_used = pool.is_enabled && self.family.commands.has_binding_table_pool;
                self.image.binding_pool = is_used.then_some(pool.address);
            }
            Command::Primitive(draw) => {
                require!(draw.vertices == 0, Rule::NotSimulated, "drawing is not simulated");
            }
            // Nothing can be drawn, so the rest of the 3D pipeline's state has no effect.
            Command::VertexStatistics(_) | Command::RenderState(_) => {}
            // Memory is flat.
            Command::ComputeMode(_) => {}
            // Threads are never preempted, so the system routine and its save area go unused.
            Command::SystemRoutine(_)
            | Command::SaveArea(_)
            | Command::ArbitrationCheck(_)
            | Command::ArbitrationOnOff(_) => {}
            Command::Noop(_) | Command::UserInterrupt(_) => {}
        }
        Ok(())
    }

    /// `end` is the address after the command.
    fn jump(&self, start: BatchStart, end: u64, cursor: &mut Cursor) -> Outcome {
        if start.is_predicated && !self.predicate() {
            return Ok(());
        }
        if start.is_second_level {
            let is_first_level = cursor.caller.replace(end).is_none();
            require!(is_first_level, Rule::NotSimulated, "batches have only two levels");
        }
        cursor.next = Some(start.address);
        self.check_prefetch(end)
    }

    /// `end` is the address after the command.
    fn end_batch(&mut self, end: u64, cursor: &mut Cursor) -> Outcome {
        self.check_prefetch(end)?;
        cursor.next = cursor.caller.take();
        if cursor.next.is_none() {
            self.stall()?;
            self.check_l3_restored()?;
        }
        Ok(())
    }

    fn check_prefetch(&self, end: u64) -> Outcome {
        let padded = self.memory.is_mapped(end, PREFETCH_BYTES);
        require!(
            padded,
            Rule::Prefetch,
            "the {PREFETCH_BYTES} bytes after a batch are prefetched, so must be mapped"
        );
        Ok(())
    }

    fn write_findings(&mut self) {
        self.machine.record_ignored();
        if let (Some(path), Some(dump)) = (&self.machine.settings.dump, &mut self.dump) {
            output::append(path, &std::mem::take(dump));
        }
    }

    fn timestamp(&self) -> u64 {
        let clock = &self.machine.clock;
        clock.ticks(match self.modelled_start {
            Some(start) => start + self.stopwatch.elapsed().as_nanos() as u64,
            None => clock.nanoseconds(),
        })
    }

    /// Waits for the running walkers. If there are several, none may depend on another.
    fn stall(&mut self) -> Outcome {
        let running = std::mem::take(&mut self.running);
        let settings = &self.machine.settings;
        let mut overlapping = (running.len() > 1).then(Footprint::default);
        for (command, dispatch) in &running {
            let walker = Walker { settings, memory: self.memory, dispatch };
            let preemption = self.written_fields::<PreemptionControl>();
            self.stopwatch.start_walker(preemption.map(|control| control.granularity));
            let launch = self
                .workers
                .run(self.machine, walker, &self.history, overlapping.as_mut(), self.stopwatch)
                .map_err(|violation| violation.at(command))?;
            self.ended = dispatch.number;
            if settings.record_launches {
                self.machine.journal.launch(launch);
            }
        }
        if running.is_empty() { Ok(()) } else { self.history.check_aliases() }
    }
}
