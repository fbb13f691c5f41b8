//! `cargo xtask bench`: Cruller against Intel's driver, side by side on one simulated GPU.

// Layer: what is measured, and how to run it
mod chart;
pub mod clblast;
pub mod launch;
mod list;
mod revision;

// Layer: the tables against Intel's driver
mod builds;
mod code;
pub mod host;
mod scaling;

// Layer: the tables against another revision
mod identity;
mod times;

use crate::stack::{self, Profile};
use anyhow::{Result, ensure};
use list::List;
use revision::Revision;
use std::path::PathBuf;
use utests::stack::{DEFAULT_GPU, Target, checkout};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Modelled cycles and exact counts of the generated code
    Code,
    /// The compilers' time and memory
    Builds,
    /// How our compiler's time and memory grow with a kernel
    Scaling,
    /// Start-up, cached builds and launches
    Host,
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
    #[arg(long, value_delimiter = ',', default_value = "code,builds,scaling,host")]
    parts: Vec<Part>,
    /// The name of the GPU to simulate
    #[arg(long, default_value = DEFAULT_GPU)]
    gpu: String,
    /// How many times each time is taken; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Measure the debug build, whose code is the same but whose times mean little
    #[arg(long)]
    debug: bool,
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
    intel: Target,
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
    workloads.retain(|workload| is_wanted(&workload.kernel));
    programs.retain(|program| is_wanted(program.name().trim_end_matches(".cl")));
    ensure!(workloads.len() + programs.len() > 0, "no workload or program has such a name");

    let needs_revision = parts.contains(&Part::Times) || parts.contains(&Part::Identity);
    ensure!(
        !needs_revision || arguments.compare_with.is_some(),
        "the parts `times` and `identity` need --compare-with"
    );

    let profile = if arguments.debug { Profile::Dev } else { Profile::Release };
    let installation = stack::build(profile)?;
    let folder = stack::work_folder("bench")?;
    let ours = stack::simulated(&installation, "cruller", gpu)?;
    let earlier = (arguments.compare_with.as_ref())
        .map(|name| Revision::build(name, profile, &ours, &folder))
        .transpose()?;
    let intel = stack::simulated(&installation, "intel", gpu)?;
    let contenders = Contenders { ours, intel, earlier };

    println!("On a simulated {gpu}. Unless a table says otherwise, a cell is Cruller / Intel.\n");
    let mut is_good = !parts.contains(&Part::Code)
        || workloads.is_empty()
        || code::report(&contenders, &workloads, &folder, arguments.chart.as_deref())?;
    if parts.contains(&Part::Builds) && !programs.is_empty() {
        builds::report(&contenders, &programs, *repeats, &folder)?;
    }
    if parts.contains(&Part::Scaling) && names.is_empty() {
        scaling::report(&contenders, *repeats, &folder)?;
    }
    if parts.contains(&Part::Host) {
        host::report(&contenders, *repeats, &folder)?;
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
