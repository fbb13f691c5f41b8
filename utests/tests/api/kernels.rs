//! Kernel objects, their arguments and their ranges.

use crate::support::*;

const MIXED: &str = "
    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void mixed(global const float4 *restrict in, local int *shared, short n, constant int *c) {
        local int own[10];
        own[n] = shared[n] = in ? 1 : *c;
    }";

fn launch_in(kernel: &Kernel, offset: &[usize], global: &[usize], local: &[usize]) -> cl_int {
    match kernel.run_at(&[], offset, global, local) {
        Ok(()) => CL_SUCCESS,
        Err(Error::Call { status, .. }) => status,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn arguments_are_checked() {
    let kernel = build(MIXED, "").kernel("mixed").unwrap();
    let not_memory = [device().queue()];
    for (index, size, value, status) in [
        (4, 8, null(), CL_INVALID_ARG_INDEX),
        (0, 4, null(), CL_INVALID_ARG_SIZE),
        (0, 8, input(&not_memory), CL_INVALID_MEM_OBJECT),
        (0, 8, null(), CL_SUCCESS),
        (1, 0, null(), CL_SUCCESS),
        (1, 4, input(&[0]), CL_INVALID_ARG_VALUE),
        (1, usize::MAX, null(), CL_SUCCESS),
        (2, 4, input(&[0]), CL_INVALID_ARG_SIZE),
        (2, 2, null(), CL_INVALID_ARG_VALUE),
        (2, 2, input(&[0]), CL_SUCCESS),
    ] {
        assert_eq!(call!(clSetKernelArg(kernel.raw(), index, size, value)), status, "{index}");
    }
    assert_eq!(launch_in(&kernel, &[], &[4, 2], &[]), CL_INVALID_KERNEL_ARGS);
    let constants = buffer(&[0]);
    check!(clSetKernelArg(kernel.raw(), 3, 8, input(&[constants.raw()])));
    assert_eq!(launch_in(&kernel, &[], &[4, 2], &[]), CL_OUT_OF_RESOURCES);
    check!(clSetKernelArg(kernel.raw(), 1, 60_000, null()));
    assert_eq!(launch_in(&kernel, &[], &[4, 2], &[]), CL_SUCCESS);
    assert_eq!(launch_in(&kernel, &[], &[4, 2], &[4, 1]), CL_INVALID_WORK_GROUP_SIZE);
    let local: cl_ulong =
        query!(clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), CL_KERNEL_LOCAL_MEM_SIZE));
    assert!((60_000..=60_048).contains(&local), "{local}");
}

#[test]
fn a_byte_argument_takes_a_wider_integer_whose_value_fits() {
    let source = "kernel void k(global int *x, uchar a, char b) { x[0] = a; x[1] = b; }";
    let kernel = build(source, "").kernel("k").unwrap();
    let result = buffer(&[0; 2]);
    kernel.run(&[&result, &200usize, &-3], &[1], &[]).unwrap();
    assert_eq!(read(&result), [200, -3]);
    for (index, size, value) in [(1, 4, 256i64), (1, 3, 1), (2, 8, -200)] {
        check!(clSetKernelArg(kernel.raw(), index, size, input(&[value])), CL_INVALID_ARG_SIZE);
    }
}

#[test]
fn signatures_can_be_queried() {
    let kernel = build(MIXED, "-cl-kernel-arg-info").kernel("mixed").unwrap();
    let text = |index, name| query_text!(clGetKernelArgInfo(kernel.raw(), index, name));
    assert_eq!([0, 2].map(|index| text(index, CL_KERNEL_ARG_NAME)), ["in", "n"]);
    assert_eq!([0, 2].map(|index| text(index, CL_KERNEL_ARG_TYPE_NAME)), ["float4*", "short"]);
    let qualifiers: u64 = query!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    let space = |index| -> cl_uint {
        query!(clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER))
    };
    let expected = [
        CL_KERNEL_ARG_ADDRESS_GLOBAL,
        CL_KERNEL_ARG_ADDRESS_LOCAL,
        CL_KERNEL_ARG_ADDRESS_PRIVATE,
        CL_KERNEL_ARG_ADDRESS_CONSTANT,
    ];
    assert_eq!([0, 1, 2, 3].map(space), expected);
    let required: [usize; 3] = query!(clGetKernelWorkGroupInfo(
        kernel.raw(),
        device().id(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE
    ));
    assert_eq!(required, [4, 2, 1]);
    assert_eq!(
        query_text!(clGetKernelInfo(kernel.raw(), CL_KERNEL_ATTRIBUTES)),
        "reqd_work_group_size(4,2,1)"
    );
}

#[test]
fn ranges_are_checked() {
    let kernel = build("kernel void nothing() {}", "").kernel("nothing").unwrap();
    let status = |offset: &[usize], global: &[usize], local: &[usize]| {
        launch_in(&kernel, offset, global, local)
    };
    assert_eq!(status(&[], &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(status(&[], &[1 << 32], &[]), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(status(&[(1 << 32) - 1], &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(status(&[usize::MAX], &[2], &[]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(status(&[], &[10], &[4]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(status(&[], &[10], &[0]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(status(&[], &[32, 32], &[32, 32]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(status(&[], &[512], &[512]), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(status(&[], &[0], &[]), CL_SUCCESS);
    assert_eq!(status(&[(1 << 32) - 2], &[2], &[]), CL_SUCCESS);
}

#[test]
fn partial_groups_and_offsets_give_every_item_its_ids() {
    let source = "kernel void ids(global uint *all) {
        global uint *mine = all + 15 * get_global_linear_id();
        for (int d = 0; d < 3; d++) {
            *mine++ += get_global_id(d);
            *mine++ += get_group_id(d);
            *mine++ += get_local_size(d);
            *mine++ += get_enqueued_local_size(d);
            *mine++ += get_num_groups(d);
        }
    }";
    let kernel = build(source, "-cl-std=CL3.0").kernel("ids").unwrap();
    let offset = [100, 20, 3];
    let global = [11, 7, 5];
    let local = [4, 3, 2];
    let all = buffer(&[0u32; 11 * 7 * 5 * 15]);
    kernel.run_at(&[&all], &offset, &global, &local).unwrap();
    let item = |linear: usize| {
        let id = [linear % 11, linear / 11 % 7, linear / 77];
        (0..3).flat_map(move |d| {
            let group = id[d] / local[d];
            let size = local[d].min(global[d] - group * local[d]);
            [offset[d] + id[d], group, size, local[d], global[d].div_ceil(local[d])]
        })
    };
    let expected: Vec<_> = (0..11 * 7 * 5).flat_map(item).map(|value| value as u32).collect();
    assert_same(&read(&all), &expected, "ids");

    let strict = build(source, "-cl-std=CL3.0 -cl-uniform-work-group-size").kernel("ids").unwrap();
    assert_eq!(launch_in(&strict, &[], &global, &local), CL_INVALID_WORK_GROUP_SIZE);
}

#[test]
fn a_clone_starts_with_the_arguments_and_then_has_its_own() {
    let kernel = step_kernel();
    let memory = buffer(&[1u32]);
    let queue = device().queue();
    set_step(kernel.raw(), memory.raw(), 10);
    let clone = make!(clCloneKernel(kernel.raw())).unwrap();
    set_step(kernel.raw(), memory.raw(), 100);
    enqueue!(clEnqueueTask(queue, clone)).unwrap();
    enqueue!(clEnqueueTask(queue, kernel.raw())).unwrap();
    assert_eq!(read(&memory), [139]);
}

#[test]
fn kernels_with_different_needs_share_a_batch() {
    let program = build(
        "kernel void plain(global uint *x) { x[get_global_id(0)] += 1; }
         kernel void reverse(global uint *x, local uint *t) {
             t[get_local_id(0)] = x[get_global_id(0)];
             barrier(CLK_LOCAL_MEM_FENCE);
             x[get_global_id(0)] = t[63 - get_local_id(0)];
         }
         #define INDEXED(N) kernel void indexed##N(global uint *x) { \\
             uint t[N], v = x[get_global_id(0)]; \\
             for (int i = 0; i < N; i++) t[(i + v) % N] = i; \\
             x[get_global_id(0)] = v + t[(v + 2) % N]; }
         INDEXED(100) INDEXED(700)",
        "",
    );
    let queue = device().queue();
    let gate = user_event();
    let buffers = [(); 2].map(|()| buffer(&(0..64).collect::<Vec<u32>>()));
    enqueue!(clEnqueueMarkerWithWaitList(queue), [gate]).unwrap();
    for name in ["plain", "indexed100", "reverse", "indexed700", "plain"] {
        let kernel = program.kernel(name).unwrap();
        for memory in &buffers {
            check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[memory.raw()])));
            if name == "reverse" {
                check!(clSetKernelArg(kernel.raw(), 1, 256, null()));
            }
            enqueue!(clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &64, &64)).unwrap();
        }
    }
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    for memory in &buffers {
        assert_eq!(read(memory), (6..70).rev().collect::<Vec<u32>>());
    }
}

#[test]
fn printf_output_comes_in_order_by_the_time_a_launch_ends() {
    let test = isolated(|| {
        let program = build(r#"kernel void say(int n) { printf("%s %d\n", "launch", n); }"#, "");
        for n in 0..3 {
            run(&program, "say", &[&n], &[2], &[]);
            println!("host");
        }
    });
    let expected: Vec<_> = (0..3).map(|n| format!("launch {n}\nlaunch {n}\nhost\n")).collect();
    assert_eq!(test.run(&[]), expected.concat());
}

#[test]
fn a_full_printf_buffer_loses_only_the_calls_that_report_failure() {
    const CALLS: usize = 1 << 15;
    let test = isolated(|| {
        let source = r#"kernel void say(global int *status) {
            int i = get_global_id(0);
            status[i] = printf("%v16hld\n", (int16)i);
        }"#;
        let program = build(source, "");
        let statuses = buffer(&[1i32; CALLS]);
        for _ in 0..2 {
            run(&program, "say", &[&statuses], &[CALLS], &[]);
            let statuses = read(&statuses);
            assert!(
                statuses.contains(&-1) && statuses.iter().all(|&status| matches!(status, -1 | 0))
            );
            for index in (0..CALLS).filter(|&index| statuses[index] == 0) {
                println!("expected {}", vec![index.to_string(); 16].join(","));
            }
        }
    });
    let printed = test.run(&[]);
    let mut lines: Vec<&str> = printed.lines().filter(|line| !line.starts_with('e')).collect();
    let mut expected: Vec<&str> =
        printed.lines().filter_map(|line| line.strip_prefix("expected ")).collect();
    lines.sort_unstable();
    expected.sort_unstable();
    assert!(lines == expected && lines.len() > CALLS, "{} of {}", lines.len(), expected.len());
}

#[test]
fn sub_group_queries_agree_with_what_kernels_see() {
    let sizes = query_bytes!(clGetDeviceInfo(device().id(), CL_DEVICE_SUB_GROUP_SIZES_INTEL));
    let sizes =
        Vec::from_iter(sizes.unwrap().as_chunks().0.iter().map(|&b| usize::from_ne_bytes(b)));
    assert!(sizes == [8, 16] || sizes == [8, 16, 32], "{sizes:?}");
    for width in sizes {
        let source = format!(
            "__attribute__((intel_reqd_sub_group_size({width})))
             kernel void k(global ulong *x) {{ x[0] = get_max_sub_group_size(); x[1] = get_num_sub_groups(); }}"
        );
        let kernel = build(&source, "-cl-std=CL3.0").kernel("k").unwrap();
        let seen = buffer(&[0usize; 2]);
        kernel.run(&[&seen], &[10, 5], &[10, 5]).unwrap();
        let ask = |name, given: &[usize]| -> usize {
            query!(clGetKernelSubGroupInfo(
                kernel.raw(),
                null_mut(),
                name,
                size_of_val(given),
                input(given)
            ))
        };
        let names =
            [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE];
        assert_eq!(read(&seen), names.map(|name| ask(name, &[10, 5])));
        assert_eq!(ask(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, &[]), width);
        let size_for = |count| ask(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count]);
        assert_eq!([3, 1000].map(size_for), [3 * width, 0]);
    }
}

#[test]
fn a_local_argument_may_be_empty() {
    let source = "kernel void k(local int *none, local int *one, global int *out) {
        if (*out) *one = 7;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = *out ? *one : 5;
    }";
    let program = build(source, "");
    for (bytes, expected) in [(0, 5), (4, 7)] {
        let out = buffer(&[bytes as i32]);
        run(&program, "k", &[&Local(0), &Local(bytes), &out], &[1], &[]);
        assert_eq!(read(&out), [expected]);
    }
}

#[test]
fn the_suggested_local_size_is_that_of_a_launch() {
    let entry: clGetKernelSuggestedLocalWorkSizeKHR_t =
        extension_function(c"clGetKernelSuggestedLocalWorkSizeKHR");
    let entry = entry.unwrap();
    let queue = device().queue();
    let suggest = |kernel: &Kernel, global: &[usize]| {
        let mut local = vec![0; global.len()];
        let axes = global.len() as u32;
        match call!(entry(queue, kernel.raw(), axes, null(), global.as_ptr(), local.as_mut_ptr())) {
            CL_SUCCESS => Ok(local),
            status => Err(status),
        }
    };
    let source = "kernel void k(global ulong *sizes) { for (int i = 0; i < 3; i++) sizes[i] = get_local_size(i); }";
    let kernel = build(source, "").kernel("k").unwrap();
    assert_eq!(suggest(&kernel, &[8]), Err(CL_INVALID_KERNEL_ARGS));
    let sizes = buffer(&[0u64; 3]);
    for global in [&[4096][..], &[1009], &[30, 20], &[6, 10, 14]] {
        kernel.run(&[&sizes], global, &[]).unwrap();
        let launched = read(&sizes).into_iter().take(global.len()).map(|size| size as usize);
        assert_eq!(suggest(&kernel, global), Ok(launched.collect()));
    }
    assert_eq!(suggest(&kernel, &[8, 0]), Err(CL_INVALID_GLOBAL_WORK_SIZE));
    assert_eq!(suggest(&kernel, &[1; 4]), Err(CL_INVALID_WORK_DIMENSION));
    check!(entry(queue, kernel.raw(), 1, null(), &8, null_mut()), CL_INVALID_VALUE);

    let fixed = "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k() {}";
    assert_eq!(suggest(&build(fixed, "").kernel("k").unwrap(), &[64, 64]), Ok(vec![4, 2]));
}
