//! Functions that a group's work-items use together: copies, collectives and atomics.

use utests::{Local, assert_same, buffer, build, has_type, read, run, run_or_refuse, variants};

#[test]
fn asynchronous_copies_gather_and_scatter() {
    let source = "
        kernel void k(global T *out, global const T *in, local T *tile) {
            event_t events[2] = {async_work_group_strided_copy(tile, in, 20, 3, 0)};
            prefetch(in, 5);
            events[1] = async_work_group_copy(tile + 20, in + 1, 5, 0);
            wait_group_events(2, events);
            event_t done = async_work_group_strided_copy(out, tile, 20, 2, 0);
            done = async_work_group_copy(out + 40, tile + 20, 5, done);
            wait_group_events(1, &done);
        }";
    for (ty, size) in [("char", 1), ("uchar2", 2), ("short3", 8), ("float", 4), ("long16", 128)] {
        let input: Vec<u8> = (0..60 * size).map(|index| (index % 251 + 1) as u8).collect();
        let out = buffer(&vec![0u8; 46 * size]);
        let program = build(source, &format!("-DT={ty}"));
        run(&program, "k", &[&out, &buffer(&input), &Local(25 * size)], &[3, 7], &[3, 7]);
        let mut expected = vec![0; 46 * size];
        for (to, from) in (0..20).map(|i| (2 * i, 3 * i)).chain((0..5).map(|i| (40 + i, 1 + i))) {
            expected[to * size..][..size].copy_from_slice(&input[from * size..][..size]);
        }
        assert_same(&read(&out), &expected, ty);
    }
}

#[test]
fn collectives_combine_a_whole_group() {
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global int *out, global const int *in) {
            size_t i = get_group_id(0) * get_local_size(0) * get_local_size(1) + get_local_linear_id();
            T x = in[i];
            out += 8 * i;
            out[0] = work_group_reduce_add(x);
            out[1] = work_group_reduce_max(x);
            out[2] = work_group_scan_inclusive_min(x);
            out[3] = work_group_scan_exclusive_add(x);
            out[4] = min(work_group_scan_exclusive_min(x), (T)99);
            out[5] = work_group_broadcast(x, get_local_size(0) - 1, 0);
            out[6] = work_group_all(x > 0);
            out[7] = work_group_any(x == 7);
        }";
    let shapes = [
        ("int", [256, 1]),
        ("ulong", [7, 5]),
        ("float", [1, 1]),
        ("double", [17, 1]),
        ("half", [4, 3]),
    ];
    for (ty, [width, height]) in shapes.into_iter().filter(|shape| has_type(shape.0)) {
        let mut rng = fastrand::Rng::with_seed(1);
        let input: Vec<i32> = (0..3 * width * height).map(|_| rng.i32(0..20)).collect();
        let out = buffer(&vec![-1; 8 * input.len()]);
        let program = build(source, &format!("-cl-std=CL3.0 -DT={ty}"));
        run(&program, "k", &[&out, &buffer(&input)], &[3 * width, height], &[width, height]);
        let results = |group: &[i32], item: usize| {
            let least = |items: &[i32]| items.iter().copied().fold(99, i32::min);
            [
                group.iter().sum(),
                group.iter().copied().fold(0, i32::max),
                least(&group[..=item]),
                group[..item].iter().sum(),
                least(&group[..item]),
                group[width - 1],
                (!group.contains(&0)).into(),
                group.contains(&7).into(),
            ]
        };
        let expected = input
            .chunks(width * height)
            .flat_map(|g| (0..g.len()).flat_map(|item| results(g, item)));
        assert_same(&read(&out), &expected.collect::<Vec<_>>(), ty);
    }
}

#[test]
fn c11_atomics_work_in_global_and_local_memory() {
    let source = "
        void update(atomic_int *p, int id) {
            atomic_fetch_add(p, 2);
            atomic_fetch_sub_explicit(p + 1, id, memory_order_relaxed);
            atomic_fetch_min_explicit(p + 2, -id, memory_order_acq_rel, memory_scope_work_group);
            atomic_fetch_max((atomic_uint *)p + 3, (uint)-id);
            atomic_fetch_or(p + 4, 1 << id % 8);
            atomic_fetch_xor(p + 5, id);
            atomic_fetch_and(p + 6, ~(1 << id % 2));
            atomic_float *sum = (atomic_float *)p + 7;
            float old = atomic_load_explicit(sum, memory_order_acquire);
            while (!atomic_compare_exchange_weak(sum, &old, old + 1))
                ;
            if (!atomic_flag_test_and_set((atomic_flag *)p + 8))
                atomic_store(p + 9, atomic_exchange(p + 10, 5) + 40);
            atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
        }
        kernel void k(global atomic_int *out, int in_local) {
            local atomic_int shared[11];
            atomic_int *p = in_local ? (atomic_int *)shared : (atomic_int *)out;
            int id = get_local_id(0);
            if (id < 11)
                atomic_init(p + id, id == 6 ? 15 : 0);
            work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
            update(p, id);
            work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (id < 11)
                atomic_store(out + id, atomic_load(p + id));
            if (id == 8)
                atomic_flag_clear((atomic_flag *)out + 8);
        }";
    let program = build(source, "-cl-std=CL3.0");
    for in_local in [0, 1] {
        let out = buffer(&[77; 11]);
        run(&program, "k", &[&out, &in_local], &[37], &[37]);
        let expected = [74, -666, -36, -1, 255, 36, 12, 37f32.to_bits() as i32, 0, 40, 5];
        assert_same(&read(&out), &expected, format!("in local memory: {in_local}"));
    }
}

#[test]
fn long_atomics_carry_between_their_halves() {
    let source = "
        #define UPDATE(p)                                                  \\
            atom_add(p, 0xffffffffL), atom_dec(p + 1), atom_min(p + 2, -id << 32); \\
            atom_max(p + 3, id << 31), atom_xor(p + 4, 1L << id % 64);             \\
            for (long old = 0, seen; (seen = atom_cmpxchg(p + 5, old, old + (1L << 30))) != old;) \\
                old = seen;                                                \\
            atomic_fetch_sub((atomic_long *)(id % 2 ? (long *)p : (long *)out) + 6, 1L << 32);
        kernel void k(global long *out) {
            local long shared[7];
            long id = get_local_id(0);
            if (id < 7)
                shared[id] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            UPDATE(out)
            UPDATE(shared)
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < 7)
                out[7 + id] = shared[id];
        }";
    let common = [70 * 0xffff_ffff, -70, -69 << 32, 69 << 31, -1 << 6, 70 << 30];
    let expected = [&common[..], &[-105 << 32], &common, &[-35 << 32]].concat();
    for variant in variants() {
        let options = format!("-cl-std=CL3.0 {variant}");
        run_or_refuse("cl_khr_int64_extended_atomics", source, &options, |program| {
            let out = buffer(&[0i64; 14]);
            run(program, "k", &[&out], &[70], &[70]);
            assert_same(&read(&out), &expected, variant);
        });
    }
}
