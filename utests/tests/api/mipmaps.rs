//! Images of several levels.

use crate::support::*;
use utests::spirv::Producer;

const FORMAT: cl_image_format =
    cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
const LEVELS: usize = 5;

const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void twice(read_only IMAGE from, write_only IMAGE to, sampler_t sampler, int level) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float4 size = (float4)(get_global_size(0), get_global_size(1), get_global_size(2), 1);
    float4 middle = (convert_float4(at) + 0.5f) / size;
    middle.LAYER = at.LAYER;
    float4 texel = read_imagef(from, sampler, middle.AXES, (float)level);
    write_imagef(to, at.AXES, level, 2 * texel + get_image_num_mip_levels(from));
}";

/// The type, its name, the coordinates in use, the layer's, and the sides that shrink.
const KINDS: [(cl_mem_object_type, &str, &str, &str, usize); 5] = [
    (CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", "w", 1),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xy", "y", 1),
    (CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", "w", 2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", "z", 2),
    (CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", "w", 3),
];

fn image(image_type: cl_mem_object_type, levels: usize) -> Outcome<cl_mem> {
    let description = cl_image_desc {
        image_type,
        image_width: 77,
        image_height: 19,
        image_depth: 11,
        image_array_size: if image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { 19 } else { 11 },
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: levels as u32,
        num_samples: 0,
        buffer: null_mut(),
    };
    make!(clCreateImage(device().context(), 0, &FORMAT, &description, null_mut()))
}

fn sampler(more: &[u64]) -> cl_sampler {
    make!(clCreateSamplerWithProperties(device().context(), [more, &[0]].concat().as_ptr()))
        .unwrap()
}

/// A GPU that has none must refuse them.
fn has_mipmaps() -> bool {
    let is_offered = device().offers("cl_khr_mipmap_image").unwrap();
    assert_eq!(image(CL_MEM_OBJECT_IMAGE2D, 2).is_ok(), is_offered);
    is_offered
}

fn write(
    image: cl_mem,
    origin: [usize; 4],
    region: [usize; 3],
    pixels: &[f32],
) -> Outcome<cl_event> {
    let queue = device().queue();
    enqueue!(clEnqueueWriteImage(
        queue,
        image,
        CL_TRUE,
        &origin[0],
        &region[0],
        0,
        0,
        input(pixels)
    ))
}

#[test]
fn the_host_and_kernels_agree_on_every_level() {
    if !has_mipmaps() {
        return;
    }
    for (image_type, name, axes, layer, shrinking) in KINDS {
        let options = format!("-cl-std=CL2.0 -DIMAGE={name} -DAXES={axes} -DLAYER={layer}");
        let module = Producer::Translator("-O2").compile(SOURCE, &options).unwrap();
        let used = axes.len().min(3);
        let levels = (0..LEVELS).map(|level| {
            let region: [usize; 3] = std::array::from_fn(|axis| match [77, 19, 11][axis] {
                _ if axis >= used => 1,
                side if axis < shrinking => (side >> level).max(1),
                side => side,
            });
            let origin: [usize; 4] =
                std::array::from_fn(|axis| if axis == used { level } else { 0 });
            let pixels = (0..region.iter().product()).map(|at: usize| (at * LEVELS + level) as f32);
            (level as u32, origin, region, Vec::from_iter(pixels))
        });
        for program in [build(SOURCE, &options), device().build_il(&module, "").unwrap()] {
            let [from, to, copy] = [0; 3].map(|_| image(image_type, LEVELS).unwrap());
            for (_, origin, region, pixels) in levels.clone() {
                write(from, origin, region, &pixels).unwrap();
            }
            let handles = [from, to, sampler(&[])].map(|handle| handle as u64);
            let queue = device().queue();
            for (level, origin, region, _) in levels.clone() {
                run(
                    &program,
                    "twice",
                    &[&handles[0], &handles[1], &handles[2], &level],
                    &region,
                    &[],
                );
                enqueue!(clEnqueueCopyImage(queue, to, copy, &origin[0], &origin[0], &region[0]))
                    .unwrap();
            }
            for (level, origin, region, pixels) in levels.clone() {
                let mut found = vec![0f32; pixels.len()];
                let place = out(&mut found);
                enqueue!(clEnqueueReadImage(
                    queue, copy, CL_TRUE, &origin[0], &region[0], 0, 0, place
                ))
                .unwrap();
                let expected = Vec::from_iter(pixels.iter().map(|x| 2.0 * x + LEVELS as f32));
                assert_same(&found, &expected, format_args!("{name}, level {level}"));
            }
        }
    }
}

#[test]
fn samplers_and_gradients_choose_levels() {
    if !has_mipmaps() {
        return;
    }
    assert_eq!(image(CL_MEM_OBJECT_IMAGE2D, 8), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    let plane = image(CL_MEM_OBJECT_IMAGE2D, 4).unwrap();
    for level in 0..4 {
        write(plane, [0, 0, level, 0], [77 >> level, 19 >> level, 1], &[level as f32; 77 * 19])
            .unwrap();
    }
    assert_eq!(write(plane, [0, 0, 4, 0], [1; 3], &[0.0]), Err(CL_INVALID_MIP_LEVEL));
    assert_eq!(write(plane, [9, 0, 3, 0], [1; 3], &[0.0]), Err(CL_INVALID_VALUE));
    let source = "kernel void k(image2d_t image, sampler_t sampler, global float *found) {
        float2 middle = 0.5f;
        found[0] = read_imagef(image, sampler, middle, 1.25f).x;
        found[1] = read_imagef(image, sampler, middle, 9.0f).x;
        found[2] = read_imagef(image, sampler, middle, (float2)(1.0f / 77, 0), (float2)(0, 4.0f / 19)).x;
    }";
    let program = build(source, "-cl-std=CL3.0");
    let blending = [CL_SAMPLER_MIP_FILTER_MODE, CL_FILTER_LINEAR];
    let limited = [CL_SAMPLER_LOD_MAX, 1f32.to_bits()];
    for (properties, expected) in [(blending, [1.25, 3.0, 2.0]), (limited, [1.0; 3])] {
        let found = buffer(&[0f32; 3]);
        let sampler = sampler(&properties.map(u64::from)) as u64;
        run(&program, "k", &[&(plane as u64), &sampler, &found], &[1], &[]);
        let is_near = |(found, expected): (f32, f32)| (found - expected).abs() < 0.01;
        assert!(read(&found).into_iter().zip(expected).all(is_near), "{:?}", read(&found));
    }
}
