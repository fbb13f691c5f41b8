//! What programs for Beignet use.

use crate::support::*;

#[test]
fn its_built_ins_are_there_unless_the_program_has_its_own() {
    let kernel = "kernel void k(global uint4 *out) {
        out[get_global_linear_id()] =
            (uint4)(get_local_linear_id(), get_simd_size() == get_max_sub_group_size(), ctz(8), 0);
    }";
    let own =
        "uint get_simd_size(void) { return 0; } size_t get_local_linear_id(void) { return 9; }";
    for (source, last) in
        [(kernel.to_owned(), [3, 1, 3, 0]), (own.to_owned() + kernel, [9, 0, 3, 0])]
    {
        let out = buffer(&[[0u32; 4]; 8]);
        run(&build(&source, ""), "k", &[&out], &[4, 2], &[2, 2]);
        assert_eq!(read(&out)[7], last);
    }
}

#[test]
fn work_group_functions_need_no_later_language() {
    let source = "kernel void k(global int *out) {
        out[get_global_id(0)] = work_group_scan_inclusive_add(2) + work_group_broadcast(100, 0);
    }";
    let out = buffer(&[0i32; 4]);
    run(&build(source, ""), "k", &[&out], &[4], &[4]);
    assert_eq!(read(&out), [102, 104, 106, 108]);
}

#[test]
fn atomics_follow_a_generic_pointer_into_private_memory() {
    let source = "kernel void k(global int *out) {
        int i = get_global_id(0), own = 10, expected = 15;
        atomic_int *p = (atomic_int *)(i & 1 ? (int *)&own : (int *)(out + i));
        int old = atomic_fetch_add(p, 5);
        atomic_compare_exchange_strong(p, &expected, 70);
        out[i] = atomic_load(p) + 100 * old;
    }";
    let out = buffer(&[1i32; 4]);
    run(&build(source, "-cl-std=CL3.0"), "k", &[&out], &[4], &[4]);
    assert_eq!(read(&out), [106, 1070, 106, 1070]);
}

#[test]
fn its_options_write_files_but_not_from_a_binary() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["opt-llvm", "spir-binary", "opt-asm"].map(|name| (name, folder.path().join(name)));
    let options =
        files.each_ref().map(|(name, path)| format!("-dump-{name}=\"{}\"", path.display()));
    for _ in 0..2 {
        let program = build("kernel void named(global int *x) { *x = 1; }", &options.join(" "));
        for ((_, path), start) in files.iter().zip([&b"; Module"[..], b"BC", b"// kernel named"]) {
            assert!(std::fs::read(path).unwrap().starts_with(start), "{path:?}");
            std::fs::remove_file(path).unwrap();
        }
        let mut binary = gen_binary::Program::from_bytes(&program.binary().unwrap()).unwrap();
        binary.compiler = "another".into();
        device().build_binary(&binary.to_bytes()).unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn kernel_times_are_printed_at_exit() {
    extern "C" fn end_transcript() {
        println!(">>");
    }
    let mut test = isolated(|| {
        // SAFETY: the handler only prints. It runs after the driver's, which comes later.
        unsafe { libc::atexit(end_transcript) };
        let source = "kernel void quick() {}
            kernel void slow(global float *x) { for (int i = 0; i < 20000; i++) *x = sin(*x + i); }";
        let program = build(source, "");
        (0..3).for_each(|_| run(&program, "quick", &[], &[1], &[]));
        run(&program, "slow", &[&buffer(&[0f32])], &[1], &[]);
        std::process::exit(0);
    });
    assert!(!test.run(&[]).contains("total ms"));
    test.variables = vec![("OCL_OUTPUT_KERNEL_PERF", "1")];
    let printed = test.run(&["--timing"]);
    let rows = printed.lines().skip_while(|line| !line.contains("total ms")).skip(1);
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(
        [[rows[0][2], rows[0][5]], [rows[1][2], rows[1][5]]],
        [["1", "slow"], ["3", "quick"]]
    );
}

fn exported(memory: cl_mem) -> Outcome<i32> {
    let export: unsafe extern "C" fn(cl_context, cl_mem, *mut i32) -> cl_int =
        extension_function(c"clGetMemObjectFdIntel");
    let mut descriptor = -1;
    match call!(export(device().context(), memory, &mut descriptor)) {
        CL_SUCCESS => Ok(descriptor),
        status => Err(status),
    }
}

fn imported(name: &std::ffi::CStr, info: &[u32]) -> Outcome<cl_mem> {
    let import: unsafe extern "C" fn(cl_context, *const u32, *mut cl_int) -> cl_mem =
        extension_function(name);
    make!(import(device().context(), info.as_ptr()))
}

#[test]
fn an_exported_buffer_outlives_its_object_and_is_not_used_again() {
    let test = isolated(|| {
        let own = buffer(&[1u32; 64]);
        let descriptor = exported(own.raw()).unwrap() as u32;
        let import = |size| imported(c"clCreateBufferFromFdINTEL", &[descriptor, size]);
        let alias = import(256).unwrap();
        step_kernel().run(&[&own, &4u32], &[64], &[]).unwrap();
        assert_eq!(read_words(device().queue(), alias, 64), Ok(vec![7; 64]));
        check!(clReleaseMemObject(alias));
        drop(own);
        let _next = buffer(&[9u32; 64]);
        assert_eq!(read_words(device().queue(), import(256).unwrap(), 64), Ok(vec![7; 64]));
        assert_eq!(import(1 << 20), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(imported(c"clCreateBufferFromFdINTEL", &[0, 4]), Err(CL_INVALID_VALUE));
    });
    test.run(&[]);
}

#[test]
fn an_exported_image_keeps_its_tiling() {
    let test = isolated(|| {
        let mut format = cl_image_format {
            image_channel_order: CL_R,
            image_channel_data_type: CL_UNSIGNED_INT32,
        };
        let mut pixels = Vec::from_iter(0..64 * 40u32);
        let context = device().context();
        let own = make!(clCreateImage2D(
            context,
            CL_MEM_COPY_HOST_PTR,
            &mut format,
            64,
            40,
            0,
            out(&mut pixels)
        ));
        let descriptor = exported(own.unwrap()).unwrap() as u32;
        let info =
            [descriptor, 16384, CL_MEM_OBJECT_IMAGE2D, CL_R, CL_UNSIGNED_INT32, 0, 64, 40, 256];
        let alias = imported(c"clCreateImageFromFdINTEL", &info).unwrap();
        let mut found = vec![0u32; pixels.len()];
        let [origin, region] = [[0; 3], [64, 40, 1]];
        let place = out(&mut found);
        enqueue!(clEnqueueReadImage(
            device().queue(),
            alias,
            CL_TRUE,
            &origin[0],
            &region[0],
            0,
            0,
            place
        ))
        .unwrap();
        assert_eq!(found, pixels);
    });
    for gpu in ["hsw", "bxt", "skl"] {
        test.run(&["--gpu", gpu]);
    }
}
