//! Adds up what each instruction asks of the modelled GPU, and shares a walker's cycles out.
//!
//! While the busiest unit works, the cycles go to the instructions that use it. The rest go by
//! where threads spend their time, a wait for a reply counting for the message that asked.

use std::collections::BTreeMap;

use gen_binary::{Record, Surface};
use gen_device::Gpu;
use gen_isa::{Decoded, Message, Space, Type};

use super::cost::{self, Cost};
use super::hierarchy::Load;
use super::parameters::{LOCAL_BANKS, WALKER_OVERHEAD};
use super::traffic::Sent;
use crate::base::memory::LINE_BYTES;
use crate::base::profile::{Cause, Profile, Ratio, Unit};
use crate::gpu::thread::Lanes;

/// One instruction's sums over all threads.
#[derive(Default)]
struct Usage {
    offset: usize,
    /// The cause of all that it costs, if there is one.
    nature: Option<Cause>,
    is_send: bool,
    thread_cycles: u64,
    /// In cycles of the whole GPU.
    busy: BTreeMap<Unit, f64>,
    pipe_cycles: [u64; 2],
    /// Lanes that were dispatched and are off, that were never dispatched, and all.
    diverged_lanes: u64,
    absent_lanes: u64,
    lanes: u64,
    bytes: u64,
    /// Cache lines or turns of the banks: those past what its bytes need, and all.
    waste: Ratio,
    wasted_by: Option<Cause>,
    dram_lines: u64,
    cache_lines: Ratio,
    bank_turns: Ratio,
}

#[derive(Clone, Default)]
struct Thread {
    started_at: u64,
    free_at: u64,
    active: u32,
    dispatched: u32,
    /// When each reply arrives, and the instruction that asked for it.
    replies: Vec<(u64, usize)>,
}

pub struct Profiler {
    gpu: &'static Gpu,
    simd: u32,
    private_surface: Option<u8>,
    /// As the model numbers instructions and places.
    usages: Vec<Usage>,
    threads: Vec<Thread>,
    resident_cycles: u64,
    dispatch_cycles: u64,
}

impl Profiler {
    pub fn new(gpu: &'static Gpu, simd: u32, record: Option<&Record>) -> Self {
        Self {
            gpu,
            simd,
            private_surface: record.and_then(|record| record.binding_of(Surface::Private)),
            usages: Vec::new(),
            threads: vec![Thread::default(); 8 * gpu.topology.eus() as usize],
            resident_cycles: 0,
            dispatch_cycles: 0,
        }
    }

    pub(super) fn add_instruction(
        &mut self,
        Decoded { instruction, offset, .. }: &Decoded,
        cost: &Cost,
    ) {
        let types = || instruction.sources().iter().chain([&instruction.dst]).map(|it| it.ty);
        let nature = match cost.unit {
            cost::Unit::Wait => Some(Cause::Barriers),
            cost::Unit::SecondPipe if types().any(|ty| ty == Type::Df) => Some(Cause::Doubles),
            cost::Unit::SecondPipe if instruction.function.is_some() => Some(Cause::MathUnit),
            cost::Unit::SecondPipe => Some(Cause::LongIntegers),
            _ => None,
        };
        let is_send = cost.unit == cost::Unit::Send;
        self.usages.push(Usage { offset: *offset, nature, is_send, ..Usage::default() });
    }

    pub(super) fn start_thread(&mut self, place: usize, now: u64, dispatch_cycles: u64) {
        self.threads[place] = Thread { started_at: now, free_at: now, ..Thread::default() };
        self.dispatch_cycles += dispatch_cycles;
    }

    pub(super) fn start_block(&mut self, place: usize, lanes: &Lanes) {
        self.threads[place].active = lanes.active.count_ones();
        self.threads[place].dispatched = lanes.dispatched.count_ones();
    }

    pub(super) fn end_thread(&mut self, place: usize, now: u64) {
        self.resident_cycles += now - self.threads[place].started_at;
    }

    pub(super) fn issue(&mut self, place: usize, index: usize, cost: &Cost, start: u64) {
        let thread = &mut self.threads[place];
        let arrived = thread.replies.extract_if(.., |reply| reply.0 <= start).max();
        if let Some((arrival, sender)) = arrived.filter(|reply| reply.0 > thread.free_at) {
            self.usages[sender].thread_cycles += arrival - thread.free_at;
            thread.free_at = arrival;
        }
        let usage = &mut self.usages[index];
        usage.thread_cycles += (start + cost.issue).saturating_sub(thread.free_at);
        thread.free_at = start + cost.issue;
        if !matches!(cost.unit, cost::Unit::Send | cost::Unit::Wait) {
            usage.diverged_lanes += u64::from(thread.dispatched - thread.active);
            usage.absent_lanes += u64::from(self.simd - thread.dispatched);
            usage.lanes += u64::from(self.simd);
        }
        match cost.unit {
            cost::Unit::EitherPipe | cost::Unit::FirstPipe => usage.pipe_cycles[0] += cost.issue,
            cost::Unit::SecondPipe => usage.pipe_cycles[1] += cost.issue,
            _ => {}
        }
    }

    /// `load` is what the message has added to each unit's work.
    pub(super) fn send(
        &mut self,
        place: usize,
        index: usize,
        sent: &Sent,
        lines: u64,
        load: Load,
        answered: u64,
    ) {
        let usage = &mut self.usages[index];
        if sent.descriptor.response > 0 {
            self.threads[place].replies.push((answered, index));
        }
        load.cycles
            .into_iter()
            .for_each(|(unit, cycles)| *usage.busy.entry(unit).or_default() += cycles);
        usage.dram_lines += load.dram_lines;
        usage.bytes += sent.bytes;
        let space = match sent.descriptor.message {
            _ if sent.lanes == 0 => return,
            Message::Scratch { .. } => return usage.nature = Some(Cause::Spills),
            Message::Atomic { .. } => {
                usage.wasted_by = Some(Cause::Atomics);
                return usage.waste +=
                    Ratio(sent.serial_cycles.saturating_sub(1), sent.serial_cycles);
            }
            Message::Untyped { space, .. }
            | Message::ByteScattered { space, .. }
            | Message::Scattered { space, .. }
            | Message::Block { space, .. } => space,
            _ => return,
        };
        if self.private_surface.is_some_and(|index| space == Space::Surface(index)) {
            usage.nature = Some(Cause::PrivateMemory);
        } else if space == Space::LOCAL {
            let needed = sent.bytes.div_ceil(4 * LOCAL_BANKS as u64);
            usage.bank_turns += Ratio(sent.serial_cycles, 1);
            usage.waste += Ratio(sent.serial_cycles.saturating_sub(needed), sent.serial_cycles);
            usage.wasted_by = Some(Cause::BankConflicts);
        } else {
            // Consecutive bytes that do not start a line take one more.
            let needed = sent.bytes.div_ceil(LINE_BYTES) + 1;
            usage.cache_lines += Ratio(lines, 1);
            usage.waste += Ratio(lines.saturating_sub(needed), lines);
            usage.wasted_by = Some(Cause::Strided);
        }
    }

    /// The whole walker's profile, and that of each of its parts. `part_of` takes an offset.
    pub fn finish<P: Ord>(
        mut self,
        cycles: u64,
        part_of: impl Fn(usize) -> P,
    ) -> (Profile, BTreeMap<P, Profile>) {
        let topology = self.gpu.topology;
        let eus = f64::from(topology.eus());
        let mut busy = BTreeMap::from([(Unit::Dispatcher, self.dispatch_cycles as f64)]);
        for usage in &mut self.usages {
            let [either, second] = usage.pipe_cycles.map(|cycles| cycles as f64);
            let each_eu =
                if self.gpu.family.alu.has_one_pipe { either } else { (either + second) / 2.0 };
            usage.busy.insert(Unit::Arithmetic, each_eu / eus);
            usage.busy.insert(Unit::SecondPipe, second / eus);
            usage.busy.iter().for_each(|(&unit, more)| *busy.entry(unit).or_default() += more);
        }
        let of_code = busy.iter().filter(|(unit, _)| **unit != Unit::Dispatcher);
        let busiest = of_code.max_by(|a, b| a.1.total_cmp(b.1));
        let (limit, limit_cycles) =
            busiest.map_or((Unit::Arithmetic, 0.0), |(&unit, &it)| (unit, it));
        let slack = ((cycles - WALKER_OVERHEAD) as f64 - limit_cycles).max(0.0);
        let thread_cycles: u64 = self.usages.iter().map(|usage| usage.thread_cycles).sum();

        let mut parts: BTreeMap<P, Share> = BTreeMap::new();
        for usage in &self.usages {
            let waiting = slack * Ratio(usage.thread_cycles, thread_cycles).value().unwrap_or(0.0);
            parts.entry(part_of(usage.offset)).or_default().add(usage, limit, waiting);
        }
        let parts =
            BTreeMap::from_iter(parts.into_iter().map(|(part, share)| (part, share.rounded())));
        let mut whole = Profile::default();
        parts.values().for_each(|part| whole += part);
        whole.cycles = cycles;
        whole.busy.insert(Unit::Dispatcher, self.dispatch_cycles);
        whole.lost.insert(Cause::LaunchOverhead, WALKER_OVERHEAD);
        whole.occupancy = Ratio(
            self.resident_cycles,
            cycles * u64::from(topology.eus() * topology.threads_per_eu),
        );
        (whole, parts)
    }
}

/// A [`Profile`] of some instructions, before it is rounded.
#[derive(Default)]
struct Share {
    cycles: f64,
    busy: BTreeMap<Unit, f64>,
    lost: BTreeMap<Cause, f64>,
    counts: Profile,
}

impl Share {
    fn add(&mut self, usage: &Usage, limit: Unit, waiting: f64) {
        let working = usage.busy.get(&limit).copied().unwrap_or(0.0);
        let cycles = working + waiting;
        self.cycles += cycles;
        usage.busy.iter().for_each(|(&unit, more)| *self.busy.entry(unit).or_default() += more);
        self.counts.idle_lanes += Ratio(usage.diverged_lanes + usage.absent_lanes, usage.lanes);
        self.counts.cache_lines += usage.cache_lines;
        self.counts.bank_turns += usage.bank_turns;

        let share = |part, whole| Ratio(part, whole).value().unwrap_or(0.0);
        let mut lose = |cause, cycles: f64| {
            *self.lost.entry(cause).or_default() += cycles;
            cycles
        };
        let diverged = lose(Cause::Divergence, cycles * share(usage.diverged_lanes, usage.lanes));
        let absent = lose(Cause::PartialThreads, cycles * share(usage.absent_lanes, usage.lanes));
        if let Some(cause) = usage.nature {
            lose(cause, cycles - diverged - absent);
        } else if usage.is_send {
            let wasted = share(usage.waste.0, usage.waste.1);
            // A line that comes from memory is wasted only if the rest of it is never used.
            let fetched = usage.dram_lines * LINE_BYTES;
            let unused = share(fetched.saturating_sub(usage.bytes), fetched);
            let wasted_work = if limit == Unit::Dram { unused.min(wasted) } else { wasted };
            if let Some(cause) = usage.wasted_by {
                lose(cause, working * wasted_work + waiting * wasted);
            }
            lose(Cause::Latency, waiting * (1.0 - wasted));
        }
    }

    fn rounded(self) -> Profile {
        fn round<K: Ord>(sums: BTreeMap<K, f64>) -> BTreeMap<K, u64> {
            let rounded = sums.into_iter().map(|(key, sum)| (key, sum.round() as u64));
            rounded.filter(|entry| entry.1 != 0).collect()
        }
        Profile {
            cycles: self.cycles.round() as u64,
            busy: round(self.busy),
            lost: round(self.lost),
            ..self.counts
        }
    }
}
