//! Two-dimensional images.

use crate::argument::Argument;
use crate::device::Device;
use crate::error::Result;
use crate::loader::{call, create};
use bytemuck::Pod;
use opencl_sys::*;
use std::ptr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Rgba8,
    R32Unsigned,
    R32Float,
    Rgba32Float,
}

impl Format {
    pub fn texel_bytes(self) -> usize {
        if self == Format::Rgba32Float { 16 } else { 4 }
    }

    fn raw(self) -> cl_image_format {
        let (image_channel_order, image_channel_data_type) = match self {
            Format::Rgba8 => (CL_RGBA, CL_UNORM_INT8),
            Format::R32Unsigned => (CL_R, CL_UNSIGNED_INT32),
            Format::R32Float => (CL_R, CL_FLOAT),
            Format::Rgba32Float => (CL_RGBA, CL_FLOAT),
        };
        cl_image_format { image_channel_order, image_channel_data_type }
    }
}

pub struct Image {
    device: Device,
    handle: cl_mem,
    region: [usize; 3],
    bytes: usize,
}

impl Device {
    /// Makes a read-write image that holds a copy of `texels`, which must fill it.
    pub fn image<T: Pod>(
        &self,
        format: Format,
        [width, height]: [usize; 2],
        texels: &[T],
    ) -> Result<Image> {
        let bytes = size_of_val(texels);
        assert_eq!(
            bytes,
            width * height * format.texel_bytes(),
            "the texels do not fill the image"
        );
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let host = texels.as_ptr().cast_mut().cast();
        // SAFETY: zeros are a valid description. The driver reads only `texels`, during the call.
        let handle = unsafe {
            let shape = cl_image_desc {
                image_type: CL_MEM_OBJECT_IMAGE2D,
                image_width: width,
                image_height: height,
                ..std::mem::zeroed()
            };
            create!(clCreateImage(self.context(), flags, &format.raw(), &shape, host))
        }?;
        Ok(Image { device: self.clone(), handle, region: [width, height, 1], bytes })
    }
}

impl Image {
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; self.bytes];
        // SAFETY: the read blocks, and fills exactly `bytes`.
        unsafe {
            call!(clEnqueueReadImage(
                self.device.queue(),
                self.handle,
                CL_TRUE,
                [0; 3].as_ptr(),
                self.region.as_ptr(),
                0,
                0,
                bytes.as_mut_ptr().cast(),
                0,
                ptr::null(),
                ptr::null_mut(),
            ))
        }?;
        Ok(bytes)
    }
}

impl Argument for Image {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        (self.handle as usize).encode()
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: the handle holds one reference, and is not used again.
        let _ = unsafe { call!(clReleaseMemObject(self.handle)) };
    }
}
