//! Beignet's utests, from a stand-alone build that the user names.

use super::outcome::Outcome;
use super::{Cell, Test};
use anyhow::{Context, Result};
use std::path::Path;
use utests::stack::output;

/// Beignet's runner reports a skip as a success.
fn judge(output: &str) -> Outcome {
    if output.contains("[FAILED]") || !output.contains("[SUCCESS]") {
        if output.contains("clBuildProgram") { Outcome::BuildFailure } else { Outcome::RunFailure }
    } else if output.to_lowercase().contains("skip") {
        Outcome::Skip
    } else {
        Outcome::Pass
    }
}

pub fn tests(cell: &Cell, runner: &Path) -> Result<Vec<Test>> {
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
    let test = |name: &str| Test::new(name, command(&["-c", name]), judge);
    Ok(listing.lines().filter(is_name).map(test).collect())
}
