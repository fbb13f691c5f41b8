//! The suites, and which of them a run takes.

use super::files::{entries, stem};
use super::outcome::Outcome;
use super::{Arguments, Cell, Test, applications, beignet, cts, llama, piglit, workloads};
use crate::random;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use utests::random::RandomKernel;
use utests::stack::checkout;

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
    /// A build of llama.cpp: ggml's operators, and models' first tokens
    Llama,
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
            Self::Llama => arguments.llama.is_some(),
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
            Self::Own | Self::Applications | Self::Cts | Self::Llama => 1800,
        }
    }

    pub fn tests(self, cell: &Cell, arguments: &Arguments) -> Result<Vec<Test>> {
        match self {
            Self::Own => own(cell, arguments),
            Self::Workloads => workloads::tests(cell),
            Self::Random => random(cell, arguments),
            Self::Piglit => piglit::tests(cell),
            Self::Applications => applications::tests(cell, arguments),
            Self::Cts => cts::tests(
                cell,
                arguments.cts.as_deref().context("the cts suite needs --cts")?,
                &arguments.cts_suites,
                arguments.offline,
            ),
            Self::Llama => llama::tests(
                cell,
                arguments.llama.as_deref().context("the llama suite needs --llama")?,
                &arguments.llama_models,
            ),
            Self::Beignet => beignet::tests(
                cell,
                arguments.beignet.as_deref().context("the beignet suite needs --beignet")?,
            ),
        }
    }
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
