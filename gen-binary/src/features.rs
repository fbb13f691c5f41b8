//! The extensions that kernels see, and the features of OpenCL C: the one list behind both the
//! device's queries and the compiler's macros.

use gen_device::Family;
use std::fmt;

/// The major and minor version of the API. Every GPU has all that it requires.
pub const OPENCL_VERSION: (u32, u32) = (3, 1);

/// The major and minor versions of OpenCL C. 2.0 is whole only with [`Feature::DeviceEnqueue`].
pub const LANGUAGE_VERSIONS: [(u32, u32); 6] = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Extension,
    /// An optional feature of OpenCL C 3.0.
    LanguageFeature,
}

macro_rules! features {
    ($($kind:ident { $($feature:ident = $name:literal,)* })*) => {
        /// An extension or an optional OpenCL C feature that some GPU offers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature {
            $($(#[doc = concat!("`", $name, "`")] $feature,)*)*
        }

        impl Feature {
            /// In the order in which queries list them.
            pub const ALL: &[Feature] = &[$($(Feature::$feature,)*)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $($(Feature::$feature => $name,)*)*
                }
            }

            fn kind(self) -> Kind {
                match self {
                    $($(Feature::$feature)|* => Kind::$kind,)*
                }
            }
        }
    };
}

features! {
    Extension {
        IntelPlanarYuv = "cl_intel_planar_yuv",
        IntelPackedYuv = "cl_intel_packed_yuv",
        KhrImage2dFromBuffer = "cl_khr_image2d_from_buffer",
        KhrByteAddressableStore = "cl_khr_byte_addressable_store",
        KhrGlobalInt32BaseAtomics = "cl_khr_global_int32_base_atomics",
        KhrGlobalInt32ExtendedAtomics = "cl_khr_global_int32_extended_atomics",
        KhrLocalInt32BaseAtomics = "cl_khr_local_int32_base_atomics",
        KhrLocalInt32ExtendedAtomics = "cl_khr_local_int32_extended_atomics",
        KhrInt64BaseAtomics = "cl_khr_int64_base_atomics",
        KhrInt64ExtendedAtomics = "cl_khr_int64_extended_atomics",
        ExtFloatAtomics = "cl_ext_float_atomics",
        KhrExtendedBitOps = "cl_khr_extended_bit_ops",
        KhrIntegerDotProduct = "cl_khr_integer_dot_product",
        KhrFp16 = "cl_khr_fp16",
        Khr3dImageWrites = "cl_khr_3d_image_writes",
        KhrDepthImages = "cl_khr_depth_images",
        KhrMipmapImage = "cl_khr_mipmap_image",
        KhrMipmapImageWrites = "cl_khr_mipmap_image_writes",
        KhrSubgroups = "cl_khr_subgroups",
        KhrSubgroupExtendedTypes = "cl_khr_subgroup_extended_types",
        KhrSubgroupNonUniformVote = "cl_khr_subgroup_non_uniform_vote",
        KhrSubgroupBallot = "cl_khr_subgroup_ballot",
        KhrSubgroupNonUniformArithmetic = "cl_khr_subgroup_non_uniform_arithmetic",
        KhrSubgroupShuffle = "cl_khr_subgroup_shuffle",
        KhrSubgroupShuffleRelative = "cl_khr_subgroup_shuffle_relative",
        KhrSubgroupClusteredReduce = "cl_khr_subgroup_clustered_reduce",
        KhrSubgroupRotate = "cl_khr_subgroup_rotate",
        IntelSubgroups = "cl_intel_subgroups",
        IntelSubgroupsShort = "cl_intel_subgroups_short",
        IntelSubgroupsChar = "cl_intel_subgroups_char",
        IntelSubgroupsLong = "cl_intel_subgroups_long",
        IntelSubgroupLocalBlockIo = "cl_intel_subgroup_local_block_io",
        IntelRequiredSubgroupSize = "cl_intel_required_subgroup_size",
        IntelMediaBlockIo = "cl_intel_media_block_io",
        KhrFp64 = "cl_khr_fp64",
    }
    LanguageFeature {
        Int64 = "__opencl_c_int64",
        Images = "__opencl_c_images",
        ReadWriteImages = "__opencl_c_read_write_images",
        Image3dWrites = "__opencl_c_3d_image_writes",
        Subgroups = "__opencl_c_subgroups",
        Fp64 = "__opencl_c_fp64",
        GenericAddressSpace = "__opencl_c_generic_address_space",
        ProgramScopeGlobalVariables = "__opencl_c_program_scope_global_variables",
        AtomicOrderAcqRel = "__opencl_c_atomic_order_acq_rel",
        AtomicOrderSeqCst = "__opencl_c_atomic_order_seq_cst",
        AtomicScopeDevice = "__opencl_c_atomic_scope_device",
        WorkGroupCollectiveFunctions = "__opencl_c_work_group_collective_functions",
        AtomicScopeAllDevices = "__opencl_c_atomic_scope_all_devices",
        Pipes = "__opencl_c_pipes",
        DeviceEnqueue = "__opencl_c_device_enqueue",
        DotProductOfVectors = "__opencl_c_integer_dot_product_input_4x8bit",
        DotProductOfPackedWords = "__opencl_c_integer_dot_product_input_4x8bit_packed",
        Fp16GlobalAtomicLoadStore = "__opencl_c_ext_fp16_global_atomic_load_store",
        Fp16LocalAtomicLoadStore = "__opencl_c_ext_fp16_local_atomic_load_store",
        Fp16GlobalAtomicAdd = "__opencl_c_ext_fp16_global_atomic_add",
        Fp16LocalAtomicAdd = "__opencl_c_ext_fp16_local_atomic_add",
        Fp16GlobalAtomicMinMax = "__opencl_c_ext_fp16_global_atomic_min_max",
        Fp16LocalAtomicMinMax = "__opencl_c_ext_fp16_local_atomic_min_max",
        Fp32GlobalAtomicAdd = "__opencl_c_ext_fp32_global_atomic_add",
        Fp32LocalAtomicAdd = "__opencl_c_ext_fp32_local_atomic_add",
        Fp32GlobalAtomicMinMax = "__opencl_c_ext_fp32_global_atomic_min_max",
        Fp32LocalAtomicMinMax = "__opencl_c_ext_fp32_local_atomic_min_max",
        Fp64GlobalAtomicAdd = "__opencl_c_ext_fp64_global_atomic_add",
        Fp64LocalAtomicAdd = "__opencl_c_ext_fp64_local_atomic_add",
        Fp64GlobalAtomicMinMax = "__opencl_c_ext_fp64_global_atomic_min_max",
        Fp64LocalAtomicMinMax = "__opencl_c_ext_fp64_local_atomic_min_max",
    }
}

impl Feature {
    /// For names that come from outside, such as those in clang's headers.
    pub fn named(name: &str) -> Option<Feature> {
        Feature::ALL.iter().copied().find(|feature| feature.name() == name)
    }

    /// Major, minor and patch.
    pub fn version(self) -> (u32, u32, u32) {
        match self {
            Feature::KhrIntegerDotProduct => (2, 0, 0),
            _ if self.is_extension() => (1, 0, 0),
            _ => (3, 0, 0),
        }
    }

    pub fn is_extension(self) -> bool {
        self.kind() == Kind::Extension
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// Offers doubles on the GPUs that lack them, when it is `emulate`.
pub const FP64_VARIABLE: &str = "CRULLER_FP64";
pub const FP64_VALUES: &str = "emulate or native";

/// The family as [`FP64_VARIABLE`] asks for it, or else the value that is not understood.
pub fn with_requested_fp64(family: &'static Family) -> Result<&'static Family, String> {
    match &*std::env::var_os(FP64_VARIABLE).unwrap_or_default().to_string_lossy() {
        "" | "native" => Ok(family),
        "emulate" => Ok(family.with_emulated_fp64()),
        other => Err(other.into()),
    }
}

/// Whether the family has the extension or feature.
pub fn offers(family: &Family, feature: Feature) -> bool {
    use Feature::*;
    let has_doubles = family.has_conformant_fp64 || family.emulates_fp64;
    match feature {
        KhrInt64BaseAtomics | KhrInt64ExtendedAtomics => family.messages.has_int64_atomics,
        KhrFp16 => family.has_fp16,
        KhrFp64 | Fp64 => has_doubles,
        Fp16GlobalAtomicLoadStore
        | Fp16LocalAtomicLoadStore
        | Fp16GlobalAtomicAdd
        | Fp16LocalAtomicAdd
        | Fp16GlobalAtomicMinMax
        | Fp16LocalAtomicMinMax => family.has_fp16,
        Fp64GlobalAtomicAdd
        | Fp64LocalAtomicAdd
        | Fp64GlobalAtomicMinMax
        | Fp64LocalAtomicMinMax => has_doubles && family.messages.has_int64_atomics,
        ReadWriteImages => family.sampling.has_flush_message,
        KhrMipmapImage | KhrMipmapImageWrites => family.sampling.has_slice_pitch,
        // A pointer kept in a variable or a block would go stale when the kernel moved its target.
        ProgramScopeGlobalVariables | DeviceEnqueue => family.has_private_address_space,
        _ => true,
    }
}

/// All that the family has, extensions first.
pub fn offered(family: &Family) -> impl Iterator<Item = Feature> {
    Feature::ALL.iter().copied().filter(move |&feature| offers(family, feature))
}

/// The compiler's part of `CL_DEVICE_EXTENSIONS`.
pub fn extensions(family: &Family) -> impl Iterator<Item = Feature> {
    offered(family).filter(|feature| feature.is_extension())
}

/// The answer to `CL_DEVICE_OPENCL_C_FEATURES`.
pub fn language_features(family: &Family) -> impl Iterator<Item = Feature> {
    offered(family).filter(|feature| !feature.is_extension())
}

/// The sizes of sub-group that a kernel may require, smallest first. Gen7's branches have at most
/// 16 lanes.
pub fn sub_group_sizes(family: &Family) -> &'static [u32] {
    if family.flow.has_goto { &[8, 16, 32] } else { &[8, 16] }
}

/// `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE`, which is both a query and a macro.
pub fn max_global_variable_bytes(family: &Family) -> usize {
    if offers(family, Feature::ProgramScopeGlobalVariables) { 64 << 10 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_finds_its_feature_and_suits_its_kind() {
        for &feature in Feature::ALL {
            assert_eq!(Feature::named(feature.name()), Some(feature));
            let prefix = if feature.is_extension() { "cl_" } else { "__opencl_c_" };
            assert!(feature.name().starts_with(prefix), "{feature}");
        }
        assert_eq!(Feature::named("cl_khr_fp65"), None);
    }
}
