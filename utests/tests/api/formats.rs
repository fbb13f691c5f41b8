//! The formats that are not red, green, blue and alpha in order.

use crate::images::{create, describe, format};
use crate::support::*;

const READ: &str = "kernel void k(global float4 *out, read_only image2d_t image) {
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int x = get_global_id(0);
    out[x] = x < 2 ? read_imagef(image, (int2)(x, 0)) : read_imagef(image, border, (int2)(x, 0));
}";

fn image(flags: cl_mem_flags, format: cl_image_format, pixels: &[u8]) -> Outcome<cl_mem> {
    let description = describe(CL_MEM_OBJECT_IMAGE2D, [4, 1, 1]);
    create(flags | CL_MEM_COPY_HOST_PTR, format, description, input(pixels))
}

/// An image's four pixels, and then its border.
fn colours(image: cl_mem) -> Vec<[f32; 4]> {
    let kernel = build(READ, "").kernel("k").unwrap();
    let found = buffer(&[[0f32; 4]; 5]);
    for (index, memory) in (0..).zip([found.raw(), image]) {
        check!(clSetKernelArg(kernel.raw(), index, size_of::<cl_mem>(), input(&[memory])));
    }
    assert_eq!(launch_unobserved(device().queue(), kernel.raw(), 5), CL_SUCCESS);
    read(&found)
}

fn fill(image: cl_mem, colour: [f32; 4]) -> Outcome<cl_event> {
    let [origin, region] = [[0, 0, 0], [4, 1, 1]];
    let queue = device().queue();
    enqueue!(clEnqueueFillImage(queue, image, input(&colour), origin.as_ptr(), region.as_ptr()))
}

fn assert_near(found: [f32; 4], expected: [f32; 4], what: impl std::fmt::Debug) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.004);
    assert!(is_near, "{what:x?}: {found:?} is not {expected:?}");
}

#[test]
fn one_value_is_alpha_luminance_or_intensity() {
    for (order, expected, border_alpha) in [
        (CL_A, [0.0, 0.0, 0.0, 0.75], 0.0),
        (CL_LUMINANCE, [0.25, 0.25, 0.25, 1.0], 1.0),
        (CL_INTENSITY, [0.25; 4], 0.0),
    ] {
        for data_type in [CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT] {
            let image = image(CL_MEM_READ_ONLY, format(order, data_type), &[0; 16]).unwrap();
            fill(image, [0.25, 0.5, 0.5, 0.75]).unwrap();
            let found = colours(image);
            found[..4].iter().for_each(|&it| assert_near(it, expected, (order, data_type)));
            assert_eq!(found[4], [0.0, 0.0, 0.0, border_alpha], "{order:#x}");
        }
    }
}

#[test]
fn srgb_is_encoded_by_fills_and_decoded_by_reads_but_not_by_a_view() {
    for (order, plain) in [(CL_sRGBA, CL_RGBA), (CL_sBGRA, CL_BGRA)] {
        let curved = image(CL_MEM_READ_ONLY, format(order, CL_UNORM_INT8), &[0; 16]).unwrap();
        fill(curved, [0.5, 0.002, 1.0, 0.5]).unwrap();
        assert_near(colours(curved)[3], [0.5, 0.002, 1.0, 0.5], order);
        let description =
            cl_image_desc { buffer: curved, ..describe(CL_MEM_OBJECT_IMAGE2D, [4, 1, 1]) };
        let view = create(0, format(plain, CL_UNORM_INT8), description, null()).unwrap();
        assert_near(colours(view)[3], [188.0, 7.0, 255.0, 128.0].map(|it| it / 255.0), order);
    }
}

#[test]
fn packed_yuv_reads_as_v_y_and_u() {
    let [y, u, v] = [[10, 20, 30, 40], [100, 110, 0, 0], [200, 210, 0, 0]];
    for (order, arrange) in [
        (CL_YUYV_INTEL, (|a, b, u, v| [a, u, b, v]) as fn(u8, u8, u8, u8) -> [u8; 4]),
        (CL_UYVY_INTEL, |a, b, u, v| [u, a, v, b]),
        (CL_YVYU_INTEL, |a, b, u, v| [a, v, b, u]),
        (CL_VYUY_INTEL, |a, b, u, v| [v, a, u, b]),
    ] {
        let pairs = [0, 1].map(|at| arrange(y[2 * at], y[2 * at + 1], u[at], v[at]));
        let format = format(order, CL_UNORM_INT8);
        let image = image(CL_MEM_READ_ONLY, format, pairs.as_flattened()).unwrap();
        for (x, found) in colours(image).into_iter().take(4).enumerate() {
            let expected = [v[x / 2], y[x], u[x / 2], 255].map(|it| f32::from(it) / 255.0);
            assert_near(found, expected, (order, x));
        }
        assert_eq!(fill(image, [0.0; 4]), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
        let odd = describe(CL_MEM_OBJECT_IMAGE2D, [3, 1, 1]);
        assert_eq!(create(CL_MEM_READ_ONLY, format, odd, null()), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    }
}

#[test]
fn a_format_that_kernels_cannot_write_needs_a_read_only_image() {
    let listed = |flags, order, data_type| {
        let mut formats = [format(0, 0); 100];
        let (context, kind, list) = (device().context(), CL_MEM_OBJECT_IMAGE2D, &raw mut formats);
        check!(clGetSupportedImageFormats(context, flags, kind, 100, list.cast(), null_mut()));
        formats
            .iter()
            .any(|it| [it.image_channel_order, it.image_channel_data_type] == [order, data_type])
    };
    for (order, data_type, is_writable) in [
        (CL_A, CL_UNORM_INT8, true),
        (CL_A, CL_FLOAT, false),
        (CL_LUMINANCE, CL_UNORM_INT8, false),
        (CL_sRGBA, CL_UNORM_INT8, false),
        (CL_YUYV_INTEL, CL_UNORM_INT8, false),
    ] {
        assert!(listed(CL_MEM_READ_ONLY, order, data_type));
        for flags in [0, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY] {
            assert_eq!(listed(flags, order, data_type), is_writable, "{order:#x}");
            let refusal = image(flags, format(order, data_type), &[0; 16]).err();
            assert_eq!(refusal, (!is_writable).then_some(CL_IMAGE_FORMAT_NOT_SUPPORTED));
        }
    }
}
