//! Pipes between kernels.

use crate::support::*;

const SOURCE: &str = "typedef struct { uchar bytes[7]; } Odd;
#define ID get_global_id(0)
kernel void put(write_only pipe T p, global int *status) {
    T packet;
    for (int i = 0; i < sizeof packet; i++) ((uchar *)&packet)[i] = ID + i;
    status[ID] = write_pipe(p, &packet);
}
kernel void take(read_only pipe T p, global int *out) {
    T packet;
    if (read_pipe(p, &packet)) { out[ID] = -1; return; }
    uchar first = *(uchar *)&packet, last = ((uchar *)&packet)[sizeof packet - 1];
    out[ID] = last == (uchar)(first + sizeof packet - 1) ? first : -2;
}
kernel void count(read_only pipe T p, global int *out) {
    out[ID] = ID ? get_pipe_max_packets(p) : get_pipe_num_packets(p);
}";

/// Each `SCOPE` reserves `COUNT` packets, and `INDEX` is a work-item's own among them.
const RESERVING: &str = "#define ID get_global_id(0)
#define JOIN(a, b) a##b
#define WITH(a, b) JOIN(a, b)
kernel void put(write_only pipe int p, global int *status) {
    reserve_id_t places = CLK_NULL_RESERVE_ID;
    if (!is_valid_reserve_id(places)) places = WITH(SCOPE, reserve_write_pipe)(p, COUNT);
    int value = ID;
    status[ID] = -1;
    if (!is_valid_reserve_id(places)) return;
    status[ID] = write_pipe(p, places, INDEX, &value) + 1 + write_pipe(p, places, COUNT, &value);
    WITH(SCOPE, commit_write_pipe)(p, places);
}
kernel void take(read_only pipe int p, global int *out) {
    reserve_id_t places = WITH(SCOPE, reserve_read_pipe)(p, COUNT);
    out[ID] = -1;
    if (!is_valid_reserve_id(places)) return;
    read_pipe(p, places, INDEX, out + ID);
    WITH(SCOPE, commit_read_pipe)(p, places);
}";

fn pipe(packet_bytes: u32, capacity: u32) -> cl_mem {
    make!(clCreatePipe(device().context(), 0, packet_bytes, capacity, null())).unwrap()
}

/// Gives what the work-items wrote.
fn run_on(program: &Program, name: &str, pipe: cl_mem, items: usize, group: usize) -> Vec<i32> {
    let kernel = program.kernel(name).unwrap();
    let found = buffer(&vec![-3; items]);
    for (index, memory) in (0..).zip([pipe, found.raw()]) {
        check!(clSetKernelArg(kernel.raw(), index, size_of::<cl_mem>(), input(&[memory])));
    }
    let (queue, kernel) = (device().queue(), kernel.raw());
    enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &items, &group)).unwrap();
    read(&found)
}

fn sorted(values: impl Iterator<Item = i32>) -> Vec<i32> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values
}

fn pass_packets(program: &Program, packet_bytes: u32) {
    let pipe = pipe(packet_bytes, 50);
    // The ring wraps around several times.
    for _ in 0..4 {
        let status = run_on(program, "put", pipe, 80, 16);
        let sent = sorted((0..80).filter(|&id| status[id as usize] == 0));
        assert_eq!(sent.len(), 50);
        assert_eq!(run_on(program, "count", pipe, 2, 1), [50, 50]);
        let mut taken = run_on(program, "take", pipe, 20, 10);
        assert_eq!(run_on(program, "count", pipe, 2, 1), [30, 50]);
        taken.extend(run_on(program, "take", pipe, 64, 32));
        assert_eq!(sorted(taken.into_iter().filter(|&it| it != -1)), sent);
    }
}

#[test]
fn a_full_pipe_refuses_packets_and_loses_none() {
    for (ty, bytes) in [("uchar", 1), ("Odd", 7), ("long4", 32)] {
        pass_packets(&build(SOURCE, &format!("-cl-std=CL3.0 -DT={ty}")), bytes);
    }
    pass_packets(&build(SOURCE, "-cl-std=CL2.0 -cl-opt-disable -g -DT=int"), 4);
}

#[test]
fn a_group_reserves_neighbouring_packets_or_none() {
    for (scope, count, index) in [
        ("", "1", "0"),
        ("sub_group_", "get_sub_group_size()", "get_sub_group_local_id()"),
        ("work_group_", "get_local_size(0)", "get_local_id(0)"),
    ] {
        let options = format!("-cl-std=CL3.0 -DSCOPE={scope} -DCOUNT={count} -DINDEX={index}");
        let program = build(RESERVING, &options);
        let pipe = pipe(4, if scope.is_empty() { 64 } else { 70 });
        let status = run_on(&program, "put", pipe, 128, 32);
        let sent = sorted((0..128).filter(|&id| status[id as usize] == 0));
        assert_eq!(sent.len(), 64, "{scope}");
        let taken = run_on(&program, "take", pipe, 96, 32);
        let is_in_order = |run: &[i32]| run[0] == -1 || run.windows(2).all(|it| it[0] + 1 == it[1]);
        assert!(scope.is_empty() || taken.chunks(8).all(is_in_order), "{scope}: {taken:?}");
        assert_eq!(sorted(taken.into_iter().filter(|&it| it != -1)), sent, "{scope}");
    }
}

#[test]
fn a_pipe_is_no_buffer() {
    let pipe = pipe(12, 5);
    let kind: cl_mem_object_type = query!(clGetMemObjectInfo(pipe, CL_MEM_TYPE));
    let packet_bytes: cl_uint = query!(clGetPipeInfo(pipe, CL_PIPE_PACKET_SIZE));
    let capacity: cl_uint = query!(clGetPipeInfo(pipe, CL_PIPE_MAX_PACKETS));
    assert_eq!([kind, packet_bytes, capacity], [CL_MEM_OBJECT_PIPE, 12, 5]);
    assert_eq!(read_words(device().queue(), pipe, 1), Err(CL_INVALID_MEM_OBJECT));

    let kernel = build(SOURCE, "-cl-std=CL3.0 -DT=int").kernel("put").unwrap();
    let plain = buffer(&[0]);
    for (index, memory) in [(0, plain.raw()), (1, pipe)] {
        let status = call!(clSetKernelArg(kernel.raw(), index, 8, input(&[memory])));
        assert_eq!(status, CL_INVALID_MEM_OBJECT);
    }
    let create = |flags, bytes, capacity| {
        make!(clCreatePipe(device().context(), flags, bytes, capacity, null())).err()
    };
    assert_eq!(create(CL_MEM_READ_ONLY, 4, 4), Some(CL_INVALID_VALUE));
    assert_eq!(create(0, 4, 0), Some(CL_INVALID_PIPE_SIZE));
    assert_eq!(create(0, 1024, 1 << 30), Some(CL_MEM_OBJECT_ALLOCATION_FAILURE));
}

#[test]
fn spirv_has_them_too() {
    for (scope, count, index) in [("", "1", "0"), ("work_group_", "8", "get_local_id(0)")] {
        let source = RESERVING
            .replace("= CLK_NULL_RESERVE_ID;\n    if (!is_valid_reserve_id(places)) places", "");
        let options = format!("-cl-std=CL2.0 -DSCOPE={scope} -DCOUNT={count} -DINDEX={index}");
        let module = spirv::Producer::Translator("-O2").compile(&source, &options).unwrap();
        let program = device().build_il(&module, "").unwrap();
        let pipe = pipe(4, 32);
        assert_eq!(run_on(&program, "put", pipe, 32, 8), [0; 32]);
        let mut taken = run_on(&program, "take", pipe, 32, 8);
        taken.sort_unstable();
        assert_eq!(taken, Vec::from_iter(0..32));
    }
}
