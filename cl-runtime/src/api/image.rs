//! Creating and describing images.

use super::handle::{Handle, object, publish};
use super::info::{Info, info_entry};
use super::memory::{
    COMMON_FLAGS, LINEAR_STORAGE, NO_ACCESS, check_flags, contents, inherit_flags,
};
use super::properties::Properties;
use super::video::{self, CL_IMAGE_VA_API_PLANE_INTEL};
use super::{bare, ensure};
use super::{create, put, status};
use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{Error, Result};
use crate::core::memory::Triple;
use crate::core::memory::image::{Image, linear_layout};
use crate::core::memory::import::dma_buf;
use crate::core::memory::origin::Source;
use crate::core::memory::storage::Storage;
use crate::core::memory::{image, planar};
use crate::core::objects::{Context, Memory, Ref};
use drm_intel::{Buffer, Layout, Tiling};
use gen_binary::ImageKind;
use libc::c_void;
use opencl_sys::*;
use std::ptr;
use std::sync::Arc;

const IMAGE_FLAGS: cl_mem_flags = COMMON_FLAGS | LINEAR_STORAGE | CL_MEM_KERNEL_READ_AND_WRITE;

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::Image1dArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::Image3d),
];

fn kind_of(object_type: cl_mem_object_type) -> Option<ImageKind> {
    KINDS.iter().find(|&&(known, _)| known == object_type).map(|&(_, kind)| kind)
}

pub fn object_type(memory: &Memory) -> cl_mem_object_type {
    let kind = memory.as_image().map(|image| image.kind);
    KINDS
        .iter()
        .find(|&&(_, known)| Some(known) == kind)
        .map_or(CL_MEM_OBJECT_BUFFER, |entry| entry.0)
}

/// Tells a format that the device lacks from one that OpenCL does not define.
fn find_format(device: &Device, kind: ImageKind, wanted: &cl_image_format) -> Result<Format> {
    let (order, data_type) = (wanted.image_channel_order, wanted.image_channel_data_type);
    let is_packed =
        matches!(data_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    let is_defined = matches!(order, CL_R..=CL_ABGR | CL_NV12_INTEL)
        && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&data_type)
        && is_packed == [CL_RGB, CL_RGBx].contains(&order);
    ensure(is_defined, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    Format::find(device, kind, order, data_type)
}

fn checked_size(
    device: &Device,
    kind: ImageKind,
    format: Format,
    description: &cl_image_desc,
) -> Result<Triple> {
    use image::{MAX_SIDE, MAX_SLICES};
    let &cl_image_desc {
        image_width: width,
        image_height: height,
        image_depth,
        image_array_size,
        ..
    } = description;
    let (size, limit) = match kind {
        ImageKind::Image1d => ([width, 1, 1], MAX_SIDE),
        ImageKind::Image1dBuffer => ([width, 1, 1], device.max_buffer_pixels()),
        ImageKind::Image1dArray => ([width, 1, image_array_size], MAX_SIDE),
        ImageKind::Image2d => ([width, height, 1], MAX_SIDE),
        ImageKind::Image2dArray => ([width, height, image_array_size], MAX_SIDE),
        ImageKind::Image3d => ([width, height, image_depth], MAX_SLICES),
    };
    let is_plain = description.num_mip_levels == 0 && description.num_samples == 0;
    let can_be_halved = !format.is_planar() || (width | height).is_multiple_of(planar::SIZE_STEP);
    ensure(is_plain && can_be_halved && !size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure(size[0].max(size[1]) <= limit && size[2] <= MAX_SLICES, CL_INVALID_IMAGE_SIZE)
        .map(|()| size)
}

/// An image as the application describes it.
struct Wanted<'a> {
    device: &'a Device,
    kind: ImageKind,
    format: Format,
    description: &'a cl_image_desc,
}

impl Wanted<'_> {
    fn pitches(&self) -> [usize; 2] {
        let cl_image_desc { image_row_pitch, image_slice_pitch, .. } = *self.description;
        [image_row_pitch, if image::has_slices(self.kind) { image_slice_pitch } else { 0 }]
    }

    /// The size, and the layout in the application's memory.
    fn geometry(&self) -> Result<(Triple, Layout)> {
        let size = checked_size(self.device, self.kind, self.format, self.description)?;
        let [row_pitch, slice_pitch] = self.pitches();
        let layout = linear_layout(self.format, size, row_pitch, slice_pitch).filter(|layout| {
            (layout.row_pitch | layout.slice_pitch).is_multiple_of(layout.pixel_bytes)
        });
        Ok((size, layout.ok_or_else(|| bare(CL_INVALID_IMAGE_DESCRIPTOR))?))
    }

    fn within(&self, parent: &Memory) -> Result<Storage> {
        let has_planes = parent.as_image().is_some_and(|it| it.format.is_planar());
        if has_planes && self.kind == ImageKind::Image2d {
            return parent.storage.plane(self.description.image_depth, self.format);
        }
        let (size, layout) = self.geometry()?;
        let image = view_of(parent, self.kind, self.format, size, layout)?;
        Ok(parent.storage.viewed_as(image))
    }

    fn in_dma_buf(&self, gpu: &Arc<Gpu>, buffer: Buffer) -> Result<Storage> {
        let (size, _) = self.geometry()?;
        let tiling = buffer.declared_tiling().map_err(Error::from)?;
        let image =
            dma_buf::image(self.device, self.kind, self.format, size, tiling, self.pitches())?;
        dma_buf::image_storage(gpu, Source::DmaBuf, buffer, 0, image)
    }
}

/// An image that shares the memory of a buffer, or of a 2D image with the same pixels.
fn view_of(
    parent: &Memory,
    kind: ImageKind,
    format: Format,
    size: Triple,
    layout: Layout,
) -> Result<Image> {
    if let Some(original) = parent.as_image() {
        let same_geometry =
            kind == ImageKind::Image2d && (original.kind, original.size) == (kind, size);
        ensure(same_geometry, CL_INVALID_IMAGE_DESCRIPTOR)?;
        let same_pixels = original.format.hardware == format.hardware && !format.is_planar();
        ensure(same_pixels, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
        return Ok(Image::new(kind, format, size, original.layout, original.host_layout));
    }
    let alignment = match kind {
        ImageKind::Image1dBuffer => layout.pixel_bytes,
        ImageKind::Image2d if layout.row_pitch <= image::MAX_ROW_PITCH => {
            layout.pixel_bytes * image::BUFFER_IMAGE_ALIGNMENT
        }
        _ => return Err(bare(CL_INVALID_IMAGE_DESCRIPTOR)),
    };
    // tinygrad takes the pitch alignment for bytes if there is one row, and Intel's driver agrees.
    let pitch_alignment = match kind {
        ImageKind::Image2d if size[1] == 1 => image::BUFFER_IMAGE_ALIGNMENT,
        _ => alignment,
    };
    let is_aligned = (parent.gpu_address() as usize).is_multiple_of(alignment)
        && layout.row_pitch.is_multiple_of(pitch_alignment);
    ensure(is_aligned, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let all_planes = planar::extent(format, size, layout).unwrap_or(usize::MAX);
    ensure(layout.slice_pitch.max(all_planes) <= parent.size(), CL_INVALID_IMAGE_DESCRIPTOR)?;
    Ok(Image::new(kind, format, size, layout, layout))
}

unsafe fn new(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
) -> Result<Handle> {
    // SAFETY: the contract.
    let (context, properties, format, description) = unsafe {
        (
            object::<Context>(context)?,
            Properties::read(properties)?,
            format.as_ref(),
            description.as_ref(),
        )
    };
    let flags = properties.with_flags(flags, IMAGE_FLAGS)?;
    let format = format.ok_or_else(|| bare(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))?;
    let description = description.ok_or_else(|| bare(CL_INVALID_IMAGE_DESCRIPTOR))?;
    let kind = kind_of(description.image_type).ok_or_else(|| bare(CL_INVALID_IMAGE_DESCRIPTOR))?;
    let device = &context.device;
    let format = find_format(device, kind, format)?;
    ensure(!format.is_planar() || flags & CL_MEM_HOST_NO_ACCESS != 0, CL_INVALID_VALUE)?;
    let wanted = Wanted { device, kind, format, description };

    let (flags, storage, parent) = if !description.buffer.is_null()
        || kind == ImageKind::Image1dBuffer
    {
        // SAFETY: the contract.
        let parent = unsafe { object::<Memory>(description.buffer) }.ok();
        let parent =
            parent.filter(|it| Arc::ptr_eq(&it.context, &context) && !properties.is_external());
        let Some(parent) = parent else {
            return wanted.geometry().and(Err(bare(CL_INVALID_IMAGE_DESCRIPTOR)));
        };
        let flags = inherit_flags(flags, &parent)?;
        ensure(host.is_null(), CL_INVALID_HOST_PTR)?;
        (flags, wanted.within(&parent)?, Some(parent))
    } else if properties.is_external() {
        (
            flags,
            properties
                .import(&context, flags, host, |buffer| wanted.in_dma_buf(&context.gpu, buffer))?,
            None,
        )
    } else {
        let (size, layout) = wanted.geometry()?;
        let extent = planar::extent(format, size, layout)
            .ok_or_else(|| bare(CL_INVALID_IMAGE_DESCRIPTOR))?;
        // SAFETY: the contract.
        let contents = unsafe { contents(flags, host, extent) }?;
        ensure(!host.is_null() || description.image_row_pitch == 0, CL_INVALID_IMAGE_DESCRIPTOR)?;
        let bytes = size.iter().product::<usize>() * format.pixel_bytes();
        let tiling = match flags & LINEAR_STORAGE {
            0 => context.gpu.node.tiling_for(bytes as u64),
            _ => Tiling::Linear,
        };
        let native = image::native_layout(device, tiling, kind, format, size);
        let image = Image::new(kind, format, size, native, layout);
        (flags, Storage::for_image(&context.gpu, image, contents)?, None)
    };
    Ok(publish(Memory::new(context, flags, properties.list, storage, parent)))
}

pub unsafe extern "C" fn with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the contract.
    unsafe { create(error, || new(context, properties, flags, format, description, host)) }
}

pub unsafe extern "C" fn described(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the contract.
    unsafe { with_properties(context, ptr::null(), flags, format, description, host, error) }
}

/// The calls of OpenCL 1.0, which have one error for all that a description can get wrong.
unsafe fn undescribed(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: Triple,
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: *mut c_void,
) -> Result<Handle> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    };
    // SAFETY: the contract.
    unsafe { new(context, ptr::null(), flags, format, &description, host) }.map_err(|error| {
        if error.status() == CL_INVALID_IMAGE_DESCRIPTOR {
            error.with_status(CL_INVALID_IMAGE_SIZE)
        } else {
            error
        }
    })
}

pub unsafe extern "C" fn plane(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    let (size, pitches) = ([width, height, 1], [row_pitch, 0]);
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            undescribed(context, flags, format, CL_MEM_OBJECT_IMAGE2D, size, pitches, host)
        })
    }
}

pub unsafe extern "C" fn volume(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            undescribed(context, flags, format, CL_MEM_OBJECT_IMAGE3D, size, pitches, host)
        })
    }
}

fn to_api(format: Format) -> cl_image_format {
    cl_image_format { image_channel_order: format.order, image_channel_data_type: format.data_type }
}

pub unsafe extern "C" fn get_formats(
    context: cl_context,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    capacity: cl_uint,
    list: *mut cl_image_format,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract, and no more than `capacity` formats are written.
    status(|| unsafe {
        let device = &object::<Context>(context)?.device;
        check_flags(flags, IMAGE_FLAGS)?;
        ensure(list.is_null() || capacity != 0, CL_INVALID_VALUE)?;
        let storable =
            Format::storable(device, kind_of(object_type).ok_or_else(|| bare(CL_INVALID_VALUE))?);
        let mut formats =
            Vec::from_iter(storable.filter(|it| !it.is_planar() || flags & NO_ACCESS != 0));
        if flags & CL_MEM_KERNEL_READ_AND_WRITE != 0 && !device.has_read_write_images() {
            formats.clear();
        }
        put(count, formats.len() as cl_uint);
        let room = if list.is_null() { 0 } else { capacity as usize };
        for (index, format) in formats.into_iter().take(room).enumerate() {
            put(list.add(index), to_api(format));
        }
        Ok(())
    })
}

info_entry!(get_info, info);

fn info(memory: &Ref<Memory>, name: cl_image_info) -> Result<Info> {
    use ImageKind::*;
    let image = memory.image()?;
    let if_kind = |kinds: &[ImageKind], value| {
        Info::size(if kinds.contains(&image.kind) { value } else { 0 })
    };
    Ok(match name {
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
        CL_IMAGE_VA_API_PLANE_INTEL => Info::uint(video::plane_of(memory)?.index),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::uint(0),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
