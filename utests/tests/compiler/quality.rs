//! The choices that the compiler makes unasked, as its binaries show them.

use crate::pressure::{Values, stir};
use crate::support::{code, count, family, words};
use gen_binary::{Code, Input, takes_inner_pointers};
use gen_isa::{Instruction, Opcode};
use utests::*;

fn widest() -> u32 {
    if family().flow.has_goto { 32 } else { 16 }
}

fn compile(file: &str, kernel: &str, options: &str) -> Code {
    code(&build(&kernel_source(file), options), kernel)
}

#[test]
fn pressure_chooses_the_width_and_then_spills() {
    let choice = |code: Code| (code.simd, code.statistics.spills > 0);
    assert_eq!(choice(stir(10, Values::PerItem, "")), (widest(), false));
    assert_eq!(choice(stir(40, Values::PerItem, "")), (16, false));
    assert_eq!(choice(stir(90, Values::PerItem, "")), (8, false));
    assert_eq!(choice(stir(200, Values::PerItem, "")), (8, true));
    assert_eq!(choice(stir(200, Values::PerItem, "-cruller-simd=16")), (16, true));
}

/// ggml's softmax, for one, reduces over a group of 32 and asks for no size.
#[test]
fn sub_groups_get_the_width_that_intels_compiler_gives() {
    let width = |value: &str| {
        let source = format!(
            "kernel void k(global uint *v) {{ uint i = get_global_id(0); v[i] = {value}; }}"
        );
        code(&build(&source, "-cl-std=CL3.0"), "k").simd
    };
    for wide in
        ["sub_group_reduce_max(v[i])", "sub_group_scan_inclusive_add(v[i])", "get_sub_group_id()"]
    {
        assert_eq!(width(wide), widest(), "{wide}");
    }
    for narrow in ["sub_group_broadcast(v[i], 1)", "intel_sub_group_block_read(v + 64)"] {
        assert_eq!(width(narrow), 16, "{narrow}");
    }
}

#[test]
fn a_shrunken_register_file_is_kept_to() {
    let statistics = stir(40, Values::PerItem, "-cruller-simd=16 -cruller-registers=32").statistics;
    assert!(statistics.spills > 0 && statistics.registers <= 32, "{statistics:?}");
}

#[test]
fn spills_go_past_the_reach_of_a_scratch_message() {
    const LIVE: usize = 2200;
    let loads: String = (0..LIVE).map(|n| format!("uint v{n} = in[i + {n}];\n")).collect();
    let folds: String = (0..LIVE).rev().map(|n| format!("sum = (sum ^ v{n}) * 31;\n")).collect();
    let source = format!(
        "kernel void k(volatile global uint *in, global uint *out) {{
            uint i = get_global_id(0), sum = 0; {loads} {folds} out[i] = sum; }}"
    );
    let program = build(&source, "-cruller-simd=16");
    // Where scratch space is too small, private memory takes the spills.
    let Code { scratch_bytes_per_thread, private_bytes_per_lane, .. } = code(&program, "k");
    assert!(scratch_bytes_per_thread + 16 * private_bytes_per_lane > 128 << 10);
    let input = words(LIVE + 40);
    let out = buffer(&[0u32; 40]);
    run(&program, "k", &[&buffer(&input), &out], &[40], &[20]);
    let fold = |all: &[u32]| all.iter().rfold(0u32, |sum, value| (sum ^ value).wrapping_mul(31));
    let expected: Vec<u32> = input.windows(LIVE).take(40).map(fold).collect();
    assert_same(&read(&out), &expected, "sums");
}

#[test]
fn uniform_values_take_scalar_registers() {
    let code = stir(200, Values::PerGroup, "");
    assert_eq!((code.simd, code.statistics.spills), (widest(), 0));
}

#[test]
fn software_masks_are_chosen_only_where_needed() {
    let masks = |file, kernel, options| compile(file, kernel, options).statistics.software_masks;
    assert!(masks("barrier_back_edges.cl", "two_back_edges", ""));
    assert!(!masks("barrier_back_edges.cl", "two_back_edges", "-DSAME_TARGET"));
    assert!(!masks("reduce.cl", "reduce", ""));
    assert!(!masks("control.cl", "collatz", ""));
    assert!(masks("control.cl", "collatz", "-cruller-software-masks"));
}

#[test]
fn adjacent_accesses_share_a_message() {
    let code = compile("memory.cl", "adjacent", "-cruller-simd=16");
    let is_send =
        |instruction: &Instruction| matches!(instruction.opcode, Opcode::Send | Opcode::Sends);
    assert_eq!(count(&code, is_send), 3, "a load, a store and the thread's end");
}

#[test]
fn saxpy_is_a_mad_with_narrow_addresses() {
    let code = compile("saxpy.cl", "saxpy", "-cruller-simd=8");
    assert_eq!(count(&code, |instruction| instruction.opcode == Opcode::Mad), 1);
    assert_eq!(count(&code, |instruction| instruction.dst.ty.bytes() == 8), 0);
    assert_eq!(code.surfaces.len(), 2);
}

#[test]
fn only_a_pointer_that_may_be_followed_backwards_costs_an_offset() {
    let offsets = |index| {
        let source = format!("kernel void k(global float *v, int n) {{ v[{index}] = 1; }}");
        let fields = code(&build(&source, ""), "k").fields;
        fields.iter().filter(|field| matches!(field.input, Input::SurfaceOffset { .. })).count()
    };
    let forward = ["3", "get_global_id(0)", "2 * get_global_id(0) + 1", "(uint)n", "n & 255"];
    assert_eq!(forward.map(offsets), [0; 5]);
    let backward = ["-3", "n", "get_global_id(0) - 1", "get_global_id(0) * n"];
    assert_eq!(backward.map(offsets), [usize::from(takes_inner_pointers(family())); 4]);
}

#[test]
fn negation_and_absolute_value_cost_no_instruction() {
    let instructions = |expression| {
        let source = format!(
            "kernel void k(global float2 *v) {{ v += get_global_id(0); float a = v->x, b = v->y; v->x = {expression}; }}"
        );
        code(&build(&source, ""), "k").statistics.instructions
    };
    assert_eq!(instructions("-a * fabs(b)"), instructions("a * b"));
}

#[test]
fn sums_that_a_loop_updates_twice_do_not_spill() {
    let source = "kernel void k(global float *v, int n) {
        float sums[64] = {0};
        for (int i = get_global_id(0); i < n; i += 2)
            for (int step = 0; step < 2; step++)
                for (int j = 0; j < 64; j++)
                    sums[j] += v[8 * (i + step) + j / 8] * v[n + 8 * step + j % 8 + i];
        for (int j = 0; j < 64; j++)
            v[64 * get_global_id(0) + j] = sums[j];
    }";
    assert_eq!(code(&build(source, ""), "k").statistics.spills, 0);
}
