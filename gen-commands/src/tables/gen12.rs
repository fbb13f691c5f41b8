//! Tiger Lake to Raptor Lake. The L3 cache's register moves, and no driver of kernels needs it.

use super::Table;
use super::gen11::GEN11;
use crate::model::position::{bit, bits};
use crate::structures::{media::*, pipeline::*, registers::*};

pub const GEN12: Table = Table {
    compute_mode: ComputeModeLayout { dwords: 2, coherence: bits(1, 4, 3).masked(MASK_DISTANCE) },
    pipe_control: PipeControlLayout { flush_port: bit(0, 9), ..GEN11.pipe_control },

    front_end: FrontEndLayout { unfuses_eus: bit(3, 6), ..GEN11.front_end },

    l3_partition: L3PartitionLayout::ABSENT,
    ..GEN11
};
