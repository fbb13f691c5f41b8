//! The transformations that replace slow operations must keep their results.

use crate::support::{code, count, family, sub_group_sizes, words};
use gen_isa::{MathFunction, Message};
use utests::*;

#[test]
fn shared_reciprocals_stay_within_the_allowed_error() {
    let source = "kernel void k(global const float4 *x, global float4 *out, global int *whole) {
        size_t i = get_global_id(0);
        out[2 * i] = x[i] / x[i + 1].x;
        out[2 * i + 1] = x[i] / 7.0f;
        whole[i] = (int)(3.0f * i / 3.0f) + (int)floor(41.0f * i / 41.0f);
    }";
    let mut floats = Vec::from_iter(words(4004).into_iter().map(f32::from_bits));
    let edges = [0.0, f32::INFINITY, f32::MAX, f32::MIN_POSITIVE, f32::NAN, 1e-40, -3e38];
    (0..).zip(edges).for_each(|(at, edge)| floats[4 * at + 4] = edge);
    let program = build(source, "");
    let out = buffer(&[0f32; 8000]);
    let whole = buffer(&[0; 1000]);
    run(&program, "k", &[&buffer(&floats), &out, &whole], &[1000], &[]);
    for (at, found) in read(&out).into_iter().enumerate() {
        let x = floats[at / 8 * 4 + at % 4];
        let y = if at % 8 < 4 { floats[at / 8 * 4 + 4] } else { 7.0 };
        let exact = f64::from(x) / f64::from(y);
        let rounded = exact as f32;
        let unit = f64::from(rounded.abs().next_up()) - f64::from(rounded.abs());
        let is_flushed =
            !family().alu.has_float_denormals && [x, y, rounded].iter().any(|it| it.is_subnormal());
        let is_near = (f64::from(found) - exact).abs() <= 2.5 * unit;
        let is_same = found == rounded || found.is_nan() && exact.is_nan();
        assert!(is_near || is_same || is_flushed, "{x:e} / {y:e} gave {found:e}");
    }
    assert_same(&read(&whole), &Vec::from_iter((0..2000).step_by(2)), "whole quotients");
    let divisions = count(&code(&program, "k"), |it| it.function == Some(MathFunction::Fdiv));
    assert!(divisions <= 4 || !family().alu.has_precise_math, "{divisions}");
}

#[test]
fn integer_divisions_by_one_value_are_exact() {
    let source = "kernel void k(global const uint *x, global uint4 *out, uint m, int n) {
        uint a = x[get_global_id(0)];
        uint4 sum = (uint4)(0, 0, (int)a / (int)m, (int)a % (int)m);
        for (int i = 0; i < n; i++) sum.xy += (uint2)((a + i) / m, (a - i) % m);
        out[get_global_id(0)] = sum;
    }";
    let mut inputs = words(60);
    inputs.extend([0, 1, u32::MAX, 1 << 31]);
    let program = build(source, "");
    let out = buffer(&[[0u32; 4]; 64]);
    for m in [0u32, 1, 2, 3, 7, 65521, (1 << 31) + 1, u32::MAX - 1] {
        run(&program, "k", &[&buffer(&inputs), &out, &m, &3], &[64], &[]);
        let model = |&a: &u32| {
            let sum = |term: &dyn Fn(u32) -> Option<u32>| {
                (0..3).map(|i| term(i).unwrap_or(u32::MAX)).fold(0, u32::wrapping_add)
            };
            let extreme = if (a as i32) < 0 { i32::MIN } else { i32::MAX };
            [
                sum(&|i| a.wrapping_add(i).checked_div(m)),
                sum(&|i| a.wrapping_sub(i).checked_rem(m)),
                (a as i32).checked_div(m as i32).unwrap_or(extreme) as u32,
                (a as i32).checked_rem(m as i32).unwrap_or(extreme) as u32,
            ]
        };
        assert_same(&read(&out), &Vec::from_iter(inputs.iter().map(model)), m);
    }
}

#[test]
fn a_small_array_stays_in_registers_whatever_its_index() {
    let source = "kernel void k(global uint *x, int n) {
        uint votes[5] = {0}, word = x[get_global_id(0)];
        for (int i = 0; i < n; i++) votes[(word >> i) % 5] += i;
        x[get_global_id(0)] = votes[word % 5] + 1000 * votes[4];
    }";
    let model = |&word: &u32| {
        let mut votes = [0; 5];
        (0..20).for_each(|i| votes[(word >> i) as usize % 5] += i);
        votes[word as usize % 5] + 1000 * votes[4]
    };
    for options in variants() {
        let program = build(source, options);
        let data = buffer(&words(64));
        run(&program, "k", &[&data, &20], &[64], &[]);
        assert_same(&read(&data), &Vec::from_iter(words(64).iter().map(model)), options);
    }
    assert_eq!(code(&build(source, ""), "k").private_bytes(), 0);
}

#[test]
fn products_of_bytes_keep_their_signs() {
    let source = "kernel void k(global const uint *x, global int4 *out) {
        uchar4 u = as_uchar4(x[get_global_id(0)]);
        char4 s = as_char4(u);
        out[get_global_id(0)] = (int4)(u.x * u.y, s.x * u.z, s.y * s.w, u.w * (int)x[0]);
    }";
    let mut inputs = words(62);
    inputs.extend([u32::MAX, 0x80ff_8080]);
    let model = |word: &u32| {
        let u = word.to_le_bytes().map(i32::from);
        let s = word.to_le_bytes().map(|byte| i32::from(byte as i8));
        [u[0] * u[1], s[0] * u[2], s[1] * s[3], u[3].wrapping_mul(inputs[0] as i32)]
    };
    for options in variants() {
        let out = buffer(&[[0; 4]; 64]);
        run(&build(source, options), "k", &[&buffer(&inputs), &out], &[64], &[]);
        assert_same(&read(&out), &Vec::from_iter(inputs.iter().map(model)), options);
    }
}

#[test]
fn rows_of_shorts_take_one_message_even_while_other_lanes_wait() {
    let input = Vec::from_iter(0..1024u16);
    for simd in sub_group_sizes() {
        let source = format!(
            "__attribute__((intel_reqd_sub_group_size({simd})))
            kernel void k(global const ushort *in, global ushort *out) {{
                uint i = get_global_id(0), sum = 0;
                for (uint n = 0; n <= i / {simd}; n++) {{
                    ushort2 rows = intel_sub_group_block_read_us2(in + 6 * n);
                    sum += rows.x + 2 * rows.y;
                }}
                out[i] = sum;
            }}"
        );
        let program = build(&source, "");
        let out = buffer(&vec![0u16; 3 * simd]);
        run(&program, "k", &[&buffer(&input), &out], &[3 * simd], &[3 * simd]);
        let model =
            |i| (0..=i / simd).map(|n| 3 * (6 * n + i % simd) + 2 * simd).sum::<usize>() as u16;
        assert_same(&read(&out), &Vec::from_iter((0..3 * simd).map(model)), simd);
        let gathers = count(&code(&program, "k"), |it| {
            it.message().is_some_and(|sent| {
                sent.response > 0 && matches!(sent.message, Message::ByteScattered { .. })
            })
        });
        assert_eq!(gathers, 0, "at {simd}");
    }
}

#[test]
fn uniform_dwords_are_read_to_the_very_end_of_their_buffer() {
    let source = "kernel void k(global const uint *table, global uint *out, int start) {
        uint sum = 0;
        for (int i = 0; i < 23; i++) sum = sum * 3 + table[start + i] + get_global_id(0);
        out[get_global_id(0)] = sum;
    }";
    let table = words(24);
    let model = |id| {
        table[1..].iter().fold(0u32, |sum, &x| sum.wrapping_mul(3).wrapping_add(x).wrapping_add(id))
    };
    for options in variants() {
        let out = buffer(&[0u32; 40]);
        run(&build(source, options), "k", &[&buffer(&table), &out, &1], &[40], &[]);
        assert_same(&read(&out), &Vec::from_iter((0..40).map(model)), options);
    }
}

#[test]
fn work_items_may_each_write_one_element_of_a_vector() {
    let source = "kernel void k(global int8 *rows, global int *found, global int3 *halves) {
        int i = get_global_id(0);
        rows[0][i] = i + 1;
        found[i] = rows[1][i];
        if (i < 2) halves[0][i] = 7;
        if (i == 2) halves[0].z = 9;
    }";
    let rows = buffer(&Vec::from_iter(100..116));
    let found = buffer(&[0; 10]);
    let halves = buffer(&[0; 4]);
    run(&build(source, ""), "k", &[&rows, &found, &halves], &[10], &[]);
    // Past the end, an index writes nothing and reads the last element.
    assert_eq!(read(&rows), Vec::from_iter((1..=8).chain(108..116)));
    assert_eq!(read(&found), Vec::from_iter((108..116).chain([115, 115])));
    assert_eq!(read(&halves)[..3], [7, 7, 9]);
}

#[test]
fn a_block_of_shorts_is_read_beside_waiting_lanes() {
    let source = "__attribute__((intel_reqd_sub_group_size(SIZE)))
    kernel void k(global const ushort *in, global const int *choice, global uint *out) {
        ushort4 row = 1;
        if (choice[get_global_id(0)]) row = intel_sub_group_block_read_us4(in);
        out[get_global_id(0)] = row.x + row.w;
    }";
    for size in sub_group_sizes() {
        let input = buffer(&Vec::from_iter(0..128u16));
        let out = buffer(&vec![0; size]);
        let program = build(source, &format!("-DSIZE={size}"));
        run(&program, "k", &[&input, &buffer(&[1; 32]), &out], &[size], &[size]);
        assert_eq!(read(&out), Vec::from_iter((0..size).map(|lane| (2 * lane + 3 * size) as u32)));
    }
}
