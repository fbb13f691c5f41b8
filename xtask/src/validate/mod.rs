//! `cargo xtask validate`: runs suites over a matrix of drivers, GPUs and SIMD widths.

mod installed;
mod known;
mod outside;
mod suites;

use crate::{process, stack};
use anyhow::{Result, ensure};
use indicatif::{ParallelProgressIterator, ProgressBar};
use known::KnownFailures;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use suites::Suite;
use utests::random::DEFAULT_SIZE;
use utests::stack::{DEFAULT_GPU, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// The suites to run [default: all, with cts and beignet only if their builds are named]
    #[arg(value_enum)]
    suites: Vec<Suite>,
    /// By default run only piglit and random, and only 100 random kernels
    #[arg(long)]
    quick: bool,
    /// Only tests whose names contain one of these
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    filter: Vec<String>,
    /// Leave out tests whose names contain one of these
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    skip: Vec<String>,
    /// `cruller`, `intel`, or paths of ICD files or libraries
    #[arg(long, value_delimiter = ',', default_value = "cruller")]
    driver: Vec<String>,
    /// GPU names or PCI ids, or `real`
    #[arg(long, value_delimiter = ',', default_value = DEFAULT_GPU)]
    gpu: Vec<String>,
    /// SIMD widths to force [default: the compiler's choice]
    #[arg(long, value_delimiter = ',', value_parser = ["8", "16"])]
    simd: Vec<String>,
    /// The seeds of the random kernels, as FIRST..END [default: 0..1000]
    #[arg(long, value_parser = parse_range)]
    seeds: Option<Range<u64>>,
    /// About how many statements a random kernel has
    #[arg(long, default_value_t = DEFAULT_SIZE)]
    size: u32,
    /// The build folder of the Khronos conformance suite
    #[arg(long, value_name = "FOLDER")]
    cts: Option<PathBuf>,
    /// Beignet's utest_run, built inside its source tree
    #[arg(long, value_name = "PROGRAM")]
    beignet: Option<PathBuf>,
    /// Test the release build, which is faster but does not verify after each pass
    #[arg(long)]
    release: bool,
    /// Tests to run at once [default: one per core]
    #[arg(short, long)]
    jobs: Option<usize>,
    /// Seconds allowed for each test [default: depends on the suite]
    #[arg(long)]
    timeout: Option<u32>,
    /// Rewrite the list of known failures to match this run
    #[arg(long)]
    update: bool,
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let parse = || text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    parse().ok_or("expected FIRST..END, such as 0..100".into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Pass,
    Skip,
    BuildFailure,
    RunFailure,
    Timeout,
}

impl Outcome {
    fn is_failure(self) -> bool {
        self >= Self::BuildFailure
    }

    fn label(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Skip => "skip",
            Self::BuildFailure => "build failure",
            Self::RunFailure => "run failure",
            Self::Timeout => "time-out",
        }
    }
}

/// Reads a test's output. Whatever it says, a test that exits with an error does not pass.
type Judge = Box<dyn Fn(&str) -> Outcome + Sync + Send>;

pub struct Test {
    name: String,
    command: Command,
    judge: Judge,
}

/// A point of the matrix.
pub struct Cell<'a> {
    driver: &'a str,
    gpu: &'a str,
    simd: Option<&'a str>,
    target: Target,
    /// Takes the suite's logs and other files.
    folder: PathBuf,
}

struct Verdict {
    name: String,
    /// `driver/gpu/suite/test`, as the list of known failures has it.
    key: String,
    outcome: Outcome,
    log: PathBuf,
}

fn file_name(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_")
}

impl Cell<'_> {
    fn run(&self, suite: Suite, mut test: Test, arguments: &Arguments) -> Result<Verdict> {
        let log = self.folder.join(file_name(&test.name) + ".log");
        test.command.envs(self.simd.map(|simd| ("CRULLER_SIMD", simd)));
        let finished =
            process::run(&test.command, arguments.timeout.unwrap_or(suite.seconds()), &log)?;
        let outcome = match (test.judge)(&finished.output) {
            _ if finished.timed_out() => Outcome::Timeout,
            Outcome::Pass | Outcome::Skip if !finished.status.success() => Outcome::RunFailure,
            outcome => outcome,
        };
        let key = format!("{}/{}/{}/{}", file_name(self.driver), self.gpu, suite.name(), test.name);
        Ok(Verdict { name: test.name, key, outcome, log })
    }

    fn run_suite(&self, suite: Suite, arguments: &Arguments) -> Result<Vec<Verdict>> {
        let mut tests = suite.tests(self, arguments)?;
        let Arguments { filter, skip, .. } = arguments;
        tests
            .retain(|test| filter.is_empty() || filter.iter().any(|text| test.name.contains(text)));
        tests.retain(|test| !skip.iter().any(|text| test.name.contains(text)));
        let bar = ProgressBar::new(tests.len() as u64);
        let run = |test| self.run(suite, test, arguments);
        let verdicts: Vec<_> = tests
            .into_par_iter()
            .with_max_len(1)
            .progress_with(bar)
            .map(run)
            .collect::<Result<_>>()?;

        let place = if self.target.simulated_gpu.is_some() { "simulated " } else { "" };
        let width = self.simd.map(|simd| format!(", SIMD{simd}")).unwrap_or_default();
        println!(
            "{} ({}, {place}{}{width}): {}",
            suite.name(),
            self.driver,
            self.gpu,
            tally(&verdicts)
        );
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for verdict in &verdicts {
            if let Some((group, _)) = verdict.name.split_once('/') {
                groups.entry(group).or_default().push(verdict);
            }
        }
        for (group, verdicts) in groups {
            println!("  {group}: {}", tally(verdicts));
        }
        Ok(verdicts)
    }
}

fn tally<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> String {
    let mut counts = BTreeMap::from([(Outcome::Pass, 0)]);
    for verdict in verdicts {
        *counts.entry(verdict.outcome).or_insert(0) += 1;
    }
    let counts = counts.iter().map(|(outcome, n)| format!("{n} {}", outcome.label()));
    counts.collect::<Vec<_>>().join(", ")
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0)).build_global()?;
    let mut known = KnownFailures::read()?;
    let installation = stack::build(arguments.release)?;
    let mut widths: Vec<_> = arguments.simd.iter().map(|simd| Some(simd.as_str())).collect();
    if widths.is_empty() {
        widths.push(None);
    }

    let mut verdicts = Vec::new();
    for driver in &arguments.driver {
        for gpu in &arguments.gpu {
            let target = stack::target(&installation, driver, gpu)?;
            for &simd in &widths {
                for suite in Suite::chosen(arguments, driver) {
                    let cell = file_name(&format!("{driver}-{gpu}-{}", simd.unwrap_or("auto")));
                    let folder = stack::work_folder("validate")?.join(cell).join(suite.name());
                    fs::create_dir_all(&folder)?;
                    let cell = Cell { driver, gpu, simd, target: target.clone(), folder };
                    verdicts.extend(cell.run_suite(suite, arguments)?);
                }
            }
        }
    }
    ensure!(!verdicts.is_empty(), "no test was chosen");

    let clean = report(&verdicts, &known);
    if arguments.update {
        known.update(verdicts.iter().map(|verdict| (verdict.key.as_str(), verdict.outcome)));
        known.write()?;
    }
    Ok(clean)
}

/// Prints what differs from the list, and says whether no failure is new.
fn report(verdicts: &[Verdict], known: &KnownFailures) -> bool {
    let failures = verdicts.iter().filter(|verdict| verdict.outcome.is_failure());
    let (expected, mut new): (Vec<_>, Vec<_>) =
        failures.partition(|verdict| known.contains(&verdict.key));
    new.sort_by_key(|verdict| verdict.outcome);
    let current = std::env::current_dir().unwrap_or_default();
    for Verdict { key, outcome, log, .. } in &new {
        let log: &Path = log.strip_prefix(&current).unwrap_or(log);
        println!("new {}: {key} ({})", outcome.label(), log.display());
    }
    for verdict in verdicts {
        if verdict.outcome == Outcome::Pass && known.contains(&verdict.key) {
            println!("new pass: {}", verdict.key);
        }
    }
    println!("{} new failures, {} known", new.len(), expected.len());
    new.is_empty()
}
