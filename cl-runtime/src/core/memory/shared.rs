//! Coarse-grained shared virtual memory: buffers whose GPU address is their CPU address.

use crate::core::lock;
use drm_intel::Buffer;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A context's allocations by address, each with the size that was asked for.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, (Arc<Buffer>, usize)>>);

impl SharedMemory {
    /// Returns the buffer's address.
    pub fn add(&self, buffer: Buffer, size: usize) -> usize {
        let address = buffer.gpu_address() as usize;
        lock(&self.0).insert(address, (Arc::new(buffer), size));
        address
    }

    /// The memory lasts until the launches and buffer objects that use it have gone.
    pub fn free(&self, address: usize) {
        lock(&self.0).remove(&address);
    }

    /// Whether `len` bytes at `address` start within an allocation and run past its end.
    pub fn is_overrun(&self, address: usize, len: usize) -> bool {
        let allocations = lock(&self.0);
        let nearest = allocations.range(..=address).next_back();
        let left = nearest.map_or(0, |(start, (_, size))| size.saturating_sub(address - start));
        left > 0 && len > left
    }

    /// The allocation that holds all `len` bytes at `address`, and their offset in it.
    pub fn find(&self, address: usize, len: usize) -> Option<(Arc<Buffer>, usize)> {
        let allocations = lock(&self.0);
        let (start, (buffer, _)) = allocations.range(..=address).next_back()?;
        let offset = address - start;
        (offset.checked_add(len)? as u64 <= buffer.size()).then(|| (buffer.clone(), offset))
    }
}
