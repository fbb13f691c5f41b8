//! Broadwell and Cherry Trail. Addresses have 48 bits, which moves most of what follows one.

use super::Table;
use super::gen75::GEN75;
use crate::model::position::{ABSENT, address, bit, bits, dword, offset, reserved};
use crate::structures::{media::*, pipeline::*, registers::*, state::*, streamer::*};

/// From the dwords of a heap's base and of its limit.
const fn heap(base: usize, limit: usize) -> HeapLayout {
    HeapLayout { sets_limit: bit(limit, 0), limit: offset(limit, 31, 12), ..unlimited_heap(base) }
}

const fn unlimited_heap(base: usize) -> HeapLayout {
    HeapLayout {
        sets_base: bit(base, 0),
        base: address(base, 47, 12),
        cache_policy: bits(base, 10, 4),
        sets_limit: ABSENT,
        limit: ABSENT,
    }
}

pub const GEN8: Table = Table {
    semaphore_wait: SemaphoreWaitLayout {
        dwords: 4,
        comparison: bits(0, 14, 12),
        value: dword(1),
        address: address(2, 47, 2),
    },
    store_immediate: StoreImmediateLayout { address: address(1, 47, 2), ..GEN75.store_immediate },
    store_register: StoreRegisterLayout {
        dwords: 4,
        address: address(2, 47, 2),
        ..GEN75.store_register
    },
    load_register: LoadRegisterLayout {
        dwords: 4,
        address: address(2, 47, 2),
        ..GEN75.load_register
    },
    copy_memory: CopyMemoryLayout { dwords: 5, to: address(1, 47, 2), from: address(3, 47, 2) },
    batch_start: BatchStartLayout { dwords: 3, address: address(1, 47, 2), ..GEN75.batch_start },

    base_address: BaseAddressLayout {
        dwords: 16,
        general: heap(1, 12),
        stateless_cache_policy: bits(3, 22, 16),
        surface: unlimited_heap(4),
        dynamic: heap(6, 13),
        indirect: heap(8, 14),
        instruction: heap(10, 15),
    },
    system_routine: SystemRoutineLayout { dwords: 3 },
    save_area: SaveAreaLayout { dwords: 3 },
    binding_pool: BindingPoolLayout {
        dwords: 4,
        address: address(1, 47, 12),
        ..GEN75.binding_pool
    },
    pipe_control: PipeControlLayout {
        dwords: 6,
        address: address(2, 47, 2),
        value: bits(4, 63, 0),
        ..GEN75.pipe_control
    },

    front_end: FrontEndLayout {
        dwords: 9,
        scratch: address(1, 47, 10),
        is_gpgpu: ABSENT,
        gateway_register_access: ABSENT,
        bypasses_gateway: bit(3, 6),
        resets_gateway_timer: bit(3, 7),
        urb_entries: bits(3, 15, 8),
        threads: bits(3, 31, 16).less_one(),
        constant_registers: bits(5, 15, 0),
        urb_entry_registers: bits(5, 31, 16),
        ..GEN75.front_end
    },
    walker: WalkerLayout {
        dwords: 15,
        payload_bytes: bits(2, 16, 0),
        payload_offset: offset(3, 31, 6).with_reserved(5, 0),
        threads: [bits(4, 5, 0).less_one(), bits(4, 13, 8).less_one(), bits(4, 21, 16).less_one()],
        simd: bits(4, 31, 30),
        first_group: [dword(5), dword(8), dword(11)],
        end_group: [dword(7), dword(10), dword(12)],
        right_mask: dword(13),
        bottom_mask: dword(14),
        ..GEN75.walker
    },

    descriptor: DescriptorLayout {
        dwords: 8,
        kernel: address(0, 47, 6),
        has_alternate_floats: bit(2, 16),
        kernel_sets_denormal_mode: bit(2, 19),
        prefetched_samplers: bits(3, 4, 2).in_units_of(4),
        sampler_table: offset(3, 31, 5),
        prefetched_bindings: bits(4, 4, 0),
        binding_table: offset(4, 15, 5).with_reserved(31, 16),
        skipped_registers: bits(5, 15, 0),
        own_registers: bits(5, 31, 16),
        threads: bits(6, 9, 0),
        local_size: bits(6, 20, 16),
        has_barrier: bit(6, 21),
        rounding_mode: bits(6, 23, 22),
        shared_registers: bits(7, 7, 0),
    },
    binding_entry: BindingEntryLayout { dwords: 1, surface: offset(0, 31, 6).with_reserved(5, 0) },
    surface: SurfaceStateLayout {
        dwords: 16,
        has_tight_layers: ABSENT,
        tiling: bits(0, 13, 12),
        alignment: [bits(0, 15, 14), bits(0, 17, 16)],
        slice_pitch: bits(1, 14, 0).in_units_of(4),
        cache_policy: bits(1, 30, 24),
        tiled_resource_mode: reserved(5, 19, 18),
        origin: [bits(5, 31, 25).in_units_of(4), bits(5, 23, 21).in_units_of(4)],
        auxiliary_mode: bits(6, 2, 0),
        address: address(8, 47, 0),
        ..GEN75.surface
    },
    sampler: SamplerStateLayout { border_color: offset(2, 23, 6), ..GEN75.sampler },
    integer_border_color: IntegerBorderColorLayout::ABSENT,

    l3_partition: L3PartitionLayout {
        dwords: 1,
        has_local_memory: bit(0, 0),
        urb: bits(0, 7, 1),
        has_gpgpu_credits: bit(0, 8),
        tolerates_errors: bit(0, 9),
        uses_full_ways: ABSENT,
        read_only: bits(0, 17, 11),
        data: bits(0, 24, 18),
        shared: bits(0, 31, 25),
    },
    l3_queues: L3QueuesLayout::ABSENT,
    l3_ways: L3WaysLayout::ABSENT,
    l3_read_only_ways: L3ReadOnlyWaysLayout::ABSENT,
    l3_atomics: L3AtomicsLayout::ABSENT,
    l3_shortcut: L3ShortcutLayout { dwords: 1, is_disabled: bit(0, 27) },
    row_atomics: RowAtomicsLayout::ABSENT,
    ..GEN75
};
