//! An open GPU, and the memory that it allocates or imports.

use super::heap::{self, Heap};
use super::object::{Object, Owner};
use super::placement::{Area, Placement};
use super::sharing::{Import, Release, Sharing};
use crate::error::{Error, Result};
use crate::gpu::Adapter;
use crate::image::Tiling;
use crate::kernel::uapi::{self, Domains};
use crate::kernel::{DmaBuf, DrmFile, PAGE_BYTES};
use crate::sync::lock;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

/// One opening of an [`Adapter`]. Devices share nothing, not even released memory.
#[derive(Debug)]
pub struct Device {
    adapter: Adapter,
    pub(crate) file: Arc<DrmFile>,
    /// Locked before `heap`.
    sharing: Mutex<Sharing>,
    heap: Mutex<Heap>,
}

impl Device {
    pub fn open(adapter: &Adapter) -> Result<Arc<Device>> {
        let file = Arc::new(DrmFile::open(&adapter.path).map_err(Error::from_call("open"))?);
        let heap = Mutex::new(Heap::new(adapter, file.clone()));
        Ok(Arc::new(Device { adapter: adapter.clone(), file, sharing: Mutex::default(), heap }))
    }

    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The sizes of the application's buffers that are in use.
    pub fn application_bytes(&self) -> u64 {
        lock(&self.heap).application_bytes()
    }

    /// The present value of the counter that [`Timestamp`](crate::Timestamp)s record.
    pub fn timestamp(&self) -> Result<u64> {
        Ok(self.file.request(uapi::RegRead { offset: uapi::RENDER_TIMESTAMP, value: 0 })?.value)
    }

    /// How to store a new image of about this size. Where the CPU must announce its accesses to
    /// tiles it does so for a whole object, so an image that shares one is linear.
    pub fn tiling_for(&self, bytes: u64) -> Tiling {
        let is_linear = !self.adapter.gpu.family.has_llc && heap::packs(bytes);
        if is_linear { Tiling::Linear } else { self.adapter.tiling }
    }

    /// An object with room for `size` bytes, and their offset in it.
    pub(crate) fn allocate(&self, size: u64, placement: Placement) -> Result<(Object, u64)> {
        let is_ordinary = placement == Placement::Tiled && self.adapter.gpu.family.has_llc;
        lock(&self.heap).allocate(size, if is_ordinary { Placement::Data } else { placement })
    }

    /// An area's object, and how many bytes of it may be used: at least `size`.
    pub(crate) fn area(&self, area: Area, size: u64) -> Result<(Object, u64)> {
        let mut sharing = lock(&self.sharing);
        if let Some(in_use) = sharing.join_area(area, size) {
            return Ok(in_use);
        }
        // Areas are never packed, so the offset is 0.
        let (object, _) = self.allocate(size, Placement::Area(area))?;
        sharing.add_area(area, object, size);
        Ok((object, size))
    }

    /// # Safety
    /// The pages must stay mapped until the object is released.
    pub(crate) unsafe fn import(&self, memory: NonNull<u8>, size: u64) -> Result<Object> {
        let pages = uapi::GemUserptr { address: memory.as_ptr() as u64, size, flags: 0, handle: 0 };
        // SAFETY: the caller keeps the pages for as long as the object.
        let handle = unsafe { self.file.request_unchecked(pages) }?.handle;
        // This pins the pages, so that read-only and device memory fail here, not in a submission.
        let pin = uapi::GemSetDomain {
            handle,
            read_domains: Domains::CPU,
            write_domain: Domains::empty(),
        };
        self.file.request(pin).inspect_err(|_| self.file.close(handle))?;
        let owner = Owner::Application;
        let object = Object { handle, size, address: 0, memory, owns_mapping: false, owner };
        lock(&self.heap).place(object)
    }

    pub(crate) fn import_dma_buf(&self, descriptor: BorrowedFd) -> Result<(Object, Arc<DmaBuf>)> {
        // Held from here, so that no release closes the handle that the kernel is about to repeat.
        let mut sharing = lock(&self.sharing);
        let handle = self.file.import(descriptor)?;
        if let Some(known) = sharing.join_import(handle) {
            return Ok(known);
        }
        let import =
            self.map_import(handle, descriptor).inspect_err(|_| self.file.close(handle))?;
        let object = lock(&self.heap).place(import.object)?;
        let dma_buf = import.dma_buf.clone();
        sharing.add_import(Import { object, ..import });
        Ok((object, dma_buf))
    }

    /// From here on the object counts as an import, so that it is never used for anything else.
    /// `size` is that of its one buffer.
    pub(crate) fn export(&self, object: Object, size: u64) -> Result<OwnedFd> {
        let mut sharing = lock(&self.sharing);
        let descriptor = self.file.export(object.handle)?;
        if !sharing.is_import(object.handle) {
            let dma_buf = Arc::new(DmaBuf::duplicate(descriptor.as_fd())?);
            lock(&self.heap).unclaim(object, size);
            sharing.add_import(Import { object, dma_buf, _mapping: None });
        }
        Ok(descriptor)
    }

    /// Only i915 maps its own objects for writing whatever the descriptor's mode, and only the
    /// exporter maps another device's. Their caching is the exporter's affair.
    fn map_import(&self, handle: u32, descriptor: BorrowedFd) -> Result<Import> {
        let dma_buf = Arc::new(DmaBuf::duplicate(descriptor)?);
        let (memory, mapping) = match self.file.map(handle, dma_buf.size) {
            Ok(memory) => (memory, None),
            Err(refusal) => {
                let mapping = dma_buf.map()?;
                (NonNull::new(mapping.as_mut_ptr()).ok_or(refusal)?, Some(mapping))
            }
        };
        let object = Object {
            handle,
            size: dma_buf.size.next_multiple_of(PAGE_BYTES),
            address: 0,
            memory,
            owns_mapping: mapping.is_none(),
            owner: Owner::Exporter,
        };
        Ok(Import { object, dma_buf, _mapping: mapping })
    }

    /// Takes back what the GPU has finished with: `size` bytes at `start` in the object.
    pub(crate) fn release(&self, object: Object, start: u64, size: u64) {
        let mut sharing = lock(&self.sharing);
        match sharing.leave(object.handle) {
            Release::StillUsed => {}
            Release::Unused(Some(_import)) => lock(&self.heap).destroy(object),
            Release::Unused(None) => lock(&self.heap).release(object, start, size),
        }
    }

    /// Gives the memory of released buffers back to the kernel.
    pub(crate) fn free_cached(&self) {
        lock(&self.heap).free_unused();
    }
}
