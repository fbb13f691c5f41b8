//! Where an image's pixels lie in memory.

use gen_device::Sampling;

/// A Y tile is a page of 128 bytes by 32 rows, stored as eight columns of 16 bytes.
const TILE_WIDTH: usize = 128;
const TILE_HEIGHT: usize = 32;
pub const COLUMN_WIDTH: usize = 16;
/// An X tile is a page of 8 such rows, one after another.
const X_TILE_WIDTH: usize = 512;
const TILE_BYTES: usize = TILE_WIDTH * TILE_HEIGHT;
/// Slices start on this many rows, or pixels for one dimension (Mesa's `isl_gfx9.c`).
pub(super) const SLICE_ROWS: usize = 4;
pub(super) const SLICE_PIXELS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Buffer,
    Line { array: bool },
    Plane { array: bool },
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    Linear,
    Y,
    /// As `Y`, with bit 9 of each offset folded into bit 6.
    SwizzledY,
    /// Only other drivers' images have it.
    X,
}

impl Tiling {
    /// What a row's pitch, and the number of rows, are multiples of.
    pub fn tile(self) -> [usize; 2] {
        match self {
            Tiling::Linear => [1, 1],
            Tiling::Y | Tiling::SwizzledY => [TILE_WIDTH, TILE_HEIGHT],
            Tiling::X => [X_TILE_WIDTH, TILE_BYTES / X_TILE_WIDTH],
        }
    }
}

/// Where an image's pixels lie in memory. Positions are X, Y and the slice, which is Z or the
/// index in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub pixel_bytes: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub tiling: Tiling,
}

impl Layout {
    /// The layout that the GPU works best with. Tiles keep vertical neighbours in one cache line.
    pub fn native(
        sampling: &Sampling,
        tiling: Tiling,
        shape: Shape,
        pixel_bytes: usize,
        [width, height, _]: [usize; 3],
    ) -> Layout {
        let (tiling, row_pitch) = match shape {
            Shape::Buffer | Shape::Line { .. } => {
                (Tiling::Linear, width.next_multiple_of(SLICE_PIXELS) * pixel_bytes)
            }
            _ => (tiling, (width * pixel_bytes).next_multiple_of(TILE_WIDTH)),
        };
        let rows = match shape {
            Shape::Buffer => 1,
            Shape::Line { .. } if sampling.has_packed_lines => 1,
            Shape::Volume if sampling.has_array_like_volumes => {
                height.next_multiple_of(TILE_HEIGHT)
            }
            _ => height.next_multiple_of(SLICE_ROWS),
        };
        Layout { pixel_bytes, row_pitch, slice_pitch: rows * row_pitch, tiling }
    }

    pub fn is_tiled(&self) -> bool {
        self.tiling != Tiling::Linear
    }

    /// The memory that an image of this size reaches over, unless that overflows.
    pub fn extent(&self, [width, height, slices]: [usize; 3]) -> Option<usize> {
        if self.is_tiled() {
            return (slices * self.slice_pitch)
                .checked_next_multiple_of(self.tiling.tile()[1] * self.row_pitch);
        }
        let last_slice = (slices - 1).checked_mul(self.slice_pitch)?;
        let last_row = (height - 1).checked_mul(self.row_pitch)?;
        last_slice.checked_add(last_row)?.checked_add(width * self.pixel_bytes)
    }

    pub fn row_start(&self, y: usize, slice: usize) -> usize {
        if !self.is_tiled() {
            return slice * self.slice_pitch + y * self.row_pitch;
        }
        let row = slice * (self.slice_pitch / self.row_pitch) + y;
        let height = self.tiling.tile()[1];
        let step = if self.tiling == Tiling::X { X_TILE_WIDTH } else { COLUMN_WIDTH };
        row / height * height * self.row_pitch + row % height * step
    }

    /// How far a byte of a row lies from the row's start, and how many lie together from there.
    #[inline]
    pub fn along_row(&self, byte: usize) -> (usize, usize) {
        let in_columns = |width: usize, height: usize| {
            let within = byte % width;
            ((byte - within) * height + within, width - within)
        };
        match self.tiling {
            Tiling::Linear => (byte, usize::MAX),
            Tiling::Y | Tiling::SwizzledY => in_columns(COLUMN_WIDTH, TILE_HEIGHT),
            Tiling::X => in_columns(X_TILE_WIDTH, TILE_BYTES / X_TILE_WIDTH),
        }
    }

    /// The offset of a byte, from its [`Layout::row_start`] and its place [`Layout::along_row`].
    #[inline]
    pub fn offset(&self, row_start: usize, along_row: usize) -> usize {
        let offset = row_start + along_row;
        if self.tiling == Tiling::SwizzledY { offset ^ offset >> 3 & 64 } else { offset }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn native(gpu: &str, tiling: Tiling, shape: Shape, size: [usize; 3]) -> Layout {
        let sampling = &gen_device::Gpu::by_name(gpu).unwrap().family.sampling;
        Layout::native(sampling, tiling, shape, 4, size)
    }

    #[test]
    fn swizzling_swaps_the_row_quads_of_odd_columns() {
        let layout = native("hsw", Tiling::SwizzledY, Shape::Plane { array: false }, [32, 32, 1]);
        let offset = |x: usize, y| layout.offset(layout.row_start(y, 0), layout.along_row(4 * x).0);
        assert_eq!([offset(0, 0), offset(0, 4), offset(4, 0), offset(4, 4)], [0, 64, 576, 512]);
    }

    #[test]
    fn slices_lie_four_rows_apart_before_gen9() {
        let rows = |gpu, shape, height| {
            let layout = native(gpu, Tiling::Y, shape, [10, height, 2]);
            layout.slice_pitch / layout.row_pitch
        };
        assert_eq!(["bdw", "skl"].map(|gpu| rows(gpu, Shape::Line { array: true }, 1)), [4, 1]);
        assert_eq!(["bdw", "skl"].map(|gpu| rows(gpu, Shape::Volume, 5)), [8, 32]);
    }

    #[test]
    fn tiles_are_columns_of_sixteen_bytes() {
        let layout = native("skl", Tiling::Y, Shape::Plane { array: true }, [40, 35, 2]);
        let offset = |x: usize, y, slice| layout.row_start(y, slice) + layout.along_row(4 * x).0;
        assert_eq!([offset(3, 0, 0), offset(0, 1, 0), offset(4, 0, 0)], [12, 16, 512]);
        assert_eq!([offset(32, 0, 0), offset(0, 32, 0), offset(0, 0, 1)], [4096, 8192, 8192 + 64]);
        assert_eq!(layout.along_row(20).1, 12);
        assert_eq!(layout.extent([40, 35, 2]), Some(6 * 4096));
    }
}
