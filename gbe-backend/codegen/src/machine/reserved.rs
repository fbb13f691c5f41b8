//! The registers that the allocator leaves to emission.

use gen_isa::REGISTER_COUNT;

/// Holds message headers. It also ends the thread, which needs one of the last 16 registers.
pub const HEADER_REGISTER: usize = REGISTER_COUNT - 1;
/// Holds each lane's next block, under software masks.
pub const BLOCK_REGISTER: usize = HEADER_REGISTER - 1;
