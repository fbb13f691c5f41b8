//! The image functions.

use crate::image::{Image, plane};
use crate::support::{code, family, sub_group_builds, words};
use opencl_sys::*;
use std::ptr::{null, null_mut};
use utests::*;

fn program(image: &str, at: &str, options: &str) -> Program {
    let options = format!("-cl-std=CL3.0 -DIMAGE={image}_t -DAT(x,y,z)={at} {options}");
    build(&kernel_source("images.cl"), &options)
}

fn plane_program(options: &str) -> Program {
    program("image2d", "(int2)(x,y)", options)
}

fn with_read_write_images(options: &str, check: impl FnOnce(&Program)) {
    let options = format!("-cl-std=CL3.0 -DDEMAND_READ_WRITE {options}");
    run_or_refuse("__opencl_c_read_write_images", &kernel_source("images.cl"), &options, check);
}

#[test]
fn every_kind_of_image_is_read_and_written() {
    for (name, kind, at, size) in [
        ("image1d", CL_MEM_OBJECT_IMAGE1D, "(x)", [37, 1, 1]),
        ("image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, "(int2)(x,z)", [37, 1, 3]),
        ("image2d", CL_MEM_OBJECT_IMAGE2D, "(int2)(x,y)", [37, 35, 1]),
        ("image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, "(int4)(x,y,z,0)", [37, 5, 3]),
        ("image3d", CL_MEM_OBJECT_IMAGE3D, "(int4)(x,y,z,0)", [37, 5, 3]),
    ] {
        let texels = words(size.iter().product::<usize>());
        let rows = texels.chunks(size[0]).flat_map(|row| row.iter().rev());
        let expected: Vec<u32> = rows.map(|texel| texel.swap_bytes()).collect();
        for options in variants() {
            let [from, to] = [(); 2].map(|()| Image::new(kind, CL_UNSIGNED_INT8, size, &texels));
            run(&program(name, at, options), "mirror", &[&from, &to], &size, &[]);
            assert_same(&to.texels(), &expected, format!("{name} {options}"));
        }
    }
}

#[test]
fn samplers_filter_and_clamp() {
    let image = plane(CL_UNORM_INT8, 4, &[255, 0, 102, 204]);
    let places = [-1e-9f32, 0.5, 1.0, 2.75, 4.0];
    let at_border = [0.0, 1.0, 0.0, 0.4, 0.0];
    for (addressing, filter, expected) in [
        (CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, at_border),
        (CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, [1.0, 1.0, 0.5, 0.5, 0.8]),
        // The specification leaves the last undefined. Programs count on the edge.
        (CL_ADDRESS_NONE, CL_FILTER_NEAREST, [1.0, 1.0, 0.0, 0.4, 0.8]),
    ] {
        let properties = [
            [CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE],
            [CL_SAMPLER_ADDRESSING_MODE, addressing],
            [CL_SAMPLER_FILTER_MODE, filter],
            [0, 0],
        ];
        let properties = properties.map(|pair| pair.map(cl_sampler_properties::from));
        // SAFETY: the list ends with 0.
        let sampler = unsafe {
            clCreateSamplerWithProperties(
                device().context(),
                properties.as_ptr().cast(),
                null_mut(),
            )
        };
        let out = buffer(&[[0f32; 2]; 5]);
        run(
            &plane_program(""),
            "filter",
            &[&image, &(sampler as usize), &buffer(&places), &out],
            &[5],
            &[],
        );
        for (actual, expected) in read(&out).iter().zip(expected.iter().zip(at_border)) {
            let is_close =
                (actual[0] - expected.0).abs() < 0.005 && (actual[1] - expected.1).abs() < 1e-6;
            assert!(is_close, "{actual:?} for {expected:?}");
        }
    }
}

#[test]
fn images_describe_themselves() {
    let volume = Image::new(CL_MEM_OBJECT_IMAGE3D, CL_UNORM_INT8, [5, 4, 3], &[0; 60]);
    let lines = Image::new(CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_UNSIGNED_INT8, [2, 1, 7], &[0; 14]);
    let out = buffer(&[-1i32; 7]);
    run(&plane_program(""), "describe", &[&volume, &lines, &out], &[1], &[]);
    assert_eq!(read(&out), [5, 4, 3, 0, 7, 1, 1]);
}

#[test]
fn a_fence_shows_a_kernel_its_own_writes() {
    let texels: Vec<u32> = words(20 * 6).iter().map(|texel| texel & 0x7f7f_7f7f).collect();
    let expected: Vec<u32> = texels.iter().map(|texel| texel + 0x0606_0606).collect();
    with_read_write_images("", |program| {
        let image = plane(CL_UNORM_INT8, 20, &texels);
        run(program, "brighten_twice", &[&image], &[20, 6], &[]);
        assert_same(&image.texels(), &expected, "texels");
    });
}

#[test]
fn a_read_gives_the_texel_from_before_a_later_write() {
    let texels = Vec::from_iter(0..128);
    for options in variants() {
        with_read_write_images(options, |program| {
            let image = plane(CL_UNSIGNED_INT8, 64, &texels);
            let out = buffer(&[0u32; 64]);
            run(program, "take_and_clear", &[&image, &out], &[64], &[64]);
            assert_same(&read(&out), &Vec::from_iter((0..64).map(|x| x << 8 | (x + 64))), options);
            assert_same(&image.texels(), &[0; 128], options);
        });
    }
}

/// A GPU that does not offer `read_write` images still opens binaries that have them.
#[test]
fn a_binary_with_a_global_barrier_beside_a_read_write_image_runs_on_any_gpu() {
    use gen_binary::protocol::{Job, Request, Source, run_compiler};
    let text = "kernel void k(read_write image2d_t image, global uint *shared) {
        int2 at = (int2)(get_global_id(0), 0);
        shared[at.x] = read_imageui(image, at).x;
        barrier(CLK_GLOBAL_MEM_FENCE);
        write_imageui(image, at, (uint4)(shared[63 - at.x], 0, 0, 0));
    }";
    let request = Request {
        pci_id: gen_device::Gpu::by_name("skl").unwrap().pci_id,
        options: "-cl-std=CL3.0".into(),
        job: Job::Build(Source { name: "k.cl".into(), text: text.into() }),
        emit: None,
    };
    let binary = run_compiler(&installation().compiler(), request).program.unwrap().to_bytes();
    let image = plane(CL_UNSIGNED_INT8, 64, &Vec::from_iter(0..64));
    let shared = buffer(&[0u32; 64]);
    run(&device().build_binary(&binary).unwrap(), "k", &[&image, &shared], &[64], &[64]);
    assert_same(&image.texels(), &Vec::from_iter((0..64).rev()), "texels");
}

#[test]
fn sub_groups_move_rectangles() {
    let texels = words(20 * 4);
    let from = plane(CL_UNSIGNED_INT8, 20, &texels);
    let to = plane(CL_UNSIGNED_INT8, 16, &[0; 32]);
    let out = buffer(&[[0u8; 2]; 16]);
    run(&plane_program(""), "blocks", &[&from, &to, &out], &[16], &[16]);
    assert_same(&to.texels(), &[&texels[21..37], &texels[41..57]].concat(), "block");
    let byte = |index: usize| texels[index / 8 * 20 + 2 + index % 8 / 4].to_le_bytes()[index % 4];
    let expected: Vec<_> = (0..16).map(|lane| [byte(lane), byte(16 + lane)]).collect();
    assert_same(&read(&out), &expected, "media block");
}

#[test]
fn sub_groups_of_each_size_move_rows_of_each_type() {
    const WIDTH: usize = 72;
    let texels = words(WIDTH * 18);
    let bytes: &[u8] = bytemuck::cast_slice(&texels);
    let from = plane(CL_UNSIGNED_INT8, WIDTH, &texels);
    let types = [
        ("uchar", "uc", 1, 16),
        ("ushort", "us", 2, 4),
        ("uint", "ui", 4, 8),
        ("ulong", "ul", 8, 2),
    ];
    for (simd, extra) in sub_group_builds() {
        for (ty, suffix, size, rows) in types {
            let source = format!(
                "__attribute__((intel_reqd_sub_group_size({simd})))
                kernel void k(read_only image2d_t from, write_only image2d_t to, global {ty} *out) {{
                    {ty}{rows} x = intel_sub_group_block_read_{suffix}{rows}(from, (int2)(8, 1));
                    intel_sub_group_block_write_{suffix}{rows}(to, (int2)(4, 2), x);
                    out[get_local_id(0)] = x.s1;
                    uchar2 y = intel_sub_group_media_block_read_uc2((int2)0, 16, 4, from);
                    intel_sub_group_media_block_write_uc2((int2)(272, 0), 16, {simd} / 8, y, to);
                }}"
            );
            let to = plane(CL_UNSIGNED_INT8, WIDTH, &vec![0; texels.len()]);
            let out = buffer(&vec![0u8; simd * size]);
            run(&build(&source, extra), "k", &[&from, &to, &out], &[simd], &[simd]);
            let at =
                |x: usize, y: usize, count: usize| 4 * WIDTH * y + x..4 * WIDTH * y + x + count;
            let mut expected = vec![0; bytes.len()];
            for y in 0..rows {
                expected[at(4, 2 + y, simd * size)]
                    .copy_from_slice(&bytes[at(8, 1 + y, simd * size)]);
            }
            for y in 0..simd / 8 {
                expected[at(272, y, 16)].copy_from_slice(&bytes[at(0, y, 16)]);
            }
            let what = format!("{ty} at {simd} {extra}");
            assert_same(&read(&out), &bytes[at(8, 2, simd * size)], &what);
            assert_same(bytemuck::cast_slice(&to.texels()), &expected, &what);
        }
    }
}

#[test]
fn a_rectangle_starts_at_the_first_lanes_place() {
    let source = "__attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(read_only image2d_t from, write_only image2d_t to) {
            int l = get_sub_group_local_id();
            uint2 rows = intel_sub_group_block_read2(from, (int2)(8 + 4 * l, 1 + l));
            intel_sub_group_block_write2(to, (int2)(4 * l, l), rows);
        }";
    let texels = words(20 * 4);
    let from = plane(CL_UNSIGNED_INT8, 20, &texels);
    let to = plane(CL_UNSIGNED_INT8, 8, &[0; 16]);
    run(&build(source, ""), "k", &[&from, &to], &[8], &[8]);
    assert_same(&to.texels(), &[&texels[22..30], &texels[42..50]].concat(), "block");
}

#[test]
fn images_and_samplers_cross_calls() {
    let source = "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        uint at(read_only image2d_t image, sampler_t sampler, int x) {
            return read_imageui(image, sampler, (int2)(x % get_image_width(image), 0)).x; }
        uint pair(read_only image2d_t image, sampler_t sampler, int x) {
            return at(image, sampler, x) + at(image, sampler, x + 1); }
        uint either(read_only image2d_t image, int x) { return read_imageui(image, (int2)(x, 0)).x; }
        kernel void k(read_only image2d_t a, read_only image2d_t b, global uint *out) {
            int i = get_global_id(0);
            out[i] = pair(b, edge, i) + 10 * pair(b, edge, i + 2) + either(a, i) - either(b, i);
        }";
    let a = plane(CL_UNSIGNED_INT8, 3, &[9, 8, 7]);
    let b = plane(CL_UNSIGNED_INT8, 3, &[1, 2, 4]);
    let program = build(source, "-cruller-calls=always");
    let out = buffer(&[0u32; 3]);
    run(&program, "k", &[&a, &b, &out], &[3], &[]);
    assert_same(&read(&out), &[3 + 50 + 8, 6 + 30 + 6, 5 + 60 + 3], "sums");
    assert_eq!(code(&program, "k").statistics.subroutines, 2, "`either` has two images");
}

#[test]
fn the_most_images_and_samplers_serve_one_kernel() {
    let count = if family().commands.has_indirect_payload { 127 } else { 90 };
    let each = |count, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<String>();
    let images = each(count, &|n| format!(", read_only image2d_array_t i{n}"));
    let properties = each(count, &|n| {
        format!(
            "sum += get_image_width(i{n}) * get_image_height(i{n}) + get_image_array_size(i{n})
                + (get_image_channel_order(i{n}) == CLK_RGBA)
                + (get_image_channel_data_type(i{n}) == CLK_UNORM_INT8)
                + read_imagef(i{n}, (int4)0).x;"
        )
    });
    let source = format!(
        "kernel void k(global float *out{images}) {{ float sum = 0; {properties} *out = sum; }}
        kernel void sampled(global float *out, read_only image2d_array_t image{}) {{
            *out = read_imagef(image, (int4)0).x{}; }}",
        each(16, &|n| format!(", sampler_t s{n}")),
        each(16, &|n| format!(" + read_imagef(image, s{n}, (float4)0).x")),
    );
    let image = Image::new(CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_UNORM_INT8, [3, 2, 4], &[255; 24]);
    let program = build(&source, "");
    let out = buffer(&[0f32]);
    let mut arguments: Vec<&dyn Argument> = vec![&out];
    arguments.resize(count + 1, &image);
    run(&program, "k", &arguments, &[1], &[]);
    assert_eq!(read(&out), [count as f32 * 13.0]);

    // SAFETY: the list and the status may be null.
    let sampler = unsafe { clCreateSamplerWithProperties(device().context(), null(), null_mut()) };
    let sampler = sampler as usize;
    arguments.truncate(2);
    arguments.resize(18, &sampler);
    run(&program, "sampled", &arguments, &[1], &[]);
    assert_eq!(read(&out), [17.0]);
}
