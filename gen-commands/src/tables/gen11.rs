//! Ice Lake, Elkhart Lake and Jasper Lake. Local memory leaves the L3 cache.

use super::Table;
use super::gen9::GEN9;
use crate::model::position::{ABSENT, bit, bits};
use crate::structures::{media::*, pipeline::*, registers::*};

pub const GEN11: Table = Table {
    base_address: BaseAddressLayout { dwords: 22, ..GEN9.base_address },

    front_end: FrontEndLayout { resets_gateway_timer: ABSENT, ..GEN9.front_end },

    binding_pool_mode: BindingPoolModeLayout {
        dwords: 1,
        has_wide_offsets: bit(0, 10).masked(MASK_DISTANCE),
    },
    l3_partition: L3PartitionLayout {
        has_local_memory: ABSENT,
        uses_full_ways: bit(0, 10),
        ..GEN9.l3_partition
    },
    barrier_mode: BarrierModeLayout::ABSENT,
    sampler_mode: SamplerModeLayout {
        dwords: 1,
        allows_headerless_messages: bit(0, 5).masked(MASK_DISTANCE),
    },
    debug_control: DebugControlLayout::ABSENT,
    row_control: RowControlLayout { dwords: 1, arbitration: bits(0, 3, 2).masked(MASK_DISTANCE) },
    ..GEN9
};
