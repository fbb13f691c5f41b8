//! SPIR-V and SPIR programs.

mod instructions;
mod producers;
mod queries;
mod refusals;
mod spir;

use crate::programs::{build_raw, compile, link, one_step};
use crate::support::*;
use cl_client::Format;
use utests::spirv::{PRODUCERS, Producer, assemble};

/// A module whose kernel `k` has the argument `%out`, and stores the ids in `results` there.
fn text(annotations: &str, declarations: &str, body: &str, results: &str) -> String {
    let store = |(index, result): (usize, &str)| {
        format!(
            "%at{index} = OpPtrAccessChain %global %out %{index}u\nOpStore %at{index} {result}\n"
        )
    };
    let numbers: String = (0..32).map(|n| format!("%{n}u = OpConstant %uint {n}\n")).collect();
    format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpCapability Int64
        OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"\n{annotations}
        %void = OpTypeVoid\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0\n%ulong = OpTypeInt 64 0
        %float = OpTypeFloat 32\n%uint2 = OpTypeVector %uint 2
        %global = OpTypePointer CrossWorkgroup %uint\n%private = OpTypePointer Function %uint
        %kernel = OpTypeFunction %void %global\n{numbers}{declarations}
        %k = OpFunction %void None %kernel\n%out = OpFunctionParameter %global\n%entry = OpLabel
        {body}\n{}OpReturn\nOpFunctionEnd",
        results.split_whitespace().enumerate().map(store).collect::<String>()
    )
}

fn module(annotations: &str, declarations: &str, body: &str, results: &str) -> Vec<u8> {
    assemble(&text(annotations, declarations, body, results), "1.4").unwrap()
}

fn from_il(module: &[u8]) -> Outcome<cl_program> {
    make!(clCreateProgramWithIL(device().context(), input(module), module.len()))
}

/// What a built [`module`] stores.
fn results(program: cl_program, count: usize) -> Vec<i32> {
    let kernel = make!(clCreateKernel(program, c"k".as_ptr())).unwrap();
    let out = buffer(&vec![0; count]);
    check!(clSetKernelArg(kernel, 0, size_of::<cl_mem>(), input(&[out.raw()])));
    launch(device().queue(), kernel, 1, &[]).unwrap();
    check!(clReleaseKernel(kernel));
    read(&out)
}

#[test]
fn every_version_and_byte_order_is_offered_and_builds() {
    let versions = query_text!(clGetDeviceInfo(device().id(), CL_DEVICE_IL_VERSION));
    assert_eq!(
        versions,
        "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4 SPIR-V_1.5 SPIR-V_1.6"
    );
    let platform: usize = query!(clGetDeviceInfo(device().id(), CL_DEVICE_PLATFORM));
    let name = c"clCreateProgramWithILKHR".as_ptr();
    assert!(
        !call!(clGetExtensionFunctionAddressForPlatform(platform as cl_platform_id, name))
            .is_null()
    );
    for (index, version) in versions.split(' ').enumerate() {
        let mut module = assemble(&text("", "", "", "%7u"), &version[7..]).unwrap();
        if index % 2 == 1 {
            module.chunks_mut(4).for_each(<[u8]>::reverse);
        }
        let program = device().build_il(&module, "").unwrap();
        assert_eq!(results(program.raw(), 1), [7]);
        assert_eq!(query_bytes!(clGetProgramInfo(program.raw(), CL_PROGRAM_IL)), Ok(module));
    }
}

#[test]
fn each_producer_gives_what_the_source_does() {
    let test = isolated(|| {
        let source = kernel_source("medley.cl");
        let outcome = |program: Program| {
            let inputs = Vec::from_iter((0..32).map(|i| i * 37 % 199 - 99));
            let result = buffer(&[0; 32 * 64]);
            let mixed = [3, 0, 1000, 0, 0, 2.5f32.to_bits(), 0, 0];
            let image =
                |texels: &[i32]| device().image(Format::R32Unsigned, [8, 4], texels).unwrap();
            let from = image(&inputs);
            let to = image(&[0; 32]);
            let arguments: [&dyn Argument; _] =
                [&result, &buffer(&inputs), &Local(128), &mixed, &from, &to];
            run(&program, "medley", &arguments, &[32], &[16]);
            assert_eq!(to.read().unwrap(), from.read().unwrap());
            read(&result)
        };
        let expected = outcome(build(&source, "-cl-std=CL2.0"));
        for producer in PRODUCERS {
            let module = producer.compile(&source, "-cl-std=CL2.0").unwrap();
            assert_same(
                &outcome(device().build_il(&module, "").unwrap()),
                &expected,
                format!("{producer:?}"),
            );
        }
    });
    let has_variables = has("__opencl_c_program_scope_global_variables");
    let gpu: &[&str] = if has_variables { &[] } else { &["--gpu", "skl"] };
    assert_eq!(test.run(gpu), "item 12 3.000000,-3.000000\n".repeat(4));
}

#[test]
fn specialization_constants_apply_to_each_later_build() {
    let program = from_il(&module(
        "OpDecorate %count SpecId 1\nOpDecorate %flag SpecId 2\nOpDecorate %wide SpecId 3\nOpDecorate %real SpecId 4",
        "%count = OpSpecConstant %uint 2\n%flag = OpSpecConstantFalse %bool
        %wide = OpSpecConstant %ulong 0\n%real = OpSpecConstant %float 1.5
        %length = OpSpecConstantOp %uint IMul %count %3u
        %array = OpTypeArray %uint %length\n%arrays = OpTypePointer Function %array
        %pair = OpSpecConstantComposite %uint2 %count %length
        %doubled = OpSpecConstantOp %uint2 IAdd %pair %pair
        %second = OpSpecConstantOp %uint CompositeExtract %doubled 1
        %chosen = OpSpecConstantOp %uint Select %flag %10u %20u
        %shifted = OpSpecConstantOp %ulong ShiftRightLogical %wide %31u
        %high = OpSpecConstantOp %uint UConvert %shifted
        %square = OpSpecConstantOp %float FMul %real %real
        %rounded = OpSpecConstantOp %uint ConvertFToS %square",
        "%variable = OpVariable %arrays Function\n%size = OpSizeOf %uint %variable",
        "%size %second %chosen %high %rounded",
    ))
    .unwrap();
    let set = |program, id, value: &[u8]| {
        call!(clSetProgramSpecializationConstant(program, id, value.len(), input(value)))
    };
    assert_eq!(build_raw(program, c""), CL_SUCCESS);
    assert_eq!(results(program, 5), [24, 12, 20, 0, 2]);

    let values = [&5u32.to_le_bytes()[..], &[2], &(9u64 << 31).to_le_bytes(), &4f32.to_le_bytes()];
    (1..).zip(values).for_each(|(id, value)| assert_eq!(set(program, id, value), CL_SUCCESS));
    assert_eq!(set(program, 5, &[0; 4]), CL_INVALID_SPEC_ID);
    assert_eq!(set(program, 1, &[0; 8]), CL_INVALID_VALUE);
    check!(clSetProgramSpecializationConstant(program, 1, 4, null()), CL_INVALID_VALUE);
    assert_eq!(set(build(STEP, "").raw(), 1, &[0; 4]), CL_INVALID_PROGRAM);
    assert_eq!(results(program, 5), [24, 12, 20, 0, 2]);
    assert_eq!(build_raw(program, c""), CL_SUCCESS);
    assert_eq!(results(program, 5), [60, 30, 10, 9, 16]);
}

#[test]
fn modules_link_with_source_both_ways() {
    let shared =
        "typedef struct { uint a[5]; } Five; Five scale(Five); extern constant uint factor;";
    let user = format!(
        "{shared} kernel void step_by(global uint *x, uint y) {{
            Five five = {{{{0, *x}}}}; *x = scale(five).a[1] + five.a[1] * factor + y; }}"
    );
    let library = format!(
        "{shared} constant uint factor = 10; Five scale(Five x) {{ x.a[1] *= 100; return x; }}"
    );
    let object = |source: &str| {
        let program = from_il(&Producer::Translator("-O2").compile(source, "").unwrap()).unwrap();
        check!(clCompileProgram(
            program,
            0,
            null(),
            null(),
            0,
            null(),
            null_mut(),
            None,
            null_mut()
        ));
        program
    };
    for objects in
        [[object(&user), compile(&library, &[])], [compile(&user, &[]), object(&library)]]
    {
        let (whole, status) = link(c"", &objects);
        assert_eq!((status, one_step(whole)), (CL_SUCCESS, 114));
    }
}

#[test]
fn signatures_and_lines_come_through() {
    let source = "__attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(float4)))
        kernel void k(global const uint *restrict größe, write_only image2d_t picture, local double16 *wide) {
            write_imageui(picture, (int2)(0, 0), *größe);
        }";
    let module = Producer::Ocloc.compile(source, "-g -cl-kernel-arg-info").unwrap();
    let describe = |program: Program| {
        gen_binary::Program::from_bytes(&program.binary().unwrap()).unwrap().kernels.remove(0)
    };
    let ours = describe(device().build_il(&module, "-g").unwrap());
    let expected = describe(build(source, "-cl-kernel-arg-info"));
    assert_eq!(ours.attributes, expected.attributes);
    assert_eq!(ours.arguments[1..], expected.arguments[1..]);
    let first = &ours.arguments[0];
    assert_eq!(
        [&first.name, &first.type_name, &first.type_qualifiers],
        ["größe", "uint*", "restrict const"]
    );
    let lines = ours.code.lines;
    let on_line_3 = lines.rows.iter().find(|row| row.1.line == 3).expect("a row for the write");
    assert!(lines.files[usize::from(on_line_3.1.file)].ends_with("k.cl"), "{lines:?}");
}
