//! Functions across a thread's lanes.

use crate::support::{family, rows, sub_group_builds, sub_group_sizes, words};
use utests::*;

fn program(simd: usize, ty: &str, extra: &str) -> Program {
    let prefix = if ty.ends_with("char") || ty.ends_with("short") { "intel_" } else { "" };
    let options = format!("-DSIZE={simd} -DT={ty} -DNAME(x)={prefix}sub_group_##x {extra}");
    build(&kernel_source("sub_groups.cl"), &options)
}

#[test]
fn work_items_know_their_place_in_a_required_size() {
    const GROUP: i64 = 53;
    for simd in sub_group_sizes().map(|size| size as i64) {
        let out = buffer(&[0i64; 5 * GROUP as usize]);
        let program = program(simd as usize, "int", "-cruller-simd=8");
        run(&program, "places", &[&out], &[GROUP as usize], &[GROUP as usize]);
        let item = |i: i64| {
            [simd, simd.min(GROUP - i / simd * simd), GROUP / simd + 1, i / simd, i % simd]
        };
        assert_same(&read(&out), &rows((0..GROUP).map(item)), simd);
    }
}

/// The specification leaves this open, but OpenVINO's kernels count on it.
#[test]
fn a_shuffle_reads_lanes_that_skip_its_branch() {
    type Expected = fn(u32) -> u32;
    let cases: [(&str, &str, Expected); 5] = [
        ("uint x = in[lane] * 3 + 1", "intel_sub_group_shuffle(x, lane + 8)", |i| 3 * i + 25),
        ("float x = as_float(in[lane])", "intel_sub_group_shuffle(as_uint(x), 12)", |_| 12),
        ("uint2 x = intel_sub_group_block_read2(in)", "intel_sub_group_shuffle(x.y, 12)", |_| 28),
        ("ushort x = in[lane]", "intel_sub_group_shuffle(x, 15 - lane)", |i| 15 - i),
        ("ulong x = in[lane]", "intel_sub_group_shuffle(x, 15 - lane)", |i| 15 - i),
    ];
    let input = buffer(&Vec::from_iter(0..32u32));
    for (before, shuffle, expected) in cases {
        let source = format!(
            "__attribute__((intel_reqd_sub_group_size(16)))
            kernel void k(global uint *out, global uint *in) {{
                uint lane = get_sub_group_local_id();
                {before};
                if (lane < 8) out[lane] = {shuffle};
            }}"
        );
        let out = buffer(&[0u32; 8]);
        run(&build(&source, ""), "k", &[&out, &input], &[16], &[16]);
        assert_same(&read(&out), &Vec::from_iter((0..8).map(expected)), before);
    }
}

#[test]
fn an_impossible_size_is_refused() {
    for size in [4, 12, if family().flow.has_goto { 64 } else { 32 }] {
        let error = device().build(&kernel_source("sub_groups.cl"), &format!("-DSIZE={size}"));
        let log = error.err().unwrap().to_string();
        assert!(log.contains(&format!("sub-groups of {size} are not supported")), "{log}");
    }
}

/// What one lane of a thread gets from the kernel `collectives`, where the lanes hold `x`.
fn collectives(x: &[i64], lane: usize, group: usize) -> [i64; 12] {
    [
        x.iter().sum(),
        *x.iter().min().unwrap(),
        *x.iter().max().unwrap(),
        x[..=lane].iter().sum(),
        x[..lane].iter().sum(),
        *x[..=lane].iter().min().unwrap(),
        x[2],
        x[group],
        x[(lane * 5 + 1) % x.len()],
        x.iter().any(|&value| value > 6).into(),
        x.iter().all(|&value| value > 0).into(),
        x[(lane + x.len() - 1) % x.len()],
    ]
}

fn check_collectives(types: &[&str]) {
    const GROUP: usize = 59;
    for ty in types.iter().filter(|ty| has_type(ty)) {
        let least = if ty.starts_with('u') { 0 } else { -7 };
        let input: Vec<i64> = words(2 * GROUP).iter().map(|w| least + i64::from(w % 15)).collect();
        for (simd, extra) in sub_group_builds() {
            let program = program(simd, ty, extra);
            let out = buffer(&[0i64; 12 * 2 * GROUP]);
            run(&program, "collectives", &[&buffer(&input), &out], &[2 * GROUP], &[GROUP]);
            let mut items = Vec::new();
            for (group, values) in input.chunks(GROUP).enumerate() {
                for thread in values.chunks(simd) {
                    items.extend((0..thread.len()).map(|lane| collectives(thread, lane, group)));
                }
            }
            // The sums of up to 32 values fit every type but `char` and `uchar`.
            let wrap = |x: i64| match *ty {
                "char" => (x as i8).into(),
                "uchar" => (x as u8).into(),
                _ => x,
            };
            let expected = rows(items.into_iter().map(|item| item.map(wrap)));
            assert_same(&read(&out), &expected, format!("{ty} at {simd} {extra}"));
        }
    }
}

#[test]
fn collectives_of_integers_see_only_the_lanes_that_run() {
    check_collectives(&["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]);
}

#[test]
fn collectives_of_floats_see_only_the_lanes_that_run() {
    check_collectives(&["half", "float", "double"]);
}

#[test]
fn shuffles_and_blocks_reach_their_neighbours() {
    let input = words(96);
    let bytes: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    for simd in sub_group_sizes() {
        let out = buffer(&vec![0i64; 6 * simd]);
        run(&program(simd, "int", ""), "neighbours", &[&buffer(&input), &out], &[simd], &[simd]);
        let written: Vec<u32> = input[..simd].iter().copied().chain(0..simd as u32).collect();
        let item = |lane: usize| {
            let other =
                |index: usize| (index % simd + 1000 * usize::from(index / simd != 1)) as i64;
            [
                lane as i64 ^ 5,
                other(simd + lane + 3),
                other(simd + lane - 3),
                input[32 + simd + lane].into(),
                bytes[3 * simd + lane].into(),
                i64::from(written[2 * lane]) | i64::from(written[2 * lane + 1]) << 32,
            ]
        };
        assert_same(&read(&out), &rows((0..simd).map(item)), simd);
    }
}

#[test]
fn the_widest_sub_group_may_call_wait_apart_and_keep_arrays() {
    const GROUP: usize = 53;
    let source = "__attribute__((noinline)) long16 spread(long16 x, uint n) {
            return x * n + sub_group_reduce_max(n); }
        __attribute__((intel_reqd_sub_group_size(SIZE)))
        kernel void k(global const uint *in, global long *out) {
            local uint posted[64];
            uint i = get_local_id(0), n = in[i] % 16, own[16];
            for (uint m = 0; m < 16; m++) own[(m + n) % 16] = m;
            long16 x = spread(convert_long16(vload16(0, in + i)), n);
            if (n & 1) { posted[i] = own[0]; barrier(CLK_LOCAL_MEM_FENCE); x.s0 += x.s3; }
            else { posted[i] = own[1]; barrier(CLK_LOCAL_MEM_FENCE); x.s0 -= x.s9; }
            out[i] = x.s0 + x.sf + posted[get_local_size(0) - 1 - i];
        }";
    let input = words(GROUP + 16);
    let n = |i: usize| i64::from(input[i] % 16);
    for (simd, extra) in sub_group_builds() {
        let item = |i: usize| {
            let first = i - i % simd;
            let most = (first..GROUP.min(first + simd)).map(n).max().unwrap();
            let x = |lane: usize| i64::from(input[i + lane]) * n(i) + most;
            let other = n(GROUP - 1 - i);
            let posted = (1 - other % 2 - other).rem_euclid(16);
            x(0) + x(15) + posted + if n(i) % 2 == 1 { x(3) } else { -x(9) }
        };
        let out = buffer(&[0i64; GROUP]);
        let options = format!("-DSIZE={simd} {extra}");
        run(&build(source, &options), "k", &[&buffer(&input), &out], &[GROUP], &[GROUP]);
        assert_same(&read(&out), &Vec::from_iter((0..GROUP).map(item)), options);
    }
}
