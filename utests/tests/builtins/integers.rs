//! Integer functions and operators, and the relational functions.

use crate::case::{BATCH, Case, Reference, WIDTHS, assert_exact};
use crate::scalar::{FLOATS, INTEGERS, Scalar, signed, unsigned};

type Function = fn(Scalar, i128, i128, i128) -> Option<i128>;

fn high_product(ty: Scalar, x: i128, y: i128) -> i128 {
    x.wrapping_mul(y) >> ty.bits
}

fn saturated(ty: Scalar, number: i128) -> Option<i128> {
    Some(ty.saturate(number).into())
}

fn divides(ty: Scalar, x: i128, y: i128) -> bool {
    y != 0 && ty.whole(ty.wrap(x / y)) == x / y
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("CONVERT(abs(x))", |_, x, _, _| Some(x.abs())),
    ("CONVERT(abs_diff(x, y))", |_, x, y, _| Some((x - y).abs())),
    ("add_sat(x, y)", |ty, x, y, _| saturated(ty, x + y)),
    ("sub_sat(x, y)", |ty, x, y, _| saturated(ty, x - y)),
    ("mad_sat(x, y, z)", |ty, x, y, z| saturated(ty, x.saturating_mul(y).saturating_add(z))),
    ("hadd(x, y)", |_, x, y, _| Some((x + y) >> 1)),
    ("rhadd(x, y)", |_, x, y, _| Some((x + y + 1) >> 1)),
    ("min(x, y)", |_, x, y, _| Some(x.min(y))),
    ("max(x, y)", |_, x, y, _| Some(x.max(y))),
    ("clamp(x, y, z)", |_, x, y, z| (y <= z).then(|| x.clamp(y, z))),
    ("clz(x)", |ty, x, _, _| Some((ty.wrap(x).leading_zeros() + ty.bits - 64).into())),
    ("ctz(x)", |ty, x, _, _| Some(x.trailing_zeros().min(ty.bits).into())),
    ("popcount(x)", |ty, x, _, _| Some(ty.wrap(x).count_ones().into())),
    ("mul_hi(x, y)", |ty, x, y, _| Some(high_product(ty, x, y))),
    ("mad_hi(x, y, z)", |ty, x, y, z| Some(high_product(ty, x, y) + z)),
    ("rotate(x, y)", |ty, x, y, _| {
        let moved = u128::from(ty.wrap(x)) << (y as u32 % ty.bits);
        Some((moved | moved >> ty.bits) as i128)
    }),
    ("bitselect(x, y, z)", |_, x, y, z| Some(x & !z | y & z)),
    ("x / y", |ty, x, y, _| divides(ty, x, y).then(|| x / y)),
    ("x % y", |ty, x, y, _| divides(ty, x, y).then(|| x % y)),
    ("x / (R)7 + x % (R)10", |_, x, _, _| Some(x / 7 + x % 10)),
];

#[test]
fn integer_functions_are_exact() {
    let mut tests = Vec::new();
    for (column, ty) in INTEGERS.into_iter().enumerate() {
        for (row, &(expression, function)) in FUNCTIONS.iter().enumerate() {
            let reference: Reference = Box::new(move |x| {
                function(ty, ty.whole(x[0]), ty.whole(x[1]), ty.whole(x[2])).map(|n| ty.wrap(n))
            });
            let lanes = WIDTHS[(row + column) % WIDTHS.len()];
            tests.push((Case::new(expression, lanes, ty, &[ty; 3], 400), reference));
        }
    }
    assert_exact(tests, "-cl-std=CL3.0");
}

#[test]
fn halves_join_and_short_factors_multiply() {
    let mut tests: Vec<(Case, Reference)> = Vec::new();
    for (high, lanes) in INTEGERS.into_iter().zip(WIDTHS) {
        let wide = if high.is_signed() { signed(2 * high.bits) } else { unsigned(2 * high.bits) };
        let low = unsigned(high.bits);
        let case = Case::new("upsample(x, y)", lanes, wide, &[high, low], 50);
        tests.push((case, Box::new(move |x| Some(x[0] << high.bits | x[1]))));
    }
    for ty in [signed(32), unsigned(32)] {
        let case =
            Case::new("mad24(x >> 8, y >> 8, z) + mul24(x >> 8, z >> 8)", 4, ty, &[ty; 3], 50);
        let reference = move |[x, y, z]: [i128; 3]| ty.wrap((x >> 8) * ((y >> 8) + (z >> 8)) + z);
        tests.push((case, Box::new(move |x| Some(reference([0, 1, 2].map(|i| ty.whole(x[i])))))));
    }
    assert_exact(tests, "");
}

#[test]
fn bit_fields_of_every_place_and_length() {
    type Field = fn(Scalar, u128, u32, u32) -> u128;
    let functions: [(&str, Field); 4] = [
        ("bitfield_insert(x, ~x, OFFSET, COUNT)", |_, x, offset, count| {
            x ^ ((!x << offset ^ x) & ((1 << count) - 1) << offset)
        }),
        ("bitfield_extract_unsigned(x, OFFSET, COUNT)", |_, x, offset, count| {
            x >> offset & ((1 << count) - 1)
        }),
        ("bitfield_extract_signed(x, OFFSET, COUNT)", |_, x, offset, count| {
            let field = x >> offset & ((1 << count) - 1);
            field.wrapping_sub(field << 1 & 1 << count)
        }),
        ("bit_reverse(x)", |ty, x, _, _| x.reverse_bits() >> (128 - ty.bits)),
    ];
    let mut tests: Vec<(Case, Reference)> = Vec::new();
    for (column, ty) in INTEGERS.into_iter().enumerate() {
        let fields = (0..=ty.bits).flat_map(|at| (0..=ty.bits - at).map(move |count| [at, count]));
        let fields = Vec::from_iter(fields);
        for (row, (call, function)) in functions.into_iter().enumerate() {
            let lanes = WIDTHS[(row + column) % WIDTHS.len()];
            let first = if lanes == 1 { "" } else { ".x" };
            let call = call.replace("OFFSET", &format!("y{first}"));
            let call = call.replace("COUNT", &format!("z{first}")).replace("~x", "(R)~x");
            let parameters = [ty, unsigned(32), unsigned(32)];
            let mut case = Case::new(&format!("CONVERT({call})"), lanes, ty, &parameters, 0);
            // The lanes of a vector share one field.
            let mut rng = fastrand::Rng::with_seed(5);
            let each_lane = fields.iter().flat_map(|field| std::iter::repeat_n(field, lanes));
            let rows =
                each_lane.map(|&[at, count]| vec![ty.random(&mut rng), at.into(), count.into()]);
            case.rows = rows.collect();
            case.rows.resize(case.rows.len().next_multiple_of(BATCH), vec![0; 3]);
            let reference = move |x: &[u64]| function(ty, x[0].into(), x[1] as u32, x[2] as u32);
            tests.push((case, Box::new(move |x| Some(ty.wrap(reference(x) as i128)))));
        }
    }
    assert_exact(tests, "");
}

#[test]
fn dot_products_saturate_only_their_accumulation() {
    for options in ["", "-cl-std=CL3.0"] {
        let mut tests: Vec<(Case, Reference)> = Vec::new();
        let [u, s] = [unsigned(8), signed(8)];
        for (signs, a, b) in [("uu", u, u), ("ss", s, s), ("us", u, s), ("su", s, u)] {
            let ty = if signs == "uu" { unsigned(32) } else { signed(32) };
            let dot = move |x: &[u64]| -> i128 {
                let product = |at: u32| a.whole(x[0] >> at & 0xff) * b.whole(x[1] >> at & 0xff);
                [0, 8, 16, 24].map(product).iter().sum()
            };
            let case =
                |call: String| Case::new(&call, 1, ty, &[unsigned(32), unsigned(32), ty], 200);
            let vectors = format!("(as_{}4(x), as_{}4(y)", a.name, b.name);
            for form in [vectors, format!("_4x8packed_{signs}_{}(x, y", ty.name)] {
                tests.push((case(format!("dot{form})")), Box::new(move |x| Some(ty.wrap(dot(x))))));
                let accumulated = move |x: &[u64]| Some(ty.saturate(dot(x) + ty.whole(x[2])));
                tests.push((case(format!("dot_acc_sat{form}, z)")), Box::new(accumulated)));
            }
        }
        // The same program can still multiply floats.
        let floats = "dot(convert_float2(as_uchar4(x).lo), (float2)(1, 256))";
        let case = Case::new(floats, 1, unsigned(32), &[unsigned(32)], 10);
        tests.push((case, Box::new(|x| Some(x[0] & 0xffff))));
        assert_exact(tests, options);
    }
}

#[test]
fn long_long_has_128_bits() {
    type Wide = fn(u128, u128, u128) -> u128;
    let functions: [(&str, Wide); 6] = [
        ("x * 0x9e3779b97f4a7c15ULL >> 37", |x, _, _| (x * 0x9e37_79b9_7f4a_7c15) >> 37),
        ("(1ULL * x * y + z) % (z | 1)", |x, y, z| (x * y + z) % (z | 1)),
        ("(1ULL * x * y * z - x) >> (z & 127)", |x, y, z| {
            (x * y).wrapping_mul(z).wrapping_sub(x) >> (z & 127)
        }),
        ("(1ULL * x << (y & 127)) >> 64", |x, y, _| x << (y & 127) >> 64),
        ("1ULL * x * y < 1ULL * z * z", |x, y, z| (x * y < z * z).into()),
        ("((long)x * 3LL - y) / ((long)z | 1) >> 2", |x, y, z| {
            (((i128::from(x as i64) * 3 - y as i128) / i128::from(z as i64 | 1)) >> 2) as u128
        }),
    ];
    let ty = unsigned(64);
    let tests = functions.map(|(expression, function)| {
        let reference: Reference =
            Box::new(move |x| Some(function(x[0].into(), x[1].into(), x[2].into()) as u64));
        (Case::new(expression, 1, ty, &[ty; 3], 100), reference)
    });
    assert_exact(tests.into(), "");
}

#[test]
fn tests_give_one_for_scalars_and_all_ones_for_vectors() {
    type Test = fn(f64, f64, f64) -> bool;
    let relations: [(&str, Test); 14] = [
        ("isequal(x, y)", |x, y, _| x == y),
        ("isnotequal(x, y)", |x, y, _| x != y),
        ("isgreater(x, y)", |x, y, _| x > y),
        ("isgreaterequal(x, y)", |x, y, _| x >= y),
        ("isless(x, y)", |x, y, _| x < y),
        ("islessequal(x, y)", |x, y, _| x <= y),
        ("islessgreater(x, y)", |x, y, _| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
        ("isordered(x, y)", |x, y, _| x.partial_cmp(&y).is_some()),
        ("isunordered(x, y)", |x, y, _| x.partial_cmp(&y).is_none()),
        ("isfinite(x)", |x, _, _| x.is_finite()),
        ("isinf(x)", |x, _, _| x.is_infinite()),
        ("isnan(x)", |x, _, _| x.is_nan()),
        ("isnormal(x)", |x, _, least| x.is_finite() && x.abs() >= least),
        ("signbit(x)", |x, _, _| x.is_sign_negative()),
    ];
    let least_normals =
        [half::f16::MIN_POSITIVE.into(), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE];
    let mut tests: Vec<(Case, Reference)> = Vec::new();
    for (ty, least) in FLOATS.into_iter().zip(least_normals) {
        for (expression, relation) in relations {
            for (lanes, result, truth) in [(1, signed(32), 1), (3, signed(ty.bits), -1)] {
                let holds = move |x: &[u64]| relation(ty.real(x[0]), ty.real(x[1]), least);
                let case = Case::new(expression, lanes, result, &[ty; 2], 50);
                tests.push((
                    case,
                    Box::new(move |x| Some(result.wrap(truth * i128::from(holds(x))))),
                ));
            }
        }
    }
    assert_exact(tests, "");
}

#[test]
fn select_tests_all_of_a_scalar_and_the_top_bit_of_a_lane() {
    let mut tests: Vec<(Case, Reference)> = Vec::new();
    for ty in INTEGERS.into_iter().chain(FLOATS) {
        let masks = [signed(ty.bits), unsigned(ty.bits)];
        for (lanes, mask) in [1, 1, 2, 8].into_iter().zip(masks.into_iter().cycle()) {
            let shift = if lanes == 1 { 0 } else { ty.bits - 1 };
            let case = Case::new("select(x, y, z)", lanes, ty, &[ty, ty, mask], 50);
            tests.push((case, Box::new(move |x| Some(x[usize::from(x[2] >> shift != 0)]))));
        }
    }
    assert_exact(tests, "");
}
