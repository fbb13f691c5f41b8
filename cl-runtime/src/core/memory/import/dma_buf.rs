//! Buffers and images in memory that another driver or process shares as a dma-buf.

use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::ensure;
use crate::core::error::{Error, Result};
use crate::core::memory::image;
use crate::core::memory::image::{Image, MAX_ROW_PITCH, Triple, linear_layout};
use crate::core::memory::storage::{Contents, Storage};
use crate::core::objects::Context;
use drm_intel::{Buffer, Layout, Tiling};
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

pub fn import(context: &Context, descriptor: BorrowedFd) -> Result<Buffer> {
    context.with_room(|| Buffer::import_dma_buf(&context.gpu, descriptor)).map_err(|error| {
        if error.is_bad_descriptor() {
            Error::new(CL_INVALID_PROPERTY, error)
        } else {
            Error::from(error)
        }
    })
}

/// That part of the memory, if it reaches so far.
pub fn storage(buffer: Buffer, start: usize, size: usize) -> Option<Storage> {
    let fits = start.checked_add(size)? as u64 <= buffer.size();
    fits.then(|| Storage::within(Arc::new(buffer), start, size, &Contents::Undefined))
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
    let tiling = device
        .adapter
        .swizzled(tiling)
        .ok_or_else(|| Error::new(CL_IMAGE_FORMAT_NOT_SUPPORTED, "a check failed"))?;
    let [tile_width, _] = tiling.tile();
    let least = (size[0] * format.pixel_bytes()).next_multiple_of(tile_width);
    let row_pitch = if row_pitch == 0 { least } else { row_pitch };
    let linear = linear_layout(format, size, row_pitch, slice_pitch);
    let linear = linear.ok_or_else(|| Error::new(CL_INVALID_IMAGE_DESCRIPTOR, "a check failed"))?;

    // Not every GPU can be told how far apart slices are.
    let native = image::native_layout(device, tiling, kind, format, size);
    let slices_fit = match kind {
        ImageKind::Image1dArray => linear == native,
        _ if image::has_slices(kind) => {
            linear.slice_pitch == native.slice_pitch / native.row_pitch * row_pitch
        }
        _ => true,
    };
    ensure(
        slices_fit
            && (tiling == Tiling::Linear || kind == ImageKind::Image2d)
            && row_pitch <= MAX_ROW_PITCH
            && row_pitch.is_multiple_of(tile_width.max(format.pixel_bytes())),
        CL_INVALID_IMAGE_DESCRIPTOR,
    )?;
    Ok(Image::new(kind, format, size, Layout { tiling, ..linear }, linear))
}
