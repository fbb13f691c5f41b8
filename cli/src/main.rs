//! The `cruller` command. Each subcommand is a module with its `Arguments` and a `run`.
#![forbid(unsafe_code)]

// Layer: what the subcommands share.
mod environment;
mod gpu_name;

// Layer: the subcommands.
mod compile;
mod demo;
mod disasm;
mod doctor;
mod manual;
mod sim;

use clap::{CommandFactory, Parser};
use std::io;
use std::process::ExitCode;

const VARIABLES: &str = "\
The driver reads these variables, and others that docs/usage.md lists:
  CRULLER_LOG=warn         Log to standard error, at this level
  CRULLER_CACHE=0          Keep no builds in ~/.cache/cruller
  CRULLER_BUILD_SECONDS    The time at which a build fails
  CRULLER_BUILD_MIB        The memory at which a build fails
  OCL_OUTPUT_BUILD_LOG=1   Print each build's log";

/// Tools for Cruller, an OpenCL driver for Intel Gen GPUs.
///
/// OpenCL programs find the driver through the system's ICD loader, and need none of these tools.
/// If a program finds no device, run `cruller doctor`.
#[derive(Parser)]
#[command(name = "cruller", version, after_long_help = VARIABLES)]
enum Command {
    /// Run and check some kernels, and draw a picture, on the GPU or else on the simulator
    Demo(demo::Arguments),
    /// Run any program with a simulated GPU
    Sim(sim::Arguments),
    /// Compile OpenCL C or SPIR-V to a program binary, with no GPU present
    Compile(compile::Arguments),
    /// Show the code in a program binary
    Disasm(disasm::Arguments),
    /// Explain and test this machine's set-up
    ///
    /// Checks the installed files, the ICD loader and each render node, and says what to do about
    /// each problem. On a GPU it then runs a self-test of about a minute, during which the desktop
    /// may stutter, and writes a report to attach to a bug. It exits with 0 only if applications
    /// can use Cruller on a GPU.
    Doctor(doctor::Arguments),
    #[command(hide = true)]
    SelfTest(doctor::self_test::Arguments),
    #[command(hide = true)]
    Manual(manual::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(arguments) => demo::run(arguments),
        Command::Sim(arguments) => sim::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Disasm(arguments) => disasm::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::SelfTest(arguments) => doctor::self_test::run(arguments),
        Command::Manual(arguments) => manual::run(arguments, Command::command()),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` may leave early.
        if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) {
            eprintln!("cruller: {error:#}");
        }
        ExitCode::FAILURE
    })
}
