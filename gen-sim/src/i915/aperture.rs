//! A tiled object as the CPU sees it through the aperture, where a fence register makes it linear.
//!
//! No access can be trapped here, so the view is a copy. What the program changed in it reaches the
//! object before anything else uses that, and the view follows the object at a change of domain.

use super::pages::Pages;
use crate::base::memory::Span;

pub const UNTILED: u32 = 0;
const TILING_X: u32 = 1;
const TILING_Y: u32 = 2;
/// So many bytes of a row lie together in every tiling.
const RUN: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Tiling {
    pub mode: u32,
    pub stride: u32,
}

impl Tiling {
    /// Whether the mode is known, and the stride is whole tiles.
    pub fn is_valid(self) -> bool {
        match self.mode {
            UNTILED => true,
            TILING_X => self.stride != 0 && self.stride.is_multiple_of(512),
            TILING_Y => self.stride != 0 && self.stride.is_multiple_of(128),
            _ => false,
        }
    }

    /// Where the object keeps a byte of the view.
    fn place(self, offset: usize) -> usize {
        let (column, rows) = match self.mode {
            TILING_X => (512, 8),
            TILING_Y => (16, 32),
            _ => return offset,
        };
        let stride = self.stride as usize;
        let x = offset % stride;
        let y = offset / stride;
        y / rows * rows * stride + x / column * column * rows + y % rows * column + x % column
    }

    /// Each run's place in the view and in the object. A last, partial row of tiles has holes.
    fn runs(self, bytes: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..bytes).step_by(RUN).map(move |at| (at, self.place(at))).filter(move |run| run.1 < bytes)
    }
}

pub struct Aperture {
    view: Pages,
    /// The view when it last agreed with the object.
    known: Vec<u8>,
}

impl Aperture {
    pub fn new(view: Pages) -> Self {
        Self { known: vec![0; view.span().len()], view }
    }

    pub fn view(&self) -> Span {
        self.view.span()
    }

    pub fn store(&mut self, object: Span, tiling: Tiling) {
        let mut seen = [0; RUN];
        let mut stored = [0; RUN];
        for (at, place) in tiling.runs(object.len()) {
            self.view.span().read(at, &mut seen);
            let known = &mut self.known[at..][..RUN];
            if seen != *known {
                object.read(place, &mut stored);
                (0..RUN).filter(|&i| seen[i] != known[i]).for_each(|i| stored[i] = seen[i]);
                object.write(place, &stored);
                known.copy_from_slice(&seen);
            }
        }
    }

    pub fn load(&mut self, object: Span, tiling: Tiling) {
        for (at, place) in tiling.runs(object.len()) {
            object.read(place, &mut self.known[at..][..RUN]);
        }
        self.view.span().write(0, &self.known);
    }
}
