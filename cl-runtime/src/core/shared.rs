//! Coarse-grained shared virtual memory: buffers whose GPU address is their CPU address.

use super::lock;
use drm_intel::Buffer;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A context's allocations, by address.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, Arc<Buffer>>>);

impl SharedMemory {
    /// Returns the buffer's address.
    pub fn add(&self, buffer: Buffer) -> usize {
        let address = buffer.gpu_address() as usize;
        lock(&self.0).insert(address, Arc::new(buffer));
        address
    }

    /// The memory lasts until the launches and buffer objects that use it have gone.
    pub fn free(&self, address: usize) {
        lock(&self.0).remove(&address);
    }

    /// The allocation that holds all `len` bytes at `address`, and their offset in it.
    pub fn find(&self, address: usize, len: usize) -> Option<(Arc<Buffer>, usize)> {
        let allocations = lock(&self.0);
        let (start, buffer) = allocations.range(..=address).next_back()?;
        let offset = address - start;
        (offset.checked_add(len)? as u64 <= buffer.size()).then(|| (buffer.clone(), offset))
    }
}
