//! The kernels of the demo. Their floats are small whole numbers, so every right answer is exact.

use crate::compare::compare;
use crate::mandelbrot;
use crate::workload::Workload;
use anyhow::{Result, anyhow};
use cl_client::{Device, Kernel, Local};

macro_rules! workload {
    ($name:ident, $summary:literal, $launch_and_check:expr) => {
        Workload {
            name: stringify!($name),
            summary: $summary,
            source: include_str!(concat!("../../kernels/", stringify!($name), ".cl")),
            launch_and_check: $launch_and_check,
        }
    };
}

pub const WORKLOADS: &[Workload] = &[
    workload!(vector_add, "add 10,000 pairs of floats", vector_add),
    workload!(saxpy, "y = a x + y on 65,536 floats", saxpy),
    workload!(reduce, "sum 65,536 integers in local memory", reduce),
    workload!(histogram, "count 65,536 bytes with atomics", histogram),
    workload!(sgemm, "multiply 256x256 matrices in tiles", sgemm),
    workload!(mandelbrot, "iterate 160x120 points that diverge", |device, kernel| {
        mandelbrot::draw(device, kernel, 160, 120).map(drop)
    }),
];

impl Workload {
    /// One of [`WORKLOADS`].
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = WORKLOADS.iter().find(|workload| workload.name == name);
        found.ok_or_else(|| anyhow!("there is no workload named `{name}`"))
    }
}

fn floats(seed: u64, count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| f32::from(rng.i8(..))).collect()
}

fn vector_add(device: &Device, kernel: &Kernel) -> Result<()> {
    const COUNT: usize = 10_000;
    let a = floats(1, COUNT);
    let b = floats(2, COUNT);
    let sum = device.buffer(&[f32::NAN; COUNT])?;
    kernel.run(&[&device.buffer(&a)?, &device.buffer(&b)?, &sum], &[COUNT], &[])?;
    let expected: Vec<_> = a.iter().zip(b).map(|(a, b)| a + b).collect();
    compare(&sum.read()?, &expected)
}

fn saxpy(device: &Device, kernel: &Kernel) -> Result<()> {
    const COUNT: usize = 1 << 16;
    let a = 3f32;
    let x = floats(1, COUNT);
    let y = floats(2, COUNT);
    let result = device.buffer(&y)?;
    kernel.run(&[&a, &device.buffer(&x)?, &result], &[COUNT], &[256])?;
    let expected: Vec<_> = x.iter().zip(y).map(|(x, y)| a * x + y).collect();
    compare(&result.read()?, &expected)
}

fn reduce(device: &Device, kernel: &Kernel) -> Result<()> {
    const COUNT: usize = 1 << 16;
    const GROUP: usize = 256;
    let values: Vec<_> = floats(1, COUNT).into_iter().map(|value| value as i32).collect();
    let sums = device.buffer(&[0i32; COUNT / GROUP])?;
    kernel.run(&[&device.buffer(&values)?, &sums, &Local(GROUP * 4)], &[COUNT], &[GROUP])?;
    let expected: Vec<i32> = values.chunks(GROUP).map(|group| group.iter().sum()).collect();
    compare(&sums.read()?, &expected)
}

fn histogram(device: &Device, kernel: &Kernel) -> Result<()> {
    const COUNT: usize = 1 << 16;
    let bytes: Vec<_> = floats(1, COUNT).into_iter().map(|value| value as i8 as u8).collect();
    let mut expected = [0u32; 256];
    let bins = device.buffer(&expected)?;
    kernel.run(&[&device.buffer(&bytes)?, &(COUNT as u32), &bins], &[1024], &[64])?;
    for byte in bytes {
        expected[usize::from(byte)] += 1;
    }
    compare(&bins.read()?, &expected)
}

fn sgemm(device: &Device, kernel: &Kernel) -> Result<()> {
    const N: usize = 256;
    let a = floats(1, N * N);
    let b = floats(2, N * N);
    let c = device.buffer(&vec![f32::NAN; N * N])?;
    kernel.run(&[&(N as i32), &device.buffer(&a)?, &device.buffer(&b)?, &c], &[N, N], &[16, 16])?;
    let element = |at: usize| (0..N).map(|k| a[at / N * N + k] * b[k * N + at % N]).sum();
    compare(&c.read()?, &(0..N * N).map(element).collect::<Vec<f32>>())
}
