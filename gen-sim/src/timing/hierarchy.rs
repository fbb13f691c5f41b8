//! The caches and links between the EUs and memory. Every walker finds the caches empty.

use gen_device::Gpu;
use gen_isa::Message;

use super::parameters::*;
use super::traffic::{Line, Sent};
use crate::base::memory::LINE_BYTES;
use crate::base::part::Part;
use crate::base::profile::Unit;
use crate::base::random::mix;

/// Links keep time in fractions of a cycle.
const FRACTION: u64 = 256;

#[derive(Clone, Copy, Default)]
struct Way {
    /// 0 when empty.
    tag: u64,
    arrival: u64,
    dirty: bool,
}

/// Set-associative, with each set in order of last use.
struct Cache<const WAYS: usize>(Vec<[Way; WAYS]>);

impl<const WAYS: usize> Cache<WAYS> {
    fn new(bytes: usize) -> Self {
        Self(vec![[Way::default(); WAYS]; bytes / LINE_BYTES as usize / WAYS])
    }

    /// The line's way, and whether it was there already.
    #[inline]
    fn find(&mut self, line: u64) -> (&mut Way, bool) {
        // Hardware hashes addresses too, so that strides do not pile up in one set.
        let sets = self.0.len() as u64;
        let set =
            &mut self.0[(line.wrapping_add(mix(0, line >> sets.ilog2())) & (sets - 1)) as usize];
        let found = set.iter().position(|way| way.tag == line + 1);
        if found != Some(0) {
            let way = found.map_or(Way { tag: line + 1, ..Way::default() }, |index| set[index]);
            set.copy_within(..found.unwrap_or(WAYS - 1), 1);
            set[0] = way;
        }
        (&mut set[0], found.is_some())
    }
}

/// Something that serves one request at a time.
#[derive(Clone, Copy, Default)]
struct Link {
    free_at: u64,
    busy: u64,
}

impl Link {
    /// Returns how long a request at `now` waits. EUs take turns through each slice of time, which
    /// starts at `slice`, so requests come out of order and the link may not idle within it.
    fn reserve(&mut self, slice: u64, now: u64, duration: u64) -> u64 {
        let start = self.free_at.max(slice * FRACTION);
        self.free_at = start + duration;
        self.busy += duration;
        (start / FRACTION).saturating_sub(now)
    }
}

struct Subslice {
    port: Link,
    sampler: Link,
    instructions: Cache<INSTRUCTION_CACHE_WAYS>,
}

/// The work of the units that messages pass through.
#[derive(Clone, Copy)]
pub struct Load {
    /// As if all copies of a unit shared it.
    pub cycles: [(Unit, f64); 5],
    pub dram_lines: u64,
}

impl Load {
    pub fn since(mut self, earlier: Self) -> Self {
        self.cycles.iter_mut().zip(earlier.cycles).for_each(|(now, then)| now.1 -= then.1);
        self.dram_lines -= earlier.dram_lines;
        self
    }
}

pub struct Hierarchy {
    subslices: Vec<Subslice>,
    drops_empty_sends: bool,
    l3: Cache<DATA_CACHE_WAYS>,
    l3_link: Link,
    l3_line_time: u64,
    llc: Option<Cache<DATA_CACHE_WAYS>>,
    llc_link: Link,
    dram: Link,
    dram_line_time: u64,
    /// Mappings in the order of their first use, which numbers them the same in every run.
    objects: Vec<u32>,
    /// When the current slice of time starts.
    pub slice: u64,
}

impl Hierarchy {
    pub fn new(gpu: &Gpu) -> Self {
        let part = Part::of(gpu);
        let subslice = |_| Subslice {
            port: Link::default(),
            sampler: Link::default(),
            instructions: Cache::new(INSTRUCTION_CACHE_BYTES),
        };
        Self {
            subslices: (0..gpu.topology.subslices()).map(subslice).collect(),
            drops_empty_sends: gpu.family.messages.drops_empty_sends,
            l3: Cache::new(part.l3_bytes << gpu.topology.slices.ilog2()),
            l3_link: Link::default(),
            l3_line_time: FRACTION * 100
                / L3_SUSTAINED_PERCENT
                / u64::from(gpu.topology.subslices()),
            llc: gpu.family.has_llc.then(|| Cache::new(LLC_BYTES)),
            llc_link: Link::default(),
            dram: Link::default(),
            dram_line_time: FRACTION * LINE_BYTES * part.clock_mhz / part.dram_megabytes_per_second,
            objects: Vec::new(),
            slice: 0,
        }
    }

    /// So far.
    pub fn load(&self) -> Load {
        let mean = |link: fn(&Subslice) -> Link| {
            let sum: u64 = self.subslices.iter().map(|subslice| link(subslice).busy).sum();
            sum as f64 / self.subslices.len() as f64
        };
        let fractions = [
            (Unit::DataPort, mean(|subslice| subslice.port)),
            (Unit::Sampler, mean(|subslice| subslice.sampler)),
            (Unit::L3, self.l3_link.busy as f64),
            (Unit::Llc, self.llc_link.busy as f64),
            (Unit::Dram, self.dram.busy as f64),
        ];
        Load {
            cycles: fractions.map(|(unit, busy)| (unit, busy / FRACTION as f64)),
            dram_lines: self.dram.busy / self.dram_line_time,
        }
    }

    /// When everything that was written has reached memory.
    pub fn drained_at(&self) -> u64 {
        let ports = self.subslices.iter().map(|subslice| subslice.port);
        ports
            .chain([self.l3_link, self.llc_link, self.dram])
            .map(|link| link.free_at / FRACTION)
            .max()
            .unwrap_or(0)
    }

    /// When a line of code is there, for a thread that comes from the line `previous`.
    pub fn fetch(&mut self, subslice: usize, line: u32, previous: u32, now: u64) -> u64 {
        let (way, present) = self.subslices[subslice].instructions.find(line.into());
        if !present {
            way.arrival =
                now + if line == previous + 1 { PREFETCHED_MISS_LATENCY } else { L3_LATENCY };
        }
        way.arrival.max(now)
    }

    /// When a line that is asked for at `now` reaches the EU.
    fn access(&mut self, line: Line, now: u64) -> u64 {
        let object =
            self.objects.iter().position(|&known| known == line.mapping).unwrap_or_else(|| {
                self.objects.push(line.mapping);
                self.objects.len() - 1
            });
        let key = (object as u64) << 32 | u64::from(line.index);
        let slice = self.slice;
        let now = now + self.l3_link.reserve(slice, now, self.l3_line_time);
        let (near, present) = self.l3.find(key);
        if !present || line.written && !near.dirty {
            let mut arrival = now + self.llc_link.reserve(slice, now, FRACTION) + LLC_LATENCY;
            let mut uncached = Way::default();
            let (far, present) =
                self.llc.as_mut().map_or((&mut uncached, false), |llc| llc.find(key));
            // A write fetches nothing, and is charged at once for going back to memory.
            let reaches_memory =
                if line.written { !std::mem::replace(&mut far.dirty, true) } else { !present };
            if reaches_memory {
                far.arrival =
                    now + self.dram.reserve(slice, now, self.dram_line_time) + DRAM_LATENCY;
            }
            arrival = arrival.max(far.arrival);
            if line.written { near.dirty = true } else { near.arrival = arrival }
        }
        near.arrival.max(now + L3_LATENCY)
    }

    /// When a message that is sent at `now` has been answered.
    pub fn deliver(&mut self, subslice: usize, sent: &Sent, lines: &[Line], now: u64) -> u64 {
        let descriptor = sent.descriptor;
        let slice = self.slice;
        let Subslice { port, sampler, .. } = &mut self.subslices[subslice];
        // The port moves one line, or two registers, in a cycle.
        let registers = descriptor.response.max(descriptor.payload + descriptor.split_payload);
        let cycles =
            (lines.len() as u64).max(sent.serial_cycles).max(u64::from(registers) / 2).max(1);
        let (link, cycles, least_latency) = match descriptor.message {
            _ if sent.lanes == 0 && self.drops_empty_sends => return now,
            Message::Barrier | Message::EndOfThread => return now,
            Message::Sample { .. } => (
                sampler,
                cycles.max(u64::from(sent.lanes) / SAMPLER_LANES_PER_CYCLE),
                SAMPLER_LATENCY,
            ),
            Message::Fence { .. } | Message::RenderFence => (port, 1, L3_LATENCY),
            _ => (port, cycles, LOCAL_LATENCY),
        };
        let served = now + link.reserve(slice, now, cycles * FRACTION) + cycles;
        lines.iter().map(|&line| self.access(line, served)).fold(served + least_latency, u64::max)
    }
}
