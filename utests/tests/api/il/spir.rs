//! SPIR 1.2, in whose bitcode images are pointers and samplers are integers.

use crate::programs::{binary_of, build_number, build_raw, build_text, from_binary};
use crate::support::*;
use cl_client::Format;
use std::fs;

const WIDTH: &str = r#"
define spir_kernel void @width(ptr addrspace(1) %out, ptr addrspace(1) %image, i32 %sampler) {
  %width = call spir_func i32 @_Z15get_image_width11ocl_image2d(ptr addrspace(1) %image)
  %texel = call spir_func <4 x i32> @_Z12read_imageui11ocl_image2d11ocl_samplerDv2_i(
      ptr addrspace(1) %image, i32 %sampler, <2 x i32> <i32 9, i32 0>)
  %both = insertelement <4 x i32> %texel, i32 %width, i32 1
  store <4 x i32> %both, ptr addrspace(1) %out
  ret void
}
declare spir_func i32 @_Z15get_image_width11ocl_image2d(ptr addrspace(1))
declare spir_func <4 x i32> @_Z12read_imageui11ocl_image2d11ocl_samplerDv2_i(ptr addrspace(1), i32, <2 x i32>)
!opencl.kernels = !{!0}
!0 = !{ptr @width, !1, !2}
!1 = !{!"kernel_arg_access_qual", !"none", !"read_only", !"none"}
!2 = !{!"kernel_arg_base_type", !"int4*", !"image2d_t", !"sampler_t"}
"#;

fn bitcode(triple: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.ll"), format!("target triple = \"{triple}\"{WIDTH}")).unwrap();
    succeed(stack::llvm_tool("llvm-as").arg("k.ll").current_dir(&folder));
    fs::read(folder.path().join("k.bc")).unwrap()
}

#[test]
fn bitcode_is_an_intermediate_binary_that_builds() {
    let bitcode = bitcode("spir64-unknown-unknown");
    let program = from_binary(&bitcode).unwrap();
    assert_eq!(
        build_number(program, CL_PROGRAM_BINARY_TYPE) as u32,
        CL_PROGRAM_BINARY_TYPE_INTERMEDIATE
    );
    assert_eq!(binary_of(program), bitcode);
    assert_eq!(build_raw(program, c"-x hlsl -spir-std=1.2"), CL_INVALID_BUILD_OPTIONS);
    assert_eq!(build_raw(program, c"-x spir -spir-std=1.2"), CL_SUCCESS);

    let context = device().context();
    let image = device().image(Format::R32Unsigned, [3, 1], &[5, 6, 7]).unwrap();
    let sampler =
        make!(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST))
            .unwrap();
    let built = device().build_binary(&binary_of(program)).unwrap();
    let result = buffer(&[0; 4]);
    run(&built, "width", &[&result, &image, &(sampler as usize)], &[1], &[]);
    assert_eq!(read(&result), [7, 3, 0, 1]);
}

#[test]
fn narrow_or_damaged_bitcode_fails_with_a_log() {
    let narrow = bitcode("spir-unknown-unknown");
    for (bytes, cause) in
        [(&narrow[..], "needs spir64"), (&narrow[..200], "SPIR module is invalid")]
    {
        let program = from_binary(bytes).unwrap();
        assert_eq!(build_raw(program, c"-x spir"), CL_BUILD_PROGRAM_FAILURE);
        let log = build_text(program, CL_PROGRAM_BUILD_LOG);
        assert!(log.contains(cause), "{log}");
    }
}
