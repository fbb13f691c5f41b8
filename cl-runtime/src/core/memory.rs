//! Buffers and sub-buffers.

use super::context::Context;
use super::object::{Destructors, Job, Kind, Object, Ref};
use super::platform::CACHE_LINE_BYTES;
use super::{Result, lock};
use crate::span::Span;
use drm_intel::{Buffer, Placement};
use opencl_sys::*;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

/// What a new buffer starts from.
pub enum Contents {
    Undefined(usize),
    Copy(Span),
    Use(Span),
}

/// A range that the application has mapped.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub offset: usize,
    pub len: usize,
    pub flags: cl_map_flags,
}

pub struct Memory {
    pub flags: cl_mem_flags,
    /// The application gave a list of properties, which can only be empty.
    pub has_properties: bool,
    pub buffer: Arc<Buffer>,
    /// The bytes that kernels see.
    pub data: Span,
    /// The application's own bytes. Where they are not `data`, mapping copies between the two.
    pub host: Option<Span>,
    /// Where a sub-buffer starts in its parent.
    pub offset: usize,
    /// The last batch that took a reference to this object.
    pub held_by_batch: AtomicU64,
    mappings: Mutex<Vec<Mapping>>,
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
        has_properties: bool,
        contents: Contents,
    ) -> Result<Ref<Memory>> {
        let copy = |source: &Span| -> Result<(Arc<Buffer>, usize)> {
            let buffer = Arc::new(context.allocate(source.len(), Placement::Data)?);
            Span::of(&buffer).copy_from(source);
            Ok((buffer, 0))
        };
        let size = match &contents {
            Contents::Undefined(size) => *size,
            Contents::Copy(host) | Contents::Use(host) => host.len(),
        };
        let ((buffer, start), host) = match contents {
            Contents::Undefined(_) => {
                ((Arc::new(context.allocate(size, Placement::Data)?), 0), None)
            }
            Contents::Copy(source) => (copy(&source)?, None),
            Contents::Use(host) => {
                (in_place(&context, &host).map_or_else(|| copy(&host), Ok)?, Some(host))
            }
        };
        Ok(Object::new(Memory {
            flags,
            has_properties,
            data: Span::of(&buffer).part(start, size),
            buffer,
            host,
            offset: 0,
            held_by_batch: AtomicU64::default(),
            mappings: Mutex::default(),
            destructors: Destructors::default(),
            parent: None,
            context,
        }))
    }

    pub fn sub_buffer(
        parent: Ref<Memory>,
        flags: cl_mem_flags,
        offset: usize,
        size: usize,
    ) -> Ref<Memory> {
        Object::new(Memory {
            flags,
            has_properties: false,
            buffer: parent.buffer.clone(),
            data: parent.data.part(offset, size),
            host: parent.host.as_ref().map(|host| host.part(offset, size)),
            offset,
            held_by_batch: AtomicU64::default(),
            mappings: Mutex::default(),
            destructors: Destructors::default(),
            context: parent.context.clone(),
            parent: Some(parent),
        })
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

    /// Where the application finds a mapped byte.
    pub fn mapped_address(&self, offset: usize) -> usize {
        self.host.as_ref().unwrap_or(&self.data).address() + offset
    }

    pub fn map_count(&self) -> usize {
        lock(&self.mappings).len()
    }

    pub fn add_mapping(&self, mapping: Mapping) {
        lock(&self.mappings).push(mapping);
    }

    /// Forgets the newest mapping at `address`.
    pub fn remove_mapping(&self, address: usize) -> Option<Mapping> {
        let mut mappings = lock(&self.mappings);
        let index = mappings.iter().rposition(|at| self.mapped_address(at.offset) == address)?;
        Some(mappings.remove(index))
    }

    /// The application's bytes of a mapping and the kernels', if they are not the same.
    fn copies(&self, mapping: Mapping) -> Option<(Span, Span)> {
        let host = self.host.as_ref().filter(|host| host.address() != self.data.address())?;
        Some((host.part(mapping.offset, mapping.len), self.data.part(mapping.offset, mapping.len)))
    }

    /// What must happen before the application may use a mapping.
    pub fn map_job(&self, mapping: Mapping) -> Option<Job> {
        let (host, data) = self.copies(mapping)?;
        (mapping.flags != CL_MAP_WRITE_INVALIDATE_REGION)
            .then(|| Box::new(move || host.copy_from(&data)) as Job)
    }

    /// What must happen before kernels see the writes to a mapping.
    pub fn unmap_job(&self, mapping: Mapping) -> Option<Job> {
        let (host, data) = self.copies(mapping)?;
        (mapping.flags != CL_MAP_READ).then(|| Box::new(move || data.copy_from(&host)) as Job)
    }
}

/// A buffer that holds the application's own bytes, and their offset in it.
fn in_place(context: &Context, host: &Span) -> Option<(Arc<Buffer>, usize)> {
    // The GPU writes back whole cache lines, so it cannot share one with other data.
    let whole_lines = (host.address() | host.len()).is_multiple_of(CACHE_LINE_BYTES);
    let import = || Some((Arc::new(whole_lines.then(|| host.import(&context.gpu))??), 0));
    context.shared.find(host.address(), host.len()).or_else(import)
}
