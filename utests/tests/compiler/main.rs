//! Kernels that each exercise one part of the code generator.

use utests::*;

#[test]
fn vectors_add() {
    let a: Vec<f32> = (0..100).map(|i| i as f32).collect();
    let expected: Vec<f32> = a.iter().map(|a| a + a).collect();
    for options in variants() {
        let program = build(&kernel_source("vector_add.cl"), options);
        let sum = buffer(&[0f32; 100]);
        run(&program, "vector_add", &[&buffer(&a), &buffer(&a), &sum], &[100], &[]);
        assert_same(&read(&sum), &expected, options);
    }
}
