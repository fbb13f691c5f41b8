//! Doubles in software, against the host's.

use crate::support::{family, words};
use utests::*;

const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
kernel void k(global const double *x, global ulong16 *out) {
    size_t i = get_global_id(0);
    double a = x[3 * i], b = x[3 * i + 1], c = x[3 * i + 2];
    long n = as_long(c) >> i % 64;
    double8 reals = (double8)(a + b, a - b, a * b, fma(a, b, c), a / b, sqrt(a), n, (ulong)n);
    uint order = (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | isunordered(a, b) << 4;
    ulong4 wholes = (ulong4)((long)a, convert_ulong_sat(a), (uint)convert_int_sat(a), order);
    double4 others = (double4)((float)a, fmax(a, b) + 0.0, floor(a), fabs(-a));
    out[i] = (ulong16)(as_ulong8(reals), wholes, as_ulong4(others));
}";

/// Of every size, with neighbours that cancel, ties and the special values.
fn operands() -> Vec<[f64; 3]> {
    let special =
        [0.0, -0.0, 1.0, -1.5, f64::INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, 5e-324];
    let triples = special.map(|a| special.map(|b| special.map(|c| [a, -b, c])));
    let mut all = triples.as_flattened().as_flattened().to_vec();
    for (round, random) in words(8 * 4000).chunks(8).enumerate() {
        let spread = [1, 4, 60, 130, 1023][round % 5];
        let [a, b, c] = [0, 2, 4].map(|at| {
            let exponent = u64::from(1023 - spread + random[at] % (2 * spread + 1));
            let fraction = (u64::from(random[at]) << 32 | u64::from(random[at + 1])) >> 12;
            let zeros = [0, 26, random[6] % 53][round % 3];
            f64::from_bits(
                u64::from(random[7] >> at) << 63 | exponent << 52 | fraction >> zeros << zeros,
            )
        });
        let tiny = 2f64.powi(-530);
        all.extend([
            [a, b, c],
            [a, b, -(a * b)],
            [a, -a.next_up(), c],
            [a * tiny, b * tiny, c * tiny * tiny],
        ]);
    }
    all
}

fn expected(index: usize, [a, b, c]: [f64; 3]) -> [u64; 16] {
    let n = c.to_bits() as i64 >> (index % 64);
    let reals = [a + b, a - b, a * b, a.mul_add(b, c), a / b, a.sqrt(), n as f64, n as u64 as f64];
    let tests = [a < b, a <= b, a == b, a != b, a.is_nan() || b.is_nan()];
    let order = (0..).zip(tests).map(|(bit, holds)| u64::from(holds) << bit).sum();
    let wholes = [a as i64 as u64, a as u64, (a as i32 as u32).into(), order];
    let others = [(a as f32).into(), a.max(b) + 0.0, a.floor(), a.abs()];
    let all = [&reals.map(f64::to_bits)[..], &wholes, &others.map(f64::to_bits)].concat();
    all.try_into().unwrap()
}

#[test]
fn basic_operations_are_exact_in_hardware_and_in_software() {
    if std::env::var_os("CRULLER_FP64").is_none() {
        return with_emulation("doubles::basic_operations_are_exact_in_hardware_and_in_software");
    }
    let inputs = operands();
    let out = buffer(&vec![[0u64; 16]; inputs.len()]);
    run(&build(SOURCE, ""), "k", &[&buffer(&inputs), &out], &[inputs.len()], &[]);
    for (index, (found, operands)) in read(&out).into_iter().zip(inputs).enumerate() {
        for (column, (found, exact)) in found.into_iter().zip(expected(index, operands)).enumerate()
        {
            let is_nan = |bits| !(8..12).contains(&column) && f64::from_bits(bits).is_nan();
            let is_same = found == exact || is_nan(found) && is_nan(exact);
            assert!(is_same, "column {column} of {operands:?}: {found:#x} is not {exact:#x}");
        }
    }
}

/// The driver reads the variable once, so the test runs again in a process of its own.
fn with_emulation(test: &str) {
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let printed = stack::output(again.args(["--exact", test]).env("CRULLER_FP64", "emulate"));
    assert!(printed.unwrap().contains("1 passed"));
}

#[test]
fn groups_and_maths_functions_work_on_emulated_doubles() {
    if std::env::var_os("CRULLER_FP64").is_none() {
        return with_emulation("doubles::groups_and_maths_functions_work_on_emulated_doubles");
    }
    let source = "kernel void k(global double4 *out) {
        double x = get_global_id(0) + 0x1p-40;
        out[get_global_id(0)] =
            (double4)(work_group_reduce_add(x), work_group_scan_inclusive_max(x), log(x), sin(x));
    }";
    let out = buffer(&[[0f64; 4]; 40]);
    run(&build(source, "-cl-std=CL3.0"), "k", &[&out], &[40], &[40]);
    for (id, [sum, most, log, sin]) in (0..).zip(read(&out)) {
        let x = f64::from(id) + 2f64.powi(-40);
        assert_eq!([sum, most], [780.0 + 40.0 * 2f64.powi(-40), x]);
        assert!((log / x.ln() - 1.0).abs() < 1e-15 && (sin / x.sin() - 1.0).abs() < 1e-15, "{x}");
    }
}

#[test]
fn emulated_doubles_cross_calls() {
    if std::env::var_os("CRULLER_FP64").is_none() {
        return with_emulation("doubles::emulated_doubles_cross_calls");
    }
    let source = "__attribute__((noinline)) double2 pair(double a, double b) {
        return (double2)(a / b, sqrt(a));
    }
    kernel void k(global double4 *out) {
        double x = get_global_id(0) + 0x1p-40;
        out[get_global_id(0)] = (double4)(pair(x, 3), pair(x + 1, x));
    }";
    let out = buffer(&[[0f64; 4]; 40]);
    run(&build(source, ""), "k", &[&out], &[40], &[40]);
    for (id, found) in (0..).zip(read(&out)) {
        let x = f64::from(id) + 2f64.powi(-40);
        assert_eq!(found, [x / 3.0, x.sqrt(), (x + 1.0) / x, (x + 1.0).sqrt()]);
    }
}

#[test]
fn a_build_that_wants_doubles_names_the_variable() {
    let built = device().build("kernel void k(global double *x) { *x += 1; }", "");
    let names_it = built.is_err_and(|error| error.to_string().contains("CRULLER_FP64=emulate"));
    assert_eq!(names_it, !family().has_conformant_fp64);
}
