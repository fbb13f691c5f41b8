//! The entry points of optional features that the device reports as absent.

use super::support::call::Call;
use super::support::handle::Handle;
use super::support::output::Out;
use super::support::parameter::{Label, Parameter};
use crate::core::device::Device;
use crate::core::error::bail;
use crate::core::objects::{Context, Platform, Program, Queue, Ref};
use opencl_sys::*;

/// Defines entry points that fail for one reason. Each names the kind of its first argument, whose
/// context hears of the failure, and then has a letter for each argument that it ignores.
macro_rules! absent {
    ($reason:literal: $($name:ident($kind:tt; $($rest:tt)*) -> $code:ident;)*) => {
        $(absent!(@define $reason, $name, $code, $kind; $($rest)*);)*
    };
    (@define $reason:literal, $name:ident, $code:ident, $kind:ident; $($type:ident)*) => {
        pub unsafe extern "C" fn $name<$($type),*>(first: Handle, $(_: $type),*) -> cl_int {
            absent!(@fail $reason, $name, $code, $kind, first)
        }
    };
    (
        @define $reason:literal, $name:ident, $code:ident, $kind:ident;
        $($type:ident)*, errcode_ret
    ) => {
        pub unsafe extern "C" fn $name<$($type),*>(
            first: Handle,
            $(_: $type,)*
            errcode_ret: *mut cl_int,
        ) -> Handle {
            let status = absent!(@fail $reason, $name, $code, $kind, first);
            // SAFETY: the application promises that `errcode_ret` is null or has room for a status.
            unsafe { Out::errcode_ret(errcode_ret) }.put(status);
            std::ptr::null_mut()
        }
    };
    (@fail $reason:literal, $name:ident, $code:ident, $kind:ident, $first:ident) => {
        Call::run(stringify!($name), |call| {
            let label = Label { name: "the first argument", len: () };
            // SAFETY: the application promises that the handle is null or alive.
            _ = unsafe { Ref::<$kind>::receive($first, label, call) };
            bail!($code, $reason)
        })
    };
}

absent! {
    "the device shares none of EGL's images or fences":
    clCreateFromEGLImageKHR(Context; B C D E, errcode_ret) -> CL_INVALID_OPERATION;
    clEnqueueAcquireEGLObjectsKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clEnqueueReleaseEGLObjectsKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clCreateEventFromEGLSyncKHR(Context; B C, errcode_ret) -> CL_INVALID_OPERATION;
}

absent! {
    "the device shares nothing with DirectX":
    clGetDeviceIDsFromD3D10KHR(Platform; B C D E F G) -> CL_INVALID_OPERATION;
    clCreateFromD3D10BufferKHR(Context; B C, errcode_ret) -> CL_INVALID_OPERATION;
    clCreateFromD3D10Texture2DKHR(Context; B C D, errcode_ret) -> CL_INVALID_OPERATION;
    clCreateFromD3D10Texture3DKHR(Context; B C D, errcode_ret) -> CL_INVALID_OPERATION;
    clEnqueueAcquireD3D10ObjectsKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clEnqueueReleaseD3D10ObjectsKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clGetDeviceIDsFromD3D11KHR(Platform; B C D E F G) -> CL_INVALID_OPERATION;
    clCreateFromD3D11BufferKHR(Context; B C, errcode_ret) -> CL_INVALID_OPERATION;
    clCreateFromD3D11Texture2DKHR(Context; B C D, errcode_ret) -> CL_INVALID_OPERATION;
    clCreateFromD3D11Texture3DKHR(Context; B C D, errcode_ret) -> CL_INVALID_OPERATION;
    clCreateFromDX9MediaSurfaceKHR(Context; B C D E, errcode_ret) -> CL_INVALID_OPERATION;
    clEnqueueAcquireD3D11ObjectsKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clEnqueueReleaseD3D11ObjectsKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clGetDeviceIDsFromDX9MediaAdapterKHR(Platform; B C D E F G H) -> CL_INVALID_OPERATION;
    clEnqueueAcquireDX9MediaSurfacesKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
    clEnqueueReleaseDX9MediaSurfacesKHR(Queue; B C D E F) -> CL_INVALID_OPERATION;
}

absent! {
    "the device cannot be partitioned":
    clCreateSubDevicesEXT(Device; B C D E) -> CL_INVALID_VALUE;
    clCreateSubDevices(Device; B C D E) -> CL_INVALID_VALUE;
}

absent! {
    "a queue's properties cannot change":
    clSetCommandQueueProperty(Queue; B C D) -> CL_INVALID_OPERATION;
}

absent! {
    "the device runs no native kernels":
    clEnqueueNativeKernel(Queue; B C D E F G H I J) -> CL_INVALID_OPERATION;
}

absent! {
    "the device has no built-in kernels":
    clCreateProgramWithBuiltInKernels(Context; B C D, errcode_ret) -> CL_INVALID_VALUE;
}

absent! {
    "programs have no destructors of global variables":
    clSetProgramReleaseCallback(Program; B C) -> CL_INVALID_OPERATION;
}
