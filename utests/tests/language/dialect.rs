//! What Intel's driver accepts beyond the specification, and programs therefore rely on.

use crate::support::{results, results_of};
use utests::{build, has, run_or_refuse};

/// A program in which each work-item knows its number as `i`.
fn source(prologue: &str, body: &str) -> String {
    format!("{prologue}\nkernel void k(global int *out) {{ int i = get_local_id(0); {body} }}")
}

/// What four work-items leave in `out`.
fn outcome(options: &str, prologue: &str, body: &str) -> Vec<i32> {
    results(&source(prologue, body), options, 4, 4)
}

#[test]
fn missed_functions_are_declared_unless_the_program_has_its_own() {
    let body = "out[i] = ctz((ulong2)(8 << i)).y + intel_sub_group_shuffle(i, 1);";
    assert_eq!(outcome("", "", body), [4, 5, 6, 7]);
    assert_eq!(outcome("", "int ctz(int x) { return -x; }", "out[i] = ctz(i);"), [0, -1, -2, -3]);
    let body = "prefetch((global void *)out, 4); out[i] = sub_group_reduce_max(i) + ctz(2);";
    assert_eq!(outcome("-cl-std=CL1.1", "", body), [4; 4]);
}

#[test]
fn native_functions_take_doubles() {
    let body = "double2 x = 1e200 * i * i, one = (int)(i < 9);
        out[i] = (native_divide(native_sqrt(x), one * 1e100) + native_exp10(one) * native_cos(one - 1)
            + native_powr(one + 1, one + 2) + native_log2(one + 3) + 0.5).y;";
    run_or_refuse("cl_khr_fp64", &source("", body), "", |program| {
        assert_eq!(results_of(program, 4, 4), [20, 21, 22, 23]);
    });
}

#[test]
fn half_needs_no_pragma() {
    let twice = "half2 twice(half x) { return (half2)(x * 2.0h); }";
    let body = "out[i] = intel_sub_group_shuffle(twice(i).y, i) + M_PI_H;";
    run_or_refuse("cl_khr_fp16", &source(twice, body), "-Werror", |program| {
        assert_eq!(results_of(program, 4, 4), [3, 5, 7, 9]);
    });
}

#[test]
fn the_widest_scope_has_its_names_and_its_feature() {
    let check = "#ifndef __opencl_c_atomic_scope_all_devices\n#error\n#endif";
    for (version, scope) in [("2.0", "all_svm_devices"), ("3.0", "all_devices")] {
        let body = format!(
            "atomic_fetch_or_explicit((global atomic_int *)out, 1 << i, memory_order_relaxed,
                                      memory_scope_{scope});"
        );
        assert_eq!(outcome(&format!("-cl-std=CL{version}"), check, &body), [15, 0, 0, 0]);
    }
}

#[test]
fn intels_headers_and_macros_exist() {
    let body = "out[i] = i ? CLK_NV12_INTEL : CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE;";
    let most = i32::from(has("__opencl_c_program_scope_global_variables")) << 16;
    let found = outcome("-cl-std=CL3.0", "#include <opencl-c.h>", body);
    assert_eq!(found, [most, 0x410e, 0x410e, 0x410e]);
}

#[test]
fn old_and_inline_forms_of_functions_build() {
    let functions = "
        int add(a, b) int a, b; { return a + b; }
        int sum(int, int) __attribute__((alias(\"add\")));
        inline kernel void fill(global int *p, int x) { *p = x; }";
    assert_eq!(outcome("-Werror", functions, "fill(out + i, sum(i, 5));"), [5, 6, 7, 8]);
    for form in ["inline", "extern inline", "__attribute__((always_inline)) __inline"] {
        let source = format!("{form} kernel void k(global int *out) {{ *out = 6; }}");
        assert_eq!(results(&source, "", 1, 1), [6], "{form}");
    }
    let body = "global float *f = out; long address = f; global int *p = address; p[i] = i;";
    assert_eq!(outcome("", "", body), [0, 1, 2, 3]);
}

#[test]
fn intels_options_leave_the_code_alone() {
    let code = |options| {
        let binary = build("kernel void k(global float *p) { *p /= p[1]; }", options).binary();
        gen_binary::Program::from_bytes(&binary.unwrap()).unwrap().kernels
    };
    let options =
        "-cl-intel-greater-than-4GB-buffer-required -cl-intel-num-thread-per-eu 4 -s \"a b.cl\"";
    assert_eq!(code(options), code(""));
}
