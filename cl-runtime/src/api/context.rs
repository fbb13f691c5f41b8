//! Contexts.

use super::device;
use super::ext::intel_va_api_media_sharing::{self, CL_CONTEXT_VA_API_DISPLAY_INTEL};
use super::ext::{self, Subject, khr_gl_sharing};
use super::support::call::{expect_listener, explain};
use super::support::entry::{apply, entry_point};
use super::support::handle::{
    Callback, Handle, Handles, Reference, add_destructor, object, publish, reference_count,
};
use super::support::info::Info;
use super::support::input::{PropertyList, UserData};
use crate::core::callbacks::ErrorCallback;
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure};
use crate::core::objects::{Context, Platform, Ref};
use libc::{c_char, c_void};
use opencl_sys::*;
use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

#[apply(entry_point)]
fn clCreateContext(
    properties: PropertyList<cl_context_properties>,
    num_devices: cl_uint,
    #[len(num_devices)] devices: Handles<Device>,
    pfn_notify: Notify,
    user_data: UserData,
) -> Result<Ref<Context>> {
    let choose = || {
        // A valid device can only be the GPU.
        devices.required()?;
        device::of_type(CL_DEVICE_TYPE_GPU)
    };
    create("clCreateContext", &properties, choose, pfn_notify, user_data)
}

#[apply(entry_point)]
fn clCreateContextFromType(
    properties: PropertyList<cl_context_properties>,
    device_type: cl_device_type,
    pfn_notify: Notify,
    user_data: UserData,
) -> Result<Ref<Context>> {
    let choose = || device::of_type(device_type);
    create("clCreateContextFromType", &properties, choose, pfn_notify, user_data)
}

fn create(
    entry_point: &str,
    properties: &PropertyList<cl_context_properties>,
    choose_device: impl FnOnce() -> Result<&'static Ref<Device>>,
    pfn_notify: Notify,
    user_data: UserData,
) -> Result<Ref<Context>> {
    let on_error = pfn_notify.map(|notify| -> ErrorCallback {
        expect_listener();
        Arc::new(move |message| {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the application gave `notify` to be called with a string and its `user_data`.
            unsafe { notify(message.as_ptr(), ptr::null(), 0, user_data.get()) }
        })
    });
    let create = || {
        let properties = properties.read(CL_INVALID_PROPERTY)?;
        let display = check_properties(&properties)?;
        user_data.check_has_callback(&pfn_notify)?;
        let device = choose_device()?;
        // SAFETY: the application promises that the display in `properties` outlasts the context.
        let open = |raw| unsafe { intel_va_api_media_sharing::display(raw, device) };
        let display = display.map(open).transpose()?;
        // SAFETY: it promises the same of an OpenGL context and its display.
        let gl = unsafe { khr_gl_sharing::context(&properties, device) }?;
        Context::new(device, properties, display, gl, on_error.clone())
    };
    // Without a context there is no thread for callbacks, so this one runs on the caller's.
    create().inspect_err(|error| {
        if let Some(on_error) = &on_error {
            on_error(&explain(entry_point, error));
        }
    })
}

/// Gives the VA display that the list names, if any.
fn check_properties(properties: &[cl_context_properties]) -> Result<Option<*mut c_void>> {
    let mut display = None;
    for &[name, value] in properties.as_chunks().0 {
        match name {
            CL_CONTEXT_PLATFORM => {
                // SAFETY: the application promises that the platform which it names is alive.
                unsafe { object::<Platform>(value as Handle, &"CL_CONTEXT_PLATFORM") }?;
            }
            CL_CONTEXT_INTEROP_USER_SYNC => ensure!(
                matches!(value, 0 | 1),
                CL_INVALID_PROPERTY,
                "CL_CONTEXT_INTEROP_USER_SYNC is {value}, and neither CL_FALSE nor CL_TRUE"
            ),
            CL_CONTEXT_VA_API_DISPLAY_INTEL => {
                display = (value != 0).then_some(value as *mut c_void);
            }
            _ if khr_gl_sharing::CONTEXT_PROPERTIES.contains(&name) => {}
            _ => bail!(CL_INVALID_PROPERTY, "properties has the unknown name {name:#x}"),
        }
    }
    Ok(display)
}

#[apply(entry_point)]
fn clRetainContext(context: Ref<Context>) -> Result {
    publish(context);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseContext(context: Reference<Context>) -> Result {
    context.release()
}

#[apply(entry_point)]
fn clSetContextDestructorCallback(
    context: Ref<Context>,
    pfn_notify: Callback,
    user_data: UserData,
) -> Result {
    add_destructor(&context, &context.gpu.destructors, &context, pfn_notify, user_data)
}

#[apply(entry_point)]
fn clGetContextInfo(context: Ref<Context>, param_name: cl_context_info) -> Result<Info> {
    Ok(match param_name {
        CL_CONTEXT_REFERENCE_COUNT => Info::uint(reference_count(&context)),
        CL_CONTEXT_NUM_DEVICES => Info::uint(1),
        CL_CONTEXT_DEVICES => Info::handle(context.device),
        CL_CONTEXT_PROPERTIES => Info::array(&context.properties),
        _ => return ext::answer(Subject::Context(&context), param_name),
    })
}
