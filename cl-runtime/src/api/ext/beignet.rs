//! Beignet's calls that import and export dma-bufs. They belong to no extension.

use super::extension::{Function, functions};
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::input::In;
use crate::api::support::output::Out;
use crate::core::device::format::Format;
use crate::core::error::{Result, ensure, error};
use crate::core::memory::import::dma_buf::{self, Plane};
use crate::core::memory::origin::Source;
use crate::core::objects::{Context, Memory, Ref};
use drm_intel::Buffer;
use gen_binary::ImageKind;
use libc::c_int;
use opencl_sys::*;
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::sync::Arc;

pub const FUNCTIONS: &[Function] =
    functions![clCreateBufferFromFdINTEL, clCreateImageFromFdINTEL, clGetMemObjectFdIntel];

/// `cl_import_buffer_info_intel`.
#[repr(C)]
pub struct BufferImport {
    descriptor: c_int,
    size: c_int,
}

/// `cl_import_image_info_intel`.
#[repr(C)]
pub struct ImageImport {
    memory: BufferImport,
    image_type: cl_mem_object_type,
    format: cl_image_format,
    offset: u32,
    size: [u32; 2],
    row_pitch: u32,
}

/// The descriptor stays the application's.
fn import(context: &Context, &BufferImport { descriptor, .. }: &BufferImport) -> Result<Buffer> {
    ensure!(descriptor >= 0, CL_INVALID_VALUE, "info has {descriptor}, which is no descriptor");
    // SAFETY: the number is not -1, and goes only to the kernel, which refuses any but a dma-buf's.
    let buffer = dma_buf::import(&context.gpu, unsafe { BorrowedFd::borrow_raw(descriptor) });
    buffer.map_err(|error| match error.status() {
        CL_INVALID_PROPERTY => error.with_status(CL_INVALID_VALUE),
        _ => error,
    })
}

#[apply(entry_point)]
fn clCreateBufferFromFdINTEL(context: Ref<Context>, info: In<BufferImport>) -> Result<Ref<Memory>> {
    let info = info.required(CL_INVALID_VALUE)?;
    ensure!(info.size > 0, CL_INVALID_BUFFER_SIZE, "info has the size {}", info.size);
    let buffer = import(&context, info)?;
    let size = info.size as usize;
    let storage = dma_buf::buffer_storage(&context.gpu, Source::DmaBuf, buffer, 0, size)?;
    Ok(Memory::new(context, CL_MEM_READ_WRITE, Vec::new(), storage, None))
}

#[apply(entry_point)]
fn clCreateImageFromFdINTEL(context: Ref<Context>, info: In<ImageImport>) -> Result<Ref<Memory>> {
    let info = info.required(CL_INVALID_VALUE)?;
    ensure!(
        info.image_type == CL_MEM_OBJECT_IMAGE2D,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "info has the type {:#x}, and not CL_MEM_OBJECT_IMAGE2D",
        info.image_type
    );
    let cl_image_format { image_channel_order: order, image_channel_data_type: data } = info.format;
    let format = Format::find(context.device, ImageKind::Image2d, order, data)?;
    let buffer = import(&context, &info.memory)?;
    let plane = Plane {
        size: info.size.map(|side| side as usize),
        tiling: buffer.declared_tiling()?,
        offset: info.offset as usize,
        pitch: info.row_pitch as usize,
    };
    let image = plane.image(context.device, format)?;
    let flags = if format.hardware.is_writable() { CL_MEM_READ_WRITE } else { CL_MEM_READ_ONLY };
    let storage =
        dma_buf::image_storage(&context.gpu, Source::DmaBuf, buffer, plane.offset, image)?;
    Ok(Memory::new(context, flags, Vec::new(), storage, None))
}

#[apply(entry_point)]
fn clGetMemObjectFdIntel(context: Ref<Context>, memobj: Ref<Memory>, fd: Out<c_int>) -> Result {
    fd.require()?;
    ensure!(
        Arc::ptr_eq(&memobj.context, &context),
        CL_INVALID_MEM_OBJECT,
        "memobj belongs to another context"
    );
    let descriptor = memobj.export()?.ok_or_else(|| {
        error!(
            CL_INVALID_OPERATION,
            "memobj has no pages of its own: it lies in the application's memory or in another \
             object, or is one of over a thousand small objects"
        )
    })?;
    fd.put(descriptor.into_raw_fd());
    Ok(())
}
