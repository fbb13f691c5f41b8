//! Suites that Debian does not ship, from builds that the user names.

use super::suites::{entries, stem};
use super::{Cell, Outcome, Test};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::stack::output;

/// Many Khronos tests size their data by the device's memory. With less, one of them fails.
const CTS_MEMORY_MIB: &str = "512";

/// What shortens a Khronos program beyond its wimpy mode.
fn shortening(program: &str) -> &'static [&'static str] {
    match program {
        "bruteforce" => &["-[512]"],
        "conversions" | "half" | "select" => &["-[16384]"],
        "c11_atomics" => &["-internalIterations", "100", "-maxDeviceThreads", "64"],
        _ if program.contains("image")
            || program == "cl_get_info"
            || program == "samplerless_reads" =>
        {
            &["small_images"]
        }
        _ => &[],
    }
}

/// The suite's programs are `test_*`, at any depth.
fn cts_programs(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut programs = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            programs.extend(cts_programs(&path)?);
        } else if stem(&path).starts_with("test_") && path.extension().is_none() {
            programs.push(path);
        }
    }
    Ok(programs)
}

pub fn cts(cell: &Cell, build: &Path) -> Result<Vec<Test>> {
    let programs = cts_programs(&std::path::absolute(build)?)?;
    ensure!(!programs.is_empty(), "{} holds no test_* program", build.display());
    let mut tests = Vec::new();
    for program in programs {
        let group = stem(&program).replacen("test_", "", 1);
        let listing = output(Command::new(&program).arg("--list"))?;
        for name in listing.lines().filter_map(|line| line.strip_prefix('\t')) {
            let mut command =
                cell.target.command(&program, &["--memory".as_ref(), CTS_MEMORY_MIB.as_ref()]);
            command.args(shortening(&group)).arg(name).env("CL_WIMPY_MODE", "1");
            command.current_dir(program.parent().unwrap_or(build));
            // A skipped sub-test exits with 0 too.
            let passed = format!("{name} passed");
            let judge = move |output: &str| {
                if output.contains(&passed) { Outcome::Pass } else { Outcome::Skip }
            };
            tests.push(Test { name: format!("{group}/{name}"), command, judge: Box::new(judge) });
        }
    }
    Ok(tests)
}

/// Beignet's runner reports a skip as a success.
fn judge_beignet(output: &str) -> Outcome {
    if output.contains("[FAILED]") || !output.contains("[SUCCESS]") {
        if output.contains("clBuildProgram") { Outcome::BuildFailure } else { Outcome::RunFailure }
    } else if output.to_lowercase().contains("skip") {
        Outcome::Skip
    } else {
        Outcome::Pass
    }
}

pub fn beignet(cell: &Cell, runner: &Path) -> Result<Vec<Test>> {
    let runner = std::path::absolute(runner)?;
    let kernels =
        runner.ancestors().map(|folder| folder.join("kernels")).find(|path| path.is_dir());
    let kernels =
        kernels.with_context(|| format!("no kernels folder lies above {}", runner.display()))?;
    let command = |words: &[&str]| {
        let mut command = cell.target.command(&runner, &[]);
        command.args(words).env("OCL_KERNEL_PATH", &kernels).current_dir(&cell.folder);
        command
    };
    let listing = output(&mut command(&["-l"]))?;
    let is_name =
        |line: &&str| !line.is_empty() && line.chars().all(|c| c.is_alphanumeric() || c == '_');
    let test = |name: &str| Test {
        name: name.into(),
        command: command(&["-c", name]),
        judge: Box::new(judge_beignet),
    };
    Ok(listing.lines().filter(is_name).map(test).collect())
}
