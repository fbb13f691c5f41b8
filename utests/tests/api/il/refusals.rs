//! A bad module gets an error that names the cause.

use super::{from_il, module, text};
use crate::support::*;
use utests::spirv::{Producer, assemble};

#[track_caller]
fn assert_refused(module: &[u8], cause: &str) {
    let Err(Error::Build { status: CL_BUILD_PROGRAM_FAILURE, log }) = device().build_il(module, "")
    else {
        panic!("no failure for {cause}")
    };
    assert!(log.contains(cause) && !log.contains("without an answer"), "wanted {cause}: {log}");
}

#[test]
fn what_is_not_whole_instructions_makes_no_program() {
    let whole = module("", "", "", "%7u");
    for bytes in [&[][..], &whole[..16], &whole[..24], &whole[..whole.len() - 1], STEP.as_bytes()] {
        assert_eq!(from_il(bytes), Err(CL_INVALID_VALUE));
    }
    assert_refused(&whole[..whole.len() - 4], "no OpFunctionEnd");
    assert_refused(&whole[..20], "no OpMemoryModel");
}

#[test]
fn the_environment_is_checked() {
    let good = text("", "", "", "%7u");
    let mut future = assemble(&good, "1.6").unwrap();
    future[5] = 7;
    assert_refused(&future, "SPIR-V 1.7 is not supported");
    for (from, to, cause) in [
        ("Physical64", "Physical32", "addressing model is Physical32"),
        ("Physical64 OpenCL", "Physical64 GLSL450", "memory model is GLSL450"),
        ("Linkage", "Geometry", "capability Geometry is not supported"),
        ("OpCapability Int64", "OpExtension \"SPV_KHR_multiview\"", "extension SPV_KHR_multiview"),
        ("OpCapability Int64", "%set = OpExtInstImport \"GLSL.std.450\"", "set GLSL.std.450"),
        ("Kernel %k", "Vertex %k", "is a Vertex shader"),
        ("CrossWorkgroup", "Uniform", "storage class Uniform"),
    ] {
        assert_refused(&assemble(&good.replace(from, to), "1.0").unwrap(), cause);
    }
}

#[test]
fn invalid_code_names_its_instruction() {
    let real = "%real = OpConstant %float 1";
    for (declarations, body, cause) in [
        ("", "%x = OpIAdd %uint %1u %absent", "is not defined (OpIAdd at word"),
        (real, "%x = OpIAdd %uint %1u %real", "operands are i32 and float (OpIAdd"),
        (real, "%x = OpIAdd %float %real %real", "invalid operand type for instruction (OpIAdd"),
        ("", "%x = OpLoad %uint %1u", "i32 is not a pointer (OpLoad"),
        ("", "OpBranch %1u\n%next = OpLabel", "not a block of its function"),
        ("", "%x = OpDPdx %uint %1u", "not supported in a function (OpDPdx"),
        ("", "%x = OpFunctionCall %void %k %out", "is recursive"),
        ("%storage = OpTypePipeStorage", "", "OpTypePipeStorage"),
        (
            "%yes = OpConstantTrue %bool",
            "OpBranchConditional %yes %a %b\n%a = OpLabel\n%x = OpLoad %uint %out\nOpBranch %b
            %b = OpLabel\nOpStore %out %x",
            "does not dominate",
        ),
    ] {
        assert_refused(&module("", declarations, body, ""), cause);
    }
}

#[test]
fn a_small_module_cannot_ask_for_enormous_work() {
    let level = |n: u32| {
        let m = n + 1;
        let two = "%2u";
        format!("%t{m} = OpTypeArray %t{n} {two}\n%c{m} = OpConstantComposite %t{m} %c{n} %c{n}\n")
    };
    let nested = |levels| {
        format!(
            "%t0 = OpTypeInt 8 0\n%c0 = OpConstant %t0 1\n{}",
            String::from_iter((0..levels).map(level))
        )
    };
    let table = nested(32)
        + "%tables = OpTypePointer UniformConstant %t32\n%v = OpVariable %tables UniformConstant %c32";
    assert_refused(&module("", &table, "", ""), "too large once its constants");
    assert_refused(&module("", &nested(50), "", ""), "a type is larger than");
    assert_refused(&module("", &nested(20), "%x = OpUndef %t20", ""), "must stay in memory");
}

#[test]
fn later_errors_have_the_source_line() {
    let source = "int absent(int);\nkernel void k(global int *x) {\n    *x = absent(*x);\n}";
    let module = Producer::Translator("-O0").compile(source, "-g").unwrap();
    assert_refused(&module, "k.cl:3:10: error: call of 'absent', which is not defined");
}
