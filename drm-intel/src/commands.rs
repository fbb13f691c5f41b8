//! The command streamer's instructions. Layouts follow Mesa's `genxml`.

use crate::Launch;
use crate::packet::Packet;
use crate::state::cache_policy;
use gen_device::{Encoding, Family};

pub const BATCH_BUFFER_END: [u32; 1] = [0x0500_0000];
pub const NOOP: [u32; 1] = [0];
/// 3DSTATE_CC_STATE_POINTERS with no valid pointer.
pub const CLEAR_COLOR_STATE: [u32; 2] = [0x780e_0000, 0];
pub const MEDIA_STATE_FLUSH: [u32; 2] = [0x7004_0000, 0];
const LOAD_REGISTER: u32 = 0x1100_0001;

pub fn load_register(register: u32, value: u32) -> Packet {
    Packet::new([LOAD_REGISTER, register, value])
}

pub enum BitChange {
    Set(u32),
    Clear(u32),
}

/// Sets or clears some bits of a register and keeps the rest, by way of the streamer's ALU
/// (Skylake manual, volume 6, "ALU Programming").
pub fn change_register(register: u32, change: BitChange) -> Packet {
    const COPY_REGISTER: u32 = 0x1500_0001;
    const FOUR_ALU_STEPS: u32 = 0x0d00_0003;
    const R0: u32 = 0x2600;
    const R1: u32 = 0x2608;
    const LOAD_A_FROM_R0: u32 = 0x080 << 20 | 0x20 << 10;
    const LOAD_B_FROM_R1: u32 = 0x080 << 20 | 0x21 << 10 | 1;
    const AND: u32 = 0x102 << 20;
    const OR: u32 = 0x103 << 20;
    const STORE_RESULT_IN_R0: u32 = 0x180 << 20 | 0x31;
    let (operation, mask) = match change {
        BitChange::Set(bits) => (OR, bits),
        BitChange::Clear(bits) => (AND, !bits),
    };
    #[rustfmt::skip]
    let commands = Packet::new([
        COPY_REGISTER, register, R0,
        LOAD_REGISTER, R1, mask,
        FOUR_ALU_STEPS, LOAD_A_FROM_R0, LOAD_B_FROM_R1, operation, STORE_RESULT_IN_R0,
        COPY_REGISTER, R0, register,
    ]);
    commands
}

pub fn select_gpgpu_pipeline(family: &Family) -> Packet {
    /// Enables the media sampler's clock gating too, with the mask bits of both fields.
    const MASKED: u32 = 0x1310;
    Packet::new([0x6904_0002 | if family.commands.has_masked_select { MASKED } else { 0 }])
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
        const INVALIDATE_DATA =
            Self::INVALIDATE_CONSTANTS.bits() | Self::INVALIDATE_TEXTURES.bits();
        const INVALIDATE_ALL = Self::INVALIDATE_DATA.bits()
            | Self::INVALIDATE_STATE.bits()
            | Self::INVALIDATE_INSTRUCTIONS.bits();
    }
}

impl PipeControl {
    /// Every PIPE_CONTROL stalls, which meets all the rules that ask for a stall. `write` is an
    /// address and a value.
    pub fn encode(mut self, family: &Family, write: Option<(u64, u32)>) -> Packet {
        self |= Self::STALL;
        if family.flushes.stall_needs_companion {
            self |= Self::FLUSH_DATA;
        }
        // There typed writes pass through the render cache.
        if self.contains(Self::FLUSH_DATA) && family.messages.needs_render_cache_fence {
            self |= Self::FLUSH_RENDER_TARGET;
        }
        let (address, value) = write.unwrap_or_default();
        let (low, high) = (address as u32, (address >> 32) as u32);
        let command = if family.encoding >= Encoding::Gen8 {
            Packet::new([0x7a00_0004, self.bits(), low, high, value, 0])
        } else {
            Packet::new([0x7a00_0003, self.bits(), low, value, 0])
        };
        if write.is_some() { command.with_address(2) } else { command }
    }
}

/// Points surface, dynamic and indirect state at `state`. Scratch, stateless accesses and
/// instructions are based at 0.
pub fn state_base_address(family: &Family, state: u64, state_bytes: u32) -> Packet {
    const HEADER: u32 = 0x6101_0000;
    const MODIFY: u32 = 1;
    const UNBOUNDED: u32 = 0xffff_f000 | MODIFY;
    let policy = cache_policy(family);
    if family.encoding < Encoding::Gen8 {
        let zero = policy << 8 | MODIFY;
        let (general, base) = (zero | policy << 4, state as u32 | zero);
        #[rustfmt::skip]
        let command = Packet::new([
            HEADER,
            general, base, base, zero, zero, // general, surface, dynamic, indirect, instruction
            UNBOUNDED, UNBOUNDED, UNBOUNDED, UNBOUNDED,
        ]);
        return command.with_length(10).with_address(2).with_address(3);
    }
    let zero = policy << 4 | MODIFY;
    let (low, high, size) = (state as u32 | zero, (state >> 32) as u32, state_bytes | MODIFY);
    #[rustfmt::skip]
    let command = Packet::new([
        HEADER,
        zero, 0, // general
        policy << 16, // stateless accesses
        low, high, // surface
        low, high, // dynamic
        low, high, // indirect
        zero, 0, // instruction
        UNBOUNDED, size, size, UNBOUNDED, // general, dynamic, indirect, instruction
    ]);
    // The bindless heaps that follow stay unchanged.
    command.with_address(4).with_address(6).with_address(8).with_length(match family.encoding {
        Encoding::Gen8 => 16,
        Encoding::Gen9 => 19,
        _ => 22,
    })
}

/// MEDIA_VFE_STATE.
pub struct FrontEnd {
    pub threads: u32,
    /// An address, and the field that gives each thread's bytes.
    pub scratch: Option<(u64, u32)>,
    /// The room for payloads, where they do not come as a walker's indirect data.
    pub constant_registers: u32,
}

impl FrontEnd {
    pub fn encode(&self, family: &Family) -> Packet {
        /// One URB entry of the size that Intel's driver uses.
        const URB_ENTRY_SIZE: u32 = 0x782;
        /// GPGPU mode, with the gateway bypassed and its timer reset, as Mesa has it.
        const GEN7_MODE: u32 = 0xc4;
        let scratch = self.scratch.map_or(0, |(address, field)| address as u32 | field);
        let threads = (self.threads - 1) << 16;
        let command = if family.encoding >= Encoding::Gen8 {
            let command = [0x7000_0000, scratch, 0, threads | 1 << 8, 0, URB_ENTRY_SIZE << 16];
            Packet::new(command).with_length(9)
        } else {
            let command = [0x7000_0000, scratch, threads | GEN7_MODE, 0, self.constant_registers];
            Packet::new(command).with_length(8)
        };
        if self.scratch.is_some() { command.with_address(1) } else { command }
    }
}

/// Where a walker's payload lies among the batch's state.
#[derive(Clone, Copy)]
pub struct Payload {
    pub offset: u32,
    pub bytes: u32,
}

/// MEDIA_CURBE_LOAD.
pub fn load_constants(payload: Payload) -> Packet {
    Packet::new([0x7001_0002, 0, payload.bytes, payload.offset])
}

pub fn load_interface_descriptor(offset: u32) -> Packet {
    Packet::new([0x7002_0002, 0, 32, offset])
}

/// GPGPU_WALKER.
pub fn walker(family: &Family, launch: &Launch, payload: Payload) -> Packet {
    let (threads, last_lanes) = thread_fields(launch.simd, launch.items_per_group());
    let ([x, y, z], [end_x, end_y, end_z]) = (launch.first_group, launch.end_group);
    if family.encoding < Encoding::Gen8 {
        let command = [0x7105_0009, 0, threads, x, end_x, y, end_y, z, end_z, last_lanes, u32::MAX];
        return Packet::new(command);
    }
    #[rustfmt::skip]
    let command = Packet::new([
        0x7105_000d, 0,
        payload.bytes, payload.offset,
        threads,
        x, 0, end_x, y, 0, end_y, z, end_z,
        last_lanes, u32::MAX,
    ]);
    command
}

/// The SIMD width with the number of threads, and the last thread's mask.
fn thread_fields(simd: u32, group_size: u32) -> (u32, u32) {
    let threads = group_size.div_ceil(simd);
    let last_lanes = group_size - (threads - 1) * simd;
    ((simd / 16) << 30 | (threads - 1), u32::MAX >> (32 - last_lanes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_thread_runs_only_the_lanes_left_over() {
        assert_eq!(thread_fields(8, 1), (0, 1));
        assert_eq!(thread_fields(16, 35), (1 << 30 | 2, 0b111));
        assert_eq!(thread_fields(16, 256), (1 << 30 | 15, 0xffff));
        assert_eq!(thread_fields(32, 64), (2 << 30 | 1, u32::MAX));
    }

    #[test]
    fn headers_give_the_lengths_and_addresses_are_marked() {
        for family in gen_device::FAMILIES {
            let front_end =
                FrontEnd { threads: 32, scratch: Some((0x1000, 0)), constant_registers: 480 };
            for command in [
                PipeControl::WRITE_IMMEDIATE.encode(family, Some((0x1000, 1))),
                state_base_address(family, 0x1000, 0x1000),
                front_end.encode(family),
            ] {
                assert_eq!(command.len() as u32, (command[0] & 0xff) + 2);
                assert_ne!(command.addresses().count(), 0);
                assert!(command.addresses().all(|at| command[at / 4] >> 12 == 1));
            }
        }
    }
}
