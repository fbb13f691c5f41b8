//! `cargo xtask calibrate`: the simulator's timing model against published measurements, and its
//! speed against Oclgrind's.

use crate::bench::simulator::OCLGRIND;
use crate::stack::{self, Profile};
use anyhow::{Context, Result};
use std::env;
use utests::stack::{DEFAULT_GPU, Report, Target, output};
use utests::{Device, compare};

const SOURCE: &str = include_str!("kernels.cl");
const CLOCK_GHZ: f64 = 1.15;
const TOLERANCE: f64 = 0.15;
const LEAST_SPEED_UP: f64 = 100.0;
const MOST_TIMING_COST: f64 = 5.0;
const SPEED_RUNS: usize = 7;

/// Enough for eight rounds of every thread at SIMD32.
const ITEMS: usize = 168 * 32 * 8;
const GROUP: usize = 256;
/// Kernel, unit, operations or bytes for each work-item, and clpeak's result on a UHD 620.
const PEAKS: [(&str, &str, f64, f64); 5] = [
    ("fp32", "GFLOPS", 4096.0, 436.0),
    ("fp16", "GFLOPS", 4096.0, 738.0),
    ("fp64", "GFLOPS", 4096.0, 110.0),
    ("int32", "GIOPS", 4096.0, 146.0),
    ("bandwidth", "GB/s", 256.0, 29.7),
];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// Modelled peak rates of Intel's code
    Peaks,
    /// The CPU time of a naive 256x256 SGEMM
    Speed,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// What to measure [default: both]
    #[arg(value_enum)]
    part: Option<Part>,
    /// Measure the debug build, in which the simulator is optimised too
    #[arg(long)]
    debug: bool,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    let installation = stack::build(if arguments.debug { Profile::Dev } else { Profile::Release })?;
    let simulated = |driver| stack::simulated(&installation, driver, DEFAULT_GPU);
    let mut good = true;
    if arguments.part != Some(Part::Speed) {
        good &= peaks(&simulated("intel")?)?;
    }
    if arguments.part != Some(Part::Peaks) {
        let oclgrind = stack::target(&installation, OCLGRIND, "real")
            .context("Debian's oclgrind is needed")?;
        good &= speed(
            &oclgrind,
            [("Cruller", simulated("cruller")?), ("Intel's driver", simulated("intel")?)],
        )?;
    }
    Ok(good)
}

fn peaks(intel: &Target) -> Result<bool> {
    let report = stack::work_folder("calibrate")?.join("report.json");
    let options = ["--timing".as_ref(), "--report".as_ref(), report.as_ref()];
    output(intel.command(env::current_exe()?, &options).args(["run-calibration", "peaks"]))?;
    let launches = Report::read(&report)?.launches;
    anyhow::ensure!(
        launches.len() == PEAKS.len(),
        "{} launches instead of {}",
        launches.len(),
        PEAKS.len()
    );

    println!("| Kernel | Modelled | Published | Ratio |\n|---|--:|--:|--:|");
    let mut good = true;
    for ((name, unit, work, published), launch) in PEAKS.into_iter().zip(launches) {
        let modelled = work * ITEMS as f64 * CLOCK_GHZ / launch.cycles.context("no cycles")? as f64;
        println!("| {name}, {unit} | {modelled:.1} | {published} | {:.2} |", modelled / published);
        good &= (modelled / published - 1.0).abs() <= TOLERANCE;
    }
    Ok(good)
}

fn speed(oclgrind: &Target, drivers: [(&str, Target); 2]) -> Result<bool> {
    let seconds = |target: &Target, options: &[&std::ffi::OsStr]| -> Result<f64> {
        let mut command = target.command(env::current_exe()?, options);
        Ok(output(command.args(["run-calibration", "speed"]).env("OCLGRIND_NUM_THREADS", "1"))?
            .trim()
            .parse()?)
    };
    // Runs with and without timing take turns, so that a busy spell slows both.
    let medians = |target| -> Result<[f64; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..SPEED_RUNS {
            times[0].push(seconds(target, &[])?);
            times[1].push(seconds(target, &["--timing".as_ref()])?);
        }
        Ok(times.map(|mut all| *all.select_nth_unstable_by(SPEED_RUNS / 2, f64::total_cmp).1))
    };
    let yardstick = seconds(oclgrind, &[])?;
    println!("\nOclgrind takes {yardstick:.1} s of CPU.\n");
    println!(
        "| Code from | CPU s | Oclgrind / simulator | With timing, CPU s | Timing's cost |\n\
         |---|--:|--:|--:|--:|"
    );
    let mut good = true;
    for (name, target) in &drivers {
        let [plain, timed] = medians(target)?;
        println!(
            "| {name} | {plain:.3} | {:.0} | {timed:.3} | {:.1} |",
            yardstick / plain,
            timed / plain
        );
        good &= yardstick / plain >= LEAST_SPEED_UP && timed / plain <= MOST_TIMING_COST;
    }
    Ok(good)
}

/// The body of the processes that [`run`] starts.
pub fn run_kernels(part: Part) -> Result<bool> {
    let device = Device::open()?;
    if part == Part::Speed {
        let source = &SOURCE[SOURCE.find("kernel void naive_sgemm").context("no SGEMM")?..];
        println!("{}", time_sgemm(&device, &device.build(source, "")?.kernel("naive_sgemm")?)?);
        return Ok(true);
    }
    // clpeak builds with this option too.
    let program = device.build(SOURCE, "-cl-mad-enable")?;
    let out = device.buffer(&vec![0f32; ITEMS])?;
    for (name, ..) in &PEAKS[..PEAKS.len() - 1] {
        program.kernel(name)?.run(&[&out, &1.25f32], &[ITEMS], &[GROUP])?;
    }
    let ones = device.buffer(&vec![1f32; 64 * ITEMS])?;
    program.kernel("bandwidth")?.run(&[&ones, &out], &[ITEMS], &[GROUP])?;
    Ok(true)
}

/// The CPU seconds of all threads from the launch to its end. The result is checked.
fn time_sgemm(device: &Device, kernel: &utests::Kernel) -> Result<f64> {
    const N: usize = 256;
    let cpu_seconds = || crate::process::cpu_seconds(libc::RUSAGE_SELF);
    let [a, b] = [7, 11].map(|period| Vec::from_iter((0..N * N).map(|at| (at % period) as f32)));
    let left = device.buffer(&a)?;
    let right = device.buffer(&b)?;
    let product = device.buffer(&vec![0f32; N * N])?;
    let start = cpu_seconds()?;
    kernel.run(&[&(N as i32), &left, &right, &product], &[N, N], &[16, 16])?;
    let seconds = cpu_seconds()? - start;
    let element = |at: usize| (0..N).map(|k| a[at / N * N + k] * b[k * N + at % N]).sum();
    compare(&product.read()?, &Vec::<f32>::from_iter((0..N * N).map(element)))?;
    Ok(seconds)
}
