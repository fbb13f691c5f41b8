//! What differs between GPUs. The `device` tests are about the one under test.

use crate::support::*;
use gen_device::{FAMILIES, GPUS};

#[test]
fn every_pci_id_gives_a_device_with_its_name() {
    let test = isolated(|| {
        // BOINC's buffers.
        for (name, room) in [(CL_DEVICE_EXTENSIONS, 2048), (CL_DRIVER_VERSION, 32)] {
            check!(clGetDeviceInfo(device().id(), name, room, out(&mut [0u8; 2048]), null_mut()));
        }
        println!("{}", device().name().unwrap());
    });
    for gpu in GPUS {
        let id = format!("{:#06x}", gpu.pci_id);
        assert_eq!(test.run(&["--gpu", &id]).trim_end(), gpu.marketing_name);
    }
}

#[test]
fn every_size_of_gpu_runs_its_largest_groups() {
    let source = "kernel void turn(global uint *x, local uint *shared) {
        uint own[40], id = get_local_id(0), size = get_local_size(0), v = x[get_global_id(0)];
        for (int i = 0; i < 40; i++) own[(i + v) % 40] = v + i;
        shared[id] = own[v % 40];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = shared[size - 1 - id];
    }";
    let test = isolated(|| {
        let kernel = build(source, "-cruller-simd=8").kernel("turn").unwrap();
        let size: usize =
            query!(clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), CL_KERNEL_WORK_GROUP_SIZE));
        let values = Vec::from_iter(0..20 * size as u32);
        let memory = buffer(&values);
        let shared = Local(4 * size);
        kernel.run(&[&memory, &shared], &[values.len()], &[size]).unwrap();
        let expected = values.chunks(size).flat_map(|group| group.iter().rev().copied());
        assert_same(&read(&memory), &Vec::from_iter(expected), "turned");
        assert!(kernel.run(&[&memory, &shared], &[size + 1], &[size + 1]).is_err());
        println!("{size}");
    });
    let mut sizes = Vec::from_iter(GPUS);
    sizes.dedup_by_key(|gpu| (gpu.family.name, gpu.level));
    for gpu in sizes {
        let printed = test.run(&["--gpu", &format!("{:#06x}", gpu.pci_id)]);
        let expected = (8 * gpu.topology.threads_per_group()).min(256);
        assert_eq!(printed, format!("{expected}\n"), "{} {}", gpu.family.name, gpu.level);
    }
}

#[test]
fn a_small_address_space_allows_the_allocation_that_hashcat_demands() {
    let test = isolated(|| {
        let limit: usize = query!(clGetDeviceInfo(device().id(), CL_DEVICE_MAX_MEM_ALLOC_SIZE));
        assert!(limit / 2 > 256 << 20, "{limit}");
    });
    for gpu in ["ivb", "byt", "hsw", "chv"] {
        test.run(&["--gpu", gpu]);
    }
}

#[test]
fn an_old_kernel_runs_every_family() {
    let test = isolated(step_once);
    for family in FAMILIES {
        // The simulated 4.9's command parser is too old for Haswell.
        let linux = if family.name == "hsw" { "4.10" } else { "4.9" };
        assert_eq!(test.run(&["--gpu", family.name, "--linux", linux]), "");
    }
}

#[test]
fn device_queries_agree_with_what_builds() {
    let [doubles, halves, .., read_write, variables] =
        Vec::from_iter(optional_features().map(has))[..]
    else {
        unreachable!()
    };
    let is_set =
        |name| query_bytes!(clGetDeviceInfo(device().id(), name)).unwrap().iter().any(|&b| b != 0);
    for (offered, name) in [
        (doubles, CL_DEVICE_DOUBLE_FP_CONFIG),
        (doubles, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE),
        (halves, CL_DEVICE_HALF_FP_CONFIG),
        (halves, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF),
        (read_write, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS),
        (variables, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE),
    ] {
        assert_eq!(is_set(name), offered, "{name:#x}");
    }
}

#[test]
fn device_takes_a_double_literal_in_float_arithmetic() {
    let memory = buffer(&[40f32]);
    run(
        &build("kernel void k(global float *x) { *x = *x * 0.1; }", ""),
        "k",
        &[&memory],
        &[1],
        &[],
    );
    assert_eq!(read(&memory), [4.0]);
}

#[test]
fn device_follows_pointers_in_constant_data_and_tells_them_from_null() {
    let source = "constant int a[] = {10, 11}, b[] = {20, 21};
        constant int *constant rows[] = {a, b + 1, 0};
        kernel void k(global int *x, global int *absent) {
            constant int *row = rows[get_global_id(0)];
            x[get_global_id(0)] = (row ? *row : -1) + (absent ? 100 : 0) + (x ? 0 : 1000);
        }";
    let program = build(source, "");
    // Each round has other neighbours, so the kernel has cause to move things.
    for round in 1..4 {
        let memory = buffer(&vec![0; round << 16]);
        run(&program, "k", &[&memory, &0usize], &[3], &[]);
        assert_eq!(read(&memory)[..3], [10, 21, -1]);
    }
}

#[test]
fn device_takes_the_most_arguments_in_the_largest_group_that_it_allows() {
    let source = "struct block { uint words[254]; };
        kernel void k(global uint *x, struct block b) { x[get_global_id(0)] = b.words[get_global_id(0) % 254]; }";
    let kernel = build(source, "").kernel("k").unwrap();
    let size: usize =
        query!(clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), CL_KERNEL_WORK_GROUP_SIZE));
    let block: [u32; 254] = std::array::from_fn(|i| 3 * i as u32);
    let memory = buffer(&[0u32; 256]);
    kernel.run(&[&memory, &block], &[size], &[size]).unwrap();
    let expected = Vec::from_iter((0..size).map(|i| block[i % 254]));
    assert!(size >= 64, "{size}");
    assert_same(&read(&memory)[..size], &expected, "words");
}

#[test]
fn device_passes_the_doctors_probes() {
    for probe in workloads::PROBES {
        probe.run(&device(), "").unwrap_or_else(|error| panic!("{}: {error:#}", probe.name));
    }
}
