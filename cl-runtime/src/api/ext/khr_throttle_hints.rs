//! `cl_khr_throttle_hints`: a wish for speed or for low power.
//!
//! It has no effect. On these GPUs i915 has no clock speed for a context, and a waiting thread
//! sleeps at every level, as Intel's driver has it do at the lowest.

use super::extension::Extension;
use crate::core::error::{Result, ensure};
use opencl_sys::*;

pub const EXTENSION: Extension = Extension::of_api("cl_khr_throttle_hints", (1, 0, 0));

/// Checks the value of `CL_QUEUE_THROTTLE_KHR`.
pub fn check(value: cl_queue_properties) -> Result {
    let levels = [CL_QUEUE_THROTTLE_HIGH_KHR, CL_QUEUE_THROTTLE_MED_KHR, CL_QUEUE_THROTTLE_LOW_KHR];
    ensure!(
        levels.map(cl_queue_properties::from).contains(&value),
        CL_INVALID_VALUE,
        "properties has the unknown CL_QUEUE_THROTTLE_KHR {value:#x}"
    );
    Ok(())
}
