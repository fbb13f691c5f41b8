//! The `cl` profile of Debian's piglit.

use super::outcome::Outcome;
use super::{Cell, Test};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::stack::output;

/// Where Debian puts piglit's programs.
pub fn program(name: impl AsRef<Path>) -> PathBuf {
    Path::new(&format!("/usr/lib/{}-linux-gnu/piglit/bin", std::env::consts::ARCH)).join(name)
}

pub fn judge(output: &str) -> Outcome {
    match output.rsplit_once(r#"PIGLIT: {"result": ""#).and_then(|(_, rest)| rest.split('"').next())
    {
        Some("pass") => Outcome::Pass,
        Some("skip") => Outcome::Skip,
        _ if output.contains("Could not build program") => Outcome::BuildFailure,
        _ => Outcome::RunFailure,
    }
}

pub fn tests(cell: &Cell) -> Result<Vec<Test>> {
    // Debian's package lacks the header that its include-directories test looks for.
    fs::write(cell.folder.join("include_test.h"), "#define BUILD_OPT 1\n")?;
    let listing = output(Command::new("piglit").args(["print-cmd", "cl"]))?;
    let test = |line: &str| {
        let (name, words) = line.split_once(" ::: ")?;
        let mut words = words.split(' ');
        let tester = program(Path::new(words.next()?).file_name()?);
        let mut command = cell.target.command(tester, &[]);
        command.args(words).current_dir(&cell.folder);
        Some(Test::new(name.replace('@', "/"), command, judge))
    };
    listing
        .lines()
        .map(|line| test(line).with_context(|| format!("piglit listed `{line}`")))
        .collect()
}
