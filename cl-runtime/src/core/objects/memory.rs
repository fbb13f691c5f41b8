//! Memory objects: buffers, sub-buffers and images.

use crate::core::callbacks::Destructors;
use crate::core::error::{Error, Result};
use crate::core::memory::image::Image;
use crate::core::memory::import::video::SurfacePlane;
use crate::core::memory::mapping::{Mapping, Mappings};
use crate::core::memory::storage::{Origin, Storage};
use crate::core::objects::{Context, Kind, Object, Ref};
use crate::core::{ensure, lock};
use crate::os::span::Span;
use drm_intel::Buffer;
use opencl_sys::*;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

pub struct Memory {
    pub flags: cl_mem_flags,
    /// The list that the object was created with, if any.
    pub properties: Vec<cl_mem_properties>,
    pub origin: Origin,
    pub buffer: Arc<Buffer>,
    pub data: Span,
    pub host: Option<Span>,
    pub offset: usize,
    pub image: Option<Image>,
    /// The last batch that took a reference to this object.
    pub held_by_batch: AtomicU64,
    mappings: Mutex<Mappings>,
    // Dropped in this order: these callbacks, then the parent's, then the context's.
    pub destructors: Destructors,
    pub parent: Option<Ref<Memory>>,
    pub context: Ref<Context>,
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Memory {
    pub fn new(
        context: Ref<Context>,
        flags: cl_mem_flags,
        properties: Vec<cl_mem_properties>,
        storage: Storage,
        image: Option<Image>,
    ) -> Ref<Memory> {
        let Storage { buffer, data, host, offset, parent, origin } = storage;
        let (held_by_batch, mappings, destructors) = Default::default();
        Object::new(Memory {
            flags,
            properties,
            origin,
            buffer,
            data,
            host,
            offset,
            image,
            held_by_batch,
            mappings,
            destructors,
            parent,
            context,
        })
    }

    pub fn image(&self) -> Result<&Image> {
        self.image.as_ref().ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "a check failed"))
    }

    pub fn check_is_buffer(&self) -> Result {
        ensure(self.image.is_none(), CL_INVALID_MEM_OBJECT)
    }

    pub fn surface_plane(&self) -> Option<&SurfacePlane> {
        if let Origin::Surface(plane) = &self.origin { Some(plane) } else { None }
    }

    /// Fails while the memory is the VA driver's to use.
    pub fn check_acquired(&self) -> Result {
        self.surface_plane().map_or(Ok(()), SurfacePlane::check_acquired)?;
        self.parent.as_ref().map_or(Ok(()), |parent| parent.check_acquired())
    }

    pub fn size(&self) -> usize {
        self.data.len()
    }

    pub fn gpu_address(&self) -> u64 {
        self.buffer.gpu_address() + self.start() as u64
    }

    /// Where the object starts in its buffer.
    pub fn start(&self) -> usize {
        self.data.address() - self.buffer.as_ptr() as usize
    }

    pub fn is_in_shared_memory(&self) -> bool {
        self.gpu_address() == self.data.address() as u64
    }

    pub fn contains(&self, offset: usize, len: usize) -> bool {
        offset.checked_add(len).is_some_and(|end| end <= self.size())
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
