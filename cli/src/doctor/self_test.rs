//! The doctor's kernels. Each check has a process of its own, so that a hang spoils no other.

use crate::environment::{is_simulated, offer_driver};
use anyhow::{Context, Result, ensure};
use cl_client::Device;
use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use workloads::PROBES;

const LONG_LAUNCH: &str = "long_launch";
/// Races show only now and then, so on silicon each probe is repeated for this long.
const PROBE_TIME: Duration = Duration::from_secs(3);
/// Longer than i915 lets one batch run on a GPU that it cannot preempt.
const LAUNCH_TIME: Duration = Duration::from_secs(11);

#[derive(clap::Args)]
pub struct Arguments {
    name: String,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    PROBES.iter().map(|probe| probe.name).chain([LONG_LAUNCH])
}

/// Runs one check in this process.
pub fn run(Arguments { name }: Arguments) -> Result<ExitCode> {
    let device = Device::open()?;
    // The simulator is slow, and gives the same answer each time.
    let scaled = |time: Duration| if is_simulated() { time / 100 } else { time };
    if name == LONG_LAUNCH {
        workloads::long_launch(&device, scaled(LAUNCH_TIME))?;
        println!("a launch of over {:?} is not taken for a hang", scaled(LAUNCH_TIME));
        return Ok(ExitCode::SUCCESS);
    }
    let probe = PROBES.iter().find(|probe| probe.name == name).context("there is no such check")?;
    let kernel = probe.build(&device, "")?;
    let start = Instant::now();
    probe.check(&device, &kernel)?;
    while start.elapsed() < scaled(PROBE_TIME) {
        probe.check(&device, &kernel)?;
    }
    println!("{}", probe.summary);
    Ok(ExitCode::SUCCESS)
}

/// Runs one check in a new process.
pub fn start(name: &str, driver: &Path) -> Result<String> {
    let mut check = Command::new(env::current_exe()?);
    check.args(["self-test", name]).env("CRULLER_LOG", "warn");
    let _vendors = offer_driver(&mut check, driver)?;
    Ok(output(&mut check).with_context(|| format!("the check {name} failed"))?.trim().into())
}

/// Runs the demo, which takes the simulator if there is no GPU.
pub fn demo() -> Result<String> {
    let mut demo = Command::new(env::current_exe()?);
    let printed = output(demo.args(["demo", "--output", "/dev/null"]));
    let printed = printed.context("the test kernels failed")?;
    let device = printed.lines().find(|line| line.starts_with("Cruller on")).unwrap_or_default();
    Ok(format!("the test kernels give right answers: {device}"))
}

/// What a command that must succeed prints.
fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{}\n{printed}{errors}", output.status);
    Ok(printed.into())
}
