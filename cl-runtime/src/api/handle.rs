//! Translation between handles and objects, and the application's reference counts.

use super::{Opaque, optional_array, status};
use super::{bare, ensure};
use crate::core::callbacks::{Destructors, releasing};
use crate::core::device::Device;
use crate::core::error::Result;
use crate::core::objects::{Context, Header, Kind, Memory, Object, Ref};
use libc::c_void;
use opencl_sys::*;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub type Handle = *mut c_void;
pub type Callback = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

/// The header of a `T`.
///
/// # Safety
/// `handle` is null, or a live handle of any kind from any driver.
unsafe fn header<'a, T: Kind>(handle: Handle) -> Result<&'a Header> {
    ensure(!handle.is_null() && handle.cast::<Header>().is_aligned(), T::INVALID)?;
    // SAFETY: every driver's objects start with a dispatch pointer.
    ensure(Header::is_ours(unsafe { *handle.cast() }), T::INVALID)?;
    // SAFETY: all of ours start with a header.
    let header = unsafe { &*handle.cast::<Header>() };
    ensure(header.is::<T>(), T::INVALID).map(|()| header)
}

/// # Safety
/// As for [`header`].
pub unsafe fn object<T: Kind>(handle: Handle) -> Result<Ref<T>> {
    // SAFETY: passed on.
    let header = unsafe { header::<T>(handle) }?;
    ensure(T::SURVIVES_FORK || !header.is_inherited(), CL_OUT_OF_RESOURCES)?;
    let object = handle.cast_const().cast::<Object<T>>();
    // SAFETY: the tag shows that this is the pointer of a live `Ref<T>`.
    unsafe {
        Arc::increment_strong_count(object);
        Ok(Arc::from_raw(object))
    }
}

/// # Safety
/// As for [`header`], for each handle.
pub unsafe fn objects<T: Kind>(handles: &[Handle]) -> Result<Vec<Ref<T>>> {
    // SAFETY: passed on.
    handles.iter().map(|&handle| unsafe { object(handle) }).collect()
}

/// Checks an optional list of devices. There is only one, and every context has it.
pub unsafe fn check_devices(devices: *const cl_device_id, count: cl_uint) -> Result {
    // SAFETY: the contract.
    unsafe { objects::<Device>(optional_array(devices, count, CL_INVALID_VALUE)?) }.map(drop)
}

/// The object's handle, without a reference.
pub fn handle<T>(object: &Ref<T>) -> Handle {
    Arc::as_ptr(object).cast_mut().cast()
}

/// Gives the application a reference.
pub fn publish<T>(object: Ref<T>) -> Handle {
    object.header.references.fetch_add(1, Relaxed);
    Arc::into_raw(object).cast_mut().cast()
}

pub fn reference_count<T>(object: &Ref<T>) -> cl_uint {
    object.header.references.load(Relaxed)
}

pub unsafe extern "C" fn retain<T: Kind>(handle: Handle) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe { object::<T>(handle) }.map(|object| _ = publish(object)))
}

pub unsafe extern "C" fn release<T: Kind>(handle: Handle) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let header = unsafe { header::<T>(handle) }?;
        // Destroying a parent's object would close the handles that the parent still uses.
        if !header.is_inherited() {
            let counted =
                header.references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
            counted.map_err(|_| bare(T::INVALID))?;
            // SAFETY: this gives up a reference that `publish` made.
            releasing(|| unsafe {
                Arc::decrement_strong_count(handle.cast_const().cast::<Object<T>>())
            });
        }
        Ok(())
    })
}

/// For the calls that have nothing to do but check their one argument.
pub unsafe extern "C" fn check<T: Kind>(handle: Handle) -> cl_int {
    // SAFETY: the contract.
    status(|| unsafe { header::<T>(handle) }.map(drop))
}

/// An object that a context calls back about.
pub trait InContext: Kind {
    fn context(&self) -> &Context;
}

impl InContext for Context {
    fn context(&self) -> &Context {
        self
    }
}

impl InContext for Memory {
    fn context(&self) -> &Context {
        &self.context
    }
}

pub unsafe fn add_destructor<T: InContext>(
    handle: Handle,
    callback: Callback,
    user_data: *mut c_void,
    destructors: impl FnOnce(&T) -> &Destructors,
) -> cl_int {
    status(|| {
        // SAFETY: the contract.
        let object = unsafe { object::<T>(handle) }?;
        let callback = callback.ok_or_else(|| bare(CL_INVALID_VALUE))?;
        // This keeps a new object from getting the handle before the callback has seen it.
        let (handle, user_data) = (Arc::downgrade(&object), Opaque(user_data));
        // SAFETY: the application asked for this call.
        let call = move || unsafe { callback(handle.as_ptr().cast_mut().cast(), user_data.get()) };
        destructors(&object).push(&object.context().scheduler.callbacks, Box::new(call))
    })
}
