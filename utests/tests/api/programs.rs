//! Building, logs, linking and binaries.

mod stored;

use crate::support::*;
use std::ffi::{CStr, CString};

fn from_source(source: &str) -> cl_program {
    let mut text = source.as_ptr().cast();
    let len = source.len();
    make!(clCreateProgramWithSource(device().context(), 1, &mut text, &len)).unwrap()
}

pub fn build_raw(program: cl_program, options: &CStr) -> cl_int {
    call!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

pub fn compile(source: &str, headers: &[(&CStr, &str)]) -> cl_program {
    let program = from_source(source);
    let (mut names, texts): (Vec<_>, Vec<_>) =
        headers.iter().map(|(name, text)| (name.as_ptr(), from_source(text))).unzip();
    let (texts, names) = if headers.is_empty() {
        (null(), null_mut())
    } else {
        (texts.as_ptr(), names.as_mut_ptr())
    };
    check!(clCompileProgram(
        program,
        0,
        null(),
        null(),
        headers.len() as u32,
        texts,
        names,
        None,
        null_mut()
    ));
    program
}

/// A failed link may give a program too.
pub fn link(options: &CStr, inputs: &[cl_program]) -> (cl_program, cl_int) {
    let context = device().context();
    let count = inputs.len() as u32;
    let mut status = 1;
    (
        call!(clLinkProgram(
            context,
            0,
            null(),
            options.as_ptr(),
            count,
            inputs.as_ptr(),
            None,
            null_mut(),
            &mut status
        )),
        status,
    )
}

pub fn build_text(program: cl_program, name: cl_program_build_info) -> String {
    query_text!(clGetProgramBuildInfo(program, device().id(), name))
}

pub fn build_number(program: cl_program, name: cl_program_build_info) -> cl_int {
    query!(clGetProgramBuildInfo(program, device().id(), name))
}

pub fn binary_of(program: cl_program) -> Vec<u8> {
    let mut binary = vec![0u8; query!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))];
    check!(clGetProgramInfo(
        program,
        CL_PROGRAM_BINARIES,
        8,
        out(&mut [binary.as_mut_ptr()]),
        null_mut()
    ));
    binary
}

pub fn from_binary(binary: &[u8]) -> Outcome<cl_program> {
    let mut bytes = binary.as_ptr();
    let len = binary.len();
    let mut status = 1;
    let program = make!(clCreateProgramWithBinary(
        device().context(),
        1,
        &device().id(),
        &len,
        &mut bytes,
        &mut status
    ));
    assert_eq!(status, program.err().unwrap_or(CL_SUCCESS));
    program
}

/// Runs a program's `step_by` kernel on a 1, with 4.
pub fn one_step(program: cl_program) -> u32 {
    let kernel = make!(clCreateKernel(program, c"step_by".as_ptr())).unwrap();
    let memory = buffer(&[1u32]);
    set_step(kernel, memory.raw(), 4);
    launch(device().queue(), kernel, 1, &[]).unwrap();
    check!(clReleaseKernel(kernel));
    read(&memory)[0]
}

#[test]
fn a_failed_build_has_a_status_its_options_and_a_log_with_lines() {
    let program = from_source("kernel void k(global int *x) {\n\n    *x = VALUE;\n}");
    assert_eq!(build_number(program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    assert_eq!(build_raw(program, c"-D OTHER"), CL_BUILD_PROGRAM_FAILURE);
    assert_eq!(build_number(program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    assert_eq!(build_text(program, CL_PROGRAM_BUILD_OPTIONS), "-D OTHER");
    let log = build_text(program, CL_PROGRAM_BUILD_LOG);
    assert!(log.contains(":3:10: error") && log.contains("VALUE"), "{log}");
    assert_eq!(make!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));

    assert_eq!(build_raw(program, c"-frobnicate"), CL_INVALID_BUILD_OPTIONS);
    assert!(build_text(program, CL_PROGRAM_BUILD_LOG).contains("-frobnicate"));

    assert_eq!(build_raw(program, c"-D VALUE=1"), CL_SUCCESS);
    assert_eq!(build_number(program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_SUCCESS);
    assert_eq!(build_text(program, CL_PROGRAM_BUILD_LOG), "");
}

#[test]
fn kernels_forbid_a_rebuild_while_they_exist() {
    let program = from_source("kernel void a() {} kernel void b() {}");
    assert_eq!(build_raw(program, c""), CL_SUCCESS);
    assert_eq!(query_text!(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)), "a;b");
    assert_eq!(make!(clCreateKernel(program, c"c".as_ptr())), Err(CL_INVALID_KERNEL_NAME));
    let mut kernels = [null_mut(); 2];
    check!(
        clCreateKernelsInProgram(program, 1, kernels.as_mut_ptr(), null_mut()),
        CL_INVALID_VALUE
    );
    check!(clCreateKernelsInProgram(program, 2, kernels.as_mut_ptr(), null_mut()));
    for kernel in kernels {
        assert_eq!(build_raw(program, c""), CL_INVALID_OPERATION);
        check!(clReleaseKernel(kernel));
    }
    assert_eq!(build_raw(program, c""), CL_SUCCESS);
}

#[test]
fn source_pieces_are_joined_with_or_without_terminators() {
    let (head, tail) = STEP.split_at(10);
    let tail = CString::new(tail).unwrap();
    let mut pieces = [c"// é\r\n".as_ptr(), STEP.as_ptr().cast(), tail.as_ptr()];
    let lengths = [8, head.len(), 0];
    let program = make!(clCreateProgramWithSource(
        device().context(),
        3,
        pieces.as_mut_ptr(),
        lengths.as_ptr()
    ))
    .unwrap();
    assert_eq!(
        query_text!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)),
        format!("// é\r\n{STEP}")
    );

    extern "C" fn note(program: cl_program, seen: *mut c_void) {
        // SAFETY: `seen` is the number below.
        unsafe { *seen.cast() = build_number(program, CL_PROGRAM_BUILD_STATUS) };
    }
    let mut seen = [CL_BUILD_NONE];
    check!(clBuildProgram(program, 0, null(), null(), Some(note), out(&mut seen)));
    assert_eq!((seen[0], one_step(program)), (CL_BUILD_SUCCESS, 7));
}

#[test]
fn objects_and_libraries_link_also_from_binaries() {
    let header = [(c"lib/scale.h", "uint scale(uint);")];
    let user = compile(
        "#include \"lib/scale.h\"\nkernel void step_by(global uint *x, uint y) { *x = scale(*x) + y; }",
        &header,
    );
    let (library, status) =
        link(c"-create-library", &[compile("uint scale(uint x) { return 100 * x; }", &[])]);
    assert_eq!(status, CL_SUCCESS);
    let library = from_binary(&binary_of(library)).unwrap();
    let (whole, status) = link(c"", &[user, library]);
    assert_eq!((status, one_step(whole)), (CL_SUCCESS, 104));
    let kinds =
        [user, library, whole].map(|program| build_number(program, CL_PROGRAM_BINARY_TYPE) as u32);
    assert_eq!(
        kinds,
        [
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            CL_PROGRAM_BINARY_TYPE_LIBRARY,
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        ]
    );

    let (incomplete, status) = link(c"", &[user]);
    assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
    assert!(build_text(incomplete, CL_PROGRAM_BUILD_LOG).contains("scale"));
    assert_eq!(link(c"--X", &[user]), (null_mut(), CL_INVALID_LINKER_OPTIONS));
    assert_eq!(link(c"", &[from_source(STEP)]), (null_mut(), CL_INVALID_OPERATION));
}

#[test]
fn links_and_binaries_take_the_options_of_any_call() {
    let options = c"-D X -I y -cl-opt-disable -cl-std=CL2.0 -enable-link-options -cl-nv-verbose";
    let (linked, status) = link(options, &[compile(STEP, &[])]);
    assert_eq!((status, one_step(linked)), (CL_SUCCESS, 7));
    let log = build_text(linked, CL_PROGRAM_BUILD_LOG);
    assert_eq!(log, "warning: ignoring the unknown option '-cl-nv-verbose'\n");

    // A rebuild reads the link's options again.
    let stored = gen_binary::Program::from_bytes(&binary_of(linked)).unwrap();
    let stale = from_binary(&gen_binary::Program { compiler: "other".into(), ..stored }.to_bytes());
    let stale = stale.unwrap();
    assert_eq!((build_raw(stale, options), one_step(stale)), (CL_SUCCESS, 7));
}

#[test]
fn inline_functions_link_by_the_rules_of_c99_and_of_gnu_c() {
    let shared = "inline uint a(uint x) { return 2 * x; }
        extern inline uint b(uint x) { return 3 * x; }
        __attribute__((noinline)) inline uint c(uint x) { return 5 * x; }";
    let user = "uint d(uint);
        inline kernel void step_by(global uint *x, uint y) { *x = a(b(c(d(y)))); }";
    let parts = [user, "inline uint d(uint x) { return x + 1; }"];
    let (whole, status) = link(c"", &parts.map(|part| compile(&format!("{shared}{part}"), &[])));
    assert_eq!((status, one_step(whole)), (CL_SUCCESS, 150));
}

#[test]
fn binaries_load_unless_they_are_damaged() {
    let mut binary = build(STEP, "").binary().unwrap();
    let program = from_binary(&binary).unwrap();
    assert_eq!(build_raw(program, c""), CL_SUCCESS);
    assert_eq!((one_step(program), binary_of(program)), (7, binary.clone()));

    assert_eq!(one_step(from_binary(&binary).unwrap()), 7, "without a build");

    let middle = binary.len() / 2;
    assert_eq!(from_binary(&binary[..middle]), Err(CL_INVALID_BINARY));
    binary[middle] ^= 1;
    assert_eq!(from_binary(&binary), Err(CL_INVALID_BINARY));
    assert_eq!(from_binary(STEP.as_bytes()), Err(CL_INVALID_BINARY));
}

#[test]
fn code_from_another_compiler_or_gpu_is_rebuilt_and_never_run() {
    let current = gen_binary::Program::from_bytes(&build(STEP, "").binary().unwrap()).unwrap();
    let other = || String::from("other");
    for mut stale in [
        gen_binary::Program { compiler: other(), ..current.clone() },
        gen_binary::Program { target: other(), ..current.clone() },
    ] {
        stale.kernels[0].code.instructions.fill(0xff);
        assert_eq!(one_step(device().build_binary(&stale.to_bytes()).unwrap().raw()), 7);
    }
}

/// Stored binaries must open in every later release, so these files are never made again.
#[test]
fn a_binary_of_each_format_still_runs() {
    for binary in [&include_bytes!("format1.bin")[..], include_bytes!("format2.bin")] {
        let program = device().build_binary(binary).unwrap();
        let sums = buffer(&[0f32; 2]);
        run(&program, "weigh", &[&sums, &Local(64), &0.5f32], &[32], &[16]);
        assert_eq!(read(&sums), [190.0, 510.0]);
    }
}

#[test]
fn bare_bitcode_of_llvm_22_runs_or_is_refused_for_that_reason() {
    let built = device().build_binary(include_bytes!("format1-llvm22.bin"));
    if stack::llvm_tool("clang").get_program() == "clang-19" {
        let Err(Error::Build { status, log }) = built else { panic!("it was not refused") };
        assert!(status == CL_INVALID_BINARY && log.contains("with LLVM 22"), "{log}");
    } else {
        let sums = buffer(&[0f32; 2]);
        run(&built.unwrap(), "weigh", &[&sums, &Local(64), &0.5f32], &[32], &[16]);
        assert_eq!(read(&sums), [190.0, 510.0]);
    }
}

#[test]
fn a_rebuild_that_needs_an_absent_feature_names_it() {
    use gen_binary::protocol::{Job, Portable, Request, Source, run_compiler};
    let run = |gpu, job| {
        let pci_id = gen_device::Gpu::by_name(gpu).unwrap().pci_id;
        run_compiler(
            &installation().compiler(),
            Request { pci_id, options: "-cl-std=CL3.0".into(), job, emit: None },
        )
    };
    for (source, gpu, feature) in [
        (
            "kernel void k(global double *x) {\n*x += 1; }",
            "icl",
            "k.cl:2:4: error: the program uses double",
        ),
        (
            "kernel void k(read_write image1d_t i) { barrier(4); write_imagei(i, 0, read_imagei(i, 1)); }",
            "hsw",
            "read_write image",
        ),
        ("kernel void k(global long *x) { atom_inc(x); }", "hsw", "cl_khr_int64_base_atomics"),
        ("int n; kernel void k() { n++; }", "hsw", "global variable 'n'"),
    ] {
        let built = run("skl", Job::Build(Source { name: "k.cl".into(), text: source.into() }));
        let log = run(gpu, Job::Rebuild(Portable(built.program.unwrap().portable))).log;
        assert!(log.contains(feature), "{source}: {log}");
    }
}
