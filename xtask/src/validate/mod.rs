//! `cargo xtask validate`: runs suites over a matrix of drivers, GPUs and ways to compile.

mod applications;
mod beignet;
mod cts;
mod known;
mod matrix;
mod offline;
mod shortening;
mod suites;
pub mod workloads;

use crate::{process, stack};
use anyhow::{Result, ensure};
use indicatif::{ParallelProgressIterator, ProgressBar};
use known::KnownFailures;
use matrix::{Matrix, Point};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use suites::Suite;
use utests::Installation;
use utests::random::DEFAULT_SIZE;
use utests::stack::Target;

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
    /// Beignet's utest_run, built inside its source tree
    #[arg(long, value_name = "PROGRAM")]
    beignet: Option<PathBuf>,
    /// For `--driver beignet`: where the package beignet-opencl-icd is unpacked
    #[arg(long, value_name = "FOLDER", default_value = "/")]
    beignet_package: PathBuf,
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
    /// It ran out of time.
    Unfinished,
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
            Self::Unfinished => "unfinished",
        }
    }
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

struct Verdict {
    name: String,
    /// `driver/gpu/suite/test`, as the list of known failures has it.
    key: String,
    outcome: Outcome,
    log: PathBuf,
    cpu_seconds: f64,
}

fn file_name(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_")
}

impl Cell<'_> {
    /// The driver's build cache, which starts empty and is never the user's.
    fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    fn run(&self, suite: Suite, test: Test, arguments: &Arguments) -> Result<Verdict> {
        let Point { driver, gpu, .. } = self.point;
        let key = format!("{}/{gpu}/{}/{}", file_name(driver), suite.name(), test.name);
        let (mut outcome, mut log, mut cpu_seconds) = (Outcome::Skip, PathBuf::new(), 0.0);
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
        print!("{}", table(&format!("{} ({}{place})", suite.name(), self.point), &verdicts));
        Ok(verdicts)
    }
}

/// A row for each group of tests, which is what precedes a slash in their names, and one for all.
fn table(title: &str, verdicts: &[Verdict]) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for verdict in verdicts {
        if let Some((group, _)) = verdict.name.split_once('/') {
            groups.entry(group).or_default().push(verdict);
        }
    }
    let mut text = format!("{title}\n{:30}   pass   fail   skip unfinished  CPU s\n", "");
    for (group, verdicts) in groups.into_iter().chain([("all", verdicts.iter().collect())]) {
        let count = |outcome| verdicts.iter().filter(|verdict| verdict.outcome == outcome).count();
        text += &format!(
            "  {group:28}{:7}{:7}{:7}{:11}{:7.0}\n",
            count(Outcome::Pass),
            count(Outcome::BuildFailure) + count(Outcome::RunFailure),
            count(Outcome::Skip),
            count(Outcome::Unfinished),
            verdicts.iter().map(|verdict| verdict.cpu_seconds).sum::<f64>(),
        );
    }
    text
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0)).build_global()?;
    let mut known = KnownFailures::read()?;
    let points = arguments.matrix.points()?;
    let installation = match &arguments.programs {
        Some(folder) => Installation::at(&std::path::absolute(folder)?),
        None => stack::build(arguments.release)?,
    };

    let mut verdicts = Vec::new();
    for point in points {
        let target = match point.driver {
            crate::beignet::DRIVER_NAME => {
                crate::beignet::target(&installation, &arguments.beignet_package, point.gpu)?
            }
            driver => stack::target(&installation, driver, point.gpu)?,
        };
        let folder = stack::work_folder("validate")?.join(file_name(&point.folder_name()));
        for suite in Suite::chosen(arguments, point.driver) {
            let cell = Cell { point, target: target.clone(), folder: folder.join(suite.name()) };
            verdicts.extend(cell.run_suite(suite, arguments)?);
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
