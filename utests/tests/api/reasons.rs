//! A call that fails says why: to its context's callback, and in the log.

use crate::support::*;
use std::ffi::{CStr, c_char};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

const SOURCE: &CStr = c"kernel void k(global int *a, int n, local int *s) { *s = n; *a = s[1]; }";

/// A context whose callback is listened to.
pub struct Witness {
    pub context: cl_context,
    pub queue: cl_command_queue,
    messages: Receiver<String>,
}

extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, sender: *mut c_void) {
    // SAFETY: the driver passes a C string, and the sender that `listener` leaked.
    let (message, sender) = unsafe { (CStr::from_ptr(message), &*sender.cast::<Sender<String>>()) };
    sender.send(message.to_string_lossy().into_owned()).ok();
}

/// The user data for [`hear`], and where its messages arrive.
fn listener() -> (*mut c_void, Receiver<String>) {
    let (sender, messages) = mpsc::channel::<String>();
    (Box::into_raw(Box::new(sender)).cast(), messages)
}

fn next_message(messages: &Receiver<String>) -> String {
    messages.recv_timeout(Duration::from_secs(60)).expect("the callback is called")
}

/// Makes a call through one of the macros of `support`, and checks what the callback hears of it.
macro_rules! refused {
    ($witness:ident, $how:ident!($function:ident $arguments:tt), $code:ident, $reason:expr) => {
        assert_eq!($how!($function $arguments).status(), $code, "{}", $reason);
        $witness.expect(concat!(stringify!($function), ": ", stringify!($code), ": "), $reason);
    };
}

pub(crate) use refused;

pub trait Status {
    fn status(self) -> cl_int;
}

impl Status for cl_int {
    fn status(self) -> cl_int {
        self
    }
}

impl<T> Status for Outcome<T> {
    fn status(self) -> cl_int {
        self.err().unwrap_or(CL_SUCCESS)
    }
}

impl Witness {
    pub fn new() -> Witness {
        let id = device().id();
        let (sender, messages) = listener();
        let context = make!(clCreateContext(null(), 1, &id, Some(hear), sender)).unwrap();
        let queue = make!(clCreateCommandQueue(context, id, 0)).unwrap();
        Witness { context, queue, messages }
    }

    /// Checks the next message, and prints it for comparison with the log.
    #[track_caller]
    pub fn expect(&self, start: &str, reason: &str) {
        let message = next_message(&self.messages);
        assert!(message.starts_with(start) && message.contains(reason), "{message}");
        println!("{message}");
    }

    fn buffer(&self, flags: cl_mem_flags) -> cl_mem {
        make!(clCreateBuffer(self.context, flags, 64, null_mut())).unwrap()
    }

    fn program(&self, source: &CStr) -> cl_program {
        make!(clCreateProgramWithSource(self.context, 1, &source.as_ptr(), null())).unwrap()
    }

    pub fn kernel(&self) -> cl_kernel {
        let program = self.program(SOURCE);
        check!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        make!(clCreateKernel(program, c"k".as_ptr())).unwrap()
    }
}

/// Checks that the log holds what the callback heard, once each, and that it is silent by default.
fn logged_once(body: fn(&Witness)) {
    let test = isolated(|| body(&Witness::new()));
    let heard = test.run(&[]);
    let Transcript { printed, log } = test.run_with_warnings();
    assert_eq!(printed.lines().count(), heard.lines().count());
    assert_eq!(log.lines().count(), printed.lines().count(), "{log}");
    for (logged, heard) in log.lines().zip(printed.lines()) {
        assert!(logged.contains("WARN") && logged.contains(heard), "{logged}\nlacks {heard}");
    }
}

#[test]
fn of_arguments_and_launches() {
    logged_once(|witness| {
        let queue = witness.queue;
        let kernel = witness.kernel();
        let refused_launch = |global: [usize; 2], local: [usize; 2], code, reason| {
            let [global, local] = [&global, &local].map(|sizes| sizes.as_ptr());
            let event = enqueue!(clEnqueueNDRangeKernel(queue, kernel, 2, null(), global, local));
            assert_eq!(event, Err(code));
            witness.expect("clEnqueueNDRangeKernel: CL_", reason);
        };
        check!(clSetKernelArg(kernel, 0, 8, input(&[witness.buffer(0)])));
        refused_launch([64, 1], [1, 1], CL_INVALID_KERNEL_ARGS, "argument 1, n, is not set");
        refused!(
            witness,
            call!(clSetKernelArg(kernel, 1, 8, input(&[1i64]))),
            CL_INVALID_ARG_SIZE,
            "arg_size is 8, but argument 1, n, of type int takes 4 bytes"
        );
        refused!(
            witness,
            call!(clSetKernelArg(kernel, 3, 4, input(&[1]))),
            CL_INVALID_ARG_INDEX,
            "there is no argument 3"
        );
        check!(clSetKernelArg(kernel, 1, 4, input(&[1])));
        check!(clSetKernelArg(kernel, 2, 70000, null()));
        refused_launch([64, 1], [1, 1], CL_OUT_OF_RESOURCES, "needs 70000 bytes of local memory");
        check!(clSetKernelArg(kernel, 2, 64, null()));
        refused_launch(
            [100, 1],
            [64, 1],
            CL_INVALID_WORK_GROUP_SIZE,
            "64, does not divide the global size",
        );
        refused_launch([32, 32], [32, 32], CL_INVALID_WORK_GROUP_SIZE, "groups of 1024 work-items");
    });
}

#[test]
fn of_buffers_and_transfers() {
    logged_once(|witness| {
        let &Witness { context, queue, .. } = witness;
        refused!(
            witness,
            make!(clCreatePipe(context, 0, 2000, 4, null())),
            CL_INVALID_PIPE_SIZE,
            "pipe_packet_size is 2000, and must be 1 to 1024"
        );
        let memory = witness.buffer(CL_MEM_HOST_WRITE_ONLY);
        let mut bytes = [0u8; 64];
        let host = out(&mut bytes);
        refused!(
            witness,
            make!(clCreateBuffer(context, 0, 0, null_mut())),
            CL_INVALID_BUFFER_SIZE,
            "size is 0"
        );
        refused!(
            witness,
            make!(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut())),
            CL_INVALID_VALUE,
            "flags 0x6 give kernels more than one kind of access"
        );
        refused!(
            witness,
            make!(clCreateBuffer(context, 0, 4, host)),
            CL_INVALID_HOST_PTR,
            "host_ptr is given"
        );
        refused!(
            witness,
            enqueue!(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 60, 8, host)),
            CL_INVALID_VALUE,
            "8 bytes at offset 60 do not fit in buffer, which has 64"
        );
        refused!(
            witness,
            enqueue!(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, 8, host)),
            CL_INVALID_OPERATION,
            "the flags of buffer forbid the host to read it"
        );
        refused!(
            witness,
            enqueue!(clEnqueueCopyBuffer(queue, memory, queue, 0, 0, 8)),
            CL_INVALID_MEM_OBJECT,
            "dst_buffer"
        );
        refused!(
            witness,
            enqueue!(clEnqueueFillBuffer(queue, memory, host, 3, 0, 12)),
            CL_INVALID_VALUE,
            "pattern_size is 3"
        );
    });
}

#[test]
fn of_images() {
    logged_once(|witness| {
        let &Witness { context, queue, .. } = witness;
        let mut format =
            cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
        let format = &raw mut format;
        refused!(
            witness,
            make!(clCreateImage2D(context, 0, format, 20000, 4, 0, null_mut())),
            CL_INVALID_IMAGE_SIZE,
            "image_width is 20000, but the limit is 16384"
        );
        let image = make!(clCreateImage2D(context, 0, format, 4, 4, 0, null_mut())).unwrap();
        let mut pixels = [0f32; 16];
        let pixels = out(&mut pixels);
        let origin: &[usize] = &[2, 0, 0];
        let region: &[usize] = &[4, 1, 1];
        refused!(
            witness,
            enqueue!(clEnqueueReadImage(
                queue,
                image,
                CL_TRUE,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                pixels
            )),
            CL_INVALID_VALUE,
            "[2, 0, 0]"
        );
        refused!(
            witness,
            enqueue!(clEnqueueReadBuffer(queue, image, CL_TRUE, 0, 4, pixels)),
            CL_INVALID_MEM_OBJECT,
            "buffer: an image is given in place of a buffer"
        );
    });
}

#[test]
fn of_events_programs_and_queries() {
    logged_once(|witness| {
        let &Witness { context, queue, .. } = witness;
        let event = make!(clCreateUserEvent(context)).unwrap();
        refused!(
            witness,
            call!(clSetUserEventStatus(event, CL_RUNNING)),
            CL_INVALID_VALUE,
            "execution_status is 1"
        );
        refused!(
            witness,
            call!(clEnqueueMarkerWithWaitList(
                queue,
                2,
                [event, user_event()].as_ptr(),
                null_mut()
            )),
            CL_INVALID_CONTEXT,
            "event_wait_list[1] belongs to another context"
        );
        check!(clSetUserEventStatus(event, -7));
        refused!(
            witness,
            call!(clWaitForEvents(1, &event)),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "event_list[0] ended with status -7"
        );
        let released = make!(clCreateCommandQueue(context, device().id(), 0)).unwrap();
        enqueue!(clEnqueueMarkerWithWaitList(released)).unwrap();
        check!(clReleaseCommandQueue(released));
        refused!(
            witness,
            call!(clReleaseCommandQueue(released)),
            CL_INVALID_COMMAND_QUEUE,
            "command_queue has been released as often as it was retained"
        );
        let program = witness.program(c"kernel void k() { oops; }");
        refused!(
            witness,
            call!(clBuildProgram(program, 0, null(), null(), None, null_mut())),
            CL_BUILD_PROGRAM_FAILURE,
            "oops"
        );
        refused!(
            witness,
            make!(clCreateKernel(program, null())),
            CL_INVALID_VALUE,
            "kernel_name is null"
        );
        refused!(
            witness,
            call!(clGetCommandQueueInfo(queue, 0x9999, 0, null_mut(), &mut 0)),
            CL_INVALID_VALUE,
            "param_name 0x9999"
        );
        refused!(
            witness,
            call!(clGetContextInfo(context, CL_CONTEXT_DEVICES, 4, out(&mut [0]), null_mut())),
            CL_INVALID_VALUE,
            "param_value_size is 4, but the answer takes 8 bytes"
        );
    });
}

#[test]
fn a_context_that_cannot_be_made_tells_the_callback_that_it_was_given() {
    let (sender, messages) = listener();
    let properties = [0x7777, 1, 0];
    let made = make!(clCreateContext(properties.as_ptr(), 1, &device().id(), Some(hear), sender));
    assert_eq!(made, Err(CL_INVALID_PROPERTY));
    let expected = "clCreateContext: CL_INVALID_PROPERTY: properties has the unknown name 0x7777";
    assert_eq!(next_message(&messages), expected);
}

#[test]
fn a_build_whose_callback_releases_the_program_is_still_explained() {
    extern "C" fn release(program: cl_program, _: *mut c_void) {
        check!(clReleaseProgram(program));
    }
    let witness = Witness::new();
    let program = witness.program(c"oops");
    refused!(
        witness,
        call!(clBuildProgram(program, 0, null(), null(), Some(release), null_mut())),
        CL_BUILD_PROGRAM_FAILURE,
        "oops"
    );
}
