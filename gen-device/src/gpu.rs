//! One GPU model, and its execution resources.

use crate::Family;

/// The PCI vendor id of every GPU in the table.
pub const INTEL_VENDOR_ID: u16 = 0x8086;

/// The most threads that a walker can put in a group, whatever a subslice holds.
const MAX_THREADS_PER_GROUP: u32 = 64;

/// The execution resources of a fully enabled part. The kernel reports what fusing has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    pub slices: u32,
    pub subslices_per_slice: u32,
    pub eus_per_subslice: u32,
    pub threads_per_eu: u32,
}

impl Topology {
    pub const fn subslices(&self) -> u32 {
        self.slices * self.subslices_per_slice
    }

    pub const fn eus(&self) -> u32 {
        self.subslices() * self.eus_per_subslice
    }

    /// The most threads in a work-group, which must fit one subslice.
    pub fn threads_per_group(&self) -> u32 {
        (self.eus_per_subslice * self.threads_per_eu).min(MAX_THREADS_PER_GROUP)
    }
}

/// One GPU model.
#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    pub pci_id: u16,
    pub marketing_name: &'static str,
    pub family: &'static Family,
    /// The size of the part within its family, such as `GT2` or `3x6`.
    pub level: &'static str,
    pub topology: Topology,
}

impl Gpu {
    /// Whether its L3 cache is one bank of 320 KiB (`l3_banks` in `intel_device_info.c`).
    pub fn has_small_l3(&self) -> bool {
        (self.family.name, self.level) == ("bxt", "2x6")
    }

    /// How many thread slots scratch and private memory must cover. Slots can be sparse, so this
    /// may exceed the number of threads.
    pub const fn thread_slots(&self) -> u32 {
        self.topology.slices * self.family.slot_subslices_per_slice * self.family.slots_per_subslice
    }
}
