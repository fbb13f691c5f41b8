//! Kernels whose plainest code a GPU's errata forbid. The simulator's rules judge the code.

use crate::support::{code, count, family, instructions, words};
use gen_isa::{Descriptor, Instruction, Message};
use utests::*;

const ITEMS: usize = 64;

/// Runs `statement` on `x[i]`, which starts as `i + 1`, down each path of the code generator.
fn check(statement: &str, expected: impl Fn(f32) -> f32) {
    let source = format!(
        "kernel void k(global float *x, float four) {{ size_t i = get_global_id(0); {statement} }}"
    );
    let inputs = Vec::from_iter((1..=ITEMS).map(|item| item as f32));
    for options in variants() {
        let x = buffer(&inputs);
        run(&build(&source, options), "k", &[&x, &4f32], &[ITEMS], &[]);
        assert_same(&read(&x), &Vec::from_iter(inputs.iter().map(|&x| expected(x))), options);
    }
}

fn message(instruction: &Instruction) -> Option<Message> {
    instruction.message().map(|descriptor| descriptor.message)
}

#[test]
fn a_quotient_goes_on_through_the_accumulator() {
    check("x[i] = (x[i] / (1 << (i & 3)) + 1) * four;", |x| {
        (x / (1 << ((x as u32 - 1) & 3)) as f32 + 1.0) * 4.0
    });
}

#[test]
fn a_sum_is_multiplied() {
    check("x[i] = (x[i] + four) * 3;", |x| (x + 4.0) * 3.0);
}

#[test]
fn a_comparison_of_floats_guards_a_store() {
    check("if (x[i] < four) x[i] = 9;", |x| if x < 4.0 { 9.0 } else { x });
}

#[test]
fn a_comparisons_flag_goes_unread() {
    check("x[i] = isless((float2)x[i], (float2)four).y;", |x| if x < 4.0 { -1.0 } else { 0.0 });
}

#[test]
fn a_signalling_nan_loses_to_a_number() {
    let source = "kernel void k(global float2 *x) {
        float2 own = x[get_global_id(0)];
        x[get_global_id(0)] = (float2)(fmin(own.x, own.y), fmax(-own.y, own.x));
    }";
    let signalling = 0x7f80_0001u32;
    let two = 2f32.to_bits();
    let x = buffer(&[[signalling, two], [two, signalling]]);
    run(&build(source, ""), "k", &[&x], &[2], &[]);
    assert_eq!(read(&x), [[two, (-2f32).to_bits()], [two, two]]);
}

#[test]
fn a_pointer_into_either_of_two_buffers_reaches_every_width() {
    let source = "kernel void k(global uint *a, global uint *b) {
        size_t i = get_global_id(0);
        global uint *p = (i & 1 ? a : b) + i / 2 * 3;
        ((global uchar *)p)[1] += 1;
        p[1] += ((global ushort *)p)[0];
        atomic_inc(p + 2);
    }";
    for options in variants() {
        let [a, b] = [1u32, 2].map(|start| buffer(&[start; 3 * ITEMS / 2]));
        run(&build(source, options), "k", &[&a, &b], &[ITEMS], &[]);
        assert_same(&read(&a), &[257, 258, 2].repeat(ITEMS / 2), options);
        assert_same(&read(&b), &[258, 260, 3].repeat(ITEMS / 2), options);
    }
}

/// Intel's compiler breaks this erratum, so the simulator cannot hold us to it.
#[test]
fn no_sample_has_a_reply_of_one_register() {
    let source = "kernel void k(image2d_t image, global float *x) {
        x[get_global_id(0)] = read_imagef(image, (int2)(get_global_id(0), 0)).x;
    }";
    let code = code(&build(source, "-cruller-simd=8"), "k");
    let replies = |least| {
        count(&code, |instruction| match instruction.message() {
            Some(Descriptor { message: Message::Sample { .. }, response, .. }) => response >= least,
            _ => false,
        })
    };
    assert_eq!((replies(1), replies(2)), (1, 1));
}

/// Only Intel's later compilers do this, so the simulator cannot demand it either.
#[test]
fn from_gen11_on_code_fences_a_threads_writes_before_it_ends() {
    let code = code(&build("kernel void k(global int *x) { x[get_global_id(0)] = 1; }", ""), "k");
    let messages = Vec::from_iter(instructions(&code).iter().filter_map(message));
    let is_fenced =
        matches!(messages[..], [.., Message::Fence { commit: true, .. }, Message::EndOfThread]);
    assert_eq!(is_fenced, family().encoding >= gen_device::Encoding::Gen11);
}

#[test]
fn serializing_makes_every_instruction_of_gen12_wait() {
    let source =
        "kernel void k(global int *x) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + 1; }";
    let eager = |options| {
        let program = build(source, options);
        let values = buffer(&[1, 2, 3]);
        run(&program, "k", &[&values], &[3], &[]);
        assert_eq!(read(&values), [4, 7, 10], "{options}");
        count(&code(&program, "k"), |it| it.is_in_order() && it.annotation.distance != 1)
    };
    let usual = eager("");
    assert!(usual > 0);
    assert_eq!(
        eager("-cruller-serialize"),
        if family().has_software_scoreboard { 0 } else { usual }
    );
}

/// On fused EUs, a thread may run the unmasked instructions of the branches that it did not take.
#[test]
fn uniform_values_survive_the_nested_blocks_that_a_thread_skips() {
    let source = "kernel void k(global uint *out, global const uint *table) {
        uint choice = sub_group_broadcast((uint)get_local_id(0) / 8, 0), value = 1;
        for (uint round = 0; round < 3; round++) {
            if (choice >> round & 1) {
                if (choice & 8) value = table[value % 16] + round;
                else if (choice & 4) value = min(table[choice], value * 77);
            }
        }
        out[get_global_id(0)] = value;
    }";
    let table = words(16);
    let value = |item: u32| {
        let choice = item / 8;
        (0..3).filter(|round| choice >> round & 1 != 0).fold(1u32, |value, round| {
            match choice / 4 {
                0 => value,
                1 => table[choice as usize].min(value.wrapping_mul(77)),
                _ => table[value as usize % 16].wrapping_add(round),
            }
        })
    };
    for masks in ["", "-cruller-software-masks"] {
        let program = build(source, &format!("-cl-std=CL3.0 -cruller-simd=8 {masks}"));
        let out = buffer(&[0u32; 128]);
        run(&program, "k", &[&out, &buffer(&table)], &[128], &[128]);
        assert_same(&read(&out), &Vec::from_iter((0..128).map(value)), masks);
    }
}
