//! Code that Gen7's branches, with their reach of 256 KiB, cannot pass in one step.

use crate::support::{code, family, words};
use utests::*;

const REACH: usize = 256 << 10;
const ROUNDS: u64 = 1400;
const ITEMS: usize = 20;

/// Runs `body`, in which `LONG` is a long straight run on `x`, and checks it against `model`.
fn check(body: &str, options: &str, model: impl Fn(u64, u64) -> u64) {
    let round = |n| format!("x = (x ^ x >> {}) * (x | {n}); ", 3 + n % 40);
    let long: String = (0..ROUNDS).map(round).collect();
    let source = format!(
        "#define LONG {long}
        __attribute__((noinline)) ulong turn(ulong x) {{ while (x % 4) x = x * 3 + 1; return x + 1; }}
        __attribute__((noinline)) ulong stir(ulong x, ulong i) {{ if (i % 3) {{ LONG }} return x; }}
        kernel void k(global ulong *v, ulong two) {{
            ulong i = get_global_id(0), x = v[i]; {body} v[i] = x; }}"
    );
    let program = build(&source, options);
    assert!(family().flow.has_goto || code(&program, "k").instructions.len() > REACH);
    let input: Vec<u64> = words(ITEMS).into_iter().map(|word| u64::from(word) * 4 + 1).collect();
    let values = buffer(&input);
    run(&program, "k", &[&values, &2u64], &[ITEMS], &[ITEMS]);
    let expected: Vec<u64> = (0..).zip(input).map(|(i, x)| model(i, x)).collect();
    assert_same(&read(&values), &expected, body);
}

fn long(x: u64) -> u64 {
    (0..ROUNDS).fold(x, |x, n| (x ^ x >> (3 + n % 40)).wrapping_mul(x | n))
}

fn repeated(count: u64, x: u64, step: impl Fn(u64, u64) -> u64) -> u64 {
    (0..count).fold(x, step)
}

#[test]
fn a_long_block_runs_under_uniform_conditions() {
    check("for (ulong n = 0; n <= two; n++) if (n != 1) { LONG }", "", |_, x| long(long(x)));
}

#[test]
fn a_long_block_runs_under_nested_divergent_conditions() {
    let body = "for (ulong n = 0; n < i % 4; n++) if ((i + n) % 3) { LONG } else x += n;";
    for options in ["-cruller-simd=8", "-cruller-simd=16"] {
        check(body, options, |i, x| {
            repeated(i % 4, x, |x, n| if (i + n) % 3 > 0 { long(x) } else { x.wrapping_add(n) })
        });
    }
}

#[test]
fn a_long_block_runs_between_barriers_that_lanes_reach_apart() {
    let body = "for (ulong n = 0; n < two; n++) {
        if (i & 1) { LONG barrier(CLK_GLOBAL_MEM_FENCE); x++; }
        else { x += 2; barrier(CLK_LOCAL_MEM_FENCE); } }";
    let step = |i: u64, x| if i & 1 == 1 { long(x).wrapping_add(1) } else { x + 2 };
    check(body, "", |i, x| step(i, step(i, x)));
}

#[test]
fn a_long_block_calls_and_is_called() {
    fn turn(mut x: u64) -> u64 {
        while !x.is_multiple_of(4) {
            x = x.wrapping_mul(3).wrapping_add(1);
        }
        x.wrapping_add(1)
    }
    let stir = |x, i: u64| if i.is_multiple_of(3) { x } else { long(x) };
    let body = "if (i & 1) { x = turn(x & ~2ul); LONG x = stir(x, i); } x = stir(x, i + 1);";
    check(body, "-cruller-calls=always -cruller-software-masks", |i, x| {
        stir(if i & 1 == 1 { stir(long(turn(x & !2)), i) } else { x }, i + 1)
    });
}

#[test]
fn spills_can_make_a_block_long() {
    const LIVE: usize = 96;
    const STEPS: usize = 2600;
    let others = |n: usize| [n % LIVE, (n * 7 + 1) % LIVE, (n * 11 + 5) % LIVE];
    let step = |n| {
        let [a, b, c] = others(n);
        format!("x[{a}] += x[{b}] ^ x[{c}]; ")
    };
    let source = format!(
        "kernel void k(global uint *v) {{
            uint i = get_global_id(0), x[{LIVE}];
            _Pragma(\"unroll\") for (uint n = 0; n < {LIVE}; n++) x[n] = v[i] * (n + 1) >> n % 8;
            if (i % 3) {{ {} }}
            _Pragma(\"unroll\") for (uint n = 1; n < {LIVE}; n++) x[0] ^= x[n];
            v[i] = x[0]; }}",
        (0..STEPS).map(step).collect::<String>()
    );
    let model = |(i, word): (usize, u32)| {
        let mut x: Vec<u32> =
            (0..LIVE as u32).map(|n| word.wrapping_mul(n + 1) >> (n % 8)).collect();
        for [a, b, c] in (0..STEPS).filter(|_| i % 3 > 0).map(others) {
            x[a] = x[a].wrapping_add(x[b] ^ x[c]);
        }
        x.into_iter().fold(0, |all, next| all ^ next)
    };
    let expected: Vec<u32> = words(ITEMS).into_iter().enumerate().map(model).collect();
    for (options, is_long) in
        [("-cruller-simd=8", false), ("-cruller-simd=16 -cruller-registers=32", true)]
    {
        let program = build(&source, options);
        let values = buffer(&words(ITEMS));
        run(&program, "k", &[&values], &[ITEMS], &[ITEMS]);
        assert_same(&read(&values), &expected, options);
        let software_masks = code(&program, "k").statistics.software_masks;
        assert_eq!(software_masks, is_long && !family().flow.has_goto, "{options}");
    }
}
