//! Kernels that enqueue others.

use crate::support::*;
use utests::spirv::Producer;

const LANGUAGE: &str = "-cl-std=CL2.0";
const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn device_queue(flags: u64, size: u64) -> Outcome<cl_command_queue> {
    let list = [CL_QUEUE_PROPERTIES.into(), ON_DEVICE | flags, CL_QUEUE_SIZE.into(), size, 0];
    make!(clCreateCommandQueueWithProperties(device().context(), device().id(), list.as_ptr()))
}

/// Makes the default queue. A GPU that has none must refuse it, and the kernels too.
fn has_queue(size: u64) -> bool {
    let queue = device_queue(CL_QUEUE_ON_DEVICE_DEFAULT, size);
    assert_eq!(queue.is_ok(), device().offers("__opencl_c_device_enqueue").unwrap());
    if queue.is_err() {
        let source = "kernel void k(global int *x) { *x = get_default_queue() == CLK_NULL_QUEUE; }";
        assert!(device().build(source, LANGUAGE).is_err());
    }
    queue.is_ok()
}

const NESTED: &str = "#define Q get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL
void count_down(global int *x, char level) {
    atomic_inc(x);
    if (level) enqueue_kernel(Q, ndrange_1D(2), ^{ count_down(x, level - 1); });
}
kernel void k(global int *x) {
    clk_event_t gate = create_user_event(), tree, both;
    enqueue_kernel(Q, ndrange_1D(1), 1, &gate, &tree, ^{ count_down(x, 4); });
    enqueue_marker(get_default_queue(), 1, &tree, &both);
    size_t offset[] = {1, 0}, size[] = {3, 2}, group[] = {2, 2};
    enqueue_kernel(Q, ndrange_2D(offset, size, group), 1, &both, 0, ^(local void *shared) {
        if (get_local_linear_id() == 0) *(local int *)shared = x[0] + get_group_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&x[get_global_id(0)], *(local int *)shared);
    }, 4u);
    set_user_event_status(gate, CL_COMPLETE);
    release_event(gate), release_event(tree), release_event(both);
}";

#[test]
fn an_event_waits_for_all_descendants() {
    if !has_queue(1 << 16) {
        return;
    }
    let mut programs = Vec::from_iter(
        ["", "-cl-opt-disable", "-cruller-calls=always -cruller-simd=32"]
            .map(|options| build(NESTED, &format!("{LANGUAGE} {options}"))),
    );
    for producer in [Producer::Translator("-O0"), Producer::Translator("-O2")] {
        programs.push(device().build_il(&producer.compile(NESTED, LANGUAGE).unwrap(), "").unwrap());
    }
    programs.push(device().build_binary(&programs[0].binary().unwrap()).unwrap());
    for program in &programs {
        let x = buffer(&[0; 4]);
        run(program, "k", &[&x], &[1], &[]);
        assert_eq!(read(&x), [31, 62, 62, 64]);
    }
    assert_eq!(query_text!(clGetProgramInfo(programs[0].raw(), CL_PROGRAM_KERNEL_NAMES)), "k");
}

#[test]
fn a_full_queue_refuses_and_loses_nothing() {
    if !has_queue(16 << 10) {
        return;
    }
    let source = "kernel void k(global int *status, global int *ran) {
        size_t i = get_global_id(0);
        status[i] = enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ ran[i]++; });
    }";
    for (options, full) in [("", -101), ("-g", -161)] {
        let [status, ran] = [1, 0].map(|start| buffer(&[start; 1000]));
        run(&build(source, &format!("{LANGUAGE} {options}")), "k", &[&status, &ran], &[1000], &[]);
        let outcomes = Vec::from_iter(read(&status).into_iter().zip(read(&ran)));
        let accepted = outcomes.iter().filter(|&&it| it == (0, 1)).count();
        let refused = outcomes.iter().filter(|&&it| it == (full, 0)).count();
        assert!(accepted > 100 && refused > 100 && accepted + refused == 1000, "{outcomes:?}");
    }
}

#[test]
fn events_are_used_again_and_failures_reach_the_parent() {
    if !has_queue(4 << 20) {
        return;
    }
    let source = "void link(global int *x, int left) {
        clk_event_t event = create_user_event();
        atomic_add(x, is_valid_event(event));
        release_event(event);
        if (left && get_global_id(0) == 0)
            enqueue_kernel(get_default_queue(), 0, ndrange_1D(4096), ^{ link(x, left - 1); });
    }
    kernel void chain(global int *x) { link(x, 9); }
    kernel void gated(global int *x, int status) {
        clk_event_t gate = create_user_event();
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 1, &gate, 0, ^{ *x = 0; });
        if (status) set_user_event_status(gate, status);
    }";
    let program = build(source, LANGUAGE);
    let x = buffer(&[0]);
    run(&program, "chain", &[&x], &[4096], &[]);
    let kernel = program.kernel("gated").unwrap();
    for (status, failure) in
        [(-7, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), (0, CL_OUT_OF_RESOURCES)]
    {
        set_step(kernel.raw(), x.raw(), status as u32);
        let event = launch(new_queue(0), kernel.raw(), 1, &[]).unwrap();
        eventually(|| status_of(event) <= CL_COMPLETE);
        assert_eq!(status_of(event), failure);
    }
    assert_eq!(read(&x), [40960]);
}

#[test]
fn only_kernels_use_a_queue_on_the_device() {
    let Ok(queue) = device_queue(0, 4096) else { return assert!(!has_queue(4096)) };
    assert_eq!(enqueue!(clEnqueueMarkerWithWaitList(queue)), Err(CL_INVALID_COMMAND_QUEUE));
    assert_eq!(device_queue(0, 1 << 40), Err(CL_INVALID_VALUE));
    let source = "kernel void k(global int *x, queue_t q) {
        x[1] = enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{});
        x[2] = enqueue_kernel(q, 0, ndrange_1D(512, 512), ^{});
        enqueue_kernel(q, 0, ndrange_1D(1), ^{ *x = 5; });
    }";
    let kernel = build(source, "-cl-std=CL3.0 -g").kernel("k").unwrap();
    check!(clSetKernelArg(kernel.raw(), 1, 8, input(&[device().queue()])), CL_INVALID_DEVICE_QUEUE);
    let x = buffer(&[0; 3]);
    kernel.run(&[&x, &(queue as u64)], &[1], &[]).unwrap();
    assert_eq!(read(&x), [5, -102, -160]);
}
