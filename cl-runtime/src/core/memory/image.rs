//! An image's kind, format, size and layouts.

use super::{Triple, planar};
use crate::core::device::format::Format;
use crate::core::device::gpu::Gpu;
use crate::core::device::{BUFFER_ALIGNMENT, Device};
use crate::core::error::{Result, ensure, error};
use crate::core::lock;
use crate::os::span::Span;
use drm_intel::{Buffer, Layout, Level, Shape, Tiling};
use gen_binary::ImageKind;
use opencl_sys::{CL_INVALID_MIP_LEVEL, CL_INVALID_VALUE, CL_MAP_FAILURE};
use rustc_hash::FxHashMap;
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
    /// Empty unless the image was made with `num_mip_levels`.
    pub levels: Vec<Level>,
    /// What the mappings of each level point into when the application gave no memory. Made on
    /// first use.
    staging: Mutex<FxHashMap<usize, Staging>>,
}

/// A linear copy of an image.
#[derive(Clone)]
pub struct Staging {
    pub span: Span,
    pub layout: Layout,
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

pub fn check_box(size: Triple, origin: Triple, region: Triple) -> Result {
    let fits =
        |axis: usize| region[axis] <= size[axis] && origin[axis] <= size[axis] - region[axis];
    ensure!(!region.contains(&0), CL_INVALID_VALUE, "the region {region:?} is empty");
    ensure!(
        (0..3).all(fits),
        CL_INVALID_VALUE,
        "the region {region:?} at {origin:?} leaves the image, whose size is {size:?}"
    );
    Ok(())
}

impl Image {
    pub fn new(
        kind: ImageKind,
        format: Format,
        size: Triple,
        layout: Layout,
        host_layout: Layout,
    ) -> Image {
        Image {
            kind,
            format,
            size,
            layout,
            host_layout,
            levels: Vec::new(),
            staging: Mutex::default(),
        }
    }

    /// The same image in new memory, with room for so many levels.
    pub fn with_levels(self, device: &Device, count: usize) -> Image {
        let Layout { tiling, pixel_bytes, .. } = self.layout;
        let sampling = &device.family().sampling;
        let levels = Level::chain(sampling, tiling, self.shape(), pixel_bytes, self.size, count);
        Image { layout: levels.first().map_or(self.layout, |first| first.layout), levels, ..self }
    }

    pub fn level_count(&self) -> u8 {
        self.levels.len().max(1) as u8
    }

    pub fn level(&self, number: usize) -> Result<Level> {
        let count = self.level_count();
        ensure!(
            number < count.into(),
            CL_INVALID_MIP_LEVEL,
            "there is no level {number}: the image has {count}"
        );
        let only = Level { size: self.size, corner: [0; 2], layout: self.layout, fold: None };
        Ok(self.levels.get(number).copied().unwrap_or(only))
    }

    pub fn has_slices(&self) -> bool {
        has_slices(self.kind)
    }

    /// The memory that the image takes, unless that overflows.
    pub fn extent(&self) -> Option<usize> {
        let of_levels = self.levels.iter().map(Level::end).max();
        of_levels.or_else(|| planar::extent(self.format, self.size, self.layout))
    }

    /// The API gives a 1D array's index as Y.
    pub fn arrange(&self, [x, y, z]: Triple) -> Triple {
        if self.kind == ImageKind::Image1dArray { [x, z, y] } else { [x, y, z] }
    }

    pub fn staging(&self, gpu: &Gpu, level: usize) -> Result<Staging> {
        let mut staging = lock(&self.staging);
        if let Some(made) = staging.get(&level) {
            return Ok(made.clone());
        }
        let size = self.level(level)?.size;
        let own = linear_layout(self.format, size, 0, 0).filter(|_| level != 0);
        let layout = own.unwrap_or(self.host_layout);
        let len = layout.extent(size).unwrap_or(usize::MAX);
        let buffer = gpu.allocate_staging(len);
        let span = buffer.as_ref().map(Span::of).or_else(|| Span::allocate(len, BUFFER_ALIGNMENT));
        let span = span.ok_or_else(|| {
            error!(CL_MAP_FAILURE, "the process has no room for a copy of {len} bytes")
        })?;
        Ok(staging.entry(level).or_insert(Staging { span, layout, buffer }).clone())
    }

    pub fn shape(&self) -> Shape {
        shape(self.kind)
    }
}
