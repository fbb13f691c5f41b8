//! Typed buffers.

use crate::argument::Argument;
use crate::device::Device;
use crate::error::Result;
use crate::loader::{call, create};
use bytemuck::Pod;
use opencl_sys::*;
use std::{marker::PhantomData, ptr};

pub struct Buffer<T> {
    device: Device,
    handle: cl_mem,
    length: usize,
    element: PhantomData<T>,
}

impl Device {
    /// Makes a read-write buffer that holds a copy of `data`.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let host = data.as_ptr().cast_mut().cast();
        // SAFETY: the driver only reads `data`, and only during the call.
        let handle =
            unsafe { create!(clCreateBuffer(self.context(), flags, size_of_val(data), host)) }?;
        Ok(Buffer { device: self.clone(), handle, length: data.len(), element: PhantomData })
    }
}

impl<T: Pod> Buffer<T> {
    pub fn read(&self) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); self.length];
        // SAFETY: the read blocks, and fills exactly `data`, for which any bytes are valid.
        unsafe {
            call!(clEnqueueReadBuffer(
                self.device.queue(),
                self.handle,
                CL_TRUE,
                0,
                size_of_val(&data[..]),
                data.as_mut_ptr().cast(),
                0,
                ptr::null(),
                ptr::null_mut(),
            ))
        }?;
        Ok(data)
    }

    pub fn raw(&self) -> cl_mem {
        self.handle
    }
}

impl<T> Argument for Buffer<T> {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        (self.handle as usize).encode()
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the handle holds one reference, and is not used again.
        let _ = unsafe { call!(clReleaseMemObject(self.handle)) };
    }
}
