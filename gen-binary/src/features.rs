//! The extensions and OpenCL C features on offer: the one list behind both the device's queries
//! and the compiler's macros.

use gen_device::Family;

/// An extension or an optional OpenCL C feature.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    pub name: &'static str,
    /// Major, minor and patch.
    pub version: (u32, u32, u32),
    /// Kernels see it as a macro; other extensions concern only the API.
    pub in_language: bool,
    offered: fn(&Family) -> bool,
}

const fn api(name: &'static str) -> Feature {
    Feature { name, version: (1, 0, 0), in_language: false, offered: |_| true }
}

const fn language(name: &'static str) -> Feature {
    Feature { in_language: true, ..api(name) }
}

const fn optional(name: &'static str) -> Feature {
    Feature { version: (3, 0, 0), ..language(name) }
}

impl Feature {
    const fn when(self, offered: fn(&Family) -> bool) -> Feature {
        Feature { offered, ..self }
    }
}

const EXTENSIONS: &[Feature] = &[
    api("cl_khr_icd"),
    api("cl_khr_il_program"),
    api("cl_khr_spir"),
    api("cl_khr_spirv_linkonce_odr"),
    api("cl_khr_spirv_no_integer_wrap_decoration"),
    api("cl_khr_expect_assume"),
    api("cl_intel_spirv_subgroups"),
    api("cl_intel_spirv_media_block_io"),
    Feature { version: (1, 0, 1), ..api("cl_khr_external_memory") },
    api("cl_khr_external_memory_dma_buf"),
    api("cl_intel_va_api_media_sharing"),
    language("cl_intel_planar_yuv"),
    language("cl_khr_image2d_from_buffer"),
    language("cl_khr_byte_addressable_store"),
    language("cl_khr_global_int32_base_atomics"),
    language("cl_khr_global_int32_extended_atomics"),
    language("cl_khr_local_int32_base_atomics"),
    language("cl_khr_local_int32_extended_atomics"),
    language("cl_khr_int64_base_atomics").when(|family| family.messages.has_int64_atomics),
    language("cl_khr_int64_extended_atomics").when(|family| family.messages.has_int64_atomics),
    language("cl_khr_fp16").when(|family| family.has_fp16),
    language("cl_khr_3d_image_writes"),
    language("cl_khr_depth_images"),
    language("cl_khr_subgroups"),
    language("cl_intel_subgroups"),
    language("cl_intel_subgroups_short"),
    language("cl_intel_subgroups_char"),
    language("cl_intel_required_subgroup_size"),
    language("cl_intel_media_block_io"),
    language("cl_khr_fp64").when(|family| family.has_conformant_fp64),
];

const LANGUAGE_FEATURES: &[Feature] = &[
    optional("__opencl_c_int64"),
    optional("__opencl_c_images"),
    optional("__opencl_c_read_write_images").when(|family| family.sampling.has_flush_message),
    optional("__opencl_c_3d_image_writes"),
    optional("__opencl_c_subgroups"),
    optional("__opencl_c_fp64").when(|family| family.has_conformant_fp64),
    optional("__opencl_c_generic_address_space"),
    // A pointer kept in a variable would go stale when the kernel moved its target.
    optional("__opencl_c_program_scope_global_variables")
        .when(|family| family.has_private_address_space),
    optional("__opencl_c_atomic_order_acq_rel"),
    optional("__opencl_c_atomic_order_seq_cst"),
    optional("__opencl_c_atomic_scope_device"),
    optional("__opencl_c_work_group_collective_functions"),
];

/// The major and minor OpenCL C versions of `CL_DEVICE_OPENCL_C_ALL_VERSIONS`.
pub const LANGUAGE_VERSIONS: [(u32, u32); 4] = [(1, 0), (1, 1), (1, 2), (3, 0)];

/// The answer to `CL_DEVICE_EXTENSIONS`.
pub fn extensions(family: &Family) -> impl Iterator<Item = &'static Feature> {
    EXTENSIONS.iter().filter(move |feature| (feature.offered)(family))
}

/// The answer to `CL_DEVICE_OPENCL_C_FEATURES`.
pub fn language_features(family: &Family) -> impl Iterator<Item = &'static Feature> {
    LANGUAGE_FEATURES.iter().filter(move |feature| (feature.offered)(family))
}

/// Whether the family has the extension or feature of this name.
pub fn offers(family: &Family, name: &str) -> bool {
    extensions(family).chain(language_features(family)).any(|feature| feature.name == name)
}

/// `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE`, which is both a query and a macro.
pub fn max_global_variable_bytes(family: &Family) -> usize {
    if offers(family, "__opencl_c_program_scope_global_variables") { 64 << 10 } else { 0 }
}
