//! `cl_intel_planar_yuv`.

use super::{format, invert, inverted, inverter, noise, packed, plane, size_of_image, transfer};
use crate::support::*;

const NO_ACCESS: cl_mem_flags = CL_MEM_NO_ACCESS_INTEL as _;
const SEALED: cl_mem_flags = NO_ACCESS | CL_MEM_HOST_NO_ACCESS;
const OPEN: cl_mem_flags = SEALED | CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL as cl_mem_flags;

fn nv12(flags: cl_mem_flags, shape: cl_image_desc, host: *mut c_void) -> Outcome<cl_mem> {
    make!(clCreateImage(
        device().context(),
        flags,
        &format(CL_NV12_INTEL, CL_UNORM_INT8),
        &shape,
        host
    ))
}

fn plane_of(buffer: cl_mem, image_depth: usize, order: cl_channel_order) -> Outcome<cl_mem> {
    let shape = cl_image_desc { buffer, image_depth, ..plane([0, 0], 0) };
    let format = format(order, CL_UNORM_INT8);
    make!(clCreateImage(device().context(), CL_MEM_READ_WRITE, &format, &shape, null_mut()))
}

#[test]
fn kernels_and_transfers_reach_each_plane() {
    let [width, height] = [140, 36];
    let pitch = 144;
    let queue = device().queue();
    let kernel = inverter(device().context());
    let mut host = noise(pitch * height * 3 / 2);
    let shape = plane([width, height], pitch);
    let memory = buffer(&host);
    let to = nv12(OPEN, plane([width, height], 0), null_mut()).unwrap();
    for from in [
        nv12(OPEN | CL_MEM_COPY_HOST_PTR, shape, out(&mut host)),
        nv12(OPEN | CL_MEM_USE_HOST_PTR, shape, out(&mut host)),
        nv12(OPEN, cl_image_desc { buffer: memory.raw(), ..shape }, null_mut()),
    ] {
        let planes = [(0, CL_R), (1, CL_RG)].map(|(index, order)| {
            let [source, target] =
                [from.unwrap(), to].map(|it| plane_of(it, index, order).unwrap());
            assert_eq!(size_of_image(source), [width >> index, height >> index]);
            invert(queue, kernel, source, target).unwrap();
            target
        });
        let found = planes.map(|plane| transfer(queue, plane, None).unwrap()).concat();
        assert_same(&found, &inverted(&packed(&host, pitch, width, height * 3 / 2)), "planes");
        planes.iter().for_each(|&plane| _ = transfer(queue, plane, Some(&vec![0; width * height])));
    }

    let whole = nv12(OPEN | CL_MEM_USE_HOST_PTR, shape, out(&mut host)).unwrap();
    let chroma = plane_of(whole, 1, CL_RG).unwrap();
    let at = [1, 2, 0];
    let size = [1; 3];
    let mut row = 0;
    let mapped = make!(clEnqueueMapImage(
        queue,
        chroma,
        CL_TRUE,
        CL_MAP_READ,
        &at[0],
        &size[0],
        &mut row,
        null_mut(),
        0,
        null(),
        null_mut()
    ));
    assert_eq!((mapped, row), (Ok(out(&mut host[(height + 2) * pitch + 2..])), pitch));
}

#[test]
fn what_the_extension_forbids_is_refused() {
    let context = device().context();
    let size = plane([8, 8], 0);
    let is_listed = |flags| {
        let mut list = [format(0, 0); 100];
        let kind = CL_MEM_OBJECT_IMAGE2D;
        check!(clGetSupportedImageFormats(
            context,
            flags,
            kind,
            100,
            list.as_mut_ptr(),
            null_mut()
        ));
        list.iter().any(|format| format.image_channel_order == CL_NV12_INTEL)
    };
    assert_eq!(
        [NO_ACCESS, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE].map(is_listed),
        [true, false, false]
    );

    let widest: usize =
        query!(clGetDeviceInfo(device().id(), CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL));
    assert!(nv12(OPEN, plane([widest, 4], 0), null_mut()).is_ok());
    for (flags, shape, error) in [
        (NO_ACCESS, size, CL_INVALID_VALUE),
        (OPEN | CL_MEM_READ_ONLY, size, CL_INVALID_VALUE),
        (OPEN, plane([10, 8], 0), CL_INVALID_IMAGE_DESCRIPTOR),
        (OPEN, plane([8, 6], 0), CL_INVALID_IMAGE_DESCRIPTOR),
        (OPEN, plane([widest + 4, 8], 0), CL_INVALID_IMAGE_SIZE),
        (
            OPEN,
            cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D, ..size },
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
        ),
    ] {
        assert_eq!(nv12(flags, shape, null_mut()), Err(error));
    }
    let luma_only = buffer(&[0u8; 64]);
    let cramped = cl_image_desc { buffer: luma_only.raw(), ..size };
    assert_eq!(nv12(OPEN, cramped, null_mut()), Err(CL_INVALID_IMAGE_DESCRIPTOR));

    let [open, sealed] = [OPEN, SEALED].map(|flags| nv12(flags, size, null_mut()).unwrap());
    assert_eq!(plane_of(sealed, 0, CL_R), Err(CL_INVALID_VALUE));
    assert_eq!(plane_of(open, 1, CL_R), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    assert_eq!(plane_of(open, 2, CL_R), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    assert_eq!(transfer(device().queue(), open, None), Err(CL_INVALID_OPERATION));
    check!(clSetKernelArg(inverter(context), 0, 8, input(&[open])), CL_INVALID_ARG_VALUE);
}
