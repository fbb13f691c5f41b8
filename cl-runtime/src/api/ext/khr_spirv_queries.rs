//! `cl_khr_spirv_queries`, which OpenCL 3.1 took into its core: what a module may declare.

use super::extension::{Extension, Subject};
use crate::api::support::info::Info;
use crate::core::error::Result;
use gen_binary::spirv_environment::{OFFERED, OPENCL_INSTRUCTION_SET};
use opencl_sys::*;
use std::collections::BTreeSet;
use std::ffi::CStr;

pub const EXTENSION: Extension =
    Extension { answer, ..Extension::of_api("cl_khr_spirv_queries", (1, 0, 0)) };

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    let Subject::Device(device) = subject else { return Ok(None) };
    let offered =
        OFFERED.iter().filter(|support| support.needs.iter().all(|&need| device.offers(need)));
    Ok(Some(match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => addresses([OPENCL_INSTRUCTION_SET]),
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => {
            addresses(BTreeSet::from_iter(offered.flat_map(|support| support.extensions).copied()))
        }
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => {
            let capabilities = offered.flat_map(|support| support.capabilities);
            Info::array(&Vec::from_iter(capabilities.map(|&capability| capability as cl_uint)))
        }
        _ => return Ok(None),
    }))
}

fn addresses(names: impl IntoIterator<Item = &'static CStr>) -> Info {
    Info::array(&Vec::from_iter(names.into_iter().map(|name| name.as_ptr() as usize)))
}
