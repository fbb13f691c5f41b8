//! The table of Intel Gen GPUs: PCI ids, topology and capabilities.
//!
//! Other crates ask a [`Gpu`] for a capability, never for its generation.
#![forbid(unsafe_code)]

mod table;

pub use table::GPUS;

/// The PCI vendor id of every GPU in the table.
pub const INTEL_VENDOR_ID: u16 = 0x8086;

/// The binary layout of instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Gen9,
}

/// What all GPUs of one design share. Code compiled for a family runs on each of its members.
#[derive(Debug, PartialEq, Eq)]
pub struct Family {
    /// The short name that users type, such as `skl`.
    pub name: &'static str,
    pub long_name: &'static str,
    pub encoding: Encoding,
    /// `sends` takes its address and its data from separate registers.
    pub has_split_send: bool,
    /// The ALU works on 64-bit integers.
    pub has_int64: bool,
    pub has_fp64: bool,
    /// The GPU shares the CPU's last-level cache, so ordinary mappings are coherent.
    pub has_llc: bool,
    /// A flag that was written must be read before the thread ends (WaClearArfDependenciesBeforeEot).
    pub needs_flag_read_before_eot: bool,
    /// A forward `goto` moves the lanes whose predicate fails (IGC, `gotoJumpOnTrue`).
    pub forward_goto_inverts: bool,
    /// n0 is cleared before each barrier message (IGC, WaResetN0BeforeGatewayMessage).
    pub needs_notification_reset: bool,
    pub address_bits: u32,
    pub threads_per_eu: u32,
    /// Thread slots are numbered as if each slice had this many subslices, enabled or not.
    pub slot_subslices_per_slice: u32,
    /// Thread slots that each subslice is numbered with.
    pub slots_per_subslice: u32,
    /// The bits of r0.5 that hold the thread's slot (its FFTID).
    pub thread_slot_mask: u32,
    /// The bits of r0.2 that hold the group's barrier id.
    pub barrier_id_mask: u32,
    pub local_memory_bytes: u32,
    pub max_scratch_bytes_per_thread: u32,
    pub timestamp_hz: u32,
}

/// The execution resources of a fully enabled part. The kernel reports what fusing has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    pub slices: u32,
    pub subslices_per_slice: u32,
    pub eus_per_subslice: u32,
}

impl Topology {
    pub const fn subslices(&self) -> u32 {
        self.slices * self.subslices_per_slice
    }

    pub const fn eus(&self) -> u32 {
        self.subslices() * self.eus_per_subslice
    }
}

/// One GPU model.
#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    pub pci_id: u16,
    pub marketing_name: &'static str,
    pub family: &'static Family,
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

    /// How many thread slots scratch and private memory must cover. Slots are sparse, so this
    /// exceeds the number of threads.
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
    fn ids_are_unique() {
        for gpu in GPUS {
            assert_eq!(Gpu::by_pci_id(gpu.pci_id), Some(gpu));
        }
    }
}
