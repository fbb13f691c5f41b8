//! Resets, failing system calls, and kernels other than the usual one. Each runs on a simulator.

use crate::support::*;
use libc::kill;
use std::ffi::{CStr, c_char};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Goes from nothing to a checked result, and releases all that it made.
fn whole_job() -> Result<(), Error> {
    let device = Device::open()?;
    let memory = device.buffer(&[1u32; 64])?;
    let program = device.build(STEP, "")?;
    for y in [4, 5] {
        program.kernel("step_by")?.run(&[&memory, &y], &[64], &[])?;
    }
    assert_eq!(memory.read()?, [26; 64]);
    Ok(())
}

fn report_job() {
    match whole_job() {
        Ok(()) => println!("right"),
        Err(Error::NoPlatform) => println!("no platform"),
        Err(Error::Call { status, .. } | Error::Build { status, .. }) => println!("{status}"),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn a_gpu_that_cannot_be_used_leaves_no_platform_and_no_output() {
    let test = isolated(report_job);
    for fault in ["absent", "foreign", "unknown", "open:EACCES", "getparam:EINVAL"] {
        assert_eq!(test.run(&["--fault", fault]), "no platform\n", "{fault}");
    }
}

#[test]
fn the_gpu_is_found_behind_another_vendors() {
    assert_eq!(isolated(report_job).run(&["--fault", "foreign-first"]), "right\n");
}

#[test]
fn no_gpu_needs_a_request_that_only_later_ones_answer() {
    let test = isolated(report_job);
    for family in gen_device::FAMILIES {
        let faults = ["query:EIO", "gem_create_ext:EIO", "vm_create:EIO"].map(|it| ["--fault", it]);
        assert_eq!(test.run(&[&["--gpu", family.name], faults.as_flattened()].concat()), "right\n");
    }
}

#[test]
fn older_and_newer_kernels_work() {
    let test = isolated(report_job);
    for version in ["4.10", "5.4", "6.8"] {
        assert_eq!(test.run(&["--linux", version]), "right\n", "{version}");
    }
}

#[test]
fn interrupted_requests_are_made_again() {
    let test = isolated(report_job);
    for fault in ["gem_wait:EINTR@1", "execbuffer2:EAGAIN@2", "gem_create:EINTR@1"] {
        assert_eq!(test.run(&["--fault", fault]), "right\n", "{fault}");
    }
}

#[test]
fn exhausted_memory_is_told_from_a_dead_gpu() {
    let test = isolated(report_job);
    let status = |fault| test.run(&["--fault", fault]).trim().parse::<cl_int>().unwrap();
    assert_eq!(status("execbuffer2:ENOMEM@2+"), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_eq!(status("execbuffer2:EIO@2"), CL_OUT_OF_RESOURCES);
}

#[test]
fn a_submission_that_lacks_memory_for_a_moment_is_made_again() {
    let test = isolated(report_job);
    for fault in ["execbuffer2:ENOMEM@1", "execbuffer2:ENOSPC@2", "gem_wait:ENOMEM"] {
        assert_eq!(test.run(&["--fault", fault]), "right\n", "{fault}");
    }
}

#[test]
fn a_launch_that_finds_no_memory_for_its_batch_fails_alone() {
    let test = isolated(|| {
        let kernel = step_kernel();
        let memory = buffer(&[1u32]);
        let queue = device().queue();
        set_step(kernel.raw(), memory.raw(), 4);
        assert_eq!(launch_unobserved(queue, kernel.raw(), 1), CL_MEM_OBJECT_ALLOCATION_FAILURE);
        assert_eq!(launch_unobserved(queue, kernel.raw(), 1), CL_SUCCESS);
        assert_eq!(read(&memory), [7]);
    });
    // The third object is the batch, and the fourth its second try.
    let faults = ["--fault", "gem_create:ENOMEM@3", "--fault", "gem_create:ENOMEM@4"];
    assert_eq!(test.run(&[&["--gpu", "skl"], &faults[..]].concat()), "");
}

/// Counts each of 250,000 items once, in more than one batch.
fn long_launch() -> (Outcome<Vec<u32>>, cl_event) {
    let source = "kernel void count(global uint *x) { x[get_global_linear_id()]++; }";
    let kernel = build(source, "-cl-std=CL3.0").kernel("count").unwrap();
    let memory = buffer(&[0u32; 250_000]);
    let queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[memory.raw()])));
    let global = [250usize, 100, 10];
    let local = [4usize, 3, 1];
    let [_, event] = [(); 2].map(|()| {
        enqueue!(clEnqueueNDRangeKernel(queue, kernel.raw(), 3, null(), &global[0], &local[0]))
    });
    (read_words(queue, memory.raw(), 250_000), event.unwrap_or(null_mut()))
}

#[test]
fn a_long_launch_goes_in_slices_that_cover_it_once() {
    let test = isolated(|| {
        let (counts, event) = long_launch();
        assert_same(&counts.unwrap(), &[2; 250_000], "counts");
        let names =
            [CL_PROFILING_COMMAND_SUBMIT, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END];
        let times: [cl_ulong; 3] = names.map(|name| query!(clGetEventProfilingInfo(event, name)));
        assert!(times[0] <= times[1] && times[1] < times[2], "{times:?}");
    });
    let report = tempfile::NamedTempFile::new().unwrap();
    test.run(&["--gpu", "skl", "--report", report.path().to_str().unwrap()]);
    // Unsliced, the two launches would have four walkers each.
    assert!(stack::Report::read(report.path()).unwrap().launches.len() > 8);
}

#[test]
fn launches_of_unknown_speed_do_not_pile_up_in_one_batch() {
    let test = isolated(|| {
        // At SIMD32, one launch is within what a batch takes on trust, and two are not.
        let kernel = step_kernel();
        let memory = buffer(&[0u32; 300_000]);
        let queue = device().queue();
        set_step(kernel.raw(), memory.raw(), 0);
        let gate = user_event();
        let events = [(); 2].map(|()| launch(queue, kernel.raw(), 300_000, &[gate]).unwrap());
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        check!(clFinish(queue), CL_OUT_OF_RESOURCES);
        assert_eq!(events.map(status_of), [CL_COMPLETE, CL_OUT_OF_RESOURCES]);
    });
    assert_eq!(test.run(&["--gpu", "skl", "--no-exec", "--fault", "reset@2"]), "");
}

#[test]
fn a_reset_in_any_slice_fails_the_launch() {
    let test = isolated(|| assert_eq!(long_launch().0, Err(CL_OUT_OF_RESOURCES)));
    for fault in ["reset@1", "reset@2", "execbuffer2:EIO@2"] {
        assert_eq!(test.run(&["--no-exec", "--fault", fault]), "");
    }
}

#[test]
fn an_endless_kernel_fails_its_event_and_a_new_context_works() {
    let test = isolated(|| {
        let source = "kernel void wait_for(volatile global int *flag) { while (!*flag); }";
        let kernel = build(source, "").kernel("wait_for").unwrap();
        let flag = buffer(&[0]);
        check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[flag.raw()])));
        let event = launch(device().queue(), kernel.raw(), 1, &[]).unwrap();
        check!(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(status_of(event), CL_OUT_OF_RESOURCES);
        report_job();
    });
    assert_eq!(test.run_breaking_rules(&["--watchdog", "100000"]), "right\n");
}

#[test]
fn a_reset_fails_all_that_depends_on_it_and_a_new_context_works() {
    let test = isolated(|| {
        let kernel = step_kernel();
        let memory = buffer(&[1u32; 64]);
        let queue = device().queue();
        set_step(kernel.raw(), memory.raw(), 0);
        let survivor = launch(queue, kernel.raw(), 64, &[]).unwrap();
        check!(clFlush(queue));

        let gate = user_event();
        let mut stale = [0u32; 64];
        let victims = [
            launch(queue, kernel.raw(), 64, &[gate]).unwrap(),
            launch(queue, kernel.raw(), 64, &[]).unwrap(),
            enqueue!(clEnqueueReadBuffer(queue, memory.raw(), CL_FALSE, 0, 256, out(&mut stale)))
                .unwrap(),
        ];
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        check!(clFinish(queue), CL_OUT_OF_RESOURCES);
        assert_eq!(status_of(survivor), CL_COMPLETE);
        assert_eq!((victims.map(status_of), stale), ([CL_OUT_OF_RESOURCES; 3], [0; 64]));
        assert_eq!(read_words(new_queue(0), memory.raw(), 64), Err(CL_OUT_OF_RESOURCES));
        report_job();
    });
    for version in ["4.10", "6.1"] {
        assert_eq!(test.run(&["--linux", version, "--fault", "reset@2"]), "right\n");
    }
}

#[test]
fn the_context_callback_hears_of_a_reset() {
    static HEARD: Mutex<String> = Mutex::new(String::new());
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the message is a C string.
        *HEARD.lock().unwrap() = unsafe { CStr::from_ptr(message) }.to_string_lossy().into();
        CALLS.fetch_add(1, SeqCst);
    }
    let test = isolated(|| {
        let context =
            make!(clCreateContext(null(), 1, &device().id(), Some(hear), null_mut())).unwrap();
        let queue = make!(clCreateCommandQueue(context, device().id(), 0)).unwrap();
        let mut source = c"kernel void k() {}".as_ptr();
        let program = make!(clCreateProgramWithSource(context, 1, &mut source, null())).unwrap();
        check!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        launch(queue, make!(clCreateKernel(program, c"k".as_ptr())).unwrap(), 1, &[]).unwrap();
        eventually(|| CALLS.load(SeqCst) == 1);
        println!("{}", HEARD.lock().unwrap());
    });
    for (gpu, setting) in [("hsw", "heartbeat_interval_ms"), ("skl", "preempt_timeout_ms")] {
        let heard = test.run(&["--gpu", gpu, "--fault", "reset"]);
        assert!(heard.contains("the GPU was reset") && heard.contains(setting), "{heard}");
    }
}

#[test]
fn a_missing_or_dying_compiler_fails_the_build() {
    let mut test = isolated(report_job);
    let folder = tempfile::tempdir().unwrap();
    test.driver = folder.path().join("libcruller.so");
    std::fs::copy(installation().driver(), &test.driver).unwrap();
    assert_eq!(test.run(&[]), format!("{CL_COMPILER_NOT_AVAILABLE}\n"));
    std::os::unix::fs::symlink("/bin/false", folder.path().join("cruller-gbe")).unwrap();
    assert_eq!(test.run(&[]), format!("{CL_BUILD_PROGRAM_FAILURE}\n"));
}

#[test]
fn a_compiler_that_is_killed_fails_that_build_alone() {
    let test = isolated(|| {
        let folder = tempfile::tempdir().unwrap();
        let header = folder.path().join("slow.h");
        succeed(Command::new("mkfifo").arg(&header));
        step_once();
        let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let before = open();
        // SAFETY: the call has no arguments.
        let children = format!("/proc/self/task/{}/children", unsafe { libc::gettid() });
        for signal in [libc::SIGKILL, libc::SIGTERM] {
            let outcome = std::thread::scope(|scope| {
                scope.spawn(|| {
                    // This returns once the compiler has opened the other end.
                    let _writer = std::fs::File::create(&header).unwrap();
                    let child = std::fs::read_to_string(&children).unwrap();
                    let child: i32 = child.trim().parse().unwrap();
                    check!(kill(child, signal));
                });
                device().build(&format!("#include {header:?}"), "").err()
            });
            let Some(Error::Build { status, log }) = outcome else { panic!("{outcome:?}") };
            assert!(
                status == CL_BUILD_PROGRAM_FAILURE && log.contains(&format!("signal: {signal}")),
                "{log}"
            );
        }
        assert_eq!(open(), before);
        step_once();
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn a_build_that_runs_away_is_stopped_and_says_why() {
    // Forty doublings of a macro, and a header that never ends.
    let doublings = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    let expanding =
        format!("#define M0 x++;\n{}kernel void k(int x) {{ M39 }}", String::from_iter(doublings));
    let folder = tempfile::tempdir().unwrap();
    succeed(Command::new("mkfifo").arg(folder.path().join("silent.h")));
    for (source, variable, value, reason) in [
        (&*expanding, "CRULLER_BUILD_MIB", "150", "limit of 150 MiB"),
        ("#include \"silent.h\"", "CRULLER_BUILD_SECONDS", "1", "limit of 1 seconds"),
        (&" ".repeat((64 << 20) + 1), "CRULLER_BUILD_MIB", "", "the limit is 64 MiB"),
        (&format!("int x = {};", "(".repeat(100_000)), "CRULLER_BUILD_MIB", "", "nesting level"),
        ("", "CRULLER_BUILD_SECONDS", "soon", "CRULLER_BUILD_SECONDS must be"),
    ] {
        std::fs::write(folder.path().join("k.cl"), source).unwrap();
        let mut compile = Command::new(installation().command());
        compile.args(["compile", "-t", "skl", "-o", "k.bin", "k.cl"]).current_dir(&folder);
        let output = compile.env(variable, value).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains(reason), "{reason}: {log}");
    }
}

#[test]
fn work_from_before_a_refused_submission_ends_before_the_error_is_reported() {
    let test = isolated(|| {
        let kernel = build(SPIN, "").kernel("spin").unwrap();
        let memory = buffer(&[1u32]);
        let queue = device().queue();
        check!(clSetKernelArg(kernel.raw(), 0, 8, input(&[memory.raw()])));
        let running = launch(queue, kernel.raw(), 1, &[]).unwrap();
        check!(clFlush(queue));
        let refused = launch(queue, kernel.raw(), 1, &[]).unwrap();
        check!(clFinish(queue), CL_OUT_OF_RESOURCES);
        assert_eq!([running, refused].map(status_of), [CL_COMPLETE, CL_OUT_OF_RESOURCES]);
    });
    assert_eq!(test.run(&["--fault", "execbuffer2:EIO@2"]), "");
}
