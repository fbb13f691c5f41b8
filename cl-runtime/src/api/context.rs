//! Contexts.

use super::handle::{
    Callback, Handle, add_destructor, check_devices, object, publish, reference_count,
};
use super::info::{Info, info_entry};
use super::video::{self, CL_CONTEXT_VA_API_DISPLAY_INTEL};
use super::{Opaque, create, device, property_list};
use super::{bare, ensure};
use crate::core::callbacks::ErrorCallback;
use crate::core::error::{CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL, Result};
use crate::core::objects::{Context, Platform, Ref};
use libc::{c_char, c_void};
use opencl_sys::*;
use std::ffi::CString;
use std::ptr;

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub unsafe extern "C" fn with_devices(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
    notify: Notify,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> cl_context {
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let selected = ensure(count != 0, CL_INVALID_VALUE).and(check_devices(devices, count));
            new(properties, selected, notify, Opaque(user_data))
        })
    }
}

pub unsafe extern "C" fn from_type(
    properties: *const cl_context_properties,
    wanted: cl_device_type,
    notify: Notify,
    user_data: *mut c_void,
    error: *mut cl_int,
) -> cl_context {
    // SAFETY: the contract.
    unsafe {
        create(error, || new(properties, device::check_type(wanted), notify, Opaque(user_data)))
    }
}

/// `selected` says whether the application's choice of devices came to ours.
unsafe fn new(
    properties: *const cl_context_properties,
    selected: Result,
    notify: Notify,
    user_data: Opaque,
) -> Result<Handle> {
    // SAFETY: the contract.
    let properties = unsafe { property_list(properties, CL_INVALID_PROPERTY) }?;
    let mut display = None;
    for &[name, value] in properties.as_chunks().0 {
        match name {
            // SAFETY: the contract.
            CL_CONTEXT_PLATFORM => drop(unsafe { object::<Platform>(value as Handle) }?),
            CL_CONTEXT_INTEROP_USER_SYNC => ensure(matches!(value, 0 | 1), CL_INVALID_PROPERTY)?,
            CL_CONTEXT_VA_API_DISPLAY_INTEL => display = (value != 0).then_some(value as Handle),
            _ => return Err(bare(CL_INVALID_PROPERTY)),
        }
    }
    ensure(notify.is_some() || user_data.get().is_null(), CL_INVALID_VALUE)?;
    selected?;
    let on_error = notify.map(|notify| -> ErrorCallback {
        std::sync::Arc::new(move |message| {
            let message = CString::new(message).unwrap_or_default();
            // SAFETY: the application asked for this call.
            unsafe { notify(message.as_ptr(), ptr::null(), 0, user_data.get()) }
        })
    });
    let device = &Platform::get().ok_or_else(|| bare(CL_INVALID_PLATFORM))?.device;
    // SAFETY: the contract.
    let display = display.map(|raw| unsafe { video::display(raw, device) });
    let display = display
        .map(|it| it.ok_or_else(|| bare(CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL)))
        .transpose()?;
    Context::new(device, properties, display, on_error).map(publish)
}

pub unsafe extern "C" fn set_destructor(
    context: cl_context,
    callback: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the contract.
    unsafe {
        add_destructor(context, callback, user_data, |context: &Context| &context.gpu.destructors)
    }
}

info_entry!(get_info, info);

fn info(context: &Ref<Context>, name: cl_context_info) -> Result<Info> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Info::uint(reference_count(context)),
        CL_CONTEXT_NUM_DEVICES => Info::uint(1),
        CL_CONTEXT_DEVICES => Info::handle(context.device),
        CL_CONTEXT_PROPERTIES => Info::array(&context.properties),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
