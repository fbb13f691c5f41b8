//! What a family's command streamer, state and sampler demand of a driver.

/// How the L3 cache is divided, which before Gen11 is what gives local memory its room
/// (`intel_l3_config.c`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum L3Control {
    /// Registers 0xB010, 0xB020 and 0xB024.
    IvyBridge,
    /// The same registers, with other sizes.
    BayTrail,
    /// As Ivy Bridge, and bits of 0xB038 and 0xE49C allow atomics in L3. The setting is not part
    /// of a context, so it reaches other processes unless it is restored (`a3abcd37`).
    Haswell,
    /// Register 0x7034, whose bit 0 enables local memory.
    Unified,
    /// Register 0x7034. Local memory lies outside L3.
    SeparateLocalMemory,
    /// Local memory lies outside L3, whose partition Intel's driver leaves as it finds it.
    Preset,
}

impl L3Control {
    pub const fn holds_local_memory(self) -> bool {
        !matches!(self, L3Control::SeparateLocalMemory | L3Control::Preset)
    }

    /// Whether one register holds the whole partition.
    pub const fn is_one_register(self) -> bool {
        matches!(self, L3Control::Unified | L3Control::SeparateLocalMemory | L3Control::Preset)
    }
}

/// How an interface descriptor gives a group's local memory, a power of two (`genxml`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalSizeField {
    /// n × 4 KiB.
    Pages,
    /// 512 bytes << n, from 1 KiB.
    Exponent,
}

impl LocalSizeField {
    /// The least value of the field that stands for this many bytes or more.
    pub fn covering(self, bytes: u32) -> u32 {
        let rounded = bytes.next_power_of_two();
        match self {
            _ if bytes == 0 => 0,
            LocalSizeField::Pages => rounded.div_ceil(4096),
            LocalSizeField::Exponent => rounded.max(1024).ilog2() - 9,
        }
    }

    /// The bytes that a value of the field stands for.
    pub const fn bytes(self, field: u32) -> u32 {
        match self {
            _ if field == 0 => 0,
            LocalSizeField::Pages => field.saturating_mul(4096),
            LocalSizeField::Exponent => 2u32.saturating_pow(field).saturating_mul(512),
        }
    }
}

/// How MEDIA_VFE_STATE gives a thread's scratch (`crocus_state.c`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchField {
    /// (n + 1) KiB.
    Linear,
    /// 2 KiB << n.
    From2K,
    /// 1 KiB << n.
    From1K,
}

impl ScratchField {
    /// The bytes that a value of the field stands for.
    pub const fn bytes(self, field: u32) -> u32 {
        match self {
            ScratchField::Linear => (field + 1) << 10,
            ScratchField::From2K => 2048 << field,
            ScratchField::From1K => 1024 << field,
        }
    }
}

/// Values for the fields that say how memory is cached (MOCS), as `isl.c` has them. From Gen9 on
/// they name an entry of the kernel's table, and before that they are the policy's own bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CachePolicies {
    /// Caches in L3 and in the last-level cache.
    pub own: u32,
    /// Leaves the last-level cache to the page tables, for memory that a display or another device
    /// may read past it.
    pub foreign: u32,
}

impl CachePolicies {
    /// From the numbers of two entries of the kernel's table.
    pub(crate) const fn entries(own: u32, foreign: u32) -> CachePolicies {
        CachePolicies { own: own << 1, foreign: foreign << 1 }
    }
}

/// The register that chooses how an EU picks among its threads (NEO, `reg_configs.h`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArbitrationRegister {
    DebugControl,
    RowControl,
}

/// Commands and state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commands {
    pub l3: L3Control,
    pub local_size_field: LocalSizeField,
    pub scratch_field: ScratchField,
    pub cache_policies: CachePolicies,
    pub arbitration_register: Option<ArbitrationRegister>,
    /// The alignment of surface states, of loaded descriptors and of payloads (`genxml`).
    pub state_alignment: u32,
    /// The most that one surface can cover (`isl_surface_state.c`).
    pub max_surface_bytes: u64,
    /// Threads use only this many of a slice's numbers for subslices. Beignet provides for no more
    /// on skl, nor does Intel's driver on bxt.
    pub used_subslices_per_slice: Option<u32>,
    /// An address in a command or in state takes two dwords, and a relocation writes both
    /// (`has_64bit_reloc` in `i915_pci.c`).
    pub has_wide_addresses: bool,
    /// STATE_BASE_ADDRESS gives each heap's size. Otherwise it gives the address of its end
    /// (`genxml`).
    pub has_heap_sizes: bool,
    /// MEDIA_VFE_STATE chooses between media and GPGPU mode (`genxml`).
    pub has_gpgpu_mode: bool,
    /// Walkers take their binding tables from the pool, if there is one (`iris_binder.c`).
    pub has_binding_table_pool: bool,
    /// An interface descriptor's number of threads serves only the barrier. Beignet gives none
    /// without one.
    pub counts_threads_only_for_barrier: bool,
    /// A group's threads can share one copy of their constants (`genxml`).
    pub has_cross_thread_constants: bool,
    /// A walker can name its payload. Otherwise MEDIA_CURBE_LOAD delivers it (`genxml`).
    pub has_indirect_payload: bool,
    /// A walker's later rows and layers start at group 0, not at its first group (Ivy Bridge
    /// manual, volume 2 part 2).
    pub restarts_rows_at_zero: bool,
    /// The kernel scans each batch, and runs it unprivileged, where register writes vanish, unless
    /// all of them are on its list (`i915_cmd_parser.c`).
    pub has_command_parser: bool,
    /// Register 0x2580 chooses where the kernel may preempt a walker (NEO, `preemption_gen9.cpp`).
    pub has_preemption_control: bool,
    /// The kernel starts a context with preemption only between commands
    /// (WaDisableGPGPUMidCmdPreemption).
    pub starts_with_command_preemption: bool,
    /// The colour calculator's state pointer is cleared before GPGPU is selected
    /// (WaClearCCStatePriorPipelineSelect).
    pub needs_color_state_cleared: bool,
    /// MEDIA_VFE_STATE directly follows PIPELINE_SELECT (Broadwell's errata).
    pub needs_front_end_after_select: bool,
    /// PIPELINE_SELECT changes only the fields whose mask bits are set (`genxml`).
    pub has_masked_select: bool,
    /// After PIPELINE_SELECT, bit 7 of register 0x731C is cleared, so that barriers work for
    /// GPGPU (`init_glk_barrier_mode` in `iris_state.c`).
    pub needs_barrier_mode: bool,
    /// A General State Buffer Size of 0 puts local memory and 64-bit addresses out of bounds
    /// (Broadwell's errata).
    pub needs_general_state_size: bool,
    /// MEDIA_VFE_STATE counts eight threads for each EU, though it has seven
    /// (`intel_device_info.c`).
    pub counts_eight_threads_per_eu: bool,
    /// An interface descriptor must not prefetch bindings or samplers (Wa_1606682166).
    pub forbids_state_prefetch: bool,
    /// The kernel can preempt a walker in the middle of a thread
    /// (WaDisableGPGPUMidThreadPreemption in `intel_workarounds.c`).
    pub preempts_within_threads: bool,
    /// STATE_COMPUTE_MODE chooses whether stateless accesses snoop the CPU (NEO,
    /// `command_encoder_gen12lp.cpp`).
    pub has_compute_mode: bool,
}

/// Rules for PIPE_CONTROL's command-streamer stall (`crocus_state.c`, `iris_state.c`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flushes {
    /// A stall comes with a flush, a scoreboard or depth stall, or a post-sync write.
    pub stall_needs_companion: bool,
    /// Intel's driver sends a stall without one all the same (NEO, `gpgpu_walker_gen8.cpp`).
    pub survives_bare_stall: bool,
    /// Every fourth PIPE_CONTROL stalls, not counting those that only invalidate.
    pub needs_every_fourth_stall: bool,
    /// Every flush and post-sync write comes with a stall.
    pub flush_needs_stall: bool,
    /// A stall of its own precedes a post-sync write (WaStallBeforePostSyncOpOnGPGPU).
    pub needs_stall_before_write: bool,
    /// Invalidating the texture cache comes with a stall.
    pub texture_invalidation_needs_stall: bool,
    /// The data port's queues have a flush of their own, which goes with the DC flush.
    pub has_port_flush: bool,
    /// A depth flush comes with a depth stall (Wa_1409600907).
    pub depth_flush_needs_depth_stall: bool,
}

/// Images and the sampler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// Integer formats can be clamped to the border colour (`b8354331`).
    pub has_integer_border: bool,
    /// Their border colour lies 64 bytes into its state, which is aligned to 512 (`crocus_state.c`).
    pub has_separate_integer_border: bool,
    /// Tiny negative coordinates round to zero, and so miss the border (`b8354331`).
    pub rounds_small_negatives_to_zero: bool,
    /// `sample_lz` and `ld_lz` exist, and `ld` takes v before the level
    /// (`brw_lower_logical_sends.cpp`).
    pub has_level_zero_messages: bool,
    /// A surface chooses the source of each channel (`genxml`).
    pub has_channel_select: bool,
    /// A surface gives the distance between its slices, which otherwise follows from its height
    /// (`isl_surface_state.c`).
    pub has_slice_pitch: bool,
    /// One-dimensional surfaces lie end to end, not as the rows of a plane (`isl.c`).
    pub has_packed_lines: bool,
    /// A volume's slices lie as an array's do (`isl.c`).
    pub has_array_like_volumes: bool,
    /// Small levels may share a tile, unless a surface says that none do (`isl_surface_state.c`).
    pub has_mip_tail: bool,
    /// A surface can lie in the W tiles of stencil buffers. Otherwise that code means linear
    /// (`genxml`).
    pub has_w_tiles: bool,
    /// A machine with two memory channels may swizzle the addresses within every tile
    /// (`detect_bit_6_swizzle` in Linux's `intel_ggtt_fencing.c`).
    pub may_swizzle_tiles: bool,
    /// A sampler with a mip filter takes unnormalised coordinates too. Intel's driver gives it one.
    pub has_unnormalized_mip_filter: bool,
    /// SIMD mode 0 has eight lanes, not two slots of four channels (`brw_eu_defines.h`).
    pub simd_mode_zero_has_eight_lanes: bool,
    /// In a preemptible context each message needs a header, unless a register says otherwise
    /// (`iris_state.c`).
    pub needs_headerless_messages_enabled: bool,
    /// Typed reads convert every format that typed writes do (`isl_format.c`).
    pub has_typed_read_conversion: bool,
    /// A kernel can empty the sampler's cache, and so read back what it has written to an image
    /// (`FLUSH_SAMPLERCACHE` in Beignet's `gen_encoder.cpp`).
    pub has_flush_message: bool,
    /// Such a kernel runs with bit 27 of register 0xB118 set (WaDisableLSQCROPERFforOCL; NEO,
    /// `gpgpu_walker_gen9.cpp`).
    pub needs_l3_shortcut_disabled: bool,
    /// The sampler's cache is invalidated before memory is read in another format
    /// (WaSamplerCacheFlushBetweenRedescribedSurfaceReads, `iris_blit.c`).
    pub confuses_formats: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_memory_is_rounded_up_to_what_the_field_can_say() {
        let sizes = [0, 1, 4096, 4097, 12288, 65536];
        for (unit, fields) in [
            (LocalSizeField::Pages, [0, 1, 1, 2, 4, 16]),
            (LocalSizeField::Exponent, [0, 1, 3, 4, 5, 7]),
        ] {
            assert_eq!(sizes.map(|bytes| unit.covering(bytes)), fields);
            assert_eq!(fields.map(|field| unit.bytes(field))[2..], [4096, 8192, 16384, 65536]);
        }
    }
}
