//! What a thread is given: by-value arguments, and its place in the range.

use crate::support::for_each_variant;
use utests::*;

#[test]
fn values_of_every_size_arrive() {
    let mut record = [0xee; 48];
    record[0] = -3i8 as u8;
    record[8..16].copy_from_slice(&(1i64 << 40).to_le_bytes());
    record[16..26].copy_from_slice(bytemuck::bytes_of(&[10i16, 11, 12, 13, 14]));
    record[44..].copy_from_slice(&6f32.to_le_bytes());
    let floats = [1f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let item = |i: i64| {
        [
            -5,
            -300,
            1 + 2 * 200,
            (5 << 50) + i,
            9,
            (1 << 40) - 3,
            (10 + i % 5 + i) * 100 + 10 + (i + 1) % 5,
            6,
        ]
    };
    let expected: Vec<_> = (0..21).flat_map(item).collect();
    for_each_variant("arguments.cl", "", |program, options| {
        let out = buffer(&vec![0i64; expected.len()]);
        let arguments: [&dyn Argument; 7] =
            [&-5i8, &record, &-300i16, &[1u8, 2, 200, 0], &(5u64 << 50), &floats, &out];
        run(program, "by_value", &arguments, &[21], &[7]);
        assert_same(&read(&out), &expected, options);
    });
}

#[test]
fn work_items_know_their_place() {
    let ranges: [[&[usize]; 3]; 4] = [
        [&[0], &[3], &[1]],
        [&[0xffff_0000], &[512], &[256]],
        [&[5, 70_000], &[9, 14], &[3, 7]],
        [&[1, 2, 3], &[10, 3, 8], &[5, 3, 4]],
    ];
    for_each_variant("arguments.cl", "", |program, options| {
        for [offset, global, local] in ranges {
            let items: usize = global.iter().product();
            let place = |(item, d): (usize, usize)| {
                let get = |sizes: &[usize], default| sizes.get(d).copied().unwrap_or(default);
                let start = get(offset, 0);
                let size = get(global, 1);
                let group = get(local, 1);
                let id = item / global.iter().take(d).product::<usize>() % size;
                [start + id, id % group, id / group, size, group, size / group, start, global.len()]
            };
            let expected: Vec<_> =
                (0..4 * items).map(|n| (n / 4, n % 4)).flat_map(place).map(|n| n as u32).collect();
            let out = buffer(&vec![u32::MAX; expected.len()]);
            program.kernel("identify").unwrap().run_at(&[&out], offset, global, local).unwrap();
            assert_same(&read(&out), &expected, format!("{global:?} in {options}"));
        }
    });
}
