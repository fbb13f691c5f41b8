//! What build options and the device's features look like from inside a program.

use crate::support::{Source, results};
use gen_binary::features;
use std::fs;
use utests::succeed;

fn value_of(prologue: &str, expression: &str, options: &str) -> i32 {
    let source = format!("{prologue}\nkernel void k(global int *out) {{ *out = {expression}; }}");
    results(&source, options, 1, 1)[0]
}

fn holds(condition: &str, options: &str) -> bool {
    let prologue = format!("#if {condition}\n#define V 1\n#else\n#define V 0\n#endif");
    value_of(&prologue, "V", options) == 1
}

#[test]
fn macros_and_folders_are_quoted_as_users_type_them() {
    let folder = tempfile::Builder::new().prefix("é -g folder").tempdir().unwrap();
    fs::write(folder.path().join("seven.h"), "\u{feff}// é\r\n#define SEVEN \\\r\n 7\r\n").unwrap();
    let options = format!("-I\"{}\" -D S(x)=#x -D SUM=\"1 + 2\" -DC='a'", folder.path().display());
    assert_eq!(value_of("#include S(seven.h)", "SEVEN * SUM + C", &options), 7 + 2 + 97);
    let apart = format!("-I \"{}\" -I/x-g", folder.path().display());
    assert_eq!(value_of("#include <seven.h>", "SEVEN", &apart), 7);
}

#[test]
fn options_set_their_macros() {
    for (options, version) in [
        ("", 120),
        ("-cl-std=CL1.0", 100),
        ("-cl-std=CL1.1", 110),
        ("-cl-std=CL2.0", 200),
        ("-cl-std=CL3.0", 300),
        ("-cl-std=CL3.1 -Werror", 310),
    ] {
        let source =
            "kernel void k(global int *out) { out[get_global_id(0)] = __OPENCL_C_VERSION__; }";
        assert_eq!(results(source, options, 1, 1), [version]);
    }
    assert!(holds(
        "__OPENCL_VERSION__ == CL_VERSION_3_1 && __ENDIAN_LITTLE__ && !defined __FAST_RELAXED_MATH__",
        ""
    ));
    assert!(holds("__FAST_RELAXED_MATH__ && __FINITE_MATH_ONLY__", "-cl-fast-relaxed-math"));
    assert_eq!(value_of("", "sizeof(0.1)", "-cl-single-precision-constant"), 4);
    assert_eq!(value_of("", "sizeof(0.1)", ""), if utests::has("cl_khr_fp64") { 8 } else { 4 });
}

#[test]
fn the_macros_are_those_of_the_features_on_offer() {
    let binary = gen_binary::Program::from_bytes(&utests::build("", "").binary().unwrap()).unwrap();
    let family = gen_device::Gpu::by_name(&binary.target).unwrap().family;
    let offered: Vec<_> = features::offered(family).map(|it| it.name()).collect();
    let check = |name: &&str| format!("#ifndef {name}\n#error {name}\n#endif\n");
    for options in ["-cl-std=CL3.0", "-cl-std=CL3.1"] {
        utests::build(&offered.iter().map(check).collect::<String>(), options);
    }
    let others = ["cl_khr_subgroup_named_barrier", "cl_khr_gl_msaa_sharing"];
    for version in ["1.2", "2.0", "3.0"] {
        assert!(!holds(&others.join(" || "), &format!("-cl-std=CL{version}")), "{version}");
    }
}

#[test]
fn intels_functions_are_declared_though_the_source_never_spells_their_names() {
    let source = "#define CALL(maker, name) maker##_sub_group_##name
        kernel void k(global int *out) {
            out[get_global_id(0)] = CALL(intel, shuffle_xor)((int)get_global_id(0), 1);
        }";
    assert_eq!(results(source, "", 4, 4), [1, 0, 3, 2]);
}

#[test]
fn the_environment_sets_what_the_options_leave_open() {
    let source = Source::new("kernel void k(global float *p) { p[0] = exp(p[1]); }");
    let command = |variable: (&str, &str), options: &str| {
        let mut command = source.compile("asm", options);
        command.envs([variable]);
        command
    };
    let assembly = |variable, options| succeed(&mut command(variable, options));
    assert!(assembly(("OCL_SIMD_WIDTH", "8"), "").contains("SIMD8"));
    assert!(assembly(("CRULLER_SIMD", "8"), "-cruller-simd=16").contains("SIMD16"));
    let relaxed = assembly(("OCL_STRICT_CONFORMANCE", "0"), "");
    assert_eq!(relaxed, assembly(("OCL_STRICT_CONFORMANCE", "1"), "-cl-fast-relaxed-math"));
    assert_ne!(relaxed, assembly(("OCL_STRICT_CONFORMANCE", "1"), ""));
    let refusal = command(("CRULLER_REGISTERS", "many"), "").output().unwrap();
    assert!(!refusal.status.success());
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("CRULLER_REGISTERS"));
}
