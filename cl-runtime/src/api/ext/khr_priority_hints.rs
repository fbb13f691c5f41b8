//! `cl_khr_priority_hints`: a queue's launches may yield to other work, or go before it.

use super::extension::Extension;
use crate::core::error::{Result, bail};
use drm_intel::Priority;
use opencl_sys::*;

pub const EXTENSION: Extension = Extension::of_api("cl_khr_priority_hints", (1, 0, 0));

/// Reads the value of `CL_QUEUE_PRIORITY_KHR`.
pub fn priority(value: cl_queue_properties) -> Result<Priority> {
    match value.try_into() {
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Ok(Priority::High),
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Ok(Priority::Medium),
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Ok(Priority::Low),
        _ => bail!(CL_INVALID_VALUE, "properties has the unknown CL_QUEUE_PRIORITY_KHR {value:#x}"),
    }
}
