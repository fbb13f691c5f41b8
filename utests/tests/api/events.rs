//! Ordering, user events, callbacks and profiling.

use crate::support::*;
use std::sync::Mutex;

const ITEMS: usize = 64;

/// The step kernel on a buffer of ones.
struct Steps {
    kernel: Kernel,
    memory: Buffer<u32>,
}

impl Steps {
    fn new() -> Steps {
        Steps { kernel: step_kernel(), memory: buffer(&[1; ITEMS]) }
    }

    fn add(&self, queue: cl_command_queue, y: u32, after: &[cl_event]) -> cl_event {
        set_step(self.kernel.raw(), self.memory.raw(), y);
        launch(queue, self.kernel.raw(), ITEMS, after).unwrap()
    }

    #[track_caller]
    fn expect(&self, queue: cl_command_queue, steps: impl IntoIterator<Item = u32>) {
        let expected = steps.into_iter().fold(1u32, |x, y| x.wrapping_mul(3).wrapping_add(y));
        assert_eq!(read_words(queue, self.memory.raw(), ITEMS).unwrap(), [expected; ITEMS]);
    }
}

#[test]
fn thousands_of_launches_keep_their_order_and_arguments() {
    let steps = Steps::new();
    let queue = device().queue();
    let gate = user_event();
    // Held back and then released at once, they overflow several batches.
    steps.add(queue, 0, &[gate]);
    for y in 1..3000 {
        set_step(steps.kernel.raw(), steps.memory.raw(), y);
        assert_eq!(launch_unobserved(queue, steps.kernel.raw(), ITEMS), CL_SUCCESS);
        if y == 2000 {
            check!(clSetUserEventStatus(gate, CL_COMPLETE));
        }
    }
    steps.expect(queue, 0..3000);
}

#[test]
fn transfers_and_launches_interleave_without_blocking() {
    let steps = Steps::new();
    let queue = device().queue();
    let inputs: Vec<_> = (0..50).map(|x| [x; ITEMS]).collect();
    let mut outputs = vec![[0u32; ITEMS]; 50];
    for (x, result) in inputs.iter().zip(&mut outputs) {
        let memory = steps.memory.raw();
        enqueue!(clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, 4 * ITEMS, input(x))).unwrap();
        steps.add(queue, 1, &[]);
        enqueue!(clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, 4 * ITEMS, out(result))).unwrap();
    }
    check!(clFinish(queue));
    assert_eq!(outputs, inputs.iter().map(|x| x.map(|x| 3 * x + 1)).collect::<Vec<_>>());
}

#[test]
fn events_order_commands_across_queues() {
    let steps = Steps::new();
    let queues = [new_queue(0), new_queue(0)];
    let gate = user_event();
    let last = (0..10).fold(gate, |before, y| steps.add(queues[y as usize % 2], y, &[before]));
    check!(clFlush(queues[0]));
    assert_eq!(status_of(last), CL_QUEUED);
    steps.expect(device().queue(), []);
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    check!(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    check!(clSetUserEventStatus(last, CL_COMPLETE), CL_INVALID_EVENT);
    check!(clWaitForEvents(1, &last));
    steps.expect(device().queue(), 0..10);
}

#[test]
fn an_out_of_order_queue_overtakes_until_a_barrier() {
    let steps = Steps::new();
    let gate = user_event();
    let queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    steps.add(queue, 20, &[gate]);
    let marker = enqueue!(clEnqueueMarkerWithWaitList(queue)).unwrap();
    let overtaker = steps.add(queue, 10, &[]);
    check!(clWaitForEvents(1, &overtaker));
    enqueue!(clEnqueueBarrierWithWaitList(queue)).unwrap();
    let held = steps.add(queue, 30, &[]);
    assert_eq!([marker, held].map(status_of), [CL_QUEUED; 2]);
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    check!(clFinish(queue));
    assert_eq!([marker, held].map(status_of), [CL_COMPLETE; 2]);
    steps.expect(queue, [10, 20, 30]);
}

#[test]
fn a_failed_user_event_cancels_what_follows_it_and_no_more() {
    let steps = Steps::new();
    let queue = device().queue();
    let gate = user_event();
    let events = [steps.add(queue, 1, &[]), steps.add(queue, 2, &[gate]), steps.add(queue, 3, &[])];
    check!(clSetUserEventStatus(gate, -77));
    check!(clWaitForEvents(3, events.as_ptr()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(events.map(|event| status_of(event).signum()), [0, -1, -1]);
    let read = enqueue!(
        clEnqueueReadBuffer(queue, steps.memory.raw(), CL_TRUE, 0, 4, out(&mut [0u32])),
        [gate]
    );
    assert_eq!(read, Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
    steps.add(queue, 4, &[]);
    steps.expect(queue, [1, 4]);
}

#[test]
fn work_finishes_and_calls_back_though_nobody_flushes() {
    static SEEN: Mutex<Vec<cl_int>> = Mutex::new(Vec::new());
    extern "C" fn note(event: cl_event, status: cl_int, next: *mut c_void) {
        assert!(status_of(event) <= status);
        SEEN.lock().unwrap().push(status);
        if status == CL_COMPLETE {
            check!(clSetUserEventStatus(next, CL_COMPLETE));
        }
    }
    let steps = Steps::new();
    let queue = device().queue();
    let gate = user_event();
    let first = steps.add(queue, 1, &[]);
    let second = steps.add(queue, 2, &[gate]);
    for status in [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE] {
        check!(clSetEventCallback(first, status, Some(note), gate));
    }
    check!(clSetEventCallback(first, CL_QUEUED, Some(note), gate), CL_INVALID_VALUE);
    check!(clReleaseEvent(first));
    eventually(|| status_of(second) == CL_COMPLETE && SEEN.lock().unwrap().len() == 3);
    SEEN.lock().unwrap().sort();
    assert_eq!(*SEEN.lock().unwrap(), [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED]);
    steps.expect(queue, [1, 2]);
}

#[test]
fn profiling_times_run_in_order() {
    let steps = Steps::new();
    let queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    let gate = user_event();
    let mut before = 0;
    check!(clGetHostTimer(device().id(), &mut before));
    let events = [
        steps.add(queue, 1, &[gate]),
        enqueue!(clEnqueueMarkerWithWaitList(queue)).unwrap(),
        steps.add(queue, 2, &[]),
        enqueue!(clEnqueueFillBuffer(queue, steps.memory.raw(), input(&[0u8]), 1, 0, 4)).unwrap(),
        steps.add(queue, 3, &[]),
    ];
    let is_timed =
        |event| query_bytes!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END)).map(drop);
    assert_eq!(is_timed(events[0]), Err(CL_PROFILING_INFO_NOT_AVAILABLE));
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    check!(clFinish(queue));

    let names = [
        CL_PROFILING_COMMAND_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT,
        CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END,
    ];
    let times = events
        .map(|event| names.map(|name| -> u64 { query!(clGetEventProfilingInfo(event, name)) }));
    assert!(times.iter().all(|own| before <= own[0] && own.is_sorted()), "{times:?}");
    assert!(times.iter().flat_map(|own| &own[2..]).is_sorted(), "{times:?}");
    assert!(times[0][2] < times[0][3], "{times:?}");

    let unprofiled = steps.add(device().queue(), 4, &[]);
    check!(clWaitForEvents(1, &unprofiled));
    assert_eq!([unprofiled, gate].map(is_timed), [Err(CL_PROFILING_INFO_NOT_AVAILABLE); 2]);
}
