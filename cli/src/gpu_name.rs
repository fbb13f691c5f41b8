//! The GPU that a flag names.

use gen_device::{GPUS, Gpu};
use std::collections::BTreeSet;

pub fn parse(name: &str) -> Result<&'static Gpu, String> {
    Gpu::by_name(name).ok_or_else(|| {
        let families: BTreeSet<&str> = GPUS.iter().map(|gpu| gpu.family.name).collect();
        format!("expected {}, or the PCI id of such a GPU", Vec::from_iter(families).join(", "))
    })
}
