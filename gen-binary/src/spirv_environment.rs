//! What a SPIR-V module may declare: the one table behind both the device's queries and the
//! reader's checks.

use crate::features::Feature;
use spirv::Capability::{self, *};
use std::ffi::CStr;

pub const OPENCL_INSTRUCTION_SET: &CStr = c"OpenCL.std";

/// Capabilities, and the extensions that bring them, which a GPU has if it has the features.
pub struct Support {
    pub needs: &'static [Feature],
    pub extensions: &'static [&'static CStr],
    pub capabilities: &'static [Capability],
}

const fn core(needs: &'static [Feature], capabilities: &'static [Capability]) -> Support {
    Support { needs, extensions: &[], capabilities }
}

const fn extension(
    extensions: &'static [&'static CStr],
    needs: &'static [Feature],
    capabilities: &'static [Capability],
) -> Support {
    Support { needs, extensions, capabilities }
}

/// What the device reports.
pub const OFFERED: &[Support] = &[
    core(&[], &[Addresses, Linkage, Kernel, Vector16, Float16Buffer, Int8, Int16, Int64]),
    core(&[], &[UniformDecoration]),
    core(&[Feature::KhrFp16], &[Float16]),
    core(&[Feature::KhrFp64], &[Float64]),
    core(&[Feature::KhrInt64BaseAtomics], &[Int64Atomics]),
    core(&[Feature::GenericAddressSpace], &[GenericPointer]),
    core(
        &[Feature::Images],
        &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer],
    ),
    core(&[Feature::ReadWriteImages], &[ImageReadWrite]),
    core(&[Feature::KhrMipmapImage], &[ImageMipmap]),
    core(&[Feature::Pipes], &[Pipes]),
    core(&[Feature::DeviceEnqueue], &[DeviceEnqueue]),
    core(&[Feature::KhrSubgroups], &[Groups, SubgroupDispatch]),
    core(&[Feature::KhrSubgroupNonUniformVote], &[GroupNonUniform, GroupNonUniformVote]),
    core(&[Feature::KhrSubgroupBallot], &[GroupNonUniformBallot]),
    core(&[Feature::KhrSubgroupNonUniformArithmetic], &[GroupNonUniformArithmetic]),
    core(&[Feature::KhrSubgroupShuffle], &[GroupNonUniformShuffle]),
    core(&[Feature::KhrSubgroupShuffleRelative], &[GroupNonUniformShuffleRelative]),
    core(&[Feature::KhrSubgroupClusteredReduce], &[GroupNonUniformClustered]),
    extension(
        &[c"SPV_KHR_subgroup_rotate"],
        &[Feature::KhrSubgroupRotate],
        &[GroupNonUniformRotateKHR],
    ),
    extension(
        &[c"SPV_INTEL_subgroups"],
        &[Feature::IntelSubgroups],
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL],
    ),
    extension(
        &[c"SPV_INTEL_media_block_io"],
        &[Feature::IntelMediaBlockIo],
        &[SubgroupImageMediaBlockIOINTEL],
    ),
    extension(&[c"SPV_KHR_expect_assume"], &[], &[ExpectAssumeKHR]),
    extension(&[c"SPV_KHR_linkonce_odr"], &[], &[]),
    extension(&[c"SPV_KHR_no_integer_wrap_decoration"], &[], &[]),
    extension(&[c"SPV_KHR_non_semantic_info"], &[], &[]),
    extension(&[c"SPV_KHR_bit_instructions"], &[Feature::KhrExtendedBitOps], &[BitInstructions]),
    extension(
        &[c"SPV_KHR_integer_dot_product"],
        &[Feature::KhrIntegerDotProduct],
        &[DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    extension(
        &[c"SPV_EXT_shader_atomic_float16_add"],
        &[Feature::Fp16GlobalAtomicAdd, Feature::Fp16LocalAtomicAdd],
        &[AtomicFloat16AddEXT],
    ),
    extension(
        &[c"SPV_EXT_shader_atomic_float_min_max"],
        &[Feature::Fp16GlobalAtomicMinMax, Feature::Fp16LocalAtomicMinMax],
        &[AtomicFloat16MinMaxEXT],
    ),
    extension(
        &[c"SPV_EXT_shader_atomic_float_add"],
        &[Feature::Fp32GlobalAtomicAdd, Feature::Fp32LocalAtomicAdd],
        &[AtomicFloat32AddEXT],
    ),
    extension(
        &[c"SPV_EXT_shader_atomic_float_min_max"],
        &[Feature::Fp32GlobalAtomicMinMax, Feature::Fp32LocalAtomicMinMax],
        &[AtomicFloat32MinMaxEXT],
    ),
    extension(
        &[c"SPV_EXT_shader_atomic_float_add"],
        &[Feature::Fp64GlobalAtomicAdd, Feature::Fp64LocalAtomicAdd],
        &[AtomicFloat64AddEXT],
    ),
    extension(
        &[c"SPV_EXT_shader_atomic_float_min_max"],
        &[Feature::Fp64GlobalAtomicMinMax, Feature::Fp64LocalAtomicMinMax],
        &[AtomicFloat64MinMaxEXT],
    ),
    extension(&[c"SPV_INTEL_fp_fast_math_mode"], &[], &[FPFastMathModeINTEL]),
    extension(
        &[c"SPV_INTEL_long_composites", c"SPV_INTEL_long_constant_composite"],
        &[],
        &[LongCompositesINTEL],
    ),
    extension(&[c"SPV_INTEL_unstructured_loop_controls"], &[], &[UnstructuredLoopControlsINTEL]),
];

/// What producers use unasked. The reader takes it only in part, or ignores it, so the device does
/// not report it.
const TOLERATED: &[Support] = &[
    // Khronos's translator declares these for `OpBitReverse`.
    core(&[], &[Matrix, Shader]),
    extension(&[c"SPV_EXT_optnone", c"SPV_INTEL_optnone"], &[], &[OptNoneEXT]),
    extension(
        &[c"SPV_INTEL_arbitrary_precision_integers"],
        &[],
        &[ArbitraryPrecisionIntegersALTERA],
    ),
    extension(&[c"SPV_INTEL_inline_assembly"], &[], &[AsmINTEL]),
    extension(&[c"SPV_INTEL_memory_access_aliasing"], &[], &[MemoryAccessAliasingINTEL]),
    extension(&[c"SPV_INTEL_vector_compute"], &[], &[VectorAnyINTEL]),
];

fn accepted() -> impl Iterator<Item = &'static Support> {
    OFFERED.iter().chain(TOLERATED)
}

/// The features that a capability needs, or nothing if no GPU has it.
pub fn needs(capability: Capability) -> Option<&'static [Feature]> {
    let support = accepted().find(|support| support.capabilities.contains(&capability))?;
    Some(support.needs)
}

/// Whether some GPU has the extension. It is its capabilities that one may lack.
pub fn is_known_extension(name: &str) -> bool {
    accepted().flat_map(|support| support.extensions).any(|it| it.to_bytes() == name.as_bytes())
}
