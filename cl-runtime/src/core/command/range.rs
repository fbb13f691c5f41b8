//! The index space of a launch, and its division into work-groups.

use crate::core::device::Device;
use crate::core::error::{Result, ensure};
use drm_intel::SQUARE_SIDE;
use gen_binary::{Kernel, MAX_GROUP_SIZE};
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
    pub prefers_squares: bool,
    pub subslices: u32,
}

/// A box of groups that all have one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub group_size: [u32; 3],
    pub first_group: [u32; 3],
    pub end_group: [u32; 3],
}

impl Limits {
    pub fn of(device: &Device, kernel: &Kernel) -> Limits {
        Limits {
            max_size: device.max_group_size(&kernel.code),
            required: kernel.required_group_size,
            allows_partial_groups: kernel.allows_partial_groups,
            simd: kernel.code.simd,
            prefers_squares: kernel.code.prefers_squares,
            subslices: device.adapter.subslices,
        }
    }
}

impl Range {
    /// The work-groups that a launch would have, unless it has no work-items.
    pub fn of(device: &Device, kernel: &Kernel, request: &Request) -> Result<Option<Range>> {
        let mut limits = Limits::of(device, kernel);
        if request.local.is_none() && limits.required.is_none() {
            limits.max_size = device.max_chosen_group_size(&kernel.code);
        }
        Range::new(request, &limits)
    }

    fn new(request: &Request, limits: &Limits) -> Result<Option<Range>> {
        for (axis, size) in request.global.into_iter().enumerate() {
            ensure!(
                size < ID_LIMIT,
                CL_INVALID_GLOBAL_WORK_SIZE,
                "the global size of dimension {axis}, {size}, is not below 2^32"
            );
        }
        for (axis, (size, offset)) in request.global.iter().zip(request.offset).enumerate() {
            ensure!(
                offset <= ID_LIMIT - size,
                CL_INVALID_GLOBAL_OFFSET,
                "the global offset of dimension {axis}, {offset}, and its size, {size}, pass 2^32"
            );
        }
        if request.global.contains(&0) {
            return Ok(None);
        }
        ensure!(
            limits.max_size != 0,
            CL_OUT_OF_RESOURCES,
            "the kernel's arguments leave this GPU no room for even one thread"
        );
        let global = request.global.map(|size| size as u32);
        let required = limits.required.map(|all| all.map(|size| size as usize));
        let local = match request.local.or(required) {
            Some(local) => check_local_size(request, local, limits)?,
            None => choose_local_size(global, limits),
        };
        let offset = request.offset.map(|offset| offset as u32);
        Ok(Some(Range { dimensions: request.dimensions, offset, global, local }))
    }

    pub fn group_size(&self) -> u32 {
        self.local.iter().product()
    }

    pub fn group_count(&self, axis: usize) -> u32 {
        self.global[axis].div_ceil(self.local[axis])
    }

    /// The groups that are partial along the axes whose bits are set in `partial`, and whole along
    /// the others, if there are any.
    pub fn region(&self, partial: u32) -> Option<Region> {
        let mut region = Region::default();
        for axis in 0..3 {
            let global = self.global[axis];
            let local = self.local[axis];
            let whole = global / local;
            let (size, first, end) = match partial >> axis & 1 {
                0 => (local, 0, whole),
                _ => (global % local, whole, whole + 1),
            };
            if size == 0 || end == 0 {
                return None;
            }
            region.group_size[axis] = size;
            region.first_group[axis] = first;
            region.end_group[axis] = end;
        }
        Some(region)
    }
}

fn check_local_size(request: &Request, local: [usize; 3], limits: &Limits) -> Result<[u32; 3]> {
    for (axis, size) in local.into_iter().enumerate() {
        ensure!(
            size <= MAX_GROUP_SIZE as usize,
            CL_INVALID_WORK_ITEM_SIZE,
            "the local size of dimension {axis} is {size}, and the limit is {MAX_GROUP_SIZE}"
        );
    }
    let local = local.map(|size| size as u32);
    let given = &local[..request.dimensions as usize];
    let items = local.iter().product();
    ensure!(
        (1..=limits.max_size).contains(&items),
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {given:?} makes groups of {items} work-items, and this kernel allows \
         1 to {}",
        limits.max_size
    );
    if let Some(required) = limits.required {
        ensure!(
            required == local,
            CL_INVALID_WORK_GROUP_SIZE,
            "the local size is {given:?}, and the kernel's reqd_work_group_size is {required:?}"
        );
    }
    for (axis, (global, size)) in request.global.into_iter().zip(local).enumerate() {
        ensure!(
            limits.allows_partial_groups || global.is_multiple_of(size as usize),
            CL_INVALID_WORK_GROUP_SIZE,
            "the local size of dimension {axis}, {size}, does not divide the global size, \
             {global}, and the kernel was built for uniform work-groups"
        );
    }
    Ok(local)
}

/// Picks a size that divides the range. It wastes as few lanes as it can, is as large as leaves
/// every subslice some groups, and is longest in X, along which memory is usually contiguous.
fn choose_local_size(global: [u32; 3], limits: &Limits) -> [u32; 3] {
    const GROUPS_PER_SUBSLICE: u64 = 2;
    const LINE_ITEMS: u32 = 16;
    let items = global.iter().fold(1u64, |items, &size| items.saturating_mul(size.into()));
    let share = items / (u64::from(limits.subslices) * GROUPS_PER_SUBSLICE);
    let limit = share.max(limits.simd.into()).min(limits.max_size.into()) as u32;
    let wants_squares =
        limits.prefers_squares && (global[0] | global[1]).is_multiple_of(SQUARE_SIDE);
    if global[0].is_multiple_of(limit) && limit.is_multiple_of(limits.simd) && !wants_squares {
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
        // A thread that spans many short rows uses little of each cache line.
        let is_row_whole = x == global[0] || wants_squares;
        let halvings = if is_row_whole { 0 } else { (LINE_ITEMS / x).max(1).ilog2() };
        let sixteenths_used = sixteenths_used.saturating_sub(2 * halvings);
        let squareness =
            if wants_squares && (x | y).is_multiple_of(SQUARE_SIDE) { x.min(y) } else { 0 };
        (sixteenths_used, squareness.min(2 * SQUARE_SIDE), x.min(limits.simd), size, x, y)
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
        prefers_squares: false,
        subslices: 3,
    };

    #[test]
    fn chosen_sizes_divide_the_range_and_fill_threads() {
        let chosen = |global| choose_local_size(global, &LIMITS);
        assert_eq!(chosen([1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(chosen([1920, 1080, 1]), [128, 2, 1]);
        assert_eq!(chosen([256, 1, 1]), [32, 1, 1]);
        assert_eq!(chosen([1, 4096, 1]), [1, 256, 1]);
        assert_eq!(chosen([262, 198, 1]), [131, 1, 1]);
        assert_eq!(chosen([7, 1, 1]), [7, 1, 1]);
        assert_eq!(chosen([1009, 1, 1]), [1, 1, 1]);
        assert_eq!(chosen([u32::MAX; 3]), [255, 1, 1]);
        let on_images = Limits { prefers_squares: true, ..LIMITS };
        assert_eq!(choose_local_size([1920, 1080, 1], &on_images), [32, 8, 1]);
    }
}
