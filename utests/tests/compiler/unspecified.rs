//! A result that the language leaves open is one ordinary value, and affects nothing else.

use crate::support::{code, count};
use gen_isa::Opcode;
use utests::*;

/// Never by way of SPIR-V, whose producers fold these results as they like.
fn build_source(source: &str, options: &str) -> Program {
    device().build(source, options).unwrap()
}

/// Runs `body` with each input as `x`, and gives what it leaves in `y`.
fn results(body: &str, options: &str, inputs: &[i32]) -> Vec<i64> {
    let source = format!(
        "kernel void k(global long *out, global int *in) {{
             int x = in[get_global_id(0)]; long y = 0; {body} out[get_global_id(0)] = y;
         }}"
    );
    let out = buffer(&vec![-99; inputs.len()]);
    run(&build_source(&source, options), "k", &[&out, &buffer(inputs)], &[inputs.len()], &[]);
    read(&out)
}

#[test]
fn an_open_result_leaves_the_rest_alone() {
    let cases = [
        ("int q = 12 / x; y = x == 0 ? 5 : q;", [5, -12, 6, 1]),
        ("ulong r = 13UL % (uint)x; if (x) y = r;", [0, 13, 1, 4]),
        ("long q = (12L << 32) / x; y = x ? q >> 32 : 5;", [5, -12, 6, 1]),
        ("y = (12ULL << 64) / (x + 1) >> 64; if (x == -1) y = 5;", [12, 5, 4, 1]),
        ("int q = INT_MIN / (x | 1); y = x == -1 ? 5 : q >> 28;", [-8, 5, -3, -1]),
        ("int n = x ? x : INT_MIN, q = n / -1; y = n == INT_MIN ? 5 : q;", [5, 1, -2, -9]),
        ("int zero = 0; if (x > 0) { int unused = x / zero; y = 1; }", [0, 0, 1, 1]),
        ("y = ((int4)(x * 4) / (int4)(0, 2, 0, 1)).y;", [0, -2, 4, 18]),
        ("y = ((char2)(12) % (char2)((char)x, (char)5)).y + (x == 0);", [3, 2, 2, 2]),
        ("int n = __builtin_clz(x); y = n == 32;", [1, 0, 0, 0]),
        ("int4 v = (int4)(1, 2, 3, 4); v[x] = 7; y = v.x + v.y + v.z + v.w;", [16, 10, 14, 10]),
        ("int3 v = x; int at = 5; v[at] = 7; y = v.x + (v[at] & 0);", [0, -1, 2, 9]),
        ("y = (int)as_long2((int3)(1, 2, x)).y;", [0, -1, 2, 9]),
        ("y = max(((int3)(1, 2, x)).hi, 1).x;", [1, 1, 2, 9]),
        ("bool unset; if (unset) in[get_global_id(0)] = 1; y = x;", [0, -1, 2, 9]),
        ("y = clamp(x, 7, 3) + (abs(x ? x : INT_MIN) >> 31);", [4, 3, 3, 3]),
        ("y = mad24(x, 1 << 25, 1) == mul24(x, 1 << 25) + 1;", [1; 4]),
    ];
    for options in ["", "-cl-opt-disable"] {
        for (body, expected) in cases {
            assert_eq!(results(body, options, &[0, -1, 2, 9]), expected, "{body} {options}");
        }
    }
}

#[test]
fn a_division_by_zero_has_one_value() {
    for divisor in ["x", "zero"] {
        let value = |ty: &str, op: char| {
            let body = format!(
                "int zero = 0; {ty} r = ({ty})(x + 7) {op} ({ty}){divisor}; y = r > 7 ? r : -1;"
            );
            results(&body, "", &[0])[0]
        };
        let signed = i64::from(i32::MAX);
        let unsigned = i64::from(u32::MAX);
        let values = [value("int", '/'), value("int", '%'), value("uint", '%'), value("long", '/')];
        assert_eq!(values, [signed, signed, unsigned, unsigned], "{divisor}");
    }
}

#[test]
fn a_division_by_a_literal_zero_gives_zero() {
    for operator in ['/', '%'] {
        let body = format!("y = 5 + (x + 7) {operator} (8 / 16);");
        assert_eq!(results(&body, "", &[0])[0], 5, "{operator}");
    }
}

#[test]
fn a_divisor_that_becomes_constant_needs_no_division() {
    let source = "
        uint part(uint n, uint parts) { return n / parts; }
        kernel __attribute__((reqd_work_group_size(12, 1, 1))) void k(global uint *x) {
            uint own[4], count = part(part(48, get_local_size(0)), 1);
            for (uint i = 0; i < count; i++) own[i] = part(x[get_global_id(0) + i], i + 5);
            for (uint i = 0; i < count; i++) x[get_global_id(0) * 4 + i] = own[3 - i];
        }";
    let code = code(&build_source(source, ""), "k");
    assert_eq!((count(&code, |it| it.opcode == Opcode::Math), code.private_bytes_per_lane), (0, 0));
}

#[test]
fn conversions_to_integers_saturate() {
    let inputs = [-1.5f32, 100.0, 200.0, 40000.0, -40000.0, 1e30, -1e30, f32::NAN];
    let literals = "-1.5f, 100, 200, 40000, -40000, 1e30f, -1e30f, NAN";
    type Cast = fn(f32) -> i64;
    let integers: [(&str, Cast); 8] = [
        ("char", |x| (x as i8).into()),
        ("uchar", |x| (x as u8).into()),
        ("short", |x| (x as i16).into()),
        ("ushort", |x| (x as u16).into()),
        ("int", |x| (x as i32).into()),
        ("uint", |x| (x as u32).into()),
        ("long", |x| x as i64),
        ("ulong", |x| x as u64 as i64),
    ];
    for float in ["half", "float", "double"].into_iter().filter(|name| has_type(name)) {
        let mut body = String::new();
        let mut expected = Vec::new();
        for (name, cast) in integers {
            let constants = literals.split(", ").map(|it| format!("(long)({name})({float}){it}"));
            body += &format!(
                "vstore8(convert_long8(convert_{name}8(convert_{float}8(*in))), 0, out); out += 8;
                 for (int i = 0; i < 8; i++) *out++ = ({name})({float})(*in)[i];
                 vstore8((long8)({}), 0, out); out += 8;",
                constants.collect::<Vec<_>>().join(", ")
            );
            expected.extend([inputs.map(cast); 3].concat());
        }
        let source = format!(
            "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif
             kernel void k(global long *out, global float8 *in) {{
                 in += get_global_id(0);
                 {body}
             }}"
        );
        for options in [variants()[0], ""] {
            let out = buffer(&vec![-99i64; expected.len()]);
            run(&build_source(&source, options), "k", &[&out, &buffer(&inputs)], &[1], &[]);
            assert_same(&read(&out), &expected, float);
        }
    }
}

#[test]
fn spirv_shifts_and_conversions_give_ordinary_values() {
    let text = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability Int8
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %byte = OpTypeInt 8 0
        %int = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer
        %count = OpConstant %int 40
        %large = OpConstant %float 300
        %k = OpFunction %void None %signature
        %p = OpFunctionParameter %pointer
        %entry = OpLabel
        %x = OpLoad %int %p
        %shifted = OpShiftLeftLogical %int %x %count
        %narrow = OpConvertFToU %byte %large
        %low = OpUConvert %int %narrow
        %both = OpBitwiseOr %int %shifted %low
        OpStore %p %both
        OpReturn
        OpFunctionEnd"#;
    let module = spirv::assemble(text, "1.0").unwrap();
    let word = buffer(&[3]);
    run(&device().build_il(&module, "").unwrap(), "k", &[&word], &[1], &[]);
    assert_eq!(read(&word), [0x3ff]);
}
