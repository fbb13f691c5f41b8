//! The table of times against another revision: the compiler's, the driver's and the simulator's.

use super::list::{List, Workload};
use super::revision::Revision;
use super::{builds, geometric_mean, host, launch, median};
use crate::process;
use anyhow::Result;
use std::ffi::OsStr;
use std::path::Path;
use utests::stack::Target;

/// How many times as long as the other revision a row may take.
const TOLERATED: f64 = 1.05;
/// The host's costs are brief, and so need more rounds than the other rows.
const HOST_ROUNDS_PER_REPEAT: u32 = 10;

type Row = (&'static str, f64);

/// Tells whether nothing has become slower.
pub fn report(
    ours: &Target,
    revision: &Revision,
    list: &List,
    repeats: u32,
    folder: &Path,
) -> Result<bool> {
    let mut rows = Vec::new();
    if !list.programs.is_empty() {
        let mut ratios = Vec::new();
        for program in &list.programs {
            let build = |target| builds::crullers_build(target, program);
            let commands = [build(ours)?, build(&revision.whole)?];
            let [[now, before], _] = builds::measure(commands, repeats, folder)?;
            ratios.push(now / before);
        }
        rows.push(("CPU time to compile", geometric_mean(ratios.into_iter())));
    }
    rows.extend(host_costs([ours, &revision.driver], repeats * HOST_ROUNDS_PER_REPEAT, folder)?);
    if !list.workloads.is_empty() {
        let targets = [ours, &revision.simulator];
        let ratio = |options| simulation(targets, options, &list.workloads, repeats, folder);
        rows.push(("CPU time to simulate", ratio(&[])?));
        rows.push(("CPU time to simulate with `--timing`", ratio(&[OsStr::new("--timing")])?));
    }

    println!("| Time | The checkout / the other revision |\n|---|--:|");
    for (name, ratio) in &rows {
        println!("| {name} | {ratio:.3}{} |", if *ratio > TOLERATED { ", slower" } else { "" });
    }
    println!();
    Ok(rows.iter().all(|&(_, ratio)| ratio <= TOLERATED))
}

fn host_costs(targets: [&Target; 2], rounds: u32, folder: &Path) -> Result<[Row; 3]> {
    let cache = folder.join("cache");
    let round = |cache| Ok([host::measure(targets[0], cache)?, host::measure(targets[1], cache)?]);
    let all_rounds = |cache| (0..rounds).map(|_| round(cache)).collect::<Result<Vec<_>>>();
    let uncached = all_rounds(None)?;
    round(Some(&cache))?;
    let cached = all_rounds(Some(&cache))?;
    let ratio = |rounds: &[[host::Times; 2]], figure: fn(&host::Times) -> f64| {
        median(rounds.iter().map(|[now, before]| figure(now) / figure(before)))
    };
    Ok([
        ("From start to the first result, uncached", ratio(&uncached, |times| times.first_result)),
        ("The same with a cached build", ratio(&cached, |times| times.first_result)),
        ("CPU for each enqueued kernel", ratio(&cached, |times| times.launch)),
    ])
}

/// A first run fills the cache of builds, so that little but the simulator is timed.
fn simulation(
    targets: [&Target; 2],
    options: &[&OsStr],
    workloads: &[Workload],
    repeats: u32,
    folder: &Path,
) -> Result<f64> {
    let mut ratios = Vec::new();
    for workload in workloads {
        let seconds = |target| -> Result<f64> {
            Ok(process::usage_of(&mut launch::command(target, options, workload, folder)?)?.seconds)
        };
        seconds(targets[0])?;
        let rounds = (0..repeats).map(|_| Ok(seconds(targets[0])? / seconds(targets[1])?));
        ratios.push(median(rounds.collect::<Result<Vec<_>>>()?.into_iter()));
    }
    Ok(geometric_mean(ratios.into_iter()))
}
