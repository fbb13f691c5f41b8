//! Functions across a thread's lanes.

use crate::support::words;
use utests::*;

fn program(simd: usize, ty: &str, extra: &str) -> Program {
    let prefix = if ty.ends_with("char") || ty.ends_with("short") { "intel_" } else { "" };
    let options = format!("-DSIZE={simd} -DT={ty} -DNAME(x)={prefix}sub_group_##x {extra}");
    build(&kernel_source("sub_groups.cl"), &options)
}

/// Puts each work-item's results into its column.
fn rows<const N: usize>(items: impl Iterator<Item = [i64; N]>) -> Vec<i64> {
    let items: Vec<_> = items.collect();
    (0..N).flat_map(|row| items.iter().map(move |item| item[row])).collect()
}

#[test]
fn work_items_know_their_place_in_a_required_size() {
    const GROUP: i64 = 21;
    for simd in [8, 16] {
        let out = buffer(&[0i64; 5 * GROUP as usize]);
        let program = program(simd as usize, "int", "-cruller-simd=8");
        run(&program, "places", &[&out], &[GROUP as usize], &[GROUP as usize]);
        let item = |i: i64| {
            [simd, simd.min(GROUP - i / simd * simd), GROUP / simd + 1, i / simd, i % simd]
        };
        assert_same(&read(&out), &rows((0..GROUP).map(item)), simd);
    }
}

#[test]
fn an_impossible_size_is_refused() {
    let error = device()
        .build(&kernel_source("sub_groups.cl"), "-DSIZE=32 -DT=int -DNAME(x)=sub_group_##x");
    assert!(error.err().unwrap().to_string().contains("sub-groups of 32"));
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
    const GROUP: usize = 27;
    const BUILDS: [(usize, &str); 3] =
        [(8, ""), (16, ""), (16, "-cruller-registers=32 -cruller-software-masks")];
    for ty in types.iter().filter(|ty| has_type(ty)) {
        let least = if ty.starts_with('u') { 0 } else { -7 };
        let input: Vec<i64> = words(2 * GROUP).iter().map(|w| least + i64::from(w % 15)).collect();
        for (simd, extra) in BUILDS {
            let program = program(simd, ty, extra);
            let out = buffer(&[0i64; 12 * 2 * GROUP]);
            run(&program, "collectives", &[&buffer(&input), &out], &[2 * GROUP], &[GROUP]);
            let mut items = Vec::new();
            for (group, values) in input.chunks(GROUP).enumerate() {
                for thread in values.chunks(simd) {
                    items.extend((0..thread.len()).map(|lane| collectives(thread, lane, group)));
                }
            }
            assert_same(&read(&out), &rows(items.into_iter()), format!("{ty} at {simd} {extra}"));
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
    let input = words(64);
    let bytes: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    for simd in [8, 16] {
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
