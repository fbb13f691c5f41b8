//! The C entry points. Each checks its arguments as the specification says, then calls `core`.
//!
//! # Safety
//! Every entry point is unsafe for one reason: the application must pass pointers that are null
//! or valid for what the specification does with them. The comments call this "the contract".
#![allow(clippy::too_many_arguments, reason = "the specification fixes the signatures")]

mod build;
mod command;
mod context;
mod device;
mod dispatch;
mod event;
mod execute;
mod external;
mod handle;
mod image;
mod image_transfer;
mod info;
mod kernel;
mod map;
mod memory;
mod platform;
mod program;
mod properties;
mod queue;
mod sampler;
mod shared;
mod sub_group;
mod transfer;
mod video;

use crate::core::error::{Error, Result, catch_panic};
use libc::{c_char, c_void};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int, cl_uint};
use std::borrow::Cow;
use std::ffi::CStr;

use std::{ptr, slice};

/// An error that does not give its reason.
#[track_caller]
fn bare(status: cl_int) -> Error {
    Error::new(status, "a check failed")
}

#[track_caller]
fn ensure(condition: bool, status: cl_int) -> Result {
    if condition { Ok(()) } else { Err(bare(status)) }
}

/// Runs a call's body, and keeps a panic from reaching the application.
#[track_caller]
fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = catch_panic(body);
    result.inspect_err(|error| tracing::debug!("returning {error} from {}", error.place()))
}

/// For calls that return a status.
#[track_caller]
fn status(body: impl FnOnce() -> Result) -> cl_int {
    guard(body).err().map_or(CL_SUCCESS, |error| error.status())
}

/// For calls that return a pointer, and their status through `error`.
#[track_caller]
unsafe fn create(error: *mut cl_int, body: impl FnOnce() -> Result<*mut c_void>) -> *mut c_void {
    let result = guard(body);
    // SAFETY: the contract.
    unsafe { put(error, result.as_ref().err().map_or(CL_SUCCESS, Error::status)) };
    result.unwrap_or(ptr::null_mut())
}

/// Writes an optional result.
unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller's pointer is valid if it is not null.
        unsafe { place.write_unaligned(value) };
    }
}

/// An array that may be absent. A count without an array, or the reverse, is `error`.
unsafe fn optional_array<'a, T>(items: *const T, count: cl_uint, error: cl_int) -> Result<&'a [T]> {
    ensure(items.is_null() == (count == 0), error)?;
    // SAFETY: the caller's array has `count` items.
    Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(items, count as usize) } })
}

/// An array that must not be empty.
unsafe fn array<'a, T>(items: *const T, count: cl_uint) -> Result<&'a [T]> {
    ensure(count != 0, CL_INVALID_VALUE)?;
    // SAFETY: the caller's array has `count` items.
    unsafe { optional_array(items, count, CL_INVALID_VALUE) }
}

unsafe fn bytes<'a>(data: *const c_void, len: usize) -> Option<&'a [u8]> {
    // SAFETY: the caller's pointer has `len` bytes if it is not null.
    (!data.is_null()).then(|| unsafe { slice::from_raw_parts(data.cast(), len) })
}

unsafe fn string<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's string is terminated if it is not null.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// A list of names and values, with its terminating zero. It is empty for a null pointer. A
/// repeated name is `error`.
unsafe fn property_list<T: Copy + Default + PartialEq>(
    list: *const T,
    error: cl_int,
) -> Result<Vec<T>> {
    let mut properties = Vec::new();
    while !list.is_null() && properties.len() % 2 == 0 {
        // SAFETY: the caller's list goes on until a name of zero.
        let name = unsafe { *list.add(properties.len()) };
        ensure(properties.iter().step_by(2).all(|&earlier| earlier != name), error)?;
        properties.push(name);
        if name != T::default() {
            // SAFETY: every name but the last has a value.
            properties.push(unsafe { *list.add(properties.len()) });
        }
    }
    Ok(properties)
}

/// A pointer that goes back to the application's callback untouched.
#[derive(Clone, Copy)]
struct Opaque(*mut c_void);

// SAFETY: the driver never follows it, and callbacks must be ready to run on any thread.
unsafe impl Send for Opaque {}
// SAFETY: as for `Send`.
unsafe impl Sync for Opaque {}

impl Opaque {
    fn get(self) -> *mut c_void {
        self.0
    }
}
