//! What each suite runs, and how its output is read.

use super::{Arguments, Cell, Outcome, Test, applications, beignet, cts, workloads};
use crate::random;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::random::RandomKernel;
use utests::stack::{checkout, output};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Suite {
    /// The tests in utests
    Own,
    /// The kernels of the demo and the doctor
    Workloads,
    /// Random kernels, against the host
    Random,
    /// piglit's `cl` profile
    Piglit,
    /// Debian's programs, on a copy installed under a prefix
    #[value(alias = "installed")]
    Applications,
    /// A build of the Khronos conformance suite
    Cts,
    /// A stand-alone build of Beignet's utests
    Beignet,
}

impl Suite {
    pub fn chosen(arguments: &Arguments, driver: &str) -> Vec<Self> {
        if !arguments.suites.is_empty() {
            return arguments.suites.clone();
        }
        let by_default = |suite: &Self| match suite {
            Self::Piglit => true,
            Self::Workloads => !arguments.quick,
            // They overwhelm Beignet's compiler.
            Self::Random => driver != crate::beignet::DRIVER_NAME,
            Self::Own | Self::Applications => {
                !arguments.quick && driver == "cruller" && arguments.programs.is_none()
            }
            Self::Cts => arguments.cts.is_some(),
            Self::Beignet => arguments.beignet.is_some(),
        };
        Self::value_variants().iter().copied().filter(by_default).collect()
    }

    pub fn name(self) -> String {
        self.to_possible_value().expect("no suite is hidden").get_name().to_owned()
    }

    pub fn seconds(self) -> u32 {
        match self {
            Self::Workloads | Self::Random | Self::Piglit | Self::Beignet => 120,
            Self::Own | Self::Applications | Self::Cts => 1800,
        }
    }

    pub fn tests(self, cell: &Cell, arguments: &Arguments) -> Result<Vec<Test>> {
        match self {
            Self::Own => own(cell, arguments),
            Self::Workloads => workloads::tests(cell),
            Self::Random => random(cell, arguments),
            Self::Piglit => piglit(cell),
            Self::Applications => applications::tests(cell, arguments),
            Self::Cts => cts::tests(
                cell,
                arguments.cts.as_deref().context("the cts suite needs --cts")?,
                &arguments.cts_suites,
                arguments.offline,
            ),
            Self::Beignet => beignet::tests(
                cell,
                arguments.beignet.as_deref().context("the beignet suite needs --beignet")?,
            ),
        }
    }
}

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths: Vec<_> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.sort();
    Ok(paths)
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

fn own(cell: &Cell, arguments: &Arguments) -> Result<Vec<Test>> {
    ensure!(arguments.programs.is_none(), "the own suite tests the checkout, not --programs");
    let test = |path: PathBuf| {
        let name = stem(&path);
        let mut command = Command::new("cargo");
        command.current_dir(checkout()).args(["test", "-p", "utests", "--test", &name]);
        command.args(arguments.release.then_some("--release"));
        command.env("OCL_KERNEL_PATH", checkout().join("kernels"));
        command.env("CRULLER_TEST_GPU", cell.target.simulated_gpu.as_deref().unwrap_or("real"));
        if cell.point.driver != "cruller" {
            command.env("CRULLER_TEST_ICD", &cell.target.driver);
        }
        Test::new(name, command, |_| Outcome::Pass)
    };
    Ok(entries(&checkout().join("utests/tests"))?.into_iter().map(test).collect())
}

fn random(cell: &Cell, arguments: &Arguments) -> Result<Vec<Test>> {
    let seeds = arguments.seeds.clone().unwrap_or(0..if arguments.quick { 100 } else { 1000 });
    let judge = |output: &str| {
        if output.contains(random::BUILD_FAILED) { Outcome::BuildFailure } else { Outcome::Pass }
    };
    let test = |seed| {
        let name = format!("seed-{seed}-size-{}", arguments.size);
        let file = cell.folder.join(format!("{name}.cl"));
        fs::write(&file, RandomKernel::new(seed, arguments.size).source())?;
        Ok(Test::new(name, random::command(&cell.target, &file, &[])?, judge))
    };
    seeds.map(test).collect()
}

/// Where Debian puts piglit's programs.
pub fn piglit_program(name: impl AsRef<Path>) -> PathBuf {
    Path::new(&format!("/usr/lib/{}-linux-gnu/piglit/bin", std::env::consts::ARCH)).join(name)
}

pub fn judge_piglit(output: &str) -> Outcome {
    match output.rsplit_once(r#"PIGLIT: {"result": ""#).and_then(|(_, rest)| rest.split('"').next())
    {
        Some("pass") => Outcome::Pass,
        Some("skip") => Outcome::Skip,
        _ if output.contains("Could not build program") => Outcome::BuildFailure,
        _ => Outcome::RunFailure,
    }
}

fn piglit(cell: &Cell) -> Result<Vec<Test>> {
    // Debian's package lacks the header that its include-directories test looks for.
    fs::write(cell.folder.join("include_test.h"), "#define BUILD_OPT 1\n")?;
    let listing = output(Command::new("piglit").args(["print-cmd", "cl"]))?;
    let test = |line: &str| {
        let (name, words) = line.split_once(" ::: ")?;
        let mut words = words.split(' ');
        let program = piglit_program(Path::new(words.next()?).file_name()?);
        let mut command = cell.target.command(program, &[]);
        command.args(words).current_dir(&cell.folder);
        Some(Test::new(name.replace('@', "/"), command, judge_piglit))
    };
    listing
        .lines()
        .map(|line| test(line).with_context(|| format!("piglit listed `{line}`")))
        .collect()
}
