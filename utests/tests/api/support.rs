//! Short ways to call the C API, and to run a test's body in a process of its own.

pub use opencl_sys::*;
pub use std::ffi::c_void;
pub use std::ptr::{null, null_mut};
pub use utests::*;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub type Outcome<T> = Result<T, cl_int>;

/// Calls a function, and gives what it returns.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: the tests pass pointers that are null or valid for the call.
        unsafe { $function($($argument),*) }
    }};
}

/// Calls a function that must return this status, or else succeed.
macro_rules! check {
    ($function:ident $arguments:tt) => {
        check!($function $arguments, CL_SUCCESS)
    };
    ($function:ident $arguments:tt, $status:expr) => {
        assert_eq!(call!($function $arguments), $status, stringify!($function))
    };
}

/// Calls a function whose last argument, left out here, receives the status.
macro_rules! make {
    ($function:ident($($argument:expr),*)) => {{
        let mut status = 1;
        let made = call!($function($($argument,)* &mut status));
        if status == CL_SUCCESS { Ok(made) } else { Err(status) }
    }};
}

/// Enqueues a command behind some events, and gives its own.
macro_rules! enqueue {
    ($function:ident($($argument:expr),*)) => {
        enqueue!($function($($argument),*), [])
    };
    ($function:ident($($argument:expr),*), $after:expr) => {{
        let after: &[cl_event] = &$after;
        let mut event: cl_event = null_mut();
        let list = if after.is_empty() { null() } else { after.as_ptr() };
        match call!($function($($argument,)* after.len() as u32, list, &mut event)) {
            CL_SUCCESS => Ok(event),
            status => Err(status),
        }
    }};
}

/// Asks a `clGet...Info` function for the size of an answer, then for its bytes.
macro_rules! query_bytes {
    ($function:ident($($argument:expr),*)) => {
        answer(|capacity, value, size| call!($function($($argument,)* capacity, value, size)))
    };
}

/// An answer that must be one value of the expected type.
macro_rules! query {
    ($($call:tt)*) => {
        bytemuck::pod_read_unaligned(&query_bytes!($($call)*).unwrap())
    };
}

macro_rules! query_text {
    ($($call:tt)*) => {
        std::ffi::CString::from_vec_with_nul(query_bytes!($($call)*).unwrap()).unwrap().into_string().unwrap()
    };
}

/// Gives each of an extension's entry points a variable of its own name.
macro_rules! entry_points {
    ($($name:ident: $type:ty),* $(,)?) => {$(
        let name = std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
        #[allow(non_snake_case, reason = "it is the specification's name")]
        let $name = extension_function::<$type>(name.unwrap()).unwrap();
    )*};
}

pub fn answer(ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Outcome<Vec<u8>> {
    let mut size = usize::MAX;
    let status = ask(0, null_mut(), &mut size);
    if status != CL_SUCCESS {
        return Err(status);
    }
    let mut bytes = vec![0xcc; size];
    if size != 0 {
        assert_eq!(ask(size - 1, out(&mut bytes), null_mut()), CL_INVALID_VALUE);
    }
    assert_eq!(ask(size, out(&mut bytes), null_mut()), CL_SUCCESS);
    Ok(bytes)
}

/// An extension's entry point, whose type must be `F`.
pub fn extension_function<F: Copy>(name: &std::ffi::CStr) -> F {
    let address =
        call!(clGetExtensionFunctionAddressForPlatform(device().platform(), name.as_ptr()));
    assert!(!address.is_null(), "{name:?} is missing");
    // SAFETY: the callers name the type of the specification.
    unsafe { std::mem::transmute_copy(&address) }
}

pub fn input<T>(values: &[T]) -> *const c_void {
    values.as_ptr().cast()
}

pub fn out<T>(values: &mut [T]) -> *mut c_void {
    values.as_mut_ptr().cast()
}

pub fn new_queue(properties: cl_command_queue_properties) -> cl_command_queue {
    make!(clCreateCommandQueue(device().context(), device().id(), properties)).unwrap()
}

pub fn has_shared_memory() -> bool {
    let kinds: cl_ulong = query!(clGetDeviceInfo(device().id(), CL_DEVICE_SVM_CAPABILITIES));
    kinds != 0
}

pub fn user_event() -> cl_event {
    make!(clCreateUserEvent(device().context())).unwrap()
}

pub fn status_of(event: cl_event) -> cl_int {
    query!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}

pub fn read_words(queue: cl_command_queue, memory: cl_mem, count: usize) -> Outcome<Vec<u32>> {
    let mut words = vec![0; count];
    let event =
        enqueue!(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, 4 * count, out(&mut words)))?;
    check!(clReleaseEvent(event));
    Ok(words)
}

/// Each launch turns every word `x` into `3 * x + y`, so results show the order of launches.
pub const STEP: &str = "kernel void step_by(global uint *x, uint y) { size_t i = get_global_id(0); x[i] = 3 * x[i] + y; }";

/// Keeps one work-item busy for a noticeable time.
pub const SPIN: &str =
    "kernel void spin(global uint *x) { for (int i = 0; i < 1000000; i++) *x = *x * *x + i; }";

pub fn step_once() {
    let memory = buffer(&[1u32; 16]);
    step_kernel().run(&[&memory, &4u32], &[16], &[]).unwrap();
    assert_eq!(read(&memory), [7; 16]);
}

/// The process's descriptors, and its mappings of the simulator's nodes and objects.
pub fn files_and_mappings() -> usize {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    fs::read_dir("/proc/self/fd").unwrap().count() + maps.matches("/dev/zero").count()
}

pub fn step_kernel() -> Kernel {
    build(STEP, "").kernel("step_by").unwrap()
}

pub fn set_step(kernel: cl_kernel, memory: cl_mem, y: u32) {
    check!(clSetKernelArg(kernel, 0, size_of::<cl_mem>(), input(&[memory])));
    check!(clSetKernelArg(kernel, 1, 4, input(&[y])));
}

pub fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    items: usize,
    after: &[cl_event],
) -> Outcome<cl_event> {
    enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &items, null()), *after)
}

/// Launches without an event, which takes another path through the driver.
pub fn launch_unobserved(queue: cl_command_queue, kernel: cl_kernel, items: usize) -> cl_int {
    call!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &items, null(), 0, null(), null_mut()))
}

/// Waits for something that another thread is about to do.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(1));
    }
}

/// The `/proc` folders of the driver's threads.
pub fn driver_threads() -> Vec<PathBuf> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten().map(|task| task.path());
    tasks
        .filter(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name == "cruller\n"))
        .collect()
}

const CHILD_VARIABLE: &str = "CRULLER_TEST_CHILD";

/// What a child's body printed, and what the child wrote to standard error.
pub struct Transcript {
    pub printed: String,
    pub log: String,
}

/// A test whose body runs in new processes, each on a simulator of its own.
pub struct Isolated {
    test: String,
    pub driver: PathBuf,
    pub variables: Vec<(&'static str, &'static str)>,
}

/// Whether this process is a child that an [`Isolated`] test started.
pub fn is_isolated() -> bool {
    env::var_os(CHILD_VARIABLE).is_some()
}

/// In a child this runs `body` and exits. In the test itself it gives the means to start children.
pub fn isolated(body: impl FnOnce()) -> Isolated {
    if is_isolated() {
        println!("<<");
        body();
        println!(">>");
        std::process::exit(0);
    }
    let test = thread::current().name().expect("the harness names each test's thread").to_owned();
    Isolated { test, driver: installation().driver(), variables: Vec::new() }
}

impl Isolated {
    /// Gives what the body printed, on the GPU under test unless the flags name one.
    /// The process must succeed, and write no errors.
    #[track_caller]
    pub fn run(&self, simulator_flags: &[&str]) -> String {
        let is_quiet = |output: &Output| output.status.success() && output.stderr.is_empty();
        self.run_checking(simulator_flags, is_quiet).printed
    }

    /// Runs the body with the driver's warnings on. The process must succeed.
    #[track_caller]
    pub fn run_with_warnings(mut self) -> Transcript {
        self.variables.push(("CRULLER_LOG", "warn"));
        self.run_checking(&[], |output| output.status.success())
    }

    /// The same, for a body that the simulator must complain of.
    #[track_caller]
    pub fn run_breaking_rules(&self, simulator_flags: &[&str]) -> String {
        self.run_checking(simulator_flags, |output| !output.status.success()).printed
    }

    #[track_caller]
    fn run_checking(&self, simulator_flags: &[&str], is_right: fn(&Output) -> bool) -> Transcript {
        let mut command = Command::new(installation().command());
        let gpu = stack::Settings::read().gpu.filter(|gpu| gpu != "real");
        let gpu = gpu.filter(|_| !simulator_flags.contains(&"--gpu"));
        command.arg("sim").args(gpu.iter().flat_map(|gpu| ["--gpu", gpu])).args(simulator_flags);
        command.arg("--").arg(env::current_exe().unwrap());
        command.args(["--exact", &self.test, "--nocapture"]).env(CHILD_VARIABLE, "1");
        command.env_remove("LD_PRELOAD").env_remove("CRULLER_LOG").envs(self.variables.clone());
        let output = command.env("OCL_ICD_VENDORS", &self.driver).output().unwrap();
        let [printed, errors] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        let body = printed.split_once("<<\n").and_then(|(_, rest)| rest.split_once(">>\n"));
        match body {
            Some((body, _)) if is_right(&output) => {
                Transcript { printed: body.to_owned(), log: errors.into_owned() }
            }
            _ => panic!(
                "with {simulator_flags:?} {:?}, {}:\n{printed}{errors}",
                self.variables, output.status
            ),
        }
    }
}
