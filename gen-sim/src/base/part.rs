//! The particular chip that stands for each family.

use gen_device::Gpu;

pub struct Part {
    /// A late stepping, which needs the fewest workarounds.
    pub revision: u8,
    pub clock_mhz: u64,
    /// What each slice's L3 keeps for data.
    pub l3_bytes: usize,
    /// 80% of the peak.
    pub dram_megabytes_per_second: u64,
    /// Its processes shared an address space between Linux's commits 0b718ba1e884 and 1c8ee8b92fb6,
    /// which is from 5.5 to 5.7.
    pub had_address_spaces_withdrawn: bool,
}

impl Part {
    /// `docs/simulator.md` says where the figures come from.
    pub fn of(gpu: &Gpu) -> Self {
        let (revision, clock_mhz, l3_kib, dram_megabytes_per_second) = match gpu.family.name {
            "ivb" => (9, 1150, 256, 20_000),
            "byt" => (14, 800, 128, 17_000),
            "hsw" => (6, 1200, 256, 20_000),
            "bdw" => (9, 950, 512, 20_000),
            "chv" => (0x35, 600, 256, 20_000),
            "bxt" => (11, 750, 256, 24_000),
            "glk" => (6, 750, 256, 30_000),
            "icl" => (7, 1100, 2048, 48_000),
            "ehl" => (1, 850, 1024, 37_000),
            "tgl" => (3, 1300, 3072, 55_000),
            "rkl" => (4, 1300, 1536, 41_000),
            "adls" => (12, 1450, 1536, 61_000),
            "adlp" => (12, 1400, 3072, 61_000),
            "adln" => (0, 750, 1536, 31_000),
            _ => (6, 1150, 512, 30_000),
        };
        Self {
            revision,
            clock_mhz,
            l3_bytes: l3_kib << 10,
            dram_megabytes_per_second,
            had_address_spaces_withdrawn: gpu.family.name == "chv",
        }
    }
}
