//! Two-dimensional images.

use crate::argument::Argument;
use crate::buffer::Buffer;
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

const ORIGIN: [usize; 3] = [0; 3];

/// Enqueues a command with no wait list and no event.
macro_rules! enqueue {
    ($image:ident, $function:ident($($argument:expr),*)) => {
        call!($function($image.device.queue(), $image.handle, $($argument,)* 0, ptr::null(), ptr::null_mut()))
    };
}

impl Image {
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; self.bytes];
        self.read_into(&mut bytes).map(|()| bytes)
    }

    pub fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        assert_eq!(bytes.len(), self.bytes, "the bytes are not as many as the image's");
        let [origin, region] = [ORIGIN.as_ptr(), self.region.as_ptr()];
        let host = bytes.as_mut_ptr().cast();
        // SAFETY: the read blocks, and fills exactly `bytes`.
        unsafe { enqueue!(self, clEnqueueReadImage(CL_TRUE, origin, region, 0, 0, host)) }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        assert_eq!(bytes.len(), self.bytes, "the bytes are not as many as the image's");
        let [origin, region] = [ORIGIN.as_ptr(), self.region.as_ptr()];
        let host = bytes.as_ptr().cast_mut().cast();
        // SAFETY: the write blocks, and reads exactly `bytes`.
        unsafe { enqueue!(self, clEnqueueWriteImage(CL_TRUE, origin, region, 0, 0, host)) }
    }

    /// `color` holds the bits of each channel.
    pub fn fill(&self, color: [u32; 4]) -> Result<()> {
        let [origin, region] = [ORIGIN.as_ptr(), self.region.as_ptr()];
        // SAFETY: the driver copies the four channels during the call.
        unsafe { enqueue!(self, clEnqueueFillImage(color.as_ptr().cast(), origin, region)) }
    }

    pub fn copy_to(&self, target: &Image) -> Result<()> {
        let [origin, region] = [ORIGIN.as_ptr(), self.region.as_ptr()];
        // SAFETY: the handles are live, and the driver checks the sizes.
        unsafe { enqueue!(self, clEnqueueCopyImage(target.handle, origin, origin, region)) }
    }

    pub fn copy_to_buffer<T: Pod>(&self, target: &Buffer<T>) -> Result<()> {
        let [origin, region] = [ORIGIN.as_ptr(), self.region.as_ptr()];
        // SAFETY: the handles are live, and the driver checks the sizes.
        unsafe { enqueue!(self, clEnqueueCopyImageToBuffer(target.raw(), origin, region, 0)) }
    }

    /// Maps the image for reading and writing, and gives it back.
    pub fn map_and_unmap(&self) -> Result<()> {
        let mut row_pitch = 0;
        // SAFETY: the mapping blocks, and is ended unused.
        unsafe {
            let mapped = create!(clEnqueueMapImage(
                self.device.queue(),
                self.handle,
                CL_TRUE,
                CL_MAP_READ | CL_MAP_WRITE,
                ORIGIN.as_ptr(),
                self.region.as_ptr(),
                &mut row_pitch,
                ptr::null_mut(),
                0,
                ptr::null(),
                ptr::null_mut()
            ))?;
            enqueue!(self, clEnqueueUnmapMemObject(mapped))
        }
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
