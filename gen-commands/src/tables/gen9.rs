//! Skylake and its kin, Apollo Lake and Gemini Lake.

use super::Table;
use super::gen8::GEN8;
use crate::model::position::{ABSENT, bit, bits};
use crate::structures::{media::*, pipeline::*, registers::*, state::*};

pub const GEN9: Table = Table {
    base_address: BaseAddressLayout { dwords: 19, ..GEN8.base_address },
    pipeline_select: PipelineSelectLayout {
        gates_media_sampler_clock: bit(0, 4).masked(8),
        pipeline_mask: bits(0, 9, 8),
        ..GEN8.pipeline_select
    },

    front_end: FrontEndLayout { bypasses_gateway: ABSENT, ..GEN8.front_end },

    surface: SurfaceStateLayout {
        format: bits(0, 27, 18),
        mip_tail_start: bits(5, 11, 8),
        tiled_resource_mode: bits(5, 19, 18),
        ..GEN8.surface
    },

    preemption_control: PreemptionControlLayout {
        dwords: 1,
        granularity: bits(0, 2, 1).masked(MASK_DISTANCE),
    },
    barrier_mode: BarrierModeLayout {
        dwords: 1,
        serves_hull_shaders: bit(0, 7).masked(MASK_DISTANCE),
    },
    debug_control: DebugControlLayout { dwords: 1, arbitration: bit(0, 8) },
    ..GEN8
};
