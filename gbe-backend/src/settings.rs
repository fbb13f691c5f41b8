//! What controls the making of an executable: build options, and under them the environment.

use crate::error::{Error, Result};
use gen_binary::options::{Options, Stage};
use std::env;

pub struct Settings {
    pub optimize: bool,
    pub relaxed_math: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub print_assembly: bool,
    pub codegen: gbe_codegen::Settings,
}

impl Settings {
    /// `objects` are the options that each part was compiled with, and `own` are this job's.
    pub fn new(own: &Options, objects: &[Options]) -> Result<Settings> {
        let environment = environment()?;
        let all = || [own].into_iter().chain(objects).chain([&environment]);
        let is_relaxed = |options: &Options| options.math.unsafe_optimizations;
        Ok(Settings {
            optimize: !all().any(|options| options.disable_optimizations),
            relaxed_math: variable("OCL_STRICT_CONFORMANCE").is_some_and(|value| value == "0")
                || is_relaxed(own)
                || objects.iter().all(is_relaxed),
            correctly_rounded_divide_sqrt: all().any(|o| o.math.correctly_rounded_divide_sqrt),
            print_assembly: is_on("OCL_OUTPUT_ASM"),
            codegen: gbe_codegen::Settings {
                simd: all().find_map(|options| options.simd),
                software_masks: all().any(|options| options.software_masks),
                registers: all().find_map(|options| options.registers),
            },
        })
    }
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0")
}

fn environment() -> Result<Options> {
    let as_option = |name: &str, option: &str| {
        let Some(value) = variable(name) else { return Ok(Options::default()) };
        Options::parse(&format!("{option}=\"{value}\""), Stage::Compile)
            .map_err(|error| Error::new(format_args!("in the variable {name}: {error}")))
    };
    let width = |name| as_option(name, "-cruller-simd").map(|options| options.simd);
    Ok(Options {
        simd: width("CRULLER_SIMD")?.or(width("OCL_SIMD_WIDTH")?),
        registers: as_option("CRULLER_REGISTERS", "-cruller-registers")?.registers,
        software_masks: is_on("CRULLER_SOFTWARE_MASKS"),
        ..Options::default()
    })
}
