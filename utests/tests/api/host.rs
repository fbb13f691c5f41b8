//! The driver as a guest in someone else's process.

use crate::support::*;
use libc::{SIG_IGN, SIGCHLD, atexit, close, dup2, fcntl, fork, kill, prctl, signal, waitpid};
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

const THIS_THREAD: &str = "/proc/thread-self";

/// A program that the compiler must be started for.
fn uncached() -> String {
    format!("{STEP} // {}", fastrand::u64(..))
}

/// The signal masks of a task whose names start like this.
fn signal_state(task: &Path, names: &[&str]) -> Vec<u64> {
    let status = std::fs::read_to_string(task.join("status")).unwrap();
    let masks = names.iter().map(|name| status.lines().find_map(|line| line.strip_prefix(name)));
    // The C library takes the signals past 31 for its threads.
    masks.map(|mask| u64::from_str_radix(mask.unwrap().trim(), 16).unwrap() & 0x7fff_ffff).collect()
}

#[test]
fn signals_are_left_to_the_application() {
    let test = isolated(|| {
        let ours = || signal_state(THIS_THREAD.as_ref(), &["SigBlk:", "SigIgn:", "SigCgt:"]);
        // With this, nobody can learn how a child ended.
        call!(signal(SIGCHLD, SIG_IGN));
        let before = ours();
        step_once();
        assert_eq!(ours(), before);
        eventually(|| !driver_threads().is_empty());
        for task in driver_threads() {
            println!("{}", signal_state(&task, &["SigBlk:"])[0] >> (libc::SIGINT - 1) & 1);
        }
    });
    assert_eq!(test.run(&[]), "1\n");
}

#[test]
fn forked_children_neither_hang_nor_harm_their_parent() {
    let test = isolated(|| {
        let memory = buffer(&[5u32; 16]);
        let queue = device().queue();
        step_once();
        for terminate in [false, true] {
            let child = call!(fork());
            if child == 0 {
                let refused = read_words(queue, memory.raw(), 16) == Err(CL_OUT_OF_RESOURCES);
                let released = call!(clReleaseMemObject(memory.raw())) == CL_SUCCESS;
                if terminate {
                    call!(kill(std::process::id() as i32, libc::SIGTERM));
                }
                std::process::exit(if refused && released { 0 } else { 1 });
            }
            let mut status = -1;
            assert_eq!(call!(waitpid(child, &mut status, 0)), child);
            println!("{status}");
        }
        step_kernel().run(&[&memory, &0u32], &[16], &[]).unwrap();
        assert_eq!(read(&memory), [15; 16]);
    });
    assert_eq!(test.run(&[]), format!("0\n{}\n", libc::SIGTERM));
}

#[test]
fn an_exit_handler_from_before_the_first_call_can_clean_up() {
    static HANDLES: OnceLock<[usize; 3]> = OnceLock::new();
    extern "C" fn clean_up() {
        let [queue, kernel, memory] = HANDLES.get().unwrap().map(|handle| handle as *mut c_void);
        assert_eq!(launch_unobserved(queue, kernel, 16), CL_SUCCESS);
        assert_eq!(read_words(queue, memory, 16).unwrap(), [9; 16]);
        check!(clReleaseKernel(kernel));
        check!(clReleaseMemObject(memory));
        check!(clReleaseCommandQueue(queue));
    }
    let test = isolated(|| {
        call!(atexit(clean_up));
        let kernel = step_kernel();
        let memory = buffer(&[1u32; 16]);
        let queue = new_queue(0);
        set_step(kernel.raw(), memory.raw(), 0);
        assert_eq!(launch_unobserved(queue, kernel.raw(), 16), CL_SUCCESS);
        HANDLES.set([queue, kernel.raw(), memory.raw()].map(|handle| handle as usize)).unwrap();
        std::mem::forget((kernel, memory));
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn a_host_that_reaps_every_child_still_gets_its_builds() {
    let test = isolated(|| {
        extern "C" fn reap(_: i32) {
            while call!(waitpid(-1, null_mut(), libc::WNOHANG)) > 0 {}
        }
        call!(signal(SIGCHLD, reap as extern "C" fn(i32) as usize));
        (0..3).for_each(|_| drop(build(&uncached(), "")));
        assert!(device().build("not a program", "").is_err());
        assert_eq!(call!(waitpid(-1, null_mut(), libc::WNOHANG)), -1, "a child is left over");
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn a_daemon_without_standard_streams_is_served() {
    let test = isolated(|| {
        let output = call!(fcntl(1, libc::F_DUPFD_CLOEXEC, 3));
        let device = device();
        (0..3).for_each(|stream| assert_eq!(call!(close(stream)), 0));
        let built = device.build(&uncached(), "");
        call!(dup2(output, 1));
        println!("{:?}", built.err());
    });
    assert_eq!(test.run(&[]), "None\n");
}

#[test]
fn builds_need_no_working_folder_home_or_temporary_folder() {
    use crate::programs::{compile, link, one_step};
    use std::{env, fs, os::unix::fs::PermissionsExt};
    const CAP_DAC_OVERRIDE_AND_READ_SEARCH: [libc::c_ulong; 2] = [1, 2];
    let test = isolated(|| {
        let [headers, working] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::write(headers.path().join("step.h"), STEP).unwrap();
        fs::write(working.path().join("here.h"), STEP).unwrap();
        env::set_current_dir(&working).unwrap();
        assert_eq!(one_step(build("#include <here.h>", "").raw()), 7);
        // SAFETY: the test's other threads are idle.
        unsafe {
            ["HOME", "XDG_CACHE_HOME"].into_iter().for_each(|name| env::remove_var(name));
            env::set_var("TMPDIR", headers.path().join("absent"));
        }
        let builds = || {
            let source = "#include \"step.h\"";
            let options = format!("-I {:?}", headers.path());
            assert_eq!(one_step(build(source, &options).raw()), 7);
            assert_eq!(one_step(link(c"", &[compile(source, &[(c"step.h", STEP)])]).0), 7);
            let Err(Error::Build { log, .. }) = device().build(source, "") else { panic!() };
            assert!(log.contains("'step.h' file not found"), "{log}");
        };
        // Otherwise root's compiler could enter any folder.
        for capability in CAP_DAC_OVERRIDE_AND_READ_SEARCH {
            call!(prctl(libc::PR_CAPBSET_DROP, capability));
        }
        let allow = |mode| fs::set_permissions(&working, fs::Permissions::from_mode(mode)).unwrap();
        allow(0o000);
        builds();
        allow(0o700);
        working.close().unwrap();
        builds();
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn programs_that_the_host_starts_inherit_no_descriptor() {
    let test = isolated(|| {
        let inherited =
            || succeed(Command::new("ls").arg("/proc/self/fd").env_remove("LD_PRELOAD"));
        let before = inherited();
        step_once();
        assert_eq!(inherited(), before);
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn the_host_may_exit_while_its_threads_and_the_gpu_are_busy() {
    let test = isolated(|| {
        let (started, starts) = std::sync::mpsc::channel();
        for started in [started.clone(), started] {
            std::thread::spawn(move || {
                let kernel = step_kernel();
                let memory = buffer(&[1u32; 64]);
                set_step(kernel.raw(), memory.raw(), 0);
                started.send(()).unwrap();
                while launch_unobserved(device().queue(), kernel.raw(), 64) == CL_SUCCESS {}
            });
        }
        assert_eq!(starts.iter().take(2).count(), 2);
        step_once();
    });
    assert_eq!(test.run(&[]), "");
}

/// Has the test's loader find Intel's driver as well, for as long as the result lasts.
fn add_intels_driver(test: &mut Isolated) -> tempfile::TempDir {
    let vendors = tempfile::tempdir().unwrap();
    std::fs::copy(stack::INTEL_ICD, vendors.path().join("intel.icd")).unwrap();
    let ours = test.driver.as_os_str().as_encoded_bytes();
    std::fs::write(vendors.path().join("cruller.icd"), ours).unwrap();
    test.driver = vendors.path().into();
    vendors
}

fn is_ours(platform: cl_platform_id) -> bool {
    query_text!(clGetPlatformInfo(platform, CL_PLATFORM_NAME)) == "Cruller"
}

#[test]
fn another_driver_and_its_compiler_share_the_process() {
    let mut test = isolated(|| {
        let mut platforms = [null_mut(); 2];
        check!(clGetPlatformIDs(2, platforms.as_mut_ptr(), null_mut()));
        let goes_first = std::env::var("FIRST").unwrap() == "ours";
        platforms.sort_by_key(|&platform| is_ours(platform) != goes_first);
        for platform in platforms.into_iter().chain([platforms[0]]) {
            let mut id = null_mut();
            check!(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &mut id, null_mut()));
            let context = make!(clCreateContext(null(), 1, &id, None, null_mut())).unwrap();
            let queue = make!(clCreateCommandQueue(context, id, 0)).unwrap();
            let source = uncached() + "\0";
            let program =
                make!(clCreateProgramWithSource(context, 1, &mut source.as_ptr().cast(), null()))
                    .unwrap();
            check!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
            let kernel = make!(clCreateKernel(program, c"step_by".as_ptr())).unwrap();
            let memory =
                make!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, out(&mut [1u32]))).unwrap();
            set_step(kernel, memory, 4);
            assert_eq!(launch_unobserved(queue, kernel, 1), CL_SUCCESS);
            print!("{} {:?} ", is_ours(platform), read_words(queue, memory, 1).unwrap());
        }
    });
    let _vendors = add_intels_driver(&mut test);
    for (first, expected) in
        [("ours", "true [7] false [7] true [7] "), ("theirs", "false [7] true [7] false [7] ")]
    {
        test.variables = vec![("FIRST", first)];
        assert_eq!(test.run(&["--gpu", "skl"]), expected);
    }
}

#[test]
fn a_gpu_that_is_refused_is_left_to_another_driver() {
    let mut test = isolated(|| {
        let mut platform = null_mut();
        let mut count = 0;
        check!(clGetPlatformIDs(1, &mut platform, &mut count));
        check!(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &mut null_mut(), null_mut()));
        assert_eq!((count, is_ours(platform)), (1, false));
    });
    let _vendors = add_intels_driver(&mut test);
    assert_eq!(test.run(&["--gpu", "icl", "--fault", "unknown"]), "");
}

#[test]
fn no_llvm_enters_the_process() {
    let test = isolated(|| {
        build(&uncached(), "");
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!["LLVM", "clang", "cruller-gbe"].iter().any(|name| maps.contains(name)), "{maps}");
    });
    assert_eq!(test.run(&[]), "");
    let exports =
        succeed(stack::llvm_tool("llvm-nm").args(["-Dj", "--defined-only"]).arg(&test.driver));
    assert_eq!(
        exports,
        "clGetExtensionFunctionAddress\nclGetPlatformInfo\nclIcdGetPlatformIDsKHR\n"
    );
}

#[test]
fn a_forked_child_can_make_a_context_of_its_own() {
    let test = isolated(|| {
        step_once();
        let child = call!(fork());
        if child == 0 {
            // Each thread of the tests has its own context.
            std::process::exit(std::thread::spawn(step_once).join().is_err().into());
        }
        let mut status = -1;
        assert_eq!((call!(waitpid(child, &mut status, 0)), status), (child, 0));
        step_once();
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn waiting_sleeps() {
    let test = isolated(|| {
        let nanoseconds_run = |task: &Path| -> u128 {
            let figures = std::fs::read_to_string(task.join("schedstat")).unwrap();
            figures.split(' ').next().unwrap().parse().unwrap()
        };
        let kernel = build(SPIN, "").kernel("spin").unwrap();
        let memory = buffer(&[1u32]);
        let before = nanoseconds_run(THIS_THREAD.as_ref());
        let start = std::time::Instant::now();
        kernel.run(&[&memory], &[1], &[]).unwrap();
        let waiters = driver_threads().into_iter().chain([THIS_THREAD.into()]);
        let busy = waiters.map(|task| nanoseconds_run(&task)).sum::<u128>() - before;
        assert!(busy < start.elapsed().as_nanos() / 4, "{busy} ns of {:?}", start.elapsed());
    });
    assert_eq!(test.run(&[]), "");
}
