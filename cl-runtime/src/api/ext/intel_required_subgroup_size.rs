//! `cl_intel_required_subgroup_size`: a kernel may name its SIMD width.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use gen_binary::features::{self, Feature};
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_language(Feature::IntelRequiredSubgroupSize) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Device(device), CL_DEVICE_SUB_GROUP_SIZES_INTEL) => {
            let sizes = features::sub_group_sizes(device.family());
            Info::array(&Vec::from_iter(sizes.iter().map(|&size| size as usize)))
        }
        (Subject::WorkGroup(kernel), CL_KERNEL_SPILL_MEM_SIZE_INTEL) => {
            Info::ulong(kernel.signature().code.scratch_bytes_per_thread.into())
        }
        (Subject::SubGroup(kernel), CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL) => {
            Info::size(kernel.signature().required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => return Ok(None),
    }))
}
