//! What a family's command streamer, state and sampler demand of a driver.

/// How the L3 cache is divided, which on all but Gen11 is what gives local memory its room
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
}

/// How an interface descriptor gives a group's local memory, a power of two (`genxml`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalSizeField {
    /// n × 4 KiB.
    Pages,
    /// 512 bytes << n, from 1 KiB.
    Exponent,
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

/// Commands and state.
#[derive(Debug, PartialEq, Eq)]
pub struct Commands {
    pub l3: L3Control,
    pub local_size_field: LocalSizeField,
    pub scratch_field: ScratchField,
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
    /// Cache policy is an index into the kernel's table, not the policy's own bits (`isl.c`).
    pub has_cache_policy_table: bool,
    /// Register 0x2580 chooses where the kernel may preempt a walker (NEO, `preemption_gen9.cpp`).
    pub has_preemption_control: bool,
    /// The register that chooses how an EU picks among its threads (NEO, `reg_configs.h`).
    pub arbitration_register: Option<u32>,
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
}

/// Rules for PIPE_CONTROL's command-streamer stall (`crocus_state.c`, `iris_state.c`).
#[derive(Debug, PartialEq, Eq)]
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
}

/// Images and the sampler.
#[derive(Debug, PartialEq, Eq)]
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
