//! Where the levels of a mipmap lie (Mesa's `isl.c`, `get_image_offset_sa_*`).

use super::layout::{Layout, SLICE_PIXELS, SLICE_ROWS, Shape, Tiling};
use gen_device::Sampling;

/// Slices that lie side by side, as those of a volume's smaller levels do before Gen9.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub slices: usize,
    /// The pixels from one to the next.
    pub step: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    pub size: [usize; 3],
    /// The pixel at which its first slice starts.
    pub corner: [usize; 2],
    pub layout: Layout,
    pub fold: Option<Fold>,
}

impl Level {
    /// All the levels of a new image. The first has the layout that its surface states.
    pub fn chain(
        sampling: &Sampling,
        tiling: Tiling,
        shape: Shape,
        pixel_bytes: usize,
        [width, height, slices]: [usize; 3],
        count: usize,
    ) -> Vec<Level> {
        let is_packed = matches!(shape, Shape::Line { .. }) && sampling.has_packed_lines;
        let is_folded = shape == Shape::Volume && !sampling.has_array_like_volumes;
        let size = |level: usize| {
            let depth = if shape == Shape::Volume { slices >> level } else { slices };
            [width >> level, height >> level, depth].map(|side| side.max(1))
        };
        let step = if is_packed { SLICE_PIXELS } else { SLICE_ROWS };
        let columns = |level| size(level)[0].next_multiple_of(step);
        let rows = |level| if is_packed { 1 } else { size(level)[1].next_multiple_of(SLICE_ROWS) };
        let corner = |level: usize| match level {
            _ if is_packed => [(0..level).map(columns).sum(), 0],
            _ if is_folded => {
                [0, (0..level).map(|above| rows(above) * size(above)[2].div_ceil(1 << above)).sum()]
            }
            0 => [0, 0],
            1 => [0, rows(0)],
            _ => [columns(1), rows(0) + (2..level).map(rows).sum::<usize>()],
        };
        let abreast = |level: usize| if is_folded { size(level)[2].min(1 << level) } else { 1 };
        let right = (0..count).map(|level| corner(level)[0] + abreast(level) * columns(level));
        let bottom = (0..count).map(|level| corner(level)[1] + rows(level));
        let all = [right.max().unwrap_or(1), bottom.max().unwrap_or(1), slices];
        let whole = Layout::native(sampling, tiling, shape, pixel_bytes, all);
        let level = |level| {
            let own_pitch = is_folded.then(|| rows(level) * whole.row_pitch);
            Level {
                size: size(level),
                corner: corner(level),
                layout: Layout { slice_pitch: own_pitch.unwrap_or(whole.slice_pitch), ..whole },
                fold: (is_folded && level != 0)
                    .then(|| Fold { slices: 1 << level, step: columns(level) }),
            }
        };
        (0..count).map(level).collect()
    }

    /// The memory up to the end of the level.
    pub fn end(&self) -> usize {
        let Layout { row_pitch, slice_pitch, tiling, .. } = self.layout;
        let last_slice = (self.size[2] - 1) / self.fold.map_or(1, |fold| fold.slices);
        let rows = self.corner[1] + self.size[1].next_multiple_of(SLICE_ROWS);
        (last_slice * slice_pitch + rows * row_pitch).next_multiple_of(tiling.tile()[1] * row_pitch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corners(gpu: &str, shape: Shape, size: [usize; 3]) -> Vec<[usize; 2]> {
        let sampling = &gen_device::Gpu::by_name(gpu).unwrap().family.sampling;
        let levels = Level::chain(sampling, Tiling::Y, shape, 4, size, 4);
        levels.iter().map(|level| level.corner).collect()
    }

    #[test]
    fn each_generation_has_its_own_arrangement() {
        let stacked = [[0, 0], [0, 20], [20, 20], [20, 24]];
        assert_eq!(corners("bdw", Shape::Plane { array: true }, [34, 18, 5]), stacked);
        assert_eq!(corners("skl", Shape::Volume, [34, 18, 5]), stacked);
        assert_eq!(corners("bdw", Shape::Volume, [34, 18, 5]), [0, 100, 112, 116].map(|y| [0, y]));
        let line = Shape::Line { array: false };
        assert_eq!(corners("skl", line, [130, 1, 1]), [0, 192, 320, 384].map(|x| [x, 0]));
    }
}
