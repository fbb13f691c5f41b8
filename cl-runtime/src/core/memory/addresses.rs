//! The memory of a context that the application may name by its address.

use super::shared::SharedMemory;
use super::storage::{Naming, Storage};
use crate::core::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// A buffer's address, size and identity. Two imports of one dma-buf have the same address.
type Key = (u64, usize, usize);

#[derive(Default)]
pub struct Addresses {
    pub shared: SharedMemory,
    /// The buffer objects that were made with a device address.
    buffers: Mutex<BTreeMap<Key, Weak<Storage>>>,
}

/// A sub-buffer is found through its parent, and a buffer in shared memory through its allocation.
fn key(storage: &Arc<Storage>) -> Option<Key> {
    let is_listed =
        storage.naming == Naming::Address && storage.is_whole() && !storage.is_in_shared_memory();
    is_listed.then(|| (storage.gpu_address(), storage.size(), Arc::as_ptr(storage) as usize))
}

impl Addresses {
    /// Takes note of a new memory object, if it has a device address.
    pub fn add(&self, storage: &Arc<Storage>) {
        if let Some(key) = key(storage) {
            lock(&self.buffers).insert(key, Arc::downgrade(storage));
        }
    }

    pub fn remove(&self, storage: &Arc<Storage>) {
        if let Some(key) = key(storage) {
            lock(&self.buffers).remove(&key);
        }
    }

    /// The buffer object that `address` lies in, or at the end of.
    pub fn buffer_at(&self, address: u64) -> Option<Arc<Storage>> {
        let buffers = lock(&self.buffers);
        let (&(start, size, _), storage) =
            buffers.range(..=(address, usize::MAX, usize::MAX)).next_back()?;
        (address - start <= size as u64).then(|| storage.upgrade())?
    }
}
