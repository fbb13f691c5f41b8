//! A pipe's memory, as the compiler's `library/pipe.cl` uses it: a header, then a ring of packets.

pub const MAX_PACKET_BYTES: u32 = 1024;
/// The counters of packets wrap around, and their differences are signed.
pub const MAX_PACKETS: u32 = 1 << 30;
pub const HEADER_BYTES: usize = 128;

/// The ring has a power of two of places, so that a counter may wrap.
pub fn places(capacity: u32) -> u32 {
    capacity.next_power_of_two()
}

/// The start of an empty pipe: its capacity, the last place, and the packets read and written.
pub fn header(capacity: u32) -> [u8; 16] {
    (u128::from(capacity) | u128::from(places(capacity) - 1) << 32).to_le_bytes()
}
