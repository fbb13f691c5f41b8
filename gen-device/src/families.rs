//! The families, each given as its differences from an earlier one.

use crate::{
    Alu, ArbitrationRegister, CachePolicies, Commands, Encoding, Family, Flow, Flushes, IpVersion,
    L3Control, LocalSizeField, Messages, Regions, Sampling, ScratchField,
};

/// Every family that the table describes, oldest first.
pub const FAMILIES: [&Family; 17] = [
    &IVB, &BYT, &HSW, &BDW, &CHV, &SKL, &BXT, &KBL, &GLK, &CFL, &ICL, &EHL, &TGL, &RKL, &ADLS,
    &ADLP, &ADLN,
];

pub(crate) const IVB: Family = Family {
    name: "ivb",
    long_name: "Ivy Bridge",
    ip_version: IpVersion::new(7, 0, 0),
    encoding: Encoding::Gen7,
    has_split_send: false,
    has_software_scoreboard: false,
    has_int64: false,
    has_fp64: true,
    has_conformant_fp64: false,
    emulates_fp64: false,
    has_fp16: false,
    needs_flag_read_before_eot: false,
    forward_goto_inverts: false,
    needs_notification_reset: false,
    alu: Alu {
        has_dword_multiply: false,
        truncates_multiplier_implicitly: true,
        has_low_mach: false,
        has_simd16_accumulator: false,
        multiplies_accumulator: false,
        broadcasts_halves: false,
        extremes_pass_signalling_nans: false,
        second_quarter_mach_uses_acc1: true,
        has_half_math: false,
        has_math_immediate: false,
        has_mixed_float: false,
        widens_sixteen_halves: false,
        has_ieee_macros: false,
        has_float_denormals: false,
        has_precise_math: false,
        has_wide_immediates: false,
        has_dim: false,
        has_lrp: true,
        has_rotate: false,
        has_pow: true,
        has_dp4a: false,
        has_one_pipe: false,
        modifies_word_factors: true,
        logic_negation_inverts: false,
        has_simd16_three_source: false,
        has_simd16_bit_insert: true,
        needs_gap_after_pow: false,
        needs_switch_on_null_compare: true,
        needs_split_compare: true,
    },
    regions: Regions {
        has_align16: true,
        has_byte_src1: true,
        needs_even_split: true,
        needs_spanning_sources: true,
        has_fixed_mask_advance: true,
        counts_double_halves: true,
        needs_aligned_qwords: false,
        needs_valid_inactive_addresses: false,
        runs_halves_in_turn: true,
        address_subregisters: 8,
    },
    flow: Flow {
        has_goto: false,
        has_wide_call: false,
        branch_reach_bytes: 256 << 10,
        has_short_jmpi: true,
        needs_switch_after_call: false,
        has_fused_eus: false,
        needs_idle_csel: false,
        needs_nop_after_eot: false,
    },
    messages: Messages {
        has_a64: false,
        has_simd16_a64: false,
        has_int64_atomics: false,
        has_float_atomics: false,
        needs_stateless_header: true,
        needs_typed_header: true,
        forbids_overlap_in_r127: false,
        forbids_overlap: false,
        drops_empty_sends: false,
        has_local_fence: false,
        needs_render_cache_fence: true,
        needs_local_offset_copy: false,
        constant_gather_hangs: false,
        a64_qword_gather_hangs: false,
        has_stateless_untyped: false,
        has_stateless_byte_scatter: false,
        needs_fence_before_eot: false,
        scatters_eight_bytes: true,
        has_data_l1: false,
    },
    sampling: Sampling {
        has_integer_border: false,
        has_separate_integer_border: false,
        rounds_small_negatives_to_zero: true,
        has_level_zero_messages: false,
        has_channel_select: false,
        has_slice_pitch: false,
        has_packed_lines: false,
        has_array_like_volumes: false,
        has_mip_tail: false,
        has_w_tiles: false,
        may_swizzle_tiles: true,
        has_unnormalized_mip_filter: false,
        simd_mode_zero_has_eight_lanes: false,
        needs_headerless_messages_enabled: false,
        has_typed_read_conversion: false,
        has_flush_message: false,
        needs_l3_shortcut_disabled: false,
        confuses_formats: true,
    },
    commands: Commands {
        l3: L3Control::IvyBridge,
        local_size_field: LocalSizeField::Pages,
        scratch_field: ScratchField::Linear,
        cache_policies: CachePolicies { own: 1, foreign: 1 },
        arbitration_register: None,
        state_alignment: 32,
        max_surface_bytes: 1 << 30,
        used_subslices_per_slice: None,
        has_wide_addresses: false,
        has_heap_sizes: false,
        has_gpgpu_mode: true,
        has_binding_table_pool: false,
        counts_threads_only_for_barrier: true,
        has_cross_thread_constants: false,
        has_indirect_payload: false,
        restarts_rows_at_zero: true,
        has_command_parser: true,
        has_preemption_control: false,
        starts_with_command_preemption: false,
        needs_color_state_cleared: false,
        needs_front_end_after_select: false,
        has_masked_select: false,
        needs_barrier_mode: false,
        needs_general_state_size: false,
        counts_eight_threads_per_eu: false,
        forbids_state_prefetch: false,
        preempts_within_threads: false,
        has_compute_mode: false,
    },
    flushes: Flushes {
        stall_needs_companion: true,
        survives_bare_stall: false,
        needs_every_fourth_stall: true,
        flush_needs_stall: false,
        needs_stall_before_write: false,
        texture_invalidation_needs_stall: false,
        has_port_flush: false,
        depth_flush_needs_depth_stall: false,
    },
    has_llc: true,
    misses_cached_writes: false,
    address_bits: 31,
    has_private_address_space: false,
    has_read_only_pages: false,
    reports_topology: false,
    has_early_requests: true,
    slot_subslices_per_slice: 2,
    slots_per_subslice: 64,
    has_dense_thread_slots: true,
    thread_slot_mask: 0x1ff,
    barrier_id_mask: 0x0f00_0000,
    min_threads_per_group: 36,
    local_memory_bytes: 64 << 10,
    max_scratch_bytes_per_thread: 12 << 10,
    timestamp_hz: 12_500_000,
};

pub(crate) const BYT: Family = Family {
    name: "byt",
    long_name: "Bay Trail",
    ip_version: IpVersion::new(7, 1, 0),
    messages: Messages { constant_gather_hangs: true, ..IVB.messages },
    commands: Commands { l3: L3Control::BayTrail, ..IVB.commands },
    has_llc: false,
    misses_cached_writes: true,
    slot_subslices_per_slice: 1,
    slots_per_subslice: 32,
    min_threads_per_group: 32,
    ..IVB
};

pub(crate) const HSW: Family = Family {
    name: "hsw",
    long_name: "Haswell",
    ip_version: IpVersion::new(7, 5, 0),
    encoding: Encoding::Gen75,
    alu: Alu {
        second_quarter_mach_uses_acc1: false,
        has_dim: true,
        has_simd16_three_source: true,
        has_simd16_bit_insert: false,
        needs_split_compare: false,
        ..IVB.alu
    },
    regions: Regions { counts_double_halves: false, ..IVB.regions },
    flow: Flow { has_short_jmpi: false, ..IVB.flow },
    messages: Messages {
        needs_render_cache_fence: false,
        needs_local_offset_copy: true,
        ..IVB.messages
    },
    sampling: Sampling {
        has_integer_border: true,
        has_separate_integer_border: true,
        rounds_small_negatives_to_zero: false,
        has_channel_select: true,
        ..IVB.sampling
    },
    commands: Commands {
        l3: L3Control::Haswell,
        scratch_field: ScratchField::From2K,
        has_cross_thread_constants: true,
        ..IVB.commands
    },
    flushes: Flushes { needs_every_fourth_stall: false, ..IVB.flushes },
    reports_topology: true,
    slots_per_subslice: 128,
    has_dense_thread_slots: false,
    min_threads_per_group: 64,
    max_scratch_bytes_per_thread: 2 << 20,
    ..IVB
};

pub(crate) const BDW: Family = Family {
    name: "bdw",
    long_name: "Broadwell",
    ip_version: IpVersion::new(8, 0, 0),
    encoding: Encoding::Gen8,
    has_int64: true,
    has_conformant_fp64: true,
    has_fp16: true,
    needs_flag_read_before_eot: true,
    forward_goto_inverts: true,
    alu: Alu {
        has_dword_multiply: true,
        truncates_multiplier_implicitly: false,
        has_math_immediate: true,
        has_ieee_macros: true,
        has_simd16_accumulator: true,
        multiplies_accumulator: true,
        extremes_pass_signalling_nans: true,
        has_float_denormals: true,
        has_precise_math: true,
        has_wide_immediates: true,
        has_dim: false,
        logic_negation_inverts: true,
        has_simd16_bit_insert: true,
        needs_gap_after_pow: true,
        needs_switch_on_null_compare: false,
        ..HSW.alu
    },
    regions: Regions {
        needs_spanning_sources: false,
        has_fixed_mask_advance: false,
        runs_halves_in_turn: false,
        address_subregisters: 16,
        ..HSW.regions
    },
    flow: Flow {
        has_goto: true,
        has_wide_call: true,
        branch_reach_bytes: 2 << 30,
        needs_switch_after_call: true,
        ..HSW.flow
    },
    messages: Messages {
        has_a64: true,
        has_int64_atomics: true,
        forbids_overlap_in_r127: true,
        needs_local_offset_copy: false,
        has_stateless_untyped: true,
        ..HSW.messages
    },
    sampling: Sampling {
        has_separate_integer_border: false,
        has_slice_pitch: true,
        has_w_tiles: true,
        may_swizzle_tiles: false,
        has_unnormalized_mip_filter: true,
        has_flush_message: true,
        needs_l3_shortcut_disabled: true,
        ..HSW.sampling
    },
    commands: Commands {
        l3: L3Control::Unified,
        scratch_field: ScratchField::From1K,
        cache_policies: CachePolicies { own: 0x78, foreign: 0x18 },
        state_alignment: 64,
        has_wide_addresses: true,
        has_heap_sizes: true,
        has_gpgpu_mode: false,
        counts_threads_only_for_barrier: false,
        has_indirect_payload: true,
        restarts_rows_at_zero: false,
        has_command_parser: false,
        needs_color_state_cleared: true,
        needs_front_end_after_select: true,
        needs_general_state_size: true,
        ..HSW.commands
    },
    flushes: Flushes { flush_needs_stall: true, survives_bare_stall: true, ..HSW.flushes },
    address_bits: 48,
    has_private_address_space: true,
    has_read_only_pages: true,
    slot_subslices_per_slice: 3,
    slots_per_subslice: 56,
    has_dense_thread_slots: true,
    min_threads_per_group: 42,
    ..HSW
};

pub(crate) const CHV: Family = Family {
    name: "chv",
    long_name: "Cherry Trail and Braswell",
    ip_version: IpVersion::new(8, 1, 0),
    alu: Alu { has_dword_multiply: false, has_mixed_float: true, ..BDW.alu },
    regions: Regions { needs_aligned_qwords: true, ..BDW.regions },
    messages: Messages { has_int64_atomics: false, a64_qword_gather_hangs: true, ..BDW.messages },
    has_llc: false,
    misses_cached_writes: true,
    address_bits: 32,
    slot_subslices_per_slice: 2,
    has_dense_thread_slots: false,
    ..BDW
};

pub(crate) const SKL: Family = Family {
    name: "skl",
    long_name: "Skylake",
    ip_version: IpVersion::new(9, 0, 9),
    encoding: Encoding::Gen9,
    has_split_send: true,
    needs_notification_reset: true,
    alu: Alu {
        has_half_math: true,
        has_mixed_float: true,
        broadcasts_halves: true,
        extremes_pass_signalling_nans: false,
        ..BDW.alu
    },
    regions: Regions { needs_even_split: false, ..BDW.regions },
    messages: Messages {
        has_simd16_a64: true,
        has_float_atomics: true,
        needs_stateless_header: false,
        needs_typed_header: false,
        has_stateless_byte_scatter: true,
        ..BDW.messages
    },
    sampling: Sampling {
        has_level_zero_messages: true,
        has_packed_lines: true,
        has_array_like_volumes: true,
        has_mip_tail: true,
        simd_mode_zero_has_eight_lanes: true,
        has_typed_read_conversion: true,
        ..BDW.sampling
    },
    commands: Commands {
        local_size_field: LocalSizeField::Exponent,
        cache_policies: CachePolicies::entries(2, 1),
        arbitration_register: Some(ArbitrationRegister::DebugControl),
        max_surface_bytes: (4 << 30) - (8 << 10),
        used_subslices_per_slice: Some(3),
        has_preemption_control: true,
        preempts_within_threads: true,
        starts_with_command_preemption: true,
        needs_front_end_after_select: false,
        has_masked_select: true,
        needs_general_state_size: false,
        ..BDW.commands
    },
    flushes: Flushes {
        stall_needs_companion: false,
        flush_needs_stall: false,
        needs_stall_before_write: true,
        texture_invalidation_needs_stall: true,
        ..BDW.flushes
    },
    slot_subslices_per_slice: 4,
    has_dense_thread_slots: false,
    // Three slices have 672 slots.
    thread_slot_mask: 0x3ff,
    barrier_id_mask: 0x8f00_0000,
    timestamp_hz: 12_000_000,
    ..BDW
};

pub(crate) const BXT: Family = Family {
    name: "bxt",
    long_name: "Apollo Lake",
    ip_version: IpVersion::new(9, 3, 0),
    alu: Alu { has_dword_multiply: false, ..SKL.alu },
    regions: Regions { needs_aligned_qwords: true, ..SKL.regions },
    messages: Messages { has_int64_atomics: false, ..SKL.messages },
    // Entry 2 stops these from snooping, and entry 1 caches in L3 just the same
    // (`broxton_mocs_table` in Linux's `intel_mocs.c`).
    commands: Commands { cache_policies: CachePolicies::entries(1, 1), ..SKL.commands },
    has_llc: false,
    slots_per_subslice: 36,
    min_threads_per_group: 36,
    timestamp_hz: 19_200_000,
    ..SKL
};

pub(crate) const KBL: Family =
    Family { name: "kbl", long_name: "Kaby Lake", ip_version: IpVersion::new(9, 1, 9), ..SKL };

pub(crate) const GLK: Family = Family {
    name: "glk",
    long_name: "Gemini Lake",
    ip_version: IpVersion::new(9, 4, 0),
    commands: Commands { needs_barrier_mode: true, ..BXT.commands },
    ..BXT
};

pub(crate) const CFL: Family = Family {
    name: "cfl",
    long_name: "Coffee, Whiskey, Amber and Comet Lake",
    ip_version: IpVersion::new(9, 2, 9),
    ..SKL
};

pub(crate) const ICL: Family = Family {
    name: "icl",
    long_name: "Ice Lake",
    ip_version: IpVersion::new(11, 0, 0),
    encoding: Encoding::Gen11,
    has_int64: false,
    has_fp64: false,
    has_conformant_fp64: false,
    needs_flag_read_before_eot: false,
    forward_goto_inverts: false,
    needs_notification_reset: false,
    alu: Alu {
        has_dword_multiply: false,
        has_low_mach: true,
        has_ieee_macros: false,
        has_wide_immediates: false,
        has_lrp: false,
        has_rotate: true,
        needs_gap_after_pow: false,
        ..SKL.alu
    },
    regions: Regions {
        has_align16: false,
        has_byte_src1: false,
        needs_valid_inactive_addresses: true,
        runs_halves_in_turn: true,
        ..SKL.regions
    },
    flow: Flow { needs_switch_after_call: false, ..SKL.flow },
    messages: Messages {
        forbids_overlap: true,
        drops_empty_sends: true,
        has_local_fence: true,
        needs_fence_before_eot: true,
        ..SKL.messages
    },
    sampling: Sampling {
        needs_l3_shortcut_disabled: false,
        confuses_formats: false,
        needs_headerless_messages_enabled: true,
        ..SKL.sampling
    },
    commands: Commands {
        l3: L3Control::SeparateLocalMemory,
        arbitration_register: Some(ArbitrationRegister::RowControl),
        used_subslices_per_slice: None,
        has_binding_table_pool: true,
        starts_with_command_preemption: false,
        needs_color_state_cleared: false,
        counts_eight_threads_per_eu: true,
        forbids_state_prefetch: true,
        ..SKL.commands
    },
    flushes: Flushes { needs_stall_before_write: false, ..SKL.flushes },
    has_read_only_pages: false,
    slot_subslices_per_slice: 8,
    slots_per_subslice: 64,
    barrier_id_mask: 0x7f00_0000,
    min_threads_per_group: 56,
    ..SKL
};

pub(crate) const EHL: Family = Family {
    name: "ehl",
    long_name: "Elkhart and Jasper Lake",
    ip_version: IpVersion::new(11, 2, 0),
    messages: Messages { has_int64_atomics: false, ..ICL.messages },
    address_bits: 36,
    min_threads_per_group: 28,
    ..ICL
};

pub(crate) const TGL: Family = Family {
    name: "tgl",
    long_name: "Tiger Lake",
    ip_version: IpVersion::new(12, 0, 0),
    encoding: Encoding::Gen12,
    has_software_scoreboard: true,
    alu: Alu {
        has_pow: false,
        has_dp4a: true,
        widens_sixteen_halves: true,
        has_one_pipe: true,
        modifies_word_factors: false,
        ..ICL.alu
    },
    flow: Flow {
        has_fused_eus: true,
        needs_idle_csel: true,
        needs_nop_after_eot: true,
        ..ICL.flow
    },
    messages: Messages {
        forbids_overlap: false,
        scatters_eight_bytes: false,
        has_data_l1: true,
        ..ICL.messages
    },
    sampling: Sampling { needs_headerless_messages_enabled: false, ..ICL.sampling },
    commands: Commands {
        l3: L3Control::Preset,
        // Entry 1 bypasses L3 on some of these, and is a copy of entry 2 on the others.
        cache_policies: CachePolicies::entries(2, 61),
        arbitration_register: None,
        forbids_state_prefetch: false,
        preempts_within_threads: false,
        has_compute_mode: true,
        ..ICL.commands
    },
    flushes: Flushes { has_port_flush: true, depth_flush_needs_depth_stall: true, ..ICL.flushes },
    // A subslice here is a dual subslice, of sixteen EUs.
    slot_subslices_per_slice: 6,
    slots_per_subslice: 128,
    timestamp_hz: 19_200_000,
    ..ICL
};

pub(crate) const RKL: Family = Family {
    name: "rkl",
    long_name: "Rocket Lake",
    ip_version: IpVersion::new(12, 1, 0),
    has_early_requests: false,
    slot_subslices_per_slice: 2,
    ..TGL
};

pub(crate) const ADLS: Family = Family {
    name: "adls",
    long_name: "Alder and Raptor Lake S",
    ip_version: IpVersion::new(12, 2, 0),
    ..RKL
};

pub(crate) const ADLP: Family = Family {
    name: "adlp",
    long_name: "Alder and Raptor Lake P",
    ip_version: IpVersion::new(12, 3, 0),
    slot_subslices_per_slice: 6,
    ..RKL
};

pub(crate) const ADLN: Family = Family {
    name: "adln",
    long_name: "Alder Lake N and Twin Lake",
    ip_version: IpVersion::new(12, 4, 0),
    // Wa_14014966230, in `iris_state.c`.
    flushes: Flushes { needs_stall_before_write: true, ..RKL.flushes },
    ..RKL
};
