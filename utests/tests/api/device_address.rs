//! `cl_ext_buffer_device_address`, and with it pointers into the middle of a buffer.

use crate::reasons::{Status, Witness, refused};
use crate::support::*;

const PROPERTIES: [cl_mem_properties; 3] = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0];

fn is_offered() -> bool {
    device().offers("cl_ext_buffer_device_address").unwrap()
}

/// A buffer with these values, and its address.
fn addressed<T: Pod>(values: &[T]) -> (cl_mem, u64) {
    let memory = make!(clCreateBufferWithProperties(
        device().context(),
        PROPERTIES.as_ptr(),
        CL_MEM_COPY_HOST_PTR,
        size_of_val(values),
        input(values).cast_mut()
    ));
    let memory = memory.unwrap();
    (memory, query!(clGetMemObjectInfo(memory, CL_MEM_DEVICE_ADDRESS_EXT)))
}

fn set_address(kernel: &Kernel, index: u32, address: u64) {
    entry_points!(clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_t);
    check!(clSetKernelArgDevicePointerEXT(kernel.raw(), index, address));
}

/// Runs a sub-group's worth of `k(global T *p, global uint *x)`, and gives `x`.
fn outcome(kernel: &Kernel, address: u64) -> Vec<u32> {
    let result = buffer(&[0u32; 8]);
    set_address(kernel, 0, address);
    check!(clSetKernelArg(kernel.raw(), 1, 8, input(&[result.raw()])));
    enqueue!(clEnqueueNDRangeKernel(device().queue(), kernel.raw(), 1, null(), &8, &8)).unwrap();
    read(&result)
}

#[test]
fn it_is_offered_only_where_buffers_stay_in_place() {
    let test = isolated(|| {
        let witness = Witness::new();
        let made = make!(clCreateBufferWithProperties(
            witness.context,
            PROPERTIES.as_ptr(),
            0,
            4,
            null_mut()
        ));
        assert_eq!(made.is_ok(), is_offered());
        if !is_offered() {
            entry_points!(clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_t);
            assert_eq!(made, Err(CL_INVALID_OPERATION));
            witness.expect("clCreateBuffer", "the device lacks cl_ext_buffer_device_address");
            let kernel = witness.kernel();
            let list = CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT;
            check!(clSetKernelArgDevicePointerEXT(kernel, 0, 0), CL_INVALID_OPERATION);
            check!(clSetKernelExecInfo(kernel, list, 0, null()), CL_INVALID_OPERATION);
        }
        println!("{}", is_offered());
    });
    for (flags, answer) in [
        (&["--gpu", "hsw"][..], "false\n"),
        (&["--gpu", "chv", "--linux", "5.6"], "false\n"),
        (&["--gpu", "chv"], "true\n"),
        (&["--gpu", "ehl"], "true\n"),
    ] {
        assert!(test.run(flags).ends_with(answer), "{flags:?}");
    }
}

#[test]
fn kernels_see_and_follow_the_address_that_the_host_is_told() {
    if !is_offered() {
        return;
    }
    let source = "kernel void k(global ulong *p, global uint *x) {
        x[0] = p[0] - (ulong)p;
        x[1] = *(global uint *)p[1];
    }";
    let kernel = build(source, "").kernel("k").unwrap();
    let (far, far_address) = addressed(&Vec::from_iter(0..64u32));
    let region = cl_buffer_region { origin: 128, size: 4 };
    let part = make!(clCreateSubBuffer(far, 0, CL_BUFFER_CREATE_TYPE_REGION, input(&[region])));
    let part: u64 = query!(clGetMemObjectInfo(part.unwrap(), CL_MEM_DEVICE_ADDRESS_EXT));
    assert_eq!(part, far_address + 128);
    let (table, address) = addressed(&[0u64; 2]);
    let words = [address + 5, part];
    enqueue!(clEnqueueWriteBuffer(device().queue(), table, CL_TRUE, 0, 16, input(&words))).unwrap();
    check!(clSetKernelExecInfo(
        kernel.raw(),
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT,
        8,
        input(&[part])
    ));
    assert_eq!(outcome(&kernel, address)[..2], [5, 32]);
}

#[test]
fn kernels_reach_both_ways_from_an_inner_pointer() {
    if !is_offered() {
        return;
    }
    let bytes = Vec::from_iter(0..=255u8);
    let (_, start) = addressed(&bytes);
    let word = |at: usize| bytemuck::pod_read_unaligned::<u32>(&bytes[at..][..4]);
    type Model<'a> = &'a dyn Fn(usize, usize) -> u32;
    let cases: [(&str, usize, &str, Model); 10] = [
        ("uint", 4, "p[i]", &|at, i| word(at + 4 * i)),
        ("uint", 4, "p[i - 9]", &|at, i| word(at + 4 * i - 36)),
        ("uint", 4, "p[(int)(x[i] - 1)]", &|at, _| word(at - 4)),
        ("uint", 4, "before(p + i)", &|at, i| word(at + 4 * i - 4)),
        ("uint", 4, "intel_sub_group_block_read(p - 8)", &|at, i| word(at + 4 * i - 32)),
        ("uint", 4, "intel_sub_group_block_read(p + 8)", &|at, i| word(at + 4 * i + 32)),
        ("uint", 4, "atomic_add(p + i, 0)", &|at, i| word(at + 4 * i)),
        ("uchar", 1, "vload2(i, p).y", &|at, i| (at + 2 * i + 1) as u32),
        ("uchar", 1, "as_uint2(vload8(i, p - 7)).x ^ as_uint2(vload8(i, p - 7)).y", &|at, i| {
            word(at + 8 * i - 7) ^ word(at + 8 * i - 3)
        }),
        ("ushort", 2, "as_uint(vload2(i, p))", &|at, i| word(at + 4 * i)),
    ];
    for (ty, step, expression, model) in cases {
        let source = format!(
            "__attribute__((noinline)) uint before(global uint *p) {{ return p[-1]; }}
            kernel void k(global {ty} *p, global uint *x) {{
                size_t i = get_global_id(0);
                x[i] = {expression};
            }}"
        );
        let kernel = build(&source, "").kernel("k").unwrap();
        for at in (64..).step_by(step).take(4) {
            let expected = Vec::from_iter((0..8).map(|i| model(at, i)));
            assert_eq!(outcome(&kernel, start + at as u64), expected, "{expression} at {at}");
        }
    }
}

#[test]
fn an_address_reaches_its_own_buffer_and_no_other() {
    if !is_offered() {
        return;
    }
    let source = "kernel void k(global uint *p, global uint *x) {
        int i = get_global_id(0);
        x[i] = p[i - 4];
    }";
    let kernel = build(source, "").kernel("k").unwrap();
    for (value, (_, start)) in [1, 2, 3].map(|value| (value, addressed(&[value; 1024]))) {
        assert_eq!(outcome(&kernel, start), [[0; 4], [value; 4]].concat());
        assert_eq!(outcome(&kernel, start + 4096), [[value; 4], [0; 4]].concat());
    }
    assert_eq!(outcome(&kernel, 0x1234), [0; 8]);
}

#[test]
fn an_inner_pointer_needs_no_compiler() {
    let test = isolated(|| {
        let source = "kernel void k(global uchar *p, global uint *x) { *x = p[-1]; }";
        let kernel = build(source, "").kernel("k").unwrap();
        // SAFETY: the child runs one test, and the driver's threads do not read the environment.
        unsafe { std::env::set_var("CRULLER_OPTIONS", "-fails-every-build") };
        assert_eq!(outcome(&kernel, addressed(&[5u8, 6, 7, 8]).1 + 3)[0], 7);
    });
    test.run(&["--gpu", "skl"]);
}

#[test]
fn misuse_is_refused_with_its_reason() {
    if !is_offered() {
        return;
    }
    entry_points!(clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_t);
    const NAME: cl_mem_properties = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
    let witness = Witness::new();
    let context = witness.context;
    for (list, reason) in [(&[NAME, 2, 0][..], "no cl_bool"), (&[NAME, 1, NAME, 1, 0], "twice")] {
        refused!(
            witness,
            make!(clCreateBufferWithProperties(context, list.as_ptr(), 0, 4, null_mut())),
            CL_INVALID_PROPERTY,
            reason
        );
    }
    let list = PROPERTIES.as_ptr();
    refused!(
        witness,
        make!(clCreateImageWithProperties(context, list, 0, null(), null(), null_mut())),
        CL_INVALID_PROPERTY,
        "only for buffers"
    );
    let declined = [NAME, 0, 0];
    let plain = make!(clCreateBufferWithProperties(context, declined.as_ptr(), 0, 4, null_mut()));
    let name = CL_MEM_DEVICE_ADDRESS_EXT;
    refused!(
        witness,
        call!(clGetMemObjectInfo(plain.unwrap(), name, 0, null_mut(), null_mut())),
        CL_INVALID_OPERATION,
        "memobj was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    );
    refused!(
        witness,
        call!(clSetKernelArgDevicePointerEXT(witness.kernel(), 1, 0)),
        CL_INVALID_ARG_INDEX,
        "argument 1, n, is not a pointer to global memory"
    );
}
