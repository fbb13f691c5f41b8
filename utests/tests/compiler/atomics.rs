//! 32-bit atomics, on which all work-items contend.

use crate::support::{for_each_variant, words};
use utests::*;

const ITEMS: usize = 90;

#[test]
fn every_update_counts() {
    let operations: [fn(u32, u32) -> u32; 12] = [
        u32::wrapping_add,
        u32::wrapping_sub,
        |old, _| old + 1,
        |old, _| old - 1,
        u32::min,
        u32::max,
        |old, x| (old as i32).min(x as i32) as u32,
        |old, x| (old as i32).max(x as i32) as u32,
        |old, x| old & (x | 0x0ff0_f0ff),
        |old, x| old | (x & 0x0ff0_f0ff),
        |old, x| old ^ x,
        u32::wrapping_add,
    ];
    let values = words(ITEMS);
    let start = 0x3456_789a;
    let expected = operations.map(|operation| values.iter().copied().fold(start, operation));
    for_each_variant("atomics.cl", "", |program, options| {
        for (kernel, group) in [("in_global", 18), ("in_local", ITEMS)] {
            let counters = buffer(&[start; 12]);
            run(program, kernel, &[&buffer(&values), &counters], &[ITEMS], &[group]);
            assert_same(&read(&counters), &expected, format!("{kernel} in {options}"));
        }
    });
}

#[test]
fn old_values_differ_by_lane() {
    let askers: Vec<_> = (0..ITEMS as u32).filter(|i| i % 3 != 0).collect();
    for_each_variant("atomics.cl", "", |program, options| {
        let holders = buffer(&vec![0u32; askers.len()]);
        run(program, "tickets", &[&buffer(&[0u32]), &holders], &[ITEMS], &[45]);
        let mut holders = read(&holders);
        holders.sort();
        assert_same(&holders, &askers, options);
    });
}
