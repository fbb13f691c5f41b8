//! What a test needs of the device. Where that is absent, the test checks the refusal instead.

use crate::harness::{build, device, expect};
use cl_client::{Error, Program};

const CL_BUILD_PROGRAM_FAILURE: i32 = -11;

/// An extension or OpenCL C feature that a device may lack.
struct Optional {
    name: &'static str,
    /// A program that builds only with it.
    probe: &'static str,
    /// What an error says when a program is refused for want of it.
    cause: &'static str,
}

const OPTIONAL: [Optional; 9] = [
    Optional {
        name: "cl_khr_fp64",
        probe: "kernel void k(global double *x) { *x *= *x; }",
        cause: "double",
    },
    Optional {
        name: "cl_khr_fp16",
        probe: "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
                kernel void k(global half *x) { half y = *x; *x = y * y; }",
        cause: "half",
    },
    Optional {
        name: "cl_khr_int64_base_atomics",
        probe: "kernel void k(global long *x) { atom_add(x, 1L); }",
        cause: "atom_",
    },
    Optional {
        name: "cl_khr_int64_extended_atomics",
        probe: "kernel void k(global long *x) { atom_max(x, 1L); }",
        cause: "atom_",
    },
    Optional {
        name: "cl_khr_subgroups",
        probe: "kernel void k(global int *x) { *x = sub_group_reduce_add(*x); }",
        cause: "sub_group_",
    },
    Optional {
        name: "cl_intel_subgroups",
        probe: "kernel void k(global int *x) { *x = intel_sub_group_shuffle(*x, 1); }",
        cause: "intel_sub_group_",
    },
    Optional {
        name: "cl_intel_media_block_io",
        probe: "kernel void k(image2d_t image, global uchar *x) {
                    *x = intel_sub_group_media_block_read_uc((int2)0, 8, 1, image);
                }",
        cause: "media_block_",
    },
    Optional {
        name: "__opencl_c_read_write_images",
        probe: "kernel void k(read_write image2d_t image) {}",
        cause: "read_write",
    },
    Optional {
        name: "__opencl_c_program_scope_global_variables",
        probe: "global int count; kernel void k() { count++; }",
        cause: "program scope",
    },
];

#[track_caller]
fn optional(feature: &str) -> &'static Optional {
    OPTIONAL.iter().find(|optional| optional.name == feature).expect("a known feature")
}

/// The names that [`has`] knows.
pub fn optional_features() -> impl Iterator<Item = &'static str> {
    OPTIONAL.iter().map(|optional| optional.name)
}

/// Fails unless the program is refused, with an error that points at `feature`.
#[track_caller]
pub fn assert_refused_without(feature: &str, source: &str, options: &str) {
    let cause = optional(feature).cause;
    match device().build(source, options) {
        Ok(_) => panic!("{feature} is not offered, but this builds with `{options}`:\n{source}"),
        Err(Error::Build { status: CL_BUILD_PROGRAM_FAILURE, log }) => {
            let is_explained =
                log.lines().any(|line| line.contains("error") && line.contains(cause));
            assert!(is_explained, "no error says that {feature} is missing:\n{log}");
        }
        Err(error) => panic!("{feature}: {error}"),
    }
}

/// Gives `check` a program that needs `feature`. A device that lacks it must refuse that program.
#[track_caller]
pub fn run_or_refuse(feature: &str, source: &str, options: &str, check: impl FnOnce(&Program)) {
    if expect(device().offers(feature)) {
        check(&build(source, options));
    } else {
        assert_refused_without(feature, source, options);
    }
}

/// Whether the device offers an extension or an OpenCL C feature. A small program that uses it
/// must build if so, and be refused if not.
#[track_caller]
pub fn has(feature: &str) -> bool {
    const LANGUAGE: &str = "-cl-std=CL3.0";
    let probe = optional(feature).probe;
    let is_offered = expect(device().offers(feature));
    if is_offered {
        expect(device().build(probe, LANGUAGE).map_err(|error| format!("{feature}: {error}")));
    } else {
        assert_refused_without(feature, probe, LANGUAGE);
    }
    is_offered
}

/// The extension that an OpenCL C type needs, if any.
pub fn feature_of_type(name: &str) -> Option<&'static str> {
    match name {
        "double" => Some("cl_khr_fp64"),
        "half" => Some("cl_khr_fp16"),
        _ => None,
    }
}

/// [`has`] for what an OpenCL C type needs.
#[track_caller]
pub fn has_type(name: &str) -> bool {
    feature_of_type(name).is_none_or(has)
}
