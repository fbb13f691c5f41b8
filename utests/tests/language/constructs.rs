//! Constructs that the importer must take apart, with and without optimisation.

use crate::support::results;
use utests::{Program, assert_same, buffer, build, read, run, run_or_refuse};

const LEVELS: [&str; 2] = ["-cl-std=CL3.0", "-cl-std=CL3.0 -cl-opt-disable"];

/// Checks the word that each of 20 work-items writes.
#[track_caller]
fn check(source: &str, expected: impl Fn(i32) -> i32) {
    for options in LEVELS {
        assert_same(
            &results(source, options, 20, 20),
            &(0..20).map(&expected).collect::<Vec<_>>(),
            options,
        );
    }
}

#[test]
fn generic_pointers_reach_each_kind_of_memory() {
    let source = "
        kernel void k(global int *out) {
            local int shared[20];
            int i = get_global_id(0), own = 300;
            out[i] = 100, shared[i] = 200;
            int *volatile choices[] = {out + i, shared + i, &own, 0};
            int *p = choices[i % 4];
            int kind = (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0);
            if (p)
                *p += i;
            int known = to_local((int *)shared) == shared && !to_global(&own);
            out[i] = (out[i] + shared[i] + own) * 10 + kind * known;
        }";
    check(source, |i| (600 + if i % 4 == 3 { 0 } else { i }) * 10 + [1, 2, 4, 0][i as usize % 4]);
}

#[test]
fn null_differs_from_the_first_variable() {
    let source = "
        kernel void k(global int *out) {
            local int first[1];
            int i = get_global_id(0), own[1];
            local int *a = i & 1 ? first : 0;
            private int *b = i & 2 ? own : 0;
            global int *c = i & 4 ? out : 0;
            out[i] = (a == first) + 2 * (b != 0) + 4 * (c == out);
        }";
    check(source, |i| i & 7);
}

#[test]
fn constants_may_point_at_each_other() {
    let source = "
        typedef struct { char tag; constant short *numbers; int3 scale; } Row;
        constant short a[] = {1, 2, 3, 4, 5}, b[] = {-10, -20, -30};
        constant Row rows[] = {{7, a + 2, (int3)(1, 2, 3)}, {9, b, (int3)(4, 5, 6)}};
        constant char *constant words[] = {\"one\", \"two\"};
        kernel void k(global int *out) {
            int i = get_global_id(0);
            Row row = rows[i & 1];
            out[i] = row.numbers[i % 3] * row.scale.z + row.tag + words[i & 1][i % 3];
        }";
    check(source, |i| {
        let row = i as usize & 1;
        let column = i as usize % 3;
        [[16, 19, 22], [-51, -111, -171]][row][column] + i32::from([b"one", b"two"][row][column])
    });
}

#[test]
fn program_scope_variables_outlast_a_launch() {
    let source = "
        global int total = 5, table[3];
        global int *global last = &table[2];
        int next(void) { static global int calls; return ++calls; }
        kernel void add(int n) { total += n; *last += next(); }
        kernel void report(global int *out) { out[0] = total, out[1] = table[2]; }";
    let check = |program: &Program| {
        for n in [10, 20] {
            run(program, "add", &[&n], &[1], &[]);
        }
        let out = buffer(&[0; 2]);
        run(program, "report", &[&out], &[1], &[]);
        assert_eq!(read(&out), [35, 3]);
    };
    for options in LEVELS {
        run_or_refuse("__opencl_c_program_scope_global_variables", source, options, check);
    }
    // They are not optional in this version, whose source builds on every GPU.
    check(&build(source, "-cl-std=CL2.0"));
}

#[test]
fn unions_bit_casts_and_packed_structs_keep_their_bytes() {
    let source = "
        typedef struct __attribute__((packed)) { char a; int b; short c; } Packed;
        typedef struct { char bytes[3]; } Three;
        kernel void k(global int *out) {
            int i = get_global_id(0);
            union { uint4 words; ulong2 longs; uchar16 bytes; Packed packed[2]; Three threes[5]; } u;
            u.words = (uint4)(0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c) + i * 0x01010101u;
            u.threes[1] = u.threes[4];
            u.packed[1].b = u.packed[0].b;
            out[i] = as_uchar8(u.longs.y).s2 + (as_ushort8(u.bytes).s2 << 8) + (u.bytes[i & 1] << 24);
        }";
    check(source, |i| (12 + i) + ((13 + i) << 8) + ((14 + i) << 16) + ((i + i % 2) << 24));
}

#[test]
fn large_structs_and_arrays_are_copied_and_cleared() {
    let source = "
        typedef struct { int words[100]; } Words;
        typedef struct { char bytes[301]; } Bytes;
        Words changed(Words w, int i) { w.words[i] += 1000; return w; }
        kernel void k(global int *out) {
            int i = get_global_id(0);
            Words a = {{0}};
            Bytes b = {{0}}, copies[2];
            a.words[i] = i, b.bytes[300 - i] = 3;
            copies[i & 1] = b;
            __builtin_memmove(a.words + 1, a.words, 4 * (i + 1));
            Words c = changed(a, i + 1);
            out[i] = c.words[i + 1] + a.words[i + 1] + c.words[99 - i] + copies[i & 1].bytes[300 - i];
        }";
    check(source, |i| 1003 + 2 * i);
}

#[test]
fn a_struct_argument_can_be_read_indexed_and_written() {
    let source = "
        typedef struct { char tag; short list[3]; long big; } S;
        kernel void fixed(global int *out, S s) { out[get_global_id(0)] = s.tag + s.list[1] + (s.big >> 32); }
        kernel void indexed(global int *out, S s) {
            int i = get_global_id(0);
            s.list[i] += i;
            out[i] = s.list[0] + s.list[1] + s.list[2] + s.tag;
        }";
    for options in LEVELS {
        let program = build(source, options);
        let out = buffer(&[0; 3]);
        let argument: [u16; 8] = [5, 10, 20, 30, 0, 0, 7, 0];
        run(&program, "fixed", &[&out, &argument], &[3], &[]);
        assert_eq!(read(&out), [32; 3]);
        run(&program, "indexed", &[&out, &argument], &[3], &[]);
        assert_eq!(read(&out), [65, 66, 67]);
    }
}

#[test]
fn a_barrier_orders_accesses_through_restrict_pointers() {
    let source = "
        void exchange(global int *restrict p, int i) {
            p[i] = i;
            barrier(CLK_GLOBAL_MEM_FENCE);
            p[19 - i] += 100;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        kernel void k(global int *restrict out) {
            int i = get_global_id(0);
            exchange(out, i);
            out[i] *= 2;
        }";
    check(source, |i| 2 * (i + 100));
}

#[test]
fn a_program_may_define_inline_functions_and_reuse_library_names() {
    let source = "
        inline int twice(int x) { return 2 * x; }
        int memcpy(int x) { return x + 1; }
        float sinf(float x) { return x + 2; }
        __attribute__((overloadable)) int clamp(int x) { return clamp(x, 3, 9); }
        kernel __attribute__((noinline)) void inner(global int *out, int i) { out[i] += 1000; }
        kernel void k(global int *out) {
            int i = get_global_id(0);
            out[i] = twice(memcpy(i)) + sinf(0) + clamp(i);
            inner(out, i);
        }";
    check(source, |i| 2 * (i + 1) + 2 + i.clamp(3, 9) + 1000);
}

#[test]
fn an_overload_leaves_the_built_in_ones_their_calls() {
    let source = "
        static __attribute__((overloadable)) int min(bool a, bool b) { return 100; }
        kernel void k(global int *out) {
            int i = get_global_id(0);
            out[i] = min(i, 7) + min((bool)i, (bool)7);
        }";
    check(source, |i| i.min(7) + 100);
}

#[test]
fn work_item_functions_take_any_dimension() {
    let source = "
        kernel __attribute__((reqd_work_group_size(20, 1, 1))) void k(global int *out) {
            uint d = get_global_id(0);
            out[get_global_linear_id()] = get_global_size(d) + 100 * get_local_size(d) + get_work_dim()
                + 10000 * (get_num_groups(d) + get_global_id(d) + get_group_id(d) + get_global_offset(d));
        }";
    check(source, |i| 10001 + if i == 0 { 2020 } else { 101 });
}
