//! Where and when the driver calls the application back, and when `printf` output appears.

use crate::support::*;
use libc::_exit;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

type Closure = Box<dyn FnOnce() + Send>;

fn user_data(closure: impl FnOnce() + Send + 'static) -> *mut c_void {
    Box::into_raw(Box::<Closure>::new(Box::new(closure))).cast()
}

extern "C" fn run(_: *mut c_void, closure: *mut c_void) {
    // SAFETY: it comes from `user_data`, and each callback is called once.
    unsafe { Box::from_raw(closure.cast::<Closure>())() }
}

fn on_completion(event: cl_event, closure: impl FnOnce() + Send + 'static) {
    extern "C" fn call(event: cl_event, _: cl_int, closure: *mut c_void) {
        run(event, closure);
    }
    check!(clSetEventCallback(event, CL_COMPLETE, Some(call), user_data(closure)));
}

fn on_svm_free(queue: cl_command_queue, closure: impl FnOnce() + Send + 'static) -> cl_event {
    extern "C" fn call(queue: cl_command_queue, _: u32, _: *mut *mut c_void, closure: *mut c_void) {
        run(queue, closure);
    }
    enqueue!(clEnqueueSVMFree(queue, 1, &null(), Some(call), user_data(closure))).unwrap()
}

/// The names of the callbacks that have run, each with its thread.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<(&'static str, ThreadId)>>>);

impl Log {
    fn note(&self, name: &'static str) -> impl FnOnce() + Send + 'static {
        let log = self.clone();
        move || log.0.lock().unwrap().push((name, thread::current().id()))
    }

    #[track_caller]
    fn expect(&self, names: &[&str]) {
        eventually(|| self.0.lock().unwrap().len() >= names.len());
        let (seen, threads): (Vec<_>, Vec<_>) = self.0.lock().unwrap().iter().copied().unzip();
        assert_eq!(seen, names);
        assert!(threads.iter().all(|&it| it == threads[0] && it != thread::current().id()));
    }
}

#[test]
fn every_kind_runs_on_one_other_thread_while_the_caller_holds_its_lock() {
    let log = Log::default();
    let queue = device().queue();
    let gate = user_event();
    let held = log.0.lock().unwrap();
    let kernel = step_kernel();
    let memory = buffer(&[1u32]);
    set_step(kernel.raw(), memory.raw(), 4);
    let launched = launch(queue, kernel.raw(), 1, &[gate]).unwrap();
    on_completion(gate, log.note("user event"));
    on_completion(launched, log.note("launch"));
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    check!(clFinish(queue));
    on_completion(launched, log.note("late"));
    let unused = make!(clCreateBuffer(device().context(), 0, 4, null_mut())).unwrap();
    check!(clSetMemObjectDestructorCallback(unused, Some(run), user_data(log.note("buffer"))));
    check!(clReleaseMemObject(unused));
    let mut names = vec!["user event", "launch", "late", "buffer"];
    if has_shared_memory() {
        on_svm_free(queue, log.note("free"));
        names.push("free");
    }
    drop(held);
    log.expect(&names);
}

#[test]
fn a_long_chain_of_callbacks_never_nests() {
    static IS_INSIDE: AtomicBool = AtomicBool::new(false);
    let events = Vec::from_iter((0..30_000).map(|_| user_event()));
    for pair in events.windows(2) {
        let next = pair[1] as usize;
        on_completion(pair[0], move || {
            assert!(!IS_INSIDE.swap(true, SeqCst));
            check!(clSetUserEventStatus(next as _, CL_COMPLETE));
            IS_INSIDE.store(false, SeqCst);
        });
    }
    check!(clSetUserEventStatus(events[0], CL_COMPLETE));
    check!(clWaitForEvents(1, events.last().unwrap()));
}

#[test]
fn a_callback_may_block_on_the_gpu_and_on_another_callback() {
    let log = Log::default();
    let queue = device().queue();
    let gate = user_event();
    let kernel = step_kernel();
    let memory = buffer(&[1u32]);
    set_step(kernel.raw(), memory.raw(), 4);
    let [raw_queue, raw_kernel, raw_memory] =
        [queue, kernel.raw(), memory.raw()].map(|it| it as usize);
    let done = log.note("waiter");
    on_completion(gate, move || {
        (0..9).for_each(|_| _ = launch(raw_queue as _, raw_kernel as _, 1, &[]));
        assert_eq!(read_words(raw_queue as _, raw_memory as _, 1).unwrap(), [3u32.pow(10) - 2]);
        done();
    });
    let mut names = vec!["waiter"];
    if has_shared_memory() {
        enqueue!(clEnqueueMarkerWithWaitList(queue), [gate]).unwrap();
        on_svm_free(queue, log.note("free"));
        names.push("free");
    }
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    log.expect(&names);
}

#[test]
fn a_callback_may_release_the_last_reference_to_its_context() {
    let log = Log::default();
    let context = make!(clCreateContext(null(), 1, &device().id(), None, null_mut())).unwrap();
    check!(clSetContextDestructorCallback(context, Some(run), user_data(log.note("context"))));
    let event = make!(clCreateUserEvent(context)).unwrap();
    let [raw_context, raw_event] = [context, event].map(|it| it as usize);
    let done = log.note("event");
    on_completion(event, move || {
        check!(clReleaseEvent(raw_event as _));
        check!(clReleaseContext(raw_context as _));
        done();
    });
    check!(clSetUserEventStatus(event, CL_COMPLETE));
    log.expect(&["event", "context"]);
}

#[test]
fn output_is_out_before_the_process_can_end() {
    const GREET: &str = r#"kernel void greet(void) { printf("hello\n>>\n"); }"#;
    let mut test = isolated(|| {
        let kernel = build(GREET, "").kernel("greet").unwrap();
        let queue = device().queue();
        let gate = user_event();
        let unrelated = user_event();
        let way = std::env::var("WAY").unwrap();
        if way == "beside a gate" {
            enqueue!(clEnqueueMarkerWithWaitList(new_queue(0)), [unrelated]).unwrap();
        } else if way == "behind a gate" {
            enqueue!(clEnqueueMarkerWithWaitList(queue), [gate]).unwrap();
        }
        assert_eq!(launch_unobserved(queue, kernel.raw(), 1), CL_SUCCESS);
        if way == "behind a gate" {
            check!(clSetUserEventStatus(gate, CL_COMPLETE));
        }
        call!(_exit(0))
    });
    for way in ["alone", "beside a gate", "behind a gate"] {
        test.variables = vec![("WAY", way)];
        assert_eq!(test.run(&[]), "hello\n", "{way}");
    }
}
