//! Images of the planes of VA-API surfaces, which the VA driver exports as dma-bufs.

use super::dma_buf;
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, Error, Result, bail};
use crate::core::memory::origin::{Source, SurfacePlane};
use crate::core::memory::storage::Storage;
use crate::os::va;
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::AsFd;
use std::sync::Arc;

const FORMATS: [(&[u8; 4], cl_channel_type); 2] =
    [(b"NV12", CL_UNORM_INT8), (b"P010", CL_UNORM_INT16)];

const UNUSABLE: cl_int = CL_INVALID_VA_API_MEDIA_SURFACE_INTEL;

impl From<va::Error> for Error {
    #[track_caller]
    fn from(error: va::Error) -> Error {
        Error::new(if error.is_bad_surface() { UNUSABLE } else { CL_OUT_OF_RESOURCES }, error)
    }
}

/// `display` is the context's.
pub fn import(gpu: &Arc<Gpu>, display: Option<&va::Display>, of: SurfacePlane) -> Result<Storage> {
    let Some(display) = display else {
        bail!(UNUSABLE, "the context was made without CL_CONTEXT_VA_API_DISPLAY_INTEL");
    };
    let surface = of.surface;
    let index = of.index as usize;
    let va::Export { fourcc, size, plane } = display.export(surface, index)?;
    let Some((_, data_type)) = FORMATS.into_iter().find(|&(known, _)| *known == fourcc) else {
        bail!(
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "VA surface {surface} is {}, not NV12 or P010",
            fourcc.escape_ascii()
        );
    };
    let Some((plane, &order)) = plane.zip([CL_R, CL_RG].get(index)) else {
        bail!(CL_INVALID_VALUE, "VA surface {surface} has no plane {index}");
    };
    let format = Format::find(gpu.device, ImageKind::Image2d, order, data_type)?;
    let size = size.map(|side| side.div_ceil(1 << index));

    let refuse = |error: Error| {
        error.with_status(UNUSABLE).about(format_args!("plane {index} of VA surface {surface}"))
    };
    let tiling = dma_buf::tiling_of(plane.modifier).map_err(refuse)?;
    let place = dma_buf::Plane { size, tiling, offset: plane.offset, pitch: plane.pitch };
    let image = place.image(gpu.device, format).map_err(refuse)?;
    let buffer = dma_buf::import(gpu, plane.memory.as_fd())
        .map_err(|error| error.with_status(CL_OUT_OF_RESOURCES))?;
    dma_buf::image_storage(gpu, Source::Surface(of), buffer, plane.offset, image).map_err(refuse)
}
