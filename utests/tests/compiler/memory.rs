//! Each address space, and each kind of access.

use crate::support::{for_each_variant, words};
use utests::*;

const ITEMS: usize = 150;
/// Leaves lanes unused at every width.
const GROUP: usize = 50;

/// One kernel's check, on a program, random words and the program's options.
type Check = fn(&Program, &[u32], &str);

#[test]
fn every_kind_of_access_is_right() {
    let checks: [Check; 7] =
        [private_array, constants, locals, unknown_pointers, overlapping, misaligned, vectors];
    for_each_variant("memory.cl", "", |program, options| {
        checks.iter().for_each(|check| check(program, &words(5 * ITEMS), options));
    });
}

/// Runs a kernel that writes one word for each work-item.
fn maps(
    program: &Program,
    kernel: &str,
    input: &[u32],
    extra: &[&dyn Argument],
    options: &str,
    item: impl Fn(usize) -> u32,
) {
    let input = buffer(input);
    let out = buffer(&[0u32; ITEMS]);
    run(program, kernel, &[&[&input as &dyn Argument, &out], extra].concat(), &[ITEMS], &[GROUP]);
    assert_same(
        &read(&out),
        &(0..ITEMS).map(item).collect::<Vec<_>>(),
        format!("{kernel} in {options}"),
    );
}

fn private_array(program: &Program, input: &[u32], options: &str) {
    maps(program, "private_array", input, &[], options, |i| {
        let x = input[i];
        let word = |n: u32| if n == x % 61 { 7 } else { x.wrapping_add(n) };
        let byte = if x % 13 == i as u32 % 13 { 9 } else { x >> (x % 13) & 0xff };
        word((x >> 8) % 61).wrapping_add(word(i as u32 % 61).wrapping_mul(byte))
    });
}

fn constants(program: &Program, input: &[u32], options: &str) {
    maps(program, "constants", input, &[], options, |i| {
        let n = i as i32 % 5;
        let entry = if input[i] & 1 == 0 { n * n } else { -1 - n };
        input[3].wrapping_add_signed(entry + i32::from(b"text"[i & 3]))
    });
}

fn locals(program: &Program, input: &[u32], options: &str) {
    maps(program, "locals", input, &[&Local(GROUP + 1), &Local(8 * GROUP)], options, |i| {
        let x = input[i / GROUP * GROUP + GROUP - 1 - i % GROUP];
        (x & 0xff) + (x >> 8 & 0xffff) + (x >> 4)
    });
}

fn unknown_pointers(program: &Program, input: &[u32], options: &str) {
    let input = &input[..ITEMS];
    let a = buffer(input);
    let b = buffer(input);
    let null = 0usize;
    run(program, "unknown_pointers", &[&a, &b, &null, &buffer(&[0u64; ITEMS])], &[ITEMS], &[GROUP]);
    for (buffer, takes_multiples) in [(a, false), (b, true)] {
        let item = |(i, &x): (usize, &u32)| {
            if (i % 3 == 0) == takes_multiples {
                (x.wrapping_add(1) ^ 1 << 31).wrapping_add(2)
            } else {
                x
            }
        };
        let expected: Vec<_> = input.iter().enumerate().map(item).collect();
        assert_same(&read(&buffer), &expected, format!("unknown_pointers in {options}"));
    }
}

fn overlapping(program: &Program, input: &[u32], options: &str) {
    let both = buffer(input);
    run(program, "overlapping", &[&both, &both], &[ITEMS], &[GROUP]);
    let expected: Vec<_> =
        (0..5 * ITEMS).map(|i| input[i / 5 * 5].wrapping_add(i as u32 % 5)).collect();
    assert_same(&read(&both), &expected, format!("overlapping in {options}"));
}

fn misaligned(program: &Program, input: &[u32], options: &str) {
    let mut bytes = bytemuck::cast_slice::<_, u8>(input)[..7 * ITEMS].to_vec();
    let records = buffer(&bytes);
    run(program, "misaligned", &[&records], &[ITEMS], &[GROUP]);
    for record in bytes.as_chunks_mut().0 {
        let [skipped, a, b, c, d, low, high] = *record;
        let sum =
            u32::from_le_bytes([a, b, c, d]).wrapping_add(u16::from_le_bytes([low, high]).into());
        let [a, b, c, d] = sum.to_le_bytes();
        *record = [skipped, a, b, c, d, !low, !high];
    }
    assert_same(&read(&records), &bytes, format!("misaligned in {options}"));
}

fn vectors(program: &Program, input: &[u32], options: &str) {
    let out = buffer(&[[0i64; 4]; ITEMS]);
    run(program, "vectors", &[&buffer(input), &out], &[ITEMS], &[GROUP]);
    let item = |(i, v): (usize, &[u8])| {
        let sum = |n: usize| i64::from(v[2 * n]) - i64::from(v[2 * n + 1]);
        let chosen = |n| if sum(n) > sum(n + 4) { sum(n) } else { -sum(n + 4) };
        [chosen(3), chosen(2) << 20, chosen(0) << 40].map(|x| x | i64::from(v[i & 15]))
    };
    let expected: Vec<_> =
        bytemuck::cast_slice(input).chunks(16).take(ITEMS).enumerate().map(item).collect();
    let actual: Vec<_> = read(&out).into_iter().map(|[x, y, z, _]| [x, y, z]).collect();
    assert_same(&actual, &expected, format!("vectors in {options}"));
}

/// One block message reads them all, and its reply is longer than a component of the writes.
#[test]
fn uniform_vectors_are_copied_whole() {
    for width in [4, 8, 16] {
        let source = format!(
            "kernel void k(global uint{width} *out, global const uint{width} *in) {{ *out = *in; }}"
        );
        let input = words(width);
        for options in variants() {
            let out = buffer(&vec![0u32; width]);
            run(&build(&source, options), "k", &[&out, &buffer(&input)], &[1], &[]);
            assert_same(&read(&out), &input, format!("uint{width} in {options}"));
        }
    }
}
