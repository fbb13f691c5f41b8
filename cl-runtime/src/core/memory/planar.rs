//! NV12 images: a plane of luma, then one of chroma pairs at half the width and height.
//!
//! An image's size and layouts describe its first plane. Kernels and transfers reach each plane
//! through an image of its own.

use super::Triple;
use crate::core::device::format::Format;
use drm_intel::Layout;

/// What the width and the height are multiples of.
pub const SIZE_STEP: usize = 4;

/// Where one plane lies in the memory of its whole image.
#[derive(Clone, Copy)]
pub struct Plane {
    pub start: usize,
    pub size: Triple,
    pub layout: Layout,
}

/// The planes of an image that is stored in `layout`. Each starts on a new row of tiles.
pub fn planes(format: Format, size: Triple, layout: Layout) -> impl Iterator<Item = Plane> {
    let chroma = format.is_planar().then(|| {
        let [width, height, _] = size;
        let start = height.next_multiple_of(layout.tiling.tile()[1]) * layout.row_pitch;
        let slice_pitch = height / 2 * layout.row_pitch;
        let layout = Layout { pixel_bytes: 2 * layout.pixel_bytes, slice_pitch, ..layout };
        Plane { start, size: [width / 2, height / 2, 1], layout }
    });
    [Plane { start: 0, size, layout }].into_iter().chain(chroma)
}

/// The memory that all those planes reach over, unless that overflows.
pub fn extent(format: Format, size: Triple, layout: Layout) -> Option<usize> {
    let last = planes(format, size, layout).last()?;
    last.start.checked_add(last.layout.extent(last.size)?)
}
