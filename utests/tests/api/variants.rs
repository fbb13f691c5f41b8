//! Kernels that are compiled again for their sizes and integers.

use crate::support::*;
use std::env;

/// It divides, loops and tests bounds by its arguments, and rounds floats at each step.
const POOL: &str = "constant float weights[4] = {0.3f, 0.7f, 1.1f, 1.9f};
kernel void pool(global const float *in, global float *out, int width, int side, uint frame) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width) return;
    float sum = 0;
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            sum += in[(y + j) * width + (x + i) % width] * weights[(i + j) & 3] / side;
    out[y * width + x] = exp(sum / width) + frame;
}";

struct Pool {
    kernel: Kernel,
    input: Buffer<f32>,
    output: Buffer<u32>,
}

impl Pool {
    fn new() -> Pool {
        let input = buffer(&Vec::from_iter((0..20_000).map(|at| (at % 977) as f32 / 97.0)));
        let kernel = build(POOL, "-cl-std=CL3.0").kernel("pool").unwrap();
        Pool { kernel, input, output: buffer(&[0; 20_000]) }
    }

    /// Gives a digest of the output.
    fn run(&self, [width, side, frame]: [u32; 3], global: [usize; 2], local: &[usize]) -> u128 {
        let Pool { kernel, input, output } = self;
        kernel.run(&[input, output, &width, &side, &frame], &global, local).unwrap();
        gen_binary::digest(bytemuck::cast_slice(&read(output)))
    }
}

/// Gives what the body printed, and each launch's instructions.
fn run_in(test: &mut Isolated, mode: &'static str, flags: &[&str]) -> (String, Vec<u64>) {
    let report = tempfile::NamedTempFile::new().unwrap();
    test.variables = vec![("CRULLER_SPECIALIZE", mode)];
    let printed = test.run(&[flags, &["--report", report.path().to_str().unwrap()]].concat());
    let launches = stack::Report::read(report.path()).unwrap().launches;
    (printed, launches.iter().map(|launch| launch.instructions).collect())
}

#[test]
fn a_variant_gives_the_same_bits_and_answers_with_less_work() {
    let mut test = isolated(|| {
        let pool = Pool::new();
        let launches: [(_, _, &[usize]); 6] = [
            ([64, 3, 0], [64, 32], &[32, 4]),
            ([64, 5, 0], [64, 32], &[32, 4]),
            ([50, 4, 1], [64, 32], &[8, 8]),
            ([61, 2, 2], [61, 30], &[16, 4]),
            ([64, 0, 3], [64, 1], &[]),
            ([64, 3, 0], [64, 32], &[32, 4]),
        ];
        for (arguments, global, local) in launches {
            let digest = pool.run(arguments, global, local);
            let name = CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
            let lanes: usize =
                query!(clGetKernelWorkGroupInfo(pool.kernel.raw(), null_mut(), name));
            println!("{digest:x} {lanes}");
        }
    });
    let (expected, general) = run_in(&mut test, "never", &[]);
    let (printed, special) = run_in(&mut test, "always", &[]);
    assert_eq!(printed, expected);
    assert!(3 * special[0] < 2 * general[0], "{special:?} against {general:?}");
}

#[test]
fn a_kernel_that_keeps_running_gets_a_variant_unasked() {
    let mut test = isolated(|| {
        let pool = Pool::new();
        let digest = pool.run([64, 3, 0], [64, 16], &[32, 4]);
        let is_building = || {
            let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
            let mut names =
                tasks.flat_map(|task| std::fs::read_to_string(task.path().join("comm")));
            names.any(|name| name == "cruller-variant\n")
        };
        for frame in 1..30 {
            pool.run([64, 3, frame], [64, 16], &[32, 4]);
            eventually(|| !is_building());
        }
        assert_eq!(pool.run([64, 3, 0], [64, 16], &[32, 4]), digest);
    });
    let (_, counts) = run_in(&mut test, "auto", &["--timing", "--slow-clock", "200"]);
    assert!(counts[1] == counts[0] && 3 * counts[30] < 2 * counts[0], "{counts:?}");
}

#[test]
fn a_variant_that_fails_to_build_costs_nothing() {
    let mut test = isolated(|| {
        let pool = Pool::new();
        // SAFETY: the test's other threads are idle.
        unsafe { env::set_var("CRULLER_BUILD_MIB", "no number") };
        println!("{:x}", pool.run([64, 3, 0], [64, 32], &[32, 4]));
    });
    assert_eq!(run_in(&mut test, "always", &[]), run_in(&mut test, "never", &[]));
}

#[test]
fn a_variant_follows_pointers_into_an_allocation() {
    let mut test = isolated(|| {
        if !has_shared_memory() {
            return assert!(call!(clSVMAlloc(device().context(), 0, 1024, 0)).is_null());
        }
        let words = call!(clSVMAlloc(device().context(), 0, 1024, 0)).cast::<u32>();
        let source = "kernel void back(global uint *x) { x[-1 - get_global_id(0)] = 7; x[0]++; }";
        let kernel = build(source, "").kernel("back").unwrap();
        // SAFETY: the allocation has 256 words, and no command is under way.
        unsafe { words.write_bytes(0, 256) };
        for start in [8, 100] {
            check!(clSetKernelArgSVMPointer(kernel.raw(), 0, words.wrapping_add(start).cast()));
            assert_eq!(launch_unobserved(device().queue(), kernel.raw(), 1), CL_SUCCESS);
        }
        device().finish().unwrap();
        // SAFETY: likewise.
        let words = unsafe { std::slice::from_raw_parts(words, 256) };
        assert_eq!([&words[7..9], &words[99..101]], [[7, 1]; 2]);
    });
    run_in(&mut test, "always", &[]);
}
