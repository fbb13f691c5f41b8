//! Each back-end control changes the code as documented, and leaves the results right.

use crate::pressure::{Values, stir};
use crate::support::{code, count, instructions, sub_group_sizes};
use gen_binary::Code;
use gen_isa::{Instruction, Opcode};
use std::fs;
use utests::*;

/// Checks the workload of this name, and gives its kernel's code.
fn workload(name: &str, options: &str) -> Code {
    let workload = workloads::WORKLOADS.iter().find(|workload| workload.name == name).unwrap();
    workload.run(&device(), options).unwrap_or_else(|error| panic!("{name} {options}: {error}"));
    code(&build(&kernel_source(&format!("{name}.cl")), options), name)
}

/// Runs `body` on the floats 1 to 32, as `x`, and gives what it leaves there.
fn on_floats(body: &str, options: &str) -> (Vec<f32>, Code) {
    let source = format!(
        "kernel void k(global float *v) {{
            float x = v[get_global_id(0)];\n{body}\nv[get_global_id(0)] = x; }}"
    );
    let program = build(&source, options);
    let values = buffer(&mapped(|x| x));
    run(&program, "k", &[&values], &[32], &[32]);
    (read(&values), code(&program, "k"))
}

fn mapped(function: impl Fn(f32) -> f32) -> Vec<f32> {
    (1..=32).map(|x| function(x as f32)).collect()
}

#[test]
fn the_sub_group_size_binds_only_kernels_with_sub_groups() {
    let (sizes, _) = on_floats("x = get_max_sub_group_size();", "-cruller-sub-group-size=8");
    assert_eq!(sizes, mapped(|_| 8.0));
    let widest = sub_group_sizes().max().unwrap() as f32;
    let (sizes, _) = on_floats("x = get_max_sub_group_size();", "-cruller-sub-group-size=32");
    assert_eq!(sizes, mapped(|_| widest));
    let both = "-cruller-simd=16 -cruller-sub-group-size=8";
    assert_eq!(on_floats("x = get_max_sub_group_size();", both).0, mapped(|_| 8.0));
    assert_eq!(workload("saxpy", both).simd, 16);
    assert_eq!(workload("saxpy", "-cruller-simd=8").simd, 8);
}

#[test]
fn the_threshold_limits_unrolling_and_a_pragma_may_override_it() {
    let keeps_loop = |pragma: &str, options: &str| {
        let (values, code) =
            on_floats(&format!("{pragma}\nfor (int i = 0; i < 8; i++) x += x;"), options);
        assert_eq!(values, mapped(|x| 256.0 * x));
        count(&code, |instruction| instruction.opcode.is_branch()) > 0
    };
    assert!(!keeps_loop("", ""));
    assert!(keeps_loop("", "-cruller-unroll-threshold=0"));
    assert!(!keeps_loop("#pragma unroll", "-cruller-unroll-threshold=0"));
    assert!(keeps_loop("#pragma unroll", "-cruller-unroll-threshold=0 -cruller-unroll-pragma=off"));
    assert!(keeps_loop("#pragma nounroll", "-cruller-unroll-pragma=off"));
}

#[test]
fn the_scratch_limit_refuses_a_kernel_that_needs_more() {
    let needed = stir(200, Values::PerItem, "").scratch_bytes_per_thread;
    assert_eq!(
        stir(200, Values::PerItem, &format!("-cruller-scratch-limit={needed}"))
            .scratch_bytes_per_thread,
        needed
    );
    let options = format!("-DLIVE=200 -cruller-scratch-limit={}", needed - 1);
    let error = device().build(&kernel_source("pressure.cl"), &options).err().unwrap().to_string();
    assert!(error.contains(&format!("needs {needed} bytes of scratch space")), "{error}");
}

#[test]
fn coalescing_removes_moves() {
    let moves = |options| count(&workload("mandelbrot", options), |i| i.opcode == Opcode::Mov);
    assert!(moves("") < moves("-cruller-coalescing=off"));
}

#[test]
fn scheduling_issues_loads_before_their_users() {
    let early = "float y = x; for (int i = 0; i < 6; i++) y = y * 2; x = y + v[get_local_id(0)];";
    let last_load = |options| {
        let (values, code) = on_floats(early, options);
        assert_eq!(values, mapped(|x| 65.0 * x));
        let is_load = |i: &Instruction| i.message().is_some_and(|message| message.response > 0);
        instructions(&code).iter().rposition(is_load).unwrap()
    };
    assert!(last_load("") < last_load("-cruller-scheduling=off"));
}

#[test]
fn compaction_shortens_instructions() {
    let bytes_each = |options| {
        let code = workload("sgemm", options);
        code.instructions.len() as f64 / f64::from(code.statistics.instructions)
    };
    assert!(bytes_each("") < 16.0);
    assert_eq!(bytes_each("-cruller-compaction=off"), 16.0);
}

#[test]
fn short_lived_floats_pass_through_the_accumulator() {
    let uses = |options| {
        let (values, code) = on_floats("x = (x + 1) * (x - 3);", options);
        assert_eq!(values, mapped(|x| (x + 1.0) * (x - 3.0)));
        count(&code, |instruction| {
            instruction.dst.is_accumulator() && instruction.dst.ty.is_float()
        })
    };
    assert_eq!((uses("-cruller-simd=8"), uses("-cruller-simd=8 -cruller-accumulator=off")), (1, 0));
    uses("-cruller-simd=16");
}

#[test]
fn stateless_kernels_have_no_surfaces() {
    assert_eq!(workload("saxpy", "").surfaces.len(), 2);
    assert_eq!(workload("saxpy", "-cruller-stateless").surfaces, []);
}

#[test]
fn a_replacement_library_serves_scalar_and_vector_calls() {
    let folder = tempfile::tempdir().unwrap();
    let [source, bitcode] = ["my maths.cl", "maths.bc"].map(|name| folder.path().join(name));
    fs::write(
        &source,
        "float __attribute__((overloadable)) cbrt(float x) { return fabs(x) + 100; }",
    )
    .unwrap();
    let mut clang = stack::llvm_tool("clang");
    succeed(
        clang
            .args([
                "--target=spir64",
                "-c",
                "-emit-llvm",
                "-cl-no-stdinc",
                "-Dfabs=__builtin_fabsf",
                "-o",
            ])
            .args([&bitcode, &source]),
    );
    let body = "x = cbrt(x) + cbrt((float2)(0, -x)).y;";
    assert_eq!(on_floats(body, "").0, mapped(|_| 0.0));
    for library in [source, bitcode] {
        let options = format!("-cruller-library=\"{}\"", library.display());
        assert_eq!(on_floats(body, &options).0, mapped(|x| 2.0 * x + 200.0));
    }
    let error = device().build("", "-cruller-library=absent.cl").err().unwrap().to_string();
    assert!(error.contains("cannot read the library absent.cl"), "{error}");
}

#[test]
fn dumps_go_to_the_chosen_folder_and_name() {
    let parent = tempfile::tempdir().unwrap();
    let dumped = |stages: &str| {
        let folder = parent.path().join(format!("é {stages}"));
        let place = format!("-cruller-dump-folder=\"{}\" -cruller-dump-name=x", folder.display());
        workload("saxpy", &format!("-cruller-dump={stages} {place}"));
        let file = |entry: std::io::Result<fs::DirEntry>| {
            let path = entry.unwrap().path();
            (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
        };
        fs::read_dir(folder).unwrap().map(file).collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!(Vec::from_iter(dumped("asm,gen-ir").into_keys()), ["x.saxpy.asm", "x.saxpy.gir"]);
    let all = dumped("all");
    for (file, text) in [
        ("x.linked.ll", "get_global_id"),
        ("x.optimized.ll", "llvm.fmuladd"),
        ("x.saxpy.gir", "; after merge\nkernel saxpy"),
        ("x.saxpy.gir", "; after layout\nkernel saxpy"),
        ("x.saxpy.registers", "b0: live v"),
        ("x.saxpy.registers", " bytes at r1+0, live 0-"),
        ("x.saxpy.asm", "mad ("),
    ] {
        assert!(all[file].contains(text), "{file} lacks {text}");
    }
}

#[test]
fn debug_information_adds_lines_and_changes_no_code() {
    let plain = workload("mandelbrot", "");
    let with_lines = workload("mandelbrot", "-g");
    assert!(plain.lines.rows.is_empty() && with_lines.lines.rows.len() > 3);
    assert_eq!(plain.instructions, with_lines.instructions);
}
