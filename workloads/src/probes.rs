//! Checks of what a simulator can only assume: hardware errata, caches, tiling and the watchdog.

use crate::compare::compare;
use crate::workload::Workload;
use anyhow::{Result, ensure};
use cl_client::{Device, Kernel};
use std::time::{Duration, Instant};

const SOURCE: &str = include_str!("../../kernels/probes.cl");
/// At SIMD8, more threads than any of these GPUs runs at once.
const ITEMS: usize = 4096;

macro_rules! probes {
    ($($name:ident: $summary:literal,)*) => {
        &[$(Workload {
            name: stringify!($name),
            summary: $summary,
            source: SOURCE,
            launch_and_check: $name,
        }),*]
    };
}

pub const PROBES: &[Workload] = probes![
    local_memory: "each group has local memory of its own",
    thread_memory: "each thread has private memory and scratch of its own",
    atomics: "atomics are atomic across the GPU",
    coherence: "the CPU and the GPU see each other's writes",
    tiling: "the CPU and the sampler agree where pixels lie",
    integers: "wide products and quotients are exact",
    maths: "the math unit is as accurate as its manual says",
];

fn words(seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..ITEMS).map(|_| rng.u32(..)).collect()
}

fn local_memory(device: &Device, kernel: &Kernel) -> Result<()> {
    let sums = device.buffer(&[0u32; ITEMS])?;
    kernel.run(&[&sums], &[ITEMS], &[64])?;
    let sum = |item: u32| (63 - item % 64..2048).step_by(64).sum::<u32>() * (item / 64);
    compare(&sums.read()?, &Vec::from_iter((0..ITEMS as u32).map(sum)))
}

fn thread_memory(device: &Device, kernel: &Kernel) -> Result<()> {
    const ROUNDS: u32 = 2;
    let seeds = Vec::from_iter(words(1).iter().map(|word| word >> 1));
    let results = device.buffer(&seeds)?;
    kernel.run(&[&results, &ROUNDS], &[ITEMS], &[])?;
    let result = |&seed: &u32| {
        let mut live: [u32; 128] = std::array::from_fn(|i| seed ^ i as u32);
        for i in (0..ROUNDS).flat_map(|_| 0..128) {
            live[i] = live[i].wrapping_add(live[(i + 1) % 128] >> 1);
        }
        live.iter().fold(0, |sum, value| sum ^ value).wrapping_add(seed + 5)
    };
    compare(&results.read()?, &Vec::from_iter(seeds.iter().map(result)))
}

fn atomics(device: &Device, kernel: &Kernel) -> Result<()> {
    let counters = device.buffer(&[0u32; 3])?;
    let items = ITEMS as u32;
    kernel.run(&[&counters], &[ITEMS], &[])?;
    compare(&counters.read()?, &[(0..items).sum(), items - 1, items])
}

/// The driver reuses a released buffer, so each round finds the last one's lines in the caches.
fn coherence(device: &Device, kernel: &Kernel) -> Result<()> {
    for values in (0..8).map(words) {
        let sums = device.buffer(&values)?;
        kernel.run(&[&sums], &[ITEMS], &[])?;
        let expected = (0..).zip(values).map(|(id, value): (u32, u32)| value.wrapping_add(id));
        compare(&sums.read()?, &Vec::from_iter(expected))?;
    }
    Ok(())
}

fn tiling(device: &Device, kernel: &Kernel) -> Result<()> {
    const SIDE: usize = ITEMS.isqrt();
    let pixels = words(1);
    let copy = device.buffer(&[0u32; ITEMS])?;
    let image = device.image(cl_client::Format::R32Unsigned, [SIDE, SIDE], &pixels)?;
    kernel.run(&[&image, &copy], &[SIDE, SIDE], &[])?;
    compare(&copy.read()?, &pixels)
}

fn integers(device: &Device, kernel: &Kernel) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..ITEMS).map(|_| rng.u64(..)));
    let results = device.buffer(&values)?;
    kernel.run(&[&results], &[ITEMS], &[])?;
    let result = |&a: &u64| {
        let b = a >> 29 | 1;
        let high = (u64::from(a as u32) * u64::from(b as u32)) >> 32;
        let remainder = a as i32 % ((b >> 8) as i32 | 1);
        a.wrapping_mul(b).wrapping_add(a / b + high).wrapping_add_signed(remainder.into())
    };
    compare(&results.read()?, &Vec::from_iter(values.iter().map(result)))
}

fn maths(device: &Device, kernel: &Kernel) -> Result<()> {
    let inputs = Vec::from_iter((1..=ITEMS).map(|step| step as f32 / 99.0));
    let results = device.buffer(&[[0f32; 4]; ITEMS])?;
    kernel.run(&[&device.buffer(&inputs)?, &results], &[ITEMS], &[])?;
    for (input, results) in inputs.into_iter().map(f64::from).zip(results.read()?) {
        // With OpenCL's limits, in units of the last place.
        let exact = [
            ("sin", input.sin(), 4.0),
            ("exp2", input.exp2(), 3.0),
            ("log2", input.log2(), 3.0),
            ("3 / ", 3.0 / input, 2.5),
        ];
        for ((name, exact, limit), result) in exact.into_iter().zip(results) {
            let size = exact.abs() as f32;
            let error = (f64::from(result) - exact).abs() / f64::from(size.next_up() - size);
            ensure!(error <= limit, "{name}({input}) is {result}, not {exact}");
        }
    }
    Ok(())
}

/// Makes ever longer launches of short groups, until one has lasted `least`.
pub fn long_launch(device: &Device, least: Duration) -> Result<()> {
    const GROUP: usize = 64;
    let kernel = device.build(SOURCE, "")?.kernel("long_launch")?;
    let value = (0..2000).fold(1u32, |value, _| value.wrapping_mul(5).wrapping_add(value >> 7));
    let mut per_group = None;
    for groups in (0..26).map(|doublings| 1u32 << doublings) {
        let counters = device.buffer(&[value, 0])?;
        let start = Instant::now();
        kernel.run(&[&counters], &[groups as usize * GROUP], &[GROUP])?;
        let matches = counters.read()?[1];
        let expected = groups * *per_group.get_or_insert(matches.max(1));
        ensure!(matches == expected, "{groups} groups counted {matches}, not {expected}");
        if start.elapsed() >= least {
            break;
        }
    }
    Ok(())
}
