//! `cruller sim`: runs a program with a simulated GPU.

// Layer: what a report says of each kernel
mod explanation;
mod kernels;

// Layer: the tools
mod debug;
mod page;
mod summary;

use std::ffi::OsString;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::num::NonZero;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::{Arc, Mutex};
use std::{env, io, thread};

use crate::environment::{DRIVER_VARIABLE, offer_driver};
use anyhow::Context;
use cl_client::Installation;
use debug::{Debugger, Ending, Start};
use gen_binary::controls::{PROBES_VARIABLE, Probe};
use gen_device::Gpu;
use gen_sim::remote::Listener;
use gen_sim::{Fault, IgnoredRule, KernelVersion, Report, Session, Settings};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Shells report a program that a signal ended as this plus the signal's number.
const SIGNALLED: i32 = 128;

#[derive(clap::Args)]
#[command(after_help = "The program uses the driver that OCL_ICD_VENDORS names, or else Cruller. \
    The exit status is the program's, or 1 if it succeeded but broke a rule or has a bug.")]
pub struct Arguments {
    /// The GPU to simulate: a short name or a PCI id
    #[arg(long, default_value = "skl", value_parser = crate::gpu_name::parse)]
    gpu: &'static Gpu,
    /// Find accesses out of bounds, races, uninitialised values and divergent barriers
    #[arg(long, conflicts_with_all = ["timing", "profile", "no_exec"])]
    check: bool,
    /// Stop the first kernel at a prompt, or with --check, stop at each bug
    #[arg(long, conflicts_with_all = ["timing", "profile", "no_exec"])]
    debug: bool,
    /// Model cycles, and write them beside the source as a web page
    #[arg(long, value_name = "FILE.html", conflicts_with = "no_exec")]
    profile: Option<PathBuf>,
    /// Model cycles, and make timestamps follow them
    #[arg(long, conflicts_with = "no_exec")]
    timing: bool,
    /// Make the modelled clock N times slower, to meet i915's time limits with little work
    #[arg(long, value_name = "N", requires = "timing")]
    slow_clock: Option<NonZero<u32>>,
    /// Complete batches without running their kernels
    #[arg(long)]
    no_exec: bool,
    /// Write broken rules, bugs and launches as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print each kernel's totals when the program ends, and with --timing, explain them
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
    /// Fail on purpose: CALL:ERRNO[@N[+]], reset[@N[+]], absent, foreign, foreign-first, xe or unknown
    #[arg(long = "fault", value_name = "FAULT")]
    faults: Vec<Fault>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Arguments {
    fn explains(&self) -> bool {
        self.summary || self.profile.is_some()
    }

    fn settings(&self) -> Settings {
        Settings {
            timing: self.timing || self.profile.is_some(),
            slow_clock: self.slow_clock.unwrap_or(NonZero::<u32>::MIN),
            no_exec: self.no_exec,
            record_launches: self.explains() || self.report.is_some(),
            profile: self.explains(),
            debug: self.debug,
            keeps_order: self.debug || self.check && self.seed == 0,
            quiet: false,
            seed: self.seed,
            watchdog: self.watchdog,
            ignored_rules: self.ignored_rules.clone(),
            kernel: self.linux,
            memory: self.memory,
            faults: self.faults.clone(),
            trace: self.trace.clone(),
            dump: self.dump.clone(),
            pci_id: self.gpu.pci_id,
        }
    }

    /// What the tools need kernels to tell.
    fn probes(&self) -> Vec<&'static str> {
        let needs = [
            (Probe::Lines, self.explains()),
            (Probe::Accesses, self.check),
            (Probe::Statements, self.debug),
        ];
        needs.into_iter().filter(|&(_, is_needed)| is_needed).map(|it| it.0.name()).collect()
    }
}

/// A file that is made before the run, which a bad path should not cost.
struct Output<'a> {
    file: File,
    path: &'a Path,
}

impl<'a> Output<'a> {
    fn create(path: &'a Path) -> anyhow::Result<Self> {
        let file =
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { file, path })
    }

    fn write(mut self, text: &str) -> anyhow::Result<()> {
        let written = self.file.write_all(text.as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let installation = Installation::current()?;
    let report_file = arguments.report.as_deref().map(Output::create).transpose()?;
    let page_file = arguments.profile.as_deref().map(Output::create).transpose()?;
    let session = Session::new(installation.simulator(), arguments.settings())
        .context("cannot start the simulator")?;
    let code = run_program(&arguments, &installation, &session)?;

    let report = session.report().context("cannot read the simulator's findings")?;
    if let Some(file) = report_file {
        file.write(&(serde_json::to_string_pretty(&report)? + "\n"))?;
    }
    if let Some(file) = page_file {
        file.write(&page::page(&report))?;
    }
    if arguments.summary {
        eprint!("{}", summary::summary(&report));
    }
    if (arguments.check || arguments.debug) && !report.followed_probes {
        eprintln!("cruller sim: no kernel that Cruller built has run, so none was looked at");
    }
    list_faults(&report);
    let is_faultless = report.violations.is_empty() && report.bugs.is_empty();
    Ok(if code == 0 && !is_faultless { ExitCode::FAILURE } else { ExitCode::from(code as u8) })
}

fn list_faults(Report { violations, bugs, .. }: &Report) {
    if !bugs.is_empty() {
        let times: u64 = bugs.iter().map(|bug| bug.count).sum();
        eprintln!(
            "cruller sim: bugs: {}, and repeats of them: {}",
            bugs.len(),
            times.saturating_sub(bugs.len() as u64)
        );
    }
    if !violations.is_empty() {
        eprintln!("cruller sim: broken rules: {}", violations.len());
    }
}

/// Gives its exit status, as a shell would.
fn run_program(
    arguments: &Arguments,
    installation: &Installation,
    session: &Session,
) -> anyhow::Result<i32> {
    let mut command = Command::new(&arguments.command[0]);
    session.apply(command.args(&arguments.command[1..]));
    if let probes @ [_, ..] = &arguments.probes()[..] {
        command.env(PROBES_VARIABLE, probes.join(","));
    }
    let named = env::var_os(DRIVER_VARIABLE).filter(|driver| !driver.is_empty());
    let driver = named.map_or(installation.driver(), PathBuf::from);
    // A folder, or a name that only the loader can find, is passed on as it is.
    let is_passed_on = !driver.is_file() && driver != installation.driver();
    let _vendors = (!is_passed_on)
        .then(|| offer_driver(&mut command, &driver))
        .transpose()
        .context("cannot write an ICD file")?;
    let start = if arguments.check { Start::FirstBug } else { Start::FirstLine };
    let open = || anyhow::Ok((Listener::bind(session.folder())?, Debugger::new(start)?));
    let debugger = arguments.debug.then(open).transpose().context("cannot start the debugger")?;
    let signals = Signals::new([SIGCHLD, SIGINT, SIGTERM])?;
    let child = command
        .spawn()
        .with_context(|| format!("cannot run {}", arguments.command[0].display()))?;
    let program = Pid::from_raw(child.id() as i32);
    let ending = debugger.map(|(listener, debugger)| attend(listener, debugger, program));
    let status = supervise(child, signals)?;
    // A prompt that is still open must put the terminal back first.
    let ending = ending.and_then(|ending| match io::stdin().is_terminal() {
        true => *ending.lock().ok()?,
        false => *ending.try_lock().ok()?,
    });
    Ok(match status.code() {
        _ if ending == Some(Ending::Quit) => 0,
        Some(code) => code,
        None => SIGNALLED + status.signal().unwrap_or(0),
    })
}

/// Runs the debugger on a thread of its own. The result is locked while the prompt is open.
fn attend(listener: Listener, mut debugger: Debugger, program: Pid) -> Arc<Mutex<Option<Ending>>> {
    let result = Arc::new(Mutex::new(None));
    let shared = result.clone();
    thread::spawn(move || {
        // A process may end in the middle of its notice.
        for (notice, halt) in std::iter::repeat_with(|| listener.wait()).flatten() {
            let Ok(mut result) = shared.lock() else { return };
            let Some((ending, halt)) = debugger.attend(notice, halt) else { continue };
            *result = Some(ending);
            drop(result);
            if ending == Ending::Quit {
                kill(program, Signal::SIGKILL).ok();
            }
            return drop(halt);
        }
    });
    result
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
