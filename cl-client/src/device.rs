//! A device with a context and an in-order queue.

use crate::error::{Error, Result};
use crate::loader::{call, create, query_text};
use opencl_sys::*;
use std::{ptr, rc::Rc};

/// Clones share the context and the queue.
#[derive(Clone)]
pub struct Device(Rc<Handles>);

struct Handles {
    platform: cl_platform_id,
    device: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
}

impl Device {
    /// Opens the first device of the first platform. `OCL_ICD_VENDORS` chooses the driver.
    pub fn open() -> Result<Self> {
        let mut platform = ptr::null_mut();
        let mut device = ptr::null_mut();
        // SAFETY: each output has room for the one handle asked for, and each handle is used
        // only after the call that made it has succeeded.
        unsafe {
            match call!(clGetPlatformIDs(1, &mut platform, ptr::null_mut())) {
                Err(Error::Call { status: CL_PLATFORM_NOT_FOUND_KHR, .. }) => {
                    return Err(Error::NoPlatform);
                }
                other => other?,
            }
            call!(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, ptr::null_mut()))?;
            let context = create!(clCreateContext(ptr::null(), 1, &device, None, ptr::null_mut()))?;
            let mut handles = Handles { platform, device, context, queue: ptr::null_mut() };
            handles.queue = create!(clCreateCommandQueue(context, device, 0))?;
            Ok(Self(Rc::new(handles)))
        }
    }

    /// The names of all platforms that offer an Intel GPU, in the loader's order.
    pub fn platforms_with_intel_gpus() -> Result<Vec<String>> {
        const INTEL: cl_uint = 0x8086;
        let mut count = 0;
        // SAFETY: it only counts.
        unsafe { call!(clGetPlatformIDs(0, ptr::null_mut(), &mut count))? };
        let mut platforms = vec![ptr::null_mut(); count as usize];
        // SAFETY: there is room for `count` handles.
        unsafe { call!(clGetPlatformIDs(count, platforms.as_mut_ptr(), ptr::null_mut()))? };
        let vendor_of_gpu = |platform| -> Result<cl_uint> {
            let mut device = ptr::null_mut();
            let mut vendor: cl_uint = 0;
            let (size, value) = (size_of_val(&vendor), (&raw mut vendor).cast());
            // SAFETY: each output has the size that the call is told.
            unsafe {
                call!(clGetDeviceIDs(
                    platform,
                    CL_DEVICE_TYPE_GPU,
                    1,
                    &mut device,
                    ptr::null_mut()
                ))?;
                call!(clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, size, value, ptr::null_mut()))?;
            }
            Ok(vendor)
        };
        platforms.retain(|&platform| vendor_of_gpu(platform).is_ok_and(|vendor| vendor == INTEL));
        platforms.into_iter().map(name_of).collect()
    }

    pub fn platform_name(&self) -> Result<String> {
        name_of(self.platform())
    }

    pub fn name(&self) -> Result<String> {
        self.text(CL_DEVICE_NAME)
    }

    /// Whether the device lists this extension or OpenCL C feature.
    pub fn offers(&self, name: &str) -> Result<bool> {
        let is_feature = name.starts_with("__");
        let list =
            self.text(if is_feature { CL_DEVICE_OPENCL_C_FEATURES } else { CL_DEVICE_EXTENSIONS })?;
        // Features come as records, in which a version's bytes precede each name.
        Ok(list.split([' ', '\0']).any(|listed| listed.ends_with(name)))
    }

    fn text(&self, name: cl_device_info) -> Result<String> {
        // SAFETY: `query_text` passes a buffer of the size that it states.
        query_text(|size, value, size_out| unsafe {
            call!(clGetDeviceInfo(self.id(), name, size, value, size_out))
        })
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: `self` holds a reference to the queue.
        unsafe { call!(clFinish(self.queue())) }
    }

    pub fn platform(&self) -> cl_platform_id {
        self.0.platform
    }

    pub fn id(&self) -> cl_device_id {
        self.0.device
    }

    pub fn context(&self) -> cl_context {
        self.0.context
    }

    pub fn queue(&self) -> cl_command_queue {
        self.0.queue
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        // SAFETY: each handle holds one reference, and is not used again. The loader refuses a
        // null queue.
        unsafe {
            let _ = call!(clReleaseCommandQueue(self.queue));
            let _ = call!(clReleaseContext(self.context));
        }
    }
}

fn name_of(platform: cl_platform_id) -> Result<String> {
    // SAFETY: `query_text` passes a buffer of the size that it states.
    query_text(|size, value, size_out| unsafe {
        call!(clGetPlatformInfo(platform, CL_PLATFORM_NAME, size, value, size_out))
    })
}
