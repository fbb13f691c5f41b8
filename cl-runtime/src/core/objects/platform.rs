//! The platform and its device, which exist once and only if there is a usable GPU.

use super::object::{self, Kind, Object, Ref};
use crate::core::device::Device;
use crate::os::{self, settings};
use opencl_sys::{CL_INVALID_DEVICE, CL_INVALID_PLATFORM, cl_icd::cl_icd_dispatch, cl_int};
use std::sync::OnceLock;

pub struct Platform {
    pub device: Ref<Device>,
}

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
    const SURVIVES_FORK: bool = true;
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
    const SURVIVES_FORK: bool = true;
}

/// Never dropped, so that the application's exit handlers can still use it.
static PLATFORM: OnceLock<Option<Ref<Platform>>> = OnceLock::new();

impl Platform {
    /// Looks for the GPU, the first time. Every handle will point at `dispatch`.
    pub fn open(dispatch: &'static cl_icd_dispatch) -> Option<&'static Ref<Platform>> {
        let open = || {
            settings::start_logging();
            let device = Device::find()?;
            os::watch_forks();
            object::set_dispatch(dispatch);
            Some(Object::new(Platform { device: Object::new(device) }))
        };
        PLATFORM.get_or_init(open).as_ref()
    }

    /// The platform, if [`Platform::open`] has found it.
    pub fn get() -> Option<&'static Ref<Platform>> {
        PLATFORM.get()?.as_ref()
    }
}
