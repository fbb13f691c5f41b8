//! The table through which the ICD loader reaches every entry point.

use super::handle::{check, release, retain};
use super::*;
use crate::core::device::Device;
use crate::core::objects::{Context, Event, Kernel, Memory, Platform, Program, Queue, Sampler};
use opencl_sys::{cl_icd::cl_icd_dispatch, *};

/// An entry point that ignores its arguments, one for each letter, and returns an error.
macro_rules! refuse {
    ($error:ident; $($argument:ident)*) => {{
        extern "C" fn entry<$($argument),*>($(_: $argument),*) -> cl_int {
            $error
        }
        Some(entry)
    }};
}

/// The same for a call that returns a pointer, and its status through one more argument.
macro_rules! refuse_to_create {
    ($error:ident; $($argument:ident)*) => {{
        unsafe extern "C" fn entry<$($argument),*>($(_: $argument,)* error: *mut cl_int) -> *mut c_void {
            // SAFETY: the contract.
            unsafe { create(error, || Err(super::bare($error))) }
        }
        Some(entry)
    }};
}

/// The compiler's process ends with each build, so there is nothing to unload.
extern "C" fn unload_compiler() -> cl_int {
    CL_SUCCESS
}

pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
    clGetPlatformIDs: Some(platform::get_ids),
    clGetPlatformInfo: Some(platform::get_info),
    clGetDeviceIDs: Some(device::get_ids),
    clGetDeviceInfo: Some(device::get_info),
    clCreateContext: Some(context::with_devices),
    clCreateContextFromType: Some(context::from_type),
    clRetainContext: Some(retain::<Context>),
    clReleaseContext: Some(release::<Context>),
    clGetContextInfo: Some(context::get_info),
    clCreateCommandQueue: Some(queue::with_flags),
    clRetainCommandQueue: Some(retain::<Queue>),
    clReleaseCommandQueue: Some(queue::release),
    clGetCommandQueueInfo: Some(queue::get_info),
    clCreateBuffer: Some(memory::buffer),
    clRetainMemObject: Some(retain::<Memory>),
    clReleaseMemObject: Some(release::<Memory>),
    clGetMemObjectInfo: Some(memory::get_info),
    clCreateProgramWithSource: Some(program::with_source),
    clCreateProgramWithBinary: Some(program::with_binary),
    clCreateProgramWithIL: Some(program::with_il),
    clSetProgramSpecializationConstant: Some(program::specialize),
    clRetainProgram: Some(retain::<Program>),
    clReleaseProgram: Some(release::<Program>),
    clBuildProgram: Some(build::build),
    clUnloadCompiler: Some(unload_compiler),
    clGetProgramInfo: Some(program::get_info),
    clGetProgramBuildInfo: Some(build::get_info),
    clCreateKernel: Some(kernel::by_name),
    clCreateKernelsInProgram: Some(kernel::all_in_program),
    clRetainKernel: Some(retain::<Kernel>),
    clReleaseKernel: Some(release::<Kernel>),
    clSetKernelArg: Some(kernel::set_argument),
    clGetKernelInfo: Some(kernel::get_info),
    clGetKernelWorkGroupInfo: Some(kernel::get_group_info),
    clWaitForEvents: Some(event::wait),
    clGetEventInfo: Some(event::get_info),
    clRetainEvent: Some(retain::<Event>),
    clReleaseEvent: Some(release::<Event>),
    clGetEventProfilingInfo: Some(event::get_profiling_info),
    clFlush: Some(queue::flush),
    clFinish: Some(queue::finish),
    clEnqueueReadBuffer: Some(transfer::read),
    clEnqueueWriteBuffer: Some(transfer::write),
    clEnqueueCopyBuffer: Some(transfer::copy),
    clEnqueueMapBuffer: Some(map::map),
    clEnqueueUnmapMemObject: Some(map::unmap),
    clEnqueueNDRangeKernel: Some(execute::range),
    clEnqueueTask: Some(execute::task),
    clEnqueueMarker: Some(queue::plain_marker),
    clEnqueueWaitForEvents: Some(queue::wait_for_events),
    clEnqueueBarrier: Some(queue::plain_barrier),
    clGetExtensionFunctionAddress: Some(platform::get_function),
    clSetEventCallback: Some(event::set_callback),
    clCreateSubBuffer: Some(memory::sub_buffer),
    clSetMemObjectDestructorCallback: Some(memory::set_destructor),
    clCreateUserEvent: Some(event::user),
    clSetUserEventStatus: Some(event::set_user_status),
    clEnqueueReadBufferRect: Some(transfer::read_rect),
    clEnqueueWriteBufferRect: Some(transfer::write_rect),
    clEnqueueCopyBufferRect: Some(transfer::copy_rect),
    clRetainDeviceEXT: Some(check::<Device>),
    clReleaseDeviceEXT: Some(check::<Device>),
    clRetainDevice: Some(check::<Device>),
    clReleaseDevice: Some(check::<Device>),
    clCompileProgram: Some(build::compile),
    clLinkProgram: Some(build::link),
    clUnloadPlatformCompiler: Some(check::<Platform>),
    clGetKernelArgInfo: Some(kernel::get_argument_info),
    clEnqueueFillBuffer: Some(transfer::fill),
    clEnqueueMigrateMemObjects: Some(map::migrate),
    clEnqueueMarkerWithWaitList: Some(queue::marker),
    clEnqueueBarrierWithWaitList: Some(queue::barrier),
    clGetExtensionFunctionAddressForPlatform: Some(platform::get_platform_function),
    clCreateCommandQueueWithProperties: Some(queue::with_properties),
    clSVMAlloc: Some(shared::allocate),
    clSVMFree: Some(shared::free),
    clEnqueueSVMFree: Some(shared::enqueue_free),
    clEnqueueSVMMemcpy: Some(shared::copy),
    clEnqueueSVMMemFill: Some(shared::fill),
    clEnqueueSVMMap: Some(shared::map),
    clEnqueueSVMUnmap: Some(shared::unmap),
    clEnqueueSVMMigrateMem: Some(shared::migrate),
    clSetKernelArgSVMPointer: Some(shared::set_argument),
    clSetKernelExecInfo: Some(shared::set_execution_info),
    clCloneKernel: Some(kernel::clone),
    clGetDeviceAndHostTimer: Some(device::get_timers),
    clGetHostTimer: Some(device::get_host_timer),
    clCreateBufferWithProperties: Some(memory::buffer_with_properties),
    clSetContextDestructorCallback: Some(context::set_destructor),
    clCreateImage: Some(image::described),
    clCreateImage2D: Some(image::plane),
    clCreateImage3D: Some(image::volume),
    clCreateImageWithProperties: Some(image::with_properties),
    clGetSupportedImageFormats: Some(image::get_formats),
    clGetImageInfo: Some(image::get_info),
    clEnqueueReadImage: Some(image_transfer::read),
    clEnqueueWriteImage: Some(image_transfer::write),
    clEnqueueCopyImage: Some(image_transfer::copy),
    clEnqueueCopyImageToBuffer: Some(image_transfer::copy_to_buffer),
    clEnqueueCopyBufferToImage: Some(image_transfer::copy_from_buffer),
    clEnqueueFillImage: Some(image_transfer::fill),
    clEnqueueMapImage: Some(image_transfer::map),
    clCreateSampler: Some(sampler::with_modes),
    clCreateSamplerWithProperties: Some(sampler::with_properties),
    clRetainSampler: Some(retain::<Sampler>),
    clReleaseSampler: Some(release::<Sampler>),
    clGetSamplerInfo: Some(sampler::get_info),
    clGetKernelSubGroupInfo: Some(sub_group::get_kernel_info),
    clGetKernelSubGroupInfoKHR: Some(sub_group::get_kernel_info),

    // Optional features that the device reports as absent.
    clSetCommandQueueProperty: refuse!(CL_INVALID_OPERATION; A B C D),
    clEnqueueNativeKernel: refuse!(CL_INVALID_OPERATION; A B C D E F G H I J),
    clCreateFromGLBuffer: refuse_to_create!(CL_INVALID_OPERATION; A B C),
    clCreateFromGLTexture2D: refuse_to_create!(CL_INVALID_OPERATION; A B C D E),
    clCreateFromGLTexture3D: refuse_to_create!(CL_INVALID_OPERATION; A B C D E),
    clCreateFromGLRenderbuffer: refuse_to_create!(CL_INVALID_OPERATION; A B C),
    clGetGLObjectInfo: refuse!(CL_INVALID_GL_OBJECT; A B C),
    clGetGLTextureInfo: refuse!(CL_INVALID_GL_OBJECT; A B C D E),
    clEnqueueAcquireGLObjects: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clEnqueueReleaseGLObjects: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clGetGLContextInfoKHR: refuse!(CL_INVALID_OPERATION; A B C D E),
    clGetDeviceIDsFromD3D10KHR: refuse!(CL_INVALID_OPERATION; A B C D E F G),
    clCreateFromD3D10BufferKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C),
    clCreateFromD3D10Texture2DKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C D),
    clCreateFromD3D10Texture3DKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C D),
    clEnqueueAcquireD3D10ObjectsKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clEnqueueReleaseD3D10ObjectsKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clCreateSubDevicesEXT: refuse!(CL_INVALID_VALUE; A B C D E),
    clCreateEventFromGLsyncKHR: refuse_to_create!(CL_INVALID_OPERATION; A B),
    clCreateSubDevices: refuse!(CL_INVALID_VALUE; A B C D E),
    clCreateProgramWithBuiltInKernels: refuse_to_create!(CL_INVALID_VALUE; A B C D),
    clCreateFromGLTexture: refuse_to_create!(CL_INVALID_OPERATION; A B C D E),
    clGetDeviceIDsFromD3D11KHR: refuse!(CL_INVALID_OPERATION; A B C D E F G),
    clCreateFromD3D11BufferKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C),
    clCreateFromD3D11Texture2DKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C D),
    clCreateFromD3D11Texture3DKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C D),
    clCreateFromDX9MediaSurfaceKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C D E),
    clEnqueueAcquireD3D11ObjectsKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clEnqueueReleaseD3D11ObjectsKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clGetDeviceIDsFromDX9MediaAdapterKHR: refuse!(CL_INVALID_OPERATION; A B C D E F G H),
    clEnqueueAcquireDX9MediaSurfacesKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clEnqueueReleaseDX9MediaSurfacesKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clCreateFromEGLImageKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C D E),
    clEnqueueAcquireEGLObjectsKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clEnqueueReleaseEGLObjectsKHR: refuse!(CL_INVALID_OPERATION; A B C D E F),
    clCreateEventFromEGLSyncKHR: refuse_to_create!(CL_INVALID_OPERATION; A B C),
    clCreatePipe: refuse_to_create!(CL_INVALID_OPERATION; A B C D E),
    clGetPipeInfo: refuse!(CL_INVALID_MEM_OBJECT; A B C D E),
    clSetDefaultDeviceCommandQueue: refuse!(CL_INVALID_OPERATION; A B C),
    clSetProgramReleaseCallback: refuse!(CL_INVALID_OPERATION; A B C),
    clGetKernelSuggestedLocalWorkSize: 0,
};
