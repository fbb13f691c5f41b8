//! What the device says that a module may declare.

use super::{module, results, text};
use crate::support::*;
use std::ffi::{CStr, c_char};
use utests::spirv::assemble;

fn list<T: bytemuck::Pod>(query: cl_device_info) -> Vec<T> {
    let bytes = query_bytes!(clGetDeviceInfo(device().id(), query)).unwrap();
    bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

fn names(query: cl_device_info) -> Vec<&'static str> {
    // SAFETY: these queries give the addresses of terminated strings that last as the driver does.
    let name = |address: usize| unsafe { CStr::from_ptr(address as *const c_char) };
    list(query).into_iter().map(|address| name(address).to_str().unwrap()).collect()
}

#[test]
fn the_extensions_that_are_reported_build() {
    assert_eq!(names(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR), ["OpenCL.std"]);
    let extensions = names(CL_DEVICE_SPIRV_EXTENSIONS_KHR);
    assert!(extensions.contains(&"SPV_KHR_integer_dot_product"));
    assert_eq!(extensions.contains(&"SPV_EXT_shader_atomic_float16_add"), has("cl_khr_fp16"));
    let declared = String::from_iter(extensions.iter().map(|it| format!("OpExtension \"{it}\"\n")));
    let module = assemble(&(declared + &text("", "", "", "%7u")), "1.6").unwrap();
    assert_eq!(results(device().build_il(&module, "").unwrap().raw(), 1), [7]);
}

#[test]
fn a_capability_builds_if_it_is_reported() {
    const HEADER_BYTES: usize = 20;
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const PIPE_STORAGE: u32 = 60;
    const FLOAT64: u32 = 10;
    const ATOMIC_FLOAT16_ADD: u32 = 6095;
    let builds = |capabilities: &[u32]| {
        let mut module = module("", "", "", "%7u");
        let words = capabilities.iter().flat_map(|&capability| [OP_CAPABILITY, capability]);
        module.splice(HEADER_BYTES..HEADER_BYTES, words.flat_map(u32::to_le_bytes));
        device().build_il(&module, "").is_ok()
    };
    let reported: Vec<u32> = list(CL_DEVICE_SPIRV_CAPABILITIES_KHR);
    assert!(builds(&reported));
    for (capability, is_offered) in [
        (PIPE_STORAGE, false),
        (FLOAT64, has("cl_khr_fp64")),
        (ATOMIC_FLOAT16_ADD, has("cl_khr_fp16")),
    ] {
        assert_eq!(reported.contains(&capability), is_offered, "{capability}");
        assert_eq!(builds(&[capability]), is_offered, "{capability}");
    }
}
