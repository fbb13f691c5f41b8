//! What a family's execution units can do, and the rules that their instructions must keep.

/// Arithmetic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alu {
    /// `mul` takes two whole dwords. Otherwise one source is a word (`has_integer_dword_mul` in
    /// `intel_device_info.c`).
    pub has_dword_multiply: bool,
    /// A `mul` of two dwords silently reads only the low word of src1. Otherwise the `mul` before
    /// a `mach` must name that word itself (`lower_mulh_inst` in `brw_fs.cpp`).
    pub truncates_multiplier_implicitly: bool,
    /// `mach` without accumulator write gives the product's low half (IGC, `hasMacl`).
    pub has_low_mach: bool,
    /// A second-quarter `mach` addresses acc1, which holds no integers (`brw_fs.cpp`, `2b16af28`).
    pub second_quarter_mach_uses_acc1: bool,
    /// `math` works on halves (`brw_eu_emit.c`).
    pub has_half_math: bool,
    /// `math` takes an immediate in src1 (`brw_eu_emit.c`).
    pub has_math_immediate: bool,
    /// One instruction may mix halves and floats (`brw_eu_validate.c`; IGC avoids it on Gen11).
    pub has_mixed_float: bool,
    /// A `mov` makes floats of sixteen halves at once, as in IGC's code.
    pub widens_sixteen_halves: bool,
    /// `madm`, `math.invm` and `math.rsqtm` give IEEE division and square root (IGC, `hasMadm`).
    pub has_ieee_macros: bool,
    /// cr0 can keep single-precision denormals, which are otherwise flushed.
    pub has_float_denormals: bool,
    /// `math.rsqt` and `math.exp` err by about 2 ULP at most, not the Ivy Bridge manual's 3: Intel's
    /// conformant driver makes `rsqrt` and `exp` of them with no correction.
    pub has_precise_math: bool,
    /// An immediate may have 64 bits (`brw_eu_emit.c`).
    pub has_wide_immediates: bool,
    /// `dim` loads a double's immediate (`brw_eu.c`).
    pub has_dim: bool,
    /// `lrp` exists (IGC, `hasLRP`).
    pub has_lrp: bool,
    /// `ror` and `rol` exist (`brw_eu.c`).
    pub has_rotate: bool,
    /// `math.pow` and `math.fdiv` exist (IGC, `hasFdivPow`).
    pub has_pow: bool,
    /// `dp4a` exists (`brw_eu.c`).
    pub has_dp4a: bool,
    /// An EU has one ALU of eight lanes beside its math unit, not two of four (IGC,
    /// `hasSingleALUPipe`).
    pub has_one_pipe: bool,
    /// The word by which `mul` multiplies a dword may have a modifier (Wa_1604601757 in
    /// `brw_eu_validate.c`).
    pub modifies_word_factors: bool,
    /// On logic instructions, negation is bitwise and `abs` undefined (`brw_eu_validate.c`).
    pub logic_negation_inverts: bool,
    /// Three-source instructions may be SIMD16 (`supports_simd16_3src` in `intel_device_info.c`).
    pub has_simd16_three_source: bool,
    /// A SIMD16 instruction may name the float accumulator, which some steppings of Gen7 forbid
    /// (Ivy Bridge manual, volume 4 part 3, section 3.3.3.5).
    pub has_simd16_accumulator: bool,
    /// `mul` may read floats from the accumulator (Ivy Bridge manual, volume 4 part 3, section
    /// 6.43; `brw_eu_validate.c`).
    pub multiplies_accumulator: bool,
    /// A source of `mad` may be one half for all lanes. IGC emits that from Gen9 on.
    pub broadcasts_halves: bool,
    /// While denormals are kept, a minimum or maximum with a signalling NaN is NaN (IGC,
    /// `WAFMinFMax`).
    pub extremes_pass_signalling_nans: bool,
    /// `bfi1` and `bfi2` may be SIMD16 (`brw_fs.cpp`).
    pub has_simd16_bit_insert: bool,
    /// No two-register destination directly follows `pow` or `fdiv` (IGC, `hasFdivPowWA`).
    pub needs_gap_after_pow: bool,
    /// `cmp` to null carries Switch (WaCMPInstNullDstForcesThreadSwitch, `brw_eu_emit.c`).
    pub needs_switch_on_null_compare: bool,
    /// A SIMD16 `cmp` releases its flag early. So one to a register is split, and one of dwords or
    /// floats to null has the type `:d` (WaCMPInstFlagDepClearedEarly, `brw_fs_generator.cpp`).
    pub needs_split_compare: bool,
}

/// Operands. The rules are those of `brw_eu_validate.c` unless they say otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Regions {
    /// Align16 exists, and three-source instructions use it: no immediates, and destinations
    /// aligned to 16 bytes. Otherwise they use Align1.
    pub has_align16: bool,
    /// src1 and src2 may be bytes (IGC, `noSrc1Byte`).
    pub has_byte_src1: bool,
    /// A destination splits evenly over two registers. With a two-register source, a one-register
    /// destination fills one half of it, or both equally.
    pub needs_even_split: bool,
    /// A two-register destination needs two-register sources, except scalars and a packed word
    /// src0 that widens to dwords, in rows of eight (Ivy Bridge manual, volume 4 part 3, 3.3.9).
    pub needs_spanning_sources: bool,
    /// The second register of an instruction takes its mask eight channels on (doubles: four),
    /// whatever the types (`brw_fs.cpp`).
    pub has_fixed_mask_advance: bool,
    /// Regions and execution sizes of doubles count 32-bit halves, masked ones run four lanes at
    /// most, and conversion from float skips odd source channels (`brw_fs_generator.cpp`).
    pub counts_double_halves: bool,
    /// 64-bit operations and dword multiplies need equal strides, in whole qwords, and equal
    /// offsets, scalars excepted; and no indirection, accumulator or dependency hints.
    pub needs_aligned_qwords: bool,
    /// Inactive lanes of an indirect operand need valid addresses (IGC, `needResetA0forVxHA0`).
    pub needs_valid_inactive_addresses: bool,
    /// A two-register instruction runs as two halves, so the first can overwrite a source of the
    /// second (`brw_fs_reg_allocate.cpp`; IGC, `avoidDstSrcOverlap`).
    pub runs_halves_in_turn: bool,
    /// The words of a0, and so the lanes that can each have an address (`brw_fs.cpp`).
    pub address_subregisters: u32,
}

/// Branches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    /// `goto` and `join` exist (`brw_eu.c`).
    pub has_goto: bool,
    /// A call may have any execution size. Otherwise it has two lanes (Ivy Bridge manual).
    pub has_wide_call: bool,
    /// How far a branch other than `jmpi` leads, in either direction (`brw_jump_scale` in
    /// `brw_eu.h`, and the fields of `brw_inst.h`).
    pub branch_reach_bytes: u32,
    /// `jmpi` leads no further than the others, so a longer jump is an addition to `ip`
    /// (`GenEncoder::patchJMPI` in Beignet).
    pub has_short_jmpi: bool,
    /// An instruction with Switch, neither branch nor send, follows each `call`
    /// (WaThreadSwitchAfterCall).
    pub needs_switch_after_call: bool,
    /// Two threads step through the code together. `jmpi` would take both along, and after nested
    /// branches a thread may run the NoMask instructions of blocks that its lanes have passed by
    /// (Wa_1407528679; IGC, `SWWA.cpp`).
    pub has_fused_eus: bool,
    /// A `csel` comes before each branch and each load that has a predicate (Wa_16012061344 in IGC).
    pub needs_idle_csel: bool,
    /// The code does not end in the message that ends the thread (Wa_16013338947 in IGC).
    pub needs_nop_after_eot: bool,
}

/// Sends, and the data port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Messages {
    /// Messages may carry 64-bit addresses.
    pub has_a64: bool,
    /// They may have 16 lanes (`get_lowered_simd_width` in `brw_fs.cpp`).
    pub has_simd16_a64: bool,
    /// Atomics on 64-bit integers work (NEO, `ftrSupportsInteger64BitAtomics`).
    pub has_int64_atomics: bool,
    /// Atomic minimum, maximum and exchange on floats exist (IGC, `hasFloatAtomics`).
    pub has_float_atomics: bool,
    /// A stateless message with 32-bit addresses has a header (IGC, `needsA32MsgHeader`).
    pub needs_stateless_header: bool,
    /// A typed message has a header, with the lanes' mask (`brw_lower_logical_sends.cpp`).
    pub needs_typed_header: bool,
    /// A send whose source and destination overlap does not return into r127
    /// (`brw_eu_validate.c`).
    pub forbids_overlap_in_r127: bool,
    /// A send's source and destination never overlap (IGC, `WaDisableSendSrcDstOverlap`).
    pub forbids_overlap: bool,
    /// A send with no enabled lane never leaves the EU (IGC, `hasSendShootdown`).
    pub drops_empty_sends: bool,
    /// Local memory has a fence of its own (IGC, `hasSLMFence`).
    pub has_local_fence: bool,
    /// Typed writes are ordered by a fence to the render cache (`brw_fs_nir.cpp`).
    pub needs_render_cache_fence: bool,
    /// A thread copies its group's local-memory offset from r0.0\[27:24\] to sr0.1\[11:8\], or
    /// else all groups share one (`db86e874`, `effba636`).
    pub needs_local_offset_copy: bool,
    /// Dword gathers from the constant cache hang (`f766b48b`).
    pub constant_gather_hangs: bool,
    /// Scattered reads of qwords with 64-bit addresses hang (measured by the gen9-gpu-blas
    /// project).
    pub a64_qword_gather_hangs: bool,
    /// Untyped messages and atomics may be stateless (Sandy Bridge manual, volume 4 part 1, section
    /// 3.9.2, which describes Gen7's; Beignet sends them from Broadwell on).
    pub has_stateless_untyped: bool,
    /// So may byte scatters with 32-bit addresses (the same table, and the errata of Broadwell and
    /// Cherry Trail).
    pub has_stateless_byte_scatter: bool,
    /// A thread fences its writes before it ends (Wa_1807084924 in IGC 1.0.17537).
    pub needs_fence_before_eot: bool,
    /// A byte scatter or gather with 64-bit addresses may move eight bytes (IGC,
    /// `has8ByteA64Gather`).
    pub scatters_eight_bytes: bool,
    /// The data port has a cache before L3, which a fence for global memory flushes, as IGC's do.
    pub has_data_l1: bool,
}
