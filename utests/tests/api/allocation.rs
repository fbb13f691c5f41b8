//! Memory that is short, and objects in great numbers.

use crate::support::*;

/// One GPU that relocates, one with 32-bit addresses and one with 48-bit ones.
const GPUS: [&str; 3] = ["hsw", "chv", "skl"];

fn create(flags: cl_mem_flags, size: usize) -> Outcome<cl_mem> {
    make!(clCreateBuffer(device().context(), flags, size, null_mut()))
}

fn all_memory() -> usize {
    query!(clGetDeviceInfo(device().id(), CL_DEVICE_GLOBAL_MEM_SIZE))
}

fn word_image(flags: cl_mem_flags, side: usize, host: *mut c_void) -> Outcome<cl_mem> {
    let format =
        cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
    make!(clCreateImage2D(device().context(), flags, &format as *const _ as _, side, side, 0, host))
}

fn set_memory(kernel: &Kernel, index: cl_uint, memory: cl_mem) {
    check!(clSetKernelArg(kernel.raw(), index, 8, input(&[memory])));
}

fn run_with_little_memory(body: fn()) {
    let test = isolated(body);
    for gpu in GPUS {
        test.run(&["--gpu", gpu, "--memory", "128"]);
    }
}

#[test]
fn released_memory_is_waited_for() {
    run_with_little_memory(|| {
        let source = "kernel void k(global uint *total, global uint *large) {
            for (int i = 0; i < 2000; i++) *large = *large * *large + i;
            ++*total;
        }";
        let kernel = build(source, "").kernel("k").unwrap();
        let total = buffer(&[0u32]);
        let context = device().context();
        let queue = device().queue();
        let size = all_memory() / 5 * 3;
        set_memory(&kernel, 0, total.raw());
        for turn in 0..24 {
            let large = create(0, size - 4096 * turn).unwrap();
            if turn % 2 == 0 {
                // The launch then waits behind the CPU's work, and is in no batch.
                enqueue!(clEnqueueWriteBuffer(queue, large, CL_FALSE, 0, 4, input(&[3u32])))
                    .unwrap();
            }
            set_memory(&kernel, 1, large);
            assert_eq!(launch_unobserved(queue, kernel.raw(), 1), CL_SUCCESS);
            check!(clReleaseMemObject(large));
            if turn % 3 == 1 {
                check!(clReleaseMemObject(word_image(0, 4400, null_mut()).unwrap()));
            } else if turn % 3 == 2 && has_shared_memory() {
                let shared = call!(clSVMAlloc(context, 0, size, 0));
                assert!(!shared.is_null());
                call!(clSVMFree(context, shared));
            }
        }
        assert_eq!(read(&total), [24]);
    });
}

#[test]
fn waiting_launches_take_no_memory_and_run_when_all_is_taken() {
    run_with_little_memory(|| {
        let source = r#"kernel void k(global uint *x) {
            uint own[WORDS];
            for (int i = 0; i < 4; i++) own[(*x + i * 97) % WORDS] = i;
            *x += own[(*x + 97) % WORDS];
            if (*x == 0) printf("never");
        }"#;
        let kernels = [1000, 2000, 1 << 20]
            .map(|words| build(source, &format!("-DWORDS={words}")).kernel("k").unwrap());
        let count = buffer(&[0u32]);
        let queue = device().queue();
        let gate = user_event();
        for kernel in kernels.iter().cycle().take(60) {
            set_memory(kernel, 0, count.raw());
            launch(queue, kernel.raw(), 1, &[gate]).unwrap();
        }
        for _ in 0..2 {
            create(0, all_memory() / 2 - 1000).unwrap();
        }
        assert_eq!(create(0, 4096), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        for kernel in kernels.iter().cycle().take(60) {
            assert_eq!(launch_unobserved(queue, kernel.raw(), 1), CL_SUCCESS);
        }
        assert_eq!(read(&count), [120]);
    });
}

/// Makes so many buffers that later ones share objects.
fn crowd() {
    (0..1100).for_each(|_| _ = create(0, 1).unwrap());
}

#[test]
fn small_objects_share_mappings() {
    let test = isolated(|| {
        let context = device().context();
        let id = device().id();
        let binary =
            build("constant int c[] = {1, 2}; kernel void k(global int *x) { *x = c[*x]; }", "");
        let binary = binary.binary().unwrap();
        crowd();
        let before = files_and_mappings();
        for turn in 0..500 {
            create(0, 1 + 37 * turn).unwrap();
            word_image(0, 1 + turn % 50, null_mut()).unwrap();
            if has_shared_memory() {
                let alignment = 1 << (turn % 13);
                let shared = call!(clSVMAlloc(context, 0, 1 + turn, alignment));
                assert!(!shared.is_null() && shared.addr().is_multiple_of(alignment as usize));
            }
            let size = binary.len();
            let mut bytes = binary.as_ptr();
            let program =
                make!(clCreateProgramWithBinary(context, 1, &id, &size, &mut bytes, null_mut()));
            make!(clCreateKernel(program.unwrap(), c"k".as_ptr())).unwrap();
        }
        assert!(files_and_mappings() < before + 20);
    });
    for gpu in GPUS {
        test.run(&["--gpu", gpu]);
    }
}

#[test]
fn neighbours_in_one_object_keep_their_order_and_their_contents() {
    let test = isolated(|| {
        crowd();
        let source = "constant uint one[] = {1}, *constant ones[] = {one, one};
            kernel void k(global uint *to, global uint *from, read_only image2d_t image) {
                uint i = get_global_id(0);
                to[i] = from[i % 4] + *ones[i % 2] + read_imageui(image, (int2)(i % 2, 1)).x;
            }";
        let kernel = build(source, "").kernel("k").unwrap();
        let image = word_image(CL_MEM_COPY_HOST_PTR, 2, out(&mut [0u32, 0, 10, 20])).unwrap();
        let (links, bystanders): (Vec<_>, Vec<_>) =
            (0..20).map(|_| (buffer(&[0u32; 4]), buffer(&[7u32; 4]))).unzip();
        set_memory(&kernel, 2, image);
        for pair in links.windows(2) {
            set_memory(&kernel, 0, pair[1].raw());
            set_memory(&kernel, 1, pair[0].raw());
            // Most of the work-items write out of bounds.
            assert_eq!(launch_unobserved(device().queue(), kernel.raw(), 256), CL_SUCCESS);
        }
        assert_eq!(read(&links[19]), [19 * 11, 19 * 21, 19 * 11, 19 * 21]);
        bystanders.iter().for_each(|memory| assert_eq!(read(memory), [7; 4]));
    });
    for gpu in GPUS {
        test.run(&["--gpu", gpu]);
    }
}

#[test]
fn small_buffers_that_were_released_leave_their_memory_to_large_ones() {
    run_with_little_memory(|| {
        crowd();
        let small = Vec::from_iter(std::iter::from_fn(|| create(0, 100_000).ok()));
        assert_eq!(small.len(), (all_memory() - 1100) / 100_000);
        small.into_iter().for_each(|memory| check!(clReleaseMemObject(memory)));
        for _ in 0..2 {
            create(0, all_memory() / 2 - 1100).unwrap();
        }
    });
}

#[test]
fn mapped_pointers_are_ordinary_memory() {
    // The other request gives pages that Linux cannot pin for direct I/O.
    assert_eq!(isolated(step_once).run(&["--fault", "gem_mmap_offset:EIO"]), "");
}

#[test]
fn intels_flags_and_properties_are_taken() {
    for flags in [1 << 20, 1 << 21, 1 << 22, 1 << 23] {
        let memory = create(flags, 64).unwrap();
        let reported: cl_mem_flags = query!(clGetMemObjectInfo(memory, CL_MEM_FLAGS));
        assert_eq!(reported, flags);
    }
    assert_eq!([3 << 21, 1 << 19].map(|flags| create(flags, 64)), [Err(CL_INVALID_VALUE); 2]);
    assert_eq!(create(1 << 23, usize::MAX), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
    word_image(1 << 19 | 1 << 22, 8, null_mut()).unwrap();
    let shared = call!(clSVMAlloc(device().context(), 1 << 23, 64, 0));
    assert_eq!(!shared.is_null(), has_shared_memory());

    let flags_with = |list: &[u64]| -> Outcome<cl_mem_flags> {
        let context = device().context();
        let memory = make!(clCreateBufferWithProperties(context, list.as_ptr(), 1, 4, null_mut()))?;
        Ok(query!(clGetMemObjectInfo(memory, CL_MEM_FLAGS)))
    };
    assert_eq!(flags_with(&[0x10001, 1 << 18, 0x10011, device().id() as u64, 0]), Ok(1));
    assert_eq!(flags_with(&[CL_MEM_FLAGS.into(), CL_MEM_ALLOC_HOST_PTR, 0]), Ok(17));
    assert_eq!(flags_with(&[CL_MEM_FLAGS.into(), CL_MEM_READ_ONLY, 0]), Err(CL_INVALID_PROPERTY));
    assert_eq!(flags_with(&[0x10001, 1 << 40, 0]), Err(CL_INVALID_PROPERTY));
}

#[test]
fn a_buffer_of_unrestricted_size_may_outgrow_a_surface() {
    let test = isolated(|| {
        let size = (1 << 30) + 4096;
        let kernel = "kernel void k(global uint *x, ulong at) { x[at] = 5; }";
        let memory = create(1 << 23, size).unwrap();
        let at = size - 4;
        let mut word = [0u32];
        run(&build(kernel, ""), "k", &[&(memory as usize), &(at / 4)], &[1], &[]);
        enqueue!(clEnqueueReadBuffer(device().queue(), memory, CL_TRUE, at, 4, out(&mut word)))
            .unwrap();
        assert_eq!(word, [5]);
    });
    test.run(&["--gpu", "bdw"]);
}

#[test]
fn tiled_images_are_not_snooped_and_stay_in_step_with_the_cpu() {
    let test = isolated(|| {
        let source = "kernel void k(global uint *x, read_only image2d_t image) {
            *x = 10 * *x + read_imageui(image, (int2)(1, 1)).x;
        }";
        let program = build(source, "");
        let digits = buffer(&[0u32]);
        let at = [1, 1, 0];
        let one = [1; 3];
        let queue = device().queue();
        // The second image takes over the first one's object.
        for _ in 0..2 {
            let image = word_image(CL_MEM_COPY_HOST_PTR, 2, out(&mut [1u32; 4])).unwrap();
            run(&program, "k", &[&digits, &(image as usize)], &[1], &[]);
            let pixel = input(&[2u32]).cast_mut();
            enqueue!(clEnqueueWriteImage(queue, image, CL_TRUE, &at[0], &one[0], 0, 0, pixel))
                .unwrap();
            run(&program, "k", &[&digits, &(image as usize)], &[1], &[]);
            check!(clFinish(queue));
            check!(clReleaseMemObject(image));
        }
        assert_eq!(read(&digits), [1212]);
    });
    for gpu in ["byt", "chv", "bxt"] {
        test.run(&["--gpu", gpu]);
    }
}
