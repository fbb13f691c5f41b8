//! The table of uncached builds: the CPU time and peak memory of the two offline compilers.

use super::list::Program;
use super::{Contenders, geometric_mean, median, ratio_cell};
use crate::process;
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;
use utests::stack::{Target, ocloc};

pub const BINARY: &str = "cruller.bin";

/// CLBlast writes its sources as it runs, so its build is all of a program that calls one routine
/// on a GPU that executes nothing.
fn routine(target: &Target, name: &str) -> Result<Command> {
    let mut command = target.command(std::env::current_exe()?, &["--no-exec".as_ref()]);
    command.args(["run-routine", name]);
    Ok(command)
}

pub fn crullers_build(target: &Target, program: &Program) -> Result<Command> {
    match &program.file {
        Some(file) => Ok(compile(target, file, &program.options)),
        None => routine(target, &program.options),
    }
}

fn intels_build(target: &Target, program: &Program) -> Result<Command> {
    let Some(file) = &program.file else { return routine(target, &program.options) };
    let mut command = ocloc("compile", gpu_of(target))?;
    command.args(["-options", &program.options, "-file"]).arg(file);
    Ok(command)
}

/// It writes [`BINARY`] in its working folder.
pub fn compile(target: &Target, file: &Path, options: &str) -> Command {
    let mut command = Command::new(target.installation.command());
    command.args(["compile", "-t", gpu_of(target), "-o", BINARY, "--options", options]);
    command.arg(file);
    command
}

fn gpu_of(target: &Target) -> &str {
    target.simulated_gpu.as_deref().expect("the benchmark runs on the simulator")
}

/// Each command's milliseconds of CPU, then each one's MiB. They take turns, so that a change in
/// the machine's load meets both.
pub fn measure(mut commands: [Command; 2], repeats: u32, folder: &Path) -> Result<[[f64; 2]; 2]> {
    let mut usages = [Vec::new(), Vec::new()];
    for _ in 0..repeats {
        for (command, usages) in commands.iter_mut().zip(&mut usages) {
            usages.push(process::usage_of(command.current_dir(folder).env("CRULLER_CACHE", "0"))?);
        }
    }
    let figures: [fn(&process::Usage) -> f64; 2] =
        [|usage| 1e3 * usage.seconds, |usage| usage.peak_mib];
    Ok(figures.map(|figure| usages.each_ref().map(|usages| median(usages.iter().map(figure)))))
}

pub fn report(
    contenders: &Contenders,
    programs: &[Program],
    repeats: u32,
    folder: &Path,
) -> Result<()> {
    println!("| Program | Compile CPU ms | Peak MiB |\n|---|--:|--:|");
    let mut rows = Vec::new();
    for program in programs {
        let name = program.name();
        let commands =
            [crullers_build(&contenders.ours, program)?, intels_build(&contenders.peer, program)?];
        let row = measure(commands, repeats, folder).context(name.clone())?;
        println!("| {name} | {} |", row.map(|[ours, intel]| ratio_cell(ours, intel)).join(" | "));
        rows.push(row);
    }
    let mean =
        |column: usize| geometric_mean(rows.iter().map(|row| row[column][0] / row[column][1]));
    println!("| Geometric mean | {:.2} | {:.2} |\n", mean(0), mean(1));
    Ok(())
}
