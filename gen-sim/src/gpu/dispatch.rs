//! A walker as the command streamer hands it over.

use gen_device::Gpu;

use crate::base::report::Launch;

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
    /// By [`crate::base::watch::ReadOnlyCache`].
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
    pub has_fused_eus: bool,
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
        let [columns, rows, _] = self.group_counts.map(u64::from);
        let index = index + self.skipped_groups;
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
pub fn physical_subslices(gpu: &Gpu) -> u32 {
    gpu.family.commands.used_subslices_per_slice.unwrap_or(gpu.family.slot_subslices_per_slice)
}
