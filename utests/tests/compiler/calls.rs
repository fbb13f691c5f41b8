//! Subroutines: when the compiler makes them, and that they compute what inlined code does.

use crate::support::{code, family, for_each_variant, words};
use utests::*;

/// Without calls that take a whole thread's lanes, all of a small kernel is inlined.
fn where_callable(subroutines: u32) -> u32 {
    if family().flow.has_wide_call { subroutines } else { 0 }
}

fn collatz(mut n: u32) -> u32 {
    let mut steps = 0;
    while n > 1 {
        if steps == 20 {
            return 1000 + n;
        }
        n = if n & 1 == 1 { 3 * n + 1 } else { n / 2 };
        steps += 1;
    }
    steps
}

#[test]
fn every_kind_of_argument_and_result_crosses_a_call() {
    const GROUP: usize = 21;
    let a = words(4 * GROUP + 32);
    let b = &a[2 * GROUP..];
    let from_ids = |i: usize, n: u32| (i * GROUP) as u32 + [3, 5, 7, 11][n as usize % 4];
    let item = |i: usize| {
        let n = a[i] % 50;
        let mut many = a[i..][..16].to_vec();
        for round in 0..n % 4 {
            many.rotate_left(1);
            for (value, more) in many.iter_mut().zip(&b[i..]) {
                *value = value.wrapping_mul(3).wrapping_add(*more).wrapping_add(from_ids(i, round));
            }
        }
        let next = i / GROUP * GROUP + (i + 1) % GROUP;
        let shift = n as usize % 3;
        [
            u64::from(if n.is_multiple_of(3) {
                collatz(n + 1) + collatz(n + 2)
            } else {
                collatz(n)
            }),
            if n & 1 == 1 {
                (u64::from(b[i]) * u64::from(n)).wrapping_neg()
            } else {
                u64::from(2 * n + 6)
            },
            u64::from(2 * (4 * n + [1, 2, 3, 4, n][n as usize % 5])),
            collatz(n + n % 8).into(),
            a[i + shift].wrapping_add(b[i + shift]).into(),
            from_ids(next, a[next] % 50).into(),
            (many[0] ^ many[7] ^ many[15]).into(),
        ]
    };
    let expected: Vec<u64> = (0..2 * GROUP).flat_map(item).collect();
    for (defines, subroutines) in [("-cruller-calls=always", 8), ("-cruller-calls=never", 0)] {
        for_each_variant("calls.cl", defines, |program, options| {
            let out = buffer(&vec![0u64; expected.len()]);
            run(program, "calls", &[&buffer(&a), &buffer(b), &out], &[2 * GROUP], &[GROUP]);
            assert_same(&read(&out), &expected, options);
            assert_eq!(code(program, "calls").statistics.subroutines, subroutines, "{options}");
        });
    }
}

/// Each level calls the one below twice.
fn nested(levels: u32) -> String {
    let level = |n| format!("uint f{n}(uint x) {{ return f{0}(f{0}(x) ^ {n}) + 1; }}\n", n - 1);
    let functions: String = (1..=levels).map(level).collect();
    format!(
        "uint f0(uint x) {{ return x * x + 3; }}\n{functions}
        kernel void k(global uint *v) {{ v += get_global_id(0); *v = f{levels}(*v); }}"
    )
}

#[test]
fn nested_helpers_do_not_multiply_the_code() {
    fn host(level: u32, x: u32) -> u32 {
        match level {
            0 => x.wrapping_mul(x).wrapping_add(3),
            _ => host(level - 1, host(level - 1, x) ^ level).wrapping_add(1),
        }
    }
    let size = |levels, options| code(&build(&nested(levels), options), "k").statistics;
    assert_eq!(size(4, "").subroutines, 0);
    assert!(size(13, "").instructions * 3 < size(13, "-cruller-calls=never").instructions);
    assert!(size(40, "").instructions < 20_000, "inlined, it would have 2^40 multiplies");

    let input = words(20);
    let values = buffer(&words(20));
    run(&build(&nested(13), ""), "k", &[&values], &[20], &[]);
    assert_same(&read(&values), &input.iter().map(|&x| host(13, x)).collect::<Vec<_>>(), "f13");
}

#[test]
fn noinline_is_obeyed_unless_everything_is_inlined() {
    let source = "__attribute__((noinline)) int twice(int x) { return 2 * x; }
        kernel void k(global int *v) { *v = twice(*v); }";
    for (options, subroutines) in [("", where_callable(1)), ("-cruller-calls=never", 0)] {
        let program = build(source, options);
        let value = buffer(&[21]);
        run(&program, "k", &[&value], &[1], &[]);
        assert_eq!(read(&value), [42]);
        assert_eq!(code(&program, "k").statistics.subroutines, subroutines);
    }
}

fn check_variants(source: &str, subroutines: u32, model: impl Fn(u32) -> u32) {
    let expected: Vec<u32> = words(21).into_iter().map(model).collect();
    for variant in variants() {
        let program = build(source, &format!("-cruller-calls=always {variant}"));
        let values = buffer(&words(21));
        let table = buffer(&words(64));
        run(&program, "k", &[&values, &table], &[21], &[21]);
        assert_same(&read(&values), &expected, variant);
        assert!(code(&program, "k").statistics.subroutines >= subroutines, "{variant}");
    }
}

#[test]
fn arguments_past_the_registers_go_through_memory() {
    const EACH: u32 = 12;
    let list = |item: &dyn Fn(u32) -> String| (0..EACH).map(item).collect::<String>();
    let formal = list(&|n| {
        format!(", global uint *p{n}, ulong l{n}, float f{n}, uchar c{n}, short s{n}, bool b{n}")
    });
    let turned = list(&|n| format!(", p{0}, l{0}, f{0}, c{0}, s{0}, b{0}", (n + 1) % EACH));
    let made = list(&|n| {
        format!(
            ", t + (x + {n}) % 64, (ulong)x << ({n} + 20), x % (10 * {n} + 9), x >> {n}, -(x % (10 * {n} + 7)), x >> {n} & 1"
        )
    });
    let sum =
        list(&|n| format!("x = x * 3 + *p{n} + (l{n} >> 24) + (uint)f{n} + c{n} + s{n} + b{n};"));
    let source = format!(
        "uint sum(uint x{formal}) {{ {sum} return x; }}
        uint twice(uint x{formal}) {{ if (x & 1) x = sum(x{turned}); return sum(x{turned}); }}
        kernel void k(global uint *v, global uint *t) {{
            uint x = v[get_global_id(0)]; v[get_global_id(0)] = twice(x{made}); }}"
    );
    let table = words(64);
    check_variants(&source, 2, |x| {
        let term = |n: u32| {
            let small = x % (10 * n + 9) + (x >> n & 0xff) + (x >> n & 1);
            let wide = (u64::from(x) << (n + 20) >> 24) as u32;
            let entry = table[x.wrapping_add(n) as usize % 64];
            entry.wrapping_add(wide).wrapping_add(small).wrapping_sub(x % (10 * n + 7))
        };
        let sum =
            |y| (1..=EACH).fold(y, |y: u32, n| y.wrapping_mul(3).wrapping_add(term(n % EACH)));
        sum(if x & 1 == 1 { sum(x) } else { x })
    });
}

#[test]
fn wide_vectors_and_large_structs_cross_calls() {
    let source = "typedef struct { uint v[301]; } Large;
        ulong16 mix(ulong16 a, ulong16 b) { return a.s123456789abcdef0 * 3 + b; }
        Large change(Large large, uint x) { large.v[x % 301] += x; large.v[300]++; return large; }
        kernel void k(global uint *v, global uint *t) {
            uint x = v[get_global_id(0)];
            ulong16 a = convert_ulong16(vload16(0, t + x % 8)) << 16;
            if (x & 1) a = mix(a, a);
            a = mix(a, x);
            Large first;
            for (uint n = 0; n < 301; n++) first.v[n] = n;
            Large second = change(change(first, x), x);
            v[get_global_id(0)] = ((a.s0 ^ a.s9 ^ a.sf) >> 12) + first.v[x % 301]
                + second.v[x % 301] + second.v[300] + second.v[299];
        }";
    let table = words(64);
    check_variants(source, 2, |x| {
        let mix = |a: [u64; 16], b: [u64; 16]| std::array::from_fn(|n| a[(n + 1) % 16] * 3 + b[n]);
        let a = std::array::from_fn(|n| u64::from(table[x as usize % 8 + n]) << 16);
        let a: [u64; 16] = mix(if x & 1 == 1 { mix(a, a) } else { a }, [x.into(); 16]);
        let mut second: Vec<u32> = (0..301).collect();
        let at = x as usize % 301;
        second[at] = second[at].wrapping_add(x.wrapping_mul(2));
        second[300] = second[300].wrapping_add(2);
        let terms = [x % 301, second[at], second[300], second[299]];
        terms.into_iter().fold(((a[0] ^ a[9] ^ a[15]) >> 12) as u32, u32::wrapping_add)
    });
}

#[test]
fn a_kernels_own_arguments_cost_a_call_nothing() {
    let size = |pointers: usize| {
        let list =
            |prefix: &str| (0..pointers).map(|n| format!(", {prefix}t{n}")).collect::<String>();
        let formal = list("global uint *");
        let actual = list("");
        let level = |n| {
            let call = format!("f{}(x{actual})", n - 1);
            format!(
                "uint f{n}(uint x{formal}) {{ x = {call}; if (x & {n}) x += {call}; return x; }}"
            )
        };
        let reads: String = (0..pointers).map(|n| format!("x += t{n}[x % 4];")).collect();
        let source = format!(
            "uint f0(uint x{formal}) {{ {reads} return x; }} {}
            kernel void k(global uint *v{formal}) {{ *v = f30(*v{actual}); }}",
            (1..=30).map(level).collect::<String>()
        );
        code(&build(&source, "-cruller-calls=always"), "k").statistics.instructions
    };
    assert!(size(100) < size(1) + 100 * 8, "only the reads are added");
}

#[test]
fn halves_and_doubles_go_through_memory() {
    for (ty, extension) in [("half", "fp16"), ("double", "fp64")] {
        let source = format!(
            "#pragma OPENCL EXTENSION cl_khr_{extension} : enable
            {ty}16 f({ty}16 a, {ty}16 b, {ty}16 c, {ty}16 d, {ty}16 e) {{ return a + b + c - d * e; }}
            kernel void k(global uint *v, global uint *t) {{
                uint x = v[get_global_id(0)];
                {ty}16 a = convert_{ty}16(vload16(0, t + x % 8) % 8);
                uint16 r = convert_uint16(f(a, a + 1, a + 100, a.sfedcba9876543210, a + 2));
                v[get_global_id(0)] = r.s0 + (r.s8 << 8) + (r.sf << 16); }}"
        );
        if has_type(ty) {
            let table = words(64);
            check_variants(&source, 1, |x| {
                let a = |n: usize| table[x as usize % 8 + n] % 8;
                let r = |n| 3 * a(n) + 101 - a(15 - n) * (a(n) + 2);
                r(0) + (r(8) << 8) + (r(15) << 16)
            });
        } else {
            assert_refused_without(&format!("cl_khr_{extension}"), &source, "");
        }
    }
}

#[test]
fn arguments_in_memory_leave_a_large_array_alone() {
    let source = "ulong16 f(ulong16 a, ulong16 b, uint *p) { return a + b.sfedcba9876543210 + *p; }
        kernel void k(global uint *v, global uint *t) {
            uint x = v[get_global_id(0)], large[10000];
            for (uint n = 0; n < 64; n++) large[n] = n;
            ulong16 a = convert_ulong16(vload16(0, t + x % 8));
            a = f(a, a * 2, large + x % 64);
            v[get_global_id(0)] = (a.s0 ^ a.sf) + large[x % 61];
        }";
    let table = words(64);
    check_variants(source, 1, |x| {
        let a = |n: usize| table[x as usize % 8 + n];
        let r = |n| a(n).wrapping_add(a(15 - n).wrapping_mul(2)).wrapping_add(x % 64);
        (r(0) ^ r(15)).wrapping_add(x % 61)
    });
}
