//! Programs that must not build, and what their logs say.

use crate::support::results;
use utests::{Error, build, device};

#[track_caller]
fn assert_refused(source: &str, options: &str, expected: &[&str]) {
    let Err(Error::Build { log, .. }) = device().build(source, options) else {
        panic!("this built: {source}");
    };
    assert!(expected.iter().all(|text| log.contains(text)), "no {expected:?} in:\n{log}");
}

#[test]
fn errors_name_their_cause_and_line() {
    let cases = [
        ("\nkernel void k() {\n  nonsense;\n}", ":3:3: error", "nonsense"),
        (
            "int absent(int);\nkernel void k(global int *p) {\n *p = absent(1); }",
            ":3:7: error",
            "'absent'",
        ),
        (
            "int odd(int);\nint even(int n) { return n ? odd(n - 1) : 1; }
             int odd(int n) { return n ? even(n - 1) : 0; }
             kernel void k(global int *p) { *p = even(*p); }",
            ":3:",
            "recursi",
        ),
        (
            "extern constant int absent;\nkernel void k(global int *p) { *p = absent; }",
            ":2:",
            "'absent'",
        ),
        ("kernel void k() {\n __asm__(\"nop\"); }", ":2:", "assembly"),
        (
            "\n\nkernel void k(global int *p) { *p = __sync_fetch_and_nand(p, 1); }",
            ":3:",
            "support",
        ),
        (
            "\nkernel void k(global int *p) { int a[1 << 28]; a[p[0]] = 1; *p = a[p[1]]; }",
            ":2:",
            "private memory",
        ),
    ];
    for (source, place, cause) in cases {
        assert_refused(source, "", &[place, cause]);
    }
}

#[test]
fn functions_that_no_kernel_can_reach_need_no_definition() {
    let source = "
        int absent(int);
        int unused(int n) { return absent(n) + unused(n - 1); }
        kernel void k(global int *out) { int never = 0; *out = never ? absent(1) : 7; }";
    assert_eq!(results(source, "", 1, 1), [7]);
}

#[test]
fn deep_expressions_build() {
    let source = format!("kernel void k(global int *out) {{ *out = {}*out; }}", "!".repeat(20_001));
    assert_eq!(results(&source, "", 1, 1), [1]);
}

#[test]
fn warnings_reach_the_log_and_obey_their_options() {
    let source = "kernel void k(global int *p) {\n  *p == 1;\n}";
    assert!(build(source, "").log().unwrap().contains(":2:6: warning"));
    assert_eq!(build(source, "-w").log().unwrap(), "");
    assert_refused(source, "-Werror", &[":2:6: error"]);
}

#[test]
fn calls_that_multiply_past_the_limit_are_refused() {
    let mut source = String::from("int f0(int x) { return x * x + 1; }\n");
    for level in 1..80 {
        source += &format!("int f{level}(int x) {{ return f{0}(f{0}(x)); }}\n", level - 1);
    }
    source += "kernel void k(global int *p) { *p = f79(*p); }";
    assert_refused(&source, "-cruller-calls=never", &["kernel 'k' is too large"]);
}
