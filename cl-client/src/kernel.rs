//! Kernels and their launches.

use crate::argument::Argument;
use crate::device::Device;
use crate::error::Result;
use crate::loader::call;
use opencl_sys::*;
use std::ptr;

pub struct Kernel {
    pub(crate) device: Device,
    pub(crate) handle: cl_kernel,
}

impl Kernel {
    /// Sets the arguments, launches, and waits. An empty `local` leaves the choice to the driver.
    pub fn run(
        &self,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        self.run_at(arguments, &[], global, local)
    }

    /// Like [`run`](Self::run), with a global offset unless `offset` is empty.
    pub fn run_at(
        &self,
        arguments: &[&dyn Argument],
        offset: &[usize],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        self.enqueue(arguments, offset, global, local)?;
        self.device.finish()
    }

    /// Like [`run_at`](Self::run_at), but leaves the waiting to [`Device::finish`].
    pub fn enqueue(
        &self,
        arguments: &[&dyn Argument],
        offset: &[usize],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            let (size, bytes) = argument.encode();
            let value = bytes.as_ref().map_or(ptr::null(), |bytes| bytes.as_ptr().cast());
            // SAFETY: `value` is null or holds `size` bytes.
            unsafe { call!(clSetKernelArg(self.handle, index, size, value)) }?;
        }
        let optional = |sizes: &[usize]| {
            assert!(sizes.is_empty() || sizes.len() == global.len(), "dimensions differ");
            if sizes.is_empty() { ptr::null() } else { sizes.as_ptr() }
        };
        // SAFETY: each array is null or has one entry per dimension.
        unsafe {
            call!(clEnqueueNDRangeKernel(
                self.device.queue(),
                self.handle,
                global.len() as cl_uint,
                optional(offset),
                global.as_ptr(),
                optional(local),
                0,
                ptr::null(),
                ptr::null_mut(),
            ))
        }
    }

    pub fn raw(&self) -> cl_kernel {
        self.handle
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the handle holds one reference, and is not used again.
        let _ = unsafe { call!(clReleaseKernel(self.handle)) };
    }
}
