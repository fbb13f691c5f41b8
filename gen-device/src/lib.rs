//! The table of Intel Gen GPUs: PCI ids, topology and capabilities.
//!
//! Other crates ask a [`Gpu`] or its [`Family`] for a capability, never for its generation.
//!
//! Each capability names its source. File names are those of Mesa (`brw_*`, `intel_*`, `crocus_*`,
//! `iris_*`), Intel's compiler (IGC), Intel's driver (NEO) and Linux (`i915_*`). A hash is a commit
//! of Beignet, and a name that starts with `Wa` is an erratum of Intel's manuals.
#![forbid(unsafe_code)]

mod families;
mod family;
mod instructions;
mod models;
mod pipeline;

pub use families::{FAMILIES, OFFERED};
pub use family::{Encoding, Family};
pub use instructions::{Alu, Flow, Messages, Regions};
pub use models::GPUS;
pub use pipeline::{
    ArbitrationRegister, CachePolicies, Commands, Flushes, L3Control, LocalSizeField, Sampling,
    ScratchField,
};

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
    pub fn by_pci_id(pci_id: u16) -> Option<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.pci_id == pci_id)
    }

    /// Finds a GPU by its family's short name (`skl`) or by a hexadecimal PCI id (`0x1912`).
    pub fn by_name(name: &str) -> Option<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.family.name == name).or_else(|| {
            let digits = name.strip_prefix("0x").unwrap_or(name);
            Self::by_pci_id(u16::from_str_radix(digits, 16).ok()?)
        })
    }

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_ids_find_the_same_gpu() {
        let skylake = Gpu::by_name("skl").unwrap();
        assert_eq!(skylake.topology.eus(), 24);
        assert_eq!(Gpu::by_name("0x1912"), Some(skylake));
        assert_eq!(Gpu::by_name("1912"), Some(skylake));
        assert_eq!(Gpu::by_name("0xffff"), None);
        assert_eq!(Gpu::by_name("voodoo"), None);
    }

    #[test]
    fn a_familys_name_selects_its_usual_part() {
        let eus = FAMILIES.map(|family| Gpu::by_name(family.name).unwrap().topology.eus());
        assert_eq!(eus, [16, 4, 20, 24, 16, 24, 18, 24, 18, 24, 64, 32]);
    }

    #[test]
    fn ids_are_unique() {
        for gpu in GPUS {
            assert_eq!(Gpu::by_pci_id(gpu.pci_id), Some(gpu));
        }
    }

    #[test]
    fn every_thread_has_a_slot_that_its_header_can_name() {
        for gpu @ Gpu { family, topology, .. } in GPUS {
            assert!(topology.subslices_per_slice <= family.slot_subslices_per_slice, "{gpu:?}");
            let threads = topology.eus_per_subslice * topology.threads_per_eu;
            assert!(threads <= family.slots_per_subslice, "{gpu:?}");
            assert!(gpu.thread_slots() - 1 <= family.thread_slot_mask, "{gpu:?}");
            assert!(family.min_threads_per_group <= topology.threads_per_group(), "{gpu:?}");
        }
    }
}
