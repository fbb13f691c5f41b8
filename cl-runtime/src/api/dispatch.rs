//! What the ICD loader sees: the exported functions by which it finds the platform, and the table
//! through which it reaches every entry point.

use super::support::entry::{NoStatus, apply, entry_point};
use super::support::handle::handle;
use super::support::info::Info;
use super::support::input::Text;
use super::support::output::{Out, OutArray};
use super::{
    absent, build, context, device, device_queue, event, execute, ext, image, image_transfer,
    indirect, kernel, map, memory, pipe, platform, program, queue, sampler, shared, transfer,
};
use crate::core::error::{Result, error};
use crate::core::objects::{Platform, Ref};
use libc::c_void;
use opencl_sys::{cl_icd::cl_icd_dispatch, *};
use std::ptr;

/// Looks for the GPU, the first time. Without one, the call fails with `code`.
fn open_platform(code: cl_int) -> Result<&'static Ref<Platform>> {
    Platform::open(&DISPATCH).ok_or_else(|| error!(code, "no GPU can be used"))
}

#[apply(entry_point)]
#[unsafe(no_mangle)]
fn clIcdGetPlatformIDsKHR(
    num_entries: cl_uint,
    #[len(num_entries)] platforms: OutArray<cl_platform_id>,
    num_platforms: Out<cl_uint>,
) -> Result {
    platforms.list_one(&num_platforms, || open_platform(CL_PLATFORM_NOT_FOUND_KHR).map(handle))
}

/// A null platform means this one.
#[apply(entry_point)]
#[unsafe(no_mangle)]
fn clGetPlatformInfo(
    platform: Option<Ref<Platform>>,
    param_name: cl_platform_info,
) -> Result<Info> {
    platform::info(open_platform(CL_INVALID_PLATFORM)?, param_name)
}

#[apply(entry_point)]
#[unsafe(no_mangle)]
fn clGetExtensionFunctionAddress(func_name: Text) -> Result<NoStatus<*mut c_void>> {
    Ok(NoStatus(function_address(&func_name.required()?)))
}

#[apply(entry_point)]
fn clGetExtensionFunctionAddressForPlatform(
    platform: Ref<Platform>,
    func_name: Text,
) -> Result<NoStatus<*mut c_void>> {
    Ok(NoStatus(function_address(&func_name.required()?)))
}

/// Null is the answer for a function that does not exist, and not an error.
fn function_address(name: &str) -> *mut c_void {
    match name {
        "clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as *mut c_void,
        // Some loaders look for this one here.
        "clGetPlatformInfo" => clGetPlatformInfo as *mut c_void,
        _ => ext::function(name).unwrap_or(ptr::null_mut()),
    }
}

static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
    clGetPlatformIDs: Some(clIcdGetPlatformIDsKHR),
    clGetPlatformInfo: Some(clGetPlatformInfo),
    clGetExtensionFunctionAddress: Some(clGetExtensionFunctionAddress),
    clGetExtensionFunctionAddressForPlatform: Some(clGetExtensionFunctionAddressForPlatform),

    clBuildProgram: Some(build::clBuildProgram),
    clGetProgramBuildInfo: Some(build::clGetProgramBuildInfo),
    clCompileProgram: Some(build::clCompileProgram),
    clLinkProgram: Some(build::clLinkProgram),

    clCreateContext: Some(context::clCreateContext),
    clCreateContextFromType: Some(context::clCreateContextFromType),
    clRetainContext: Some(context::clRetainContext),
    clReleaseContext: Some(context::clReleaseContext),
    clGetContextInfo: Some(context::clGetContextInfo),
    clSetContextDestructorCallback: Some(context::clSetContextDestructorCallback),

    clGetDeviceIDs: Some(device::clGetDeviceIDs),
    clGetDeviceInfo: Some(device::clGetDeviceInfo),
    clRetainDeviceEXT: Some(device::clRetainDevice),
    clReleaseDeviceEXT: Some(device::clReleaseDevice),
    clRetainDevice: Some(device::clRetainDevice),
    clReleaseDevice: Some(device::clReleaseDevice),
    clGetDeviceAndHostTimer: Some(device::clGetDeviceAndHostTimer),
    clGetHostTimer: Some(device::clGetHostTimer),

    clSetDefaultDeviceCommandQueue: Some(device_queue::clSetDefaultDeviceCommandQueue),

    clWaitForEvents: Some(event::clWaitForEvents),
    clGetEventInfo: Some(event::clGetEventInfo),
    clRetainEvent: Some(event::clRetainEvent),
    clReleaseEvent: Some(event::clReleaseEvent),
    clGetEventProfilingInfo: Some(event::clGetEventProfilingInfo),
    clSetEventCallback: Some(event::clSetEventCallback),
    clCreateUserEvent: Some(event::clCreateUserEvent),
    clSetUserEventStatus: Some(event::clSetUserEventStatus),

    clEnqueueNDRangeKernel: Some(execute::clEnqueueNDRangeKernel),
    clEnqueueTask: Some(execute::clEnqueueTask),

    clGetKernelSubGroupInfoKHR: Some(ext::khr_subgroups::clGetKernelSubGroupInfoKHR),
    clGetKernelSuggestedLocalWorkSize: Some(
        ext::khr_suggested_local_work_size::clGetKernelSuggestedLocalWorkSizeKHR,
    ),

    clCreateFromGLBuffer: Some(ext::khr_gl_sharing::clCreateFromGLBuffer),
    clCreateFromGLTexture2D: Some(ext::khr_gl_sharing::clCreateFromGLTexture),
    clCreateFromGLTexture3D: Some(ext::khr_gl_sharing::clCreateFromGLTexture),
    clCreateFromGLRenderbuffer: Some(ext::khr_gl_sharing::clCreateFromGLRenderbuffer),
    clGetGLObjectInfo: Some(ext::khr_gl_sharing::clGetGLObjectInfo),
    clGetGLTextureInfo: Some(ext::khr_gl_sharing::clGetGLTextureInfo),
    clEnqueueAcquireGLObjects: Some(ext::khr_gl_handover::clEnqueueAcquireGLObjects),
    clEnqueueReleaseGLObjects: Some(ext::khr_gl_handover::clEnqueueReleaseGLObjects),
    clGetGLContextInfoKHR: Some(ext::khr_gl_sharing::clGetGLContextInfoKHR),
    clCreateEventFromGLsyncKHR: Some(ext::khr_gl_event::clCreateEventFromGLsyncKHR),
    clCreateFromGLTexture: Some(ext::khr_gl_sharing::clCreateFromGLTexture),

    clCreateImage: Some(image::clCreateImage),
    clCreateImage2D: Some(image::clCreateImage2D),
    clCreateImage3D: Some(image::clCreateImage3D),
    clCreateImageWithProperties: Some(image::clCreateImageWithProperties),
    clGetSupportedImageFormats: Some(image::clGetSupportedImageFormats),
    clGetImageInfo: Some(image::clGetImageInfo),

    clEnqueueReadImage: Some(image_transfer::clEnqueueReadImage),
    clEnqueueWriteImage: Some(image_transfer::clEnqueueWriteImage),
    clEnqueueCopyImage: Some(image_transfer::clEnqueueCopyImage),
    clEnqueueCopyImageToBuffer: Some(image_transfer::clEnqueueCopyImageToBuffer),
    clEnqueueCopyBufferToImage: Some(image_transfer::clEnqueueCopyBufferToImage),
    clEnqueueFillImage: Some(image_transfer::clEnqueueFillImage),
    clEnqueueMapImage: Some(image_transfer::clEnqueueMapImage),

    clCreateKernel: Some(kernel::clCreateKernel),
    clCreateKernelsInProgram: Some(kernel::clCreateKernelsInProgram),
    clRetainKernel: Some(kernel::clRetainKernel),
    clReleaseKernel: Some(kernel::clReleaseKernel),
    clSetKernelArg: Some(kernel::clSetKernelArg),
    clGetKernelInfo: Some(kernel::clGetKernelInfo),
    clGetKernelWorkGroupInfo: Some(kernel::clGetKernelWorkGroupInfo),
    clGetKernelArgInfo: Some(kernel::clGetKernelArgInfo),
    clCloneKernel: Some(kernel::clCloneKernel),
    clGetKernelSubGroupInfo: Some(kernel::clGetKernelSubGroupInfo),

    clEnqueueMapBuffer: Some(map::clEnqueueMapBuffer),
    clEnqueueUnmapMemObject: Some(map::clEnqueueUnmapMemObject),
    clEnqueueMigrateMemObjects: Some(map::clEnqueueMigrateMemObjects),

    clCreateBuffer: Some(memory::clCreateBuffer),
    clRetainMemObject: Some(memory::clRetainMemObject),
    clReleaseMemObject: Some(memory::clReleaseMemObject),
    clGetMemObjectInfo: Some(memory::clGetMemObjectInfo),
    clCreateSubBuffer: Some(memory::clCreateSubBuffer),
    clSetMemObjectDestructorCallback: Some(memory::clSetMemObjectDestructorCallback),
    clCreateBufferWithProperties: Some(memory::clCreateBufferWithProperties),

    clCreatePipe: Some(pipe::clCreatePipe),
    clGetPipeInfo: Some(pipe::clGetPipeInfo),

    clUnloadCompiler: Some(platform::clUnloadCompiler),
    clUnloadPlatformCompiler: Some(platform::clUnloadPlatformCompiler),

    clCreateProgramWithSource: Some(program::clCreateProgramWithSource),
    clCreateProgramWithBinary: Some(program::clCreateProgramWithBinary),
    clCreateProgramWithIL: Some(program::clCreateProgramWithIL),
    clSetProgramSpecializationConstant: Some(program::clSetProgramSpecializationConstant),
    clRetainProgram: Some(program::clRetainProgram),
    clReleaseProgram: Some(program::clReleaseProgram),
    clGetProgramInfo: Some(program::clGetProgramInfo),

    clCreateCommandQueue: Some(queue::clCreateCommandQueue),
    clRetainCommandQueue: Some(queue::clRetainCommandQueue),
    clReleaseCommandQueue: Some(queue::clReleaseCommandQueue),
    clGetCommandQueueInfo: Some(queue::clGetCommandQueueInfo),
    clFlush: Some(queue::clFlush),
    clFinish: Some(queue::clFinish),
    clEnqueueMarker: Some(queue::clEnqueueMarker),
    clEnqueueWaitForEvents: Some(queue::clEnqueueWaitForEvents),
    clEnqueueBarrier: Some(queue::clEnqueueBarrier),
    clEnqueueMarkerWithWaitList: Some(queue::clEnqueueMarkerWithWaitList),
    clEnqueueBarrierWithWaitList: Some(queue::clEnqueueBarrierWithWaitList),
    clCreateCommandQueueWithProperties: Some(queue::clCreateCommandQueueWithProperties),

    clCreateSampler: Some(sampler::clCreateSampler),
    clCreateSamplerWithProperties: Some(sampler::clCreateSamplerWithProperties),
    clRetainSampler: Some(sampler::clRetainSampler),
    clReleaseSampler: Some(sampler::clReleaseSampler),
    clGetSamplerInfo: Some(sampler::clGetSamplerInfo),

    clSVMAlloc: Some(shared::clSVMAlloc),
    clSVMFree: Some(shared::clSVMFree),
    clEnqueueSVMFree: Some(shared::clEnqueueSVMFree),
    clEnqueueSVMMemcpy: Some(shared::clEnqueueSVMMemcpy),
    clEnqueueSVMMemFill: Some(shared::clEnqueueSVMMemFill),
    clEnqueueSVMMap: Some(shared::clEnqueueSVMMap),
    clEnqueueSVMUnmap: Some(shared::clEnqueueSVMUnmap),
    clEnqueueSVMMigrateMem: Some(shared::clEnqueueSVMMigrateMem),
    clSetKernelArgSVMPointer: Some(shared::clSetKernelArgSVMPointer),
    clSetKernelExecInfo: Some(indirect::clSetKernelExecInfo),

    clEnqueueReadBuffer: Some(transfer::clEnqueueReadBuffer),
    clEnqueueWriteBuffer: Some(transfer::clEnqueueWriteBuffer),
    clEnqueueCopyBuffer: Some(transfer::clEnqueueCopyBuffer),
    clEnqueueReadBufferRect: Some(transfer::clEnqueueReadBufferRect),
    clEnqueueWriteBufferRect: Some(transfer::clEnqueueWriteBufferRect),
    clEnqueueCopyBufferRect: Some(transfer::clEnqueueCopyBufferRect),
    clEnqueueFillBuffer: Some(transfer::clEnqueueFillBuffer),

    // Optional features that the device reports as absent.
    clCreateFromEGLImageKHR: Some(absent::clCreateFromEGLImageKHR),
    clEnqueueAcquireEGLObjectsKHR: Some(absent::clEnqueueAcquireEGLObjectsKHR),
    clEnqueueReleaseEGLObjectsKHR: Some(absent::clEnqueueReleaseEGLObjectsKHR),
    clCreateEventFromEGLSyncKHR: Some(absent::clCreateEventFromEGLSyncKHR),
    clGetDeviceIDsFromD3D10KHR: Some(absent::clGetDeviceIDsFromD3D10KHR),
    clCreateFromD3D10BufferKHR: Some(absent::clCreateFromD3D10BufferKHR),
    clCreateFromD3D10Texture2DKHR: Some(absent::clCreateFromD3D10Texture2DKHR),
    clCreateFromD3D10Texture3DKHR: Some(absent::clCreateFromD3D10Texture3DKHR),
    clEnqueueAcquireD3D10ObjectsKHR: Some(absent::clEnqueueAcquireD3D10ObjectsKHR),
    clEnqueueReleaseD3D10ObjectsKHR: Some(absent::clEnqueueReleaseD3D10ObjectsKHR),
    clGetDeviceIDsFromD3D11KHR: Some(absent::clGetDeviceIDsFromD3D11KHR),
    clCreateFromD3D11BufferKHR: Some(absent::clCreateFromD3D11BufferKHR),
    clCreateFromD3D11Texture2DKHR: Some(absent::clCreateFromD3D11Texture2DKHR),
    clCreateFromD3D11Texture3DKHR: Some(absent::clCreateFromD3D11Texture3DKHR),
    clCreateFromDX9MediaSurfaceKHR: Some(absent::clCreateFromDX9MediaSurfaceKHR),
    clEnqueueAcquireD3D11ObjectsKHR: Some(absent::clEnqueueAcquireD3D11ObjectsKHR),
    clEnqueueReleaseD3D11ObjectsKHR: Some(absent::clEnqueueReleaseD3D11ObjectsKHR),
    clGetDeviceIDsFromDX9MediaAdapterKHR: Some(absent::clGetDeviceIDsFromDX9MediaAdapterKHR),
    clEnqueueAcquireDX9MediaSurfacesKHR: Some(absent::clEnqueueAcquireDX9MediaSurfacesKHR),
    clEnqueueReleaseDX9MediaSurfacesKHR: Some(absent::clEnqueueReleaseDX9MediaSurfacesKHR),
    clCreateSubDevicesEXT: Some(absent::clCreateSubDevicesEXT),
    clCreateSubDevices: Some(absent::clCreateSubDevices),
    clSetCommandQueueProperty: Some(absent::clSetCommandQueueProperty),
    clEnqueueNativeKernel: Some(absent::clEnqueueNativeKernel),
    clCreateProgramWithBuiltInKernels: Some(absent::clCreateProgramWithBuiltInKernels),
    clSetProgramReleaseCallback: Some(absent::clSetProgramReleaseCallback),
};
