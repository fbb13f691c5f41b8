//! `cl_intel_planar_yuv`: NV12 images, which the core calls make.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use crate::core::memory::image::MAX_SIDE;
use gen_binary::features::Feature;
use opencl_sys::*;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_language(Feature::IntelPlanarYuv) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (
            Subject::Device(_),
            CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL | CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL,
        ) => Info::size(MAX_SIDE),
        _ => return Ok(None),
    }))
}
