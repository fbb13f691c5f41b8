//! The numbers of shared functions and of their messages (Mesa's `brw_eu_defines.h`).

pub const SAMPLER: u32 = 2;
pub const GATEWAY: u32 = 3;
pub const RENDER_CACHE: u32 = 5;
pub const SPAWNER: u32 = 7;
pub const CONSTANT_CACHE: u32 = 9;
pub const DATA_CACHE_0: u32 = 10;
pub const DATA_CACHE_1: u32 = 12;

/// How Intel's assembler names them after `send`, from Gen12 on.
pub const FUNCTION_NAMES: [(u32, &str); 7] = [
    (SAMPLER, "smpl"),
    (GATEWAY, "gtwy"),
    (RENDER_CACHE, "rc"),
    (SPAWNER, "ts"),
    (CONSTANT_CACHE, "dcro"),
    (DATA_CACHE_0, "dc0"),
    (DATA_CACHE_1, "dc1"),
];

pub const SAMPLER_FLUSH: u32 = 0x7_f000;
pub const BARRIER: u32 = 4;
/// Tells the spawner not to free a URB handle, which compute threads do not own.
pub const KEEP_URB: u32 = 1 << 4;
pub const SCRATCH: u32 = 1 << 18;
pub const COMMITTED_FENCE: u32 = port0::FENCE << 14 | 1 << 13;

/// Message types of data cache 0 and the constant cache; a pair is for reading and for writing.
pub mod port0 {
    pub const BLOCK: [u32; 2] = [0x00, 0x08];
    pub const UNALIGNED_BLOCK_READ: u32 = 0x01;
    pub const DWORDS: [u32; 2] = [0x03, 0x0b];
    pub const BYTES: [u32; 2] = [0x04, 0x0c];
    pub const FENCE: u32 = 0x07;
}

/// Message types of data cache 1; a pair of atomics is for integers and for floats.
pub mod port1 {
    pub const UNTYPED: [u32; 2] = [0x01, 0x09];
    pub const MEDIA_BLOCK: [u32; 2] = [0x04, 0x0a];
    pub const TYPED: [u32; 2] = [0x05, 0x0d];
    pub const ATOMIC: [u32; 2] = [0x02, 0x1b];
    pub const TYPED_ATOMIC: u32 = 0x06;
    pub const A64_SCATTERED: [u32; 2] = [0x10, 0x1a];
    pub const A64_UNTYPED: [u32; 2] = [0x11, 0x19];
    pub const A64_BLOCK: [u32; 2] = [0x14, 0x15];
    pub const A64_ATOMIC: [u32; 2] = [0x12, 0x1d];
}
