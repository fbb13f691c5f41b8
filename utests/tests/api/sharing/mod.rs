//! Frames without a copy: dma-bufs, VA-API surfaces and planar images.

mod dma_buf;
mod exporter;
mod libva;
mod planar;
mod video;

use crate::support::*;
use std::ffi::CStr;

type HandOver = unsafe extern "C" fn(
    cl_command_queue,
    u32,
    *const cl_mem,
    u32,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

/// Acquires or releases, and gives the command's event.
fn hand_over(name: &CStr, queue: cl_command_queue, memory: &[cl_mem]) -> Outcome<cl_event> {
    let entry: HandOver = extension_function(name);
    let list = if memory.is_empty() { null() } else { memory.as_ptr() };
    enqueue!(entry(queue, memory.len() as u32, list))
}

fn format(order: cl_channel_order, data_type: cl_channel_type) -> cl_image_format {
    cl_image_format { image_channel_order: order, image_channel_data_type: data_type }
}

fn plane([image_width, image_height]: [usize; 2], image_row_pitch: usize) -> cl_image_desc {
    let image_type = CL_MEM_OBJECT_IMAGE2D;
    // SAFETY: zeros are a valid description.
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_row_pitch,
        ..unsafe { std::mem::zeroed() }
    }
}

fn noise(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| random.u8(..)))
}

fn inverted(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().map(|byte| !byte).collect()
}

/// The first `row_bytes` of each row.
fn packed(bytes: &[u8], pitch: usize, row_bytes: usize, rows: usize) -> Vec<u8> {
    bytes.chunks(pitch).take(rows).flat_map(|row| &row[..row_bytes]).copied().collect()
}

fn size_of_image(image: cl_mem) -> [usize; 2] {
    [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT].map(|name| query!(clGetImageInfo(image, name)))
}

/// Moves a whole image's pixels in, or out if there are none, and gives them.
fn transfer(queue: cl_command_queue, image: cl_mem, pixels: Option<&[u8]>) -> Outcome<Vec<u8>> {
    let [width, height] = size_of_image(image);
    let element: usize = query!(clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE));
    let mut bytes = pixels.map_or(vec![0; width * height * element], Vec::from);
    let at = [0; 3];
    let all = [width, height, 1];
    let place = out(&mut bytes);
    let event = match pixels {
        Some(_) => {
            enqueue!(clEnqueueWriteImage(queue, image, CL_TRUE, &at[0], &all[0], 0, 0, place))
        }
        None => enqueue!(clEnqueueReadImage(queue, image, CL_TRUE, &at[0], &all[0], 0, 0, place)),
    };
    check!(clReleaseEvent(event?));
    Ok(bytes)
}

/// A kernel that inverts every bit of an image of normalised unsigned channels.
fn inverter(context: cl_context) -> cl_kernel {
    let mut source = c"kernel void invert(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, 1 - read_imagef(from, at));
    }"
    .as_ptr();
    let program = make!(clCreateProgramWithSource(context, 1, &mut source, null())).unwrap();
    check!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    make!(clCreateKernel(program, c"invert".as_ptr())).unwrap()
}

/// Enqueues that kernel, and does not wait.
fn invert(queue: cl_command_queue, kernel: cl_kernel, from: cl_mem, to: cl_mem) -> Outcome<()> {
    for (index, image) in (0..).zip([from, to]) {
        check!(clSetKernelArg(kernel, index, 8, input(&[image])));
    }
    let size = size_of_image(to);
    let event = enqueue!(clEnqueueNDRangeKernel(queue, kernel, 2, null(), &size[0], null()))?;
    check!(clReleaseEvent(event));
    Ok(())
}
