//! The command streamer's instructions, as dwords. Layouts follow Mesa's `gen9.xml`.

use crate::state::MOCS_CACHED;

pub const BATCH_BUFFER_END: u32 = 0x0500_0000;
pub const NOOP: u32 = 0;
/// Selects GPGPU and enables the media sampler's clock gating, with the mask bits of both.
pub const SELECT_GPGPU_PIPELINE: u32 = 0x6904_1312;
/// 3DSTATE_CC_STATE_POINTERS with no valid pointer (WaClearCCStatePriorPipelineSelect).
pub const CLEAR_COLOR_STATE: [u32; 2] = [0x780e_0000, 0];
pub const MEDIA_STATE_FLUSH: [u32; 2] = [0x7004_0000, 0];

/// Threads take turns, instead of the oldest running first.
pub const ROUND_ROBIN_ARBITRATION: [u32; 3] = load_register(0xe404, 0x100);
/// The kernel may preempt between work-groups, so that a long walker is not taken for a hang.
pub const PREEMPT_BETWEEN_GROUPS: [u32; 3] = load_register(0x2580, 0b110 << 16 | 0b010);

const fn load_register(register: u32, value: u32) -> [u32; 3] {
    [0x1100_0001, register, value]
}

/// Partitions the L3 cache as Intel's driver does, with or without room for local memory.
pub const fn partition_l3(local_memory: bool) -> [u32; 3] {
    load_register(0x7034, if local_memory { 0x6000_0321 } else { 0x8000_0340 })
}

bitflags::bitflags! {
    /// Dword 1 of PIPE_CONTROL.
    #[derive(Clone, Copy)]
    pub struct PipeControl: u32 {
        const FLUSH_DEPTH = 1 << 0;
        const INVALIDATE_STATE = 1 << 2;
        const INVALIDATE_CONSTANTS = 1 << 3;
        const FLUSH_DATA = 1 << 5;
        const INVALIDATE_TEXTURES = 1 << 10;
        const INVALIDATE_INSTRUCTIONS = 1 << 11;
        const FLUSH_RENDER_TARGET = 1 << 12;
        const WRITE_IMMEDIATE = 1 << 14;
        const WRITE_TIMESTAMP = 3 << 14;
        const STALL = 1 << 20;

        /// Waits for earlier walkers, and makes their writes visible.
        const DRAIN = Self::STALL.bits() | Self::FLUSH_DATA.bits();
        const FLUSH_ALL =
            Self::DRAIN.bits() | Self::FLUSH_DEPTH.bits() | Self::FLUSH_RENDER_TARGET.bits();
        /// Texture invalidation needs a stall beside it.
        const INVALIDATE_DATA = Self::STALL.bits()
            | Self::INVALIDATE_CONSTANTS.bits()
            | Self::INVALIDATE_TEXTURES.bits();
        const INVALIDATE_ALL = Self::INVALIDATE_DATA.bits()
            | Self::INVALIDATE_STATE.bits()
            | Self::INVALIDATE_INSTRUCTIONS.bits();
    }
}

impl PipeControl {
    pub fn encode(self) -> [u32; 6] {
        self.encode_write(0, 0)
    }

    pub fn encode_write(self, address: u64, value: u32) -> [u32; 6] {
        [0x7a00_0004, self.bits(), address as u32, (address >> 32) as u32, value, 0]
    }
}

/// Points surface, dynamic and indirect state at `state`. Scratch and instructions are based at 0.
pub fn state_base_address(state: u64, state_bytes: u32) -> [u32; 19] {
    const MODIFY: u32 = 1;
    const ZERO: u32 = MOCS_CACHED << 4 | MODIFY;
    const UNBOUNDED: u32 = 0xffff_f000 | MODIFY;
    let (low, high, size) = (state as u32 | ZERO, (state >> 32) as u32, state_bytes | MODIFY);
    #[rustfmt::skip]
    let command = [
        0x6101_0011,
        ZERO, 0, // general
        MOCS_CACHED << 16, // stateless accesses
        low, high, // surface
        low, high, // dynamic
        low, high, // indirect
        ZERO, 0, // instruction
        UNBOUNDED, size, size, UNBOUNDED, // general, dynamic, indirect, instruction
        0, 0, 0, // bindless: unchanged
    ];
    command
}

/// MEDIA_VFE_STATE. `scratch` is an address and each thread's bytes, a power of two from 1 KiB.
pub fn front_end_state(threads: u32, scratch: Option<(u64, u32)>) -> [u32; 9] {
    // One URB entry of the size that Intel's driver uses; payloads come as indirect data.
    const URB_ENTRY_SIZE: u32 = 0x782;
    let scratch = scratch.map_or(0, |(address, bytes)| address as u32 | (bytes >> 10).ilog2());
    [0x7000_0007, scratch, 0, (threads - 1) << 16 | 1 << 8, 0, URB_ENTRY_SIZE << 16, 0, 0, 0]
}

pub fn load_interface_descriptor(offset: u32) -> [u32; 4] {
    [0x7002_0002, 0, 32, offset]
}

/// GPGPU_WALKER.
pub struct Walker {
    pub payload_offset: u32,
    pub payload_bytes: u32,
    pub simd: u32,
    /// Work-items in each group.
    pub group_size: u32,
    pub first_group: [u32; 3],
    pub end_group: [u32; 3],
}

impl Walker {
    pub fn encode(&self) -> [u32; 15] {
        let threads = self.group_size.div_ceil(self.simd);
        let last_lanes = self.group_size - (threads - 1) * self.simd;
        #[rustfmt::skip]
        let command = [
            0x7105_000d, 0,
            self.payload_bytes, self.payload_offset,
            (self.simd / 16) << 30 | (threads - 1),
            self.first_group[0], 0, self.end_group[0],
            self.first_group[1], 0, self.end_group[1],
            self.first_group[2], self.end_group[2],
            u32::MAX >> (32 - last_lanes), u32::MAX,
        ];
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_thread_runs_only_the_lanes_left_over() {
        let fields = |simd, group_size| {
            let (first_group, end_group) = ([0; 3], [1; 3]);
            let walker = Walker {
                payload_offset: 0,
                payload_bytes: 0,
                simd,
                group_size,
                first_group,
                end_group,
            };
            (walker.encode()[4], walker.encode()[13])
        };
        assert_eq!(fields(8, 1), (0, 1));
        assert_eq!(fields(16, 35), (1 << 30 | 2, 0b111));
        assert_eq!(fields(16, 256), (1 << 30 | 15, 0xffff));
        assert_eq!(fields(32, 64), (2 << 30 | 1, u32::MAX));
    }
}
