//! Many threads on one context.

use crate::support::*;
use std::thread;

#[test]
fn threads_share_a_queue_and_a_program() {
    let program = build(STEP, "");
    let shared_queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    let handles = [device().context(), program.raw()].map(|handle| handle as usize);
    thread::scope(|scope| {
        for seed in 0..8 {
            let queue = if seed < 6 { shared_queue } else { new_queue(0) } as usize;
            scope.spawn(move || mixed_calls(seed, handles[0] as _, handles[1] as _, queue as _));
        }
    });
}

fn mixed_calls(seed: u64, context: cl_context, program: cl_program, queue: cl_command_queue) {
    let mut random = fastrand::Rng::with_seed(seed);
    let kernel = make!(clCreateKernel(program, c"step_by".as_ptr())).unwrap();
    let new_buffer = || make!(clCreateBuffer(context, 0, 64, null_mut())).unwrap();
    let (mut memory, mut expected) = (new_buffer(), 0u32);
    let done = |event: Outcome<cl_event>| check!(clReleaseEvent(event.unwrap()));
    for turn in 0..1500 {
        let y = random.u32(..);
        set_step(kernel, memory, y);
        let stepped = expected.wrapping_mul(3).wrapping_add(y);
        match if turn == 0 { 0 } else { random.u32(..8) } {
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
            3 => check!(clFinish(queue)),
            4 => assert_eq!(read_words(queue, memory, 16).unwrap(), [expected; 16]),
            _ => {
                assert_eq!(launch_unobserved(queue, kernel, 16), CL_SUCCESS);
                expected = stepped;
            }
        }
    }
    assert_eq!(read_words(queue, memory, 16).unwrap(), [expected; 16]);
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
