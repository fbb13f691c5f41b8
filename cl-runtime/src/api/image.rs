//! Creating images, and queries about them.

use super::ext::{self, Subject, khr_external_memory};
use super::image_description::{Description, kind_of};
use super::support::entry::{apply, entry_point};
use super::support::flags::{IMAGE_FLAGS, NO_ACCESS, check_flags, inherit_flags};
use super::support::handle::object;
use super::support::info::Info;
use super::support::input::In;
use super::support::output::{Out, OutArray};
use super::support::properties::Properties;
use crate::core::device::format::Format;
use crate::core::error::{Error, Result, ensure};
use crate::core::objects::{Context, Memory, Ref};
use gen_binary::ImageKind;
use libc::c_void;
use opencl_sys::*;
use std::ptr;
use std::sync::Arc;

#[apply(entry_point)]
fn clCreateImage(
    context: Ref<Context>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    image_desc: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let desc = image_desc.required(CL_INVALID_IMAGE_DESCRIPTOR);
    // SAFETY: the application promises the pixels at `host_ptr`, and a live `mem_object`, if any.
    unsafe { create(context, Properties::default(), flags, &image_format, desc, host_ptr) }
}

#[apply(entry_point)]
fn clCreateImageWithProperties(
    context: Ref<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    image_desc: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let desc = image_desc.required(CL_INVALID_IMAGE_DESCRIPTOR);
    // SAFETY: the application promises the pixels at `host_ptr`, and a live `mem_object`, if any.
    unsafe { create(context, properties, flags, &image_format, desc, host_ptr) }
}

const EMPTY_DESC: cl_image_desc = cl_image_desc {
    image_type: 0,
    image_width: 0,
    image_height: 0,
    image_depth: 0,
    image_array_size: 0,
    image_row_pitch: 0,
    image_slice_pitch: 0,
    num_mip_levels: 0,
    num_samples: 0,
    buffer: ptr::null_mut(),
};

#[apply(entry_point)]
fn clCreateImage2D(
    context: Ref<Context>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    image_width: usize,
    image_height: usize,
    image_row_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let desc = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width,
        image_height,
        image_row_pitch,
        ..EMPTY_DESC
    };
    // SAFETY: the application promises the pixels at `host_ptr`, and `desc` names no object.
    unsafe { create(context, Properties::default(), flags, &image_format, Ok(&desc), host_ptr) }
        .map_err(without_descriptor)
}

#[apply(entry_point)]
fn clCreateImage3D(
    context: Ref<Context>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    image_width: usize,
    image_height: usize,
    image_depth: usize,
    image_row_pitch: usize,
    image_slice_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let desc = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE3D,
        image_width,
        image_height,
        image_depth,
        image_row_pitch,
        image_slice_pitch,
        ..EMPTY_DESC
    };
    // SAFETY: the application promises the pixels at `host_ptr`, and `desc` names no object.
    unsafe { create(context, Properties::default(), flags, &image_format, Ok(&desc), host_ptr) }
        .map_err(without_descriptor)
}

/// The calls of OpenCL 1.0 have one code for all that a description can get wrong.
fn without_descriptor(error: Error) -> Error {
    match error.status() {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_status(CL_INVALID_IMAGE_SIZE),
        _ => error,
    }
}

/// A missing `desc` is reported after the faults of the arguments before it.
///
/// # Safety
/// `host_ptr` is what [`Description::allocate`] needs, and the object in `desc` is null or alive.
unsafe fn create(
    context: Ref<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: &In<cl_image_format>,
    desc: Result<&cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let mut flags = properties.with_flags(flags, IMAGE_FLAGS)?;
    ensure!(
        properties.naming.is_none(),
        CL_INVALID_PROPERTY,
        "properties has CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, which is only for buffers"
    );
    let format = format.required(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let desc = desc?;
    let description = Description::new(&context, format, desc)?;
    ensure!(
        !description.format.is_planar() || flags & CL_MEM_HOST_NO_ACCESS != 0,
        CL_INVALID_VALUE,
        "flags {flags:#x} lack CL_MEM_HOST_NO_ACCESS, which an NV12 image needs"
    );

    let has_parent = !desc.buffer.is_null() || description.kind == ImageKind::Image1dBuffer;
    if !has_parent {
        check_access(description.format, flags)?;
    }
    let mut parent = None;
    let storage = if has_parent {
        // SAFETY: the caller vouches that the handle in `desc` is null or alive.
        let found = unsafe { object(desc.buffer, &"mem_object") };
        let parent = match found.and_then(|found| check_parent(found, &context, &properties)) {
            Ok(found) => parent.insert(found),
            Err(error) => {
                // A size beyond the limits has a code of its own, which comes first.
                description.geometry()?;
                return Err(error.with_status(CL_INVALID_IMAGE_DESCRIPTOR));
            }
        };
        flags = inherit_flags(flags, parent)?;
        ensure!(host_ptr.is_null(), CL_INVALID_HOST_PTR, "host_ptr and mem_object are both given");
        check_access(description.format, flags)?;
        description.within(parent)?
    } else if let Some(descriptor) = properties.dma_buf {
        let place = |buffer| description.in_dma_buf(buffer);
        // SAFETY: by naming the descriptor in `properties`, the application gives it up.
        unsafe { khr_external_memory::import(&context, descriptor, flags, host_ptr, place) }?
    } else {
        // SAFETY: the caller vouches for the pixels at `host_ptr`.
        unsafe { description.allocate(flags, host_ptr) }?
    };
    Ok(Memory::new(context, flags, properties.list, storage, parent))
}

fn allows(format: Format, flags: cl_mem_flags) -> bool {
    let is_only_read = flags & (CL_MEM_READ_ONLY | NO_ACCESS) != 0;
    format.hardware.is_writable() || is_only_read && flags & CL_MEM_KERNEL_READ_AND_WRITE == 0
}

fn check_access(format: Format, flags: cl_mem_flags) -> Result {
    ensure!(
        allows(format, flags),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "kernels cannot write channel order {:#x} with channel type {:#x}, so flags {flags:#x} \
         need CL_MEM_READ_ONLY",
        format.order,
        format.data_type
    );
    Ok(())
}

fn check_parent(
    parent: Ref<Memory>,
    context: &Ref<Context>,
    properties: &Properties,
) -> Result<Ref<Memory>> {
    ensure!(
        Arc::ptr_eq(&parent.context, context),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "mem_object belongs to another context"
    );
    ensure!(
        properties.dma_buf.is_none(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "mem_object is given, but properties names a dma-buf"
    );
    Ok(parent)
}

#[apply(entry_point)]
fn clGetSupportedImageFormats(
    context: Ref<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    num_entries: cl_uint,
    #[len(num_entries)] image_formats: OutArray<cl_image_format>,
    num_image_formats: Out<cl_uint>,
) -> Result {
    let device = context.device;
    check_flags(flags, IMAGE_FLAGS)?;
    image_formats.check_room(1)?;
    let kind = kind_of(image_type, CL_INVALID_VALUE)?;
    let has_access = flags & CL_MEM_KERNEL_READ_AND_WRITE == 0 || device.has_read_write_images();
    let suits = |&format: &Format| {
        has_access && allows(format, flags) && (!format.is_planar() || flags & NO_ACCESS != 0)
    };
    let formats = Vec::from_iter(Format::storable(device, kind).filter(suits));
    num_image_formats.put(formats.len() as cl_uint);
    image_formats.put(formats.into_iter().map(|format| cl_image_format {
        image_channel_order: format.order,
        image_channel_data_type: format.data_type,
    }));
    Ok(())
}

#[apply(entry_point)]
fn clGetImageInfo(image: Ref<Memory>, param_name: cl_image_info) -> Result<Info> {
    use ImageKind::*;
    let memory = &image;
    let image = memory.image().map_err(|error| error.about("image"))?;
    let if_kind = |kinds: &[ImageKind], value| {
        Info::size(if kinds.contains(&image.kind) { value } else { 0 })
    };
    Ok(match param_name {
        CL_IMAGE_FORMAT => Info::array(&[image.format.order, image.format.data_type]),
        CL_IMAGE_ELEMENT_SIZE => Info::size(image.format.pixel_bytes()),
        CL_IMAGE_ROW_PITCH => Info::size(image.host_layout.row_pitch),
        CL_IMAGE_SLICE_PITCH => {
            Info::size(if image.has_slices() { image.host_layout.slice_pitch } else { 0 })
        }
        CL_IMAGE_WIDTH => Info::size(image.size[0]),
        CL_IMAGE_HEIGHT => if_kind(&[Image2d, Image2dArray, Image3d], image.size[1]),
        CL_IMAGE_DEPTH => if_kind(&[Image3d], image.size[2]),
        CL_IMAGE_ARRAY_SIZE => if_kind(&[Image1dArray, Image2dArray], image.size[2]),
        CL_IMAGE_BUFFER => Info::optional_handle(memory.parent.as_ref()),
        CL_IMAGE_NUM_MIP_LEVELS => Info::uint(image.levels.len() as cl_uint),
        CL_IMAGE_NUM_SAMPLES => Info::uint(0),
        _ => return ext::answer(Subject::Image(memory), param_name),
    })
}
