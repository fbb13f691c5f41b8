//! Kernels that need more of something than the hardware gives directly.

use crate::support::{code, family, words};
use utests::*;

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn buffers_past_the_binding_table_are_reached_by_address() {
    const COUNT: usize = 255;
    let source = format!(
        "kernel void k(global uint *out, {}) {{ uint i = get_global_id(0); out[i] = {}; }}",
        list(COUNT, ", ", |n| format!("global const uint *p{n}")),
        list(COUNT, " ^ ", |n| format!("p{n}[i]")),
    );
    let input = words(4 * COUNT);
    let buffers: Vec<_> = [&[0; 4][..]].into_iter().chain(input.chunks(4)).map(buffer).collect();
    let arguments: Vec<&dyn Argument> = buffers.iter().map(|it| it as &dyn Argument).collect();
    run(&build(&source, ""), "k", &arguments, &[4], &[]);
    let column = |i| input.chunks(4).fold(0, |all, row: &[u32]| all ^ row[i as usize]);
    assert_same(&read(&buffers[0]), &[0, 1, 2, 3].map(column), "sums");
}

#[test]
fn a_subroutine_reads_most_of_the_registers_as_arguments_of_its_kernel() {
    let bound = if family().commands.has_indirect_payload { 700 } else { 450 };
    const OWN: usize = 40;
    let source = format!(
        "__attribute__((noinline)) uint16 f({formal}, {}) {{
            return (uint16)({}) + (uint16)({}); }}
        kernel void k(global uint *v, {formal}) {{
            uint i = get_global_id(0), x = v[i];
            uint16 r = f({}, {}); v[i] = r.s0 + 2 * r.s7 + 3 * r.sf; }}",
        list(OWN, ", ", |n| format!("uint x{n}")),
        list(bound, " ^ ", |n| format!("a{n}")),
        list(16, ", ", |n| format!("x{n} ^ x{} ^ x{}", n + 16, n + 24)),
        list(bound, ", ", |n| format!("a{n}")),
        list(OWN, ", ", |n| format!("x * {}", n + 2)),
        formal = list(bound, ", ", |n| format!("uint a{n}")),
    );
    let constants = words(bound);
    let shared = constants.iter().fold(0, |all, next| all ^ next);
    let model = |x: u32| {
        let own = |n: u32| x.wrapping_mul(n + 2);
        let lane = |n| (own(n) ^ own(n + 16) ^ own(n + 24)).wrapping_add(shared);
        lane(0).wrapping_add(lane(7).wrapping_mul(2)).wrapping_add(lane(15).wrapping_mul(3))
    };
    for options in ["-cruller-simd=8", "-cruller-simd=16"] {
        let program = build(&source, &format!("-cruller-calls=always {options}"));
        let values = buffer(&words(8));
        let mut arguments: Vec<&dyn Argument> = vec![&values];
        arguments.extend(constants.iter().map(|it| it as &dyn Argument));
        run(&program, "k", &arguments, &[8], &[8]);
        assert_same(&read(&values), &words(8).into_iter().map(model).collect::<Vec<_>>(), options);
    }
}

#[test]
fn spills_share_private_memory_with_a_large_array() {
    const LIVE: usize = 300;
    const LENGTH: usize = 17_000;
    let source = format!(
        "__attribute__((intel_reqd_sub_group_size(16)))
        kernel void k(volatile global uint *in, global uint *out) {{
            uint i = get_global_id(0), sum = 0, at = in[i] % {LENGTH};
            volatile uint large[{LENGTH}];
            large[at] = i; large[{LENGTH} - 1 - at] = i; {} {} out[i] = sum + large[at]; }}",
        list(LIVE, "", |n| format!("uint v{n} = in[i + {n}];")),
        list(LIVE, "", |n| format!("sum = (sum ^ v{}) * 31;", LIVE - 1 - n)),
    );
    let program = build(&source, "");
    assert!(code(&program, "k").statistics.spills > 200);
    let input = words(LIVE + 40);
    let out = buffer(&[0u32; 40]);
    run(&program, "k", &[&buffer(&input), &out], &[40], &[20]);
    let fold = |all: &[u32]| all.iter().rfold(0u32, |sum, value| (sum ^ value).wrapping_mul(31));
    let sums = input.windows(LIVE).map(fold).zip(0..40).map(|(sum, i)| sum.wrapping_add(i));
    assert_same(&read(&out), &sums.collect::<Vec<_>>(), "sums");
}

#[test]
fn the_promised_arguments_may_all_be_single_bytes() {
    const COUNT: usize = 1016;
    let source = format!(
        "kernel void k(global uint *v, {}) {{ uint x = v[get_global_id(0)]; {} v[get_global_id(0)] = x; }}",
        list(COUNT, ", ", |n| format!("{} c{n}", if n % 3 == 0 { "char" } else { "uchar" })),
        list(COUNT, "", |n| format!("x = (x ^ c{n}) * 31;")),
    );
    let bytes: Vec<u8> = words(COUNT).into_iter().map(|word| word as u8).collect();
    let values = buffer(&words(8));
    let mut arguments: Vec<&dyn Argument> = vec![&values];
    arguments.extend(bytes.iter().map(|it| it as &dyn Argument));
    run(&build(&source, ""), "k", &arguments, &[8], &[8]);
    let widened =
        |(n, &byte): (usize, &u8)| if n % 3 == 0 { byte as i8 as u32 } else { byte.into() };
    let model =
        |x| bytes.iter().enumerate().map(widened).fold(x, |x: u32, c| (x ^ c).wrapping_mul(31));
    assert_same(&read(&values), &words(8).into_iter().map(model).collect::<Vec<_>>(), "hashes");
}
