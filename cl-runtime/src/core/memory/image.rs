//! An image's kind, format, size and layouts.

use super::{Triple, planar};
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::device::{BUFFER_ALIGNMENT, Device};
use crate::core::error::{Result, ensure, error};
use crate::core::lock;
use crate::os::span::Span;
use drm_intel::{Buffer, Layout, Shape, Tiling};
use gen_binary::ImageKind;
use opencl_sys::{CL_INVALID_VALUE, CL_MAP_FAILURE};
use std::sync::{Arc, Mutex};

/// The limits of a surface's fields.
pub const MAX_SIDE: usize = 16384;
pub const MAX_SLICES: usize = 2048;
pub const MAX_ROW_PITCH: usize = 1 << 18;
/// In pixels, for the start and the pitch of an image that lies in a buffer.
pub const BUFFER_IMAGE_ALIGNMENT: usize = 4;

pub struct Image {
    pub kind: ImageKind,
    pub format: Format,
    pub size: Triple,
    pub layout: Layout,
    /// The layout of the application's copy, and of mappings.
    pub host_layout: Layout,
    /// What mappings point into when the application gave no memory. Made on first use.
    staging: Mutex<Option<Staging>>,
}

/// A linear copy of an image.
#[derive(Clone)]
pub struct Staging {
    pub span: Span,
    /// Absent if the GPU had no room, and so cannot do the copying.
    pub buffer: Option<Arc<Buffer>>,
}

fn shape(kind: ImageKind) -> Shape {
    match kind {
        ImageKind::Image1dBuffer => Shape::Buffer,
        ImageKind::Image1d => Shape::Line { array: false },
        ImageKind::Image1dArray => Shape::Line { array: true },
        ImageKind::Image2d => Shape::Plane { array: false },
        ImageKind::Image2dArray => Shape::Plane { array: true },
        ImageKind::Image3d => Shape::Volume,
    }
}

pub fn has_slices(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::Image1dArray | ImageKind::Image2dArray | ImageKind::Image3d)
}

/// Rows and slices with the application's pitches, where 0 means tightly packed.
pub fn linear_layout(
    format: Format,
    size: Triple,
    row_pitch: usize,
    slice_pitch: usize,
) -> Option<Layout> {
    let pixel_bytes = format.pixel_bytes();
    let at_least =
        |pitch, least| if pitch == 0 { Some(least) } else { (pitch >= least).then_some(pitch) };
    let row_pitch = at_least(row_pitch, size[0] * pixel_bytes)?;
    let slice_pitch = at_least(slice_pitch, row_pitch.checked_mul(size[1])?)?;
    Some(Layout { pixel_bytes, row_pitch, slice_pitch, tiling: Tiling::Linear })
        .filter(|layout| layout.extent(size).is_some())
}

/// The layout that suits the GPU.
pub fn native_layout(
    device: &Device,
    tiling: Tiling,
    kind: ImageKind,
    format: Format,
    size: Triple,
) -> Layout {
    Layout::native(&device.family().sampling, tiling, shape(kind), format.pixel_bytes(), size)
}

impl Image {
    pub fn new(
        kind: ImageKind,
        format: Format,
        size: Triple,
        layout: Layout,
        host_layout: Layout,
    ) -> Image {
        Image { kind, format, size, layout, host_layout, staging: Mutex::default() }
    }

    pub fn has_slices(&self) -> bool {
        has_slices(self.kind)
    }

    /// The memory that the image takes, unless that overflows.
    pub fn extent(&self) -> Option<usize> {
        planar::extent(self.format, self.size, self.layout)
    }

    /// The API gives a 1D array's index as Y.
    pub fn arrange(&self, [x, y, z]: Triple) -> Triple {
        if self.kind == ImageKind::Image1dArray { [x, z, y] } else { [x, y, z] }
    }

    pub fn check_box(&self, origin: Triple, region: Triple) -> Result {
        let fits = |axis: usize| {
            region[axis] <= self.size[axis] && origin[axis] <= self.size[axis] - region[axis]
        };
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "the region {region:?} is empty");
        ensure!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "the region {region:?} at {origin:?} leaves the image, whose size is {:?}",
            self.size
        );
        Ok(())
    }

    pub fn staging(&self, gpu: &Gpu) -> Result<Staging> {
        let mut staging = lock(&self.staging);
        if let Some(made) = &*staging {
            return Ok(made.clone());
        }
        let len = self.host_layout.extent(self.size).unwrap_or(usize::MAX);
        let buffer = gpu.allocate_staging(len);
        let span = buffer.as_ref().map(Span::of).or_else(|| Span::allocate(len, BUFFER_ALIGNMENT));
        let span = span.ok_or_else(|| {
            error!(CL_MAP_FAILURE, "the process has no room for a copy of {len} bytes")
        })?;
        Ok(staging.insert(Staging { span, buffer }).clone())
    }

    pub fn shape(&self) -> Shape {
        shape(self.kind)
    }
}
