//! `cl_intel_unified_shared_memory`. On a GPU without it, only the first test does anything.

use crate::reasons::{Status, Witness, refused};
use crate::support::*;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

const KINDS: [cl_uint; 3] =
    [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];

/// Enough copies and fills behind unfinished commands for the later ones to run on the GPU.
const ROUNDS: u32 = 50;

fn is_offered() -> bool {
    device().offers("cl_intel_unified_shared_memory").unwrap()
}

fn try_allocate(
    context: cl_context,
    kind: cl_uint,
    properties: &[u64],
    size: usize,
    alignment: u32,
) -> Outcome<*mut c_void> {
    entry_points!(
        clHostMemAllocINTEL: clHostMemAllocINTEL_t,
        clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t,
        clSharedMemAllocINTEL: clSharedMemAllocINTEL_t,
    );
    let id = device().id();
    let list = if properties.is_empty() { null() } else { properties.as_ptr() };
    match kind {
        CL_MEM_TYPE_HOST_INTEL => make!(clHostMemAllocINTEL(context, list, size, alignment)),
        CL_MEM_TYPE_DEVICE_INTEL => {
            make!(clDeviceMemAllocINTEL(context, id, list, size, alignment))
        }
        _ => make!(clSharedMemAllocINTEL(context, id, list, size, alignment)),
    }
}

fn copy(target: *mut c_void, source: *const c_void, size: usize) {
    entry_points!(clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t);
    enqueue!(clEnqueueMemcpyINTEL(device().queue(), CL_TRUE, target, source, size)).unwrap();
}

fn allocate<T: Pod>(kind: cl_uint, values: &[T]) -> *mut T {
    let pointer = try_allocate(device().context(), kind, &[], size_of_val(values), 0).unwrap();
    copy(pointer, input(values), size_of_val(values));
    pointer.cast()
}

fn contents<T: Pod>(pointer: *mut T, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    copy(out(&mut values), pointer.cast(), count * size_of::<T>());
    values
}

fn set_pointer<T>(kernel: &Kernel, index: u32, pointer: *mut T) {
    entry_points!(clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_t);
    check!(clSetKernelArgMemPointerINTEL(kernel.raw(), index, pointer.cast()));
}

fn step_on(pointer: *mut u32, y: u32) -> Kernel {
    let kernel = step_kernel();
    set_pointer(&kernel, 0, pointer);
    check!(clSetKernelArg(kernel.raw(), 1, 4, input(&[y])));
    kernel
}

/// Steps the 64 words that `table` points at.
fn indirect_step(table: *mut usize) -> Kernel {
    let source = "kernel void k(global ulong *table) {
        global uint *x = (global uint *)*table + get_global_id(0);
        *x = 3 * *x + 2;
    }";
    let kernel = build(source, "").kernel("k").unwrap();
    set_pointer(&kernel, 0, table);
    kernel
}

#[test]
fn it_is_offered_wherever_shared_virtual_memory_is() {
    assert_eq!(is_offered(), has_shared_memory());
    let capabilities = |name| query_bytes!(clGetDeviceInfo(device().id(), name));
    let names =
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL;
    for (name, bits) in names.zip([3u64, 3, 3, 0, 0]) {
        let expected = is_offered().then(|| bits.to_ne_bytes().to_vec());
        assert_eq!(capabilities(name), expected.ok_or(CL_INVALID_VALUE));
    }
    if !is_offered() {
        let witness = Witness::new();
        for kind in KINDS {
            assert_eq!(try_allocate(witness.context, kind, &[], 4, 0), Err(CL_INVALID_OPERATION));
            witness.expect("cl", "the device has no unified shared memory");
        }
        let kernel = step_kernel();
        for name in CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=0x4203 {
            check!(clSetKernelExecInfo(kernel.raw(), name, 4, input(&[1])), CL_INVALID_OPERATION);
        }
    }
}

#[test]
fn an_allocation_describes_itself_until_it_is_freed() {
    if !is_offered() {
        return;
    }
    entry_points!(
        clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t,
        clSharedMemAllocINTEL: clSharedMemAllocINTEL_t,
        clMemFreeINTEL: clMemFreeINTEL_t,
    );
    let context = device().context();
    let describe = |pointer: *mut c_void| -> (cl_uint, [usize; 4]) {
        let word = |name| query!(clGetMemAllocInfoINTEL(context, pointer, name));
        let names = [
            CL_MEM_ALLOC_BASE_PTR_INTEL,
            CL_MEM_ALLOC_SIZE_INTEL,
            CL_MEM_ALLOC_DEVICE_INTEL,
            CL_MEM_ALLOC_FLAGS_INTEL as cl_uint,
        ];
        (query!(clGetMemAllocInfoINTEL(context, pointer, CL_MEM_ALLOC_TYPE_INTEL)), names.map(word))
    };
    let unknown = (CL_MEM_TYPE_UNKNOWN_INTEL, [0; 4]);
    for (kind, alignment) in KINDS.into_iter().zip([0, 4096, 1]) {
        let flags = if kind == CL_MEM_TYPE_SHARED_INTEL { 5 } else { 1 };
        let properties = [CL_MEM_ALLOC_FLAGS_INTEL, flags, CL_MEM_FLAGS.into(), 1 << 23, 0];
        let start = try_allocate(context, kind, &properties, 100, alignment).unwrap();
        assert!((start as usize).is_multiple_of(alignment.max(128) as usize));
        let owner = if kind == CL_MEM_TYPE_HOST_INTEL { 0 } else { device().id() as usize };
        let expected = (kind, [start as usize, 100, owner, flags as usize]);
        let found = [0, 99, 100].map(|offset| describe(start.wrapping_byte_add(offset)));
        assert_eq!(found, [expected, expected, unknown]);
    }
    let ownerless = make!(clSharedMemAllocINTEL(context, null_mut(), null(), 8, 0)).unwrap();
    assert_eq!(describe(ownerless), (CL_MEM_TYPE_SHARED_INTEL, [ownerless as usize, 8, 0, 0]));
    let virtual_memory = call!(clSVMAlloc(context, 0, 8, 0));
    assert_eq!([null_mut(), out(&mut [0]), virtual_memory].map(describe), [unknown; 3]);

    // No other test allocates in this context, and so none takes the freed address.
    let context = Witness::new().context;
    let freed = try_allocate(context, CL_MEM_TYPE_HOST_INTEL, &[], 8, 0).unwrap();
    check!(clMemFreeINTEL(context, freed));
    check!(clMemFreeINTEL(context, null_mut()));
    let size: usize = query!(clGetMemAllocInfoINTEL(context, freed, CL_MEM_ALLOC_SIZE_INTEL));
    assert_eq!(size, 0);
}

#[test]
fn the_host_and_kernels_use_the_same_bytes() {
    if !is_offered() {
        return;
    }
    let kernel = build("kernel void k(global int *x) { atomic_inc(x + 1); }", "").kernel("k");
    let kernel = kernel.unwrap();
    for kind in [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_SHARED_INTEL] {
        let words = allocate(kind, &[0u32; 3]);
        let last = words.wrapping_add(2);
        // SAFETY: the allocation has three words, and no command uses it.
        unsafe { last.write(7) };
        set_pointer(&kernel, 0, words.wrapping_add(1));
        check!(clWaitForEvents(1, &launch(device().queue(), kernel.raw(), 100, &[]).unwrap()));
        // SAFETY: the launch has finished.
        assert_eq!(unsafe { last.read() }, 107);
    }
}

#[test]
fn fills_copies_and_kernels_keep_their_order() {
    if !is_offered() {
        return;
    }
    entry_points!(
        clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t,
        clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t,
    );
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
        let queue = new_queue(properties);
        let words = allocate(CL_MEM_TYPE_DEVICE_INTEL, &[0u32; 68]).wrapping_add(4);
        let history = allocate(CL_MEM_TYPE_HOST_INTEL, &[0u32; 64 * ROUNDS as usize]);
        let kernel = step_on(words, 1);
        let gate = user_event();
        let mut last = gate;
        for round in 0..ROUNDS {
            let after = |event| Vec::from_iter((properties != 0 || event == gate).then_some(event));
            let pattern = [round];
            let fill = enqueue!(
                clEnqueueMemFillINTEL(queue, words.cast(), input(&pattern), 4, 256),
                after(last)
            );
            let step = launch(queue, kernel.raw(), 64, &after(fill.unwrap())).unwrap();
            let row = history.wrapping_add(64 * round as usize).cast();
            let kept = enqueue!(
                clEnqueueMemcpyINTEL(queue, CL_FALSE, row, words.cast(), 256),
                after(step)
            );
            last = kept.unwrap();
        }
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        check!(clWaitForEvents(1, &last));
        let expected = Vec::from_iter((0..ROUNDS).flat_map(|round| [3 * round + 1; 64]));
        assert_same(&contents(history, expected.len()), &expected, "rows");
        assert_eq!(contents(words.wrapping_sub(4), 4), [0; 4]);
    }
}

#[test]
fn each_command_has_its_type() {
    if !is_offered() {
        return;
    }
    entry_points!(
        clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t,
        clEnqueueMemsetINTEL: clEnqueueMemsetINTEL_t,
        clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t,
        clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t,
        clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t,
    );
    let queue = device().queue();
    let bytes = allocate(CL_MEM_TYPE_SHARED_INTEL, &[0u8; 8]);
    let at = |offset| bytes.wrapping_add(offset).cast();
    let mut host = [0u8; 2];
    let events = [
        enqueue!(clEnqueueMemFillINTEL(queue, at(4), input(&[1u8, 2]), 2, 4)),
        enqueue!(clEnqueueMemsetINTEL(queue, at(1), 0x309, 2)),
        enqueue!(clEnqueueMemcpyINTEL(queue, CL_TRUE, out(&mut host), input(&[5u8, 6]), 2)),
        enqueue!(clEnqueueMigrateMemINTEL(queue, at(0), 8, CL_MIGRATE_MEM_OBJECT_HOST)),
        enqueue!(clEnqueueMemAdviseINTEL(queue, at(0), 8, 0)),
    ];
    let kind = |event: Outcome<_>| query!(clGetEventInfo(event.unwrap(), CL_EVENT_COMMAND_TYPE));
    let kinds: [cl_command_type; 5] = events.map(kind);
    assert_eq!(kinds, [0x4204, 0x4204, 0x4205, 0x4206, 0x4207]);
    assert_eq!((contents(bytes, 8), host), (vec![0, 9, 9, 0, 1, 2, 1, 2], [5, 6]));
}

#[test]
fn a_buffer_over_an_allocation_is_the_same_memory() {
    if !is_offered() {
        return;
    }
    let queue = device().queue();
    let words = allocate(CL_MEM_TYPE_HOST_INTEL, &[1u32; 66]);
    let inner = words.wrapping_add(1);
    let memory =
        make!(clCreateBuffer(device().context(), CL_MEM_USE_HOST_PTR, 128, inner.cast())).unwrap();
    let by_pointer = step_on(inner, 1);
    let by_handle = step_kernel();
    set_step(by_handle.raw(), memory, 2);
    // The buffer has only half of the words, and its surface ends with it.
    for kernel in [&by_pointer, &by_handle, &by_pointer] {
        assert_eq!(launch_unobserved(queue, kernel.raw(), 64), CL_SUCCESS);
    }
    assert_eq!(contents(words, 66), [&[1][..], &[43; 32], &[13; 32], &[1]].concat());
}

#[test]
fn indirect_access_makes_memory_resident_and_orders_its_users() {
    if !is_offered() {
        return;
    }
    let queue = device().queue();
    for (kind, flag) in KINDS.into_iter().zip(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..) {
        for is_listed in [false, true] {
            let words = allocate(kind, &[1u32; 64]);
            let original = indirect_step(allocate(CL_MEM_TYPE_HOST_INTEL, &[words as usize]));
            let set = |name, value: &[u8]| {
                check!(clSetKernelExecInfo(original.raw(), name, value.len(), input(value)));
            };
            if is_listed {
                let list = [words as usize + 9, 0x1234];
                set(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, bytemuck::cast_slice(&list));
                set(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[]);
            } else {
                set(flag, &CL_TRUE.to_ne_bytes());
            }
            let indirect = make!(clCloneKernel(original.raw())).unwrap();
            check!(clWaitForEvents(1, &launch(queue, indirect, 64, &[]).unwrap()));
            // The simulator objects if no stall separates these.
            let direct = step_on(words, 1);
            for kernel in [direct.raw(), indirect, direct.raw()] {
                assert_eq!(launch_unobserved(queue, kernel, 64), CL_SUCCESS);
            }
            assert_eq!(contents(words, 64), [151; 64]);
        }
    }
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_use_the_memory() {
    if !is_offered() {
        return;
    }
    entry_points!(
        clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t,
        clMemFreeINTEL: clMemFreeINTEL_t,
    );
    let queue = new_queue(0);
    let memory = buffer(&[0u32; 64]);
    let write = |words: *mut u32, gate| {
        enqueue!(clEnqueueWriteBuffer(queue, memory.raw(), CL_FALSE, 0, 256, words.cast()), [gate])
    };
    let step = |words, gate| launch(queue, step_on(words, 1).raw(), 64, &[gate]);
    let users: [&dyn Fn(*mut u32, cl_event) -> Outcome<cl_event>; 2] = [&step, &write];
    for user in users {
        let [used, unused] = [(); 2].map(|()| allocate(CL_MEM_TYPE_SHARED_INTEL, &[4u32; 64]));
        let gate = user_event();
        let event = user(used, gate).unwrap() as usize;
        check!(clMemBlockingFreeINTEL(device().context(), unused.cast()));
        let used = used as usize;
        let context = device().context() as usize;
        let is_about_to_free = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                is_about_to_free.store(true, SeqCst);
                check!(clMemBlockingFreeINTEL(context as cl_context, used as *mut c_void));
                assert_eq!(status_of(event as cl_event), CL_COMPLETE);
            });
            eventually(|| is_about_to_free.load(SeqCst));
            check!(clSetUserEventStatus(gate, CL_COMPLETE));
        });
    }

    // After the other free, the command keeps the memory.
    let words = allocate(CL_MEM_TYPE_HOST_INTEL, &[6u32; 64]);
    let gate = user_event();
    write(words, gate).unwrap();
    check!(clMemFreeINTEL(device().context(), words.cast()));
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(read_words(queue, memory.raw(), 64), Ok(vec![6; 64]));
}

#[test]
fn bad_allocations_are_refused_with_their_reasons() {
    if !is_offered() {
        return;
    }
    const FLAGS: u64 = CL_MEM_ALLOC_FLAGS_INTEL;
    let witness = Witness::new();
    let limit: usize = query!(clGetDeviceInfo(device().id(), CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    for kind in KINDS {
        let refuse = |properties: &[u64], size, alignment, code, reason| {
            assert_eq!(try_allocate(witness.context, kind, properties, size, alignment), Err(code));
            witness.expect("cl", reason);
        };
        refuse(&[], 0, 0, CL_INVALID_BUFFER_SIZE, "size is 0");
        refuse(&[], limit + 1, 0, CL_INVALID_BUFFER_SIZE, "CL_DEVICE_MAX_MEM_ALLOC_SIZE is");
        refuse(&[], 4, 24, CL_INVALID_VALUE, "alignment is 24");
        refuse(&[], 4, 8192, CL_INVALID_VALUE, "alignment is 8192");
        refuse(&[0x99, 0, 0], 4, 0, CL_INVALID_PROPERTY, "the unknown name 0x99");
        refuse(&[FLAGS, 8, 0], 4, 0, CL_INVALID_PROPERTY, "the unknown 0x8");
        refuse(&[FLAGS, 0, FLAGS, 0, 0], 4, 0, CL_INVALID_PROPERTY, "twice");
        refuse(&[0x10001, 1 << 23, 0], usize::MAX, 0, CL_OUT_OF_RESOURCES, "allocating");
        if kind == CL_MEM_TYPE_SHARED_INTEL {
            refuse(&[FLAGS, 6, 0], 4, 0, CL_INVALID_PROPERTY, "both initial placements");
        } else {
            refuse(&[FLAGS, 2, 0], 4, 0, CL_INVALID_PROPERTY, "only a shared allocation");
        }
        assert_eq!(try_allocate(null_mut(), kind, &[], 4, 0), Err(CL_INVALID_CONTEXT));
    }
    entry_points!(clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t);
    let context = witness.context;
    refused!(
        witness,
        make!(clDeviceMemAllocINTEL(context, null_mut(), null(), 4, 0)),
        CL_INVALID_DEVICE,
        "device"
    );
}

#[test]
fn bad_pointers_and_sizes_are_refused_with_their_reasons() {
    if !is_offered() {
        return;
    }
    entry_points!(
        clMemFreeINTEL: clMemFreeINTEL_t,
        clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t,
        clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t,
        clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_t,
        clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t,
        clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t,
        clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t,
        clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t,
    );
    let witness = Witness::new();
    let Witness { context, queue, .. } = witness;
    let start = try_allocate(context, CL_MEM_TYPE_DEVICE_INTEL, &[], 64, 0).unwrap();
    let inner = start.wrapping_byte_add(4);
    let foreign = allocate(CL_MEM_TYPE_HOST_INTEL, &[0u8; 256]).cast();
    let mut words = [0u64; 32];
    let host = out(&mut words);

    for pointer in [inner, host, foreign, call!(clSVMAlloc(context, 0, 4, 0))] {
        let reason = "no USM allocation of the context starts at ptr";
        refused!(witness, call!(clMemFreeINTEL(context, pointer)), CL_INVALID_VALUE, reason);
        refused!(
            witness,
            call!(clMemBlockingFreeINTEL(context, pointer)),
            CL_INVALID_VALUE,
            reason
        );
    }
    for (target, pattern, pattern_size, size, reason) in [
        (null_mut(), host, 4, 4, "dst_ptr is null"),
        (host, host, 4, 4, "no USM allocation of the context holds dst_ptr"),
        (foreign, host, 4, 4, "no USM allocation of the context holds dst_ptr"),
        (start, null_mut(), 4, 4, "pattern is null"),
        (start, host, 3, 6, "pattern_size is 3"),
        (start, host, 256, 256, "pattern_size is 256"),
        (inner, host, 8, 8, "multiples of pattern_size, 8"),
        (start, host, 8, 12, "multiples of pattern_size, 8"),
        (inner, host, 4, 64, "run past the end of their allocation"),
    ] {
        refused!(
            witness,
            enqueue!(clEnqueueMemFillINTEL(queue, target, pattern, pattern_size, size)),
            CL_INVALID_VALUE,
            reason
        );
    }
    for (target, source, size, code, reason) in [
        (null_mut(), host, 4, CL_INVALID_VALUE, "dst_ptr is null"),
        (start, null_mut(), 4, CL_INVALID_VALUE, "src_ptr is null"),
        (start, host, 65, CL_INVALID_VALUE, "the 65 bytes at dst_ptr"),
        (host, inner, 61, CL_INVALID_VALUE, "the 61 bytes at src_ptr"),
        (start, inner, 5, CL_MEM_COPY_OVERLAP, "overlap"),
    ] {
        assert_eq!(enqueue!(clEnqueueMemcpyINTEL(queue, CL_TRUE, target, source, size)), Err(code));
        witness.expect("clEnqueueMemcpyINTEL: ", reason);
    }
    macro_rules! invalid {
        ($how:ident!$call:tt, $reason:literal) => {
            refused!(witness, $how!$call, CL_INVALID_VALUE, $reason)
        };
    }
    let kernel = witness.kernel();
    let flag = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
    let list = CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
    invalid!(enqueue!(clEnqueueMigrateMemINTEL(queue, start, 4, 8)), "the unknown 0x8");
    invalid!(enqueue!(clEnqueueMigrateMemINTEL(queue, null(), 4, 0)), "ptr is null");
    invalid!(enqueue!(clEnqueueMemAdviseINTEL(queue, start, 4, 1)), "advice is 0x1");
    invalid!(call!(clGetMemAllocInfoINTEL(context, start, 7, 8, host, null_mut())), "0x7");
    invalid!(call!(clSetKernelExecInfo(kernel, flag, 1, host)), "that of a cl_bool");
    invalid!(call!(clSetKernelExecInfo(kernel, flag, 4, null())), "param_value is null");
    invalid!(call!(clSetKernelExecInfo(kernel, list, 12, host)), "a list of pointers");
    check!(clSetKernelArgMemPointerINTEL(kernel, 0, host));
    refused!(
        witness,
        call!(clSetKernelArgMemPointerINTEL(kernel, 2, start)),
        CL_INVALID_ARG_VALUE,
        "argument 2, s, is not a pointer to global or constant memory"
    );
    refused!(
        witness,
        call!(clSetKernelArgMemPointerINTEL(kernel, 3, start)),
        CL_INVALID_ARG_INDEX,
        "there is no argument 3"
    );
}
