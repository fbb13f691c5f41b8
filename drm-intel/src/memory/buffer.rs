//! Memory that the CPU and the GPU share.

use super::device::Device;
use super::object::{Object, Owner};
use super::placement::{Area, Placement};
use crate::error::Result;
use crate::image::{Layout, Tiling};
use crate::kernel::uapi::{self, Domains, Relocation};
use crate::kernel::{DmaBuf, PAGE_BYTES};
use crate::sync::lock;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard};

/// The high dword of a relocated pointer. The kernel may put a buffer at address 0, and a pointer
/// to it must not be null. Messages take only the low dword.
pub(crate) const NOT_NULL: u32 = 1;

/// A GEM object or a part of one, mapped and usually coherent. Batches keep it alive until the GPU
/// has finished with it.
#[derive(Debug)]
pub struct Buffer {
    device: Arc<Device>,
    object: Object,
    /// Where the buffer starts in the object.
    start: u64,
    size: u64,
    /// Of the pointers that the buffer holds, where the kernel places objects.
    relocations: Mutex<Vec<Relocation>>,
    dma_buf: Option<Arc<DmaBuf>>,
}

impl Buffer {
    fn of(device: &Arc<Device>, object: Object, start: u64, size: u64) -> Buffer {
        let relocations = Mutex::default();
        Buffer { device: device.clone(), object, start, size, relocations, dma_buf: None }
    }

    pub fn new(device: &Arc<Device>, size: u64, placement: Placement) -> Result<Buffer> {
        let (object, start) = device.allocate(size, placement)?;
        Ok(Buffer::of(device, object, start, size))
    }

    /// At least `size` bytes of an area. Whatever needs the memory may take it once the last
    /// holder has let go.
    pub fn area(device: &Arc<Device>, area: Area, size: u64) -> Result<Arc<Buffer>> {
        let (object, size) = device.area(area, size)?;
        Ok(Arc::new(Buffer::of(device, object, 0, size)))
    }

    /// Lets the GPU use the process's own memory in place.
    ///
    /// # Safety
    /// The `size` bytes at `memory` must stay valid until the buffer is dropped.
    pub unsafe fn import(device: &Arc<Device>, memory: NonNull<u8>, size: u64) -> Result<Buffer> {
        let start = memory.as_ptr() as u64 % PAGE_BYTES;
        let page_bytes = (start + size).next_multiple_of(PAGE_BYTES);
        // SAFETY: the pages that hold valid bytes are mapped, and none of them is page 0.
        let object = unsafe { device.import(memory.sub(start as usize), page_bytes) }?;
        Ok(Buffer::of(device, object, start, size))
    }

    /// Lets the GPU use another driver's memory in place. The descriptor stays the caller's.
    pub fn import_dma_buf(device: &Arc<Device>, descriptor: BorrowedFd) -> Result<Buffer> {
        let (object, dma_buf) = device.import_dma_buf(descriptor)?;
        let mut buffer = Buffer::of(device, object, 0, dma_buf.size);
        buffer.dma_buf = Some(dma_buf);
        Ok(buffer)
    }

    /// A dma-buf, unless the buffer lacks an object of its own. An image's importer can learn
    /// its tiling from the kernel.
    pub fn export(&self, image: Option<Layout>) -> Result<Option<OwnedFd>> {
        let handle = self.object.handle;
        match (self.object.owner, image.filter(Layout::is_tiled)) {
            (Owner::Slab(_) | Owner::Application, _) => return Ok(None),
            (Owner::Device(_), Some(Layout { row_pitch, .. })) => {
                let stride = row_pitch as u32;
                let tiling =
                    uapi::GemSetTiling { handle, mode: uapi::TILING_Y, stride, swizzle: 0 };
                self.device.file.request(tiling)?;
            }
            _ => {}
        }
        self.device.export(self.object, self.size).map(Some)
    }

    pub fn dma_buf(&self) -> Option<&Arc<DmaBuf>> {
        self.dma_buf.as_ref()
    }

    /// Whether the CPU may use the memory without [`Buffer::begin_cpu_access`].
    pub fn is_coherent(&self) -> bool {
        !matches!(self.object.owner, Owner::Exporter | Owner::Device(Placement::Tiled))
    }

    /// Makes the CPU see what devices wrote. The kernel flushes its own object's lines again
    /// before the next batch that uses it.
    pub fn begin_cpu_access(&self) -> Result<()> {
        if self.object.owner != Owner::Device(Placement::Tiled) {
            return self.dma_buf.as_deref().map_or(Ok(()), DmaBuf::begin_cpu_access);
        }
        let domain = uapi::GemSetDomain {
            handle: self.object.handle,
            read_domains: Domains::CPU,
            write_domain: Domains::CPU,
        };
        self.device.file.request(domain).map(drop)
    }

    pub fn end_cpu_access(&self) -> Result<()> {
        self.dma_buf.as_deref().map_or(Ok(()), DmaBuf::end_cpu_access)
    }

    /// The tiling that the exporter told the kernel of, before any swizzling.
    pub fn declared_tiling(&self) -> Result<Tiling> {
        let query = uapi::GemGetTiling { handle: self.object.handle, ..Default::default() };
        Ok(match self.device.file.request(query)?.mode {
            uapi::TILING_X => Tiling::X,
            uapi::TILING_Y => Tiling::Y,
            _ => Tiling::Linear,
        })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Where the kernel places objects, this stands for the address until a batch is submitted.
    pub fn gpu_address(&self) -> u64 {
        self.object.address + self.start
    }

    /// The buffer's bytes. The user orders its accesses against the GPU's.
    pub fn as_ptr(&self) -> *mut u8 {
        self.object.memory.as_ptr().wrapping_add(self.start as usize)
    }

    /// The bytes of a buffer that nobody else, and so no batch, holds.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping covers `size` bytes, and `&mut self` excludes the GPU too.
        unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.size as usize) }
    }

    /// Turns the 64-bit offset at `at` into a pointer to that byte of this buffer. Where the kernel
    /// places objects, it writes the pointer again whenever the buffer moves: there the buffer
    /// must be [`Placement::Working`], and `at` a multiple of 4.
    pub fn make_pointer(&mut self, at: u32) {
        let place = at as usize..at as usize + size_of::<u64>();
        let mut bytes = [0; size_of::<u64>()];
        bytes.copy_from_slice(&self.bytes_mut()[place.clone()]);
        let offset = u64::from_le_bytes(bytes);
        let pointer = if self.device.adapter().pins_objects {
            self.gpu_address().wrapping_add(offset)
        } else {
            let delta = self.start.wrapping_add(offset) as u32;
            self.relocations().push(Relocation::new(at, self.object.handle, delta));
            u64::from(NOT_NULL) << 32
        };
        self.bytes_mut()[place].copy_from_slice(&pointer.to_le_bytes());
    }

    pub(crate) fn relocations(&self) -> MutexGuard<'_, Vec<Relocation>> {
        lock(&self.relocations)
    }

    pub(crate) fn object(&self) -> &Object {
        &self.object
    }

    /// Equal for buffers that are the same memory, as two imports of a dma-buf or uses of an area are.
    pub(crate) fn identity(&self) -> (u32, u64) {
        (self.object.handle, self.start)
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.device.release(self.object, self.start, self.size);
    }
}
