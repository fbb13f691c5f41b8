//! Checking an image's format and description, and laying the image out in each kind of memory.

use super::support::flags::{LINEAR_STORAGE, contents};
use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::memory::image::{
    self, BUFFER_IMAGE_ALIGNMENT, Image, MAX_ROW_PITCH, MAX_SIDE, MAX_SLICES, linear_layout,
};
use crate::core::memory::import::dma_buf;
use crate::core::memory::origin::Source;
use crate::core::memory::storage::{MemoryKind, Storage};
use crate::core::memory::{Triple, planar};
use crate::core::objects::{Context, Memory};
use drm_intel::{Buffer, Layout, Tiling};
use gen_binary::ImageKind;
use gen_binary::features::Feature;
use libc::c_void;
use opencl_sys::*;

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::Image1dArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::Image3d),
];

/// The kind that `image_type` names. If it names none, the call fails with `code`.
pub fn kind_of(image_type: cl_mem_object_type, code: cl_int) -> Result<ImageKind> {
    match KINDS.into_iter().find(|&(known, _)| known == image_type) {
        Some((_, kind)) => Ok(kind),
        None => bail!(code, "image_type is {image_type:#x}, which is no type of image"),
    }
}

pub fn object_type(memory: &Memory) -> cl_mem_object_type {
    if let MemoryKind::Pipe { .. } = memory.kind {
        return CL_MEM_OBJECT_PIPE;
    }
    let kind = memory.as_image().map(|image| image.kind);
    let entry = KINDS.into_iter().find(|&(_, known)| Some(known) == kind);
    entry.map_or(CL_MEM_OBJECT_BUFFER, |(object_type, _)| object_type)
}

/// Tells a format that the device lacks from one that OpenCL does not define.
fn find_format(device: &Device, kind: ImageKind, wanted: &cl_image_format) -> Result<Format> {
    let order = wanted.image_channel_order;
    let data_type = wanted.image_channel_data_type;
    let is_packed =
        matches!(data_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    ensure!(
        matches!(order, CL_R..=CL_ABGR | CL_NV12_INTEL | CL_YUYV_INTEL..=CL_VYUY_INTEL)
            && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&data_type)
            && is_packed == [CL_RGB, CL_RGBx].contains(&order),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "OpenCL defines no image_format of order {order:#x} and data type {data_type:#x}"
    );
    Format::find(device, kind, order, data_type)
}

/// An image as the application describes it.
pub struct Description<'a> {
    context: &'a Context,
    given: &'a cl_image_desc,
    pub kind: ImageKind,
    pub format: Format,
}

impl<'a> Description<'a> {
    pub fn new(
        context: &'a Context,
        format: &cl_image_format,
        given: &'a cl_image_desc,
    ) -> Result<Description<'a>> {
        let kind = kind_of(given.image_type, CL_INVALID_IMAGE_DESCRIPTOR)?;
        let format = find_format(context.device, kind, format)?;
        Ok(Description { context, given, kind, format })
    }

    fn size(&self) -> Result<Triple> {
        let samples = self.given.num_samples;
        ensure!(samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples is {samples}, and not 0");
        let max_side = match self.kind {
            ImageKind::Image1dBuffer => self.context.device.max_buffer_pixels(),
            ImageKind::Image3d => MAX_SLICES,
            _ => MAX_SIDE,
        };
        let width = ("image_width", self.given.image_width, max_side);
        let height = ("image_height", self.given.image_height, max_side);
        let depth = ("image_depth", self.given.image_depth, MAX_SLICES);
        let layers = ("image_array_size", self.given.image_array_size, MAX_SLICES);
        let unused = ("", 1, 1);
        let sides = match self.kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer => [width, unused, unused],
            ImageKind::Image1dArray => [width, unused, layers],
            ImageKind::Image2d => [width, height, unused],
            ImageKind::Image2dArray => [width, height, layers],
            ImageKind::Image3d => [width, height, depth],
        };
        for (name, side, _) in sides {
            ensure!(side != 0, CL_INVALID_IMAGE_DESCRIPTOR, "{name} is 0");
        }
        let size = sides.map(|(_, side, _)| side);
        ensure!(
            !self.format.is_planar() || (size[0] | size[1]).is_multiple_of(planar::SIZE_STEP),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an NV12 image's sides are multiples of {}, but image_width is {} and image_height {}",
            planar::SIZE_STEP,
            size[0],
            size[1]
        );
        ensure!(
            !self.format.is_packed_yuv() || size[0].is_multiple_of(2),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a packed YUV image has pairs of pixels, but image_width is {}",
            size[0]
        );
        for (name, side, limit) in sides {
            ensure!(
                side <= limit,
                CL_INVALID_IMAGE_SIZE,
                "{name} is {side}, but the limit is {limit}"
            );
        }
        let depth = if self.kind == ImageKind::Image3d { size[2] } else { 1 };
        self.check_levels(size[0].max(size[1]).max(depth))?;
        Ok(size)
    }

    fn check_levels(&self, longest_side: usize) -> Result {
        let levels = self.given.num_mip_levels;
        let most = longest_side.ilog2() + 1;
        let refuse =
            |why: &str| bail!(CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels is {levels}, but {why}");
        match levels {
            0 => Ok(()),
            _ if !self.context.device.offers(Feature::KhrMipmapImage) => {
                refuse("this GPU has no mipmaps")
            }
            1 => Ok(()),
            _ if levels > most => refuse(&format!("an image of this size has at most {most}")),
            _ if !self.given.buffer.is_null() => refuse("mem_object is given"),
            _ if self.format.is_planar() || self.format.is_packed_yuv() => {
                refuse("the format is YUV")
            }
            _ => Ok(()),
        }
    }

    fn pitches(&self) -> [usize; 2] {
        let &cl_image_desc { image_row_pitch, image_slice_pitch, .. } = self.given;
        [image_row_pitch, if image::has_slices(self.kind) { image_slice_pitch } else { 0 }]
    }

    /// The size, and the layout in the application's memory.
    pub fn geometry(&self) -> Result<(Triple, Layout)> {
        let size = self.size()?;
        let [row_pitch, slice_pitch] = self.pitches();
        let layout = host_layout(self.format, size, self.pitches(), CL_INVALID_IMAGE_DESCRIPTOR)?;
        ensure!(
            (layout.row_pitch | layout.slice_pitch).is_multiple_of(layout.pixel_bytes),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_row_pitch is {row_pitch} and image_slice_pitch {slice_pitch}, but both must be \
             multiples of a pixel's {} bytes",
            layout.pixel_bytes
        );
        Ok((size, layout))
    }

    /// The image in new memory.
    ///
    /// # Safety
    /// `host_ptr` is what [`contents`] needs for an image of this size and these pitches.
    pub unsafe fn allocate(&self, flags: cl_mem_flags, host_ptr: *mut c_void) -> Result<Storage> {
        let &Description { context, kind, format, .. } = self;
        let (size, layout) = self.geometry()?;
        let Some(extent) = planar::extent(format, size, layout) else {
            bail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "image_row_pitch, {}, is too large",
                layout.row_pitch
            );
        };
        // SAFETY: `extent` is what the size and the pitches reach over, as the caller vouches.
        let contents = unsafe { contents(flags, host_ptr, extent) }?;
        let row_pitch = self.given.image_row_pitch;
        ensure!(
            !host_ptr.is_null() || row_pitch == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_row_pitch is {row_pitch}, but must be 0 when host_ptr is null"
        );
        let levels = self.given.num_mip_levels as usize;
        ensure!(
            levels <= 1 || host_ptr.is_null(),
            CL_INVALID_VALUE,
            "an image of {levels} levels cannot be made from host_ptr"
        );
        let bytes = size.iter().product::<usize>() * format.pixel_bytes();
        let tiling = match flags & LINEAR_STORAGE {
            0 => context.gpu.node.tiling_for(bytes as u64),
            _ => Tiling::Linear,
        };
        let native = image::native_layout(context.device, tiling, kind, format, size);
        let mut image = Image::new(kind, format, size, native, layout);
        if levels > 1 {
            image = image.with_levels(context.device, levels);
        }
        Storage::for_image(&context.gpu, image, contents)
    }

    pub fn in_dma_buf(&self, buffer: Buffer) -> Result<Storage> {
        let (size, _) = self.geometry()?;
        ensure!(
            self.given.num_mip_levels <= 1,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a dma-buf has no levels"
        );
        let tiling = buffer.declared_tiling()?;
        let device = self.context.device;
        let image = dma_buf::image(device, self.kind, self.format, size, tiling, self.pitches())?;
        dma_buf::image_storage(&self.context.gpu, Source::DmaBuf, buffer, 0, image)
    }

    /// The image in the memory of a buffer or of another image.
    pub fn within(&self, parent: &Memory) -> Result<Storage> {
        let image = match parent.as_image() {
            // `cl_intel_planar_yuv` numbers the planes by `image_depth`.
            Some(whole) if whole.format.is_planar() && self.kind == ImageKind::Image2d => {
                return parent.storage.plane(self.given.image_depth, self.format);
            }
            Some(original) => self.view_of_image(original)?,
            None => self.view_of_buffer(parent)?,
        };
        Ok(parent.storage.viewed_as(image))
    }

    fn view_of_image(&self, original: &Image) -> Result<Image> {
        let &Description { kind, format, .. } = self;
        let (size, _) = self.geometry()?;
        ensure!(
            kind == ImageKind::Image2d && original.kind == kind,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "mem_object is an image, and only 2D images can share their memory"
        );
        ensure!(
            original.size == size,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the image's size is {size:?}, but that of mem_object is {:?}",
            original.size
        );
        ensure!(
            format.can_view(original.format),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "image_format has other pixels than mem_object, of order {:#x} and data type {:#x}",
            original.format.order,
            original.format.data_type
        );
        Ok(Image::new(kind, format, size, original.layout, original.host_layout))
    }

    fn view_of_buffer(&self, buffer: &Memory) -> Result<Image> {
        let &Description { kind, format, .. } = self;
        let (size, layout) = self.geometry()?;
        buffer.check_is_buffer().map_err(|error| error.with_status(CL_INVALID_IMAGE_DESCRIPTOR))?;
        let row_pitch = layout.row_pitch;
        let alignment = match kind {
            ImageKind::Image1dBuffer => layout.pixel_bytes,
            ImageKind::Image2d if row_pitch <= MAX_ROW_PITCH => {
                layout.pixel_bytes * BUFFER_IMAGE_ALIGNMENT
            }
            ImageKind::Image2d => bail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "image_row_pitch is {row_pitch}, but the limit is {MAX_ROW_PITCH}"
            ),
            _ => bail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "mem_object is a buffer, which can hold only a 1D buffer image or a 2D image"
            ),
        };
        ensure!(
            (buffer.gpu_address() as usize).is_multiple_of(alignment),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the memory of mem_object does not start on a multiple of {alignment} bytes"
        );
        // tinygrad takes the pitch alignment for bytes if there is one row, and Intel's driver
        // agrees.
        let pitch_alignment = match kind {
            ImageKind::Image2d if size[1] == 1 => BUFFER_IMAGE_ALIGNMENT,
            _ => alignment,
        };
        ensure!(
            row_pitch.is_multiple_of(pitch_alignment),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch is {row_pitch}, which is not a multiple of {pitch_alignment} bytes"
        );
        let all_planes = planar::extent(format, size, layout).unwrap_or(usize::MAX);
        let extent = layout.slice_pitch.max(all_planes);
        ensure!(
            extent <= buffer.size(),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the image takes {extent} bytes, but mem_object has {}",
            buffer.size()
        );
        Ok(Image::new(kind, format, size, layout, layout))
    }
}

/// The layout of pixels with the application's pitches. If those do not hold them, the call fails
/// with `code`.
pub fn host_layout(
    format: Format,
    size: Triple,
    [row_pitch, slice_pitch]: [usize; 2],
    code: cl_int,
) -> Result<Layout> {
    linear_layout(format, size, row_pitch, slice_pitch).ok_or_else(|| {
        error!(
            code,
            "the row pitch is {row_pitch} and the slice pitch {slice_pitch}, which do not suit \
             {size:?} pixels of {} bytes",
            format.pixel_bytes()
        )
    })
}
