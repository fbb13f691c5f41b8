//! `cargo xtask random`: runs and reduces one random kernel.

use crate::process;
use crate::stack::{self, Profile};
use crate::switch::{Switch, build_options};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use utests::random::{self, Case, DEFAULT_SIZE, Failure, Host, RandomKernel};
use utests::stack::{DEFAULT_GPU, Target};
use utests::{Device, Error, VARIANTS};

/// The starts of the lines with which [`check`] reports.
pub const BUILD_FAILED: &str = "build failed";
const WRONG: &str = "wrong result";
const RUN_FAILED: &str = "run failed";
const NO_REFERENCE: &str = "the host cannot run this kernel";

#[derive(clap::Args)]
pub struct Arguments {
    /// A seed, or a file that an earlier run left
    kernel: String,
    /// About how many statements a seed's kernel has
    #[arg(long, default_value_t = DEFAULT_SIZE)]
    size: u32,
    /// Build options [default: each width, software masks, and small register files in turn]
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,
    /// `off` adds -cl-opt-disable to every build
    #[arg(long, value_enum, default_value = "on")]
    optimize: Switch,
    /// `on` adds -g to every build
    #[arg(long, value_enum, default_value = "off")]
    debug_info: Switch,
    /// Cut a seed's kernel down to the least that fails in the same way
    #[arg(long)]
    reduce: bool,
    /// `cruller`, `intel`, or the path of an ICD file or library
    #[arg(long, default_value = "cruller")]
    driver: String,
    /// A GPU's name or PCI id, or `real`
    #[arg(long, default_value = DEFAULT_GPU)]
    gpu: String,
    /// Seconds allowed for each run while reducing
    #[arg(long, default_value_t = 10)]
    timeout: u32,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    let target = stack::target(&stack::build(Profile::Dev)?, &arguments.driver, &arguments.gpu)?;
    let added = build_options(arguments.optimize, arguments.debug_info);
    let own = if arguments.driver == "cruller" { &VARIANTS[..] } else { &[""] };
    let chosen = arguments.options.as_deref().map_or(own.to_vec(), |options| vec![options]);
    let mut variants: Vec<String> =
        chosen.iter().map(|options| format!("{options} {added}").trim().into()).collect();
    let Ok(seed) = arguments.kernel.parse() else {
        anyhow::ensure!(!arguments.reduce, "--reduce needs a seed");
        return Ok(command(&target, arguments.kernel.as_ref(), &variants)?.status()?.success());
    };
    let kernel = RandomKernel::new(seed, arguments.size);
    let mut file = stack::work_folder("random")?.join(format!("{seed}.cl"));
    fs::write(&file, kernel.source())?;
    if arguments.reduce {
        file.set_extension("reduced.cl");
        variants = vec![reduce(kernel, &target, &file, &variants, arguments.timeout)?];
    }
    println!("{}", file.display());
    Ok(command(&target, &file, &variants)?.status()?.success())
}

/// Leaves the reduced kernel in `file`, and returns the options with which it fails.
fn reduce(
    kernel: RandomKernel,
    target: &Target,
    file: &Path,
    variants: &[String],
    seconds: u32,
) -> Result<String> {
    let symptom = |source: &str, options: &String| -> Result<_> {
        fs::write(file, source)?;
        let command = command(target, file, std::slice::from_ref(options))?;
        Ok(symptom(&process::run(&command, seconds, &file.with_extension("log"))?))
    };
    for options in variants {
        let Some(original) = symptom(&kernel.source(), options)? else { continue };
        println!("reducing with options `{options}`: {original}");
        let reduced = random::reduce(kernel, |source| {
            symptom(source, options).is_ok_and(|symptom| symptom.as_ref() == Some(&original))
        });
        fs::write(file, reduced.source())?;
        return Ok(options.clone());
    }
    bail!("the kernel does not fail, or the host cannot run it")
}

/// Tells one fault from another, without the numbers that change as a kernel shrinks.
fn symptom(finished: &process::Finished) -> Option<String> {
    let output = &finished.output;
    if finished.status.success() || output.contains(NO_REFERENCE) {
        None
    } else if finished.timed_out() {
        Some("timed out".into())
    } else if let Some((_, log)) = output.split_once(BUILD_FAILED) {
        let errors =
            log.lines().skip_while(|line| !line.contains("error") && !line.contains("panicked"));
        let letters = errors.flat_map(str::chars).filter(|c| c.is_alphabetic() || *c == ' ');
        Some(format!("{BUILD_FAILED}: {}", letters.take(70).collect::<String>()))
    } else {
        Some(if output.contains(WRONG) { WRONG } else { RUN_FAILED }.into())
    }
}

/// Runs [`check`] in a process of its own, on the target. With no `variants`, it chooses them.
pub fn command(target: &Target, file: &Path, variants: &[String]) -> Result<Command> {
    let mut command = target.command(env::current_exe()?, &[]);
    command
        .arg("check-kernel")
        .arg(file)
        .args(variants.iter().map(|options| format!("--options={options}")));
    Ok(command)
}

#[derive(clap::Args)]
pub struct Check {
    file: PathBuf,
    #[arg(long)]
    options: Vec<String>,
}

pub fn check(arguments: &Check) -> Result<bool> {
    let file = &arguments.file;
    let source =
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let case = Case::new(source)?;
    let expected =
        Host::new(&stack::work_folder("references")?)?.run(&case).context(NO_REFERENCE)?;
    let variants = match &arguments.options[..] {
        [] => utests::variants_of(&Device::open()?).to_vec(),
        chosen => chosen.iter().map(String::as_str).collect(),
    };
    let mut passed = true;
    for options in variants {
        // A GPU reset ends its context, so each variant gets a new one.
        let Err(failure) = case.check(&Device::open()?, options, &expected) else {
            println!("right with `{options}`");
            continue;
        };
        let kind = match failure {
            Failure::Driver(Error::Build { .. }) => BUILD_FAILED,
            Failure::Driver(_) | Failure::Output(_) => RUN_FAILED,
            Failure::Wrong { .. } | Failure::Printed(_) => WRONG,
        };
        println!("{kind} with `{options}`: {failure}");
        println!("rerun: cargo xtask random {} --options='{options}'", file.display());
        passed = false;
    }
    Ok(passed)
}
