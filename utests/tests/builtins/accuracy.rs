//! Measures functions' errors against the host's `long double`.

use crate::case::{Case, WIDTHS, evaluate};
use crate::scalar::{FLOATS, Scalar, signed};
use std::fs::{self, File};
use std::process::Command;
use utests::succeed;

/// Random arguments for each function and type, beyond the edge cases.
pub const SAMPLES: usize = 1000;

struct Function<'a> {
    case: Case,
    limit: f64,
    reference: &'a str,
    zeros_have_signs: bool,
}

fn parse(line: &str, column: usize, lanes: usize) -> Function<'_> {
    let [expression, limits, reference] =
        line.splitn(3, " | ").map(str::trim).collect::<Vec<_>>()[..]
    else {
        panic!("bad line: {line}");
    };
    let ty = FLOATS[column];
    let uses = |name| expression.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
    let second = if expression.starts_with('#') { signed(32) } else { ty };
    let parameters = &[ty, second, ty][..1 + usize::from(uses("y")) + usize::from(uses("z"))];
    let mut case =
        Case::new(expression.trim_start_matches(['#', '~']), lanes, ty, parameters, SAMPLES);
    if expression.contains("pow") {
        spread_powers(&mut case);
    }
    Function {
        case,
        limit: limits.split(' ').nth(column).unwrap().parse().unwrap(),
        reference,
        zeros_have_signs: !expression.starts_with('~'),
    }
}

/// Random powers nearly all overflow or underflow. These cover the range, from bases that come
/// ever closer to 1, where a logarithm's error grows most.
fn spread_powers(case: &mut Case) {
    let [base, exponent] = case.parameters[..] else { unreachable!("a power has two arguments") };
    let range = base.real(base.near(f64::INFINITY) - 1).log2();
    let mut rng = fastrand::Rng::with_seed(7);
    for row in case.rows.iter_mut().rev().take(SAMPLES / 2) {
        let mut signed = || rng.f64() * 2.0 - 1.0;
        row[0] = base.near((signed() * (signed().powi(3) * 12.0 - 2.0).exp2().min(4.0)).exp2());
        let y = signed() * range / base.real(row[0]).log2();
        row[1] = if exponent.is_float() { exponent.near(y) } else { exponent.saturate(y as i128) };
    }
}

/// For each row of each function, the result as a sum of two doubles.
fn references(functions: &[Function]) -> Vec<[f64; 2]> {
    let folder = tempfile::tempdir().unwrap();
    let [source, program, input] = ["a.c", "a", "input"].map(|name| folder.path().join(name));
    let mut text = format!(
        "{}static real evaluate(int f, real x, real y, real z) {{\n",
        include_str!("reference.c")
    );
    let mut rows: Vec<[f64; 4]> = Vec::new();
    for (index, Function { case, reference, .. }) in functions.iter().enumerate() {
        text += &format!("if (f == {index}) return {reference};\n");
        rows.extend(case.rows.iter().map(|row| {
            let mut numbers = [index as f64; 4];
            for ((number, ty), &bits) in numbers[1..].iter_mut().zip(&case.parameters).zip(row) {
                *number = if ty.is_float() { ty.real(bits) } else { ty.whole(bits) as f64 };
            }
            numbers
        }));
    }
    fs::write(&source, text + "return 0; }").unwrap();
    fs::write(&input, bytemuck::cast_slice(&rows)).unwrap();
    succeed(Command::new("cc").arg("-o").args([&program, &source]).arg("-lm"));
    let output = Command::new(program).stdin(File::open(input).unwrap()).output().unwrap().stdout;
    assert_eq!(output.len(), rows.len() * size_of::<[f64; 2]>());
    output.chunks(size_of::<[f64; 2]>()).map(bytemuck::pod_read_unaligned).collect()
}

fn ulps(function: &Function, actual: f64, [high, low]: [f64; 2]) -> f64 {
    let ty = function.case.result;
    let infinity = ty.near(f64::INFINITY);
    let largest = ty.real(infinity - 1);
    let verdict = |is_right: bool| if is_right { 0.0 } else { f64::INFINITY };
    if high == 0.0 && actual == 0.0 && function.zeros_have_signs {
        return verdict(high.is_sign_negative() == actual.is_sign_negative());
    }
    if high.is_nan() || actual.is_nan() {
        return verdict(high.is_nan() && actual.is_nan());
    }
    if high.is_infinite() || actual.is_infinite() && high.abs() > largest {
        return verdict(actual == f64::INFINITY.copysign(high));
    }
    // The gap between the two floats that the reference lies between.
    let mut below = ty.near(high.abs()).min(infinity - 2);
    if ty.real(below) > high.abs() {
        below -= 1;
    }
    let gap = ty.real(below + 1) - ty.real(below);
    // An overflow counts as the first number past the largest.
    let beyond = if actual.is_infinite() { gap.copysign(actual) } else { 0.0 };
    ((actual.clamp(-largest, largest) - high + beyond - low) / gap).abs()
}

/// One row's result.
struct Outcome<'a> {
    row: &'a [u64],
    actual: f64,
    exact: f64,
    ulps: f64,
}

/// The row with the greatest error. Each takes one of the `references`.
fn worst<'a>(
    function: &'a Function,
    results: Vec<u64>,
    references: impl Iterator<Item = [f64; 2]>,
) -> Outcome<'a> {
    let case = &function.case;
    let outcomes = case.rows.iter().zip(results).zip(references).map(|((row, bits), exact)| {
        let actual = case.result.real(bits);
        let is_flushed = actual == 0.0 && case.result.may_flush(exact[0]) || case.may_flush(row);
        let ulps = if is_flushed { 0.0 } else { ulps(function, actual, exact) };
        Outcome { row, actual, exact: exact[0], ulps }
    });
    outcomes.max_by(|a, b| a.ulps.total_cmp(&b.ulps)).unwrap()
}

/// Holds each function of `table` to its limit for `ty`. Without that type, they must be refused.
pub fn sweep(table: &str, ty: Scalar, options: &str) {
    let column = FLOATS.iter().position(|&float| float == ty).unwrap();
    let lines = table.trim().lines().enumerate();
    let functions: Vec<Function> =
        lines.map(|(row, line)| parse(line, column, WIDTHS[(row + column) % 3])).collect();
    let results = evaluate(functions.iter().map(|function| &function.case), options);
    let (functions, results): (Vec<_>, Vec<_>) =
        functions.into_iter().zip(results).filter(|(function, _)| function.case.applies()).unzip();
    let mut references = references(&functions).into_iter();
    let mut faults = Vec::new();
    for (function, results) in functions.iter().zip(results) {
        let Outcome { row, actual, exact, ulps } = worst(function, results, &mut references);
        let report =
            format!("{ulps:.2} ULP: {} gave {actual:e} for {exact:e}", function.case.describe(row));
        println!("{report}");
        // The reference itself is rounded, 11 bits below a double.
        if ulps > function.limit * 1.002 {
            faults.push(report);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
