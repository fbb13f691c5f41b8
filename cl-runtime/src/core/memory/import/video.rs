//! Images of the planes of VA-API surfaces, which the VA driver exports as dma-bufs.

use crate::core::device::format::Format;
use crate::core::ensure;
use crate::core::error::{
    CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL,
    CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL, Error, Result,
};
use crate::core::memory::image::{Image, MAX_SIDE};
use crate::core::memory::import::dma_buf;
use crate::core::memory::storage::{Origin, Storage};
use crate::core::objects::{Context, Memory, Ref};
use crate::os::va;
use crate::os::va::SurfaceId;
use drm_intel::Tiling;
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const FORMATS: [(&[u8; 4], cl_channel_type); 2] =
    [(b"NV12", CL_UNORM_INT8), (b"P010", CL_UNORM_INT16)];

/// From `drm_fourcc.h`. The others stand for compression, or for the tiles of later GPUs.
const MODIFIERS: [(u64, Tiling); 3] =
    [(0, Tiling::Linear), (1 << 56 | 1, Tiling::X), (1 << 56 | 2, Tiling::Y)];

/// The plane that an image was made from.
pub struct SurfacePlane {
    pub surface: SurfaceId,
    /// Where the application kept the surface's id. It is only ever handed back.
    pub given_at: usize,
    pub index: cl_uint,
    is_acquired: AtomicBool,
}

impl SurfacePlane {
    pub fn new(surface: SurfaceId, given_at: usize, index: cl_uint) -> SurfacePlane {
        SurfacePlane { surface, given_at, index, is_acquired: false.into() }
    }

    pub fn check_acquired(&self) -> Result {
        ensure(self.is_acquired.load(SeqCst), CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL)
    }
}

pub fn va_error(error: va::Error) -> Error {
    let status = match error {
        va::Error::NoSuchSurface => CL_INVALID_VA_API_MEDIA_SURFACE_INTEL,
        va::Error::Other => CL_OUT_OF_RESOURCES,
    };
    Error::new(status, "libva failed")
}

pub fn image(context: Ref<Context>, flags: cl_mem_flags, of: SurfacePlane) -> Result<Ref<Memory>> {
    let (storage, image) = import(&context, &of)?;
    let storage = Storage { origin: Origin::Surface(of), ..storage };
    Ok(Memory::new(context, flags, Vec::new(), storage, Some(image)))
}

fn import(context: &Context, of: &SurfacePlane) -> Result<(Storage, Image)> {
    let display = context
        .display
        .as_ref()
        .ok_or_else(|| Error::new(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "a check failed"))?;
    let index = of.index as usize;
    let va::Export { fourcc, size, plane } = display.export(of.surface, index).map_err(va_error)?;
    let known = FORMATS.into_iter().find(|&(known, _)| *known == fourcc);
    let (_, data_type) =
        known.ok_or_else(|| Error::new(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "a check failed"))?;
    let (plane, &order) = plane
        .zip([CL_R, CL_RG].get(index))
        .ok_or_else(|| Error::new(CL_INVALID_VALUE, "a check failed"))?;
    let (device, kind) = (&context.device, ImageKind::Image2d);
    let format = Format::find(device, kind, order, data_type)?;
    let [width, height] = size.map(|side| side.div_ceil(1 << index));

    let va::Plane { modifier, offset, pitch, .. } = plane;
    let refuse = || {
        tracing::warn!(width, height, modifier, offset, pitch, "a plane's layout cannot be used");
        Error::new(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, "a plane's layout cannot be used")
    };
    let tiling = MODIFIERS.into_iter().find(|&(known, _)| known == modifier).ok_or_else(refuse)?.1;
    let step =
        if tiling == Tiling::Linear { format.pixel_bytes() } else { tiling.tile()[1] * pitch };
    let has_size = [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side));
    if !has_size || !offset.is_multiple_of(step) {
        return Err(refuse());
    }
    let image = dma_buf::image(device, kind, format, [width, height, 1], tiling, [pitch, 0]);
    let image = image.map_err(|_| refuse())?;
    let buffer = dma_buf::import(context, plane.memory.as_fd());
    let buffer = buffer.map_err(|_| Error::new(CL_OUT_OF_RESOURCES, "a check failed"))?;
    let storage = image.extent().and_then(|extent| dma_buf::storage(buffer, offset, extent));
    Ok((storage.ok_or_else(refuse)?, image))
}

/// Hands all the planes to OpenCL or back, and then does `rest`. After any failure none has moved.
pub fn hand_over(planes: &[&SurfacePlane], acquire: bool, rest: impl FnOnce() -> Result) -> Result {
    let moves = |plane: &&&SurfacePlane| plane.is_acquired.swap(acquire, SeqCst) != acquire;
    let moved = planes.iter().take_while(moves).count();
    let refusal = if acquire {
        CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL
    } else {
        CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL
    };
    ensure(moved == planes.len(), refusal).and_then(|()| rest()).inspect_err(|_| {
        planes[..moved].iter().for_each(|plane| plane.is_acquired.store(!acquire, SeqCst));
    })
}
