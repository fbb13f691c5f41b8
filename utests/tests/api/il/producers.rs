//! What Intel's and Khronos's producers emit beyond OpenCL's environment for SPIR-V.

use super::{module, results};
use crate::programs::{build_raw, from_binary};
use crate::support::*;
use utests::spirv::Producer;

/// What one work-item leaves in `out`, which starts as 1, 2.
fn outcome(prologue: &str, body: &str) -> Vec<u32> {
    let source = format!("{prologue}\nkernel void k(global uint *out) {{ {body} }}");
    let program = device().build_il(&Producer::Ocloc.compile(&source, "").unwrap(), "").unwrap();
    let out = buffer(&[1u32, 2]);
    run(&program, "k", &[&out], &[1], &[]);
    read(&out)
}

#[test]
fn oclocs_extensions_are_read() {
    let table: String = (0..70_000).map(|n| format!("{},", n % 251)).collect();
    let prologue = format!(
        "constant uchar table[] = {{{table}}};
        typedef uint five __attribute__((ext_vector_type(5)));
        kernel void look(image2d_t image, global float4 *p) {{
            const sampler_t unfiltered = CLK_ADDRESS_CLAMP;
            *p = read_imagef(image, unfiltered, (int2)0);
        }}"
    );
    let body = r#"
        *(global uint2 *)out |= as_uint2(0x800000004UL);
        __asm__ volatile("" ::: "memory");
        five v = out[0];
        v[out[1] & 3] = __builtin_bitreverse32(out[0]) >> 28;
        out[1] = (v + v)[2] + v[4] + table[69990 + out[0]];"#;
    assert_eq!(outcome(&prologue, body), [5, 20 + 5 + 69_995 % 251]);
}

#[test]
fn a_vector_of_one_lane_is_a_vector() {
    let declarations = "%one = OpTypeVector %uint 1\n%to_one = OpTypePointer Function %one
        %seven = OpConstantComposite %one %7u\n%unset = OpUndef %one
        %f = OpSpecConstantOp %uint CompositeExtract %seven 0";
    let body = "%variable = OpVariable %to_one Function %seven
        %lane = OpAccessChain %private %variable %0u\n%a = OpLoad %uint %lane
        %nine = OpCompositeInsert %one %9u %unset 0\n%sum = OpIAdd %one %nine %seven
        %b = OpCompositeExtract %uint %sum 0
        %pair = OpVectorShuffle %uint2 %seven %nine 1 0\n%c = OpCompositeExtract %uint %pair 0
        %last = OpVectorShuffle %one %pair %pair 3\n%d = OpVectorExtractDynamic %uint %last %0u
        %made = OpCompositeConstruct %one %3u\n%set = OpVectorInsertDynamic %one %made %4u %0u
        %e = OpBitcast %uint %set";
    // Intel's driver takes a module for a binary too.
    let program = from_binary(&module("", declarations, body, "%a %b %c %d %e %f")).unwrap();
    assert_eq!(build_raw(program, c""), CL_SUCCESS);
    assert_eq!(results(program, 6), [7, 16, 9, 7, 4, 7]);
}

#[test]
fn oclocs_vectors_of_one_lane_work() {
    let prologue = "typedef uint one __attribute__((ext_vector_type(1)));";
    let body = "one v = out[1]; v[out[0] - 1] += 5; out[0] = (v * v).x;";
    assert_eq!(outcome(prologue, body), [49, 2]);
}
