//! `cl_intel_required_subgroup_size`: a kernel may name its SIMD width.

use super::extension::{Extension, Subject};
use super::khr_subgroups::SIZES;
use crate::api::support::info::Info;
use crate::core::error::Result;
use gen_binary::features::Feature;
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_language(Feature::IntelRequiredSubgroupSize) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Device(_), CL_DEVICE_SUB_GROUP_SIZES_INTEL) => Info::array(&SIZES),
        (Subject::WorkGroup(kernel), CL_KERNEL_SPILL_MEM_SIZE_INTEL) => {
            Info::ulong(kernel.signature().code.scratch_bytes_per_thread.into())
        }
        (Subject::SubGroup(kernel), CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL) => {
            Info::size(kernel.signature().required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => return Ok(None),
    }))
}
