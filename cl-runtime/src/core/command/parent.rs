//! A launch whose kernel may enqueue others, and the launches of those.

use super::launch::Launch;
use super::range::{Range, Request};
use crate::core::device::gpu::Gpu;
use crate::core::error::{Result, bail};
use crate::core::memory::addresses::Addresses;
use crate::core::program::value::Value;
use crate::os::span::Span;
use drm_intel::Placement;
use gen_binary::enqueue::Record;
use gen_binary::{ArgumentKind, Surface};
use opencl_sys::CL_OUT_OF_RESOURCES;
use std::sync::Arc;

pub struct Parent {
    pub launch: Launch,
    /// As kernels know it, or 0.
    pub default_queue: u64,
    pub gpu: Arc<Gpu>,
    pub addresses: Arc<Addresses>,
}

/// A command that a kernel has enqueued.
pub struct Child {
    pub record: Record,
    pub local_bytes: Vec<u32>,
    pub captured: Vec<u8>,
    pub wait_list: Vec<u32>,
}

impl Parent {
    /// The size of the largest queue that the kernel can name.
    pub fn queue_bytes(&self) -> usize {
        let given = self.launch.signature().arguments.iter().zip(self.launch.values.iter());
        let sizes = given.filter_map(|(argument, value)| match (argument.kind, value) {
            (ArgumentKind::Queue, Value::Bytes(bytes)) => bytes.first_chunk().copied(),
            _ => None,
        });
        sizes.map(u32::from_le_bytes).fold(self.default_queue as u32, u32::max) as usize
    }

    pub fn prints(&self) -> bool {
        let kernels = &self.launch.executable.binary.kernels;
        kernels.iter().any(|kernel| kernel.code.reaches(Surface::Printf))
    }

    /// Gives nothing for a marker, or for a range with no work-items.
    pub fn launch_of(&self, child: &Child) -> Result<Option<Launch>> {
        let Child { record, local_bytes, captured, .. } = child;
        if record.block == Record::MARKER {
            return Ok(None);
        }
        let executable = &self.launch.executable;
        let index = executable.binary.declared_kernels().len() + record.block as usize;
        let kernel = executable.binary.kernels.get(index);
        let Some(kernel) = kernel.filter(|it| it.arguments.len() == 1 + local_bytes.len()) else {
            bail!(CL_OUT_OF_RESOURCES, "the program has no such block as number {}", record.block);
        };
        let sides = |given: [u32; 3], beyond: usize| -> [usize; 3] {
            let is_used = |axis: usize| axis < record.dimensions as usize;
            std::array::from_fn(|axis| if is_used(axis) { given[axis] as usize } else { beyond })
        };
        let request = Request {
            dimensions: record.dimensions.min(3),
            offset: sides(record.offset, 0),
            global: sides(record.global_size, 1),
            local: (record.local_size[0] != 0).then(|| sides(record.local_size, 1)),
        };
        let Some(range) = Range::of(self.gpu.device, kernel, &request)? else { return Ok(None) };

        let mut copy = self.gpu.allocate(captured.len().max(1), Placement::Data)?;
        copy.bytes_mut()[..captured.len()].copy_from_slice(captured);
        let locals = local_bytes.iter().map(|&bytes| Value::LocalBytes(bytes as usize));
        let values = Arc::new([Value::Own(Arc::new(copy))].into_iter().chain(locals).collect());
        let mut launch = Launch::new(&self.gpu, &self.addresses, executable, index, values, range)?;
        // A block may have captured any pointer that its ancestor had.
        let inherited = self.launch.pointers.iter().map(|(_, pointer)| pointer.clone());
        launch.add_indirect(inherited.filter(|pointer| pointer.image().is_none()));
        Ok(Some(launch))
    }

    /// The memory at one of the kernels' addresses, if they can reach it.
    pub fn memory_at(&self, address: u64, len: usize) -> Option<Span> {
        self.launch.touches().find_map(|touch| {
            let offset = address.checked_sub(touch.buffer.gpu_address())?;
            let is_within = offset.checked_add(len as u64)? <= touch.buffer.size();
            is_within.then(|| Span::of(touch.buffer).part(offset as usize, len))
        })
    }
}
