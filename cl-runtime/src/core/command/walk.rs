//! Goes through a range's groups, in boxes that a walker can cover.

use crate::core::command::range::{Range, Region};

/// One for each combination of axes along which groups can be partial.
const REGIONS: u32 = 8;

/// The boxes that a GPU's walker can cover ([`drm_intel::Adapter::walks_any_box`]).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Boxes {
    Any,
    /// A box that has several rows or slices starts each of them at group 0.
    FromZero,
}

/// The whole groups come first, then the partial ones along each face, edge and corner.
#[derive(Clone, Copy)]
pub struct Walk {
    range: Range,
    boxes: Boxes,
    /// The region with its number, and the next group in it.
    place: Option<(u32, Region, [u32; 3])>,
}

impl Walk {
    pub fn new(range: Range, boxes: Boxes) -> Walk {
        let mut walk = Walk { range, boxes, place: None };
        walk.enter(0);
        walk
    }

    fn enter(&mut self, first: u32) {
        self.place = (first..REGIONS).find_map(|number| {
            self.range.region(number).map(|region| (number, region, region.first_group))
        });
    }

    pub fn is_done(&self) -> bool {
        self.place.is_none()
    }

    /// The next box, of at least one group and at most `most`, and how many it has.
    pub fn take(&mut self, most: u64) -> Option<(Region, u64)> {
        let (number, region, mut next) = self.place?;
        let mut taken = Region { first_group: next, end_group: next.map(|at| at + 1), ..region };
        let mut groups = 1;
        let mut axis = 0;
        // The box grows along an axis only once it spans all the earlier ones.
        loop {
            let left = region.end_group[axis] - next[axis];
            let length = (most / groups).clamp(1, left.into());
            taken.end_group[axis] = next[axis] + length as u32;
            groups *= length;
            let spans = next[axis] == region.first_group[axis] && length == u64::from(left);
            if axis == 2 || !spans || next[axis] != 0 && self.boxes == Boxes::FromZero {
                break;
            }
            axis += 1;
        }

        next[axis] = taken.end_group[axis];
        while next[axis] == region.end_group[axis] {
            if axis == 2 {
                self.enter(number + 1);
                return Some((taken, groups));
            }
            next[axis] = region.first_group[axis];
            axis += 1;
            next[axis] += 1;
        }
        self.place = Some((number, region, next));
        Some((taken, groups))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn boxes(global: [u32; 3], kind: Boxes, most: u64) -> Vec<(Region, u64)> {
        let range = Range { dimensions: 3, offset: [0; 3], global, local: [4, 3, 2] };
        let mut walk = Walk::new(range, kind);
        std::iter::from_fn(|| walk.take(most)).collect()
    }

    #[test]
    fn an_unsliced_range_takes_one_box_for_each_region() {
        for (global, count) in [([8, 6, 4], 1), ([9, 6, 4], 2), ([9, 7, 5], 8), ([3, 7, 1], 2)] {
            assert_eq!(boxes(global, Boxes::Any, u64::MAX).len(), count);
        }
        assert_eq!(boxes([u32::MAX - 3, u32::MAX, 4], Boxes::FromZero, u64::MAX).len(), 1);
    }

    #[test]
    fn boxes_cover_every_item_once() {
        let cases = [[8, 6, 4], [21, 10, 7], [3, 7, 1], [1, 1, 9], [40, 3, 2]];
        for (global, most) in cases.into_iter().flat_map(|it| (1..50).map(move |most| (it, most))) {
            for kind in [Boxes::FromZero, Boxes::Any] {
                let mut groups = std::collections::HashSet::new();
                let mut items = 0;
                for (region, count) in boxes(global, kind, most) {
                    let Region { first_group: first, end_group: end, group_size } = region;
                    let [xs, ys, zs] = [0, 1, 2].map(|axis| first[axis]..end[axis]);
                    assert!(count <= most && count == (xs.len() * ys.len() * zs.len()) as u64);
                    let wraps =
                        [first[0] != 0 && ys.len() > 1, first[..2] != [0, 0] && zs.len() > 1];
                    assert!(kind == Boxes::Any || wraps == [false; 2]);
                    for (y, z) in zs.flat_map(|z| ys.clone().map(move |y| (y, z))) {
                        assert!(xs.clone().all(|x| groups.insert([x, y, z])));
                    }
                    items += count as u32 * group_size.iter().product::<u32>();
                }
                assert_eq!(items, global.iter().product::<u32>());
            }
        }
    }
}
