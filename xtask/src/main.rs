//! Long validation runs and benchmarks: `cargo xtask`.

// Layer: starting programs on a driver
mod beignet;
mod process;
mod stack;
mod switch;

// Layer: the tasks
mod bench;
mod calibrate;
mod fuzz;
mod random;
mod validate;

use clap::Parser;
use std::process::ExitCode;

/// Long validation runs and benchmarks.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run test suites, and compare the results with the list of known failures
    Validate(Box<validate::Arguments>),
    /// Run one random kernel, and cut it down if it fails
    Random(random::Arguments),
    /// Compare generated code and compile time with Intel's driver
    Bench(Box<bench::Arguments>),
    /// Check the simulator's timing model against published figures, and its speed against Oclgrind
    Calibrate(calibrate::Arguments),
    /// Fuzz a reader of untrusted input
    Fuzz(fuzz::Arguments),
    #[command(hide = true)]
    RunCalibration { part: calibrate::Part },
    #[command(hide = true)]
    RunWorkload {
        description: String,
        memory: std::path::PathBuf,
        timing: Option<bench::launch::Timing>,
    },
    #[command(hide = true)]
    RunHostCosts,
    #[command(hide = true)]
    RunTransfers,
    #[command(hide = true)]
    RunRoutine { name: String },
    #[command(hide = true)]
    CheckKernel(random::Check),
    #[command(hide = true)]
    CheckWorkload { name: String },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Validate(arguments) => validate::run(&arguments),
        Task::Random(arguments) => random::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Calibrate(arguments) => calibrate::run(&arguments),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
        Task::RunCalibration { part } => calibrate::run_kernels(part),
        Task::RunWorkload { description, memory, timing } => {
            bench::launch::run(&description, &memory, timing)
        }
        Task::RunHostCosts => bench::host::run(),
        Task::RunTransfers => bench::transfers::run(),
        Task::RunRoutine { name } => bench::clblast::run_alone(&name),
        Task::CheckKernel(arguments) => random::check(&arguments),
        Task::CheckWorkload { name } => validate::workloads::check(&name),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
