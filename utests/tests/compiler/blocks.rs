//! Block reads and writes whose pointer differs by lane. Intel's driver takes the first lane's.

use crate::support::{code, count, family, sub_group_builds, sub_group_sizes, words};
use gen_isa::Message;
use utests::*;

/// Two sub-groups run `body`, in which `l` is the lane and `s` the sub-group.
fn program(simd: usize, ty: &str, body: &str, options: &str) -> Program {
    let source = format!(
        "__attribute__((noinline)) uint fetch(global const uint *p) {{
            return intel_sub_group_block_read(p); }}
        __attribute__((intel_reqd_sub_group_size({simd})))
        kernel void k(global const {ty} *in, global {ty} *out) {{
            uint l = get_sub_group_local_id(), s = get_sub_group_id(), i = get_global_id(0);
            {body} }}"
    );
    build(&source, options)
}

fn outcome<T: bytemuck::Pod>(program: &Program, simd: usize, input: &[T]) -> Vec<T> {
    let out = buffer(&vec![T::zeroed(); input.len()]);
    run(program, "k", &[&buffer(input), &out], &[2 * simd], &[2 * simd]);
    read(&out)
}

fn elements<T: bytemuck::Pod>(count: usize) -> Vec<T> {
    let bytes: Vec<u8> = words(count * size_of::<T>()).iter().map(|&word| word as u8).collect();
    bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

#[test]
fn blocks_pass_through_local_memory() {
    fn check<T: bytemuck::Pod + PartialEq + std::fmt::Debug>(ty: &str, suffix: &str) {
        let input: Vec<T> = elements(128);
        for simd in sub_group_sizes() {
            let body = format!(
                "local {ty} tile[128] __attribute__((aligned(16)));
                intel_sub_group_block_write{suffix}2(tile + 2 * {simd} * s, vload2(i, in));
                barrier(CLK_LOCAL_MEM_FENCE);
                out[i] = intel_sub_group_block_read{suffix}(tile + 3 * {simd} * (1 - s));"
            );
            // The second sub-group's second row, and then the first one's first.
            let of_item = |i| if i < simd { 2 * (simd + i) + 1 } else { 2 * (i - simd) };
            let expected: Vec<T> = (0..2 * simd).map(|i| input[of_item(i)]).collect();
            let found = outcome(&program(simd, ty, &body, ""), simd, &input);
            assert_same(&found[..2 * simd], &expected, format!("{ty} at {simd}"));
        }
    }
    check::<u64>("ulong", "_ul");
    check::<u32>("uint", "");
    check::<u16>("ushort", "_us");
    check::<u8>("uchar", "_uc");
}

#[test]
fn every_element_type_moves_from_the_first_lanes_pointer() {
    fn check<T: bytemuck::Pod + PartialEq + std::fmt::Debug>(ty: &str, suffix: &str) {
        let input: Vec<T> = elements(256);
        let body = format!(
            "intel_sub_group_block_write{suffix}4(out + 128 * s + 3 * l,
                intel_sub_group_block_read{suffix}4(in + 4 + 8 * s + l * l));"
        );
        for (simd, options) in sub_group_builds().into_iter().chain([(16, "-cruller-stateless")]) {
            let mut expected = vec![T::zeroed(); input.len()];
            for s in 0..2 {
                expected[128 * s..][..4 * simd].copy_from_slice(&input[4 + 8 * s..][..4 * simd]);
            }
            let found = outcome(&program(simd, ty, &body, options), simd, &input);
            assert_same(&found, &expected, format!("{ty} at {simd} {options}"));
        }
    }
    check::<u64>("ulong", "_ul");
    check::<u32>("uint", "");
    check::<u16>("ushort", "_us");
    check::<u8>("uchar", "_uc");
}

#[test]
fn the_pointer_may_come_from_a_load_a_branch_a_loop_or_a_caller() {
    let input: Vec<u32> = (0..256).map(|n| (n * 7 + 3) % 64).collect();
    let input = &input;
    type Expected<'a> = &'a dyn Fn(usize, usize) -> u32;
    let cases: [(&str, Expected); 8] = [
        ("out[i] = intel_sub_group_block_read(in + in[l + s]);", &|s, l| {
            input[input[s] as usize + l]
        }),
        (
            "uint at = 5; if (l & 1) at = atomic_add(out + 255, 0) + 9;
            out[i] = intel_sub_group_block_read(in + at);",
            &|_, l| input[5 + l],
        ),
        (
            "global const uint *p = in + l; uint sum = 0;
            for (uint n = 0; n < in[0]; n++, p += 2 + l) sum += intel_sub_group_block_read(p);
            out[i] = sum;",
            &|_, l| input[l] + input[2 + l] + input[4 + l],
        ),
        (
            "uint n = 0; while (in[n] % 8 != l % 8) n++;
            out[i] = intel_sub_group_block_read(in + n);",
            &|_, l| input[3 + l],
        ),
        (
            "if (l == 5) return;
            uint a = l, b = 2 + l, sum = 0;
            for (uint m = 0; m < in[0]; m++)
                for (uint n = 0; n < in[0] - 1; n++) {
                    sum += intel_sub_group_block_read(in + a);
                    uint next = a + b; a = b; b = next;
                }
            out[i] = sum;",
            &|_, l| if l == 5 { 0 } else { [0, 2, 2, 4, 6, 10].iter().map(|a| input[a + l]).sum() },
        ),
        ("out[i] = fetch(in + 2 * l + s) + fetch(in + 9 + l);", &|s, l| {
            input[s + l] + input[9 + l]
        }),
        // The first lane is idle: its pointer serves if it has one, and else the next lane's.
        ("if (l > 2) out[i] = intel_sub_group_block_read(in + 8 + l);", &|_, l| {
            if l > 2 { input[8 + l] } else { 0 }
        }),
        ("if (l > 2) out[i] = intel_sub_group_block_read(in + in[l]);", &|_, l| {
            if l > 2 { input[input[3] as usize + l] } else { 0 }
        }),
    ];
    for (body, model) in cases {
        let widest = sub_group_sizes().max().unwrap();
        for (simd, options) in
            [(8, "-cl-opt-disable"), (16, ""), (16, "-cruller-software-masks"), (widest, "")]
        {
            let found = outcome(&program(simd, "uint", body, options), simd, input);
            let expected: Vec<u32> = (0..2 * simd).map(|i| model(i / simd, i % simd)).collect();
            assert_same(&found[..2 * simd], &expected, format!("{body} at {simd} {options}"));
        }
    }
}

#[test]
fn a_write_starts_on_a_multiple_of_16_bytes() {
    let body = "intel_sub_group_block_write(out + 32 * s + 7, l + 1);";
    let found = outcome(&program(8, "uint", body, ""), 8, &[0u32; 64]);
    let value = |i: u32| if (4..12).contains(&(i % 32)) { i % 32 - 3 } else { 0 };
    assert_same(&found, &(0..64).map(value).collect::<Vec<_>>(), "dwords");
}

#[test]
fn a_sub_groups_own_rows_take_one_block_message() {
    let body = "uint2 v = intel_sub_group_block_read2(in + 32 * s); out[i] = v.x + v.y;";
    for simd in sub_group_sizes() {
        let code = code(&program(simd, "uint", body, ""), "k");
        let is_block = |message| matches!(message, Message::Block { .. });
        let blocks = count(&code, |i| i.message().is_some_and(|found| is_block(found.message)));
        // A message has at most 32 dwords.
        assert_eq!(blocks, simd.div_ceil(16), "at {simd} on {}", family().name);
    }
}
