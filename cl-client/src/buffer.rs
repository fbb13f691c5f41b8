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
        self.make_buffer(CL_MEM_READ_WRITE, data.len(), Some(data))
    }

    /// The same, but one that kernels must not write.
    pub fn read_only_buffer<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.make_buffer(CL_MEM_READ_ONLY, data.len(), Some(data))
    }

    pub fn unset_buffer<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        self.make_buffer(CL_MEM_READ_WRITE, length, None)
    }

    /// `data` has `length` elements.
    fn make_buffer<T: Pod>(
        &self,
        access: cl_mem_flags,
        length: usize,
        data: Option<&[T]>,
    ) -> Result<Buffer<T>> {
        let flags = access | data.map_or(0, |_| CL_MEM_COPY_HOST_PTR);
        let host = data.map_or(ptr::null(), <[T]>::as_ptr).cast_mut().cast();
        let bytes = length.saturating_mul(size_of::<T>());
        // SAFETY: the driver only reads `data`, which has that many bytes, and only during the call.
        let handle = unsafe { create!(clCreateBuffer(self.context(), flags, bytes, host)) }?;
        Ok(Buffer { device: self.clone(), handle, length, element: PhantomData })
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
