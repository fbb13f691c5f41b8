//! `cl_intel_command_queue_families`: one family of one queue, which is the render engine.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::{Result, bail};
use crate::core::objects::Queue;
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_api("cl_intel_command_queue_families", (1, 0, 0)) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, cl_queue_properties::from(name)) {
        (Subject::Device(_), _) if name == CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL => family(),
        (Subject::Queue(_), CL_QUEUE_FAMILY_INTEL | CL_QUEUE_INDEX_INTEL) => Info::uint(0),
        _ => return Ok(None),
    }))
}

/// A `cl_queue_family_properties_intel`, with the name that Intel's driver gives the engine.
fn family() -> Info {
    let properties = Queue::SUPPORTED.to_ne_bytes();
    let capabilities = CL_QUEUE_DEFAULT_CAPABILITIES_INTEL.to_ne_bytes();
    let count = 1u32.to_ne_bytes();
    let mut bytes = [&properties[..], &capabilities, &count, b"rcs"].concat();
    bytes.resize(size_of::<cl_queue_family_properties_intel>(), 0);
    Info::array(&bytes)
}

/// Checks the values that a new queue has for `CL_QUEUE_FAMILY_INTEL` and `CL_QUEUE_INDEX_INTEL`.
pub fn check(family: Option<cl_queue_properties>, index: Option<cl_queue_properties>) -> Result {
    match (family, index) {
        (None, None) | (Some(0), Some(0)) => Ok(()),
        (None, _) | (_, None) => bail!(
            CL_INVALID_VALUE,
            "properties has only one of CL_QUEUE_FAMILY_INTEL and CL_QUEUE_INDEX_INTEL"
        ),
        (Some(family), Some(index)) => bail!(
            CL_INVALID_VALUE,
            "properties names queue {index} of family {family}, but there is only queue 0 of family 0"
        ),
    }
}
