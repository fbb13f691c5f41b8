//! A program's constants and variables in the GPU's memory, with the pointers among them.

use crate::core::device::gpu::Gpu;
use crate::core::error::Result;
use drm_intel::{Buffer, Placement};

/// The kernel relocates only pointers that start on a dword (`i915_gem_execbuffer.c`).
const RELOCATION_ALIGNMENT: u32 = 4;

pub struct Constants {
    pub buffer: Buffer,
    /// The offsets of each pointer that the kernel cannot relocate, and of its target.
    pub unaligned: Vec<[u64; 2]>,
}

pub fn load(gpu: &Gpu, data: &gen_binary::Constants) -> Result<Constants> {
    let is_relocated = !gpu.device.adapter.pins_objects && !data.relocations.is_empty();
    let placement = if is_relocated { Placement::Working } else { Placement::Data };
    let mut buffer = gpu.allocate(data.bytes.len(), placement)?;
    buffer.bytes_mut().copy_from_slice(&data.bytes);
    let mut unaligned = Vec::new();
    for &at in &data.relocations {
        if is_relocated && !at.is_multiple_of(RELOCATION_ALIGNMENT) {
            let target = bytemuck::pod_read_unaligned(&data.bytes[at as usize..][..8]);
            unaligned.push([at.into(), target]);
        } else {
            buffer.make_pointer(at);
        }
    }
    Ok(Constants { buffer, unaligned })
}
