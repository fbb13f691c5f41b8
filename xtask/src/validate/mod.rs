//! `cargo xtask validate`: runs suites over a matrix of drivers, GPUs and ways to compile.

// Layer: what to run, and what came of it
mod files;
mod known;
mod matrix;
mod outcome;
mod report;

// Layer: each suite's tests
mod applications;
mod beignet;
mod cts;
mod llama;
mod offline;
mod piglit;
mod shortening;
pub mod workloads;

// Layer: the list of suites
mod suites;

use crate::process;
use crate::stack::{self, Profile};
use anyhow::{Result, ensure};
use files::file_name;
use indicatif::{ParallelProgressIterator, ProgressBar};
use known::KnownFailures;
use matrix::{Matrix, Point};
use outcome::Outcome;
use rayon::prelude::*;
use report::Verdict;
use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use suites::Suite;
use utests::Installation;
use utests::random::DEFAULT_SIZE;
use utests::stack::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// The suites to run [default: all, with cts, llama and beignet only if their builds are named]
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
    #[command(flatten)]
    matrix: Matrix,
    /// The seeds of the random kernels, as FIRST..END [default: 0..1000]
    #[arg(long, value_parser = parse_range)]
    seeds: Option<Range<u64>>,
    /// About how many statements a random kernel has
    #[arg(long, default_value_t = DEFAULT_SIZE)]
    size: u32,
    /// The build folder of the Khronos conformance suite
    #[arg(long, value_name = "FOLDER")]
    cts: Option<PathBuf>,
    /// The Khronos suites to run, such as basic,images [default: all that are built]
    #[arg(long, value_delimiter = ',', value_name = "NAME", requires = "cts")]
    cts_suites: Vec<String>,
    /// Have the Khronos suite load its programs in this form, instead of from source
    #[arg(long, value_enum, value_name = "FORM", requires = "cts")]
    offline: Option<offline::Offline>,
    /// The build folder of llama.cpp, with test-backend-ops and llama-simple in its bin
    #[arg(long, value_name = "FOLDER")]
    llama: Option<PathBuf>,
    /// GGUF files, whose first tokens the GPU must give as the CPU does
    #[arg(long, value_delimiter = ',', value_name = "FILE", requires = "llama")]
    llama_models: Vec<PathBuf>,
    /// A copy of the model Xenova/all-MiniLM-L6-v2 [default: the one that setup.sh fetched]
    #[arg(long, value_name = "FOLDER")]
    minilm: Option<PathBuf>,
    /// Beignet's utest_run, built inside its source tree
    #[arg(long, value_name = "PROGRAM")]
    beignet: Option<PathBuf>,
    /// For `--driver beignet`: where the package beignet-opencl-icd is unpacked
    #[arg(long, value_name = "FOLDER", default_value = "/")]
    beignet_package: PathBuf,
    /// Run each test under the simulator's checker, so that it also fails if a kernel has a bug
    #[arg(long, conflicts_with = "update")]
    check: bool,
    /// Test the release build, which is faster but does not verify after each pass
    #[arg(long)]
    release: bool,
    /// Test the Cruller whose command is in this folder, instead of building the checkout
    #[arg(long, value_name = "FOLDER", conflicts_with = "release")]
    programs: Option<PathBuf>,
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

impl Arguments {
    fn profile(&self) -> Profile {
        if self.release { Profile::Release } else { Profile::Dev }
    }
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let parse = || text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    parse().ok_or("expected FIRST..END, such as 0..100".into())
}

/// Reads a test's output. Whatever it says, a test that exits with an error does not pass.
type Judge = Box<dyn Fn(&str) -> Outcome + Sync + Send>;

pub struct Test {
    name: String,
    /// They run in turn, until one fails. The test is skipped only if they all are.
    commands: Vec<Command>,
    judge: Judge,
}

impl Test {
    fn new(
        name: impl Into<String>,
        command: Command,
        judge: impl Fn(&str) -> Outcome + Sync + Send + 'static,
    ) -> Self {
        Self { name: name.into(), commands: vec![command], judge: Box::new(judge) }
    }
}

/// A suite's place at a point of the matrix.
pub struct Cell<'a> {
    point: Point<'a>,
    target: Target,
    /// Takes the suite's logs and other files.
    folder: PathBuf,
}

impl Cell<'_> {
    /// The driver's build cache, which starts empty and is never the user's.
    fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    fn run(&self, suite: Suite, test: Test, arguments: &Arguments) -> Result<Verdict> {
        let Point { driver, gpu, .. } = self.point;
        let key = format!("{}/{gpu}/{}/{}", file_name(driver), suite.name(), test.name);
        let mut outcome = Outcome::Skip;
        let mut log = PathBuf::new();
        let mut cpu_seconds = 0.0;
        for (index, mut command) in test.commands.into_iter().enumerate() {
            let part = if index == 0 { String::new() } else { format!(".{}", index + 1) };
            log = self.folder.join(format!("{}{part}.log", file_name(&test.name)));
            command.envs(self.point.variables()).env("CRULLER_CACHE_DIR", self.cache());
            let seconds = arguments.timeout.unwrap_or(suite.seconds());
            let finished = process::run(&command, seconds, &log)?;
            cpu_seconds += finished.cpu_seconds;
            outcome = match (test.judge)(&finished.output) {
                _ if finished.timed_out() => Outcome::Unfinished,
                Outcome::Pass | Outcome::Skip if !finished.status.success() => Outcome::RunFailure,
                Outcome::Skip => outcome,
                judged => judged,
            };
            if outcome.is_failure() {
                break;
            }
        }
        Ok(Verdict { name: test.name, key, outcome, log, cpu_seconds })
    }

    fn run_suite(&self, suite: Suite, arguments: &Arguments) -> Result<Vec<Verdict>> {
        if self.cache().exists() {
            fs::remove_dir_all(self.cache())?;
        }
        fs::create_dir_all(&self.folder)?;
        let mut tests = suite.tests(self, arguments)?;
        let Arguments { filter, skip, .. } = arguments;
        tests
            .retain(|test| filter.is_empty() || filter.iter().any(|text| test.name.contains(text)));
        tests.retain(|test| !skip.iter().any(|text| test.name.contains(text)));

        // A line as each test ends, so that a run that is stopped leaves its results.
        let journal = File::create(self.folder.join("results.tsv"))?;
        let bar = ProgressBar::new(tests.len() as u64);
        let run = |test| {
            let verdict = self.run(suite, test, arguments)?;
            let Verdict { name, outcome, cpu_seconds, .. } = &verdict;
            let line = format!("{name}\t{}\t{cpu_seconds:.2}\n", outcome.label());
            (&journal).write_all(line.as_bytes())?;
            Ok(verdict)
        };
        let verdicts: Vec<_> = tests
            .into_par_iter()
            .with_max_len(1)
            .progress_with(bar)
            .map(run)
            .collect::<Result<_>>()?;

        let place = if self.target.simulated_gpu.is_some() { ", simulated" } else { "" };
        let title = format!("{} ({}{place})", suite.name(), self.point);
        print!("{}", report::table(&title, &verdicts));
        Ok(verdicts)
    }
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0)).build_global()?;
    let mut known = KnownFailures::read()?;
    let points = arguments.matrix.points()?;
    let installation = match &arguments.programs {
        Some(folder) => Installation::at(&std::path::absolute(folder)?),
        None => stack::build(arguments.profile())?,
    };

    let mut verdicts = Vec::new();
    for point in points {
        let target = match point.driver {
            crate::beignet::DRIVER_NAME => {
                crate::beignet::target(&installation, &arguments.beignet_package, point.gpu)?
            }
            driver => stack::target(&installation, driver, point.gpu)?,
        };
        let target = Target { checks_kernels: arguments.check, ..target };
        let folder = stack::work_folder("validate")?.join(file_name(&point.folder_name()));
        for suite in Suite::chosen(arguments, point.driver) {
            let cell = Cell { point, target: target.clone(), folder: folder.join(suite.name()) };
            verdicts.extend(cell.run_suite(suite, arguments)?);
        }
    }
    ensure!(!verdicts.is_empty(), "no test was chosen");

    let clean = report::compare(&verdicts, &known);
    if arguments.update {
        known.update(verdicts.iter().map(|verdict| (verdict.key.as_str(), verdict.outcome)));
        known.write()?;
    }
    Ok(clean)
}
