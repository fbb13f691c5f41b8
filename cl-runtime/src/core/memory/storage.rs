//! Memory objects: buffers, sub-buffers and images.

use crate::core::device::CACHE_LINE_BYTES;
use crate::core::ensure;
use crate::core::error::{Error, Result};
use crate::core::memory::image::{Image, View};
use crate::core::memory::import::video::SurfacePlane;
use crate::core::memory::planar;
use crate::core::objects::{Context, Memory, Ref};
use crate::os::span::Span;
use drm_intel::{Buffer, Placement};
use opencl_sys::*;
use std::sync::Arc;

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
        let size = image
            .extent()
            .ok_or_else(|| Error::new(CL_MEM_OBJECT_ALLOCATION_FAILURE, "a check failed"))?;
        let placement = if image.layout.is_tiled() { Placement::Tiled } else { Placement::Data };
        let storage = Storage::allocate(context, size, placement, &contents)?;
        if let Contents::Copy(span) | Contents::Use(span) = contents {
            storage.buffer.begin_cpu_access().map_err(Error::from)?;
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
