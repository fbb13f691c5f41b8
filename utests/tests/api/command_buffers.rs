//! Commands that are recorded once and run many times.

use crate::support::*;

type Buffer = cl_command_buffer_khr;
type Points = (cl_uint, *const cl_uint);
type Handle = *mut c_void;

fn create(queue: cl_command_queue) -> Buffer {
    let create: unsafe extern "C" fn(cl_uint, *const Handle, *const u64, *mut cl_int) -> Buffer =
        extension_function(c"clCreateCommandBufferKHR");
    make!(create(1, &queue, null())).unwrap()
}

fn finalize(buffer: Buffer) -> cl_int {
    let finalize: unsafe extern "C" fn(Buffer) -> cl_int =
        extension_function(c"clFinalizeCommandBufferKHR");
    call!(finalize(buffer))
}

fn replay(buffer: Buffer) -> Outcome<cl_event> {
    type Replay = unsafe extern "C" fn(
        cl_uint,
        Handle,
        Buffer,
        cl_uint,
        *const Handle,
        *mut Handle,
    ) -> cl_int;
    let replay: Replay = extension_function(c"clEnqueueCommandBufferKHR");
    enqueue!(replay(0, null_mut(), buffer))
}

/// Gives the sync point.
fn record_launch(buffer: Buffer, kernel: &Kernel, (count, after): Points) -> Outcome<cl_uint> {
    type Sizes = *const usize;
    #[rustfmt::skip]
    type Record = unsafe extern "C" fn(
        Buffer, Handle, Handle, Handle, cl_uint, Sizes, Sizes, Sizes,
        cl_uint, *const cl_uint, *mut cl_uint, Handle,
    ) -> cl_int;
    let record: Record = extension_function(c"clCommandNDRangeKernelKHR");
    let (none, kernel, mut point) = (null_mut(), kernel.raw(), 0);
    match call!(record(
        buffer,
        none,
        none,
        kernel,
        1,
        null(),
        &64,
        null(),
        count,
        after,
        &mut point,
        none
    )) {
        CL_SUCCESS => Ok(point),
        status => Err(status),
    }
}

const SOURCE: &str =
    "kernel void k(global uint *x, uint y) { x[get_global_id(0)] = x[get_global_id(0)] * 10 + y; }";

#[test]
fn launches_keep_their_order_and_their_recorded_arguments() {
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE] {
        let commands = create(new_queue(properties));
        let kernel = build(SOURCE, "").kernel("k").unwrap();
        let words = buffer(&[0u32; 64]);
        set_step(kernel.raw(), words.raw(), 1);
        let first = record_launch(commands, &kernel, (0, null())).unwrap();
        set_step(kernel.raw(), words.raw(), 2);
        record_launch(commands, &kernel, (1, &first)).unwrap();
        drop(kernel);
        assert_eq!(finalize(commands), CL_SUCCESS);
        for _ in 0..3 {
            let event = replay(commands).unwrap();
            check!(clWaitForEvents(1, &event));
            let kind: cl_command_type = query!(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE));
            assert_eq!(kind, CL_COMMAND_COMMAND_BUFFER_KHR);
        }
        assert_eq!(read(&words), [121212; 64]);
    }
}

#[test]
fn a_buffer_records_until_it_is_finalized_and_runs_only_then() {
    let commands = create(device().queue());
    let kernel = build(SOURCE, "").kernel("k").unwrap();
    assert_eq!(record_launch(commands, &kernel, (0, null())), Err(CL_INVALID_KERNEL_ARGS));
    let words = buffer(&[0u32; 64]);
    set_step(kernel.raw(), words.raw(), 1);
    assert_eq!(record_launch(commands, &kernel, (1, &1)), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    assert_eq!(replay(commands), Err(CL_INVALID_OPERATION));
    assert_eq!([finalize(commands), finalize(commands)], [CL_SUCCESS, CL_INVALID_OPERATION]);
    assert_eq!(record_launch(commands, &kernel, (0, null())), Err(CL_INVALID_OPERATION));
    check!(clWaitForEvents(1, &replay(commands).unwrap()));
    assert_eq!(read(&words), [0; 64]);
}
