//! What one walker needs.

use crate::gpu::Adapter;
use crate::image::{Image, Sampler};
use crate::memory::Buffer;
use crate::payload::{GroupShape, LaneOrder, REGISTER_BYTES, local_id_bytes};
use std::sync::Arc;

/// The alignment of a kernel's first instruction.
pub const KERNEL_ALIGNMENT: usize = 64;
/// Instruction prefetch reads this far past a kernel's end.
pub const KERNEL_PADDING: usize = 512;
/// Higher binding-table indices have special meanings.
pub const MAX_BINDINGS: usize = 240;
/// A message descriptor has four bits for the index.
pub const MAX_SAMPLERS: usize = 16;

/// An entry of the binding table.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// A range of GPU addresses, below 4 GiB in size and possibly empty.
    Bytes {
        address: u64,
        len: u64,
        /// The memory is a dma-buf.
        is_foreign: bool,
    },
    Image(Image),
    /// Every address of a GPU whose addresses have fewer than 32 bits.
    AddressSpace,
}

impl Binding {
    pub const NULL: Binding = Binding::Bytes { address: 0, len: 0, is_foreign: false };

    pub fn address(&self) -> u64 {
        match *self {
            Binding::Bytes { address, .. } | Binding::Image(Image { address, .. }) => address,
            Binding::AddressSpace => 0,
        }
    }

    /// Media block messages take an image's width in dwords (Broxton manual, volume 2c,
    /// RENDER_SURFACE_STATE).
    pub fn for_media_blocks(mut self) -> Binding {
        const MAX_WIDTH: u32 = 1 << 14;
        if let Binding::Image(Image { size: [width, ..], layout, .. }) = &mut self {
            *width = (*width * layout.pixel_bytes as u32).div_ceil(4).min(MAX_WIDTH);
        }
        self
    }
}

/// What a launch takes of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub(crate) bindings: usize,
    pub(crate) payload_bytes: usize,
    pub(crate) further_walkers: usize,
}

impl Footprint {
    /// An upper bound, for any SIMD width.
    pub fn new(adapter: &Adapter, bindings: usize, threads: u32, cross_thread_bytes: u32) -> Self {
        const MAX_LOCAL_ID_BYTES: u32 = 3 * 2 * REGISTER_BYTES;
        let copies = if adapter.gpu.family.commands.has_indirect_payload { 1 } else { threads };
        let payload_bytes = threads * MAX_LOCAL_ID_BYTES + copies * cross_thread_bytes;
        Footprint { bindings, payload_bytes: payload_bytes as usize, further_walkers: 0 }
    }

    /// Of two launches that must share a batch.
    pub fn and(self, other: Footprint) -> Footprint {
        Footprint {
            bindings: self.bindings + other.bindings,
            payload_bytes: self.payload_bytes + other.payload_bytes,
            further_walkers: self.further_walkers + other.further_walkers + 1,
        }
    }
}

/// A box of equally sized work-groups.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// A [`Placement::Low`](crate::Placement::Low) buffer.
    pub code: &'a Arc<Buffer>,
    pub code_offset: u32,
    pub simd: u32,
    pub local_id_dimensions: u32,
    pub lane_order: LaneOrder,
    /// Whole registers.
    pub cross_thread: &'a [u8],
    /// The 64-bit GPU addresses in `cross_thread`, each after its offset there.
    pub pointers: &'a [(u32, u64)],
    pub bindings: &'a [Binding],
    pub samplers: &'a [Sampler],
    pub local_bytes: u32,
    pub uses_barrier: bool,
    /// The kernel may read from an image what it has written there.
    pub rereads_images: bool,
    pub group_size: [u32; 3],
    pub first_group: [u32; 3],
    /// One past the last group.
    pub end_group: [u32; 3],
}

impl Launch<'_> {
    pub(crate) fn items_per_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    pub(crate) fn threads_per_group(&self) -> u32 {
        self.items_per_group().div_ceil(self.simd)
    }

    pub(crate) fn group_shape(&self) -> GroupShape {
        GroupShape {
            simd: self.simd,
            dimensions: self.local_id_dimensions,
            size: self.group_size,
            order: self.lane_order,
        }
    }

    pub(crate) fn local_id_bytes(&self) -> u32 {
        local_id_bytes(self.simd, self.local_id_dimensions)
    }
}
