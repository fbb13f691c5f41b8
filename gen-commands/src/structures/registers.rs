//! The render engine's registers. One that holds a single number is only an offset here.

use crate::model::{codes, registers};

/// 64 bits.
pub const TIMESTAMP: u32 = 0x2358;
pub const CONTEXT_TIMESTAMP: u32 = 0x23a8;
/// 64 bits each.
pub const PREDICATE_SOURCES: [u32; 2] = [0x2400, 0x2408];
/// An indirect walker's last groups.
pub const DISPATCH_DIMENSIONS: [u32; 3] = [0x2500, 0x2504, 0x2508];

pub const GENERAL_COUNT: u32 = 16;

/// One of the ALU's general registers, of 64 bits.
pub const fn general(index: u32) -> u32 {
    0x2600 + 8 * index
}

/// The upper half of a register of 64 bits.
pub const fn upper_half(register: u32) -> u32 {
    register + 4
}

/// How far above a masked register's bit lies the one that lets it change.
pub(crate) const MASK_DISTANCE: u32 = 16;

/// What a masked register holds after a write.
pub const fn after_masked_write(old: u32, written: u32) -> u32 {
    let changed = written >> MASK_DISTANCE;
    written & changed | old & !changed
}

registers! {
    struct PredicateResult: PredicateResultLayout = ("MI_PREDICATE_RESULT", 0x2418) {
        holds: bool,
    }

    /// Masked. Source: NEO, `preemption_gen9.cpp`.
    struct PreemptionControl: PreemptionControlLayout = ("CS_CHICKEN1", 0x2580) {
        granularity: Preemption,
    }

    /// Masked.
    struct BindingPoolMode: BindingPoolModeLayout = ("GT_MODE", 0x7008) {
        /// Offsets into the pool count 8 bytes.
        has_wide_offsets: bool,
    }

    /// The L3 cache's partition from Gen8 on, in ways.
    struct L3Partition: L3PartitionLayout = ("L3CNTLREG", 0x7034) {
        has_local_memory: bool,
        urb: u32,
        read_only: u32,
        data: u32,
        /// For data, whether read-only or not.
        shared: u32,
        /// Not in `genxml`. Intel's driver always sets it (NEO, `reg_configs.h`).
        has_gpgpu_credits: bool,
        tolerates_errors: bool,
        uses_full_ways: bool,
    }

    /// Masked.
    struct BarrierMode: BarrierModeLayout = ("SLICE_COMMON_ECO_CHICKEN1", 0x731c) {
        /// Gemini Lake's barriers serve hull shaders, and not kernels.
        serves_hull_shaders: bool,
    }

    struct L3Queues: L3QueuesLayout = ("L3SQCREG1", 0xb010) {
        general_credits: u32,
        priority_credits: u32,
        is_data_uncached: bool,
    }

    /// The L3 cache's partition on Gen7, in ways.
    struct L3Ways: L3WaysLayout = ("L3CNTLREG2", 0xb020) {
        has_local_memory: bool,
        urb: u32,
        urb_has_low_bandwidth: bool,
        read_only: u32,
        data: u32,
        /// For data, whether read-only or not.
        shared: u32,
    }

    /// The rest of that partition.
    struct L3ReadOnlyWays: L3ReadOnlyWaysLayout = ("L3CNTLREG3", 0xb024) {
        instructions: u32,
        constants: u32,
        textures: u32,
    }

    /// One of Haswell's two switches for atomics in L3.
    struct L3Atomics: L3AtomicsLayout = ("SCRATCH1", 0xb038) {
        are_disabled: bool,
    }

    /// Source: NEO, `gpgpu_walker_gen9.cpp`.
    struct L3Shortcut: L3ShortcutLayout = ("L3SQCREG4", 0xb118) {
        /// L3 takes no shortcut for data that it believes to be read-only.
        is_disabled: bool,
    }

    /// Masked.
    struct SamplerMode: SamplerModeLayout = ("SAMPLER_MODE", 0xe18c) {
        allows_headerless_messages: bool,
    }

    /// Source: NEO, `reg_configs.h`.
    struct DebugControl: DebugControlLayout = ("DEBUG_CONTROL_2", 0xe404) {
        arbitration: Arbitration,
    }

    /// Masked. Source: NEO, `reg_configs.h`.
    struct RowControl: RowControlLayout = ("ROW_CHICKEN4", 0xe48c) {
        arbitration: Arbitration,
    }

    /// The other of Haswell's switches. Masked.
    struct RowAtomics: RowAtomicsLayout = ("CHICKEN3", 0xe49c) {
        are_disabled: bool,
    }
}

codes! {
    /// Where the kernel may preempt a walker.
    struct Preemption {
        WITHIN_THREADS = 0,
        BETWEEN_GROUPS = 1,
        BETWEEN_COMMANDS = 2,
    }

    /// How an EU picks among its threads.
    struct Arbitration {
        OLDEST_FIRST = 0,
        ROUND_ROBIN = 1,
    }
}
