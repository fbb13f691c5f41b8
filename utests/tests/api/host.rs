//! The driver as a guest in someone else's process.

use crate::support::*;
use libc::{SIG_IGN, SIGCHLD, atexit, fork, kill, signal, waitpid};
use std::path::Path;
use std::sync::OnceLock;

const THIS_THREAD: &str = "/proc/thread-self";

fn step_once() {
    let memory = buffer(&[1u32; 16]);
    step_kernel().run(&[&memory, &4u32], &[16], &[]).unwrap();
    assert_eq!(read(&memory), [7; 16]);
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
        let (memory, queue) = (buffer(&[5u32; 16]), device().queue());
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
        let (kernel, memory, queue) = (step_kernel(), buffer(&[1u32; 16]), new_queue(0));
        set_step(kernel.raw(), memory.raw(), 0);
        assert_eq!(launch_unobserved(queue, kernel.raw(), 16), CL_SUCCESS);
        HANDLES.set([queue, kernel.raw(), memory.raw()].map(|handle| handle as usize)).unwrap();
        std::mem::forget((kernel, memory));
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
        let (kernel, memory) = (build(SPIN, "").kernel("spin").unwrap(), buffer(&[1u32]));
        let (before, start) = (nanoseconds_run(THIS_THREAD.as_ref()), std::time::Instant::now());
        kernel.run(&[&memory], &[1], &[]).unwrap();
        let waiters = driver_threads().into_iter().chain([THIS_THREAD.into()]);
        let busy = waiters.map(|task| nanoseconds_run(&task)).sum::<u128>() - before;
        assert!(busy < start.elapsed().as_nanos() / 4, "{busy} ns of {:?}", start.elapsed());
    });
    assert_eq!(test.run(&[]), "");
}
