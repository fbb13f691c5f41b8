//! Whether another revision makes the same code and batches, byte for byte, on every GPU.

use super::list::{List, Program, Workload};
use super::revision::Revision;
use super::{builds, launch};
use anyhow::{Result, ensure};
use gen_device::FAMILIES;
use rayon::prelude::*;
use std::fs;
use std::path::Path;
use utests::stack::{Target, output};

#[derive(Default)]
struct Tally {
    same: usize,
    /// Those that neither revision can run or build, as when the GPU lacks a feature.
    refused: Vec<String>,
    different: Vec<String>,
}

impl Tally {
    fn add<T: PartialEq>(&mut self, name: &str, [now, before]: [Result<T>; 2]) {
        match (now, before) {
            (Ok(now), Ok(before)) if now == before => self.same += 1,
            (Err(_), Err(_)) => self.refused.push(name.to_owned()),
            _ => self.different.push(name.to_owned()),
        }
    }
}

/// Tells whether nothing differs.
pub fn report(ours: &Target, revision: &Revision, list: &List, folder: &Path) -> Result<bool> {
    let tally_of = |gpu: &str| {
        let on_gpu = |target: &Target| Target { simulated_gpu: Some(gpu.into()), ..target.clone() };
        let folders = |name: &str| {
            ["now", "before"].map(|side| folder.join("identity").join(gpu).join(name).join(side))
        };
        let mut tally = Tally::default();
        for workload in &list.workloads {
            let [now, before] = folders(&workload.kernel);
            let run = || {
                let now = batches(&on_gpu(ours), workload, &now);
                [now, batches(&on_gpu(&revision.driver), workload, &before)]
            };
            tally.add(&workload.kernel, until_alike(run));
        }
        for program @ Program { file, options, .. } in &list.programs {
            // CLBlast's programs have no file, and are among the workloads.
            let Some(file) = file else { continue };
            let [now, before] = folders(&program.name());
            let now = code(&on_gpu(ours), file, options, &now);
            let before = code(&on_gpu(&revision.whole), file, options, &before);
            tally.add(&program.name(), [now, before]);
        }
        tally
    };
    let tallies: Vec<Tally> = FAMILIES.par_iter().map(|family| tally_of(family.name)).collect();

    println!("| GPU | The same | Refused by both | Different |\n|---|--:|---|---|");
    for (family, Tally { same, refused, different }) in FAMILIES.iter().zip(&tallies) {
        println!(
            "| {} | {same} | {} | {} |",
            family.name,
            refused.join(", "),
            different.join(", ")
        );
    }
    println!();
    Ok(tallies.iter().all(|tally| tally.same > 0 && tally.different.is_empty()))
}

/// A driver's threads race over which idle batch buffer is used next, so even one revision has
/// several dumps. This runs both until they have one in common.
fn until_alike<T: PartialEq + Clone>(run: impl Fn() -> [Result<T>; 2]) -> [Result<T>; 2] {
    const MOST_RUNS: usize = 20;
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    loop {
        let (now, before) = match run() {
            [Ok(now), Ok(before)] => (now, before),
            failed => return failed,
        };
        ours.push(now.clone());
        theirs.push(before.clone());
        if let Some(common) = ours.iter().find(|dump| theirs.contains(dump)) {
            return [Ok(common.clone()), Ok(common.clone())];
        } else if ours.len() == MOST_RUNS {
            return [Ok(now), Ok(before)];
        }
    }
}

/// A dump has each batch's dwords, and a digest of each object that goes with it: code, state,
/// payloads and data.
fn batches(target: &Target, workload: &Workload, folder: &Path) -> Result<Vec<String>> {
    let dump = folder.join("batches");
    let options = ["--no-exec".as_ref(), "--dump".as_ref(), dump.as_ref()];
    output(&mut launch::command(target, &options, workload, folder)?)?;
    let dump = fs::read_to_string(dump)?;
    ensure!(dump.contains("GPGPU_WALKER"), "no kernel was launched");
    Ok(dump
        .lines()
        .filter(|line| !line.starts_with("batch of process"))
        .map(String::from)
        .collect())
}

fn code(
    target: &Target,
    file: &Path,
    options: &str,
    folder: &Path,
) -> Result<Vec<gen_binary::Code>> {
    fs::create_dir_all(folder)?;
    output(builds::compile(target, file, options).current_dir(folder))?;
    let program = gen_binary::Program::from_bytes(&fs::read(folder.join(builds::BINARY))?)?;
    Ok(program.kernels.into_iter().map(|kernel| kernel.code).collect())
}
