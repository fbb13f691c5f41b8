//! `printf` of floating-point values that only the GPU knows.

use utests::spirv::Producer;
use utests::*;

fn printed(program: &Program, values: &[u32]) -> String {
    let kernel = program.kernel("k").unwrap();
    let input = buffer(values);
    let (outcome, text) = printed_by(|| kernel.run(&[&input], &[1], &[])).unwrap();
    outcome.unwrap();
    text
}

#[test]
fn floats_print_exactly_with_or_without_doubles() {
    let source =
        r#"kernel void k(global float *x) { printf("%.2f %v8hla", x[0], vload8(0, x + 1)); }"#;
    let values = [
        0xc050_0000,
        0,
        1 << 31,
        1,
        0x007f_ffff,
        0x0080_0000,
        0x7f7f_ffff,
        0xff80_0000,
        0x7fc0_0000,
    ];
    let expected =
        "-3.25 0x0p+0,-0x0p+0,0x1p-149,0x1.fffffcp-127,0x1p-126,0x1.fffffep+127,-inf,nan";
    assert_eq!(printed(&build(source, ""), &values), expected);

    let no_doubles = "-Xclang -cl-ext=-cl_khr_fp64,-__opencl_c_fp64";
    let module = Producer::Translator("-O0").compile(source, no_doubles).unwrap();
    assert_eq!(printed(&device().build_il(&module, "").unwrap(), &values), expected);
}

#[test]
fn halves_print() {
    let source = r#"
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half2 *x) { printf("%g %v2hg", x->x, *x); }"#;
    run_or_refuse("cl_khr_fp16", source, "", |program| {
        assert_eq!(printed(program, &[0x7bff_b800]), "-0.5 -0.5,65504");
    });
}
