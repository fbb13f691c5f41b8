//! The commands of the media pipeline, which runs compute kernels.

use crate::model::{Opcode, codes, commands};

const fn media(subopcode: u32) -> Opcode {
    Opcode::render(2, 0, subopcode).with_length_bits(16)
}

commands! {
    struct FrontEnd: FrontEndLayout = ("MEDIA_VFE_STATE", media(0x00)) {
        /// In the general heap.
        scratch: u64,
        /// Each thread's share, as a [`ScratchField`](gen_device::ScratchField).
        scratch_size: u32,
        threads: u32,
        is_gpgpu: bool,
        bypasses_gateway: bool,
        resets_gateway_timer: bool,
        /// Each thread runs alone. Source: NEO, `preamble_gen12lp.cpp`.
        unfuses_eus: bool,
        /// Unless it is 0, threads can reach registers through the gateway.
        gateway_register_access: u32,
        urb_entries: u32,
        urb_entry_registers: u32,
        /// The room for [`LoadConstants`].
        constant_registers: u32,
    }

    struct LoadConstants: LoadConstantsLayout = ("MEDIA_CURBE_LOAD", media(0x01)) {
        bytes: u32,
        /// In the dynamic heap.
        offset: u32,
    }

    struct LoadDescriptors: LoadDescriptorsLayout =
        ("MEDIA_INTERFACE_DESCRIPTOR_LOAD", media(0x02))
    {
        bytes: u32,
        /// In the dynamic heap.
        offset: u32,
    }

    struct MediaFlush: MediaFlushLayout = ("MEDIA_STATE_FLUSH", media(0x04)) {}

    /// Runs a box of work-groups.
    struct Walker: WalkerLayout = ("GPGPU_WALKER", Opcode::render(2, 1, 0x05)) {
        /// An index into those that were loaded.
        descriptor: u32,
        is_predicated: bool,
        /// The [dispatch dimensions](super::registers::DISPATCH_DIMENSIONS) replace `end_group`.
        is_indirect: bool,
        /// With 0, threads take the loaded constants instead.
        payload_bytes: u32,
        /// In the indirect heap.
        payload_offset: u32,
        simd: Simd,
        /// The columns, rows and layers of a group's threads.
        threads: [u32; 3],
        first_group: [u32; 3],
        /// One past the last group.
        end_group: [u32; 3],
        /// The lanes of each row's last thread.
        right_mask: u32,
        /// The lanes of the last row's threads.
        bottom_mask: u32,
    }
}

codes! {
    struct Simd {
        SIMD8 = 0,
        SIMD16 = 1,
        SIMD32 = 2,
    }
}

impl Simd {
    /// For 8, 16 or 32 lanes.
    pub const fn from_lanes(lanes: u32) -> Simd {
        Simd(lanes / 16)
    }

    pub const fn lanes(self) -> Option<u32> {
        match self {
            Simd::SIMD8 => Some(8),
            Simd::SIMD16 => Some(16),
            Simd::SIMD32 => Some(32),
            _ => None,
        }
    }
}
