//! `cruller compile` and `cruller disasm`.

use crate::desk::Desk;
use std::{fs, process::Command};
use utests::spirv::Producer;
use utests::*;

const ANSWER: &str = "kernel void answer(global int *out) { *out = ANSWER; }\n";

fn answer(binary: &[u8]) -> i32 {
    let out = buffer(&[0i32]);
    run(&device().build_binary(binary).unwrap(), "answer", &[&out], &[1], &[]);
    read(&out)[0]
}

#[test]
fn a_compiled_binary_loads_and_runs() {
    let desk = Desk::with_source(ANSWER);
    succeed(&mut desk.cruller("compile -t skl -o k.bin --options -DANSWER=42 k.cl"));
    assert_eq!(answer(&desk.read("k.bin")), 42);
}

#[test]
fn sources_build_as_people_save_them() {
    let desk = Desk::with_source("");
    desk.write("mes données/clé.h", "\u{feff}#define ANSWER \\\r\n 7 // réponse\r\n");
    desk.write("mes données/noyau é.cl", &format!("\u{feff}#include \"clé.h\"\r\n{ANSWER}"));
    succeed(desk.cruller("compile -t 0x1912 -o k.bin").arg("mes données/noyau é.cl"));
    assert_eq!(answer(&desk.read("k.bin")), 7);
}

#[test]
fn a_failed_compilation_names_its_cause_and_loses_nothing() {
    let desk = Desk::with_source(ANSWER);
    desk.write("k.bin", "earlier");
    for (words, cause) in [
        ("compile -t skl -o k.bin k.cl", "k.cl:1:46: error: use of undeclared identifier 'ANSWER'"),
        ("compile -t skl -o k.bin --options=-frobnicate k.cl", "-frobnicate"),
        ("compile -t skl -o k.bin absent.cl", "cannot read absent.cl"),
        ("compile -t voodoo -o k.bin k.cl", "skl, tgl, or the PCI id"),
        ("compile -t skl -o ./k.cl --options=-DANSWER=1 k.cl", "would overwrite"),
        ("compile -t skl -o no/k.bin --options=-DANSWER=1 k.cl", "cannot write no/k.bin"),
        ("disasm k.cl", "not a Cruller program binary"),
    ] {
        let message = desk.refusal(words);
        assert!(message.contains(cause), "{words}: {message}");
    }
    assert_eq!((desk.read("k.bin"), desk.read("k.cl")), (b"earlier".into(), ANSWER.into()));
}

#[test]
fn each_stage_can_be_shown() {
    let desk = Desk::with_source(&kernel_source("saxpy.cl"));
    let emit =
        |kind| succeed(&mut desk.cruller(&format!("compile -t skl -o - --emit {kind} k.cl")));
    assert!(emit("llvm-ir").contains("@saxpy("));
    assert!(emit("llvm-bc").starts_with("BC"));
    assert!(emit("gen-ir").contains("saxpy"));

    succeed(&mut desk.cruller("compile -t skl -o k.bin k.cl"));
    let disassembly = succeed(&mut desk.cruller("disasm k.bin"));
    assert!(disassembly.starts_with("// kernel saxpy for skl: SIMD"), "{disassembly}");
    for assembly in [emit("asm"), disassembly] {
        assert!(assembly.contains("mad") && assembly.contains("EOT"), "{assembly}");
        desk.write("k.asm", &assembly);
        succeed(
            Command::new("iga64").current_dir(&desk.0).args(["-a", "-p=9", "k.asm", "-o", "k.krn"]),
        );
    }
}

#[test]
fn spirv_compiles_for_several_gpus() {
    let desk = Desk::with_source("");
    let module = Producer::Translator("-O2").compile(ANSWER, "-DANSWER=42").unwrap();
    fs::write(desk.0.path().join("module"), &module).unwrap();
    let printed =
        succeed(&mut desk.cruller("compile -t kbl,skl -t 0x1916 --stats -o k.bin module"));
    let starts = Vec::from_iter(printed.lines().map(|line| line.split_once(": SIMD").unwrap().0));
    assert_eq!(starts, ["answer for kbl", "answer for skl"]);
    assert!(printed.contains(" registers, 0 spills"), "{printed}");
    assert_eq!(answer(&desk.read("k.bin")), 42);
    assert_eq!(succeed(&mut desk.cruller("disasm k.bin")).matches("// kernel answer").count(), 2);

    assert!(desk.refusal("compile -t skl,kbl --emit asm -o - module").contains("several GPUs"));
    fs::write(desk.0.path().join("module"), &module[..module.len() - 2]).unwrap();
    assert!(
        desk.refusal("compile -t skl -o k.bin module")
            .contains("error: the SPIR-V module is cut short")
    );
}

#[test]
fn a_gpu_that_lacks_a_feature_says_so() {
    let source = "kernel void k(global double *x) {\n    *x += 1;\n}";
    let desk = Desk::with_source(source);
    fs::write(
        desk.0.path().join("k.spv"),
        Producer::Translator("-O2").compile(source, "").unwrap(),
    )
    .unwrap();
    let message = desk.refusal("compile -t skl,icl -o k.bin k.spv");
    assert!(
        message.contains("Float64 needs cl_khr_fp64") && message.contains("compiling for icl"),
        "{message}"
    );
    assert!(!desk.0.path().join("k.bin").exists());
}

#[test]
fn the_assembly_of_several_kernels_assembles_as_one() {
    let looping = |name| {
        format!("kernel void {name}(global int *x) {{ while (x[get_global_id(0)]) x++; *x = 1; }}")
    };
    let desk = Desk::with_source(&(looping("a") + &looping("b")));
    succeed(&mut desk.cruller("compile -t skl -o k.bin k.cl"));
    for words in ["compile -t skl --emit asm -o - k.cl", "disasm k.bin"] {
        desk.write("k.asm", &succeed(&mut desk.cruller(words)));
        succeed(
            Command::new("iga64").current_dir(&desk.0).args(["-a", "-p=9", "k.asm", "-o", "k.krn"]),
        );
    }
}

#[test]
fn a_header_with_odd_names_compiles_as_c_and_cpp() {
    let desk = Desk::with_source("");
    let source = "a */\"b\\n??/\né.cl";
    desk.write(
        source,
        "__attribute__((reqd_work_group_size(8, 2, 1), intel_reqd_sub_group_size(8)))
        kernel void class(global int *größe, float4 new, local int *l, write_only image2d_t i, sampler_t s) {
            volatile local int shared[10];
            volatile int own[25];
            *größe = shared[*größe] + own[*größe];
        }
        kernel void $é() {}",
    );
    succeed(desk.cruller("compile -t skl -o k.bin --header").args(["9 é-k__.h", source]));
    succeed(&mut desk.cruller("compile -t skl -o k.bin --header int.h k.cl"));
    desk.write(
        "main.c",
        r#"#include "9 é-k__.h"
        #include "9 é-k__.h"
        #include "int.h"
        #include <stdio.h>
        int main(void) {
            const struct cruller_kernel *k = cruller_9_u00e9_k_kernels;
            unsigned i;
            printf("%s|%d %d|%s %s|", cruller_9_u00e9_k_source, cruller_9_u00e9_k_kernel_count,
                   cruller_int_kernel_count, k[0].name, k[1].name);
            printf("%u %u %u %u", k->local_bytes, k->private_bytes, k->required_group_size[1], k->simd_width);
            for (i = 0; i < k->argument_count; i++)
                printf("|%s %s %d %u", k->arguments[i].type, k->arguments[i].name,
                       (int)k->arguments[i].kind, k->arguments[i].value_bytes);
            return 0;
        }"#,
    );
    succeed(desk.cruller("compile -t skl -o k.bin").arg(source));
    let code = gen_binary::Program::from_bytes(&desk.read("k.bin")).unwrap().kernels.remove(0).code;
    assert!(code.local_bytes >= 40 && code.private_bytes_per_lane >= 100);
    let expected = format!(
        "{source}|2 0|class $é|{} {} 2 8|int* größe 1 0|float4 new 0 16|int* l 3 0|image2d_t i 5 0|sampler_t s 7 0",
        code.local_bytes, code.private_bytes_per_lane
    );
    for language in [["-xc", "-std=c89"], ["-xc++", "-std=c++11"]] {
        let flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "-o", "main"];
        succeed(Command::new("g++").current_dir(&desk.0).args(language).args(flags));
        assert_eq!(succeed(&mut Command::new(desk.0.path().join("main"))), expected);
    }
}

#[test]
fn no_output_changes_unless_all_can() {
    let desk = Desk::with_source("kernel void k() {}");
    desk.write("k.bin", "earlier");
    for (header, cause) in
        [("no/k.h", "cannot write no/k.h"), ("./k.bin", "overwrite"), ("k.cl", "overwrite")]
    {
        let message = desk.refusal(&format!("compile -t skl -o k.bin --header {header} k.cl"));
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(desk.read("k.bin"), b"earlier");
    assert_eq!(fs::read_dir(&desk.0).unwrap().count(), 2);
}
