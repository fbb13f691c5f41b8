//! Buffers and images in memory that another driver or process shares as a dma-buf.

use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Error, Result, bail, ensure, error};
use crate::core::memory::Triple;
use crate::core::memory::image::{self, Image, MAX_ROW_PITCH, linear_layout};
use crate::core::memory::origin::Source;
use crate::core::memory::storage::{MemoryKind, Storage};
use crate::os::span::Span;
use drm_intel::{Buffer, Layout, Tiling};
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::Arc;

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

/// A buffer object in the first `size` bytes.
pub fn buffer_storage(gpu: &Arc<Gpu>, buffer: Buffer, size: usize) -> Result<Storage> {
    let buffer = Arc::new(buffer);
    let data = part(&buffer, 0, size, CL_INVALID_BUFFER_SIZE)?;
    Ok(Storage::imported(gpu, MemoryKind::Buffer, Source::DmaBuf, buffer, data))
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
