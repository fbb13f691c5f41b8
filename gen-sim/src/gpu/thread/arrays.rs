//! Arrays of lanes, handled in ways that the host's compiler vectorises.

use wide::u32x4;

/// For each mask of eight lanes, all ones in the lanes that it has.
static SPREAD_MASKS: [[i32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 8 * 256 {
        table[entry / 8][entry % 8] = -(((entry / 8) >> (entry % 8) & 1) as i32);
        entry += 1;
    }
    table
};

/// All ones if `mask` has the bit for `lane`. From a plain `if`, the host's compiler would make masked
/// stores, which some CPUs take tens of cycles over.
#[inline(always)]
pub fn spread(mask: u32, lane: usize) -> u32 {
    SPREAD_MASKS[usize::from((mask >> (lane & !7)) as u8)][lane % 8] as u32
}

/// The top bit of each lane.
#[inline(always)]
pub fn lane_bits<const N: usize>(answers: [u32; N]) -> u32 {
    let (quarters, rest) = answers.as_chunks::<4>();
    let mut bits = 0;
    for (index, quarter) in quarters.iter().enumerate() {
        bits |= u32x4::from_array(*quarter).to_bitmask() << (4 * index);
    }
    for (index, answer) in rest.iter().enumerate() {
        bits |= answer >> 31 << (N - rest.len() + index);
    }
    bits
}

/// A bit for each lane in which the two arrays are equal.
#[inline(always)]
pub fn equal_lanes<const N: usize>(a: [u32; N], b: [u32; N]) -> u32 {
    lane_bits(zip(a, b, |a, b| u32::from(a == b).wrapping_neg()))
}

/// As `std::array::from_fn`, but always inlined, and so compiled for the caller's vector unit.
#[inline(always)]
pub fn each_lane<const N: usize>(value: impl Fn(usize) -> u32) -> [u32; N] {
    let mut values = [0; N];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// Takes each lane from `set` or `clear`, by its bit of `mask`.
#[inline(always)]
pub fn select<const N: usize>(mask: u32, set: [u32; N], clear: [u32; N]) -> [u32; N] {
    each_lane(|lane| {
        let chosen = spread(mask, lane);
        set[lane] & chosen | clear[lane] & !chosen
    })
}

/// Combines two arrays, lane by lane.
#[inline(always)]
pub fn zip<const N: usize>(
    a: [u32; N],
    b: [u32; N],
    operation: impl Fn(u32, u32) -> u32,
) -> [u32; N] {
    each_lane(|lane| operation(a[lane], b[lane]))
}
