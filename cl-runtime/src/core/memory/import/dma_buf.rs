//! Buffers and images in memory that another driver or process shares as a dma-buf.

use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Error, Result, bail, ensure, error};
use crate::core::memory::Triple;
use crate::core::memory::image::{self, Image, MAX_ROW_PITCH, MAX_SIDE, linear_layout};
use crate::core::memory::origin::Source;
use crate::core::memory::storage::{MemoryKind, Storage};
use crate::os::span::Span;
use drm_intel::{Buffer, Layout, Tiling};
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::Arc;

/// From `drm_fourcc.h`. The others stand for compression, or for the tiles of later GPUs.
const MODIFIERS: [(u64, Tiling); 3] =
    [(0, Tiling::Linear), (1 << 56 | 1, Tiling::X), (1 << 56 | 2, Tiling::Y)];

pub fn tiling_of(modifier: u64) -> Result<Tiling> {
    let Some((_, tiling)) = MODIFIERS.into_iter().find(|&(known, _)| known == modifier) else {
        bail!(
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "its modifier, {modifier:#x}, is not that of linear, X or Y tiles"
        );
    };
    Ok(tiling)
}

/// Where an exporter says that a 2D image lies.
pub struct Plane {
    pub size: [usize; 2],
    pub tiling: Tiling,
    pub offset: usize,
    pub pitch: usize,
}

impl Plane {
    pub fn image(&self, device: &Device, format: Format) -> Result<Image> {
        let &Plane { size: [width, height], tiling, offset, pitch } = self;
        ensure!(
            [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
            CL_INVALID_IMAGE_SIZE,
            "it has {width} by {height} pixels, and a side may have 1 to {MAX_SIDE}"
        );
        let size = [width, height, 1];
        let image = image(device, ImageKind::Image2d, format, size, tiling, [pitch, 0])?;
        let step = match tiling {
            Tiling::Linear => format.pixel_bytes(),
            _ => tiling.tile()[1] * image.layout.row_pitch,
        };
        ensure!(
            offset.is_multiple_of(step),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "its offset, {offset}, is no multiple of {step}"
        );
        Ok(image)
    }
}

pub fn import(gpu: &Gpu, descriptor: BorrowedFd) -> Result<Buffer> {
    gpu.with_room(|| Buffer::import_dma_buf(&gpu.node, descriptor)).map_err(|error| {
        let number = descriptor.as_raw_fd();
        if error.is_bad_descriptor() {
            error!(CL_INVALID_PROPERTY, "descriptor {number} is closed, or is no dma-buf")
        } else {
            Error::from(error).about(format_args!("importing descriptor {number}"))
        }
    })
}

/// A buffer object in the `size` bytes from `start` on.
pub fn buffer_storage(
    gpu: &Arc<Gpu>,
    source: Source,
    buffer: Buffer,
    start: usize,
    size: usize,
) -> Result<Storage> {
    let buffer = Arc::new(buffer);
    let data = part(&buffer, start, size, CL_INVALID_BUFFER_SIZE)?;
    Ok(Storage::imported(gpu, MemoryKind::Buffer, source, buffer, data))
}

/// An image that [`image()`] has laid out, from byte `start` on.
pub fn image_storage(
    gpu: &Arc<Gpu>,
    source: Source,
    buffer: Buffer,
    start: usize,
    image: Image,
) -> Result<Storage> {
    let buffer = Arc::new(buffer);
    let data = part(&buffer, start, image.extent().unwrap_or(usize::MAX), CL_INVALID_IMAGE_SIZE)?;
    Ok(Storage::imported(gpu, MemoryKind::Image(image), source, buffer, data))
}

fn part(buffer: &Arc<Buffer>, start: usize, size: usize, status: cl_int) -> Result<Span> {
    let whole = Span::of(buffer);
    ensure!(
        start.checked_add(size).is_some_and(|end| end <= whole.len()),
        status,
        "the object needs {size} bytes from byte {start}, and the dma-buf has {}",
        whole.len()
    );
    Ok(whole.part(start, size))
}

/// An image in the exporter's layout, where a pitch of 0 means the least that the tiling allows.
pub fn image(
    device: &Device,
    kind: ImageKind,
    format: Format,
    size: Triple,
    tiling: Tiling,
    [row_pitch, slice_pitch]: [usize; 2],
) -> Result<Image> {
    let Some(tiling) = device.adapter.swizzled(tiling) else {
        bail!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the CPU cannot follow this machine's swizzling of {tiling:?} tiles"
        );
    };
    let [tile_width, _] = tiling.tile();
    let row_bytes = size[0] * format.pixel_bytes();
    let row_pitch = if row_pitch == 0 { row_bytes.next_multiple_of(tile_width) } else { row_pitch };
    let Some(linear) = linear_layout(format, size, row_pitch, slice_pitch) else {
        bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a row pitch of {row_pitch} and a slice pitch of {slice_pitch} do not suit {} rows of \
             {row_bytes} bytes",
            size[1]
        );
    };
    ensure!(
        tiling == Tiling::Linear || kind == ImageKind::Image2d,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the dma-buf has {tiling:?} tiles, and so can hold only a 2D image"
    );
    let step = tile_width.max(format.pixel_bytes());
    ensure!(
        row_pitch <= MAX_ROW_PITCH && row_pitch.is_multiple_of(step),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the row pitch, {row_pitch}, must be a multiple of {step} and at most {MAX_ROW_PITCH}"
    );

    // Not every GPU can be told how far apart slices are.
    let native = image::native_layout(device, tiling, kind, format, size);
    if kind == ImageKind::Image1dArray {
        ensure!(
            linear == native,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "this GPU needs a row pitch of {} and a slice pitch of {} for this 1D array",
            native.row_pitch,
            native.slice_pitch
        );
    } else if image::has_slices(kind) {
        let needed = native.slice_pitch / native.row_pitch * row_pitch;
        ensure!(
            linear.slice_pitch == needed,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the slice pitch is {}, and this GPU needs {needed}",
            linear.slice_pitch
        );
    }
    Ok(Image::new(kind, format, size, Layout { tiling, ..linear }, linear))
}
