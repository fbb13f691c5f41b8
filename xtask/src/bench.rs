//! `cargo xtask bench`: Cruller against Intel's driver, side by side on one simulated GPU.

use crate::{process::cpu_seconds, stack};
use anyhow::{Result, ensure};
use std::env;
use std::path::Path;
use std::process::Command;
use utests::stack::{DEFAULT_GPU, Report, Target, checkout, output};
use utests::{Device, Installation};
use workloads::{WORKLOADS, Workload};

#[derive(clap::Args)]
pub struct Arguments {
    /// The workloads to measure [default: all]
    workloads: Vec<String>,
    /// The name of the GPU to simulate
    #[arg(long, default_value = DEFAULT_GPU)]
    gpu: String,
    /// How many times each compiler is timed; the median counts
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Measure the debug build, whose code is the same but whose compile times mean little
    #[arg(long)]
    debug: bool,
}

/// A column: one figure for Cruller and one for Intel.
type Pair = [f64; 2];

const COLUMNS: [&str; 4] = ["Instructions", "Messages", "Bytes moved", "Compile CPU ms"];

pub fn run(arguments: &Arguments) -> Result<bool> {
    let mut workloads: Vec<_> =
        arguments.workloads.iter().map(|name| Workload::named(name)).collect::<Result<_>>()?;
    if workloads.is_empty() {
        workloads.extend(WORKLOADS);
    }
    let installation = stack::build(!arguments.debug)?;
    let folder = stack::work_folder("bench")?;
    let simulated = |driver| -> Result<_> {
        let target = stack::target(&installation, driver, &arguments.gpu)?;
        Ok(Target { simulated_gpu: Some(arguments.gpu.clone()), ..target })
    };
    let (ours, intel) = (simulated("cruller")?, simulated("intel")?);

    println!("Cruller / Intel on a simulated {}, with every result checked.\n", arguments.gpu);
    println!(
        "| Workload | SIMD | {} |\n|---|--:|{}",
        COLUMNS.join(" | "),
        "--:|".repeat(COLUMNS.len())
    );
    let mut products = [1.0; COLUMNS.len()];
    for workload in &workloads {
        let (our_simd, our_counts) = execute(&ours, workload, &folder)?;
        let (intel_simd, intel_counts) = execute(&intel, workload, &folder)?;
        let counts = our_counts.into_iter().zip(intel_counts).map(|(a, b)| [a as f64, b as f64]);
        let pairs = counts.chain([compile_times(&installation, workload, arguments, &folder)?]);
        print!("| {} | {our_simd} / {intel_simd} |", workload.name);
        for ([ours, intel], product) in pairs.zip(&mut products) {
            print!(" {ours:.0} / {intel:.0} = {:.2} |", ours / intel);
            *product *= ours / intel;
        }
        println!();
    }
    let means =
        products.map(|product| format!("{:.2}", product.powf(1.0 / workloads.len() as f64)));
    println!("| Geometric mean | | {} |", means.join(" | "));
    Ok(true)
}

/// The SIMD width, and the instructions, messages and bytes of all threads.
fn execute(target: &Target, workload: &Workload, folder: &Path) -> Result<(u32, [u64; 3])> {
    let report = folder.join("report.json");
    output(
        target
            .command(env::current_exe()?, &["--report".as_ref(), report.as_ref()])
            .args(["run-workload", workload.name]),
    )?;
    // Any other launch would be a driver's own copy kernel, which must not count as the workload's.
    let launches = Report::read(&report)?.launches;
    ensure!(launches.len() == 1, "{} made {} launches instead of 1", workload.name, launches.len());
    let launch = &launches[0];
    Ok((launch.simd, [launch.instructions, launch.messages, launch.bytes]))
}

/// The compilers take turns, so that a change in the machine's load meets both.
fn compile_times(
    installation: &Installation,
    workload: &Workload,
    arguments: &Arguments,
    folder: &Path,
) -> Result<Pair> {
    let source = checkout().join(format!("kernels/{}.cl", workload.name));
    let mut ours = Command::new(installation.command());
    ours.args(["compile", "-t", &arguments.gpu, "-o", "cruller.bin"]).arg(&source);
    let mut intel = Command::new("ocloc");
    intel.args(["compile", "-q", "-device", &arguments.gpu, "-file"]).arg(&source);

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..arguments.repeats {
        for (command, times) in [&mut ours, &mut intel].into_iter().zip(&mut times) {
            let before = cpu_seconds(libc::RUSAGE_CHILDREN)?;
            output(command.current_dir(folder))?;
            times.push(1e3 * (cpu_seconds(libc::RUSAGE_CHILDREN)? - before));
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}

/// The body of the process that [`execute`] starts.
pub fn run_workload(name: &str) -> Result<bool> {
    Workload::named(name)?.run(&Device::open()?, "")?;
    Ok(true)
}
