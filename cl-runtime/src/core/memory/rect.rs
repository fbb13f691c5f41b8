//! Boxes of bytes within a buffer, as the rectangular transfers describe them.

use super::Triple;
use super::view::View;
use crate::os::span::Span;

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    /// Bytes in a row, rows in a slice, and slices.
    region: [usize; 3],
    start: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Rect {
    /// A pitch of 0 means tightly packed. Fails for an empty box, pitches too small, or overflow.
    pub fn new(origin: [usize; 3], region: [usize; 3], row: usize, slice: usize) -> Option<Rect> {
        let row_pitch = if row == 0 { region[0] } else { row };
        let packed_slice = region[1].checked_mul(row_pitch)?;
        let slice_pitch = if slice == 0 { packed_slice } else { slice };
        if region.contains(&0)
            || row_pitch < region[0]
            || slice_pitch < packed_slice
            || !slice_pitch.is_multiple_of(row_pitch)
        {
            return None;
        }
        let offset = |[x, y, z]: [usize; 3]| {
            z.checked_mul(slice_pitch)?.checked_add(y.checked_mul(row_pitch)?)?.checked_add(x)
        };
        let start = offset(origin)?;
        let end = start.checked_add(offset([region[0], region[1] - 1, region[2] - 1])?)?;
        Some(Rect { region, start, row_pitch, slice_pitch, end })
    }

    /// The same box, seen from `bytes` earlier.
    pub fn shifted(self, bytes: usize) -> Rect {
        Rect { start: self.start + bytes, end: self.end + bytes, ..self }
    }

    /// Where each row starts, in increasing order.
    fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.region[2]).flat_map(move |z| {
            (0..self.region[1]).map(move |y| self.start + z * self.slice_pitch + y * self.row_pitch)
        })
    }

    pub fn overlaps(self, other: Rect) -> bool {
        if self.end <= other.start || other.end <= self.start {
            return false;
        }
        let mut others = other.rows().peekable();
        self.rows().any(|row| {
            while others.next_if(|&start| start + other.region[0] <= row).is_some() {}
            others.peek().is_some_and(|&start| start < row + self.region[0])
        })
    }
}

/// A box, and the memory that it lies in.
#[derive(Clone)]
pub struct Rows {
    pub span: Span,
    pub rect: Rect,
}

impl Rows {
    /// The boxes have the same shape.
    pub fn copy_from(&self, source: &Rows) {
        for (to, from) in self.rect.rows().zip(source.rect.rows()) {
            self.span.copy_part(to, &source.span, from, self.rect.region[0]);
        }
    }

    /// With the box's size.
    pub fn view(&self) -> (View, Triple) {
        let Rect { region, start, end, row_pitch, slice_pitch } = self.rect;
        (View::linear(self.span.part(start, end - start), row_pitch, slice_pitch), region)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_agrees_with_a_comparison_of_every_byte() {
        let rect = |start| Rect::new([start, 0, 0], [2, 2, 2], 5, 20).unwrap();
        let bytes = |rect: Rect| rect.rows().flat_map(|row| [row, row + 1]).collect::<Vec<_>>();
        for start in 0..70 {
            let shared = bytes(rect(30)).iter().any(|byte| bytes(rect(start)).contains(byte));
            assert_eq!(rect(30).overlaps(rect(start)), shared, "at {start}");
        }
    }

    #[test]
    fn impossible_boxes_are_refused() {
        assert!(Rect::new([0; 3], [4, 0, 1], 0, 0).is_none());
        assert!(Rect::new([0; 3], [4, 2, 1], 3, 0).is_none());
        assert!(Rect::new([0; 3], [4, 2, 1], 4, 4).is_none());
        assert!(Rect::new([0, 0, usize::MAX], [4, 2, 1], 0, 0).is_none());
        assert_eq!(Rect::new([1, 1, 1], [4, 2, 3], 0, 0).unwrap().end, 13 + 24);
    }
}
