//! A walker as the command streamer hands it over, and the places that its groups can take.

use gen_device::Gpu;

use crate::base::first_lanes;
use crate::base::memory::PAGE_BYTES;
use crate::base::report::Launch;

/// Each subslice has this many barriers (Skylake manual, volume 4).
const BARRIERS_PER_SUBSLICE: u32 = 16;

/// A range of GPU addresses that state offsets are relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heap {
    pub base: u64,
    pub bytes: u64,
}

/// What `STATE_BASE_ADDRESS` sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heaps {
    pub general: Heap,
    pub surface: Heap,
    pub dynamic: Heap,
    pub indirect: Heap,
    pub instruction: Heap,
}

/// Per-thread scratch space, in the general heap.
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    pub offset: u64,
    pub bytes_per_thread: u64,
    /// The same size, as the command and r0.3 give it.
    pub size_field: u32,
}

impl Scratch {
    /// Where a thread slot's share starts in the general heap.
    pub fn offset_of(self, slot: u16) -> u64 {
        self.offset + u64::from(slot) * self.bytes_per_thread
    }
}

/// For each kind of cache maintenance, the last walker that had ended when it was done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Maintenance {
    pub flushed: u32,
    /// By [`ReadOnlyCache`].
    pub invalidated: [u32; 2],
}

/// All the state that a walker's threads depend on.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// Counts the batch's walkers from 1.
    pub number: u32,
    pub maintenance: Maintenance,
    pub heaps: Heaps,
    pub kernel: u64,
    pub simd: u32,
    pub first_group: [u32; 3],
    pub group_counts: [u32; 3],
    /// How many of those groups, in the order of their ids, come before the walker's first.
    pub skipped_groups: u64,
    /// The dispatch mask and the registers from r1 on, for each thread of a group.
    pub threads: Vec<(u32, Vec<u8>)>,
    /// As r0.4 has it, and as an address.
    pub binding_table: u32,
    pub binding_address: u64,
    pub sampler_table: u32,
    pub local_bytes: u32,
    pub has_barrier: bool,
    /// L3 may take what the sampler reads to be read-only.
    pub takes_l3_shortcut: bool,
    /// The first value of cr0.0.
    pub control: u32,
    pub scratch: Option<Scratch>,
    /// How many threads may run at once.
    pub thread_limit: u32,
}

impl Dispatch {
    pub fn groups(&self) -> u64 {
        self.group_counts
            .iter()
            .fold(1, |product: u64, &count| product.saturating_mul(count.into()))
            .saturating_sub(self.skipped_groups)
    }

    /// The kernel's offset from the instruction base.
    pub fn entry(&self) -> u32 {
        (self.kernel - self.heaps.instruction.base) as u32
    }

    /// Moves each walker to other thread slots than its predecessors used.
    pub fn slot_rotation(&self) -> usize {
        const PRIME: usize = 59;
        PRIME * self.number as usize
    }

    /// How many thread slots its threads' numbers range over.
    pub fn slot_count(&self, gpu: &Gpu) -> u32 {
        if gpu.family.has_dense_thread_slots {
            return self.thread_limit;
        }
        let earlier_slices = (gpu.topology.slices - 1) * gpu.family.slot_subslices_per_slice;
        (earlier_slices + physical_subslices(gpu)) * gpu.family.slots_per_subslice
    }

    pub fn group_id(&self, index: u64) -> [u32; 3] {
        let ([columns, rows, _], index) =
            (self.group_counts.map(u64::from), index + self.skipped_groups);
        let place = [index % columns, index / columns % rows, index / columns / rows];
        std::array::from_fn(|axis| self.first_group[axis] + place[axis] as u32)
    }

    /// The report's entry, before anything has run.
    pub fn launch(&self) -> Launch {
        let groups = self.groups();
        let items: u32 = self.threads.iter().map(|(mask, _)| mask.count_ones()).sum();
        Launch {
            kernel: self.kernel,
            work_items: groups.saturating_mul(items.into()),
            groups,
            simd: self.simd,
            threads: groups.saturating_mul(self.threads.len() as u64),
            ..Launch::default()
        }
    }
}

/// How many of a slice's numbers for subslices can be in use.
fn physical_subslices(gpu: &Gpu) -> u32 {
    gpu.family.commands.used_subslices_per_slice.unwrap_or(gpu.family.slot_subslices_per_slice)
}

/// What a group holds while it runs.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub subslice: usize,
    pub barrier: u32,
    /// Each thread's slot, which is its FFTID.
    pub slots: Vec<u16>,
    /// The lowest slot of its subslice.
    pub first_slot: u16,
    /// Where its local memory starts in the subslice's, in pages.
    pub local_index: u32,
}

struct Subslice {
    first_slot: u16,
    /// Slots are reused in the order in which they came free, so that all of them get used.
    free_slots: std::collections::VecDeque<u16>,
    free_barriers: u32,
    free_local_bytes: u32,
}

/// The GPU's unused thread slots, barriers and local memory.
pub struct Vacancies {
    subslices: Vec<Subslice>,
    next: usize,
    free_threads: usize,
}

impl Vacancies {
    /// Allocation starts at a place that `rotation` picks.
    pub fn new(gpu: &Gpu, dispatch: &Dispatch, rotation: usize) -> Self {
        let slots = (gpu.topology.eus_per_subslice * gpu.topology.threads_per_eu) as usize;
        let count = gpu.topology.subslices() as usize;
        let subslice = |index: usize| {
            // Slots are numbered as if no subslice were fused off. The gaps come first in each
            // slice and subslice, so that the highest slots get used.
            let enabled = gpu.topology.subslices_per_slice as usize;
            let numbered = gpu.family.slot_subslices_per_slice as usize;
            let fused_off = physical_subslices(gpu) as usize - enabled;
            let number = index / enabled * numbered + fused_off + index % enabled;
            let first = match gpu.family.has_dense_thread_slots {
                true => index * slots,
                false => (number + 1) * gpu.family.slots_per_subslice as usize - slots,
            };
            Subslice {
                first_slot: first as u16,
                free_slots: (0..slots)
                    .map(|slot| (first + (slot + rotation / count) % slots) as u16)
                    .filter(|&slot| u32::from(slot) < dispatch.slot_count(gpu))
                    .collect(),
                free_barriers: first_lanes(BARRIERS_PER_SUBSLICE),
                free_local_bytes: gpu.family.local_memory_bytes,
            }
        };
        Self {
            subslices: (0..count).map(subslice).collect(),
            next: rotation % count,
            free_threads: dispatch.thread_limit as usize,
        }
    }

    /// Finds room for one more group, in the subslices' turn.
    pub fn take(&mut self, dispatch: &Dispatch, placement: &mut Placement) -> bool {
        let (threads, count) = (dispatch.threads.len(), self.subslices.len());
        let fits = |subslice: &Subslice| {
            threads <= self.free_threads.min(subslice.free_slots.len())
                && dispatch.local_bytes <= subslice.free_local_bytes
                && (subslice.free_barriers != 0 || !dispatch.has_barrier)
        };
        let mut turn = (self.next..count).chain(0..self.next);
        let Some(index) = turn.find(|&index| fits(&self.subslices[index])) else { return false };
        let subslice = &mut self.subslices[index];
        (placement.subslice, placement.first_slot) = (index, subslice.first_slot);
        placement.slots.clear();
        placement.slots.extend(subslice.free_slots.drain(..threads));
        placement.barrier = 0;
        if dispatch.has_barrier {
            // The highest, so that code which assumes barrier 0 is caught.
            placement.barrier = subslice.free_barriers.ilog2();
            subslice.free_barriers ^= 1 << placement.barrier;
        }
        subslice.free_local_bytes -= dispatch.local_bytes;
        placement.local_index = subslice.free_local_bytes / PAGE_BYTES as u32 % 16;
        self.free_threads -= threads;
        self.next = (index + 1) % count;
        true
    }

    /// Frees one thread's slot.
    pub fn release_slot(&mut self, placement: &Placement, slot: u16) {
        self.subslices[placement.subslice].free_slots.push_back(slot);
        self.free_threads += 1;
    }

    /// Frees what a group's threads shared.
    pub fn release_shared(&mut self, dispatch: &Dispatch, placement: &Placement) {
        let subslice = &mut self.subslices[placement.subslice];
        subslice.free_barriers |= u32::from(dispatch.has_barrier) << placement.barrier;
        subslice.free_local_bytes += dispatch.local_bytes;
    }
}
