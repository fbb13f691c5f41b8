//! `cl_khr_spir`: LLVM bitcode as a program binary.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;

use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_api("cl_khr_spir", (1, 0, 0)) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Device(_), CL_DEVICE_SPIR_VERSIONS) => Info::text("1.2"),
        _ => return Ok(None),
    }))
}
