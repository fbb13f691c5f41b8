//! What clang takes beyond OpenCL C either works, or is refused with its line.

use crate::support::results;
use utests::{Error, assert_same, buffer, build, device, has_type, read, run};

const WIDE: [u128; 10] = [
    0,
    1,
    u64::MAX as u128,
    1 << 64,
    // Either side of a tie between two floats.
    (1 << 100) + (1 << 76),
    (1 << 100) + (1 << 76) + 1,
    (1 << 127) - 1,
    1 << 127,
    u128::MAX - (1 << 70),
    u128::MAX,
];

/// `expression` sees each pair of [`WIDE`] as the unsigned `a` and `b`, and the signed `s` and `t`.
fn check_wide(expression: &str, expected: fn(u128, u128) -> u128) {
    let source = format!(
        "typedef unsigned long long U;
         kernel void k(global U *out, global U *in) {{
             U a = in[get_global_id(0) / 10], b = in[get_global_id(0) % 10], r;
             long long s = a, t = b, u;
             out[get_global_id(0)] = {expression};
         }}"
    );
    let expected = WIDE.map(|a| WIDE.map(|b| expected(a, b))).concat();
    let out = buffer(&vec![0u128; expected.len()]);
    run(&build(&source, ""), "k", &[&out, &buffer(&WIDE)], &[expected.len()], &[]);
    assert_same(&read(&out), &expected, expression);
}

#[test]
fn long_long_converts_to_and_from_floating_point() {
    check_wide("as_uint((float)a)", |a, _| (a as f32).to_bits().into());
    check_wide("as_uint((float)s)", |a, _| (a as i128 as f32).to_bits().into());
    check_wide("(U)((float)a - (float)b)", |a, b| (a as f32 - b as f32) as u128);
    check_wide("(long long)((float)a - (float)b)", |a, b| (a as f32 - b as f32) as i128 as u128);
    if has_type("double") {
        check_wide("as_ulong((double)s)", |a, _| (a as i128 as f64).to_bits().into());
        check_wide("(U)((double)a - (double)b)", |a, b| (a as f64 - b as f64) as u128);
    }
}

#[test]
fn long_long_has_the_operations_that_llvm_finds() {
    check_wide("a > b ? a - b : 0", u128::saturating_sub);
    check_wide("a + b < a ? ~0ULL : a + b", u128::saturating_add);
    check_wide("__builtin_elementwise_sub_sat(s, t)", |a, b| {
        (a as i128).saturating_sub(b as i128) as u128
    });
    check_wide("__builtin_mul_overflow(a, b, &r) ? 7 : r", |a, b| a.checked_mul(b).unwrap_or(7));
    check_wide("__builtin_mul_overflow(s, t, &u) ? 7 : u", |a, b| {
        (a as i128).checked_mul(b as i128).unwrap_or(7) as u128
    });
    check_wide(
        "__builtin_clzll(a) << 16 | __builtin_ctzll(a) << 8 | __builtin_popcountll(a)",
        |a, _| (a.leading_zeros() << 16 | a.trailing_zeros() << 8 | a.count_ones()).into(),
    );
    check_wide("__builtin_elementwise_bitreverse(a)", |a, _| a.reverse_bits());
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{ int i = get_global_id(0);\n{body}\n}}")
}

#[test]
fn extensions_that_other_drivers_take_work() {
    let cases = [
        (r#"int x = i; __asm__ volatile("" : "+r"(x) :: "memory"); p[i] = x;"#, [0, 1, 2, 3]),
        (
            "__sync_fetch_and_add(p, i); __atomic_fetch_min(p + 1, -i, __ATOMIC_RELAXED);",
            [6, -3, 0, 0],
        ),
        (
            "if (__sync_bool_compare_and_swap(p, 0, 5)) __sync_fetch_and_sub(p + 1, 1);",
            [5, -1, 0, 0],
        ),
        (
            "__atomic_store_n(p + i, __atomic_load_n(p + i, __ATOMIC_ACQUIRE) + i, __ATOMIC_RELEASE);",
            [0, 1, 2, 3],
        ),
        ("p[i] = __builtin_constant_p(i) + 2 * __builtin_constant_p(4);", [2; 4]),
        ("p[i] = rint(__builtin_powif(3, i));", [1, 3, 9, 27]),
        ("atomic_inc(__builtin_align_down(p + i, 8));", [2, 0, 2, 0]),
        (
            r#"struct { int x __attribute__((annotate("note"))); } s = {i}; p[i] = s.x;"#,
            [0, 1, 2, 3],
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(results(&kernel(body), "", 4, 4), expected, "{body}");
    }
}

#[track_caller]
fn assert_refused(body: &str, cause: &str) {
    let Err(Error::Build { log, .. }) = device().build(&kernel(body), "") else {
        panic!("this built: {body}");
    };
    assert!(log.contains(":2:") && log.contains(cause) && !log.contains("internal"), "{log}");
}

#[test]
fn long_double_is_double() {
    let body = "p[i] = i * 2.5L;";
    if has_type("double") {
        assert_eq!(results(&kernel(body), "", 4, 4), [0, 2, 5, 7]);
    } else {
        assert_refused(body, "double precision");
    }
}

#[test]
fn other_extensions_are_refused_with_their_line() {
    assert_refused("p = (global int *)__builtin_assume_aligned(p, 16); *p = 1;", "error");
    assert_refused("p[i] = __builtin_readcyclecounter();", "readcyclecounter");
    assert_refused("__sync_fetch_and_add((global char *)p, 1);", "atomic operation");
    assert_refused(r#"__asm__ goto("" :::: end); *p = 1; end:;"#, "computed jumps");
    assert_refused("((volatile private int *)(long)__builtin_alloca(*p))[i] = 1;", "variable size");
    assert_refused(r#"int own(void) __asm__("gen.reduce"); *p = own();"#, "reserved");
}
