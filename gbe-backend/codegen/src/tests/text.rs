use super::parse;
use crate::ir::Function;

#[test]
fn printed_text_reads_back() {
    let text = "kernel every local 16 private 8
b0:
    %0:i64 = address.arg1
    %1:f32 = argument.2.4
    %2:i16 = local_id.1
    %3:i32 = zext %2
    %4:bool = cmp.lt_s %3, -5:i32
    branch %4, b1(%3), b2
b1(%5:i32):
    %6:f32, %7:i32 = load.flat.8.volatile %0 if %4
    %8:f32 = fma %6, %1, 0x3f800000:f32
    store.local.4 %5, %8
    %9:i32 = atomic.cmpxchg.arg0 %5, %7, 1:i32
    barrier.global
    jump b1(%9)
b2:
    return
";
    let function: Function = text.parse().unwrap();
    function.verify().unwrap();
    assert_eq!(function.to_string(), text);
    assert_eq!(parse("b0: ; a comment\nreturn").blocks.len(), 1);
}

#[test]
fn unreadable_text_names_its_line() {
    let error = "b0:\n  %0:i32 = frobnicate 1:i32".parse::<Function>().unwrap_err();
    assert_eq!(error.to_string(), "line 2: cannot read `%0:i32 = frobnicate 1:i32`");
}

#[test]
fn the_verifier_names_each_fault() {
    for (text, problem) in [
        ("b0:\n%0:i32 = add 1:i32, 1:i16", "wrong types"),
        ("b0:\n%0:f64 = sqrt 0:f64", "wrong types"),
        ("b0:\n%0:i32 = add %0, 1:i32", "does not dominate"),
        ("b0:\n%0:i32 = group_id.0\n%0:i32 = group_id.1", "defined twice"),
        ("b0:\njump b1(1:i32)\nb1:", "do not match"),
        ("b0:\njump b7", "no such target"),
        ("b0:\nbranch 1:i32, b1, b1\nb1:", "not Boolean"),
        (
            "b0:\nbranch 1:bool, b1, b2\nb1:\n%0:i32 = group_id.0\njump b2\nb2:\n%1:i32 = abs %0",
            "does not dominate",
        ),
    ] {
        let error = text.parse::<Function>().unwrap().verify().unwrap_err();
        assert!(error.problem.contains(problem), "{text}: {error}");
    }
}
