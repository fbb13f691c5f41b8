//! Integer and float operations on every pair of a list of awkward values.

use crate::support::for_each_variant;
use utests::*;

const INTEGERS: [i64; 19] = [
    0,
    1,
    -1,
    2,
    7,
    -9,
    33,
    127,
    -128,
    0x7fff,
    -0x8000,
    0x1_0001,
    0x7fff_ffff,
    -0x8000_0000,
    0xffff_fffe,
    0x1_0000_0000,
    i64::MAX,
    i64::MIN,
    -0x1234_5678_9abc_def1,
];

fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = (T, T)> {
    values.iter().flat_map(|&b| values.iter().map(move |&a| (a, b)))
}

macro_rules! integer_test {
    ($test:ident, $T:ty, $defines:literal) => {
        #[test]
        fn $test() {
            let values = INTEGERS.map(|value| value as $T);
            let operate = |(a, b): ($T, $T)| {
                let divisor = if <$T>::MIN.checked_div(b).is_some() { b } else { 1 };
                [
                    a.wrapping_add(b),
                    a.wrapping_sub(b),
                    a.wrapping_mul(b),
                    a.wrapping_neg(),
                    a & b,
                    a | b,
                    a ^ b,
                    !a & b,
                    a.wrapping_shl(b as u32),
                    a.wrapping_shr(b as u32),
                    a / divisor,
                    a % divisor,
                    a / 7,
                    a % 10,
                    a / 8,
                    a % 16,
                    (a < b).into(),
                    (a >= b).into(),
                    (a == b).into(),
                    a.min(b),
                    a.max(b),
                    a.wrapping_mul(100).wrapping_add(77),
                ]
            };
            let convert = |a: $T| {
                let narrow: [i64; 6] = [
                    (a as i8).into(),
                    (a as u8).into(),
                    (a as i16).into(),
                    (a as u16).into(),
                    (a as i32).into(),
                    (a as u32).into(),
                ];
                narrow.into_iter().chain([a as i64, (a != 0).into()])
            };
            let expected: Vec<$T> = pairs(&values).flat_map(operate).collect();
            let converted: Vec<i64> = values.into_iter().flat_map(convert).collect();
            let n = values.len();
            for_each_variant("integers.cl", $defines, |program, options| {
                for (kernel, global, local) in
                    [("varying", [n, n], [n, 1]), ("uniform", [2 * n, n], [2, 1])]
                {
                    let out = buffer(&vec![0x55 as $T; expected.len()]);
                    run(program, kernel, &[&buffer(&values), &out], &global, &local);
                    assert_same(&read(&out), &expected, format!("{kernel} in {options}"));
                }
                let integers = buffer(&vec![3i64; 8 * n]);
                let floats = buffer(&vec![3f32; n]);
                run(program, "convert", &[&buffer(&values), &integers, &floats], &[n], &[]);
                assert_same(&read(&integers), &converted, options);
                assert_same(&read(&floats), &values.map(|a| a as f32), options);
            });
        }
    };
}

integer_test!(chars, i8, "-DT=char -DU=uchar -DW=uint");
integer_test!(uchars, u8, "-DT=uchar -DU=uchar -DW=uint");
integer_test!(shorts, i16, "-DT=short -DU=ushort -DW=uint");
integer_test!(ushorts, u16, "-DT=ushort -DU=ushort -DW=uint");
integer_test!(ints, i32, "-DT=int -DU=uint -DW=uint");
integer_test!(uints, u32, "-DT=uint -DU=uint -DW=uint");
integer_test!(longs, i64, "-DT=long -DU=ulong -DW=ulong");
integer_test!(ulongs, u64, "-DT=ulong -DU=ulong -DW=ulong");

#[test]
fn floats() {
    let infinity = f32::INFINITY;
    let nan = f32::NAN;
    let values = [
        0.0,
        -0.0,
        1.0,
        -1.5,
        0.1,
        1.0000001,
        -7e8,
        16_777_215.0,
        3e38,
        1e-15,
        infinity,
        -infinity,
        nan,
    ];
    // Bits tell the two zeros apart, but one NaN is as good as another.
    let bits = |x: f32| if x.is_nan() { u32::MAX } else { x.to_bits() };
    let operate = |(a, b): (f32, f32)| {
        [
            a + b,
            a - b,
            a * b,
            -a * b.abs(),
            -a.abs() - b,
            a.mul_add(-b, a),
            2.5 * a + 1.0,
            if a < b { a } else { b },
        ]
    };
    let relate = |(a, b): (f32, f32)| {
        let unordered = a.is_nan() || b.is_nan();
        let truths =
            [a < b, a <= b, a == b, a != b, unordered || a >= b, unordered || a < b, a.is_nan()];
        truths.map(i32::from).into_iter().chain([if a.abs() < 1e9 { a as i32 } else { 0 }])
    };
    let expected: Vec<_> = pairs(&values).flat_map(operate).map(bits).collect();
    let expected_relations: Vec<_> = pairs(&values).flat_map(relate).collect();
    for_each_variant("floats.cl", "", |program, options| {
        let out = buffer(&vec![9f32; expected.len()]);
        let relations = buffer(&vec![9i32; expected.len()]);
        run(program, "operate", &[&buffer(&values), &out, &relations], &[values.len(); 2], &[]);
        assert_same(&read(&out).into_iter().map(bits).collect::<Vec<_>>(), &expected, options);
        assert_same(&read(&relations), &expected_relations, options);
    });
}
