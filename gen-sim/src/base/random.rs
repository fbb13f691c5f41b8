//! Repeatable disorder: every choice is a hash of the seed and of what it is about.

/// Scrambles two numbers into one, with SplitMix64's constants.
pub fn mix(seed: u64, subject: u64) -> u64 {
    let mut value = (seed.rotate_left(29) ^ subject).wrapping_add(0x9e37_79b9_7f4a_7c15);
    value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// Where `index` goes in a permutation of `0..count`.
pub fn permute(seed: u64, index: u64, count: u64) -> u64 {
    // A prime above any count shares no factor with it.
    const PRIMES: [u64; 4] = [65_537, 65_543, 65_551, 65_579];
    debug_assert!(count < PRIMES[0]);
    (index * PRIMES[(seed >> 62) as usize] + (seed & 0xffff)) % count
}

/// Fills storage that software must not rely on. Each dword differs from its neighbours, and is a
/// NaN as a float and a wild offset as an integer.
pub fn poison(bytes: &mut [u8], seed: u64) {
    let mut value = seed as u32;
    for dword in bytes.as_chunks_mut().0 {
        *dword = (0x7ff8_0101 | value & 0x0007_ffff).to_le_bytes();
        value = value.wrapping_add(0x9e37_79b9);
    }
}
