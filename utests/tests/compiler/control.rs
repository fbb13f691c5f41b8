//! Divergent control flow, and the barrier that needs software masks.

use crate::support::{for_each_variant, words};
use utests::*;

fn collatz(value: u32) -> u32 {
    let mut x = value % 1000;
    let mut steps = 0;
    if x == 0 {
        return value;
    }
    while x != 1 && steps < 90 {
        x = if x % 2 == 1 { 3 * x + 1 } else { x / 2 };
        steps += 1;
    }
    steps << 20 | x
}

fn duff(value: u32) -> u32 {
    (0..=value % 11).rev().fold(value, |x, left| match left % 4 {
        3 => x.wrapping_mul(3).wrapping_add(1),
        2 => x ^ x >> 7,
        1 => x.wrapping_add(left / 4 + 1),
        _ => x.rotate_left(5),
    })
}

#[test]
fn lanes_go_their_own_ways() {
    let mut input = words(111);
    input[20] = 5000;
    for_each_variant("control.cl", "", |program, options| {
        for (kernel, reference) in [("collatz", collatz as fn(u32) -> u32), ("duff", duff)] {
            let values = buffer(&input);
            run(program, kernel, &[&values], &[111], &[37]);
            let expected: Vec<_> = input.iter().copied().map(reference).collect();
            assert_same(&read(&values), &expected, format!("{kernel} in {options}"));
        }
    });
}

/// A group's final values, and how often each work-item took the odd way back.
fn two_back_edges(values: &[u32], rounds: u32) -> Vec<(u32, u32)> {
    let mut items: Vec<_> = values.iter().map(|&x| (x, 0)).collect();
    let mut tile = values.to_vec();
    for round in 1..=rounds {
        let seen = tile.clone();
        for (lid, (x, odd_rounds)) in items.iter_mut().enumerate() {
            *x = x.wrapping_add(seen[(lid + 9) % seen.len()]);
            if round < rounds && *x % 2 == 1 {
                tile[lid] = x.wrapping_mul(3).wrapping_add(1);
                *odd_rounds += 1;
            } else if round < rounds {
                *x /= 2;
                tile[lid] = *x;
            }
        }
    }
    items
}

#[test]
fn one_barrier_is_reached_over_two_back_edges() {
    check_two_back_edges("");
}

#[test]
fn two_back_edges_to_one_place_meet_before_the_barrier() {
    check_two_back_edges("-DSAME_TARGET");
}

fn check_two_back_edges(defines: &str) {
    const ROUNDS: u32 = 12;
    for_each_variant("barrier_back_edges.cl", defines, |program, options| {
        for group in [64, 43, 5] {
            let input = words(2 * group);
            let values = buffer(&input);
            let odd_rounds = buffer(&vec![0u32; input.len()]);
            run(
                program,
                "two_back_edges",
                &[&values, &odd_rounds, &ROUNDS],
                &[input.len()],
                &[group],
            );
            let actual: Vec<_> = read(&values).into_iter().zip(read(&odd_rounds)).collect();
            let expected: Vec<_> =
                input.chunks(group).flat_map(|group| two_back_edges(group, ROUNDS)).collect();
            assert_same(&actual, &expected, format!("groups of {group} in {options}"));
        }
    });
}
