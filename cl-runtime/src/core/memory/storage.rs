//! The memory behind a memory object, which is all of it that commands and batches hold.

use super::image::Image;
use super::origin::{Import, Source, SurfacePlane};
use super::planar;
use super::shared::SharedMemory;
use super::unset::mark_unset;
use super::view::View;
use crate::core::callbacks::Destructors;
use crate::core::device::CACHE_LINE_BYTES;
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Error, Result, bail, ensure, error};
use crate::os::span::Span;
use drm_intel::{Buffer, Placement};
use gen_binary::{ImageKind, pipe};
use opencl_sys::*;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// What a new object starts from.
pub enum Contents {
    Undefined,
    Copy(Span),
    Use(Span),
}

impl Contents {
    fn initial(&self) -> Option<&Span> {
        match self {
            Contents::Undefined => None,
            Contents::Copy(span) | Contents::Use(span) => Some(span),
        }
    }

    fn kept(self) -> Option<Span> {
        if let Contents::Use(span) = self { Some(span) } else { None }
    }
}

/// How the bytes are understood.
pub enum MemoryKind {
    Buffer,
    Image(Image),
    Pipe { packet_bytes: u32, capacity: u32 },
}

/// How the application may give a buffer to kernels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Handle,
    /// By its GPU address too.
    Address,
}

pub struct Storage {
    pub kind: MemoryKind,
    pub naming: Naming,
    pub buffer: Arc<Buffer>,
    /// The bytes that kernels see.
    pub data: Span,
    /// The application's own bytes. Where they are not `data`, mapping copies between the two.
    pub host: Option<Span>,
    /// Not passed on to the objects that lie within this one.
    pub import: Option<Import>,
    /// The object has `CL_MEM_READ_ONLY`.
    pub is_read_only: bool,
    /// The last batch that took a reference to this.
    pub held_by_batch: AtomicU64,
    /// Programs keep using such a pointer, even while kernels run.
    was_mapped: AtomicBool,
    // Dropped in this order: these callbacks, then the parent's, then the context's.
    pub destructors: Destructors,
    parent: Option<Arc<Storage>>,
    gpu: Arc<Gpu>,
}

impl Storage {
    fn new(gpu: &Arc<Gpu>, kind: MemoryKind, buffer: Arc<Buffer>, data: Span) -> Storage {
        Storage {
            kind,
            naming: Naming::Handle,
            buffer,
            data,
            host: None,
            import: None,
            is_read_only: false,
            held_by_batch: AtomicU64::default(),
            was_mapped: AtomicBool::default(),
            destructors: Destructors::default(),
            parent: None,
            gpu: gpu.clone(),
        }
    }

    pub fn for_buffer(
        gpu: &Arc<Gpu>,
        shared: &SharedMemory,
        size: usize,
        contents: Contents,
        naming: Naming,
    ) -> Result<Storage> {
        if let Contents::Use(host) = &contents
            && let Some((buffer, start)) = in_place(gpu, shared, host, naming)
        {
            let data = Span::of(&buffer).part(start, size);
            let storage = Storage::new(gpu, MemoryKind::Buffer, buffer, data);
            return Ok(Storage { host: contents.kept(), ..storage });
        }
        // The address of a buffer's end must not be that of the next one's start.
        let margin = usize::from(naming == Naming::Address);
        let buffer = Arc::new(gpu.allocate(size.saturating_add(margin), Placement::Data)?);
        let data = Span::of(&buffer).part(0, size);
        match contents.initial() {
            Some(source) => data.copy_from(source),
            None => mark_unset(gpu, &data),
        }
        Ok(Storage { host: contents.kept(), ..Storage::new(gpu, MemoryKind::Buffer, buffer, data) })
    }

    pub fn for_image(gpu: &Arc<Gpu>, image: Image, contents: Contents) -> Result<Storage> {
        let packed = image.size.iter().product::<usize>() * image.format.pixel_bytes();
        let Some(size) = image.extent().filter(|_| gpu.device.allows_allocation(packed)) else {
            bail!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the image has {packed} bytes, and one allocation may have {}",
                gpu.device.max_allocation()
            );
        };
        let placement = if image.layout.is_tiled() { Placement::Tiled } else { Placement::Data };
        let buffer = Arc::new(gpu.allocate(size, placement)?);
        let data = Span::of(&buffer).part(0, size);
        if let Some(span) = contents.initial() {
            buffer.begin_cpu_access()?;
            let planes = |layout| planar::planes(image.format, image.size, layout);
            for (own, host) in planes(image.layout).zip(planes(image.host_layout)) {
                let source = View::new(span.rest(host.start), host.layout, [0; 3]);
                let target = View::new(data.rest(own.start), own.layout, [0; 3]);
                target.copy_from(&source, own.size);
            }
        }
        let storage = Storage::new(gpu, MemoryKind::Image(image), buffer, data);
        Ok(Storage { host: contents.kept(), ..storage })
    }

    pub fn for_pipe(gpu: &Arc<Gpu>, packet_bytes: u32, capacity: u32) -> Result<Storage> {
        let size = pipe::HEADER_BYTES + pipe::places(capacity) as usize * packet_bytes as usize;
        ensure!(
            gpu.device.allows_allocation(size),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the pipe needs {size} bytes, and one allocation may have {}",
            gpu.device.max_allocation()
        );
        let buffer = Arc::new(gpu.allocate(size, Placement::Data)?);
        let data = Span::of(&buffer).part(0, size);
        let header = pipe::header(capacity);
        data.part(0, header.len()).fill(&header);
        Ok(Storage::new(gpu, MemoryKind::Pipe { packet_bytes, capacity }, buffer, data))
    }

    /// `data` is a part of `buffer`, which another driver or process has made.
    pub(super) fn imported(
        gpu: &Arc<Gpu>,
        kind: MemoryKind,
        source: Source,
        buffer: Arc<Buffer>,
        data: Span,
    ) -> Storage {
        Storage::new(gpu, kind, buffer, data).standing_for(source)
    }

    /// For a copy of another API's object.
    pub(super) fn standing_for(self, source: Source) -> Storage {
        Storage { import: Some(Import::new(source)), ..self }
    }

    pub fn named_by(self, naming: Naming) -> Storage {
        Storage { naming, ..self }
    }

    /// Another object's memory, in the same bytes.
    fn child(self: &Arc<Storage>, kind: MemoryKind, data: Span, host: Option<Span>) -> Storage {
        let storage = Storage::new(&self.gpu, kind, self.buffer.clone(), data);
        Storage { host, parent: Some(self.clone()), ..storage }
    }

    pub fn sub_buffer(self: &Arc<Storage>, offset: usize, size: usize) -> Storage {
        let part = |span: &Span| span.part(offset, size);
        let child = self.child(MemoryKind::Buffer, part(&self.data), self.host.as_ref().map(part));
        child.named_by(self.naming)
    }

    /// For an image that is a view of this buffer or image.
    pub fn viewed_as(self: &Arc<Storage>, image: Image) -> Storage {
        self.child(MemoryKind::Image(image), self.data.clone(), self.host.clone())
    }

    /// For an image of one plane of this planar image.
    pub fn plane(self: &Arc<Storage>, index: usize, format: Format) -> Result<Storage> {
        let whole = self.image()?;
        let find = |layout| planar::planes(whole.format, whole.size, layout).nth(index);
        let Some((own, host)) = find(whole.layout).zip(find(whole.host_layout)) else {
            bail!(CL_INVALID_IMAGE_DESCRIPTOR, "image_depth asks for plane {index}, not 0 or 1");
        };
        let (order, name) = [(CL_R, "CL_R"), (CL_RG, "CL_RG")][index];
        ensure!(
            format.order == order && matches!(format.data_type, CL_UNORM_INT8 | CL_UNSIGNED_INT8),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "plane {index} of an NV12 image must be {name}, in CL_UNORM_INT8 or CL_UNSIGNED_INT8"
        );
        let image = Image::new(ImageKind::Image2d, format, own.size, own.layout, host.layout);
        let host_bytes = self.host.as_ref().map(|span| span.rest(host.start));
        Ok(self.child(MemoryKind::Image(image), self.data.rest(own.start), host_bytes))
    }

    pub fn as_image(&self) -> Option<&Image> {
        match &self.kind {
            MemoryKind::Image(image) => Some(image),
            MemoryKind::Buffer | MemoryKind::Pipe { .. } => None,
        }
    }

    pub fn image(&self) -> Result<&Image> {
        self.as_image().ok_or_else(|| self.in_place_of("an image"))
    }

    pub fn check_is_buffer(&self) -> Result {
        match self.kind {
            MemoryKind::Buffer => Ok(()),
            _ => Err(self.in_place_of("a buffer")),
        }
    }

    /// The error for this object where another kind is `wanted`.
    pub fn in_place_of(&self, wanted: &str) -> Error {
        let given = match self.kind {
            MemoryKind::Buffer => "a buffer",
            MemoryKind::Image(_) => "an image",
            MemoryKind::Pipe { .. } => "a pipe",
        };
        error!(CL_INVALID_MEM_OBJECT, "{given} is given in place of {wanted}")
    }

    pub fn surface_plane(&self) -> Option<&SurfacePlane> {
        match &self.import.as_ref()?.source {
            Source::Surface(plane) => Some(plane),
            Source::DmaBuf | Source::Gl(_) => None,
        }
    }

    /// Fails while the memory is its exporter's to use.
    pub fn check_acquired(&self) -> Result {
        self.import.as_ref().map_or(Ok(()), Import::check_acquired)?;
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

    /// Where a sub-buffer starts in its parent, and 0 for any other object.
    pub fn offset(&self) -> usize {
        match (&self.kind, &self.parent) {
            (MemoryKind::Buffer, Some(parent)) => self.start() - parent.start(),
            _ => 0,
        }
    }

    /// Whether the object lies within no other.
    pub fn is_whole(&self) -> bool {
        self.parent.is_none()
    }

    pub fn is_in_shared_memory(&self) -> bool {
        self.gpu_address() == self.data.address() as u64
    }

    /// Whether the application or another driver can reach the memory directly.
    pub fn is_exposed(&self) -> bool {
        self.host.is_some()
            || self.buffer.dma_buf().is_some()
            || self.whole().was_mapped.load(Relaxed)
    }

    /// A dma-buf, if the object has pages of its own.
    pub fn export(&self) -> Result<Option<OwnedFd>> {
        if !self.is_whole() || self.host.is_some() || self.start() != 0 {
            return Ok(None);
        }
        self.note_mapping();
        Ok(self.buffer.export(self.as_image().map(|image| image.layout))?)
    }

    pub(super) fn note_mapping(&self) {
        self.whole().was_mapped.store(true, Relaxed);
    }

    fn whole(&self) -> &Storage {
        self.parent.as_ref().map_or(self, |parent| parent.whole())
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn contains(&self, offset: usize, len: usize) -> bool {
        offset.checked_add(len).is_some_and(|end| end <= self.size())
    }
}

/// A buffer that holds the application's own bytes, and their offset in it.
fn in_place(
    gpu: &Gpu,
    shared: &SharedMemory,
    host: &Span,
    naming: Naming,
) -> Option<(Arc<Buffer>, usize)> {
    if let Some(found) = shared.find(host.address(), host.len()) {
        let offset = host.address() - found.address();
        return Some((found.buffer, offset));
    }
    // The application's pages have no margin behind them.
    if naming == Naming::Address {
        return None;
    }
    // The GPU writes back whole cache lines, so it cannot share one with other data.
    if !(host.address() | host.len()).is_multiple_of(CACHE_LINE_BYTES) {
        return None;
    }
    Some((Arc::new(host.import(&gpu.node)?), 0))
}
