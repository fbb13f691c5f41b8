//! Starts a test binary on the freshly built driver: on a real GPU if there is one, else on the
//! simulator. `runner.sh` sends the binaries here.
//!
//! When neither a GPU nor a test is named, the binary's core tests then run again on a simulated
//! GPU of each other design.

use anyhow::{Context, Result};
use gen_device::Gpu;
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use utests::Installation;
use utests::stack::{self, DEFAULT_GPU, Settings, Target};

/// Between them these have every encoding, and both kinds of cache.
const CORE_GPUS: [&str; 5] = ["ivb", "hsw", "chv", "skl", "icl"];

/// The binaries that have core tests, and the filters that pick them.
const CORE_TESTS: [(&str, &[&str]); 5] = [
    (
        "api",
        &[
            "callbacks::",
            "events::",
            "gpus::device",
            "images::",
            "kernels::",
            "memory::",
            "private::",
            "shared::",
            "sharing::dma_buf",
            "sharing::planar",
        ],
    ),
    (
        "compiler",
        &[
            "arguments::",
            "arithmetic::",
            "atomics::",
            "blocks::",
            "calls::",
            "control::",
            "errata::",
            "images::",
            "limits::",
            "locks::",
            "long_code::",
            "memory::",
            "printing::",
            "speed::",
            "unspecified::",
            "quality::spills_go",
        ],
    ),
    ("builtins", &["maths::a_subnormal", "maths::nextafter"]),
    ("language", &["extensions::"]),
    ("random", &["small_kernels"]),
];

fn main() -> Result<ExitCode> {
    let settings = Settings::read();
    if let Err(advice) = settings.kernels() {
        eprintln!("error: {advice}");
        std::process::exit(1);
    }
    let is_chosen = settings.gpu.is_some() || settings.other_driver.is_some();
    let simulated_gpu = match settings.gpu {
        Some(gpu) => Some(gpu).filter(|gpu| gpu != "real"),
        None => stack::real_gpu().is_none().then(|| DEFAULT_GPU.to_owned()),
    };
    let installation = if simulated_gpu.is_none() && settings.other_driver.is_some() {
        Installation::current()?
    } else {
        stack::build(&stack::profile_folder()?)?
    };
    let driver = settings.other_driver.unwrap_or_else(|| installation.driver().into());
    let target = Target::new(installation, driver, simulated_gpu);

    let mut arguments = env::args_os().skip(1);
    let test = arguments.next().context("no test binary was named")?;
    let arguments = Vec::from_iter(arguments);
    let run = |target: &Target, filters: &[&str]| {
        let mut command = target.command(&test, &[]);
        command.env("CRULLER_TEST_GPU", target.simulated_gpu.as_deref().unwrap_or("real"));
        let status = command.args(&arguments).args(filters).status();
        status.map(|status| status.success()).context("cannot start the tests")
    };

    let mut passed = run(&target, &[])?;
    if let Some(filters) = core_tests(test.as_ref(), &arguments).filter(|_| !is_chosen) {
        let is_offered = |name: &&str| Gpu::by_name(name).is_some_and(|it| it.family.is_offered());
        let is_new = |name: &&str| target.simulated_gpu.as_deref() != Some(name);
        for gpu in CORE_GPUS.into_iter().filter(is_offered).filter(is_new) {
            println!("The core tests, on a simulated {gpu}:");
            passed &= run(&Target { simulated_gpu: Some(gpu.into()), ..target.clone() }, filters)?;
        }
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `None` if the arguments choose tests themselves, or ask for something other than a run.
fn core_tests(binary: &Path, arguments: &[OsString]) -> Option<&'static [&'static str]> {
    let (name, _hash) = binary.file_name()?.to_str()?.rsplit_once('-')?;
    let only_formats = |flag: &OsString| {
        ["-q", "--quiet", "--nocapture", "--no-capture"].iter().any(|known| flag == known)
    };
    let (_, filters) = CORE_TESTS.into_iter().find(|(known, _)| *known == name)?;
    arguments.iter().all(only_formats).then_some(filters)
}
