//! An open GPU, and the memory that it allocates or imports.

use crate::file::DrmFile;
use crate::heap::{self, Heap};
use crate::object::{Object, Owner};
use crate::{Adapter, Buffer, DmaBuf, Error, PAGE_BYTES, Placement, Result, Tiling, lock, uapi};
use rustc_hash::FxHashMap;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

/// A dma-buf's one object, which all its imports share.
#[derive(Debug)]
struct Imported {
    object: Object,
    dma_buf: Arc<DmaBuf>,
    users: usize,
}

/// One opening of an [`Adapter`]. Devices share nothing, not even released memory.
#[derive(Debug)]
pub struct Device {
    adapter: Adapter,
    pub(crate) file: Arc<DrmFile>,
    /// The newest buffer of each [`Area`](crate::Area). These three are locked in this order.
    pub(crate) areas: Mutex<[Weak<Buffer>; 2]>,
    /// By handle.
    imported: Mutex<FxHashMap<u32, Imported>>,
    heap: Mutex<Heap>,
}

impl Device {
    pub fn open(adapter: &Adapter) -> Result<Arc<Device>> {
        let file = DrmFile::open(&adapter.path)
            .map_err(|source| Error::System { call: "open", source })?;
        let (file, areas, imported) = (Arc::new(file), Mutex::default(), Mutex::default());
        let heap = Mutex::new(Heap::new(adapter, file.clone()));
        Ok(Arc::new(Device { adapter: adapter.clone(), file, areas, imported, heap }))
    }

    pub fn adapter(&self) -> &Adapter {
        &self.adapter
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

    /// # Safety
    /// The pages must stay mapped until the object is released.
    pub(crate) unsafe fn import(&self, memory: NonNull<u8>, size: u64) -> Result<Object> {
        let pages = uapi::GemUserptr { address: memory.as_ptr() as u64, size, flags: 0, handle: 0 };
        // SAFETY: the caller keeps the pages for as long as the object.
        let handle = unsafe { self.file.request_unchecked(pages) }?.handle;
        // This pins the pages, so that read-only and device memory fail now, not in a submission.
        let read_domains = uapi::DOMAIN_CPU;
        let pinned =
            self.file.request(uapi::GemSetDomain { handle, read_domains, write_domain: 0 });
        pinned.inspect_err(|_| self.file.close(handle))?;
        let owner = Owner::Application;
        lock(&self.heap).place(Object { handle, size, address: 0, memory, owner })
    }

    pub(crate) fn import_dma_buf(&self, descriptor: BorrowedFd) -> Result<(Object, Arc<DmaBuf>)> {
        // Held from here, so that no release closes the handle that the kernel is about to repeat.
        let mut imported = lock(&self.imported);
        let import = uapi::PrimeImport { fd: descriptor.as_raw_fd(), ..Default::default() };
        let handle = self.file.request(import)?.handle;
        if let Some(known) = imported.get_mut(&handle) {
            known.users += 1;
            return Ok((known.object, known.dma_buf.clone()));
        }
        // Its caching is the exporter's affair. Only i915 maps its own objects for writing whatever
        // the descriptor's mode, and only the exporter maps another device's.
        let mapped = DmaBuf::duplicate(descriptor).and_then(|dma_buf| {
            let own = self.file.map(handle, dma_buf.size);
            Ok((own.or_else(|_| dma_buf.map())?, Arc::new(dma_buf)))
        });
        let (memory, dma_buf) = mapped.inspect_err(|_| self.file.close(handle))?;
        let size = dma_buf.size.next_multiple_of(PAGE_BYTES);
        let object = Object { handle, size, address: 0, memory, owner: Owner::Exporter };
        let object = lock(&self.heap).place(object)?;
        imported.insert(handle, Imported { object, dma_buf: dma_buf.clone(), users: 1 });
        Ok((object, dma_buf))
    }

    /// Takes back what the GPU has finished with: `size` bytes at `start` in the object.
    pub(crate) fn release(&self, object: Object, start: u64, size: u64) {
        let mut imported = lock(&self.imported);
        if let Some(known) = imported.get_mut(&object.handle) {
            known.users -= 1;
            if known.users != 0 {
                return;
            }
            imported.remove(&object.handle);
        }
        lock(&self.heap).release(object, start, size);
    }

    /// Gives the memory of released buffers back to the kernel.
    pub(crate) fn free_cached(&self) {
        lock(&self.heap).free_unused();
    }
}
