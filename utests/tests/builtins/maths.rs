//! The accuracy of the maths functions, against the host's `long double`.

use crate::accuracy::{SAMPLES, sweep};
use crate::case::{Case, Reference, assert_exact, evaluate};
use crate::scalar::{DOUBLE, FLOAT, FLOATS, HALF};

/// OpenCL C; the limits in ULP for half, float and double; C. A limit of 0.5 means correct
/// rounding. `y` is an int where the function is marked `#`, and a zero's sign is free where `~`.
const FUNCTIONS: &str = "
    x + y                 | 0.5 0.5 0.5 | x + y
    x * y                 | 0.5 0.5 0.5 | x * y
    x / y                 | 1 2.5 0.5   | x / y
    fma(x, y, z)          | 0.5 0.5 0.5 | fmal(x, y, z)
    sqrt(x)               | 1 3 0.5     | sqrtl(x)
    rsqrt(x)              | 1 2 2       | 1 / sqrtl(x)
    cbrt(x)               | 2 2 2       | cbrtl(x)
    hypot(x, y)           | 2 4 4       | hypotl(x, y)
    exp(x)                | 2 3 3       | expl(x)
    exp2(x)               | 2 3 3       | exp2l(x)
    exp10(x)              | 2 3 3       | exp10l(x)
    expm1(x)              | 2 3 3       | expm1l(x)
    log(x)                | 2 3 3       | logl(x)
    log2(x)               | 2 3 3       | log2l(x)
    log10(x)              | 2 3 3       | log10l(x)
    log1p(x)              | 2 2 2       | log1pl(x)
    pow(x, y)             | 4 16 16     | powl(x, y)
    powr(x, y)            | 4 16 16     | pow_r(x, y)
  # pown(x, y)            | 4 16 16     | powl(x, y)
  # rootn(x, y)           | 4 16 16     | root_n(x, y)
    sin(x)                | 2 4 4       | sinl(x)
    cos(x)                | 2 4 4       | cosl(x)
    tan(x)                | 2 5 5       | tanl(x)
    sincos(x, &r)         | 2 4 4       | sinl(x)
    sincos(x, &r), r      | 2 4 4       | cosl(x)
    sinpi(x)              | 2 4 4       | sin_pi(x)
    cospi(x)              | 2 4 4       | cos_pi(x) + 0
    tanpi(x)              | 2 6 6       | sin_pi(x) / (cos_pi(x) + 0)
    asin(x)               | 2 4 4       | asinl(x)
    acos(x)               | 2 4 4       | acosl(x)
    atan(x)               | 2 5 5       | atanl(x)
    atan2(x, y)           | 2 6 6       | atan2l(x, y)
    asinpi(x)             | 2 5 5       | asinl(x) / M_PIl
    acospi(x)             | 2 5 5       | acosl(x) / M_PIl
    atanpi(x)             | 2 5 5       | atanl(x) / M_PIl
    atan2pi(x, y)         | 2 6 6       | atan2l(x, y) / M_PIl
    sinh(x)               | 2 4 4       | sinhl(x)
    cosh(x)               | 2 4 4       | coshl(x)
    tanh(x)               | 2 5 5       | tanhl(x)
    asinh(x)              | 2 4 4       | asinhl(x)
    acosh(x)              | 2 4 4       | acoshl(x)
    atanh(x)              | 2 5 5       | atanhl(x)
    erf(x)                | 4 16 16     | erfl(x)
    erfc(x)               | 4 16 16     | erfcl(x)
    tgamma(x)             | 4 16 16     | tgammal(x)
  ~ lgamma(fabs(x))       | 4 16 16     | lgammal(fabsl(x))
  ~ lgamma_r(fabs(x), &n) | 4 16 16     | lgammal(fabsl(x))
    1 + fabs(lgamma(x))   | 4 16 16     | 1 + fabsl(lgammal(x))
    lgamma_r(x, &n), isfinite(x) ? CONVERT(n) : (R)0 | 0 0 0 | gamma_sign(x)
    fmod(x, y)            | 0 0 0       | fmodl(x, y)
    remainder(x, y)       | 0 0 0       | remainderl(x, y)
    remquo(x, y, &n)      | 0 0 0       | remainderl(x, y)
    remquo(x, y, &n), CONVERT(n % 8) | 0 0 0 | quotient(x, y)
    floor(x)              | 0 0 0       | floorl(x)
    ceil(x)               | 0 0 0       | ceill(x)
    trunc(x)              | 0 0 0       | truncl(x)
    rint(x)               | 0 0 0       | rintl(x)
    round(x)              | 0 0 0       | roundl(x)
    modf(x, &r)           | 0 0 0       | modfl(x, &y)
    modf(x, &r), r        | 0 0 0       | truncl(x)
    fract(x, &r)          | 1 1 1       | x == 0 || isinf(x) ? copysignl(0, x) : x - floorl(x)
    fract(x, &r), r       | 0 0 0       | floorl(x)
    frexp(x, &n)          | 0 0 0       | frexpl(x, &(int){0})
    frexp(x, &n), CONVERT(n) | 0 0 0    | exponent(x)
  # ldexp(x, y)           | 0.5 0.5 0.5 | ldexpl(x, y)
    logb(x)               | 0 0 0       | logbl(x)
    CONVERT(clamp(ilogb(x), -2000, 2000)) | 0 0 0 | fmaxl(fminl(logbl(x), 2000), -2000)
    fabs(x)               | 0 0 0       | fabsl(x)
    copysign(x, y)        | 0 0 0       | copysignl(x, y)
    fdim(x, y)            | 0.5 0.5 0.5 | fdiml(x, y)
  ~ fmin(x, y)            | 0 0 0       | fminl(x, y)
  ~ fmax(x, y)            | 0 0 0       | fmaxl(x, y)
  ~ maxmag(x, y)          | 0 0 0       | fmaxmagl(x, y)
  ~ minmag(x, y)          | 0 0 0       | fminmagl(x, y)
    degrees(x)            | 2 2 2       | x * 180 / M_PIl
    radians(x)            | 2 2 2       | x / 180 * M_PIl
    sign(x)               | 0 0 0       | isnan(x) ? 0 : x == 0 ? x : copysignl(1, x)
    step(x, y)            | 0 0 0       | !(y < x)
";

/// The `half_` functions, over the range that they promise.
const REDUCED_PRECISION: &str = "
    half_divide(x, y) | 0 8192 0 | x / y
    half_recip(x)     | 0 8192 0 | 1 / x
    half_sqrt(x)      | 0 8192 0 | sqrtl(x)
    half_rsqrt(x)     | 0 8192 0 | 1 / sqrtl(x)
    half_exp(x)       | 0 8192 0 | expl(x)
    half_exp2(x)      | 0 8192 0 | exp2l(x)
    half_exp10(x)     | 0 8192 0 | exp10l(x)
    half_log(x)       | 0 8192 0 | logl(x)
    half_log2(x)      | 0 8192 0 | log2l(x)
    half_log10(x)     | 0 8192 0 | log10l(x)
    half_powr(x, y)   | 0 8192 0 | pow_r(x, y)
    half_sin(clamp(x, -65536.f, 65536.f)) | 0 8192 0 | sinl(fminl(fmaxl(x, -65536), 65536))
    half_cos(clamp(x, -65536.f, 65536.f)) | 0 8192 0 | cosl(fminl(fmaxl(x, -65536), 65536))
    half_tan(clamp(x, -65536.f, 65536.f)) | 0 8192 0 | tanl(fminl(fmaxl(x, -65536), 65536))
    CONVERT(abs(fabs(half_sin(x)) <= 1 && fabs(half_cos(x)) <= 1)) | 0 0 0 | !!isfinite(x)
    CONVERT(abs(isnan(half_tan(x))))      | 0 0 0    | !isfinite(x)
";

#[test]
fn halves_are_within_the_limits() {
    sweep(FUNCTIONS, HALF, "");
}

#[test]
fn floats_are_within_the_limits() {
    sweep(&[FUNCTIONS.trim_end(), REDUCED_PRECISION].concat(), FLOAT, "");
}

#[test]
fn atanh_of_a_vast_value_is_nan_when_subnormals_are_flushed() {
    let line = "CONVERT(abs(isnan(atanh(copysign(0x1.04p126f, x))))) | 0 0 0 | 1";
    sweep(line, FLOAT, "-cl-denorms-are-zero");
}

#[test]
fn relaxed_logarithms_are_within_the_limits() {
    let logarithms = ["log", "log2", "log10"]
        .map(|name| format!("{name}(fabs(x) + 2) | 0 3 0 | {name}l((float)(fabsl(x) + 2))\n"));
    sweep(&logarithms.concat(), FLOAT, "-cl-unsafe-math-optimizations");
}

#[test]
fn a_subnormal_argument_counts_as_itself_or_as_zero() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact); 7] = [
        ("log(x)", f64::ln),
        ("cbrt(x)", f64::cbrt),
        ("logb(x)", |x| x.log2().floor()),
        ("pow(x, -0.5f)", |x| x.powf(-0.5)),
        ("ldexp(x, 126)", |x| x * 2f64.powi(126)),
        ("sqrt(x)", f64::sqrt),
        ("x / 0x1p-125f", |x| x * 2f64.powi(125)),
    ];
    let tiny = 1.5 * 2f64.powi(-132);
    let cases = functions.map(|(call, _)| Case {
        rows: vec![vec![FLOAT.near(tiny)]],
        ..Case::new(call, 1, FLOAT, &[FLOAT], 0)
    });
    let results = evaluate(&cases, "-cl-fp32-correctly-rounded-divide-sqrt");
    for ((call, exact), results) in functions.into_iter().zip(results) {
        let actual = FLOAT.real(results[0]);
        let is_flushed = FLOAT.may_flush(tiny) && actual == exact(0.0);
        assert!(is_flushed || (actual / exact(tiny) - 1.0).abs() < 1e-6, "{call}: {actual:e}");
    }
}

#[test]
fn doubles_are_within_the_limits() {
    sweep(FUNCTIONS, DOUBLE, "");
}

#[test]
fn division_and_roots_round_correctly() {
    let single = |bits: u64| f32::from_bits(bits as u32);
    let mut tests: Vec<(Case, Reference)> = vec![
        (
            Case::new("x / y", 1, DOUBLE, &[DOUBLE; 2], SAMPLES),
            Box::new(|x| Some((DOUBLE.real(x[0]) / DOUBLE.real(x[1])).to_bits())),
        ),
        (
            Case::new("sqrt(x)", 1, DOUBLE, &[DOUBLE], SAMPLES),
            Box::new(|x| Some(DOUBLE.real(x[0]).sqrt().to_bits())),
        ),
        (
            Case::new("x / y", 1, FLOAT, &[FLOAT; 2], SAMPLES),
            Box::new(move |x| Some((single(x[0]) / single(x[1])).to_bits().into())),
        ),
        (
            Case::new("sqrt(x)", 1, FLOAT, &[FLOAT], SAMPLES),
            Box::new(move |x| Some(single(x[0]).sqrt().to_bits().into())),
        ),
    ];
    // The hard cases lie next to powers of two, and among the subnormal quotients.
    let mut rng = fastrand::Rng::with_seed(3);
    for (case, _) in &mut tests {
        let ty = case.result;
        let least = if ty == FLOAT { f32::MIN_EXP } else { f64::MIN_EXP };
        let mut near = |exponent| ty.near(2f64.powi(exponent)).wrapping_add_signed(rng.i64(-4..5));
        for (index, row) in case.rows.iter_mut().rev().take(SAMPLES / 2).enumerate() {
            let exponents =
                if index % 2 == 0 { [0, 1] } else { [least + 21, 22 + index as i32 % 55] };
            row.iter_mut().zip(exponents).for_each(|(bits, exponent)| *bits = near(exponent));
        }
    }
    assert_exact(tests, "-cl-fp32-correctly-rounded-divide-sqrt");
}

#[test]
fn nextafter_takes_one_step() {
    let tests = FLOATS.map(|ty| {
        let reference: Reference = Box::new(move |row| {
            let x = ty.real(row[0]);
            let y = ty.real(row[1]);
            Some(match x.partial_cmp(&y) {
                None => ty.near(f64::NAN),
                Some(order) if order.is_eq() => row[1],
                _ if x == 0.0 => ty.near(0f64.copysign(y)) + 1,
                Some(order) if order.is_lt() == (x > 0.0) => row[0] + 1,
                _ => row[0] - 1,
            })
        });
        (Case::new("nextafter(x, y)", 4, ty, &[ty; 2], 100), reference)
    });
    assert_exact(tests.into(), "");
}

#[test]
fn native_and_relaxed_functions_are_close() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact); 12] = [
        ("sin(x)", f64::sin),
        ("cos(x)", f64::cos),
        ("tan(x / 4)", |x| (x / 4.0).tan()),
        ("exp(x)", f64::exp),
        ("exp2(x)", f64::exp2),
        ("exp10(x)", |x| 10f64.powf(x)),
        ("log(x)", f64::ln),
        ("log2(x)", f64::log2),
        ("log10(x)", f64::log10),
        ("sqrt(x)", f64::sqrt),
        ("rsqrt(x)", |x| x.powf(-0.5)),
        ("powr(x, x)", |x| x.powf(x)),
    ];
    let native: &[(&str, Exact)] =
        &[("recip(x)", f64::recip), ("divide(3.f, x)", |x| 3.0 / x), ("powr(-x, 2.f)", |x| x * x)];
    let relaxed: &[(&str, Exact)] =
        &[("pow(-x, 3.f)", |x| -x.powi(3)), ("pow(-x, 2.f)", |x| x * x)];
    for (prefix, own, options, tolerance) in
        [("native_", native, "", 2e-3), ("", relaxed, "-cl-fast-relaxed-math", 1e-5)]
    {
        let functions = [&functions[..], own].concat();
        let rows: Vec<_> = (1..=96).map(|step| vec![FLOAT.near(f64::from(step) / 32.0)]).collect();
        let case = |call| Case {
            rows: rows.clone(),
            ..Case::new(&format!("{prefix}{call}"), 1, FLOAT, &[FLOAT], 0)
        };
        let cases: Vec<Case> = functions.iter().map(|function| case(function.0)).collect();
        for ((case, (_, exact)), results) in
            cases.iter().zip(functions).zip(evaluate(&cases, options))
        {
            for (row, bits) in rows.iter().zip(results) {
                let actual = FLOAT.real(bits);
                let exact = exact(FLOAT.real(row[0]));
                assert!(
                    (actual - exact).abs() <= tolerance * exact.abs().max(1.0),
                    "{}: {actual}",
                    case.describe(row)
                );
            }
        }
    }
}
