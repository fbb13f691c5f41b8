//! Hands out ranges of GPU addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The side of a gap that a range is taken from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Bottom,
    Top,
}

/// A best-fit allocator that merges neighbouring free ranges.
#[derive(Debug)]
pub(crate) struct Zone {
    bounds: Range<u64>,
    size_by_start: BTreeMap<u64, u64>,
    by_size: BTreeSet<(u64, u64)>,
}

impl Zone {
    pub fn new(bounds: Range<u64>) -> Zone {
        let mut zone = Zone { bounds, size_by_start: BTreeMap::new(), by_size: BTreeSet::new() };
        zone.insert(zone.bounds.start, zone.bounds.end - zone.bounds.start);
        zone
    }

    pub fn bounds(&self) -> &Range<u64> {
        &self.bounds
    }

    pub fn allocate(&mut self, size: u64, end: End) -> Option<u64> {
        let &(free, start) = self.by_size.range((size, 0)..).next()?;
        self.remove(start, free);
        let left = free - size;
        match end {
            End::Bottom => {
                self.insert(start + size, left);
                Some(start)
            }
            End::Top => {
                self.insert(start, left);
                Some(start + left)
            }
        }
    }

    /// From the bottom of a gap, at a multiple of `alignment`.
    pub fn allocate_aligned(&mut self, size: u64, alignment: u64) -> Option<u64> {
        let ample = self.allocate(size + alignment, End::Bottom)?;
        let start = ample.next_multiple_of(alignment);
        if start > ample {
            self.free(ample, start - ample);
        }
        self.free(start + size, ample + alignment - start);
        Some(start)
    }

    pub fn free(&mut self, mut start: u64, mut size: u64) {
        if let Some(&after) = self.size_by_start.get(&(start + size)) {
            self.remove(start + size, after);
            size += after;
        }
        if let Some((&before, &length)) = self.size_by_start.range(..start).next_back()
            && before + length == start
        {
            self.remove(before, length);
            start = before;
            size += length;
        }
        self.insert(start, size);
    }

    fn insert(&mut self, start: u64, size: u64) {
        if size != 0 {
            self.size_by_start.insert(start, size);
            self.by_size.insert((size, start));
        }
    }

    /// Takes a whole gap.
    pub fn remove(&mut self, start: u64, size: u64) {
        self.size_by_start.remove(&start);
        self.by_size.remove(&(size, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_merge() {
        let mut zone = Zone::new(100..130);
        assert_eq!(
            [10, 10, 10, 1].map(|size| zone.allocate(size, End::Bottom)),
            [Some(100), Some(110), Some(120), None]
        );
        zone.free(100, 10);
        zone.free(120, 10);
        assert_eq!(zone.allocate(11, End::Bottom), None);
        zone.free(110, 10);
        assert_eq!(zone.allocate(30, End::Top), Some(100));
    }

    #[test]
    fn alignment_wastes_no_addresses() {
        let mut zone = Zone::new(3..100);
        assert_eq!([10, 16].map(|size| zone.allocate_aligned(size, 16)), [Some(16), Some(32)]);
        assert_eq!([13, 6, 52].map(|size| zone.allocate(size, End::Bottom)), [3, 26, 48].map(Some));
    }

    #[test]
    fn the_smallest_gap_that_fits_is_taken() {
        let mut zone = Zone::new(0..100);
        let starts = [20, 1, 5, 1].map(|size| zone.allocate(size, End::Bottom).unwrap());
        zone.free(starts[0], 20);
        zone.free(starts[2], 5);
        assert_eq!(zone.allocate(3, End::Bottom), Some(starts[2]));
        assert_eq!(zone.allocate(15, End::Top), Some(starts[0] + 5));
    }
}
