//! Images of every kind, made through the C API.

use opencl_sys::*;
use std::ptr::{null, null_mut};
use utests::{Argument, device};

/// Four bytes for each texel. The third size is the depth or the array's.
pub struct Image {
    handle: cl_mem,
    region: [usize; 3],
}

impl Image {
    pub fn new(
        kind: cl_mem_object_type,
        channel: cl_channel_type,
        size: [usize; 3],
        texels: &[u32],
    ) -> Image {
        let format =
            cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: channel };
        let description = cl_image_desc {
            image_type: kind,
            image_width: size[0],
            image_height: size[1],
            image_depth: size[2],
            image_array_size: size[2],
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        assert_eq!(texels.len(), size.iter().product::<usize>());
        let data = texels.as_ptr().cast_mut().cast();
        let mut status = 0;
        // SAFETY: the texels fill the image, and are only read.
        let handle = unsafe {
            clCreateImage(
                device().context(),
                CL_MEM_COPY_HOST_PTR,
                &format,
                &description,
                data,
                &mut status,
            )
        };
        assert_eq!(status, CL_SUCCESS);
        let is_lines = kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
        Image { handle, region: if is_lines { [size[0], size[2], 1] } else { size } }
    }

    pub fn texels(&self) -> Vec<u32> {
        let mut texels = vec![0; self.region.iter().product()];
        // SAFETY: the read blocks, and the vector holds the region.
        let status = unsafe {
            clEnqueueReadImage(
                device().queue(),
                self.handle,
                CL_TRUE,
                [0; 3].as_ptr(),
                self.region.as_ptr(),
                0,
                0,
                texels.as_mut_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        assert_eq!(status, CL_SUCCESS);
        texels
    }
}

impl Argument for Image {
    fn encode(&self) -> (usize, Option<Vec<u8>>) {
        (self.handle as usize).encode()
    }
}

pub fn plane(channel: cl_channel_type, width: usize, texels: &[u32]) -> Image {
    Image::new(CL_MEM_OBJECT_IMAGE2D, channel, [width, texels.len() / width, 1], texels)
}
