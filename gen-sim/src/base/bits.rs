//! Fields of dwords, and masks of lanes.

/// Bits `high` down to `low` of a dword.
pub const fn field(dword: u32, high: u32, low: u32) -> u32 {
    dword >> low & u32::MAX >> (31 - high + low)
}

pub const fn bit(dword: u32, position: u32) -> bool {
    dword >> position & 1 != 0
}

/// The positions of a mask's set bits, lowest first.
pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A mask of the first `lanes` lanes, for 1 to 32.
pub const fn first_lanes(lanes: u32) -> u32 {
    u32::MAX >> (32 - lanes)
}
