//! The registers that the allocator leaves to emission.

use gen_isa::REGISTER_COUNT;

/// Holds message headers. It also ends the thread, which needs one of the last 16 registers.
pub const HEADER_REGISTER: usize = REGISTER_COUNT - 1;

/// Holds the next block of each lane in this half of the thread, under software masks.
pub const fn block_register(half: u32) -> usize {
    HEADER_REGISTER - 1 - half as usize
}
