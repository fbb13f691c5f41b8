//! The places that a walker's groups can take: thread slots, barriers and local memory.

use std::collections::VecDeque;

use gen_device::Gpu;

use super::dispatch::{Dispatch, physical_subslices};
use crate::base::first_lanes;
use crate::base::memory::PAGE_BYTES;

/// Each subslice has this many barriers (Skylake manual, volume 4).
const BARRIERS_PER_SUBSLICE: u32 = 16;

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
    free_slots: VecDeque<u16>,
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
        let threads = dispatch.threads.len();
        let count = self.subslices.len();
        let fits = |subslice: &Subslice| {
            threads <= self.free_threads.min(subslice.free_slots.len())
                && dispatch.local_bytes <= subslice.free_local_bytes
                && (subslice.free_barriers != 0 || !dispatch.has_barrier)
        };
        let mut turn = (self.next..count).chain(0..self.next);
        let Some(index) = turn.find(|&index| fits(&self.subslices[index])) else { return false };
        let subslice = &mut self.subslices[index];
        placement.subslice = index;
        placement.first_slot = subslice.first_slot;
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
