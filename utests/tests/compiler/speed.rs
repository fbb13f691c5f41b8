//! The faster forms that the compiler finds: each must be used, and give the right results.

use crate::support::{code, count, family, instructions, words};
use gen_isa::{Instruction, Message, Opcode, Options, REGISTER_BYTES};
use utests::*;

fn is_block_read(instruction: &Instruction) -> bool {
    let message = instruction.opcode.is_send().then(|| instruction.message()).flatten();
    message.is_some_and(|descriptor| matches!(descriptor.message, Message::Block { .. }))
}

#[test]
fn a_sub_group_reads_its_rows_in_blocks() {
    let source = "__attribute__((intel_reqd_sub_group_size(SIZE)))
        kernel void k(global uint *in, global uint *out, int start) {
            uint4 rows = intel_sub_group_block_read4(in + start);
            uint last = intel_sub_group_block_read(in + start + 4 * SIZE);
            uint sum = rows.x + 3 * rows.y + 5 * rows.z + 7 * rows.w + 9 * last;
            // Lanes that have left the loop keep their value.
            uint kept, turn = 0;
            do kept = in[turn * SIZE + get_sub_group_local_id()];
            while (turn++ < get_local_id(0) % 3);
            out[get_global_id(0)] = sum ^ kept;
        }";
    for (size, messages) in [(8, 2), (16, 3)] {
        let program = build(source, &format!("-DSIZE={size}"));
        let input = words(5 * size + 3);
        let out = buffer(&vec![0u32; size]);
        run(&program, "k", &[&buffer(&input), &out, &3], &[size], &[size]);
        let lane = |lane: usize| {
            let term = |row: usize| input[3 + row * size + lane].wrapping_mul(2 * row as u32 + 1);
            (0..5).map(term).fold(0, u32::wrapping_add) ^ input[lane % 3 * size + lane]
        };
        assert_same(&read(&out), &(0..size).map(lane).collect::<Vec<_>>(), size);
        assert_eq!(count(&code(&program, "k"), is_block_read), messages);
    }
}

#[test]
fn a_clamp_to_the_unit_range_is_a_saturation() {
    let source = "kernel void k(global float *v) {
        v[get_global_id(0)] = clamp(v[get_global_id(0)] * 2, 0.f, 1.f);
    }";
    let program = build(source, "-cruller-simd=8");
    let values = buffer(&[-3.0, 0.25, 0.75, f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    run(&program, "k", &[&values], &[6], &[]);
    assert_same(&read(&values), &[0.0, 0.5, 1.0, 0.0, 1.0, 0.0], "clamped");
    let code = code(&program, "k");
    assert_eq!(count(&code, |instruction| instruction.has(Options::SATURATE)), 1);
    assert_eq!(count(&code, |instruction| instruction.opcode == Opcode::Sel), 0);
}

#[test]
fn a_rotation_is_one_instruction_where_there_is_one() {
    let source = "kernel void k(global uint *v) {
        uint x = v[get_global_id(0)];
        v[get_global_id(0)] = rotate(x, 7u) + (x << 9 | x >> 22);
    }";
    let program = build(source, "-cruller-simd=8");
    let input = words(8);
    let values = buffer(&input);
    run(&program, "k", &[&values], &[8], &[]);
    let expected: Vec<u32> =
        input.iter().map(|x| x.rotate_left(7).wrapping_add(x << 9 | x >> 22)).collect();
    assert_same(&read(&values), &expected, "rotated");
    let rotations = count(&code(&program, "k"), |instruction| instruction.opcode == Opcode::Rol);
    assert_eq!(rotations, usize::from(family().alu.has_rotate));
}

#[test]
fn the_factors_of_a_tile_lie_in_different_banks() {
    let source = "__attribute__((intel_reqd_sub_group_size(16)))
        kernel void k(global float *v, int n) {
            float sums[4] = {0};
            for (int start = get_sub_group_local_id(); start < n; start += 320) {
                #pragma unroll
                for (int k = 0; k < 16; k++)
                    for (int i = 0; i < 4; i++)
                        sums[i] += intel_sub_group_shuffle(v[start + 16 * i], k) * v[start + 64 + 16 * k];
            }
            vstore4(vload4(0, sums), get_global_id(0), v);
        }";
    let bank = |mad: &Instruction, source: usize| {
        mad.src[source].grf_span(1).unwrap().start / REGISTER_BYTES % 2
    };
    let mut mads = instructions(&code(&build(source, ""), "k"));
    mads.retain(|instruction| instruction.opcode == Opcode::Mad && instruction.first_lane == 0);
    assert_eq!(mads.len(), 64);
    assert!(mads.iter().all(|mad| bank(mad, 1) != bank(mad, 2)));
}

#[test]
fn the_members_of_a_struct_take_no_register_each() {
    let source = "kernel void k(volatile global uint *v, int n) {
        v += get_global_id(0) * 512;
        for (int turn = 0; turn < n; turn++) {
            #pragma unroll
            for (int i = 0; i < 200; i++) v[2 * i] += turn;
            #pragma unroll
            for (int i = 0; i < 200; i++) v[2 * i] *= 3;
        }
    }";
    let program = build(source, "");
    let values = buffer(&[1u32; 1024]);
    run(&program, "k", &[&values, &2], &[2], &[]);
    let expected = (0..1024).map(|i| if i % 2 == 0 && i % 512 < 400 { 12 } else { 1 });
    assert_same(&read(&values), &expected.collect::<Vec<u32>>(), "members");
    assert_eq!(code(&program, "k").statistics.spills, 0);
}

#[test]
fn a_long_row_of_loops_keeps_its_variables() {
    const LOOPS: u32 = 120;
    let loops: String = (0..LOOPS)
        .map(|n| format!("for (uint i = get_local_id(0); i < count; i++) x = x * 3 + i + {n};"))
        .collect();
    let source = format!(
        "kernel void k(global uint *v, uint count) {{
            uint x = v[get_local_id(0)]; {loops} v[get_local_id(0)] = x; }}"
    );
    let values = buffer(&words(5));
    run(&build(&source, ""), "k", &[&values, &4], &[5], &[5]);
    let lane = |(lane, start): (u32, u32)| {
        let terms = (0..LOOPS).flat_map(|n| (lane..4).map(move |i| i + n));
        terms.fold(start, |x, term| x.wrapping_mul(3).wrapping_add(term))
    };
    assert_same(&read(&values), &(0..).zip(words(5)).map(lane).collect::<Vec<_>>(), "sums");
}

#[test]
fn four_products_of_bytes_are_one_dp4a() {
    let source = "kernel void k(global A *a, global B *b, global int *sums) {
        int i = get_global_id(0), sum = sums[i];
        for (int row = 0; row < 2; row++) {
            A x = a[2 * i + row];
            B y = b[2 * i + row];
            PRODUCTS;
        }
        sums[i] = sum;
    }";
    let written_out = "sum += x.x * y.x; sum += x.y * y.y; sum += x.z * y.z; sum += x.w * y.w";
    let bytes = words(3 * 64);
    let [a, b, start] = [&bytes[..64], &bytes[64..128], &bytes[128..160]];
    for types in [["char", "char"], ["uchar", "char"], ["char", "uchar"], ["uchar", "uchar"]] {
        let byte = |side: usize, word: u32, index: usize| match word.to_le_bytes()[index] {
            byte if types[side] == "char" => i32::from(byte as i8),
            byte => i32::from(byte),
        };
        let dot = |at: usize| (0..4).map(|it| byte(0, a[at], it) * byte(1, b[at], it)).sum::<i32>();
        let sum = |item: usize| start[item].wrapping_add_signed(dot(2 * item) + dot(2 * item + 1));
        for products in [written_out, "sum += dot(x, y)"] {
            let options =
                format!("-cl-std=CL3.0 -cruller-simd=16 -DA={}4 -DB={}4", types[0], types[1]);
            let program = build(&source.replace("PRODUCTS", products), &options);
            let sums = buffer(start);
            run(&program, "k", &[&buffer(a), &buffer(b), &sums], &[32], &[]);
            assert_same(&read(&sums), &Vec::from_iter((0..32).map(sum)), &options);
            let dots = count(&code(&program, "k"), |it| it.opcode == Opcode::Dp4a);
            assert_eq!(dots, if family().alu.has_dp4a { 2 } else { 0 }, "{options}: {products}");
        }
    }
}
