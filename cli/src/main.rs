//! The `cruller` command. Each subcommand is a module with its `Arguments` and a `run`.
#![forbid(unsafe_code)]

mod doctor;

use clap::Parser;
use std::process::ExitCode;

/// Tools for Cruller, an OpenCL driver for Intel Gen GPUs.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Command {
    /// Explain and test this machine's set-up
    Doctor,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Doctor => doctor::run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}
