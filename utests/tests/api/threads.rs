//! Many threads on one context.

use crate::support::*;
use libc::mallinfo2;
use std::thread;

/// A turn makes four calls on average, so in two rounds each thread makes 100,000.
const TURNS: usize = 12_500;

#[test]
fn eight_threads_get_right_results_and_memory_stays_flat() {
    let test = isolated(|| {
        let program = build(STEP, "");
        let shared_queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
        let [context, program] = [device().context(), program.raw()].map(|handle| handle as usize);
        let queues: Vec<_> =
            (0..8).map(|n| if n < 6 { shared_queue } else { new_queue(0) } as usize).collect();
        let heap_after_round = || {
            thread::scope(|scope| {
                for (seed, &queue) in (0..).zip(&queues) {
                    scope.spawn(move || mixed_calls(seed, context as _, program as _, queue as _));
                }
            });
            (
                call!(mallinfo2()).uordblks,
                std::fs::read_dir("/proc/self/fd").unwrap().count(),
                files_and_mappings(),
            )
        };
        let (first, files, mapped) = heap_after_round();
        let (second, later_files, later_mapped) = heap_after_round();
        assert_eq!(later_files, files);
        // Up to 256 released objects are kept for reuse, and each shows twice.
        assert!(later_mapped <= mapped + 512, "{mapped} mappings became {later_mapped}");
        // A round has some 45,000 launches, so this is six bytes for each.
        assert!(second < first + (256 << 10), "the heap grew from {first} to {second} bytes");
    });
    assert_eq!(test.run(&[]), "");
}

fn mixed_calls(seed: u64, context: cl_context, program: cl_program, queue: cl_command_queue) {
    let mut random = fastrand::Rng::with_seed(seed);
    let kernel = make!(clCreateKernel(program, c"step_by".as_ptr())).unwrap();
    let new_buffer = || make!(clCreateBuffer(context, 0, 64, null_mut())).unwrap();
    let mut memory = new_buffer();
    let mut expected = 0u32;
    let done = |event: Outcome<cl_event>| check!(clReleaseEvent(event.unwrap()));
    for turn in 0..TURNS {
        let y = random.u32(..);
        set_step(kernel, memory, y);
        let stepped = expected.wrapping_mul(3).wrapping_add(y);
        match if turn == 0 { 0 } else { random.u32(..9) } {
            0 => {
                done(enqueue!(clEnqueueFillBuffer(queue, memory, input(&[y]), 4, 0, 64)));
                expected = y;
            }
            1 => {
                let copy = new_buffer();
                done(enqueue!(clEnqueueCopyBuffer(queue, memory, copy, 0, 0, 64)));
                check!(clReleaseMemObject(std::mem::replace(&mut memory, copy)));
            }
            2 => {
                let gate = make!(clCreateUserEvent(context)).unwrap();
                done(launch(queue, kernel, 16, &[gate]));
                check!(clSetUserEventStatus(gate, CL_COMPLETE));
                done(Ok(gate));
                expected = stepped;
            }
            5 => {
                let flags = CL_MAP_READ | CL_MAP_WRITE;
                let mapped = make!(clEnqueueMapBuffer(
                    queue,
                    memory,
                    CL_TRUE,
                    flags,
                    0,
                    64,
                    0,
                    null(),
                    null_mut()
                ))
                .unwrap();
                // SAFETY: the mapping holds these words.
                assert_eq!(unsafe { mapped.cast::<[u32; 16]>().replace([y; 16]) }, [expected; 16]);
                done(enqueue!(clEnqueueUnmapMemObject(queue, memory, mapped)));
                expected = y;
            }
            3 => check!(clFinish(queue)),
            4 => assert_eq!(read_words(queue, memory, 16).unwrap(), [expected; 16]),
            _ => {
                assert_eq!(launch_unobserved(queue, kernel, 16), CL_SUCCESS);
                expected = stepped;
            }
        }
    }
    assert_eq!(read_words(queue, memory, 16).unwrap(), [expected; 16]);
    check!(clReleaseKernel(kernel));
    check!(clReleaseMemObject(memory));
}

#[test]
fn contexts_come_and_go_without_leaving_anything() {
    let test = isolated(|| {
        let binary = build(STEP, "").binary().unwrap();
        let job = || {
            let device = Device::open().unwrap();
            let memory = device.buffer(&[1u32]).unwrap();
            let program = device.build_binary(&binary);
            program.unwrap().kernel("step_by").unwrap().run(&[&memory, &4], &[1], &[]).unwrap();
        };
        let before = files_and_mappings();
        (0..100).for_each(|_| job());
        eventually(|| files_and_mappings() == before && driver_threads().len() == 1);
    });
    assert_eq!(test.run(&[]), "");
}

#[test]
fn programs_build_side_by_side() {
    let context = device().context() as usize;
    let build_and_name = move |number: usize| {
        let source = format!("kernel void k{number}() {{}}\0");
        let program =
            make!(clCreateProgramWithSource(context as _, 1, &mut source.as_ptr().cast(), null()))
                .unwrap();
        check!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        query_text!(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES))
    };
    let threads = [0, 1, 2, 3].map(|number| thread::spawn(move || build_and_name(number)));
    assert_eq!(threads.map(|thread| thread.join().unwrap()), ["k0", "k1", "k2", "k3"]);
}
