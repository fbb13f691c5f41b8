//! Coarse-grained shared virtual memory.

use crate::support::*;

/// Runs a test on the GPU under test or, if that has no shared memory, on one that has.
fn with_shared_memory(body: impl FnOnce()) {
    if has_shared_memory() && !is_isolated() {
        body();
    } else {
        isolated(body).run(&["--gpu", "skl"]);
    }
}

fn allocate<T: Pod>(values: &[T]) -> *mut T {
    let size = size_of_val(values);
    let pointer = call!(clSVMAlloc(device().context(), 0, size, 0));
    enqueue!(clEnqueueSVMMemcpy(device().queue(), CL_TRUE, pointer, input(values), size)).unwrap();
    pointer.cast()
}

fn contents<T: Pod>(pointer: *mut T, count: usize) -> Vec<T> {
    let queue = device().queue();
    let size = count * size_of::<T>();
    enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, pointer.cast(), size)).unwrap();
    // SAFETY: `count` values at `pointer` are mapped for reading.
    let values = unsafe { std::slice::from_raw_parts(pointer, count) }.to_vec();
    enqueue!(clEnqueueSVMUnmap(queue, pointer.cast())).unwrap();
    values
}

#[test]
fn a_gpu_without_shared_memory_refuses_its_calls() {
    let test = isolated(|| {
        assert!(!has_shared_memory());
        assert!(call!(clSVMAlloc(device().context(), 0, 4, 0)).is_null());
        let unmapped = enqueue!(clEnqueueSVMUnmap(device().queue(), out(&mut [0])));
        assert_eq!(unmapped, Err(CL_INVALID_OPERATION));
        check!(clSetKernelArgSVMPointer(step_kernel().raw(), 0, null()), CL_INVALID_OPERATION);
    });
    test.run(&["--gpu", "hsw"]);
}

#[test]
fn kernels_follow_pointers_that_the_host_stored() {
    with_shared_memory(|| {
        let source = "struct node { global struct node *next; ulong value; };
            kernel void sum(global struct node *head) {
                for (global struct node *at = head->next; at; at = at->next) head->value += at->value;
            }";
        let kernel = build(source, "").kernel("sum").unwrap();
        let last = allocate(&[0, 300usize]);
        let middle = allocate(&[last as usize, 20]);
        let head = allocate(&[middle as usize, 1]);
        check!(clSetKernelArgSVMPointer(kernel.raw(), 0, head.cast()));
        check!(clSetKernelExecInfo(
            kernel.raw(),
            CL_KERNEL_EXEC_INFO_SVM_PTRS,
            16,
            input(&[middle, last])
        ));
        launch(device().queue(), kernel.raw(), 1, &[]).unwrap();
        assert_eq!(contents(head, 2)[1], 321);
    });
}

#[test]
fn an_argument_may_point_anywhere_in_an_allocation() {
    with_shared_memory(|| {
        let source = "constant char table[] = {10, 20};
            kernel void poke(global char *p, int at) { p[at] += table[at < 0]; }";
        let kernel = build(source, "").kernel("poke").unwrap();
        let bytes = allocate(&[1u8; 8]);
        for (start, at) in [(0, 7), (4, -4), (3, 2)] {
            check!(clSetKernelArgSVMPointer(kernel.raw(), 0, bytes.wrapping_add(start).cast()));
            check!(clSetKernelArg(kernel.raw(), 1, 4, input(&[at])));
            launch(device().queue(), kernel.raw(), 1, &[]).unwrap();
        }
        let window = bytes.wrapping_add(1).cast();
        let too_long = make!(clCreateBuffer(device().context(), CL_MEM_USE_HOST_PTR, 8, window));
        assert_eq!(too_long, Err(CL_INVALID_BUFFER_SIZE));
        let memory =
            make!(clCreateBuffer(device().context(), CL_MEM_USE_HOST_PTR, 3, window)).unwrap();
        let is_shared: cl_bool = query!(clGetMemObjectInfo(memory, CL_MEM_USES_SVM_POINTER));
        kernel.run(&[&(memory as usize), &1], &[1], &[]).unwrap();
        assert_eq!((is_shared, contents(bytes, 8)), (CL_TRUE, vec![21, 1, 11, 1, 1, 11, 1, 11]));
    });
}

#[test]
fn fills_and_frees_wait_their_turn() {
    with_shared_memory(|| {
        let words = allocate(&[0u32; 4]);
        let queue = device().queue();
        let gate = user_event();
        enqueue!(
            clEnqueueSVMMemFill(queue, words.wrapping_add(1).cast(), input(&[9u32]), 4, 8),
            [gate]
        )
        .unwrap();
        let mut copy = [1u32; 4];
        enqueue!(clEnqueueSVMMemcpy(queue, CL_FALSE, out(&mut copy), words.cast(), 16)).unwrap();
        let mut pointers = [words.cast::<c_void>()];
        enqueue!(clEnqueueSVMFree(queue, 1, pointers.as_mut_ptr().cast(), None, null_mut()))
            .unwrap();
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        check!(clFinish(queue));
        assert_eq!(copy, [0, 9, 9, 0]);
        assert_eq!(enqueue!(clEnqueueSVMUnmap(queue, words.cast())), Err(CL_INVALID_VALUE));
    });
}

#[test]
fn what_is_not_offered_is_refused() {
    with_shared_memory(|| {
        let allocate =
            |flags, size, alignment| call!(clSVMAlloc(device().context(), flags, size, alignment));
        let refused = [
            allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0),
            allocate(0, 0, 0),
            allocate(0, 4, 3),
            allocate(0, usize::MAX, 0),
        ];
        assert_eq!(refused, [null_mut(); 4]);
        let start = allocate(0, 16, 128);
        let overlapping = enqueue!(clEnqueueSVMMemcpy(
            device().queue(),
            CL_TRUE,
            start,
            start.wrapping_byte_add(4),
            8
        ));
        assert_eq!(overlapping, Err(CL_MEM_COPY_OVERLAP));
    });
}

#[test]
fn a_kernel_sees_how_its_pointer_is_aligned() {
    with_shared_memory(|| {
        // The first never follows the pointer, and the second needs its table only for odd
        // addresses.
        let source = "constant char table[] = {5, 6, 7, 8};
            kernel void low_bits(global char *p, global int *x) { *x = (ulong)p % 4; }
            kernel void look_up(global char *p, global int *x) { *x = (ulong)p % 2 ? table[*p] : 0; }
            kernel void gather(global char *p, global int *x) { *x = as_int(vload4(0, p)); }";
        let program = build(source, "");
        let bytes = allocate(&[0u8, 1, 2, 3, 4, 5, 6, 7]);
        for (name, expected) in [("low_bits", 3), ("look_up", 8), ("gather", 0x0605_0403)] {
            let kernel = program.kernel(name).unwrap();
            let result = buffer(&[0]);
            check!(clSetKernelArgSVMPointer(kernel.raw(), 0, bytes.wrapping_add(3).cast()));
            check!(clSetKernelArg(kernel.raw(), 1, 8, input(&[result.raw()])));
            launch(device().queue(), kernel.raw(), 1, &[]).unwrap();
            assert_eq!(read(&result), [expected], "{name}");
        }
    });
}

#[test]
fn an_inner_pointer_leaves_the_sub_group_size_as_it_was_reported() {
    with_shared_memory(|| {
        // Each address takes twice the registers once it is no offset into a surface.
        let source = "kernel void k(global uint *x, uint turns) {
            global uint *places[COUNT];
            #pragma unroll
            for (int i = 0; i < COUNT; i++) places[i] = x + x[get_local_id(0) + i];
            while (turns--) {
                #pragma unroll
                for (int i = 0; i < COUNT; i++) places[i] += *places[i];
            }
            #pragma unroll
            for (int i = 0; i < COUNT; i++) x[1] += *places[i];
            *x = get_max_sub_group_size() + x[1];
        }";
        let kernel = build(source, "-cl-std=CL3.0 -DCOUNT=40").kernel("k").unwrap();
        let name = CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE;
        let size = size_of::<usize>();
        let reported: usize =
            query!(clGetKernelSubGroupInfo(kernel.raw(), null_mut(), name, size, input(&[1usize])));
        let inner = allocate(&[0u32; 64]).wrapping_add(1);
        check!(clSetKernelArgSVMPointer(kernel.raw(), 0, inner.cast()));
        check!(clSetKernelArg(kernel.raw(), 1, 4, input(&[2])));
        launch(device().queue(), kernel.raw(), 1, &[]).unwrap();
        assert_eq!(contents(inner, 1), [reported as u32]);
    });
}

#[test]
fn a_pointer_to_the_end_belongs_to_its_own_allocation() {
    with_shared_memory(|| {
        let kernel =
            build("kernel void k(global int *end) { end[-1] = 9; }", "").kernel("k").unwrap();
        for words in [(); 4].map(|()| allocate(&[0; 1024])) {
            check!(clSetKernelArgSVMPointer(kernel.raw(), 0, words.wrapping_add(1024).cast()));
            launch(device().queue(), kernel.raw(), 1, &[]).unwrap();
            assert_eq!(contents(words, 1024)[1023], 9);
        }
    });
}
