//! The extensions. Each that has functions or answers to queries has a file, and [`EXTENSIONS`]
//! lists them. The extension strings, the addresses of functions and the answers all come from it.

// Layer: what an extension declares
mod extension;

// Layer: the extensions
mod beignet;
pub mod ext_buffer_device_address;
mod ext_float_atomics;
mod intel_command_queue_families;
mod intel_device_attribute_query;
mod intel_planar_yuv;
mod intel_required_subgroup_size;
pub mod intel_unified_shared_memory;
pub mod intel_va_api_media_sharing;
mod khr_command_buffer;
pub mod khr_create_command_queue;
mod khr_device_uuid;
pub mod khr_external_memory;
pub mod khr_gl_event;
pub mod khr_gl_handover;
pub mod khr_gl_sharing;
mod khr_icd;
pub mod khr_il_program;
mod khr_integer_dot_product;
mod khr_pci_bus_info;
mod khr_priority_hints;
mod khr_semaphore;
mod khr_spir;
mod khr_spirv_queries;
pub mod khr_subgroups;
pub mod khr_suggested_local_work_size;
mod khr_throttle_hints;

pub use extension::Subject;

use super::support::info::{Info, Version};
use crate::core::device::Device;
use crate::core::error::{Result, bail};
use extension::Extension;
use gen_binary::features;
use libc::c_void;
use opencl_sys::{CL_INVALID_VALUE, cl_uint};

/// Applications see those that concern only the API in this order. Those that kernels see follow,
/// in the order of `gen_binary::features`, and need a line here only if they have a file.
const EXTENSIONS: &[Extension] = &[
    khr_icd::EXTENSION,
    khr_device_uuid::EXTENSION,
    khr_pci_bus_info::EXTENSION,
    intel_device_attribute_query::EXTENSION,
    khr_create_command_queue::EXTENSION,
    khr_priority_hints::EXTENSION,
    khr_throttle_hints::EXTENSION,
    intel_command_queue_families::EXTENSION,
    khr_command_buffer::EXTENSION,
    khr_il_program::EXTENSION,
    khr_spir::EXTENSION,
    khr_spirv_queries::EXTENSION,
    Extension::of_api("cl_khr_spirv_linkonce_odr", (1, 0, 0)),
    Extension::of_api("cl_khr_spirv_no_integer_wrap_decoration", (1, 0, 0)),
    Extension::of_api("cl_khr_expect_assume", (1, 0, 0)),
    Extension::of_api("cl_intel_spirv_subgroups", (1, 0, 0)),
    Extension::of_api("cl_intel_spirv_media_block_io", (1, 0, 0)),
    khr_suggested_local_work_size::EXTENSION,
    khr_integer_dot_product::EXTENSION,
    ext_float_atomics::EXTENSION,
    khr_external_memory::EXTENSION,
    Extension::of_api("cl_khr_external_memory_dma_buf", (1, 0, 0)),
    khr_gl_sharing::EXTENSION,
    Extension::of_api("cl_khr_gl_event", (1, 0, 0)),
    khr_semaphore::EXTENSION,
    Extension::of_api("cl_khr_external_semaphore", (1, 0, 1)),
    Extension::of_api("cl_khr_external_semaphore_sync_fd", (1, 0, 0)),
    ext_buffer_device_address::EXTENSION,
    intel_unified_shared_memory::EXTENSION,
    intel_va_api_media_sharing::EXTENSION,
    intel_planar_yuv::EXTENSION,
    khr_subgroups::EXTENSION,
    intel_required_subgroup_size::EXTENSION,
];

fn offered_by(device: &Device) -> impl Iterator<Item = &'static Extension> {
    EXTENSIONS.iter().filter(|extension| extension.is_offered(device))
}

/// The names and versions of the device's extensions.
pub fn names(device: &Device) -> impl Iterator<Item = (&'static str, Version)> {
    let of_api = offered_by(device).filter_map(Extension::api_name);
    let of_language =
        features::extensions(device.family()).map(|feature| (feature.name(), feature.version()));
    of_api.chain(of_language)
}

/// The address of an extension's function. A loader may ask before there is a device.
pub fn function(name: &str) -> Option<*mut c_void> {
    let of_extensions = EXTENSIONS.iter().flat_map(|extension| extension.functions);
    let mut functions = of_extensions.chain(beignet::FUNCTIONS);
    functions.find(|function| function.name == name).map(|function| function.address)
}

/// Answers a query that the core API does not define.
pub fn answer(subject: Subject, name: cl_uint) -> Result<Info> {
    for extension in offered_by(subject.device()) {
        if let Some(info) = (extension.answer)(subject, name)? {
            return Ok(info);
        }
    }
    bail!(CL_INVALID_VALUE, "param_name {name:#x} is not a query that this device answers")
}
