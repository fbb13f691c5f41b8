//! `cl_khr_icd`: the driver is found by a loader. Its one function hands out the dispatch table,
//! and so is defined beside that.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;

use opencl_sys::*;

pub const EXTENSION: Extension = Extension { answer, ..Extension::of_api("cl_khr_icd", (1, 0, 0)) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Platform(_), CL_PLATFORM_ICD_SUFFIX_KHR) => Info::text("Cruller"),
        _ => return Ok(None),
    }))
}
