//! Images of the planes of VA-API surfaces, which the VA driver exports as dma-bufs.

use super::dma_buf;
use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::error::{CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, Error, Result, bail, ensure};
use crate::core::memory::image::{Image, MAX_SIDE};
use crate::core::memory::origin::{Source, SurfacePlane};
use crate::core::memory::storage::Storage;
use crate::os::va;
use drm_intel::Tiling;
use gen_binary::ImageKind;
use opencl_sys::*;
use std::os::fd::AsFd;
use std::sync::Arc;

const FORMATS: [(&[u8; 4], cl_channel_type); 2] =
    [(b"NV12", CL_UNORM_INT8), (b"P010", CL_UNORM_INT16)];

/// From `drm_fourcc.h`. The others stand for compression, or for the tiles of later GPUs.
const MODIFIERS: [(u64, Tiling); 3] =
    [(0, Tiling::Linear), (1 << 56 | 1, Tiling::X), (1 << 56 | 2, Tiling::Y)];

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
    let image = lay_out(gpu.device, format, size, &plane).map_err(refuse)?;
    let buffer = dma_buf::import(gpu, plane.memory.as_fd())
        .map_err(|error| error.with_status(CL_OUT_OF_RESOURCES))?;
    dma_buf::image_storage(gpu, Source::Surface(of), buffer, plane.offset, image).map_err(refuse)
}

fn lay_out(
    device: &Device,
    format: Format,
    [width, height]: [usize; 2],
    &va::Plane { modifier, offset, pitch, .. }: &va::Plane,
) -> Result<Image> {
    let Some((_, tiling)) = MODIFIERS.into_iter().find(|&(known, _)| known == modifier) else {
        bail!(UNUSABLE, "its modifier, {modifier:#x}, is not that of linear, X or Y tiles");
    };
    ensure!(
        [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
        UNUSABLE,
        "it has {width} by {height} pixels, and a side may have 1 to {MAX_SIDE}"
    );
    let step =
        if tiling == Tiling::Linear { format.pixel_bytes() } else { tiling.tile()[1] * pitch };
    ensure!(
        offset.is_multiple_of(step),
        UNUSABLE,
        "its offset, {offset}, is no multiple of {step}"
    );
    dma_buf::image(device, ImageKind::Image2d, format, [width, height, 1], tiling, [pitch, 0])
}
