//! Boxes of pixels, and copies between their layouts.

use super::Triple;
use crate::os::span::Span;
use drm_intel::{COLUMN_WIDTH, Layout, Tiling};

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
            let target_row = self.row_start(y, slice);
            let source_row = source.row_start(y, slice);
            let mut done = 0;
            while done < row_bytes {
                let (to, room) = self.along_row(done);
                let (from, run) = source.along_row(done);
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
