//! `cl_khr_external_memory_dma_buf`.

use super::exporter::{LINEAR, Object, X_TILED, Y_TILED};
use super::{format, hand_over, invert, inverted, inverter, noise, packed, plane, transfer};
use crate::support::*;
use libc::{close, fcntl};
use std::ffi::CStr;
use std::os::fd::{AsRawFd, RawFd};

const DMA_BUF: u64 = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as u64;
const ACQUIRE: &CStr = c"clEnqueueAcquireExternalMemObjectsKHR";
const RELEASE: &CStr = c"clEnqueueReleaseExternalMemObjectsKHR";

fn import(context: cl_context, fd: RawFd, size: usize) -> Outcome<cl_mem> {
    make!(clCreateBufferWithProperties(
        context,
        [DMA_BUF, fd as u64, 0].as_ptr(),
        0,
        size,
        null_mut()
    ))
}

fn import_image(fd: RawFd, format: cl_image_format, shape: cl_image_desc) -> Outcome<cl_mem> {
    let context = device().context();
    let list = [DMA_BUF, fd as u64, 0];
    make!(clCreateImageWithProperties(context, list.as_ptr(), 0, &format, &shape, null_mut()))
}

#[test]
fn a_buffer_is_shared_with_kernels_transfers_and_mappings() {
    let object = Object::new(8192, LINEAR, 0);
    let queue = device().queue();
    let kernel = step_kernel();
    // Many exporters leave their descriptors read-only.
    let [first, memory] =
        [(); 2].map(|()| import(device().context(), object.export(0), 8000).unwrap());
    check!(clReleaseMemObject(first));
    let acquired = hand_over(ACQUIRE, queue, &[memory]).unwrap();
    let step = |y| {
        set_step(kernel.raw(), memory, y);
        assert_eq!(launch_unobserved(queue, kernel.raw(), 4), CL_SUCCESS);
    };
    step(1);
    enqueue!(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 4, 4, input(&[10u32]))).unwrap();
    step(2);
    let flags = CL_MAP_READ | CL_MAP_WRITE;
    let mapped =
        make!(clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 8, 4, 0, null(), null_mut()));
    // SAFETY: the mapping holds one word.
    assert_eq!(unsafe { mapped.unwrap().cast::<u32>().replace(100) }, 5);
    enqueue!(clEnqueueUnmapMemObject(queue, memory, mapped.unwrap())).unwrap();
    step(3);
    let released = hand_over(RELEASE, queue, &[memory]).unwrap();
    // The kernel makes the exporter wait for the last launch.
    assert_eq!(object.words(5), [18, 99, 303, 18, 0]);
    let kinds: [cl_command_type; 2] =
        [acquired, released].map(|it| query!(clGetEventInfo(it, CL_EVENT_COMMAND_TYPE)));
    assert_eq!(
        kinds,
        [CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR]
    );
}

#[test]
fn reading_waits_for_another_users_work() {
    let object = Object::new(4096, LINEAR, 0);
    let other = Device::open().unwrap();
    let [ours, theirs] =
        [&device(), &other].map(|it| import(it.context(), object.export(0), 4).unwrap());
    let source =
        "kernel void slow(volatile global uint *x) { for (int i = 0; i < 50000; i++) ++*x; }";
    let kernel = other.build(source, "").unwrap().kernel("slow").unwrap();
    check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[theirs])));
    hand_over(ACQUIRE, other.queue(), &[theirs]).unwrap();
    assert_eq!(launch_unobserved(other.queue(), kernel.raw(), 1), CL_SUCCESS);
    hand_over(RELEASE, other.queue(), &[theirs]).unwrap();
    hand_over(ACQUIRE, device().queue(), &[ours]).unwrap();
    assert_eq!(read_words(device().queue(), ours, 1), Ok(vec![50_000]));
}

#[test]
fn images_follow_the_exporters_tiling_and_pitch() {
    let queue = device().queue();
    let kernel = inverter(device().context());
    let [width, height] = [150, 37];
    let rgba = format(CL_RGBA, CL_UNORM_INT8);
    for (tiling, pitch, given) in [
        (LINEAR, 600, 0),
        (LINEAR, 604, 604),
        (X_TILED, 1024, 0),
        (Y_TILED, 640, 0),
        (Y_TILED, 896, 896),
    ] {
        let [from, to] = [(); 2].map(|()| Object::new(65536, tiling, pitch));
        let rows = |object: &Object| object.with_rows(|all| packed(all, pitch, 4 * width, height));
        from.with_rows(|all| all.copy_from_slice(&noise(65536)));
        let images =
            [&from, &to].map(|it| import_image(it.export(0), rgba, plane([width, height], given)));
        let [source, target] = images.map(Result::unwrap);
        let pixels = packed(&noise(65536), pitch, 4 * width, height);
        let what = format!("{tiling} {pitch}");

        hand_over(ACQUIRE, queue, &[source, target]).unwrap();
        invert(queue, kernel, source, target).unwrap();
        assert_same(&transfer(queue, target, None).unwrap(), &inverted(&pixels), &what);
        transfer(queue, source, Some(&inverted(&pixels))).unwrap();
        invert(queue, kernel, source, target).unwrap();
        hand_over(RELEASE, queue, &[source, target]).unwrap();
        assert_same(&rows(&to), &pixels, &what);
        assert_same(&rows(&from), &inverted(&pixels), &what);
    }
}

#[test]
fn slices_are_where_the_description_says_or_refused() {
    let source = "kernel void layers(image2d_array_t image, global uint *x) {
            *x = read_imageui(image, (int4)(5, 6, 2, 0)).x;
        }
        kernel void volume(image3d_t image, global uint *x) {
            *x = read_imageui(image, (int4)(5, 6, 2, 0)).x;
        }";
    let program = build(source, "");
    let object = Object::new(1 << 16, LINEAR, 0);
    object.with_rows(|all| all.copy_from_slice(&noise(1 << 16)));
    for (image_type, name) in
        [(CL_MEM_OBJECT_IMAGE2D_ARRAY, "layers"), (CL_MEM_OBJECT_IMAGE3D, "volume")]
    {
        let make = |height| {
            let shape = cl_image_desc {
                image_type,
                image_depth: 3,
                image_array_size: 3,
                ..plane([40, height], 64)
            };
            import_image(object.export(0), format(CL_R, CL_UNSIGNED_INT8), shape)
        };
        assert_eq!(make(7), Err(CL_INVALID_IMAGE_DESCRIPTOR));
        let image = make(32).unwrap();
        let found = buffer(&[0u32]);
        run(&program, name, &[&(image as usize), &found], &[1], &[]);
        assert_eq!(read(&found), [u32::from(noise(1 << 16)[(2 * 32 + 6) * 64 + 5])], "{name}");
    }
}

#[test]
fn a_descriptor_passes_to_the_driver_only_with_success() {
    let test = isolated(|| {
        let context = device().context();
        let id = device().id() as u64;
        let queue = device().queue();
        let object = Object::new(4096, Y_TILED, 128);
        let own = buffer(&[0u32]);
        let before = files_and_mappings();
        let fd = object.export(0);
        let devices = CL_MEM_DEVICE_HANDLE_LIST_KHR;
        let handle = fd as u64;
        let make = |list: &[u64], flags, size, host| {
            make!(clCreateBufferWithProperties(context, list.as_ptr(), flags, size, host))
        };
        let file = std::io::stdout().as_raw_fd() as u64;
        for (list, error) in [
            (&[DMA_BUF, handle, DMA_BUF, handle, 0][..], CL_INVALID_PROPERTY),
            (&[devices, id, 0, 0], CL_INVALID_PROPERTY),
            (&[DMA_BUF, handle, devices, context as u64, 0, 0], CL_INVALID_DEVICE),
            (&[CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(), handle, 0], CL_INVALID_PROPERTY),
            (&[DMA_BUF, file, 0], CL_INVALID_PROPERTY),
            (&[DMA_BUF, 999, 0], CL_INVALID_PROPERTY),
            (&[DMA_BUF, u64::MAX, 0], CL_INVALID_PROPERTY),
        ] {
            assert_eq!(make(list, 0, 16, null_mut()), Err(error), "{list:?}");
        }
        let list = [devices, id, 0, DMA_BUF, handle, 0];
        assert_eq!(make(&list, CL_MEM_ALLOC_HOST_PTR, 16, null_mut()), Err(CL_INVALID_VALUE));
        assert_eq!(make(&list, 0, 16, out(&mut [0; 4])), Err(CL_INVALID_HOST_PTR));
        assert_eq!(make(&list, 0, 4097, null_mut()), Err(CL_INVALID_BUFFER_SIZE));
        let image = |size, pitch| import_image(fd, format(CL_R, CL_UNORM_INT8), plane(size, pitch));
        assert_eq!(image([128, 33], 0), Err(CL_INVALID_IMAGE_SIZE));
        assert_eq!(image([64, 32], 64), Err(CL_INVALID_IMAGE_DESCRIPTOR));

        let memory = make(&list, 0, 4096, null_mut()).unwrap();
        check!(fcntl(fd, libc::F_GETFD), -1);
        let echoed: [u64; 6] = query!(clGetMemObjectInfo(memory, CL_MEM_PROPERTIES));
        assert_eq!(echoed, list);
        assert_eq!(hand_over(ACQUIRE, queue, &[memory, own.raw()]), Err(CL_INVALID_MEM_OBJECT));
        assert_eq!(status_of(hand_over(RELEASE, queue, &[]).unwrap()), CL_COMPLETE);
        check!(clReleaseMemObject(memory));
        assert_eq!(files_and_mappings(), before);

        let types: [u32; 2] = [
            query!(clGetPlatformInfo(
                device().platform(),
                CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
            )),
            query!(clGetDeviceInfo(id as _, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR)),
        ];
        assert_eq!(types, [CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR; 2]);
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn a_failing_request_gives_an_error_and_never_old_data() {
    let test = isolated(|| {
        let object = Object::new(4096, LINEAR, 0);
        let queue = device().queue();
        let before = files_and_mappings();
        let fd = object.export(libc::O_RDWR);
        let memory = import(device().context(), fd, 4).inspect_err(|_| check!(close(fd)));
        println!("{:?}", memory.and_then(|memory| read_words(queue, memory, 1)));
        memory.iter().for_each(|&memory| check!(clReleaseMemObject(memory)));
        eventually(|| files_and_mappings() == before);
    });
    for (fault, expected) in [
        // i915 does not map another device's memory, which the dma-buf then does.
        ("gem_mmap:ENODEV", Ok([0])),
        ("dma_buf_sync:EINTR@1", Ok([0])),
        ("dma_buf_sync:EIO@1", Err(CL_OUT_OF_RESOURCES)),
        ("dma_buf_sync:EIO@2", Err(CL_OUT_OF_RESOURCES)),
        ("prime_fd_to_handle:ENOMEM", Err(CL_MEM_OBJECT_ALLOCATION_FAILURE)),
    ] {
        assert_eq!(test.run(&["--fault", fault]), format!("{expected:?}\n"), "{fault}");
    }
    let unmappable = test.run(&["--fault", "gem_mmap:ENODEV", "--fault", "mmap:ENOMEM"]);
    assert_eq!(unmappable, format!("Err({CL_MEM_OBJECT_ALLOCATION_FAILURE})\n"));
}
