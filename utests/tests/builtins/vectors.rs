//! The functions that work across a vector's lanes, and its loads and stores.

use crate::case::{Case, WIDTHS, evaluate, samples};
use crate::rounding::{ROUNDINGS, to_float};
use crate::scalar::{DOUBLE, FLOAT, FLOATS, HALF, signed, unsigned};
use utests::{assert_same, buffer, build, has_type, read, run};

fn length(x: &[f64]) -> f64 {
    x.iter().fold(0.0, |sum, lane| lane.hypot(sum))
}

fn distance(x: &[f64], y: &[f64]) -> f64 {
    length(&x.iter().zip(y).map(|(x, y)| x - y).collect::<Vec<_>>())
}

/// One lane of a result, from whole vectors.
type Lane = fn(&[f64], &[f64], usize) -> f64;

/// The expression, its reference, and how its result grows with its arguments.
const GEOMETRY: [(&str, Lane, i32); 9] = [
    ("(R)length(x)", |x, _, _| length(x), 1),
    ("(R)distance(x, y)", |x, y, _| distance(x, y), 1),
    ("normalize(x)", |x, _, lane| x[lane] / length(x), 0),
    ("(R)dot(x, y)", |x, y, _| x.iter().zip(y).map(|(x, y)| x * y).sum(), 2),
    ("mix(x, y, (R)0.25f)", |x, y, lane| 0.75 * x[lane] + 0.25 * y[lane], 2),
    ("smoothstep((R)-2, (R)2, x)", |x, _, i| ((x[i] + 2.0) / 4.0).powi(2) * (2.0 - x[i] / 2.0), 2),
    ("(R)fast_distance(x, y) + fast_length(x)", |x, y, _| distance(x, y) + length(x), 2),
    ("fast_normalize(x)", |x, _, lane| x[lane] / length(x), 2),
    (
        "cross(x, y)",
        |x, y, i| {
            if i == 3 {
                0.0
            } else {
                x[(i + 1) % 3] * y[(i + 2) % 3] - x[(i + 2) % 3] * y[(i + 1) % 3]
            }
        },
        2,
    ),
];

#[test]
fn geometry_is_accurate_and_lengths_neither_overflow_nor_underflow() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut cases = Vec::new();
    let mut checks = Vec::new();
    for (ty, (extreme, tolerance)) in
        FLOATS.into_iter().zip([(1e3, 4e-3), (1e30, 1e-6), (1e300, 2e-15)])
    {
        for ((expression, reference, power), lanes) in
            GEOMETRY.into_iter().flat_map(|g| (1..=4).map(move |n| (g, n)))
        {
            if expression.contains("fast") && ty != FLOAT
                || expression.starts_with("cross") && lanes < 3
            {
                continue;
            }
            let scales = if power < 2 { [1.0, extreme, 1.0 / extreme] } else { [1.0; 3] };
            let mut row =
                |scale: f64| [0; 2].map(|_| ty.near((rng.f64() * 2.0 - 1.0) * scale)).to_vec();
            let rows = (0..36).map(|index| row(scales[index / 12])).collect();
            cases.push(Case { rows, ..Case::new(expression, lanes, ty, &[ty; 2], 0) });
            checks.push((reference, scales.map(|scale| tolerance * scale.powi(power))));
        }
    }
    for ((case, (reference, tolerances)), results) in
        cases.iter().zip(checks).zip(evaluate(&cases, ""))
    {
        for (index, bits) in results.into_iter().enumerate() {
            let rows = &case.rows[index - index % case.lanes..][..case.lanes];
            let [x, y] = [0, 1].map(|column| {
                rows.iter().map(|row| case.result.real(row[column])).collect::<Vec<_>>()
            });
            let actual = case.result.real(bits);
            let exact = reference(&x, &y, index % case.lanes);
            assert!(
                (actual - exact).abs() <= tolerances[index / 12],
                "{}: {actual:e}, not {exact:e}",
                case.describe(&case.rows[index])
            );
        }
    }
}

#[test]
fn normalizing_a_huge_vector_keeps_its_small_lanes() {
    // The third lane's result is normal, and would not be if the vector were shrunk first.
    let lanes = [1.3e19, -7.8e9, 2.3e-19, 1.1e19];
    let rows = lanes.map(|lane| vec![FLOAT.near(lane)]).into();
    let case = Case { rows, ..Case::new("normalize(x)", 4, FLOAT, &[FLOAT], 0) };
    for (lane, bits) in lanes.iter().zip(evaluate([&case], "").remove(0)) {
        let ratio = FLOAT.real(bits) / (lane / length(&lanes));
        assert!((ratio - 1.0).abs() < 5e-7, "{lane:e} is off by a factor of {ratio}");
    }
}

#[test]
fn normalized_lanes_just_below_one_are_within_three_ulp() {
    let mut rng = fastrand::Rng::with_seed(9);
    let rows = (0..9600).map(|lane| vec![FLOAT.near((1.0 + rng.f64()) / [1.0, 1e3][lane % 2])]);
    let case = Case { rows: rows.collect(), ..Case::new("normalize(x)", 2, FLOAT, &[FLOAT], 0) };
    for (rows, results) in case.rows.chunks(2).zip(evaluate([&case], "")[0].chunks(2)) {
        let x = [FLOAT.real(rows[0][0]), FLOAT.real(rows[1][0])];
        let ulps = (FLOAT.real(results[0]) - x[0] / length(&x)) * 2f64.powi(24);
        assert!(ulps.abs() <= 3.0, "{ulps} ULP for {x:?}");
    }
}

#[test]
fn shuffles_and_reductions_see_every_lane() {
    type Lane = fn(&[Vec<u64>], usize, u32) -> u64;
    let functions: [(&str, Lane); 4] = [
        ("shuffle(x, z)", |rows, lane, _| rows[rows[lane][2] as usize % rows.len()][0]),
        ("shuffle2(x, y, z)", |rows, lane, _| {
            let index = rows[lane][2] as usize;
            rows[index % rows.len()][index / rows.len() % 2]
        }),
        ("(R)any(x)", |rows, _, bits| rows.iter().any(|row| row[0] >> (bits - 1) != 0).into()),
        ("(R)all(x)", |rows, _, bits| rows.iter().all(|row| row[0] >> (bits - 1) != 0).into()),
    ];
    for (bits, lanes) in [(8, 16), (16, 8), (32, 2), (64, 4)] {
        let ty = signed(bits);
        let mask = unsigned(bits);
        let cases =
            functions.map(|(expression, _)| Case::new(expression, lanes, ty, &[ty, ty, mask], 200));
        for ((case, (_, lane)), results) in cases.iter().zip(functions).zip(evaluate(&cases, "")) {
            let expected =
                case.rows.chunks(lanes).flat_map(|rows| (0..lanes).map(|i| lane(rows, i, bits)));
            assert_same(&results, &expected.collect::<Vec<_>>(), &case.expression);
        }
    }
}

#[test]
fn halves_are_stored_in_every_rounding_and_loaded_exactly() {
    let widths = WIDTHS.into_iter().cycle();
    let modes = [FLOAT, DOUBLE]
        .into_iter()
        .filter(|ty| has_type(ty.name))
        .flat_map(|ty| ROUNDINGS.map(|rounding| (ty, rounding)));
    for ((ty, rounding), lanes) in modes.zip(widths) {
        let n = if lanes == 1 { String::new() } else { lanes.to_string() };
        let is_aligned = lanes > 1 && ty == FLOAT;
        let a = if is_aligned { "a" } else { "" };
        let source = format!(
            "kernel void k(global {t} *in, global half *halves, global float *out) {{
                size_t i = get_global_id(0);
                union {{ {t}{n} vector; {t} lanes[{lanes}]; }} x;
                union {{ float{n} vector; float lanes[{lanes}]; }} y;
                for (int j = 0; j < {lanes}; j++) x.lanes[j] = in[i * {lanes} + j];
                vstore{a}_half{n}{rounding}(x.vector, i, halves);
                y.vector = vload{a}_half{n}(i, halves);
                for (int j = 0; j < {lanes}; j++) out[i * {lanes} + j] = y.lanes[j];
            }}",
            t = ty.name
        );
        let rows: Vec<u64> = samples(&[ty], 300)
            .concat()
            .into_iter()
            .map(|x| if ty.real(x).is_nan() || ty.may_flush(ty.real(x)) { 0 } else { x })
            .collect();
        let input = buffer(&ty.bytes(rows.iter().copied()));
        let halves = buffer(&vec![0u16; 2 * rows.len()]);
        let out = buffer(&vec![0f32; rows.len()]);
        run(&build(&source, ""), "k", &[&input, &halves, &out], &[rows.len() / lanes], &[]);

        let rounded: Vec<u64> =
            rows.iter().map(|&bits| to_float(HALF, ty, bits, rounding)).collect();
        let stride = if is_aligned { lanes.next_power_of_two() } else { lanes };
        let mut stored = vec![0; 2 * rows.len()];
        for (index, &bits) in rounded.iter().enumerate() {
            stored[index / lanes * stride + index % lanes] = bits as u16;
        }
        assert_same(&read(&halves), &stored, &source);
        assert_same(
            &read(&out),
            &rounded.iter().map(|&bits| HALF.real(bits) as f32).collect::<Vec<_>>(),
            &source,
        );
    }
}
