//! The data. Ids and names follow Mesa's `iris_pci_ids.h`, limits its `intel_device_info.c`.

use crate::{Encoding, Family, Gpu, Topology};

const SKYLAKE: Family = Family {
    name: "skl",
    long_name: "Skylake",
    encoding: Encoding::Gen9,
    has_split_send: true,
    has_int64: true,
    has_fp64: true,
    has_llc: true,
    needs_flag_read_before_eot: true,
    forward_goto_inverts: true,
    needs_notification_reset: true,
    address_bits: 48,
    threads_per_eu: 7,
    slot_subslices_per_slice: 4,
    slots_per_subslice: 56,
    thread_slot_mask: 0x1ff,
    barrier_id_mask: 0x8f00_0000,
    local_memory_bytes: 64 << 10,
    max_scratch_bytes_per_thread: 2 << 20,
    timestamp_hz: 12_000_000,
};

const fn skylake_gt2(pci_id: u16, marketing_name: &'static str) -> Gpu {
    Gpu {
        pci_id,
        marketing_name,
        family: &SKYLAKE,
        topology: Topology { slices: 1, subslices_per_slice: 3, eus_per_subslice: 8 },
    }
}

/// Every supported GPU. The first of each family is the one that the family's name selects.
pub static GPUS: &[Gpu] = &[
    skylake_gt2(0x1912, "Intel(R) HD Graphics 530"),
    skylake_gt2(0x1916, "Intel(R) HD Graphics 520"),
    skylake_gt2(0x191b, "Intel(R) HD Graphics 530"),
    skylake_gt2(0x191d, "Intel(R) HD Graphics P530"),
    skylake_gt2(0x191e, "Intel(R) HD Graphics 515"),
    skylake_gt2(0x1921, "Intel(R) HD Graphics 520"),
];
