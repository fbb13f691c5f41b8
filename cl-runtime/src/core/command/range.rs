//! The index space of a launch, and its division into work-groups.

use crate::core::ensure;
use crate::core::error::Result;
use gen_binary::MAX_GROUP_SIZE;
use opencl_sys::*;

/// Global ids are computed in 32 bits.
const ID_LIMIT: usize = 1 << 32;

/// Unused dimensions have size 1.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u32; 3],
    pub global: [u32; 3],
    pub local: [u32; 3],
}

/// What the application asked for.
pub struct Request {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

/// What a kernel and its device demand of work-groups.
pub struct Limits {
    /// The most work-items in a group.
    pub max_size: u32,
    pub required: Option<[u32; 3]>,
    pub allows_partial_groups: bool,
    pub simd: u32,
    pub subslices: u32,
}

/// A box of groups that all have one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub group_size: [u32; 3],
    pub first_group: [u32; 3],
    pub end_group: [u32; 3],
}

impl Range {
    /// Returns `None` for a range with no work-items.
    pub fn new(request: &Request, limits: &Limits) -> Result<Option<Range>> {
        ensure(request.global.iter().all(|&size| size < ID_LIMIT), CL_INVALID_GLOBAL_WORK_SIZE)?;
        let fits = |axis: usize| request.offset[axis] <= ID_LIMIT - request.global[axis];
        ensure((0..3).all(fits), CL_INVALID_GLOBAL_OFFSET)?;
        if request.global.contains(&0) {
            return Ok(None);
        }
        ensure(limits.max_size != 0, CL_OUT_OF_RESOURCES)?;
        let global = request.global.map(|size| size as u32);
        let local = match request.local.or(limits.required.map(|all| all.map(|size| size as usize)))
        {
            Some(local) => check_local_size(global, local, limits)?,
            None => choose_local_size(global, limits),
        };
        let offset = request.offset.map(|offset| offset as u32);
        Ok(Some(Range { dimensions: request.dimensions, offset, global, local }))
    }

    pub fn group_count(&self, axis: usize) -> u32 {
        self.global[axis].div_ceil(self.local[axis])
    }

    /// The groups that are partial along the axes whose bits are set in `partial`, and whole along
    /// the others, if there are any.
    pub fn region(&self, partial: u32) -> Option<Region> {
        let mut region = Region::default();
        for axis in 0..3 {
            let (global, local) = (self.global[axis], self.local[axis]);
            let whole = global / local;
            let (size, first, end) = match partial >> axis & 1 {
                0 => (local, 0, whole),
                _ => (global % local, whole, whole + 1),
            };
            if size == 0 || end == 0 {
                return None;
            }
            (region.group_size[axis], region.first_group[axis], region.end_group[axis]) =
                (size, first, end);
        }
        Some(region)
    }
}

fn check_local_size(global: [u32; 3], local: [usize; 3], limits: &Limits) -> Result<[u32; 3]> {
    let max = MAX_GROUP_SIZE as usize;
    ensure(local.iter().all(|&size| size <= max), CL_INVALID_WORK_ITEM_SIZE)?;
    let local = local.map(|size| size as u32);
    ensure(
        (1..=limits.max_size).contains(&local.iter().product())
            && limits.required.is_none_or(|required| required == local)
            && (limits.allows_partial_groups
                || (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))),
        CL_INVALID_WORK_GROUP_SIZE,
    )?;
    Ok(local)
}

/// Picks a size that divides the range. It wastes as few lanes as it can, is as large as leaves
/// every subslice some groups, and is longest in X, along which memory is usually contiguous.
fn choose_local_size(global: [u32; 3], limits: &Limits) -> [u32; 3] {
    const GROUPS_PER_SUBSLICE: u64 = 2;
    let items = global.iter().fold(1u64, |items, &size| items.saturating_mul(size.into()));
    let share = items / (u64::from(limits.subslices) * GROUPS_PER_SUBSLICE);
    let limit = share.max(limits.simd.into()).min(limits.max_size.into()) as u32;
    if global[0].is_multiple_of(limit) && limit.is_multiple_of(limits.simd) {
        return [limit, 1, 1];
    }
    let divisors = |axis: usize, limit: u32| {
        (1..=limit.min(global[axis])).filter(move |&size| global[axis].is_multiple_of(size))
    };
    let candidates = divisors(0, limit).flat_map(|x| {
        divisors(1, limit / x).flat_map(move |y| divisors(2, limit / x / y).map(move |z| [x, y, z]))
    });
    let merit = |&[x, y, z]: &[u32; 3]| {
        let size = x * y * z;
        let sixteenths_used = 16 * size / size.next_multiple_of(limits.simd);
        (sixteenths_used, x.min(limits.simd), size, x, y)
    };
    candidates.max_by_key(merit).unwrap_or([1; 3])
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        max_size: 256,
        required: None,
        allows_partial_groups: true,
        simd: 16,
        subslices: 3,
    };

    #[test]
    fn chosen_sizes_divide_the_range_and_fill_threads() {
        let chosen = |global| choose_local_size(global, &LIMITS);
        assert_eq!(chosen([1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(chosen([1920, 1080, 1]), [128, 2, 1]);
        assert_eq!(chosen([256, 1, 1]), [32, 1, 1]);
        assert_eq!(chosen([1, 4096, 1]), [1, 256, 1]);
        assert_eq!(chosen([7, 1, 1]), [7, 1, 1]);
        assert_eq!(chosen([1009, 1, 1]), [1, 1, 1]);
        assert_eq!(chosen([u32::MAX; 3]), [255, 1, 1]);
    }
}
