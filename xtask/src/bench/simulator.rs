//! The tables of the simulator's own speed: with its checker against Oclgrind, and without against
//! PoCL, which compiles kernels for the CPU.

use super::launch::{self, Timing};
use super::list::Workload;
use super::{geometric_mean, median};
use anyhow::{Context, Result};
use std::path::Path;
use utests::stack::{Target, output};

pub const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
/// Between them these have local memory, barriers, atomics, divergence and private arrays.
const CHECKED: [&str; 5] = ["sgemm_naive", "histogram", "scan", "sparse", "black_scholes"];
const UNCHECKED: [&str; 10] = [
    "saxpy",
    "reduce",
    "sgemm",
    "convolve",
    "stencil",
    "histogram",
    "sgemm_naive",
    "mix_longs",
    "sparse",
    "black_scholes",
];
const LEAST_SPEED_UP: f64 = 20.0;
const MOST_SLOWDOWN: f64 = 5.0;

struct Side<'a> {
    target: &'a Target,
    timing: Timing,
    repeats: u32,
}

impl Side<'_> {
    fn milliseconds(&self, workload: &Workload, folder: &Path) -> Result<f64> {
        let once = |_| {
            let mut command = launch::command(self.target, &[], workload, folder)?;
            Ok(output(command.arg(self.timing.name()))?.trim().parse::<f64>()? * 1e3)
        };
        Ok(median((0..self.repeats).map(once).collect::<Result<Vec<_>>>()?.into_iter()))
    }
}

/// Gives the geometric mean of the first side's times over the second's.
fn table(
    heading: &str,
    sides: [Side; 2],
    names: &[&str],
    workloads: &[Workload],
    folder: &Path,
) -> Result<f64> {
    println!("| Workload | {heading} |\n|---|--:|");
    let mut ratios = Vec::new();
    for workload in workloads.iter().filter(|workload| names.contains(&&*workload.name)) {
        let time = |side: &Side| side.milliseconds(workload, folder).context(workload.name.clone());
        let [first, second] = [time(&sides[0])?, time(&sides[1])?];
        println!("| {} | {first:.2} / {second:.2} = {:.1} |", workload.name, first / second);
        ratios.push(first / second);
    }
    let mean = geometric_mean(ratios.into_iter());
    println!("| Geometric mean | {mean:.1} |\n");
    Ok(mean)
}

fn on_the_host(ours: &Target, driver: &Path) -> Target {
    Target::new(ours.installation.clone(), driver, None)
}

/// Tells whether no workload gets a report, and the checker is fast enough.
pub fn report_checker(
    ours: &Target,
    workloads: &[Workload],
    repeats: u32,
    folder: &Path,
) -> Result<bool> {
    let checked = Target { checks_kernels: true, ..ours.clone() };
    let mut clean = 0;
    for workload in workloads {
        match output(&mut launch::command(&checked, &[], workload, folder)?) {
            Ok(_) => clean += 1,
            Err(error) => println!("{}: {error:#}", workload.name),
        }
    }
    println!("The checker reports nothing on {clean} of {} workloads.\n", workloads.len());
    let mut oclgrind = on_the_host(ours, OCLGRIND.as_ref());
    let switches = ["OCLGRIND_DATA_RACES", "OCLGRIND_UNINITIALIZED", "OCLGRIND_NUM_THREADS"];
    oclgrind.variables.extend(switches.map(|name| (name, "1".into())));
    let sides = [
        Side { target: &oclgrind, timing: Timing::Once, repeats: 1 },
        Side { target: &checked, timing: Timing::Once, repeats },
    ];
    let speed_up = table("CPU ms, Oclgrind / `--check`", sides, &CHECKED, workloads, folder)?;
    Ok(clean == workloads.len() && speed_up >= LEAST_SPEED_UP)
}

/// Tells whether the simulator is fast enough.
pub fn report_speed(
    ours: &Target,
    pocl: &Path,
    workloads: &[Workload],
    repeats: u32,
    folder: &Path,
) -> Result<bool> {
    let pocl = on_the_host(ours, pocl);
    let mut ours = ours.clone();
    ours.variables.push(("CRULLER_SPECIALIZE", "never".into()));
    let sides = [&ours, &pocl].map(|target| Side { target, timing: Timing::Warm, repeats });
    Ok(table("CPU ms, simulator / PoCL", sides, &UNCHECKED, workloads, folder)? <= MOST_SLOWDOWN)
}
