//! A usable GPU, and its limits.

use super::pci::PciAddress;
use crate::image::Tiling;
use crate::payload::{REGISTER_BYTES, local_id_bytes};
use gen_device::Gpu;
use std::path::PathBuf;

/// A usable GPU, as the kernel describes it.
#[derive(Clone, Debug)]
pub struct Adapter {
    pub path: PathBuf,
    pub gpu: &'static Gpu,
    /// The PCI revision id.
    pub revision: u8,
    /// Unless sysfs is hidden.
    pub pci_address: Option<PciAddress>,
    /// The execution units that fusing has left.
    pub eus: u32,
    pub subslices: u32,
    pub max_frequency_mhz: Option<u32>,
    pub timestamp_hz: u32,
    /// How much one [`Device`](crate::Device) may allocate for the application.
    pub memory_bytes: u64,
    pub address_space_bytes: u64,
    /// How images of two and three dimensions are stored.
    pub tiling: Tiling,
    /// The most that the smallest subslice runs.
    pub(crate) threads_per_group: u32,
    /// A context has its own address space, and chooses its objects' addresses. Otherwise the
    /// kernel places and relocates them.
    pub pins_objects: bool,
}

impl Adapter {
    /// Whether the GPU's addresses reach as far as the process's, which
    /// [`Placement::Shared`](crate::Placement::Shared) needs.
    pub fn can_share_addresses(&self) -> bool {
        self.address_space_bytes >= 1 << 47
    }

    /// How another driver's tiles lie in this machine's memory, if the CPU can follow that.
    pub fn swizzled(&self, tiling: Tiling) -> Option<Tiling> {
        match (tiling, self.tiling) {
            (Tiling::Linear, _) | (_, Tiling::Y) => Some(tiling),
            (Tiling::Y, Tiling::SwizzledY) => Some(Tiling::SwizzledY),
            _ => None,
        }
    }

    pub fn max_surface_bytes(&self) -> u64 {
        self.gpu.family.commands.max_surface_bytes
    }

    /// Whether a walker can cover a box of groups that starts anywhere. Otherwise a box that is
    /// offset along one axis must be a single group thick along all later ones.
    pub fn walks_any_box(&self) -> bool {
        !self.gpu.family.commands.restarts_rows_at_zero
    }

    /// The threads that can run at once.
    pub fn threads(&self) -> u32 {
        self.eus * self.gpu.topology.threads_per_eu
    }

    /// The most work-items in a group of a kernel with this payload.
    pub fn max_group_size(&self, simd: u32, id_dimensions: u32, cross_thread_bytes: u32) -> u32 {
        /// The longest Constant URB Entry Read Length.
        const MAX_REGISTERS: u32 = 63;
        let registers = (local_id_bytes(simd, id_dimensions) + cross_thread_bytes) / REGISTER_BYTES;
        simd * match registers {
            _ if self.gpu.family.commands.has_indirect_payload => self.threads_per_group,
            1..=MAX_REGISTERS => self.threads_per_group.min(self.constant_registers() / registers),
            _ => 0,
        }
    }

    /// The room for all of a group's payloads, where they are loaded as constants (Ivy Bridge's
    /// manual, volume 2 part 2, "CURBE Allocation Size").
    pub(crate) fn constant_registers(&self) -> u32 {
        if self.gpu.topology.subslices() == 1 { 480 } else { 2016 }
    }
}
