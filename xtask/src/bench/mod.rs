//! `cargo xtask bench`: Cruller against another driver, side by side on one simulated GPU.

// Layer: what is measured, and how to run it
mod chart;
pub mod clblast;
pub mod launch;
mod list;
mod maths;
mod revision;

// Layer: the tables against the peer
mod applications;
mod builds;
mod code;
pub mod host;
mod scaling;
pub mod simulator;
pub mod transfers;

// Layer: the tables against another revision
mod identity;
mod times;

use crate::stack::{self, Profile};
use anyhow::{Context, Result, ensure};
use code::Table;
use gen_device::Gpu;
use list::{List, Workload};
use revision::Revision;
use std::path::{Path, PathBuf};
use utests::Installation;
use utests::stack::{DEFAULT_GPU, Target, checkout};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Modelled cycles and exact counts of the generated code
    Code,
    /// The same for the kernels of silx, PyOpenCL and clFFT, on which the compiler is never tuned
    Untuned,
    /// The same for the kernels of ffmpeg, darktable, OpenCV and GEGL
    Images,
    /// The same for each maths function
    Maths,
    /// The same for OpenVINO's networks
    Openvino,
    /// The same for ggml's operators, from --llama
    Ggml,
    /// The compilers' time and memory
    Builds,
    /// How our compiler's time and memory grow with a kernel
    Scaling,
    /// Start-up, cached builds and launches
    Host,
    /// The host's CPU time for transfers
    Transfers,
    /// The checker's reports on the workloads, and its speed against Oclgrind's
    Checker,
    /// The simulator's speed against PoCL's
    Simulator,
    /// Compile time, host costs and the simulator's speed, against --compare-with
    Times,
    /// Whether code and batches are those of --compare-with, on every GPU
    Identity,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The workloads, or the programs' files, to measure [default: all]
    names: Vec<String>,
    /// The tables to make
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "untuned,code,maths,builds,scaling,host,transfers"
    )]
    parts: Vec<Part>,
    /// The name of the GPU to simulate
    #[arg(long, default_value = DEFAULT_GPU)]
    gpu: String,
    /// The driver to compare with
    #[arg(long, default_value = "intel", value_parser = ["intel", crate::beignet::DRIVER_NAME])]
    peer: String,
    /// For `--peer beignet`: where the package beignet-opencl-icd is unpacked
    #[arg(long, value_name = "FOLDER", default_value = "/")]
    beignet_package: PathBuf,
    /// When Cruller specialises kernels, in the tables of modelled cycles
    #[arg(long, default_value = "never", value_parser = ["never", "always"])]
    specialize: String,
    /// The build folder of llama.cpp, with test-backend-ops in its bin
    #[arg(long, value_name = "FOLDER")]
    llama: Option<PathBuf>,
    /// PoCL's ICD file or library, for the part `simulator`
    #[arg(long, value_name = "FILE", default_value = "/etc/OpenCL/vendors/pocl.icd")]
    pocl: PathBuf,
    /// How many times each time is taken; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Measure the debug build, whose code is the same but whose times mean little
    #[arg(long)]
    debug: bool,
    /// Measure the Cruller whose command is in this folder, instead of building the checkout
    #[arg(long, value_name = "FOLDER", conflicts_with = "debug")]
    programs: Option<PathBuf>,
    /// Also build this revision, and fail if the checkout is slower
    #[arg(long, value_name = "REV")]
    compare_with: Option<String>,
    /// Measure the workloads and programs of this list instead of the project's
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Where darktable's and hashcat's data are installed
    #[arg(long, value_name = "DIR", default_value = "/usr/share")]
    share: PathBuf,
    /// Draw the modelled cycles into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// All run on this revision's simulator.
struct Contenders {
    ours: Target,
    peer: Target,
    earlier: Option<Revision>,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    let Arguments { names, parts, gpu, repeats, .. } = arguments;
    let list = |own: &str| {
        let own = checkout().join("xtask/benchmarks").join(own);
        List::read(arguments.list.as_ref().unwrap_or(&own), &std::path::absolute(&arguments.share)?)
    };
    let mut workloads = list("workloads.txt")?.workloads;
    let mut programs = list("programs.txt")?.programs;
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    workloads.retain(|workload| is_wanted(&workload.name));
    programs.retain(|program| is_wanted(program.name().trim_end_matches(".cl")));
    ensure!(workloads.len() + programs.len() > 0, "no workload or program has such a name");

    let needs_revision = parts.contains(&Part::Times) || parts.contains(&Part::Identity);
    ensure!(
        !needs_revision || arguments.compare_with.is_some(),
        "the parts `times` and `identity` need --compare-with"
    );

    let profile = if arguments.debug { Profile::Dev } else { Profile::Release };
    let installation = match &arguments.programs {
        Some(folder) => Installation::at(&std::path::absolute(folder)?),
        None => stack::build(profile)?,
    };
    let folder = stack::work_folder("bench")?;
    let ours = stack::simulated(&installation, "cruller", gpu)?;
    let earlier = (arguments.compare_with.as_ref())
        .map(|name| Revision::build(name, profile, &ours, &folder))
        .transpose()?;
    let peer = match &*arguments.peer {
        crate::beignet::DRIVER_NAME => Target {
            simulated_gpu: Some(gpu.clone()),
            ..crate::beignet::target(&installation, &arguments.beignet_package, gpu)?
        },
        driver => stack::simulated(&installation, driver, gpu)?,
    };
    let mut contenders = Contenders { ours, peer, earlier };

    println!(
        "On a simulated {gpu}. Unless a table says otherwise, a cell is Cruller / its peer.\n"
    );
    contenders.ours.variables.push(("CRULLER_SPECIALIZE", (&arguments.specialize).into()));
    let mut is_good = report_cycles(&contenders, &workloads, arguments, &folder)?;
    contenders.ours.variables.clear();
    if parts.contains(&Part::Builds) && !programs.is_empty() {
        builds::report(&contenders, &programs, *repeats, &folder)?;
    }
    if parts.contains(&Part::Scaling) && names.is_empty() {
        scaling::report(&contenders, *repeats, &folder)?;
    }
    if parts.contains(&Part::Host) {
        host::report(&contenders, *repeats, &folder)?;
    }
    if parts.contains(&Part::Transfers) {
        transfers::report(&contenders, *repeats)?;
    }
    if parts.contains(&Part::Checker) {
        is_good &= simulator::report_checker(&contenders.ours, &workloads, *repeats, &folder)?;
    }
    if parts.contains(&Part::Simulator) {
        let pocl = std::path::absolute(&arguments.pocl)?;
        ensure!(pocl.exists(), "there is no {}: install PoCL, or use --pocl", pocl.display());
        is_good &= simulator::report_speed(&contenders.ours, &pocl, &workloads, *repeats, &folder)?;
    }
    if let Some(revision) = &contenders.earlier {
        let list = List { programs, workloads };
        if parts.contains(&Part::Times) {
            is_good &= times::report(&contenders.ours, revision, &list, *repeats, &folder)?;
        }
        if parts.contains(&Part::Identity) {
            is_good &= identity::report(&contenders.ours, revision, &list, &folder)?;
        }
    }
    Ok(is_good)
}

/// Tells whether everything ran right, and nothing got slower.
fn report_cycles(
    contenders: &Contenders,
    workloads: &[Workload],
    arguments: &Arguments,
    folder: &Path,
) -> Result<bool> {
    let mut is_good = true;
    for part in &arguments.parts {
        match part {
            Part::Code if !workloads.is_empty() => {
                let table = Table::of_workloads(contenders, workloads, folder);
                is_good &= table.print("Workload");
                arguments.chart.iter().try_for_each(|path| table.draw(path))?;
            }
            Part::Maths => {
                let has_doubles =
                    Gpu::by_name(&arguments.gpu).is_some_and(|gpu| gpu.family.has_conformant_fp64);
                for ty in maths::TYPES.into_iter().filter(|ty| has_doubles || ty.0 != "double") {
                    let functions = maths::workloads(ty);
                    let table = Table::of_workloads(contenders, &functions, &folder.join(ty.0));
                    is_good &= table.print("Function");
                }
            }
            Part::Untuned => is_good &= applications::untuned(contenders, folder)?.print("Kernel"),
            Part::Images => {
                is_good &= applications::images(contenders, workloads, folder)?.print("Kernel")
            }
            Part::Openvino => {
                is_good &= applications::openvino(contenders, folder)?.print("Network");
            }
            Part::Ggml => {
                let build = arguments.llama.as_ref().context("the part `ggml` needs --llama")?;
                is_good &= applications::ggml(contenders, build, folder)?.print("Operator");
            }
            _ => {}
        }
    }
    Ok(is_good)
}

fn ratio_cell(ours: f64, theirs: f64) -> String {
    format!("{ours:.0} / {theirs:.0} = {:.2}", ours / theirs)
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
