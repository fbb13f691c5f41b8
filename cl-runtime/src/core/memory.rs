//! Memory objects: buffers, sub-buffers and images.

use super::context::Context;
use super::image::{Image, View};
use super::mapping::{Mapping, Mappings};
use super::object::{Destructors, Kind, Object, Ref};
use super::platform::CACHE_LINE_BYTES;
use super::video::SurfacePlane;
use super::{Result, ensure, gpu_error, lock, planar};
use crate::span::Span;
use drm_intel::{Buffer, Placement};
use opencl_sys::*;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

/// What a new object starts from.
pub enum Contents {
    Undefined,
    Copy(Span),
    Use(Span),
}

/// Where an object's memory came from, unless it has a parent.
pub enum Origin {
    Own,
    DmaBuf,
    Surface(SurfacePlane),
}

/// The memory behind an object.
pub struct Storage {
    pub buffer: Arc<Buffer>,
    /// The bytes that kernels see.
    pub data: Span,
    /// The application's own bytes. Where they are not `data`, mapping copies between the two.
    pub host: Option<Span>,
    /// Where a sub-buffer starts in its parent.
    pub offset: usize,
    pub parent: Option<Ref<Memory>>,
    pub origin: Origin,
}

impl Storage {
    fn allocate(
        context: &Context,
        size: usize,
        placement: Placement,
        contents: &Contents,
    ) -> Result<Storage> {
        Ok(Storage::within(Arc::new(context.allocate(size, placement)?), 0, size, contents))
    }

    pub fn within(buffer: Arc<Buffer>, start: usize, size: usize, contents: &Contents) -> Storage {
        let host = if let Contents::Use(host) = contents { Some(host.clone()) } else { None };
        let data = Span::of(&buffer).part(start, size);
        Storage { data, buffer, host, offset: 0, parent: None, origin: Origin::Own }
    }

    pub fn for_buffer(context: &Context, size: usize, contents: Contents) -> Result<Storage> {
        if let Contents::Use(host) = &contents
            && let Some((buffer, start)) = in_place(context, host)
        {
            return Ok(Storage::within(buffer, start, size, &contents));
        }
        let storage = Storage::allocate(context, size, Placement::Data, &contents)?;
        if let Contents::Copy(source) | Contents::Use(source) = contents {
            storage.data.copy_from(&source);
        }
        Ok(storage)
    }

    pub fn for_image(context: &Context, image: &Image, contents: Contents) -> Result<Storage> {
        let packed = image.size.iter().product::<usize>() * image.format.pixel_bytes();
        ensure(context.device.allows_allocation(packed), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let size = image.extent().ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let placement = if image.layout.is_tiled() { Placement::Tiled } else { Placement::Data };
        let storage = Storage::allocate(context, size, placement, &contents)?;
        if let Contents::Copy(span) | Contents::Use(span) = contents {
            storage.buffer.begin_cpu_access().map_err(gpu_error)?;
            let planes = |layout| planar::planes(image.format, image.size, layout);
            for (own, host) in planes(image.layout).zip(planes(image.host_layout)) {
                let source = View::new(span.rest(host.start), host.layout, [0; 3]);
                let target = View::new(storage.data.rest(own.start), own.layout, [0; 3]);
                target.copy_from(&source, own.size);
            }
        }
        Ok(storage)
    }

    /// A sub-buffer's part of its parent.
    pub fn part_of(parent: Ref<Memory>, offset: usize, size: usize) -> Storage {
        let part = |span: &Span| span.part(offset, size);
        let (data, host) = (part(&parent.data), parent.host.as_ref().map(part));
        Storage { data, host, offset, ..Storage::all_of(parent) }
    }

    /// For an image that is a view of another object.
    pub fn all_of(parent: Ref<Memory>) -> Storage {
        let (buffer, data, host) =
            (parent.buffer.clone(), parent.data.clone(), parent.host.clone());
        Storage { buffer, data, host, offset: 0, parent: Some(parent), origin: Origin::Own }
    }
}

/// A buffer that holds the application's own bytes, and their offset in it.
fn in_place(context: &Context, host: &Span) -> Option<(Arc<Buffer>, usize)> {
    // The GPU writes back whole cache lines, so it cannot share one with other data.
    let whole_lines = (host.address() | host.len()).is_multiple_of(CACHE_LINE_BYTES);
    let import = || Some((Arc::new(whole_lines.then(|| host.import(&context.gpu))??), 0));
    context.shared.find(host.address(), host.len()).or_else(import)
}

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
        self.image.as_ref().ok_or(CL_INVALID_MEM_OBJECT)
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
