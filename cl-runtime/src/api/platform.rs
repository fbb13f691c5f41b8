//! The platform, and the names by which the ICD loader finds the driver.

use super::handle::{handle, object};
use super::info::{Info, Reply};
use super::video::{
    self, CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL,
    CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL,
};
use super::{bare, ensure};
use super::{external, put, status, string, sub_group};
use crate::core::error::Result;
use crate::core::objects::{Platform, Ref};
use gen_binary::features;
use libc::{c_char, c_void};
use opencl_sys::*;
use std::ptr;

pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 Cruller ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = 3 << (CL_VERSION_MINOR_BITS + CL_VERSION_PATCH_BITS);

#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
pub unsafe extern "C" fn get_ids(
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe {
        list_one(capacity, platforms, count, || {
            Platform::open(&super::dispatch::DISPATCH)
                .ok_or_else(|| bare(CL_PLATFORM_NOT_FOUND_KHR))
        })
    })
}

/// Answers a call that lists objects, of which there is at most one.
pub unsafe fn list_one<'a, T: 'a>(
    capacity: cl_uint,
    list: *mut *mut c_void,
    count: *mut cl_uint,
    find: impl FnOnce() -> Result<&'a Ref<T>>,
) -> Result {
    ensure(if list.is_null() { !count.is_null() } else { capacity != 0 }, CL_INVALID_VALUE)?;
    let found = find();
    // SAFETY: the contract.
    unsafe {
        put(count, found.is_ok().into());
        found.map(|object| put(list, handle(object)))
    }
}

/// A null platform means ours.
pub fn or_default(platform: cl_platform_id) -> cl_platform_id {
    if platform.is_null() {
        Platform::open(&super::dispatch::DISPATCH).map_or(platform, handle)
    } else {
        platform
    }
}

#[unsafe(export_name = "clGetPlatformInfo")]
pub unsafe extern "C" fn get_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the contract.
    unsafe {
        Reply(capacity, value, size).about(or_default(platform), |platform| info(platform, name))
    }
}

fn info(platform: &Ref<Platform>, name: cl_platform_info) -> Result<Info> {
    let extensions = features::extensions(platform.device.family());
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::uint(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("Cruller"),
        CL_PLATFORM_EXTENSIONS => feature_names(extensions),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => feature_versions(extensions),
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => external::handle_types(),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::ulong(1),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}

pub fn feature_names(list: impl Iterator<Item = features::Feature>) -> Info {
    Info::text(list.map(|feature| feature.name()).collect::<Vec<_>>().join(" "))
}

pub fn feature_versions(list: impl Iterator<Item = features::Feature>) -> Info {
    Info::versioned_names(list.map(|feature| (feature.name(), feature.version())))
}

#[unsafe(export_name = "clGetExtensionFunctionAddress")]
pub unsafe extern "C" fn get_function(name: *const c_char) -> *mut c_void {
    // SAFETY: the contract.
    match unsafe { string(name) }.as_deref() {
        Some("clIcdGetPlatformIDsKHR") => get_ids as *mut c_void,
        // Some loaders look for this one here.
        Some("clGetPlatformInfo") => get_info as *mut c_void,
        Some("clCreateProgramWithILKHR") => super::program::with_il as *mut c_void,
        Some("clGetKernelSubGroupInfoKHR") => sub_group::get_kernel_info as *mut c_void,
        Some("clEnqueueAcquireExternalMemObjectsKHR") => {
            external::hand_over::<CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR> as *mut c_void
        }
        Some("clEnqueueReleaseExternalMemObjectsKHR") => {
            external::hand_over::<CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR> as *mut c_void
        }
        Some("clGetDeviceIDsFromVA_APIMediaAdapterINTEL") => video::get_devices as *mut c_void,
        Some("clCreateFromVA_APIMediaSurfaceINTEL") => video::image as *mut c_void,
        Some("clEnqueueAcquireVA_APIMediaSurfacesINTEL") => {
            video::hand_over::<CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL> as *mut c_void
        }
        Some("clEnqueueReleaseVA_APIMediaSurfacesINTEL") => {
            video::hand_over::<CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL> as *mut c_void
        }
        _ => ptr::null_mut(),
    }
}

pub unsafe extern "C" fn get_platform_function(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the contract.
    unsafe { object::<Platform>(platform).map_or(ptr::null_mut(), |_| get_function(name)) }
}
