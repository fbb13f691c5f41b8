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
fn an_overload_that_no_built_in_has_is_undefined() {
    for (declaration, call) in [
        ("int shuffle(int, int)", "shuffle(*p, 1)"),
        ("int2 shuffle(int2, float2)", "shuffle((int2)*p, (float2)1)"),
        ("int2 shuffle2(int2, int4, uint2)", "shuffle2((int2)*p, (int4)1, (uint2)1)"),
        ("int4 vload4(int, int)", "vload4(*p, 1)"),
        ("int4 vload4(int, global int *)", "vload4(*p, p)"),
        ("int vstore4(int4, int, int)", "vstore4((int4)1, 1, 1)"),
        ("void vstore_half(int, size_t, global int *)", "vstore_half(1, 1UL, p)"),
        ("int any(float2)", "any((float2)*p)"),
        ("int all(global int *)", "all(p)"),
        ("int prefetch(int, int)", "prefetch(1, 1)"),
        ("int wait_group_events(int, int)", "wait_group_events(1, 1)"),
        ("int async_work_group_copy(int, int, int, int)", "async_work_group_copy(1, 1, 1, 1)"),
        ("int intel_sub_group_block_read(int)", "intel_sub_group_block_read(1)"),
        ("int convert_int(global int *)", "convert_int(p)"),
        ("int convert_int(int2)", "convert_int((int2)*p)"),
        ("int2 min(int2, int4)", "min((int2)*p, (int4)1)"),
        ("float4 read_imagef(image2d_t, int)", "read_imagef(image, 1)"),
        ("int get_image_width(int, image2d_t)", "get_image_width(1, image)"),
    ] {
        let source = format!(
            "__attribute__((overloadable)) {declaration};
            kernel void k(global int *p, image2d_t image) {{ {call}; }}"
        );
        let (name, _) = call.split_once('(').unwrap();
        assert_refused(&source, "", &[":2:", &format!("'{name}', which is not defined")]);
    }
}

#[test]
fn a_program_may_have_its_own_bit_reverse() {
    let source = "
        uint bit_reverse(uint x) { return 3 * x; }
        #ifdef OVERLOAD
        __attribute__((overloadable)) int min(int a, int b, int c) { return min(min(a, b), c); }
        #endif
        kernel void k(global int *out) { *out = bit_reverse(2); }";
    for options in ["", "-DOVERLOAD"] {
        assert_eq!(results(source, options, 1, 1), [6]);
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
