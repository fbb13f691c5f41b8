//! Semaphores, and their sync files.

use crate::support::*;
use libc::{close, dup, poll};
use std::os::fd::{IntoRawFd, RawFd};

type Semaphore = *mut c_void;

const BINARY: [u64; 2] = [CL_SEMAPHORE_TYPE_KHR as u64, CL_SEMAPHORE_TYPE_BINARY_KHR as u64];
const SYNC_FILE: u64 = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR as u64;
const EXPORTABLE: [u64; 3] = [CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, SYNC_FILE, 0];

fn create(context: cl_context, more: &[u64]) -> Outcome<Semaphore> {
    let create: unsafe extern "C" fn(cl_context, *const u64, *mut cl_int) -> Semaphore =
        extension_function(c"clCreateSemaphoreWithPropertiesKHR");
    make!(create(context, [&BINARY, more, &[0]].concat().as_ptr()))
}

fn submit(
    name: &std::ffi::CStr,
    queue: cl_command_queue,
    semaphore: Semaphore,
    after: &[cl_event],
) -> cl_event {
    type Call = unsafe extern "C" fn(
        cl_command_queue,
        u32,
        *const Semaphore,
        *const u64,
        u32,
        *const cl_event,
        *mut cl_event,
    ) -> cl_int;
    let function: Call = extension_function(name);
    enqueue!(function(queue, 1, &semaphore, null()), *after).unwrap()
}

fn signal(queue: cl_command_queue, semaphore: Semaphore, after: &[cl_event]) -> cl_event {
    submit(c"clEnqueueSignalSemaphoresKHR", queue, semaphore, after)
}

fn wait(queue: cl_command_queue, semaphore: Semaphore) -> cl_event {
    submit(c"clEnqueueWaitSemaphoresKHR", queue, semaphore, &[])
}

fn export(semaphore: Semaphore) -> Outcome<RawFd> {
    let get: unsafe extern "C" fn(
        Semaphore,
        cl_device_id,
        u32,
        usize,
        *mut RawFd,
        *mut usize,
    ) -> cl_int = extension_function(c"clGetSemaphoreHandleForTypeKHR");
    let mut file = -2;
    match call!(get(semaphore, device().id(), SYNC_FILE as u32, 4, &mut file, null_mut())) {
        CL_SUCCESS => Ok(file),
        status => Err(status),
    }
}

#[test]
fn a_wait_may_come_before_its_signal() {
    let semaphore = create(device().context(), &[]).unwrap();
    let [first, second] = [0; 2].map(new_queue);
    let kernel = step_kernel();
    let memory = buffer(&[1u32]);
    for expected in [14, 131] {
        let waited = wait(second, semaphore);
        set_step(kernel.raw(), memory.raw(), 2);
        launch(second, kernel.raw(), 1, &[]).unwrap();
        check!(clFlush(second));
        assert_eq!(status_of(waited), CL_QUEUED);
        set_step(kernel.raw(), memory.raw(), 1);
        launch(first, kernel.raw(), 1, &[]).unwrap();
        signal(first, semaphore, &[]);
        assert_eq!(read_words(second, memory.raw(), 1), Ok(vec![expected]));
    }
}

#[test]
fn a_sync_file_carries_a_signal_to_another_context() {
    let semaphore = create(device().context(), &EXPORTABLE).unwrap();
    assert_eq!(export(semaphore), Err(CL_INVALID_OPERATION));
    let gate = user_event();
    let spin = build(SPIN, "").kernel("spin").unwrap();
    let memory = buffer(&[2u32]);
    check!(clSetKernelArg(spin.raw(), 0, 8, input(&[memory.raw()])));
    let spun = launch(device().queue(), spin.raw(), 1, &[gate]).unwrap();
    signal(device().queue(), semaphore, &[]);
    assert_eq!(export(semaphore), Err(CL_INVALID_OPERATION));
    check!(clSetUserEventStatus(gate, CL_COMPLETE));
    let file = export(semaphore).unwrap();
    let mut watched = libc::pollfd { fd: call!(dup(file)), events: libc::POLLIN, revents: 0 };

    let other = cl_client::Device::open().unwrap();
    let imported = create(other.context(), &[SYNC_FILE, file as u64]).unwrap();
    check!(clWaitForEvents(1, &wait(other.queue(), imported)));
    assert_eq!(call!(poll(&mut watched, 1, 60_000)), 1);
    eventually(|| status_of(spun) == CL_COMPLETE);
}

#[test]
fn only_sync_files_are_imported() {
    let context = device().context();
    let signalled = create(context, &[SYNC_FILE, u64::MAX]).unwrap();
    check!(clWaitForEvents(1, &wait(device().queue(), signalled)));
    assert_eq!(export(signalled), Err(CL_INVALID_VALUE));
    let plain = tempfile::tempfile().unwrap().into_raw_fd();
    assert_eq!(create(context, &[SYNC_FILE, plain as u64]), Err(CL_INVALID_PROPERTY));
    check!(close(plain));
}
