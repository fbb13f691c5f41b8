//! Images: their geometry, and copies between their layouts.

use crate::core::device::Device;
use crate::core::device::format::Format;
use crate::core::error::Result;
use crate::core::memory::planar;
use crate::core::{ensure, lock};
use crate::os::span::Span;
use drm_intel::{COLUMN_WIDTH, Layout, Shape, Tiling};
use gen_binary::ImageKind;
use opencl_sys::CL_INVALID_VALUE;
use std::sync::Mutex;

/// X, Y and the slice, which is Z or the index in an array.
pub type Triple = [usize; 3];

/// The limits of a surface's fields.
pub const MAX_SIDE: usize = 16384;
pub const MAX_SLICES: usize = 2048;
pub const MAX_BUFFER_PIXELS: usize = 1 << 27;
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
    staging: Mutex<Option<Span>>,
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
        ensure(!region.contains(&0) && (0..3).all(fits), CL_INVALID_VALUE)
    }

    pub fn staging(&self) -> Option<Span> {
        let mut staging = lock(&self.staging);
        if let Some(span) = &*staging {
            return Some(span.clone());
        }
        Some(staging.insert(Span::allocate(self.host_layout.extent(self.size)?)?).clone())
    }

    pub fn surface(&self, address: u64, is_foreign: bool) -> drm_intel::Image {
        drm_intel::Image {
            address,
            shape: shape(self.kind),
            format: self.format.hardware,
            size: self.size.map(|size| size as u32),
            layout: self.layout,
            is_foreign,
        }
    }
}

/// A corner of a box of pixels in some memory.
#[derive(Clone)]
pub struct View {
    pub span: Span,
    pub layout: Layout,
    pub origin: Triple,
    /// The box's rows are the memory's slices, and the other way round.
    transposed: bool,
}

impl View {
    pub fn new(span: Span, layout: Layout, origin: Triple) -> View {
        View { span, layout, origin, transposed: false }
    }

    pub fn transposed(self) -> View {
        View { transposed: true, ..self }
    }

    fn row_start(&self, y: usize, slice: usize) -> usize {
        let (y, slice) = if self.transposed { (slice, y) } else { (y, slice) };
        self.layout.row_start(self.origin[1] + y, self.origin[2] + slice)
    }

    fn along_row(&self, byte: usize) -> (usize, usize) {
        self.layout.along_row(self.origin[0] * self.layout.pixel_bytes + byte)
    }

    pub fn address(&self) -> usize {
        self.span.address() + self.layout.offset(self.row_start(0, 0), self.along_row(0).0)
    }

    pub fn copy_from(&self, source: &View, [width, height, slices]: Triple) {
        let row_bytes = width * self.layout.pixel_bytes;
        for (y, slice) in (0..slices).flat_map(|slice| (0..height).map(move |y| (y, slice))) {
            let (target_row, source_row) = (self.row_start(y, slice), source.row_start(y, slice));
            let mut done = 0;
            while done < row_bytes {
                let ((to, room), (from, run)) = (self.along_row(done), source.along_row(done));
                let to = self.layout.offset(target_row, to);
                let from = source.layout.offset(source_row, from);
                let copy = |len| self.span.copy_part(to, &source.span, from, len);
                let len = (row_bytes - done).min(room).min(run);
                // With a constant length, the usual piece is one move instead of a call.
                if len == COLUMN_WIDTH {
                    copy(COLUMN_WIDTH)
                } else {
                    copy(len)
                }
                done += len;
            }
        }
    }

    pub fn fill(&self, pixel: &[u8], region: Triple) {
        let row = Span::owned(pixel.repeat(region[0]));
        let layout = Layout { row_pitch: 0, slice_pitch: 0, tiling: Tiling::Linear, ..self.layout };
        self.copy_from(&View::new(row, layout, [0; 3]), region);
    }
}
