//! Private arrays too large to have a place for every thread slot.

use crate::support::*;

/// Each work-item fills a few far-apart places, and after a barrier adds up what it finds there.
const SOURCE: &str = "
    __attribute__((noinline)) void put(uint *own, uint at, uint value) { own[at] = value; }
    kernel void k(global uint *x) {
        uint own[WORDS], id = get_global_linear_id(), step = x[id];
        for (uint i = 0; i < 4; i++) put(own, WORDS - 1 - i * step, id + i);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[id] = own[WORDS - 1] + own[WORDS - 1 - 3 * step];
    }";

fn kernel(words: usize) -> Kernel {
    build(SOURCE, &format!("-cl-std=CL3.0 -DWORDS={words}")).kernel("k").unwrap()
}

fn check_launch(kernel: &Kernel, words: usize, global: &[usize], local: &[usize]) {
    let items = global.iter().product::<usize>();
    let memory = buffer(&vec![(words as u32 - 1) / 3; items]);
    kernel.run(&[&memory], global, local).unwrap();
    assert_same(&read(&memory), &Vec::from_iter((0..items as u32).map(|id| 2 * id + 3)), "sums");
}

#[test]
fn the_largest_array_runs_in_the_largest_group_that_is_reported() {
    let words = 4 << 20;
    let ask = |kernel: &Kernel, name| -> usize {
        query!(clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), name))
    };
    let kernel = kernel(words);
    assert!(ask(&kernel, CL_KERNEL_PRIVATE_MEM_SIZE) >= 4 * words);
    let size = ask(&kernel, CL_KERNEL_WORK_GROUP_SIZE);
    check_launch(&kernel, words, &[1], &[]);
    check_launch(&kernel, words, &[100], &[]);
    check_launch(&kernel, words, &[2 * size], &[size]);
}

#[test]
fn a_large_range_takes_turns_with_the_memory() {
    let words = 256 << 10;
    let kernel = kernel(words);
    check_launch(&kernel, words, &[5000], &[7]);
    check_launch(&kernel, words, &[13, 22, 11], &[4, 3, 2]);
}
