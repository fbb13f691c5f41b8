//! Boxes of pixels, and copies between their layouts.

use super::Triple;
use crate::os::span::Span;
use drm_intel::{COLUMN_WIDTH, Fold, Layout, Level, Tiling};
use smallvec::SmallVec;

/// Rows are copied this many at a time, since neighbouring ones share the cache lines of a tile.
const BAND_ROWS: usize = 16;

/// A corner of a box of pixels in some memory.
#[derive(Clone)]
pub struct View {
    pub span: Span,
    pub layout: Layout,
    pub origin: Triple,
    /// The box's rows are the memory's slices, and the other way round.
    transposed: bool,
    fold: Option<Fold>,
}

impl View {
    pub fn new(span: Span, layout: Layout, origin: Triple) -> View {
        View { span, layout, origin, transposed: false, fold: None }
    }

    /// `origin` counts from the level's corner.
    pub fn of_level(span: Span, level: &Level, [x, y, slice]: Triple) -> View {
        let origin = [level.corner[0] + x, level.corner[1] + y, slice];
        View { fold: level.fold, ..View::new(span, level.layout, origin) }
    }

    /// Whether its slices lie side by side, and so not at one pitch.
    pub fn is_folded(&self) -> bool {
        self.fold.is_some()
    }

    /// One of the box's rows, in a view that is not folded.
    fn row(&self, y: usize, slice: usize) -> View {
        let [y, slice] = self.arrange([y, slice]);
        let Fold { slices, step } = self.fold.unwrap_or(Fold { slices: 1, step: 0 });
        let [left, top, first] = self.origin;
        let slice = first + slice;
        let origin = [left + slice % slices * step, top + y, slice / slices];
        View::new(self.span.clone(), self.layout, origin)
    }

    /// Rows of bytes.
    pub fn linear(span: Span, row_pitch: usize, slice_pitch: usize) -> View {
        let layout = Layout { pixel_bytes: 1, row_pitch, slice_pitch, tiling: Tiling::Linear };
        View::new(span, layout, [0; 3])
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

    /// The same box, from its row `y` on.
    pub fn starting_at_row(&self, y: usize) -> View {
        let mut view = self.clone();
        view.origin[if self.transposed { 2 } else { 1 }] += y;
        view
    }

    /// How far apart the box's rows lie, and its slices, given those of the memory.
    pub fn arrange(&self, [row, slice]: [usize; 2]) -> [usize; 2] {
        if self.transposed { [slice, row] } else { [row, slice] }
    }

    pub fn copy_from(&self, source: &View, [width, height, slices]: Triple) {
        if self.is_folded() || source.is_folded() {
            for (slice, y) in (0..slices).flat_map(|slice| (0..height).map(move |y| (slice, y))) {
                self.row(y, slice).copy_from(&source.row(y, slice), [width, 1, 1]);
            }
            return;
        }
        let row_bytes = width * self.layout.pixel_bytes;
        for slice in 0..slices {
            for top in (0..height).step_by(BAND_ROWS) {
                let starts = |y| [self, source].map(|view| view.row_start(y, slice));
                let band: SmallVec<[_; BAND_ROWS]> =
                    (top..height.min(top + BAND_ROWS)).map(starts).collect();
                self.copy_band(source, &band, row_bytes);
            }
        }
    }

    /// `band` has the start of each row here and in the source.
    fn copy_band(&self, source: &View, band: &[[usize; 2]], row_bytes: usize) {
        let mut done = 0;
        while done < row_bytes {
            let (to, room) = self.along_row(done);
            let (from, run) = source.along_row(done);
            let copy = |len| {
                for &[target_row, source_row] in band {
                    let to = self.layout.offset(target_row, to);
                    let from = source.layout.offset(source_row, from);
                    self.span.copy_part(to, &source.span, from, len);
                }
            };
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

    pub fn fill(&self, pixel: &[u8], region: Triple) {
        let row = Span::owned(pixel.repeat(region[0]));
        let layout = Layout { row_pitch: 0, slice_pitch: 0, tiling: Tiling::Linear, ..self.layout };
        self.copy_from(&View::new(row, layout, [0; 3]), region);
    }
}
