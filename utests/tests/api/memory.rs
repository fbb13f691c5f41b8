//! Buffers, sub-buffers, transfers and mappings.

use crate::support::*;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn create(flags: cl_mem_flags, size: usize, host: *mut c_void) -> Outcome<cl_mem> {
    make!(clCreateBuffer(device().context(), flags, size, host))
}

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Outcome<cl_mem> {
    let region = [cl_buffer_region { origin, size }];
    make!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, input(&region)))
}

fn map(memory: cl_mem, flags: cl_map_flags, offset: usize, size: usize) -> Outcome<*mut c_void> {
    make!(clEnqueueMapBuffer(
        device().queue(),
        memory,
        CL_TRUE,
        flags,
        offset,
        size,
        0,
        null(),
        null_mut()
    ))
}

fn unmap(memory: cl_mem, pointer: *mut c_void) -> Outcome<cl_event> {
    enqueue!(clEnqueueUnmapMemObject(device().queue(), memory, pointer))
}

fn max_allocation() -> usize {
    query!(clGetDeviceInfo(device().id(), CL_DEVICE_MAX_MEM_ALLOC_SIZE))
}

#[test]
fn bad_flags_sizes_and_host_pointers_are_refused() {
    let mut bytes = [0u8; 4];
    let host = out(&mut bytes);
    for (flags, size, host, status) in [
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host, CL_INVALID_VALUE),
        (1 << 40, 4, null_mut(), CL_INVALID_VALUE),
        (0, 0, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, max_allocation() + 1, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, 4, host, CL_INVALID_HOST_PTR),
        (CL_MEM_COPY_HOST_PTR, 4, null_mut(), CL_INVALID_HOST_PTR),
    ] {
        assert_eq!(create(flags, size, host), Err(status), "{flags:#x}");
    }
}

#[test]
fn kernels_reach_the_end_of_the_largest_buffer() {
    let program = build("kernel void mark(global uint *x, ulong at) { x[at] = at / 3; }", "");
    let kernel = program.kernel("mark").unwrap();
    let queue = device().queue();
    let words = max_allocation() / 4;
    let memory = create(0, 4 * words, null_mut()).unwrap();
    for at in [(1 << 29) - 1, 1 << 29, words - 1].into_iter().filter(|&at| at < words) {
        kernel.run(&[&(memory as usize), &at], &[1], &[]).unwrap();
        let mut word = [0u32];
        enqueue!(clEnqueueReadBuffer(queue, memory, CL_TRUE, 4 * at, 4, out(&mut word))).unwrap();
        assert_eq!(word[0] as usize, at / 3);
    }
    check!(clReleaseMemObject(memory));
}

#[test]
fn running_out_of_memory_is_an_error_that_passes() {
    let allocate = || create(0, max_allocation(), null_mut());
    let held: Vec<_> = std::iter::from_fn(|| allocate().ok()).take(1000).collect();
    assert_eq!(allocate(), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
    held.into_iter().for_each(|memory| check!(clReleaseMemObject(memory)));
    check!(clReleaseMemObject(allocate().unwrap()));
}

#[test]
fn a_new_context_sees_nothing_of_an_old_one() {
    drop(buffer(&[0xdead_beef_u32; 1024]));
    let other = Device::open().unwrap();
    let fresh = make!(clCreateBuffer(other.context(), 0, 4096, null_mut())).unwrap();
    assert_eq!(read_words(other.queue(), fresh, 1024).unwrap(), [0; 1024]);
}

#[test]
fn host_pointers_work_at_any_alignment() {
    let program = build("kernel void twice(global uchar *x) { x[get_global_id(0)] *= 2; }", "");
    for (misalignment, size) in [(0, 4096), (64, 8192), (0, 101), (1, 64), (4, 4099), (4095, 2)] {
        let mut storage = vec![3u8; 20_000];
        let start = storage.as_ptr().align_offset(4096) + misalignment;
        let host = out(&mut storage[start..]);
        let memory = create(CL_MEM_USE_HOST_PTR, size, host).unwrap();

        assert_eq!(map(memory, CL_MAP_WRITE, 1, 1), Ok(host.wrapping_byte_add(1)));
        storage[start + 1] = 5;
        unmap(memory, host.wrapping_byte_add(1)).unwrap();
        run(&program, "twice", &[&(memory as usize)], &[size], &[]);
        assert_eq!(map(memory, CL_MAP_READ, 0, size), Ok(host));

        let mut expected = vec![3; storage.len()];
        expected[start..][..size].fill(6);
        expected[start + 1] = 10;
        assert_same(&storage, &expected, format!("{size} bytes at {misalignment}"));
        unmap(memory, host).unwrap();
        check!(clReleaseMemObject(memory));
    }
}

#[test]
fn a_host_pointer_may_be_read_only_memory() {
    #[repr(align(4096))]
    struct Page([u32; 1024]);
    static PAGE: Page = Page([7; 1024]);
    let source =
        create(CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, 4096, input(&PAGE.0).cast_mut()).unwrap();
    let program =
        build("kernel void copy(global int *to, global int *from) { *to = from[1023]; }", "");
    let target = buffer(&[0]);
    run(&program, "copy", &[&target, &(source as usize)], &[1], &[]);
    assert_eq!(read(&target), [7]);
}

#[test]
fn mappings_are_counted_and_follow_kernels() {
    let memory = buffer(&[1u32; 16]);
    let kernel = step_kernel();
    set_step(kernel.raw(), memory.raw(), 4);
    assert_eq!(launch_unobserved(device().queue(), kernel.raw(), 16), CL_SUCCESS);
    let pointer = map(memory.raw(), CL_MAP_READ, 8, 8).unwrap();
    // SAFETY: these eight bytes are mapped.
    assert_eq!(unsafe { *pointer.cast::<[u32; 2]>() }, [7, 7]);
    let count = || -> cl_uint { query!(clGetMemObjectInfo(memory.raw(), CL_MEM_MAP_COUNT)) };
    assert_eq!(count(), 1);
    unmap(memory.raw(), pointer).unwrap();
    assert_eq!((count(), unmap(memory.raw(), pointer)), (0, Err(CL_INVALID_VALUE)));
    assert_eq!(map(memory.raw(), CL_MAP_READ, 60, 8), Err(CL_INVALID_VALUE));
    let contradiction = CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION;
    assert_eq!(map(memory.raw(), contradiction, 0, 8), Err(CL_INVALID_VALUE));
}

#[test]
fn sub_buffers_are_windows_on_their_parent() {
    let parent = buffer(&[1u32; 96]);
    let window = sub_buffer(parent.raw(), 0, 128, 128).unwrap();
    step_kernel().run(&[&(window as usize), &2u32], &[32], &[]).unwrap();
    assert_eq!(read(&parent), [[1; 32], [5; 32], [1; 32]].concat());
    let copy =
        |from| enqueue!(clEnqueueCopyBuffer(device().queue(), parent.raw(), window, from, 0, 8));
    assert_eq!(copy(124), Err(CL_MEM_COPY_OVERLAP));
    copy(120).unwrap();
    enqueue!(clEnqueueCopyBuffer(device().queue(), window, window, 128, 0, 0)).unwrap();
    assert_eq!(read_words(device().queue(), window, 3).unwrap(), [1, 1, 5]);

    assert_eq!(sub_buffer(parent.raw(), 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(parent.raw(), 0, 256, 129), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent.raw(), 0, 0, 0), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(sub_buffer(window, 0, 0, 4), Err(CL_INVALID_MEM_OBJECT));
}

#[test]
fn access_flags_are_inherited_and_enforced() {
    let flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    let parent = create(flags, 256, null_mut()).unwrap();
    assert_eq!(sub_buffer(parent, CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, CL_MEM_HOST_READ_ONLY, 0, 4), Err(CL_INVALID_VALUE));
    assert!(sub_buffer(parent, CL_MEM_HOST_NO_ACCESS, 0, 4).is_ok());
    let child = sub_buffer(parent, 0, 128, 4).unwrap();
    let inherited: cl_mem_flags = query!(clGetMemObjectInfo(child, CL_MEM_FLAGS));
    assert_eq!(inherited, flags);
    assert_eq!(read_words(device().queue(), child, 1), Err(CL_INVALID_OPERATION));
    assert_eq!(map(child, CL_MAP_READ, 0, 4), Err(CL_INVALID_OPERATION));
    assert!(map(child, CL_MAP_WRITE, 0, 4).is_ok());
}

#[test]
fn rectangles_move_between_different_pitches() {
    let queue = device().queue();
    let first = buffer(&[0u8; 64]);
    let second = buffer(&[0u8; 100]);
    let source: Vec<u8> = (0..27).collect();
    let [zero, one, region] =
        [&[0; 3], &[1; 3], &[2; 3]].map(|triple: &[usize; 3]| triple.as_ptr());
    enqueue!(clEnqueueWriteBufferRect(
        queue,
        first.raw(),
        CL_FALSE,
        one,
        one,
        region,
        4,
        16,
        3,
        9,
        input(&source)
    ))
    .unwrap();
    enqueue!(clEnqueueCopyBufferRect(
        queue,
        first.raw(),
        second.raw(),
        one,
        zero,
        region,
        4,
        16,
        5,
        50
    ))
    .unwrap();
    let mut corner = [0u8; 8];
    let mut read_corner = |origin| {
        enqueue!(clEnqueueReadBufferRect(
            queue,
            second.raw(),
            CL_TRUE,
            origin,
            zero,
            region,
            5,
            50,
            0,
            0,
            out(&mut corner)
        ))
    };
    assert_eq!(read_corner(one), Err(CL_INVALID_VALUE));
    read_corner(zero).unwrap();
    assert_eq!(corner, [13, 14, 16, 17, 22, 23, 25, 26]);
    assert_eq!(read(&first).iter().filter(|&&byte| byte != 0).count(), 8);
}

#[test]
fn fills_repeat_patterns_of_every_size() {
    let pattern: Vec<u8> = (1..=128).collect();
    for size in (0..8).map(|bits| 1 << bits) {
        let memory = buffer(&[0u8; 9984]);
        let len = 9984 - 2 * size;
        let fill = |size, offset| {
            enqueue!(clEnqueueFillBuffer(
                device().queue(),
                memory.raw(),
                input(&pattern),
                size,
                offset,
                len
            ))
        };
        fill(size, size).unwrap();
        let expected = [vec![0; size], pattern[..size].repeat(len / size), vec![0; size]].concat();
        assert_same(&read(&memory), &expected, size);
        assert_eq!([fill(3, 0), fill(size, 3 * size), fill(2, 1)], [Err(CL_INVALID_VALUE); 3]);
    }
}

#[test]
fn a_buffer_is_destroyed_only_after_the_commands_that_use_it() {
    static DESTROYED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: cl_mem, _: *mut c_void) {
        DESTROYED.store(true, SeqCst);
    }
    let memory = create(0, 64, null_mut()).unwrap();
    let kernel = step_kernel();
    let gate = user_event();
    check!(clSetMemObjectDestructorCallback(memory, Some(note), null_mut()));
    set_step(kernel.raw(), memory, 0);
    launch(device().queue(), kernel.raw(), 16, &[gate]).unwrap();
    check!(clReleaseMemObject(memory));
    assert!(!DESTROYED.load(SeqCst));
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    eventually(|| DESTROYED.load(SeqCst));
    assert_eq!(launch_unobserved(device().queue(), kernel.raw(), 16), CL_INVALID_KERNEL_ARGS);
}

#[test]
fn copies_and_fills_behind_unfinished_work_move_to_the_gpu() {
    let test = isolated(|| {
        let mut expected: Vec<u8> = (0..10_000u32).map(|at| (at * 7 % 251) as u8).collect();
        let memory = buffer(&expected);
        let queue = device().queue();
        let gate = user_event();
        enqueue!(clEnqueueMarkerWithWaitList(queue), [gate]).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for turn in 0..300 {
            let unit = [1, 4, 16][turn % 3];
            let [low, high, size] = [0..300, 5000..5300, 1..4600]
                .map(|range| random.usize(range).next_multiple_of(unit));
            let (from, to) = if random.bool() { (low, high) } else { (high, low) };
            if turn % 5 == 0 {
                let pattern = &random.u128(..).to_le_bytes()[..unit];
                let size = size.min(48);
                enqueue!(clEnqueueFillBuffer(queue, memory.raw(), input(pattern), unit, to, size))
                    .unwrap();
                expected[to..][..size].copy_from_slice(&pattern.repeat(size / unit));
            } else {
                enqueue!(clEnqueueCopyBuffer(queue, memory.raw(), memory.raw(), from, to, size))
                    .unwrap();
                expected.copy_within(from..from + size, to);
            }
        }
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_same(&read(&memory), &expected, "bytes");
    });
    let report = tempfile::NamedTempFile::new().unwrap();
    test.run(&["--report", report.path().to_str().unwrap()]);
    assert!(stack::Report::read(report.path()).unwrap().launches.len() > 100);
}

#[test]
fn many_mappings_end_in_any_order() {
    const PLACES: usize = 25_000;
    let memory = create(0, PLACES, null_mut()).unwrap();
    let places = (0..PLACES).chain(0..PLACES);
    let pointers = Vec::from_iter(places.map(|at| map(memory, CL_MAP_READ, at, 1).unwrap()));
    for (ended, &pointer) in pointers.iter().enumerate() {
        let count: cl_uint = query!(clGetMemObjectInfo(memory, CL_MEM_MAP_COUNT));
        assert_eq!(count as usize, pointers.len() - ended);
        check!(clReleaseEvent(unmap(memory, pointer).unwrap()));
    }
    assert_eq!(unmap(memory, pointers[0]), Err(CL_INVALID_VALUE));
}
