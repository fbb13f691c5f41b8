//! Atomics, on which all work-items contend.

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

/// Every sum is a whole number that a half holds, so the order makes no difference.
const FLOAT_ATOMICS: &str = "
    #define CELLS 7
    void update(ATOMIC *cells, global float *tickets) {
        int i = get_global_id(0);
        tickets[i] = atomic_fetch_add(cells, (T)1);
        atomic_fetch_sub_explicit(cells + 1, (T)(i % 5), memory_order_relaxed);
        atomic_fetch_min(cells + 2, (T)(i % 7 ? 40 - i : NAN));
        atomic_fetch_max_explicit(cells + 3, (T)i, memory_order_acq_rel, memory_scope_device);
        atomic_fetch_add(cells + 4, (T)1);
        atomic_fetch_max(cells + 5, (T)-i);
        if (i == 3)
            atomic_store(cells + 6, atomic_exchange(cells + 6, (T)20) + atomic_load(cells + 6));
    }
    kernel void start(global T *cells) {
        for (int i = 0; i < CELLS; i++) cells[i] = i == 4 || i == 5 ? NAN : 2;
    }
    kernel void in_global(global ATOMIC *cells, global float *tickets) { update(cells, tickets); }
    kernel void in_local(global T *cells, global float *tickets) {
        local T copy[CELLS];
        int i = get_global_id(0);
        if (i < CELLS) copy[i] = cells[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        update((local ATOMIC *)copy, tickets);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < CELLS) cells[i] = copy[i];
    }
    kernel void finish(global T *cells, global float *out) {
        for (int i = 0; i < CELLS; i++) out[i] = isnan(cells[i]) ? 999 : cells[i];
    }";

#[test]
fn floats_count_every_update_and_pass_over_nans() {
    let expected = [92.0, -178.0, -49.0, 89.0, 999.0, 0.0, 22.0];
    for (ty, bits) in [("half", 16), ("float", 32), ("double", 64)] {
        let is_offered = has_type(ty) && (bits < 64 || has("cl_khr_int64_base_atomics"));
        let feature = format!("__opencl_c_ext_fp{bits}_local_atomic_add");
        assert_eq!(device().offers(&feature).unwrap(), is_offered, "{feature}");
        for variant in variants() {
            let options = format!("-cl-std=CL3.0 -DT={ty} -DATOMIC=atomic_{ty} {variant}");
            if !is_offered {
                assert!(device().build(FLOAT_ATOMICS, &options).is_err(), "{options}");
                continue;
            }
            let program = build(FLOAT_ATOMICS, &options);
            for (kernel, group) in [("in_global", 18), ("in_local", ITEMS)] {
                // The last half has no neighbour in its dword.
                let cells = buffer(&vec![0u8; expected.len() * bits / 8]);
                let tickets = buffer(&[0f32; ITEMS]);
                let out = buffer(&expected.map(|_| 0f32));
                run(&program, "start", &[&cells], &[1], &[]);
                run(&program, kernel, &[&cells, &tickets], &[ITEMS], &[group]);
                run(&program, "finish", &[&cells, &out], &[1], &[]);
                assert_eq!(read(&out), expected, "{kernel} in {options}");
                let mut tickets = read(&tickets);
                tickets.sort_by(f32::total_cmp);
                let in_turn = Vec::from_iter((0..ITEMS).map(|turn| turn as f32 + 2.0));
                assert_eq!(tickets, in_turn, "{kernel} in {options}");
            }
        }
    }
}
