//! Instructions that the usual producers seldom emit.

use super::{module, results, text};
use crate::support::*;
use utests::spirv::assemble;

/// Each `Name a b = result` is worked out both as the kernel runs and as a constant.
#[test]
fn constants_fold_as_instructions_run() {
    let cases = "SMod -7 3 2,SMod 7 -3 -2,SMod -6 3 0,SRem -7 3 -1,SDiv -7 2 -3,UDiv -2 2 2147483647,\
        UMod -1 10 5,ShiftRightArithmetic -8 1 -4,ShiftRightLogical -8 29 7,ShiftLeftLogical 3 4 48,\
        ISub 1 3 -2,BitwiseXor 6 3 5,FMod -7 3 2,FMod 7 -3 -2,FRem -7 3 -1,FDiv -8 2 -4";
    let mut constants = String::new();
    let mut body = String::new();
    let mut stored = String::new();
    let mut expected = vec![];
    for (i, case) in cases.split(',').enumerate() {
        let [op, a, b, result] = Vec::from_iter(case.split(' '))[..] else { panic!("{case}") };
        let is_float = op.starts_with('F');
        let (ty, to_integer) =
            if is_float { ("%float", "ConvertFToS") } else { ("%uint", "Bitcast") };
        let spell = |text: &str| {
            if is_float { text.into() } else { (text.parse::<i32>().unwrap() as u32).to_string() }
        };
        constants += &format!(
            "%a{i} = OpConstant {ty} {}\n%b{i} = OpConstant {ty} {}\n%c{i} = OpSpecConstantOp {ty} {op} %a{i} %b{i}\n",
            spell(a),
            spell(b)
        );
        // A volatile load hides the operand from the optimiser.
        body += &format!(
            "%bits{i} = OpBitcast %uint %a{i}\nOpStore %hidden %bits{i} Volatile
            %seen{i} = OpLoad %uint %hidden Volatile\n%x{i} = OpBitcast {ty} %seen{i}
            %r{i} = Op{op} {ty} %x{i} %b{i}
            %run{i} = Op{to_integer} %uint %r{i}\n%folded{i} = Op{to_integer} %uint %c{i}\n"
        );
        stored += &format!("%run{i} %folded{i} ");
        expected.extend([result.parse::<i32>().unwrap(); 2]);
    }
    let module =
        module("", &constants, &format!("%hidden = OpVariable %private Function\n{body}"), &stored);
    assert_eq!(results(device().build_il(&module, "").unwrap().raw(), expected.len()), expected);
}

#[test]
fn carries_and_bit_fields() {
    let mut body = String::new();
    for op in ["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"] {
        body += &format!(
            "%{op} = Op{op} %pair %5u %minus2
            %{op}0 = OpCompositeExtract %uint %{op} 0\n%{op}1 = OpCompositeExtract %uint %{op} 1\n"
        );
    }
    body += "%inserted = OpBitFieldInsert %uint %minus2 %2u %4u %2u
        %signed = OpBitFieldSExtract %uint %12u %2u %2u\n%unsigned = OpBitFieldUExtract %uint %12u %2u %2u
        %empty = OpBitFieldSExtract %uint %minus2 %0u %0u\n%reversed = OpBitReverse %uint %minus2";
    let module = module(
        "",
        "%pair = OpTypeStruct %uint %uint\n%minus2 = OpConstant %uint 4294967294",
        &body,
        "%IAddCarry0 %IAddCarry1 %ISubBorrow0 %ISubBorrow1 %UMulExtended0 %UMulExtended1 %SMulExtended1 \
         %inserted %signed %unsigned %empty %reversed",
    );
    let program = device().build_il(&module, "").unwrap();
    assert_eq!(results(program.raw(), 12), [3, 1, 7, 1, -10, 4, -1, -18, -1, 3, 0, i32::MAX]);
}

/// What a SPIR-V 1.6 module with these capabilities stores.
fn results_with(capabilities: &str, text: &str, count: usize) -> Vec<i32> {
    let declared = capabilities.split(' ').map(|name| format!("OpCapability {name}\n"));
    let module = assemble(&(String::from_iter(declared) + text), "1.6").unwrap();
    results(device().build_il(&module, "").unwrap().raw(), count)
}

#[test]
fn integer_dot_products() {
    // The bytes are 2, 1, 255 and 128, and 3, 254, 4 and 255.
    let declarations = "%a = OpConstant %uint 0x80ff0102\n%b = OpConstant %uint 0xff04fe03
        %uchar = OpTypeInt 8 0\n%uchar4 = OpTypeVector %uchar 4\n%ushort = OpTypeInt 16 0
        %ushort2 = OpTypeVector %ushort 2\n%high = OpConstant %uint 0x7ffffff0
        %low = OpConstant %uint 0x80000010\n%top = OpConstant %uint 0xfffffff0";
    let body = "%zero = OpLoad %uint %out\n%x = OpIAdd %uint %a %zero
        %xs = OpBitcast %uchar4 %x\n%bs = OpBitcast %uchar4 %b\n%shorts = OpBitcast %ushort2 %x
        %s = OpSDot %uint %x %b PackedVectorFormat4x8Bit\n%u = OpUDot %uint %xs %bs
        %su = OpSUDot %uint %xs %bs\n%wide = OpSDot %uint %shorts %shorts
        %short = OpSUDot %ushort %xs %bs\n%narrow = OpSConvert %uint %short
        %plain = OpSDotAccSat %uint %xs %bs %7u\n%most = OpSDotAccSat %uint %xs %bs %high
        %least = OpSUDotAccSat %uint %x %b %low PackedVectorFormat4x8Bit
        %full = OpUDotAccSat %uint %xs %bs %top";
    let text = text("", declarations, body, "%s %u %su %wide %narrow %plain %most %least %full");
    let capabilities =
        "DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked";
    let wide = 258 * 258 + 32513 * 32513;
    let expected = [128, 33920, -32384, wide, -32384, 135, i32::MAX, i32::MIN, -1];
    assert_eq!(results_with(capabilities, &text, 9), expected);
}

#[test]
fn float_atomics_give_the_old_number() {
    for (ty, bits) in [("half", 16), ("float", 32), ("double", 64)] {
        if !has_type(ty) || bits == 64 && !has("cl_khr_int64_base_atomics") {
            continue;
        }
        let mut body = String::new();
        for number in [2, 3, 5, 9] {
            body += &format!("%{number}f = OpConvertUToF %real %{number}u\n");
        }
        body += "OpAtomicStore %cell %2u %0u %2f
            %r0 = OpAtomicFAddEXT %real %cell %2u %16u %5f
            %r1 = OpAtomicFMinEXT %real %cell %2u %0u %3f
            %r2 = OpAtomicFMaxEXT %real %cell %2u %0u %9f
            %r3 = OpAtomicExchange %real %cell %2u %0u %5f
            %r4 = OpAtomicLoad %real %cell %2u %0u\n";
        body.extend((0..5).map(|i| format!("%old{i} = OpConvertFToU %uint %r{i}\n")));
        let declarations = format!(
            "%real = OpTypeFloat {bits}\n%cells = OpTypePointer Workgroup %real
            %cell = OpVariable %cells Workgroup"
        );
        let text = text("", &declarations, &body, "%old0 %old1 %old2 %old3 %old4");
        let capabilities = format!("AtomicFloat{bits}AddEXT AtomicFloat{bits}MinMaxEXT");
        assert_eq!(results_with(&capabilities, &text, 5), [2, 7, 3, 9, 5], "{ty}");
    }
}

#[test]
fn a_pointer_casts_to_a_vector_and_back_and_may_be_called_uniform() {
    let body = "%halves = OpBitcast %uint2 %out\n%again = OpBitcast %global %halves
        OpStore %again %9u\n%seen = OpLoad %uint %out";
    let text =
        text("OpDecorate %out Uniform\nOpDecorateId %seen UniformId %2u", "", body, "%1u %seen");
    assert_eq!(results_with("UniformDecoration", &text, 2), [1, 9]);
}

/// `%late` is used before the block that defines it, `%join` is the target of two edges from one
/// block, and `%dead` is never reached.
#[test]
fn blocks_come_in_any_order() {
    let body = "%zero = OpLoad %uint %out\nOpBranch %define
        %use = OpLabel\n%sum = OpIAdd %uint %late %1u\nOpSwitch %zero %other 0 %join 1 %join
        %dead = OpLabel\nOpBranch %join
        %other = OpLabel\nOpBranch %join
        %define = OpLabel\n%late = OpIAdd %uint %zero %20u\nOpBranch %use
        %join = OpLabel\n%result = OpPhi %uint %sum %use %2u %dead %3u %other";
    let program = device().build_il(&module("", "", body, "%result"), "").unwrap();
    assert_eq!(results(program.raw(), 1), [21]);
}

#[test]
fn a_built_in_variable_can_be_indexed_and_a_struct_can_point_to_itself() {
    let module = module(
        "OpDecorate %sizes BuiltIn GlobalSize",
        "%ulong3 = OpTypeVector %ulong 3\n%inputs = OpTypePointer Input %ulong3
        %input = OpTypePointer Input %ulong\n%sizes = OpVariable %inputs Input
        OpTypeForwardPointer %link UniformConstant\n%node = OpTypeStruct %link %uint
        %link = OpTypePointer UniformConstant %node\n%links = OpTypePointer UniformConstant %link
        %field = OpTypePointer UniformConstant %uint\n%null = OpConstantNull %link
        %end = OpConstantComposite %node %null %9u\n%tail = OpVariable %link UniformConstant %end
        %start = OpConstantComposite %node %tail %8u\n%head = OpVariable %link UniformConstant %start",
        "%axis = OpLoad %uint %out\n%place = OpAccessChain %input %sizes %axis
        %wide = OpLoad %ulong %place\n%size = OpUConvert %uint %wide
        %first = OpAccessChain %links %head %0u\n%next = OpLoad %link %first
        %second = OpAccessChain %field %next %1u\n%value = OpLoad %uint %second",
        "%size %value",
    );
    assert_eq!(results(device().build_il(&module, "").unwrap().raw(), 2), [1, 9]);
}
