//! The command streamer: reads a batch, keeps the context's state, and starts walkers.
//!
//! As on hardware, the streamer runs ahead of its walkers. They execute only when it stalls.

mod commands;
mod l3;
mod launch;
mod narrow;
pub mod parser;
mod pipeline;
mod registers;

use gen_device::{Encoding, Family};
use rustc_hash::FxHashMap;

pub use registers::TIMESTAMP;

use crate::base::memory::{Memory, address_in};
use crate::base::{Outcome, Rule, Violation, bit, output, require};
use crate::check::hazards::{Footprint, History};
use crate::gpu::dispatch::{Dispatch, Heaps, Maintenance, Scratch};
use crate::gpu::walker::Walker;
use crate::run::{Machine, Workers};
use crate::timing::timeouts::{PREEMPTION_CONTROL, Stopwatch};
use commands::{Kind, Located};

/// The streamer reads this far past the command that it executes (Mesa's `cs_prefetch_size`).
const PREFETCH_BYTES: usize = 512;
/// A batch of more commands than this is taken to loop for ever.
const COMMAND_LIMIT: u32 = 50_000_000;

/// What `MEDIA_VFE_STATE` sets.
#[derive(Clone, Copy)]
struct FrontEnd {
    scratch: Option<Scratch>,
    threads: u32,
    constant_bytes: usize,
}

/// The state that a hardware context keeps between batches.
#[derive(Default)]
pub struct ContextImage {
    registers: FxHashMap<u32, u32>,
    is_gpgpu: bool,
    has_color_calculator: bool,
    heaps: Option<Heaps>,
    /// Where Gen7's heaps end, in the order of [`Heaps`]; 0 for no end.
    upper_bounds: [u64; 5],
    /// Where binding tables are, if not in the surface heap.
    binding_pool: Option<u64>,
    front_end: Option<FrontEnd>,
    descriptors: Vec<u8>,
    constants: Vec<u8>,
}

/// Commands to execute, and all the memory that they can reach.
pub struct Batch {
    pub memory: Memory,
    pub start: u64,
    /// Why it runs unprivileged, where there is a command parser.
    pub objection: Option<parser::Objection>,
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
        dump: settings.dump.as_ref().map(|_| format!("batch of process {}\n", std::process::id())),
    };
    let outcome = streamer.run(batch.start);
    streamer.write_findings();
    outcome
}

impl Streamer<'_> {
    fn run(&mut self, mut address: u64) -> Outcome {
        let mut return_address = None;
        let mut dwords = Vec::new();
        for _ in 0..COMMAND_LIMIT {
            let (command, length) = self.fetch(address, &mut dwords)?;
            address += 4 * length as u64;
            let located = |violation: Box<Violation>| violation.at(command);
            match command.kind {
                Kind::BatchStart if bit(dwords[0], 15) && !self.predicate() => {}
                Kind::BatchStart => {
                    if bit(dwords[0], 22) && return_address.replace(address).is_some() {
                        return Err(located(Violation::new(
                            Rule::NotSimulated,
                            "batches have only two levels",
                        )));
                    }
                    self.check_prefetch(address).map_err(located)?;
                    address = address_in(dwords[1], dwords[2], 2);
                }
                Kind::BatchEnd => {
                    self.check_prefetch(address).map_err(located)?;
                    match return_address.take() {
                        Some(next) => address = next,
                        None => {
                            return self
                                .stall()
                                .and_then(|()| self.check_l3_restored())
                                .map_err(located);
                        }
                    }
                }
                _ => self.command(command, &dwords).map_err(located)?,
            }
        }
        Err(Violation::new(Rule::Submission, "the batch does not end, so the GPU is reset"))
    }

    /// Reads a command, in the layout of Gen8, and gives the length that it has in the batch.
    fn fetch(&mut self, address: u64, dwords: &mut Vec<u32>) -> Outcome<(Located, usize)> {
        let in_batch =
            |violation: Box<Violation>| violation.at(format_args!("{address:#014x} in the batch"));
        let [header] = self.memory.dwords(address).map_err(in_batch)?;
        let Some((kind, length)) = commands::identify(self.family.encoding, header) else {
            return Err(in_batch(Violation::new(
                Rule::NotSimulated,
                format_args!("unknown or short command {header:#010x}"),
            )));
        };
        dwords.clear();
        for index in 0..length as u64 {
            dwords.extend(self.memory.dwords::<1>(address + 4 * index).map_err(in_batch)?);
        }
        let command = Located { kind, address };
        let dump =
            self.dump.as_mut().filter(|_| kind != Kind::Noop).map(|dump| (dump, dwords.clone()));
        if self.family.encoding < Encoding::Gen8 {
            narrow::widen(kind, dwords);
        }
        if let Some((dump, raw)) = dump {
            *dump += &commands::describe(command, &raw, dwords);
        }
        Ok((command, length))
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

    fn command(&mut self, command: Located, dwords: &[u32]) -> Outcome {
        match command.kind {
            // The hardware skips these in an unprivileged batch.
            Kind::LoadRegisterImmediate
            | Kind::LoadRegister
            | Kind::CopyRegister
            | Kind::StoreRegister
                if self.objection.is_some() =>
            {
                self.lost_register.get_or_insert(dwords[1]);
            }
            Kind::Predicate => self.set_predicate(dwords[0]),
            Kind::Math => return self.math(&dwords[1..]),
            Kind::SemaphoreWait => return self.wait_for_semaphore(dwords),
            Kind::StoreImmediate => {
                return self.store(address_in(dwords[1], dwords[2], 2), &dwords[3..]);
            }
            Kind::LoadRegisterImmediate => {
                for &[register, value] in dwords[1..].as_chunks().0 {
                    self.set_register(register, value)?;
                }
            }
            Kind::StoreRegister if bit(dwords[0], 21) && !self.predicate() => {}
            Kind::StoreRegister => {
                return self
                    .store(address_in(dwords[2], dwords[3], 2), &[self.register(dwords[1])]);
            }
            Kind::LoadRegister => {
                return self
                    .set_register(dwords[1], self.load(address_in(dwords[2], dwords[3], 2))?);
            }
            Kind::CopyRegister => return self.set_register(dwords[2], self.register(dwords[1])),
            Kind::CopyMemory => {
                let value = self.load(address_in(dwords[3], dwords[4], 2))?;
                return self.store(address_in(dwords[1], dwords[2], 2), &[value]);
            }
            Kind::BaseAddress => return self.set_heaps(dwords),
            Kind::PipelineSelect => return self.select_pipeline(dwords[0]),
            Kind::FrontEnd => return self.set_front_end(dwords),
            Kind::LoadConstants => return self.load_constants(dwords),
            Kind::LoadDescriptors => return self.load_descriptors(dwords),
            Kind::MediaFlush => self.needs_media_flush = false,
            Kind::Walker => return self.start_walker(command, dwords),
            Kind::ColorCalculator => self.image.has_color_calculator = bit(dwords[1], 0),
            Kind::BindingPool => {
                let is_used = bit(dwords[1], 11) && self.family.encoding >= Encoding::Gen11;
                self.image.binding_pool = is_used.then(|| address_in(dwords[1], dwords[2], 12));
            }
            Kind::Primitive => {
                require!(dwords[2] == 0, Rule::NotSimulated, "drawing is not simulated")
            }
            Kind::PipeControl => return self.pipe_control(dwords),
            // Threads are never preempted, so the system routine and its save area go unused.
            Kind::SystemRoutine
            | Kind::SaveArea
            | Kind::ArbitrationCheck
            | Kind::ArbitrationOnOff => {}
            Kind::Noop | Kind::UserInterrupt | Kind::VertexStatistics | Kind::RenderState => {}
            Kind::BatchStart | Kind::BatchEnd => unreachable!("`run` follows jumps"),
        }
        Ok(())
    }

    fn load(&self, address: u64) -> Outcome<u32> {
        self.history.check_streamer_read(address, &self.maintenance)?;
        self.memory.dwords(address).map(|[value]| value)
    }

    /// A driver may take a store as the sign to exit, so findings are written first.
    fn store(&mut self, address: u64, dwords: &[u32]) -> Outcome {
        self.write_findings();
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        self.memory.write(
            address,
            &dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect::<Vec<_>>(),
        )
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
            self.stopwatch.start_walker(self.image.registers.get(&PREEMPTION_CONTROL).copied());
            let launch = self
                .workers
                .run(walker, &self.history, overlapping.as_mut(), self.stopwatch)
                .map_err(|violation| violation.at(command))?;
            self.ended = dispatch.number;
            if settings.record_launches {
                self.machine.journal.launch(launch);
            }
        }
        if running.is_empty() { Ok(()) } else { self.history.check_aliases() }
    }
}
