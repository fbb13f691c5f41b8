//! `cl_khr_integer_dot_product`, which OpenCL 3.1 took into its core.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use gen_binary::features::Feature;
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_language(Feature::KhrIntegerDotProduct) };

#[allow(non_upper_case_globals, reason = "Khronos's names")]
fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(device) = subject else { return Ok(None) };
    Ok(Some(match name {
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => Info::ulong(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
        ),
        // Each of the six forms is a `dp4a`, with a saturating addition in three.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            Info::array(&[cl_bool::from(device.adapter.gpu.family.alu.has_dp4a); 6])
        }
        _ => return Ok(None),
    }))
}
