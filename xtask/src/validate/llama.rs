//! ggml's tests of its operators, and llama.cpp's first tokens, from a build that the user names.

use super::outcome::Outcome;
use super::{Cell, Test};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::stack::{Report, output};

const PROMPT: &str = "The capital of France is";
const TOKENS: &str = "6";
/// ggml's name for an OpenCL GPU.
const BACKEND: &str = "GPUOpenCL";
/// ggml keeps program binaries itself, by default in a folder that every run would share.
const KERNEL_CACHE: &str = "GGML_OPENCL_KERNEL_CACHE_DIR";

/// A test for each operator that ggml runs on this GPU, and one for each model.
pub fn tests(cell: &Cell, build: &Path, models: &[PathBuf]) -> Result<Vec<Test>> {
    let programs = std::path::absolute(build)?.join("bin");
    let tester = programs.join("test-backend-ops");
    let mut probe = cell.target.command(&tester, &[]);
    probe.args(["support", "-b", BACKEND, "--output", "csv"]);
    let listing = output(probe.env(KERNEL_CACHE, cell.cache().join("ggml")))?;
    let names = supported_operators(&listing);
    ensure!(!names.is_empty(), "ggml supports no operator on this GPU");
    let operator = |name: &str| {
        let mut command = cell.target.command(&tester, &[]);
        command
            .args(["test", "-b", BACKEND, "-o", name])
            .env(KERNEL_CACHE, cell.cache().join("ggml"));
        Test::new(format!("operators/{name}"), command, judge_operator)
    };
    let operators = names.into_iter().map(operator);
    let generator = programs.join("llama-simple");
    operators.map(Ok).chain(models.iter().map(|model| tokens(cell, &generator, model))).collect()
}

/// A row is a case: its back end, operator, parameters, mode, and 1 if it is supported.
fn supported_operators(listing: &str) -> BTreeSet<&str> {
    let rows = listing.lines().filter(|row| row.contains(r#","support","1","#));
    rows.filter_map(|row| row.split(r#"",""#).nth(1)).collect()
}

/// The program succeeds even if it finds no GPU.
fn judge_operator(output: &str) -> Outcome {
    let counts = output.lines().find_map(|line| line.trim().strip_suffix(" tests passed"));
    match counts.and_then(|counts| counts.split_once('/')) {
        Some((passed, all)) if passed == all && all != "0" => Outcome::Pass,
        _ => Outcome::RunFailure,
    }
}

/// The GPU must continue the prompt as the CPU does.
fn tokens(cell: &Cell, generator: &Path, model: &Path) -> Result<Test> {
    let name = model.file_stem().context("a model is a file")?.display().to_string();
    let model = std::path::absolute(model)?;
    let generate = |mut command: Command, gpu_layers: &str| {
        command.arg("-m").arg(&model).args(["-n", TOKENS, "-ngl", gpu_layers, PROMPT]);
        command.env(KERNEL_CACHE, cell.cache().join("ggml"));
        command
    };
    let mut without_drivers = generate(Command::new(generator), "0");
    let expected = output(without_drivers.env("OCL_ICD_VENDORS", &cell.folder))?;

    let report = cell.folder.join(format!("{name}.json"));
    let tokens = cell.folder.join(format!("{name}.txt"));
    let mut command = cell.target.command("sh", &["--report".as_ref(), report.as_ref()]);
    // The tokens get a file of their own, since the log would fall between them.
    command.args(["-c", r#"exec "$@" >"$0""#]).arg(&tokens).arg(generator);
    let is_simulated = cell.target.simulated_gpu.is_some();
    let judge = move |output: &str| {
        let has_launched = Report::read(&report).is_ok_and(|report| !report.launches.is_empty());
        let used_gpu = output.contains(BACKEND) && (has_launched || !is_simulated);
        let is_same = fs::read_to_string(&tokens).is_ok_and(|tokens| tokens == expected);
        if used_gpu && is_same { Outcome::Pass } else { Outcome::RunFailure }
    };
    Ok(Test::new(format!("tokens/{name}"), generate(command, "99"), judge))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_passes_only_if_cases_ran_and_all_passed() {
        assert_eq!(judge_operator("  12/12 tests passed\n2/2 backends passed\n"), Outcome::Pass);
        assert_eq!(judge_operator("  0/0 tests passed\n"), Outcome::RunFailure);
        assert_eq!(judge_operator("  11/12 tests passed\n"), Outcome::RunFailure);
        assert_eq!(judge_operator("  Skipping\n1/1 backends passed\n"), Outcome::RunFailure);
    }
}
