//! Starts a test binary on the freshly built driver: on a real GPU if there is one, else on the
//! simulator. `runner.sh` sends the binaries here.
//!
//! When neither a GPU nor a test is named, part of the binary's tests then run again on a simulated
//! GPU of each other family.

use anyhow::{Context, Result, ensure};
use gen_device::{FAMILIES, Family};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};
use utests::Installation;
use utests::stack::{self, DEFAULT_GPU, Settings, Target};

/// Between them these have every instruction set, and both kinds of cache.
const CORE_GPUS: [&str; 6] = ["ivb", "hsw", "chv", "skl", "icl", "tgl"];

/// The filters that pick a binary's tests for other GPUs.
struct Repeats {
    binary: &'static str,
    /// For every family: sub-groups, whatever needs a feature, and some subroutines and built-ins.
    everywhere: &'static [&'static str],
    /// For [`CORE_GPUS`] only.
    core: &'static [&'static str],
}

const REPEATS: [Repeats; 5] = [
    Repeats {
        binary: "api",
        everywhere: &[
            "device_address::an_address",
            "device_address::kernels",
            "formats::",
            "gpus::device",
            "objects::the_device_has",
            "pipes::",
            "unified::",
        ],
        core: &[
            "callbacks::",
            "events::",
            "il::instructions",
            "il::queries",
            "images::",
            "kernels::",
            "memory::",
            "objects::dot_products",
            "private::",
            "queues::a_queue",
            "shared::",
            "sharing::dma_buf",
            "sharing::planar",
            "transfers::",
            "variants::a_variant_gives",
        ],
    },
    Repeats {
        binary: "builtins",
        everywhere: &[
            "conversions::a_cast",
            "groups::",
            "integers::integer_functions",
            "maths::a_subnormal",
            "maths::division",
            "maths::nextafter",
            "vectors::halves",
        ],
        core: &["conversions::", "integers::", "maths::", "vectors::"],
    },
    Repeats {
        binary: "compiler",
        everywhere: &[
            "blocks::",
            "calls::every_kind",
            "calls::halves_and_doubles",
            "calls::noinline",
            "doubles::",
            "heavy::extreme_integers",
            "images::a_",
            "images::images_and_samplers_cross_calls",
            "images::sub_groups",
            "non_uniform::",
            "printing::",
            "sub_groups::",
            "speed::a_sub_group",
            "unspecified::conversions",
        ],
        core: &[
            "arguments::",
            "arithmetic::",
            "atomics::",
            "calls::",
            "control::",
            "errata::",
            "images::",
            "limits::",
            "locks::",
            "long_code::",
            "memory::",
            "quality::spills_go",
            "speed::",
            "transformations::",
            "unspecified::",
        ],
    },
    Repeats {
        binary: "language",
        everywhere: &["constructs::program_scope", "dialect::", "options::the_macros"],
        core: &["constructs::", "extensions::"],
    },
    Repeats { binary: "random", everywhere: &[], core: &["small_kernels"] },
];

impl Repeats {
    /// `None` if the arguments choose tests themselves, or ask for something other than a run.
    fn of(binary: &Path, arguments: &[OsString]) -> Option<&'static Repeats> {
        let only_formats = |flag: &OsString| {
            ["-q", "--quiet", "--nocapture", "--no-capture"].iter().any(|known| flag == known)
        };
        if !arguments.iter().all(only_formats) {
            return None;
        }
        let (name, _hash) = binary.file_name()?.to_str()?.rsplit_once('-')?;
        REPEATS.iter().find(|repeats| repeats.binary == name)
    }

    fn filters_for(&self, family: &Family) -> Vec<&'static str> {
        let core = if CORE_GPUS.contains(&family.name) { self.core } else { &[] };
        [self.everywhere, core].concat()
    }

    /// A test that is renamed must not quietly drop off the other GPUs.
    fn check_filters(&self, binary: &OsStr) -> Result<()> {
        let names = stack::output(Command::new(binary).arg("--list"))?;
        for filter in self.everywhere.iter().chain(self.core) {
            ensure!(names.contains(filter), "{} lists `{filter}`, which picks no test", file!());
        }
        Ok(())
    }
}

fn main() -> Result<ExitCode> {
    let settings = Settings::read();
    if let Err(advice) = settings.kernels() {
        eprintln!("error: {advice}");
        return Ok(ExitCode::FAILURE);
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
    if !is_chosen && let Some(repeats) = Repeats::of(test.as_ref(), &arguments) {
        repeats.check_filters(&test)?;
        for family in FAMILIES {
            let filters = repeats.filters_for(family);
            let has_run = target.simulated_gpu.as_deref() == Some(family.name);
            if !has_run && !filters.is_empty() {
                println!("Again, on a simulated {}:", family.name);
                let simulated_gpu = Some(family.name.into());
                passed &= run(&Target { simulated_gpu, ..target.clone() }, &filters)?;
            }
        }
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
