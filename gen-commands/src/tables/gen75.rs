//! Haswell. The streamer gains an ALU, and surfaces choose their channels.

use super::Table;
use super::gen7::GEN7;
use crate::model::position::{address, bit, bits, dword, offset, reserved};
use crate::structures::{media::*, pipeline::*, registers::*, state::*, streamer::*};

pub const GEN75: Table = Table {
    math: MathLayout { dwords: 1 },
    alu_instruction: AluInstructionLayout {
        dwords: 1,
        source: bits(0, 9, 0),
        target: bits(0, 19, 10),
        opcode: bits(0, 31, 20),
    },
    store_register: StoreRegisterLayout { is_predicated: bit(0, 21), ..GEN7.store_register },
    copy_register: CopyRegisterLayout { dwords: 3, from: offset(1, 22, 2), to: offset(2, 22, 2) },
    batch_start: BatchStartLayout {
        is_predicated: bit(0, 15),
        is_second_level: bit(0, 22),
        ..GEN7.batch_start
    },

    save_area: SaveAreaLayout { dwords: 2 },
    binding_pool: BindingPoolLayout {
        dwords: 3,
        is_enabled: bit(1, 11),
        address: address(1, 31, 12),
    },

    front_end: FrontEndLayout { gateway_register_access: reserved(2, 4, 3), ..GEN7.front_end },
    walker: WalkerLayout { descriptor: bits(1, 5, 0), ..GEN7.walker },

    descriptor: DescriptorLayout {
        skipped_registers: reserved(4, 15, 0),
        shared_registers: bits(6, 7, 0),
        ..GEN7.descriptor
    },
    surface: SurfaceStateLayout {
        channels: [bits(7, 27, 25), bits(7, 24, 22), bits(7, 21, 19), bits(7, 18, 16)],
        ..GEN7.surface
    },
    integer_border_color: IntegerBorderColorLayout {
        dwords: 20,
        packed: [dword(16), dword(17), dword(18), dword(19)],
    },

    l3_queues: L3QueuesLayout {
        priority_credits: bits(0, 18, 14),
        general_credits: bits(0, 23, 19),
        ..GEN7.l3_queues
    },
    l3_ways: L3WaysLayout { shared: reserved(0, 13, 8), ..GEN7.l3_ways },
    l3_atomics: L3AtomicsLayout { dwords: 1, are_disabled: bit(0, 27) },
    row_atomics: RowAtomicsLayout { dwords: 1, are_disabled: bit(0, 6).masked(MASK_DISTANCE) },
    ..GEN7
};
