//! Memory objects: buffers, sub-buffers and images.

use super::context::Context;
use super::object::{Kind, Object, Ref};
use crate::core::lock;
use crate::core::memory::mapping::{Mapping, Mappings};
use crate::core::memory::storage::Storage;
use opencl_sys::*;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

/// What the application knows of a memory object. Commands keep only its [`Storage`].
pub struct Memory {
    pub flags: cl_mem_flags,
    /// The list that the object was created with, if any.
    pub properties: Vec<cl_mem_properties>,
    mappings: Mutex<Mappings>,
    pub storage: Arc<Storage>,
    pub parent: Option<Ref<Memory>>,
    pub context: Ref<Context>,
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Deref for Memory {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        &self.storage
    }
}

impl Memory {
    /// `parent` is the object whose storage `storage` was made from, if any.
    pub fn new(
        context: Ref<Context>,
        flags: cl_mem_flags,
        properties: Vec<cl_mem_properties>,
        mut storage: Storage,
        parent: Option<Ref<Memory>>,
    ) -> Ref<Memory> {
        storage.is_read_only = flags & CL_MEM_READ_ONLY != 0;
        let storage = Arc::new(storage);
        context.addresses.add(&storage);
        Object::new(Memory {
            flags,
            properties,
            mappings: Mutex::default(),
            storage,
            parent,
            context,
        })
    }

    pub fn map_count(&self) -> usize {
        lock(&self.mappings).count()
    }

    pub fn add_mapping(&self, mapping: Mapping) {
        lock(&self.mappings).add(mapping);
    }

    /// Forgets the newest mapping at `address`.
    pub fn remove_mapping(&self, address: usize) -> Option<Mapping> {
        lock(&self.mappings).remove(address)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.context.addresses.remove(&self.storage);
    }
}
