//! Every system call fails in its turn. The job must end in an error or the right result, and leave
//! no descriptor, mapping, thread or child behind.

use crate::support::*;
use libc::{getrlimit, prctl, setrlimit};
use std::os::fd::AsRawFd;
use std::thread;

/// Releases an object however the job ends.
struct Held(*mut c_void, unsafe extern "system" fn(*mut c_void) -> cl_int);

impl Drop for Held {
    fn drop(&mut self) {
        let Held(handle, release) = *self;
        check!(release(handle));
    }
}

#[repr(align(4096))]
struct Page([u32; 1024]);

fn status(error: Error) -> cl_int {
    match error {
        Error::NoPlatform => CL_PLATFORM_NOT_FOUND_KHR,
        Error::Build { status, log } if !log.is_empty() => status,
        Error::Call { status, .. } => status,
        error => panic!("{error}"),
    }
}

/// Takes each kind of memory that the driver has: code, constants, scratch, private memory, a
/// `printf` buffer, a host pointer, a tiled image and a copy to map it.
fn varied_job(comment: &str) -> Outcome<()> {
    let source = r#"constant uint table[] = {3, 5, 7, 11};
        kernel void k(global uint *x, write_only image2d_t image) {
            uint id = get_global_id(0), own[300];
            for (int i = 0; i < 300; i++) own[(i + x[id]) % 300] = i;
            x[id] = own[x[id] + 2] * table[id % 4];
            write_imageui(image, (int2)(id, 1), x[id]);
            if (x[id] == 0) printf("never");
        }"#;
    let mut page = Box::new(Page([1; 1024]));
    let device = Device::open().map_err(status)?;
    let program =
        device.build(&format!("{source} // {comment}"), "-cruller-simd=16 -cruller-registers=32");
    let kernel = program.and_then(|program| program.kernel("k")).map_err(status)?;
    let context = device.context();
    let id = device.id();
    let queue = make!(clCreateCommandQueue(context, id, CL_QUEUE_PROFILING_ENABLE))?;
    let _queue = Held(queue, clReleaseCommandQueue);
    let memory = make!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, out(&mut page.0)))?;
    let _memory = Held(memory, clReleaseMemObject);
    let format =
        cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
    let image = make!(clCreateImage2D(context, 0, &format as *const _ as _, 4, 2, 0, null_mut()))?;
    let _image = Held(image, clReleaseMemObject);

    check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[memory])));
    check!(clSetKernelArg(kernel.raw(), 1, 8, input(&[image])));
    let _launch = Held(launch(queue, kernel.raw(), 4, &[])?, clReleaseEvent);
    assert_eq!(read_words(queue, memory, 4)?, [6, 10, 14, 22]);
    let at = [0, 1, 0];
    let row = [4, 1, 1];
    let mut pitch = 0;
    let mapped = make!(clEnqueueMapImage(
        queue,
        image,
        CL_TRUE,
        CL_MAP_READ,
        &at[0],
        &row[0],
        &mut pitch,
        null_mut(),
        0,
        null(),
        null_mut()
    ))?;
    // SAFETY: the mapping holds that row.
    assert_eq!(unsafe { *mapped.cast::<[u32; 4]>() }, [6, 10, 14, 22]);
    Ok(())
}

/// Runs `job`, and waits for the context's thread to close the node as it ends.
fn without_leaks<T>(job: impl FnOnce() -> T) -> T {
    let before = files_and_mappings();
    let result = job();
    eventually(|| files_and_mappings() == before && driver_threads().is_empty());
    result
}

fn is_out_of_something(status: cl_int) -> bool {
    matches!(
        status,
        CL_PLATFORM_NOT_FOUND_KHR
            | CL_OUT_OF_RESOURCES
            | CL_OUT_OF_HOST_MEMORY
            | CL_MEM_OBJECT_ALLOCATION_FAILURE
            | CL_MAP_FAILURE
            | CL_COMPILER_NOT_AVAILABLE
            | CL_BUILD_PROGRAM_FAILURE
    )
}

#[test]
fn each_request_to_the_gpu_fails_once_and_for_good() {
    let test = isolated(|| {
        let outcome = without_leaks(|| varied_job(""));
        assert!(outcome.err().is_none_or(is_out_of_something), "{outcome:?}");
        let node_opens = std::fs::File::open("/dev/dri/renderD128").is_ok();
        println!("{} {node_opens}", outcome.is_ok());
    });
    // With relocations and old mappings, with snooping, and with neither.
    for (gpu, linux) in [("hsw", "4.19"), ("glk", "6.1"), ("skl", "6.1")] {
        let run = |fault: String| test.run(&["--gpu", gpu, "--linux", linux, "--fault", &fault]);
        let mut call = 1;
        let mut noticed = 0;
        while run(format!("any:ENOMEM@{call}+")) != "true true\n" {
            noticed += usize::from(run(format!("any:EIO@{call}")).starts_with("false"));
            call += 1;
        }
        assert!(call > 35 && noticed >= 8, "{gpu}: {noticed} of {call} faults were noticed");
    }
}

/// Has one system call fail in this thread, and in the threads and programs that it starts.
fn refuse(call: libc::c_long) {
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, call as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOMEM as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    check!(prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize));
    check!(prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const filter));
}

/// Makes sure that a job has run, and gives a comment that keeps each later one out of the cache.
fn warm_up() -> impl Fn() -> String {
    assert_eq!(without_leaks(|| varied_job("")), Ok(()));
    || fastrand::u64(..).to_string()
}

#[test]
fn each_other_kind_of_system_call_fails() {
    use libc::*;
    let test = isolated(|| {
        let fresh = warm_up();
        let vital = [
            SYS_clone3,
            SYS_execve,
            SYS_socketpair,
            SYS_sendto,
            SYS_recvfrom,
            SYS_openat,
            SYS_dup2,
            SYS_read,
            SYS_write,
        ];
        let others = [
            SYS_fcntl,
            SYS_statx,
            SYS_newfstatat,
            SYS_pread64,
            SYS_lseek,
            SYS_getcwd,
            SYS_readlink,
            SYS_getdents64,
            SYS_mkdir,
            SYS_renameat,
            SYS_rename,
            SYS_unlink,
            SYS_prlimit64,
            SYS_shutdown,
            SYS_wait4,
        ];
        for call in vital.into_iter().chain(others) {
            let comment = fresh();
            let job = move || {
                refuse(call);
                varied_job(&comment)
            };
            let outcome = without_leaks(|| thread::spawn(job).join().unwrap());
            assert!(
                outcome.map_or_else(is_out_of_something, |()| !vital.contains(&call)),
                "{call}: {outcome:?}"
            );
            let has_child = call!(waitpid(-1, null_mut(), 0)) != -1;
            assert_eq!(has_child, call == SYS_wait4, "{call}");
        }
        assert_eq!(varied_job(&fresh()), Ok(()));
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn descriptors_run_out_at_each_point() {
    let test = isolated(|| {
        let fresh = warm_up();
        let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        check!(getrlimit(libc::RLIMIT_NOFILE, &mut usual));
        let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let before = open();
        let first_free = std::fs::File::open("/").unwrap().as_raw_fd() as u64;
        let enough = (0..20).position(|spare| {
            let few = libc::rlimit { rlim_cur: first_free + spare, ..usual };
            check!(setrlimit(libc::RLIMIT_NOFILE, &few));
            let outcome = varied_job(&fresh());
            check!(setrlimit(libc::RLIMIT_NOFILE, &usual));
            eventually(|| open() == before && driver_threads().is_empty());
            assert!(outcome.err().is_none_or(is_out_of_something), "{spare}: {outcome:?}");
            outcome.is_ok()
        });
        assert!(matches!(enough, Some(3..)), "{enough:?}");
    });
    assert_eq!(test.run(&[]), "");
}
