//! Debian's programs, on a copy of Cruller that `make install` put under a prefix.
//!
//! Most of them use the CPU when OpenCL fails, and say nothing. So a test passes only if the
//! simulator's report shows that its kernels ran.

use super::files::{entries, file_name};
use super::outcome::Outcome;
use super::{Arguments, Cell, Test, piglit};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::iter::once;
use std::path::{Path, PathBuf};
use std::process::Command;
use utests::Installation;
use utests::stack::{DEFAULT_GPU, INTEL_ICD, Launch, Report, Target, checkout, output};

const PYTHON: &str = "/usr/bin/python3";
/// The scripts in `xtask/applications`, by their tests' group.
const SCRIPTS: [(&str, &str); 7] = [
    ("ffmpeg", "ffmpeg.py"),
    ("darktable", "darktable.py"),
    ("hashcat", "hashcat.py"),
    ("opencv", "opencv.py"),
    ("clblast", "clblast.py"),
    ("clfft", "clfft.py"),
    ("pyopencl", "pyopencl_checks.py"),
];
/// Where `scripts/setup.sh` puts a folder for each release of OpenVINO, and a model for them.
const OPENVINO_RELEASES: &str = ".deps/openvino";
const MINILM: &str = ".deps/all-MiniLM-L6-v2";
/// Where Debian's python-pyopencl-doc puts PyOpenCL's own tests.
const PYOPENCL_TESTS: &str = "/usr/share/doc/python-pyopencl-doc/examples";
const PYTEST: [&str; 5] = ["-m", "pytest", "-p", "no:cacheprovider", "-q"];
/// The files of those tests in which many only call the API.
const PYOPENCL_API_TESTS: [&str; 3] = ["test_array.py", "test_enqueue_copy.py", "test_wrapper.py"];
/// It takes about 20 billion instructions. `pyopencl/bessel` tests the same on fewer points.
const PYOPENCL_LEFT_OUT: &str = "test_bessel";
const ADVICE: &str = "cannot list the tests; `scripts/setup.sh applications` installs their needs";

/// A program to run, and what shows that it worked.
struct Run {
    name: String,
    program: PathBuf,
    words: Vec<String>,
    variables: Vec<(&'static str, PathBuf)>,
    /// For `cruller sim`.
    options: &'static [&'static str],
    judge: fn(&str) -> Outcome,
    /// The fewest launches, unless the output asks for others.
    launches: usize,
}

impl Run {
    fn new(name: &str, program: impl Into<PathBuf>, judge: fn(&str) -> Outcome) -> Self {
        Self {
            name: name.into(),
            program: program.into(),
            words: Vec::new(),
            variables: Vec::new(),
            options: &[],
            judge,
            launches: 1,
        }
    }

    fn with<'a>(self, words: impl IntoIterator<Item = &'a str>) -> Self {
        Self { words: words.into_iter().map(String::from).collect(), ..self }
    }
}

pub fn tests(cell: &Cell, arguments: &Arguments) -> Result<Vec<Test>> {
    let is_checkout = cell.point.driver == "cruller" && arguments.programs.is_none();
    let target = if is_checkout { install(cell, arguments)? } else { cell.target.clone() };
    let homes = cell.folder.join("homes");
    if homes.exists() {
        fs::remove_dir_all(&homes)?;
    }
    let runs = tools().into_iter().chain(scripts()?).chain(pyopencl_suite(&target, &homes)?);
    let runs = runs.chain(openvino(arguments)?);
    runs.map(|run| test(&target, &homes.join(file_name(&run.name)), run)).collect()
}

fn install(cell: &Cell, arguments: &Arguments) -> Result<Target> {
    let prefix = cell.folder.join("prefix");
    let mut make = Command::new("make");
    make.current_dir(checkout()).arg("install");
    make.arg(format!("PROFILE={}", arguments.profile().name()));
    make.arg(format!("PREFIX={}", prefix.display()))
        .arg(format!("SYSCONFDIR={}/etc", prefix.display()));
    output(&mut make)?;
    Ok(Target {
        installation: Installation::at(&prefix.join("bin")),
        driver: prefix.join("etc/OpenCL/vendors").into(),
        ..cell.target.clone()
    })
}

fn tools() -> [Run; 6] {
    let clpeak = |name, flag: Option<&str>| Run::new(name, "clpeak", judge_clpeak).with(flag);
    let simple_kernel = piglit::program("cl-custom-run-simple-kernel");
    [
        Run { launches: 0, ..Run::new("clinfo", "clinfo", judge_clinfo) },
        Run::new("piglit-simple-kernel", simple_kernel, piglit::judge),
        clpeak("clpeak/latency", Some("--kernel-latency")),
        Run {
            options: &["--memory=128"],
            launches: 0,
            ..clpeak("clpeak/transfers", Some("--transfer-bandwidth"))
        },
        Run {
            options: &["--memory=128"],
            ..clpeak("clpeak/bandwidth", Some("--global-bandwidth"))
        },
        // Its other kernels would keep the simulator busy for hours, and it checks no result.
        Run { options: &["--memory=128", "--no-exec"], ..clpeak("clpeak/all-unexecuted", None) },
    ]
}

fn scripts() -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for (group, file) in SCRIPTS {
        runs.extend(script_checks(group, file, &[])?);
    }
    Ok(runs)
}

fn openvino(arguments: &Arguments) -> Result<Vec<Run>> {
    let model = arguments.minilm.clone().unwrap_or_else(|| checkout().join(MINILM));
    let mut runs = Vec::new();
    for release in entries(&checkout().join(OPENVINO_RELEASES)).context(ADVICE)? {
        let group = format!("openvino-{}", release.file_name().unwrap_or_default().display());
        let variables = [("PYTHONPATH", release), ("MINILM", std::path::absolute(&model)?)];
        runs.extend(script_checks(&group, "openvino_checks.py", &variables)?);
    }
    Ok(runs)
}

fn script_checks(
    group: &str,
    file: &str,
    variables: &[(&'static str, PathBuf)],
) -> Result<Vec<Run>> {
    let script = checkout().join("xtask/applications").join(file).display().to_string();
    let mut list = Command::new(PYTHON);
    let listing = output(list.args(["-B", &script]).envs(variables.to_vec())).context(ADVICE)?;
    let run = |check: &str| Run {
        variables: variables.to_vec(),
        ..Run::new(&format!("{group}/{check}"), PYTHON, judge_script).with([&script, check])
    };
    Ok(listing.lines().map(run).collect())
}

/// A test for each function, with all its parameters.
fn pyopencl_suite(target: &Target, home: &Path) -> Result<Vec<Run>> {
    let mut list = target.command(PYTHON, &[]);
    list.args(PYTEST).args(["--collect-only", "--rootdir", PYOPENCL_TESTS, PYOPENCL_TESTS]);
    let listing = output(at_home(&mut list, home)?).context(ADVICE)?;
    let functions = listing.lines().filter(|line| line.starts_with("test_"));
    let functions = functions.filter_map(|line| line.split('[').next()?.split_once("::"));
    let functions = functions.filter(|&(_, function)| function != PYOPENCL_LEFT_OUT);
    let run = |(file, function): (&str, &str)| {
        let name = format!("pyopencl-suite/{}/{function}", file.trim_end_matches(".py"));
        let path = format!("{PYOPENCL_TESTS}/{file}::{function}");
        let run = Run::new(&name, PYTHON, judge_pytest).with(PYTEST.into_iter().chain([&*path]));
        Run { launches: (!PYOPENCL_API_TESTS.contains(&file)).into(), ..run }
    };
    Ok(BTreeSet::from_iter(functions).into_iter().map(run).collect())
}

/// Keeps a program's files, settings and cache of binaries in a folder of its own.
fn at_home<'a>(command: &'a mut Command, home: &Path) -> Result<&'a mut Command> {
    fs::create_dir_all(home)?;
    for variable in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        command.env(variable, home);
    }
    Ok(command.current_dir(home).env("PYTHONDONTWRITEBYTECODE", "1").env("LC_ALL", "C.UTF-8"))
}

/// The words that start a program on Intel's driver, with a simulator and a report of its own.
fn peer(target: &Target) -> Result<String> {
    let cruller = target.installation.command().display().to_string();
    let driver = format!("OCL_ICD_VENDORS={INTEL_ICD}");
    let words = ["env", "-u", "LD_PRELOAD", &driver, &cruller, "sim", "--gpu", DEFAULT_GPU, "--"];
    Ok(serde_json::to_string(&words)?)
}

fn test(target: &Target, home: &Path, run: Run) -> Result<Test> {
    let report = home.join("report.json");
    let options = run.options.iter().map(OsStr::new).chain(["--report".as_ref(), report.as_ref()]);
    let mut command = target.command(&run.program, &Vec::from_iter(options));
    at_home(&mut command, home)?.args(&run.words).envs(run.variables).env("PEER", peer(target)?);
    let is_simulated = target.simulated_gpu.is_some();
    let judge = move |output: &str| match (run.judge)(output) {
        Outcome::Pass if is_simulated => passes_if(
            Report::read(&report)
                .is_ok_and(|report| has_launches(&report.launches, output, run.launches)),
        ),
        outcome => outcome,
    };
    Ok(Test::new(run.name, command, judge))
}

/// A script's line `must launch: COUNT PREFIX` asks for kernels whose names start so.
fn has_launches(launches: &[Launch], output: &str, by_default: usize) -> bool {
    let demand = |line| {
        let (count, prefix) = str::strip_prefix(line, "must launch: ")?.split_once(' ')?;
        Some((count.parse().ok()?, prefix))
    };
    let mut demands = output.lines().filter_map(demand);
    once(demands.next().unwrap_or((by_default, ""))).chain(demands).all(|(count, prefix)| {
        let names = launches.iter().map(|launch| launch.name.as_deref().unwrap_or_default());
        names.filter(|name| name.starts_with(prefix)).count() >= count
    })
}

fn passes_if(condition: bool) -> Outcome {
    if condition { Outcome::Pass } else { Outcome::RunFailure }
}

fn judge_clinfo(output: &str) -> Outcome {
    let is_gpu = |line: &str| line.contains("Device Type") && line.ends_with("GPU");
    passes_if(output.lines().any(is_gpu) && !output.contains(": error "))
}

/// clpeak exits with 0 after a failed build or call. Each of its figures follows a colon.
fn judge_clpeak(output: &str) -> Outcome {
    let results = output.split_once("Clock frequency").and_then(|(_, rest)| rest.split_once('\n'));
    let figures = results.unwrap_or_default().1.lines().filter_map(|line| line.split_once(':'));
    let is_sound = |(_, figure): (_, &str)| {
        figure.trim().trim_end_matches(" us").parse().is_ok_and(|number: f64| number > 0.0)
    };
    let verdicts = Vec::from_iter(figures.map(is_sound));
    passes_if(
        !verdicts.is_empty() && !verdicts.contains(&false) && !output.contains("Tests skipped"),
    )
}

fn judge_script(output: &str) -> Outcome {
    if output.contains("check skipped: ") { Outcome::Skip } else { Outcome::Pass }
}

/// pytest exits with 0 when it skips everything. Its last line has the counts.
fn judge_pytest(output: &str) -> Outcome {
    let has_passes = output.lines().last().is_some_and(|counts| counts.contains(" passed"));
    if has_passes { Outcome::Pass } else { Outcome::Skip }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_on_the_cpu_or_on_other_kernels_does_not_pass() {
        let launch = |name: &str| Launch { name: Some(name.into()), ..Launch::default() };
        let launches = [launch("BASIC_k3"), launch("IDLF_k3")];
        assert!(!has_launches(&[], "", 1));
        assert!(has_launches(&[], "must launch: 0 \n", 1));
        assert!(has_launches(&launches, "must launch: 2 \nmust launch: 1 IDLF\n", 1));
        assert!(!has_launches(&launches, "must launch: 2 \nmust launch: 1 DWCONV\n", 1));
        assert!(!has_launches(&launches, "must launch: 3 \n", 1));
    }

    #[test]
    fn clpeak_must_give_every_figure() {
        let judge = |rest| judge_clpeak(&format!("  Clock frequency : 1150 MHz\n{rest}"));
        assert_eq!(judge("float : 3.5\nKernel launch latency : 20.1 us\n"), Outcome::Pass);
        for rest in ["", "Build Log: error\n", "float : 3.5\nclFinish (-5)\nTests skipped\n"] {
            assert_eq!(judge(rest), Outcome::RunFailure, "{rest}");
        }
    }
}
