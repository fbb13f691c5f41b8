//! Describing the platform.

use super::ext::{self, Subject};
use super::support::entry::{apply, entry_point};
use super::support::info::Info;
use crate::core::error::Result;
use crate::core::objects::{Platform, Ref};
use gen_binary::features::OPENCL_VERSION;
use opencl_sys::*;

pub const PROFILE: &str = "FULL_PROFILE";

pub fn version() -> Info {
    let (major, minor) = OPENCL_VERSION;
    Info::text(format!("OpenCL {major}.{minor} Cruller {}", env!("CARGO_PKG_VERSION")))
}

pub fn numeric_version() -> Info {
    let (major, minor) = OPENCL_VERSION;
    Info::uint(make_version(major, minor, 0))
}

pub fn info(platform: &Platform, name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => version(),
        CL_PLATFORM_NUMERIC_VERSION => numeric_version(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text("Cruller"),
        CL_PLATFORM_EXTENSIONS => Info::names(ext::names(&platform.device)),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::versioned_names(ext::names(&platform.device)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::ulong(1),
        _ => return ext::answer(Subject::Platform(platform), name),
    })
}

/// The compiler's process ends with each build, so there is nothing to unload.
#[apply(entry_point)]
fn clUnloadPlatformCompiler(platform: Ref<Platform>) -> Result {
    Ok(())
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
