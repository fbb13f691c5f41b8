//! Image and sampler objects, and the transfers that tile and untile.

use crate::support::*;

type Triple = [usize; 3];

const WORDS: cl_image_format = format(CL_R, CL_UNSIGNED_INT32);
const ZERO: &Triple = &[0; 3];

pub const fn format(order: cl_channel_order, data_type: cl_channel_type) -> cl_image_format {
    cl_image_format { image_channel_order: order, image_channel_data_type: data_type }
}

/// `size` is as the API gives regions: an array's size follows the last dimension.
pub fn describe(image_type: cl_mem_object_type, size: Triple) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: size[if image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { 1 } else { 2 }],
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

pub fn create(
    flags: cl_mem_flags,
    format: cl_image_format,
    description: cl_image_desc,
    host: *const c_void,
) -> Outcome<cl_mem> {
    make!(clCreateImage(device().context(), flags, &format, &description, host.cast_mut()))
}

/// An image whose pixels count up from 0.
fn counting(image_type: cl_mem_object_type, size: Triple) -> cl_mem {
    let pixels: Vec<u32> = (0..size.iter().product::<usize>() as u32).collect();
    create(CL_MEM_COPY_HOST_PTR, WORDS, describe(image_type, size), input(&pixels)).unwrap()
}

fn read_box<T: Pod>(image: cl_mem, origin: &Triple, region: &Triple) -> Outcome<Vec<T>> {
    let mut pixels = vec![T::zeroed(); region.iter().product()];
    let queue = device().queue();
    enqueue!(clEnqueueReadImage(
        queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        0,
        out(&mut pixels)
    ))?;
    Ok(pixels)
}

/// What [`counting`] put in a box.
fn counted(size: Triple, origin: Triple, region: Triple) -> Vec<u32> {
    let range = |axis: usize| origin[axis]..origin[axis] + region[axis];
    let rows = range(2).flat_map(|z| range(1).map(move |y| (z * size[1] + y) * size[0]));
    rows.flat_map(|row| range(0).map(move |x| (row + x) as u32)).collect()
}

/// Each kind with a size that crosses tiles, and a box inside it.
const KINDS: [(cl_mem_object_type, Triple, Triple, Triple); 5] = [
    (CL_MEM_OBJECT_IMAGE1D, [70, 1, 1], [3, 0, 0], [66, 1, 1]),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, [70, 5, 1], [3, 1, 0], [66, 3, 1]),
    (CL_MEM_OBJECT_IMAGE2D, [70, 35, 1], [3, 30, 0], [66, 4, 1]),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, [70, 35, 3], [3, 30, 1], [66, 4, 2]),
    (CL_MEM_OBJECT_IMAGE3D, [70, 35, 3], [3, 30, 1], [66, 4, 2]),
];

#[test]
fn boxes_of_every_kind_are_read_and_copied() {
    for (kind, size, origin, region) in KINDS {
        let image = counting(kind, size);
        let queue = device().queue();
        let expected = counted(size, origin, region);
        assert_same(&read_box(image, &origin, &region).unwrap(), &expected, kind);
        assert_eq!(read_box::<u32>(image, &origin, &size), Err(CL_INVALID_VALUE));

        let packed = buffer(&vec![0u32; expected.len() + 1]);
        let volume = counting(CL_MEM_OBJECT_IMAGE3D, [80, 9, 4]);
        let [origin, extent, corner] = [&origin, &region, &[5, 2, 1]].map(|triple| triple.as_ptr());
        enqueue!(clEnqueueCopyImage(queue, image, volume, origin, corner, extent)).unwrap();
        enqueue!(clEnqueueCopyImageToBuffer(queue, volume, packed.raw(), corner, extent, 4))
            .unwrap();
        enqueue!(clEnqueueCopyBufferToImage(queue, packed.raw(), image, 4, ZERO.as_ptr(), extent))
            .unwrap();
        assert_same(&read(&packed)[1..], &expected, kind);
        assert_same(&read_box(image, ZERO, &region).unwrap(), &expected, kind);
        let onto_itself = enqueue!(clEnqueueCopyImage(queue, image, image, origin, origin, extent));
        assert_eq!(onto_itself, Err(CL_MEM_COPY_OVERLAP));
    }
}

#[test]
fn mappings_of_every_kind_read_and_write() {
    for (kind, size, origin, region) in KINDS {
        let image = counting(kind, size);
        let queue = device().queue();
        let mut pitches = [0, 0];
        let [row, slice] = &mut pitches;
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        let at = origin.as_ptr();
        let extent = region.as_ptr();
        let pointer = make!(clEnqueueMapImage(
            queue,
            image,
            CL_TRUE,
            flags,
            at,
            extent,
            row,
            slice,
            0,
            null(),
            null_mut()
        ))
        .unwrap();
        let y_pitch = pitches[usize::from(kind == CL_MEM_OBJECT_IMAGE1D_ARRAY)];
        let last = 4 * (region[0] - 1) + y_pitch * (region[1] - 1) + pitches[1] * (region[2] - 1);
        // SAFETY: this is the mapping's last pixel.
        let old = unsafe { pointer.byte_add(last).cast::<u32>().replace(7) };
        enqueue!(clEnqueueUnmapMemObject(queue, image, pointer)).unwrap();
        let mut expected = counted(size, origin, region);
        assert_eq!(std::mem::replace(expected.last_mut().unwrap(), 7), old);
        assert_same(&read_box(image, &origin, &region).unwrap(), &expected, kind);
    }
}

#[test]
fn a_host_pointer_keeps_its_pitch_and_its_padding() {
    let mut host = [1u32, 2, 99, 3, 4, 99];
    let description =
        cl_image_desc { image_row_pitch: 12, ..describe(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1]) };
    let image = create(CL_MEM_USE_HOST_PTR, WORDS, description, out(&mut host)).unwrap();
    let queue = device().queue();
    let [corner, column, all] =
        [&[1, 0, 0], &[1, 2, 1], &[2, 2, 1]].map(|triple: &Triple| triple.as_ptr());
    enqueue!(clEnqueueWriteImage(queue, image, CL_TRUE, corner, column, 8, 0, input(&[5, 0, 6])))
        .unwrap();
    let mut pitch = 0;
    let mapped = make!(clEnqueueMapImage(
        queue,
        image,
        CL_TRUE,
        CL_MAP_READ,
        ZERO.as_ptr(),
        all,
        &mut pitch,
        null_mut(),
        0,
        null(),
        null_mut()
    ));
    assert_eq!((mapped, pitch, host), (Ok(out(&mut host)), 12, [1, 5, 99, 3, 6, 99]));
}

#[test]
fn fills_convert_and_saturate() {
    let floats = [1.0f32, 0.5, -2.0, f32::NAN].map(f32::to_bits);
    let integers = [1, 300, -300, -1].map(|value: i32| value as u32);
    for (format, color, expected) in [
        (format(CL_RGBA, CL_UNORM_INT8), floats, [255, 128, 0, 0]),
        (format(CL_BGRA, CL_UNORM_INT8), floats, [0, 128, 255, 0]),
        (format(CL_RGBA, CL_SNORM_INT8), floats, [127, 64, 128, 0]),
        (format(CL_RG, CL_HALF_FLOAT), floats, [0, 0x3c, 0, 0x38]),
        (format(CL_RGBA, CL_SIGNED_INT8), integers, [1, 127, 128, 255]),
        (format(CL_RGBA, CL_UNSIGNED_INT8), integers, [1, 255, 255, 255]),
    ] {
        let description = describe(CL_MEM_OBJECT_IMAGE2D, [6, 2, 1]);
        let image = create(CL_MEM_COPY_HOST_PTR, format, description, input(&[9u8; 48])).unwrap();
        let origin = [1, 1, 0];
        let region = [5, 1, 1];
        enqueue!(clEnqueueFillImage(
            device().queue(),
            image,
            input(&color),
            origin.as_ptr(),
            region.as_ptr()
        ))
        .unwrap();
        let pixels = read_box::<[u8; 4]>(image, ZERO, &[6, 2, 1]).unwrap();
        assert_eq!(pixels, [&[[9; 4]; 7][..], &[expected; 5]].concat());
    }
}

#[test]
fn images_share_a_buffers_memory() {
    let words = buffer(&(0..32).collect::<Vec<u32>>());
    let view = |kind, size, image_row_pitch| {
        let description =
            cl_image_desc { buffer: words.raw(), image_row_pitch, ..describe(kind, size) };
        create(0, WORDS, description, null())
    };
    let line = view(CL_MEM_OBJECT_IMAGE1D_BUFFER, [31, 1, 1], 0).unwrap();
    let plane = view(CL_MEM_OBJECT_IMAGE2D, [5, 4, 1], 32).unwrap();
    step_kernel().run(&[&words, &0u32], &[32], &[]).unwrap();
    assert_eq!(read_box::<u32>(line, &[29, 0, 0], &[2, 1, 1]).unwrap(), [87, 90]);
    assert_eq!(read_box::<u32>(plane, &[4, 2, 0], &[1, 2, 1]).unwrap(), [60, 84]);
    assert_eq!(view(CL_MEM_OBJECT_IMAGE2D, [5, 5, 1], 32), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    assert_eq!(view(CL_MEM_OBJECT_IMAGE2D, [5, 4, 1], 20), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    let row = view(CL_MEM_OBJECT_IMAGE2D, [5, 1, 1], 20).unwrap();
    assert_eq!(read_box::<u32>(row, &[3, 0, 0], &[2, 1, 1]).unwrap(), [9, 12]);
}

#[test]
fn adjacent_launches_read_one_buffer_in_two_formats() {
    let source = "kernel void k(image1d_buffer_t image, global uint *x) {
        *x = read_imageui(image, 0).x;
    }";
    let word = buffer(&[0x0403_0201u32]);
    let kernel = build(source, "").kernel("k").unwrap();
    let line =
        cl_image_desc { buffer: word.raw(), ..describe(CL_MEM_OBJECT_IMAGE1D_BUFFER, [1; 3]) };
    let results = [WORDS, format(CL_RGBA, CL_UNSIGNED_INT8)]
        .map(|format| (create(0, format, line, null()).unwrap(), buffer(&[0u32])));
    // They become ready together, and so share a batch.
    let queue = device().queue();
    let start = user_event();
    check!(clEnqueueBarrierWithWaitList(queue, 1, &start, null_mut()));
    for (image, result) in &results {
        check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[*image])));
        check!(clSetKernelArg(kernel.raw(), 1, 8, input(&[result.raw()])));
        assert_eq!(launch_unobserved(queue, kernel.raw(), 1), CL_SUCCESS);
    }
    check!(clSetUserEventStatus(start, CL_COMPLETE));
    assert_eq!(results.map(|(_, result)| read(&result)[0]), [0x0403_0201, 1]);
}

#[test]
fn a_media_block_ends_at_the_edge_of_narrow_pixels() {
    let source = "__attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(image2d_t from, write_only image2d_t to, global uint *row) {
        row[get_global_id(0)] = intel_sub_group_media_block_read_ui((int2)(8, 0), 8, 1, from);
        intel_sub_group_media_block_write_ui((int2)(8, 0), 8, 1, ~0u, to);
    }";
    let kernel = build(source, "").kernel("k").unwrap();
    let bytes = Vec::from_iter(0..64u8);
    for (channel, width, edge) in [
        (CL_UNSIGNED_INT8, 16, 0x0f0f_0f0f),
        (CL_UNSIGNED_INT16, 8, 0x0f0e_0f0e),
        (CL_UNSIGNED_INT32, 4, 0x0f0e_0d0c),
    ] {
        // A row's 16 bytes are followed by 48 of the buffer that are not the image's.
        let memories = [buffer(&bytes), buffer(&bytes)];
        let [from, to] = memories.each_ref().map(|memory| {
            let plane = describe(CL_MEM_OBJECT_IMAGE2D, [width, 1, 1]);
            let view = cl_image_desc { buffer: memory.raw(), image_row_pitch: 64, ..plane };
            create(0, format(CL_R, channel), view, null()).unwrap() as usize
        });
        let row = buffer(&[0u32; 8]);
        kernel.run(&[&from, &to, &row], &[8], &[8]).unwrap();
        assert_eq!(read(&row), [&[0x0b0a_0908, 0x0f0e_0d0c][..], &[edge; 6]].concat());
        assert_eq!(read(&memories[1]), [&bytes[..8], &[255; 8], &bytes[16..]].concat());
    }
}

#[test]
fn bad_images_and_misplaced_objects_are_refused() {
    let plane = |size| describe(CL_MEM_OBJECT_IMAGE2D, size);
    for (format, description, status) in [
        (format(CL_RGB, CL_FLOAT), plane([4, 4, 1]), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        (format(CL_ARGB, CL_UNORM_INT8), plane([4, 4, 1]), CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (WORDS, plane([4, 0, 1]), CL_INVALID_IMAGE_DESCRIPTOR),
        (WORDS, plane([4, usize::MAX, 1]), CL_INVALID_IMAGE_SIZE),
        (WORDS, describe(CL_MEM_OBJECT_BUFFER, [4; 3]), CL_INVALID_IMAGE_DESCRIPTOR),
        (WORDS, describe(CL_MEM_OBJECT_IMAGE3D, [2048; 3]), CL_MEM_OBJECT_ALLOCATION_FAILURE),
    ] {
        assert_eq!(create(0, format, description, null()), Err(status));
    }
    let image = counting(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1]);
    let words = buffer(&[0u32; 16]);
    assert_eq!(read_words(device().queue(), image, 1), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(read_box::<u32>(words.raw(), ZERO, &[1; 3]), Err(CL_INVALID_MEM_OBJECT));
    check!(clSetKernelArg(step_kernel().raw(), 0, 8, input(&[image])), CL_INVALID_MEM_OBJECT);
}

#[test]
fn images_can_fill_the_memory_again_and_again() {
    let test = isolated(|| {
        let format = format(CL_RGBA, CL_FLOAT);
        let plane = CL_MEM_OBJECT_IMAGE2D;
        let memory: cl_ulong = query!(clGetDeviceInfo(device().id(), CL_DEVICE_GLOBAL_MEM_SIZE));
        for side in [1024, 512, 1024] {
            let description = describe(plane, [side, side, 1]);
            let next =
                || make!(clCreateImage(device().context(), 0, &format, &description, null_mut()));
            let held = Vec::from_iter(std::iter::from_fn(|| next().ok()));
            assert_eq!(next(), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
            assert_eq!(held.len() * side * side * 16, memory as usize);
            held.into_iter().for_each(|image| check!(clReleaseMemObject(image)));
        }
        step_once();
    });
    assert_eq!(test.run(&["--memory", "256"]), "");
}

#[test]
fn an_iterated_filter_outlives_running_out_of_memory() {
    let test = isolated(|| {
        let source = "kernel void add(image2d_t from, write_only image2d_t to) {
            write_imagef(to, (int2)1000, read_imagef(from, (int2)1000) + 1);
        }";
        let kernel = build(source, "").kernel("add").unwrap();
        let queue = device().queue();
        let format = format(CL_RGBA, CL_FLOAT);
        let shape = describe(CL_MEM_OBJECT_IMAGE2D, [1024, 1024, 1]);
        let next = || make!(clCreateImage(device().context(), 0, &format, &shape, null_mut()));
        let mut held = vec![next().unwrap()];
        let mut steps = 0;
        let mut refusals = 0;
        while refusals < 3 {
            match next() {
                Ok(image) => {
                    let last = held[held.len() - 1];
                    kernel.run(&[&(last as usize), &(image as usize)], &[1], &[]).unwrap();
                    held.push(image);
                    steps += 1;
                }
                Err(status) => {
                    assert_eq!(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
                    held.drain(..held.len() - 1)
                        .for_each(|image| check!(clReleaseMemObject(image)));
                    refusals += 1;
                }
            }
        }
        let at = [1000, 1000, 0];
        let one = [1; 3];
        let mut pixel = [0f32; 4];
        enqueue!(clEnqueueReadImage(
            queue,
            held[0],
            CL_TRUE,
            &at[0],
            &one[0],
            0,
            0,
            out(&mut pixel)
        ))
        .unwrap();
        assert!(steps > 30 && pixel == [steps as f32; 4], "{steps} steps gave {pixel:?}");
    });
    assert_eq!(test.run(&["--memory", "256"]), "");
}

#[test]
fn samplers_keep_their_modes() {
    let create = |list: &[cl_uint]| {
        let list: Vec<u64> = list.iter().map(|&value| value.into()).collect();
        make!(clCreateSamplerWithProperties(device().context(), list.as_ptr()))
    };
    let sampler = create(&[CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0]).unwrap();
    let mode = |name| -> cl_uint { query!(clGetSamplerInfo(sampler, name)) };
    let modes = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    assert_eq!(modes.map(mode), [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR]);
    assert_eq!(create(&[CL_SAMPLER_FILTER_MODE, CL_ADDRESS_NONE, 0]), Err(CL_INVALID_VALUE));
    assert_eq!(create(&[CL_SAMPLER_CONTEXT, 1, 0]), Err(CL_INVALID_VALUE));
}

#[test]
fn a_kernel_samples_what_the_one_before_it_wrote() {
    let source =
        "kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t how) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(to, at, read_imageui(from, how, at + 1));
    }";
    let kernel = build(source, "").kernel("shift").unwrap();
    let queue = device().queue();
    let gate = user_event();
    let set = |index, handle: *mut c_void| {
        call!(clSetKernelArg(kernel.raw(), index, 8, input(&[handle])))
    };
    let size = [40, 40, 1];
    let images = [(); 2].map(|()| counting(CL_MEM_OBJECT_IMAGE2D, size));
    let sampler =
        make!(clCreateSampler(device().context(), CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST))
            .unwrap();
    let read_only = create(CL_MEM_READ_ONLY, WORDS, describe(CL_MEM_OBJECT_IMAGE2D, size), null());
    assert_eq!(set(0, counting(CL_MEM_OBJECT_IMAGE3D, [2; 3])), CL_INVALID_ARG_VALUE);
    assert_eq!(set(1, read_only.unwrap()), CL_INVALID_ARG_VALUE);
    check!(clSetKernelArg(kernel.raw(), 2, 8, null()), CL_INVALID_SAMPLER);
    assert_eq!([set(0, sampler), set(2, images[0])], [CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER]);

    for turn in 0..4 {
        assert_eq!(
            [set(0, images[turn % 2]), set(1, images[1 - turn % 2]), set(2, sampler)],
            [0; 3]
        );
        enqueue!(
            clEnqueueNDRangeKernel(queue, kernel.raw(), 2, null(), size.as_ptr(), null()),
            [gate]
        )
        .unwrap();
    }
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    let inside = [36, 36, 1];
    assert_same(
        &read_box(images[0], ZERO, &inside).unwrap(),
        &counted(size, [4, 4, 0], inside),
        "inside",
    );
    assert_eq!(read_box::<u32>(images[0], &[36, 0, 0], &[4, 1, 1]).unwrap(), [0; 4]);
}
