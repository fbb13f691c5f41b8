//! `cruller sim`: runs a program with a simulated GPU.

mod summary;

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::num::NonZero;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::{env, io};

use crate::environment::{DRIVER_VARIABLE, offer_driver};
use anyhow::Context;
use cl_client::Installation;
use gen_device::Gpu;
use gen_sim::{Fault, IgnoredRule, KernelVersion, Session, Settings};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Shells report a program that a signal ended as this plus the signal's number.
const SIGNALLED: i32 = 128;

#[derive(clap::Args)]
#[command(after_help = "The program uses the driver that OCL_ICD_VENDORS names, or else Cruller. \
    The exit status is the program's, or 1 if it succeeded but broke a rule.")]
pub struct Arguments {
    /// The GPU to simulate: a short name or a PCI id
    #[arg(long, default_value = "skl", value_parser = crate::gpu_name::parse)]
    gpu: &'static Gpu,
    /// Model cycles, and make timestamps follow them
    #[arg(long, conflicts_with = "no_exec")]
    timing: bool,
    /// Make the modelled clock N times slower, to meet i915's time limits with little work
    #[arg(long, value_name = "N", requires = "timing")]
    slow_clock: Option<NonZero<u32>>,
    /// Complete batches without running their kernels
    #[arg(long)]
    no_exec: bool,
    /// Write broken rules and launches as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print each kernel's totals when the program ends
    #[arg(long)]
    summary: bool,
    /// Write every executed instruction, with its result
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write every batch, decoded
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Vary the order of threads and groups, the poison, and the math unit's errors
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Reset the GPU when one work-group has executed this many instructions
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_WATCHDOG)]
    watchdog: u64,
    /// Only count the breaks of these rules, and go on as if they did not exist
    #[arg(long = "ignore-rule", value_name = "N[,N...]", value_delimiter = ',')]
    ignored_rules: Vec<IgnoredRule>,
    /// Offer the i915 interface of this Linux release
    #[arg(long, value_name = "VERSION", default_value_t = KernelVersion::DEFAULT)]
    linux: KernelVersion,
    /// Give the GPU little memory: its address space is twice this
    #[arg(long, value_name = "MiB", value_parser = clap::value_parser!(u32).range(128..))]
    memory: Option<u32>,
    /// Fail on purpose: CALL:ERRNO[@N[+]], reset[@N[+]], absent, foreign, foreign-first or unknown
    #[arg(long = "fault", value_name = "FAULT")]
    faults: Vec<Fault>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let installation = Installation::current()?;
    let cannot_write = |path: &PathBuf| format!("cannot write {}", path.display());
    // A bad path should not cost a long run.
    let report_file = match &arguments.report {
        Some(path) => Some((File::create(path).with_context(|| cannot_write(path))?, path)),
        None => None,
    };
    let settings = Settings {
        timing: arguments.timing,
        slow_clock: arguments.slow_clock.unwrap_or(NonZero::<u32>::MIN),
        no_exec: arguments.no_exec,
        record_launches: arguments.summary || report_file.is_some(),
        quiet: false,
        seed: arguments.seed,
        watchdog: arguments.watchdog,
        ignored_rules: arguments.ignored_rules,
        kernel: arguments.linux,
        memory: arguments.memory,
        faults: arguments.faults,
        trace: arguments.trace,
        dump: arguments.dump,
        pci_id: arguments.gpu.pci_id,
    };
    let session =
        Session::new(installation.simulator(), settings).context("cannot start the simulator")?;

    let mut command = Command::new(&arguments.command[0]);
    session.apply(command.args(&arguments.command[1..]));
    let named = env::var_os(DRIVER_VARIABLE).filter(|driver| !driver.is_empty());
    let driver = named.map_or(installation.driver(), PathBuf::from);
    // A folder, or a name that only the loader can find, is passed on as it is.
    let is_passed_on = !driver.is_file() && driver != installation.driver();
    let _vendors = (!is_passed_on)
        .then(|| offer_driver(&mut command, &driver))
        .transpose()
        .context("cannot write an ICD file")?;
    let signals = Signals::new([SIGCHLD, SIGINT, SIGTERM])?;
    let child = command
        .spawn()
        .with_context(|| format!("cannot run {}", arguments.command[0].display()))?;
    let status = supervise(child, signals)?;

    let report = session.report().context("cannot read the simulator's findings")?;
    if let Some((mut file, path)) = report_file {
        let json = serde_json::to_string_pretty(&report)? + "\n";
        file.write_all(json.as_bytes()).with_context(|| cannot_write(path))?;
    }
    if arguments.summary {
        eprint!("{}", summary::summary(&report));
    }
    if !report.violations.is_empty() {
        eprintln!("cruller sim: broken rules: {}", report.violations.len());
    }
    let code = status.code().unwrap_or_else(|| SIGNALLED + status.signal().unwrap_or(0));
    if code == 0 && !report.violations.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::from(code as u8))
}

/// Passes requests to stop on to the program, and outlives it to write the report and clean up.
fn supervise(mut child: Child, mut signals: Signals) -> io::Result<ExitStatus> {
    for signal in signals.forever() {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if signal != SIGCHLD {
            kill(Pid::from_raw(child.id() as i32), Signal::try_from(signal)?)?;
        }
    }
    child.wait()
}
